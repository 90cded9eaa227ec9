//! The ordinary entities that each client across the network is shown.

use qs_network::wire::Looks;
use qs_network::{EntityId, ViewerId};
use quakec_vm::{Entity, Field, Str, Variant, to_int};

use super::looks::{Extras, Subject};
use crate::world::{Audience, Vm, World, svc};

const MUZZLE_FLASH: u32 = 2;

/// The ordinary entities of each viewer's latest packet.
#[derive(Default)]
pub(crate) struct Shown {
    /// Made with the first entity, so that a level with no such client pays nothing.
    studio: Option<(Extras, Album)>,
    /// By viewer.
    lists: Vec<Vec<(EntityId, Looks)>>,
}

impl Shown {
    pub(crate) fn to(&self, viewer: ViewerId) -> &[(EntityId, Looks)] {
        self.lists.get(viewer.index()).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn begin(&mut self, viewer: ViewerId) {
        self.lists.get_mut(viewer.index()).into_iter().for_each(Vec::clear);
    }

    /// Adds an entity that the viewer may see, if there is anything of it to see.
    #[inline]
    pub(crate) fn add(&mut self, vm: &mut Vm, world: &mut World, id: EntityId, viewer: ViewerId) {
        let (extras, album) =
            self.studio.get_or_insert_with(|| (Extras::find(vm), Album::new(vm, world)));
        let (entity, own) = (Entity::new(id.get()), Entity::new(viewer.get()));
        // How a player looks rests on more than its fields.
        let is_player = world.entities.is_player_slot(entity);
        if !is_player {
            album.forget_changed(vm, world);
        }
        let subject = Subject { machine: vm, world, extras, entity, viewer: own };
        let looks = if is_player { portray(&subject) } else { album.portray(&subject) };
        let Some(mut looks) = looks else { return };
        if world.compat.muzzle_flash_is_effect && looks.effects & MUZZLE_FLASH != 0 {
            looks.effects &= !MUZZLE_FLASH;
            flash(vm, world, entity);
        }
        self.lists.resize_with(self.lists.len().max(viewer.index() + 1), Vec::new);
        self.lists[viewer.index()].push((id, looks));
    }
}

#[inline(never)]
fn portray(subject: &Subject<'_>) -> Option<Looks> {
    subject.is_visible().then(|| subject.looks())
}

/// NetQuake's flash is an effect that lasts one frame, and QuakeWorld's a message.
fn flash(vm: &mut Vm, world: &mut World, entity: Entity) {
    let effects = to_int(vm.get(entity, world.fields.effects)) & !(MUZZLE_FLASH as i32);
    vm.set(entity, world.fields.effects, effects as f32);
    let audience = Audience::Phs(vm.get(entity, world.fields.origin));
    let dimensions = to_int(vm.load(world.globals.dimension_send));
    world.with_message(
        |message| _ = message.byte(svc::MUZZLE_FLASH).entity(entity),
        |world, message| world.multicast(vm, (audience, dimensions), false, message, None),
    );
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Known {
    #[default]
    Nothing,
    /// There is nothing of it to see, except as a camera.
    Blank,
    Pictured,
}

#[derive(Clone, Copy, Default)]
struct Picture {
    looks: Looks,
    /// The one viewer to whom it looks different.
    owner: Entity,
    /// The name of its model if that text can change, as by being freed. Otherwise null.
    loose_name: Str,
}

/// How entities looked, kept for every viewer until any of their fields is written.
struct Album {
    /// Both by entity.
    known: Vec<Known>,
    pictures: Vec<Picture>,
    /// How many models there were. A `modelindex` past the last shows as none.
    models: usize,
}

impl Album {
    fn new(vm: &mut Vm, world: &World) -> Self {
        for word in 0..vm.entity_words(Entity::WORLD).len() as u32 {
            let field: Field<f32> = vm.interpret(Variant::of(word));
            vm.watch_field(world.watches.looks, field);
        }
        Self { known: Vec::new(), pictures: Vec::new(), models: 0 }
    }

    #[inline]
    fn forget_changed(&mut self, vm: &mut Vm, world: &World) {
        while let Some(entity) = vm.take_written(world.watches.looks) {
            self.known.get_mut(entity.index()).into_iter().for_each(|it| *it = Known::Nothing);
        }
        let models = world.models.names.iter().len();
        if std::mem::replace(&mut self.models, models) != models {
            self.known.clear();
        }
    }

    #[inline]
    fn portray(&mut self, subject: &Subject<'_>) -> Option<Looks> {
        let index = subject.entity.index();
        match self.known.get(index).copied().unwrap_or_default() {
            Known::Blank if !subject.is_camera() => None,
            Known::Pictured if self.pictures[index].serves(subject) => {
                Some(self.pictures[index].looks)
            }
            _ => self.take_picture(subject),
        }
    }

    #[inline(never)]
    fn take_picture(&mut self, subject: &Subject<'_>) -> Option<Looks> {
        let (looks, index) = (portray(subject), subject.entity.index());
        let owner = subject.machine.get(subject.entity, subject.world.fields.owner);
        let name = subject.model_name();
        let loose_name = if subject.machine.is_constant(name) { Str::NULL } else { name };
        self.known.resize(self.known.len().max(index + 1), Known::Nothing);
        match looks.filter(|_| subject.has_body()) {
            None if loose_name.is_null() => self.known[index] = Known::Blank,
            Some(looks) if owner != subject.viewer && subject.is_impersonal() => {
                self.pictures.resize(self.pictures.len().max(index + 1), Picture::default());
                self.pictures[index] = Picture { looks, owner, loose_name };
                self.known[index] = Known::Pictured;
            }
            _ => {}
        }
        looks
    }
}

impl Picture {
    #[inline]
    fn serves(&self, subject: &Subject<'_>) -> bool {
        self.owner != subject.viewer
            && (self.loose_name.is_null()
                || subject.machine.try_text(self.loose_name).is_ok_and(|name| !name.is_empty()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::headless::Run;
    use crate::{Game, Level, demo};

    const FLOATS: [&str; 7] =
        ["modelindex", "modelindex", "frame", "skin", "solid", "dimension_ghost", "health"];
    const ENTITIES: [&str; 4] = ["owner", "view2", "viewmodelforclient", "tag_entity"];

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 16,
            rng_seed: RngSeed::Fixed(1996),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn remembered_looks_are_those_read_afresh(
            edits in vec((0..14usize, 0..4usize, select(&[-1, 0, 0, 1, 2, 3, 4][..])), 300),
        ) {
            let mut game = Game::new(demo::files());
            game.queue(format!("map {}", demo::MAP));
            let mut run = Run::new(game, 2).unwrap().unwrap();
            run.step();
            let Level { vm, world, .. } = run.runner_mut().level_mut().unwrap();
            let cast = [1, 2].map(Entity::new).into_iter().chain([0; 2].map(|_| world.spawn(vm).unwrap()));
            let cast: Vec<_> = cast.collect();
            let (mut shown, extras, mut pictured) = (Shown::default(), Extras::find(vm), 0);
            for (kind, who, value) in edits {
                let (entity, other) = (cast[who], cast.get(value as usize).copied().unwrap_or_default());
                match kind {
                    0..7 => {
                        let field = vm.field(FLOATS[kind]).unwrap();
                        vm.set(entity, field, value as f32);
                    }
                    7..11 => {
                        let field = vm.field(ENTITIES[kind - 7]).unwrap();
                        vm.set(entity, field, if value % 2 == 0 { Entity::WORLD } else { other });
                    }
                    11 => {
                        let name = vm.new_string("*1").unwrap();
                        vm.set(entity, world.fields.model, if value > 0 { name } else { Str::NULL });
                    }
                    12 => {
                        let name = vm.interpret(Variant::of(vm.get(entity, world.fields.model)));
                        _ = vm.write_bytes(name, 0, &[value as u8]);
                    }
                    _ => vm.clear_entity(entity),
                }
                for viewer in (1..=2).filter_map(ViewerId::new) {
                    shown.begin(viewer);
                    let mut fresh = Vec::new();
                    for &entity in &cast {
                        let id = EntityId::new(entity.number()).unwrap();
                        shown.add(vm, world, id, viewer);
                        let viewer = Entity::new(viewer.get());
                        let subject = Subject { machine: vm, world, extras: &extras, entity, viewer };
                        fresh.extend(portray(&subject).map(|looks| (id, looks)));
                    }
                    prop_assert_eq!(shown.to(viewer), fresh);
                }
                pictured += usize::from(shown.studio.as_ref().unwrap().1.known.contains(&Known::Pictured));
            }
            prop_assert!(pictured > 0);
        }
    }
}
