//! The ordinary entities that each client across the network is sent, and a cache of their states.

use qs_network::protocol::EntityState;
use qs_network::{EntityId, ViewerId};
use quakec_vm::{Entity, Field, Str, Variant, to_int};

use super::entity_state::{StateFields, Subject};
use crate::world::{Audience, Svc, Vm, World};

const MUZZLE_FLASH: u32 = 2;

/// The ordinary entities of each viewer's latest packet.
#[derive(Default)]
#[doc(alias = "packet_entities_t")]
pub(crate) struct PacketEntities {
    /// Made with the first entity, so that a level with no such client pays nothing.
    cache: Option<(StateFields, StateCache)>,
    /// By viewer.
    lists: Vec<Vec<(EntityId, EntityState)>>,
}

impl PacketEntities {
    pub(crate) fn to(&self, viewer: ViewerId) -> &[(EntityId, EntityState)] {
        self.lists.get(viewer.index()).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn begin(&mut self, viewer: ViewerId) {
        self.lists.get_mut(viewer.index()).into_iter().for_each(Vec::clear);
    }

    /// Adds an entity that the viewer may see, if there is anything of it to see.
    #[inline]
    pub(crate) fn add(&mut self, vm: &mut Vm, world: &mut World, id: EntityId, viewer: ViewerId) {
        let (extras, cache) =
            self.cache.get_or_insert_with(|| (StateFields::find(vm), StateCache::new(vm, world)));
        let (entity, own) = (Entity::new(id.get()), Entity::new(viewer.get()));
        // A player's state rests on more than its fields.
        let is_player = world.entities.is_player_slot(entity);
        if !is_player {
            cache.forget_changed(vm, world);
        }
        let subject = Subject { machine: vm, world, extras, entity, viewer: own };
        let state = if is_player { read_state(&subject) } else { cache.state(&subject) };
        let Some(mut state) = state else { return };
        if world.compat.muzzle_flash_is_effect && state.effects & MUZZLE_FLASH != 0 {
            state.effects &= !MUZZLE_FLASH;
            flash(vm, world, entity);
        }
        self.lists.resize_with(self.lists.len().max(viewer.index() + 1), Vec::new);
        self.lists[viewer.index()].push((id, state));
    }
}

#[inline(never)]
fn read_state(subject: &Subject<'_>) -> Option<EntityState> {
    if subject.is_visible() { Some(subject.state()) } else { None }
}

/// NetQuake's flash is an effect that lasts one frame, and QuakeWorld's a message.
fn flash(vm: &mut Vm, world: &mut World, entity: Entity) {
    let effects = to_int(vm.get(entity, world.fields.effects)) & !(MUZZLE_FLASH as i32);
    vm.set(entity, world.fields.effects, effects as f32);
    let audience = Audience::Phs(vm.get(entity, world.fields.origin));
    let dimensions = to_int(vm.load(world.globals.dimension_send));
    world.with_message(Svc::MuzzleFlash { entity: entity.number() }, |world, message| {
        world.multicast(vm, (audience, dimensions), false, message, None)
    });
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Known {
    #[default]
    Nothing,
    /// There is nothing of it to see, except as a camera.
    Invisible,
    Cached,
}

#[derive(Clone, Copy, Default)]
struct CachedState {
    state: EntityState,
    /// The one viewer for whom its state differs.
    owner: Entity,
    /// The name of its model if that text can change, as by being freed. Otherwise null.
    loose_name: Str,
}

/// Entities' states, kept for every viewer until any of their fields is written.
struct StateCache {
    /// Both by entity.
    known: Vec<Known>,
    states: Vec<CachedState>,
    /// How many models there were. A `modelindex` past the last shows as none.
    models: usize,
}

impl StateCache {
    fn new(vm: &mut Vm, world: &World) -> Self {
        for word in 0..vm.entity_words(Entity::WORLD).len() as u32 {
            let field: Field<f32> = vm.interpret(Variant::of(word));
            vm.watch_field(world.watches.entity_state, field);
        }
        Self { known: Vec::new(), states: Vec::new(), models: 0 }
    }

    #[inline]
    fn forget_changed(&mut self, vm: &mut Vm, world: &World) {
        while let Some(entity) = vm.take_written(world.watches.entity_state) {
            self.known.get_mut(entity.index()).into_iter().for_each(|it| *it = Known::Nothing);
        }
        let models = world.models.names.iter().len();
        if std::mem::replace(&mut self.models, models) != models {
            self.known.clear();
        }
    }

    #[inline]
    fn state(&mut self, subject: &Subject<'_>) -> Option<EntityState> {
        let index = subject.entity.index();
        match self.known.get(index).copied().unwrap_or_default() {
            Known::Invisible if !subject.is_camera() => None,
            Known::Cached if self.states[index].serves(subject) => Some(self.states[index].state),
            _ => self.refresh(subject),
        }
    }

    #[inline(never)]
    fn refresh(&mut self, subject: &Subject<'_>) -> Option<EntityState> {
        let (state, index) = (read_state(subject), subject.entity.index());
        let owner = subject.machine.get(subject.entity, subject.world.fields.owner);
        let name = subject.model_name();
        let loose_name = if subject.machine.is_constant(name) { Str::NULL } else { name };
        self.known.resize(self.known.len().max(index + 1), Known::Nothing);
        match state.filter(|_| subject.has_body()) {
            None if loose_name.is_null() => self.known[index] = Known::Invisible,
            Some(state) if owner != subject.viewer && subject.is_impersonal() => {
                self.states.resize(self.states.len().max(index + 1), CachedState::default());
                self.states[index] = CachedState { state, owner, loose_name };
                self.known[index] = Known::Cached;
            }
            _ => {}
        }
        state
    }
}

impl CachedState {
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
        fn cached_states_are_those_read_afresh(
            edits in vec((0..14usize, 0..4usize, select(&[-1, 0, 0, 1, 2, 3, 4][..])), 300),
        ) {
            let mut game = Game::new(demo::files());
            game.queue(format!("map {}", demo::MAP));
            let mut run = Run::new(game, 2).unwrap().unwrap();
            run.step();
            let Level { vm, world, .. } = run.runner_mut().level_mut().unwrap();
            let cast = [1, 2].map(Entity::new).into_iter().chain([0; 2].map(|_| world.spawn(vm).unwrap()));
            let cast: Vec<_> = cast.collect();
            let (mut entities, extras, mut cached) = (PacketEntities::default(), StateFields::find(vm), 0);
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
                    entities.begin(viewer);
                    let mut fresh = Vec::new();
                    for &entity in &cast {
                        let id = EntityId::new(entity.number()).unwrap();
                        entities.add(vm, world, id, viewer);
                        let viewer = Entity::new(viewer.get());
                        let subject = Subject { machine: vm, world, extras: &extras, entity, viewer };
                        fresh.extend(read_state(&subject).map(|state| (id, state)));
                    }
                    prop_assert_eq!(entities.to(viewer), fresh);
                }
                cached += usize::from(entities.cache.as_ref().unwrap().1.known.contains(&Known::Cached));
            }
            prop_assert!(cached > 0);
        }
    }
}
