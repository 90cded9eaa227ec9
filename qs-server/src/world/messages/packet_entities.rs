//! The ordinary entities that each player is sent, and a cache of their states.

use fixedbitset::FixedBitSet;
use qs_network::protocol::EntityState;
use qs_visibility::Eye;
use quakec_vm::{Entity, Machine, Str, to_int};

use super::entity_state::{StateFields, Subject};
use crate::world::{Audience, Svc, Vm, World, network_id};

pub(super) const MUZZLE_FLASH: u32 = 2;

/// Reads the states of ordinary entities. A level makes it for its first packet.
#[doc(alias = "packet_entities_t")]
#[derive(Clone)]
pub(crate) struct PacketEntities {
    extras: StateFields,
    cache: StateCache,
    /// The entities that a player has looked from, which it needs even if they have no model.
    cameras: FixedBitSet,
    /// By player.
    eyes: Vec<Eye>,
    /// Whose packet is being made, or was last.
    viewer: Entity,
}

impl PacketEntities {
    pub(crate) fn new(vm: &mut Vm, world: &mut World) -> Self {
        let extras = StateFields::find(vm);
        extras.watch_drawing(vm, world);
        world.changes.everything();
        let eyes = vec![Eye::default(); world.entities.player_slots() as usize + 1];
        let (cache, cameras, viewer) = Default::default();
        Self { extras, cache, cameras, eyes, viewer }
    }

    /// Starts a player's packet.
    #[inline]
    pub(crate) fn begin(&mut self, vm: &Vm, world: &mut World, viewer: Entity) {
        self.viewer = viewer;
        for camera in [vm.get(viewer, world.fields.view2), world.cameras.of(viewer)] {
            if let Some(id) = network_id(camera).filter(|it| !self.cameras.contains(it.index())) {
                self.cameras.grow_and_insert(id.index());
                world.changes.facts(id);
            }
        }
    }

    /// The eye of the player whose packet it is.
    #[inline]
    pub(crate) fn eye(&mut self) -> Option<&mut Eye> {
        self.eyes.get_mut(self.viewer.index())
    }

    /// False only if [`state`](Self::state) has nothing of the entity for any player but itself.
    #[inline]
    pub(crate) fn may_show(&self, machine: &Machine, world: &World, entity: Entity) -> bool {
        self.extras.may_be_drawn(machine, world, entity) || self.cameras.contains(entity.index())
    }

    /// The state of an entity that the viewer may see, if there is anything of it to see.
    #[inline]
    pub(crate) fn state(
        &mut self,
        vm: &mut Vm,
        world: &mut World,
        entity: Entity,
        viewer: Entity,
    ) -> Option<EntityState> {
        let Self { extras, cache, .. } = self;
        // A player's state rests on more than its fields.
        let is_player = world.entities.is_player_slot(entity);
        if !is_player {
            cache.forget_changed(vm, world, extras);
        }
        let subject = Subject::new(vm, world, extras, entity, viewer);
        let mut state = if is_player { read_state(&subject) } else { cache.state(&subject) }?;
        if world.compat.muzzle_flash_is_effect && state.effects & MUZZLE_FLASH != 0 {
            state.effects &= !MUZZLE_FLASH;
            flash(vm, world, entity);
        }
        Some(state)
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

/// Entities' states, kept for every viewer until a field that they are read from is written.
#[derive(Clone, Default)]
struct StateCache {
    /// Watching slows every write, so it starts with the first state.
    is_watching: bool,
    /// Both by entity.
    known: Vec<Known>,
    states: Vec<CachedState>,
    /// How many models there were. A `modelindex` past the last shows as none.
    models: usize,
}

impl StateCache {
    #[inline]
    fn forget_changed(&mut self, vm: &mut Vm, world: &World, extras: &StateFields) {
        if !std::mem::replace(&mut self.is_watching, true) {
            extras.watch_state(vm, world);
        }
        while let Some(entity) = vm.take_written(world.watches.entity_state) {
            self.known.get_mut(entity.index()).into_iter().for_each(|it| *it = Known::Nothing);
        }
        let models = world.models.names().iter().len();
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

    use quakec_vm::{Field, Variant};

    use super::*;
    use crate::headless::Run;
    use crate::{Game, Level, demo};

    const FLOATS: [&str; 7] =
        ["modelindex", "modelindex", "frame", "skin", "solid", "dimension_ghost", "health"];
    const ENTITIES: [&str; 4] = ["owner", "view2", "viewmodelforclient", "tag_entity"];

    fn demo_run() -> Run {
        let mut game = Game::new(demo::files());
        game.queue(format!("map {}", demo::MAP));
        let mut run = Run::new(game, 2).unwrap().unwrap();
        run.step();
        run
    }

    #[test]
    fn a_write_to_any_one_word_outdates_a_cached_state_that_it_changes() {
        let mut run = demo_run();
        let Level { vm, world, .. } = run.runner_mut().level_mut().unwrap();
        let (mut entities, viewer) = (PacketEntities::new(vm, world), Entity::new(1));
        let (entity, name, mut changes) = (world.spawn(vm).unwrap(), vm.intern("*1").unwrap(), 0);
        for word in 0..vm.entity_words(entity).len() as u32 {
            for bits in [1, 4.0_f32.to_bits(), (-8.0_f32).to_bits()] {
                vm.clear_entity(entity);
                vm.set(entity, world.fields.model, name);
                for field in [world.fields.modelindex, world.fields.solid] {
                    vm.set(entity, field, 2.0);
                }
                let before = entities.state(vm, world, entity, viewer);
                let field: Field<u32> = vm.interpret(Variant::of(word));
                vm.set(entity, field, bits);
                let extras = &entities.extras;
                let fresh = read_state(&Subject::new(vm, world, extras, entity, viewer));
                assert_eq!(entities.state(vm, world, entity, viewer), fresh, "word {word}");
                changes += usize::from(fresh != before);
            }
        }
        assert!(changes > 30, "{changes}");
    }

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
            let mut run = demo_run();
            let Level { vm, world, .. } = run.runner_mut().level_mut().unwrap();
            let cast = [1, 2].map(Entity::new).into_iter().chain([0; 2].map(|_| world.spawn(vm).unwrap()));
            let cast: Vec<_> = cast.collect();
            let (mut entities, extras, mut cached) = (PacketEntities::new(vm, world), StateFields::find(vm), 0);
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
                for viewer in [1, 2].map(Entity::new) {
                    entities.begin(vm, world, viewer);
                    for &entity in &cast {
                        let subject = Subject::new(vm, world, &extras, entity, viewer);
                        let fresh = read_state(&subject);
                        let is_known = entity == viewer || entities.may_show(vm, world, entity);
                        prop_assert!(fresh.is_none() || is_known);
                        prop_assert_eq!(entities.state(vm, world, entity, viewer), fresh);
                    }
                }
                cached += usize::from(entities.cache.known.contains(&Known::Cached));
            }
            prop_assert!(cached > 0);
        }
    }
}
