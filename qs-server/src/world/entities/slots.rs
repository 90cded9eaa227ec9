//! Which entity slots are in use, and what spawning and freeing do.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use glam::Vec3;
use quakec_vm::{Entity, Function, Machine, Result, Str};

use super::link::{Link, Space};
use crate::console::DARKPLACES;
use crate::saved_form::{self as format, Damaged};
use crate::world::{MoveType, Solid};
use crate::world::{World, cost, network_id};

/// A freed slot rests this long, so that clients do not take its next entity for the last.
const REST_SECONDS: f64 = 0.5;
/// Before this time a level frees and spawns so much that slots do not rest.
const SETTLED: f32 = 2.0;

/// What the engine keeps of a slot.
#[derive(Clone)]
struct Slot {
    live: bool,
    /// The count that `Version` is compared with.
    version: i32,
    /// How many times the slot was freed.
    generation: u32,
}

#[derive(Clone)]
pub(crate) struct Entities {
    /// One for each of the machine's entities.
    slots: Vec<Slot>,
    links: Vec<Link>,
    /// How many slots after the world are players'.
    player_slots: u32,
    /// Holds every entity that a physics frame has work for, once the watch is drained.
    awake: FixedBitSet,
    /// Those that had a `SendEntity` when that watch was last drained.
    senders: FixedBitSet,
    reusable: FixedBitSet,
    /// Freed slots with their times, oldest first.
    resting: VecDeque<(f32, Entity)>,
}

impl Entities {
    /// The most entities in a level, the world included.
    pub(crate) const MAX: u32 = 32_768;

    pub(crate) fn new() -> Self {
        Self {
            slots: vec![Slot { live: true, version: 1, generation: 0 }],
            links: vec![Link::default()],
            player_slots: 0,
            awake: FixedBitSet::with_capacity(Self::MAX as usize),
            senders: FixedBitSet::with_capacity(Self::MAX as usize),
            reusable: FixedBitSet::with_capacity(Self::MAX as usize),
            resting: VecDeque::new(),
        }
    }

    #[inline]
    pub(crate) fn is_live(&self, entity: Entity) -> bool {
        self.slots.get(entity.index()).is_some_and(|slot| slot.live)
    }

    /// How many slots there are, in use or not.
    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.slots.len()
    }

    /// How many times a slot was freed, which tells its entity from the earlier ones there.
    #[inline]
    pub(crate) fn generation(&self, entity: Entity) -> u32 {
        self.slots.get(entity.index()).map_or(0, |slot| slot.generation)
    }

    /// The generation of the entity in a slot, unless that is free.
    pub(crate) fn occupant(&self, entity: Entity) -> Option<u32> {
        self.is_live(entity).then(|| self.generation(entity))
    }

    /// The count that a slot's `Version` is compared with.
    #[inline]
    pub(crate) fn version(&self, entity: Entity) -> Option<i32> {
        self.slots.get(entity.index()).map(|slot| slot.version)
    }

    pub(crate) fn set_version(&mut self, entity: Entity, version: i32) {
        self.slots.get_mut(entity.index()).into_iter().for_each(|slot| slot.version = version);
    }

    #[inline]
    pub(crate) fn link(&self, entity: Entity) -> Option<&Link> {
        self.links.get(entity.index())
    }

    #[inline]
    pub(super) fn link_mut(&mut self, entity: Entity) -> &mut Link {
        &mut self.links[entity.index()]
    }

    /// Passes over an entity until one of its waking fields is written.
    #[inline]
    pub(crate) fn put_to_sleep(&mut self, entity: Entity) {
        self.awake.remove(entity.index());
    }

    #[inline]
    pub(crate) fn player_slots(&self) -> u32 {
        self.player_slots
    }

    #[inline]
    pub(crate) fn is_player_slot(&self, entity: Entity) -> bool {
        (1..=self.player_slots).contains(&entity.number())
    }

    /// The live entities with higher numbers, in order.
    pub(crate) fn after(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let numbers = entity.number().saturating_add(1)..self.slots.len() as u32;
        numbers.map(Entity::new).filter(|&entity| self.is_live(entity))
    }

    /// Takes the lowest slot that was freed long enough before `time`.
    fn take_rested(&mut self, time: f64) -> Option<Entity> {
        while let Some((_, entity)) =
            self.resting.pop_front_if(|(freed, _)| time - f64::from(*freed) > REST_SECONDS)
        {
            self.reusable.insert(entity.index());
        }
        let index = self.reusable.minimum()?;
        self.reusable.remove(index);
        Some(Entity::new(index as u32))
    }

    pub(crate) fn image(&self, space: &Space) -> format::Entities {
        let Self { slots, links, player_slots, reusable, resting, awake: _, senders: _ } = self;
        let slot = |(&Slot { live, version, generation }, link): (_, &Link)| {
            let foothold = link.bounds().map(format::bounds_image);
            format::Slot { live, version, generation, foothold }
        };
        format::Entities {
            slots: slots.iter().zip(links).map(slot).collect(),
            player_slots: *player_slots,
            reusable: reusable.ones().map(|index| index as u32).collect(),
            resting: resting.iter().map(|(freed, entity)| (*freed, entity.number())).collect(),
            boxes: space.image(),
        }
    }

    /// Takes the slots of a machine that has `count` entities, and links them in `space`.
    pub(crate) fn restore(
        image: format::Entities,
        count: u32,
        space: &mut Space,
    ) -> Result<Self, Damaged> {
        if count > Self::MAX || image.slots.len() != count as usize {
            return Err(Damaged("entities"));
        }
        let slot = |format::Slot { live, version, generation, foothold }| {
            (Slot { live, version, generation }, Link::at(foothold.map(format::bounds)))
        };
        let (slots, links) = image.slots.into_iter().map(slot).unzip();
        let mut entities = Self { slots, links, player_slots: image.player_slots, ..Self::new() };
        for number in image.reusable {
            entities.reusable.insert(entities.saved(number)?.index());
        }
        for (freed, number) in image.resting {
            entities.resting.push_back((freed, entities.saved(number)?));
        }
        for (number, bounds) in image.boxes {
            space.restore_box(entities.saved(number)?, format::bounds(bounds));
        }
        Ok(entities)
    }

    /// The entity with a saved number, which must exist.
    pub(crate) fn saved(&self, number: u32) -> Result<Entity, Damaged> {
        if (number as usize) < self.count() {
            Ok(Entity::new(number))
        } else {
            Err(Damaged("entities"))
        }
    }
}

impl World {
    /// Makes an entity, in a freed slot if one has rested.
    ///
    /// # Errors
    /// If the level has no room for another.
    #[doc(alias = "ED_Alloc")]
    pub fn spawn(&mut self, machine: &mut Machine) -> Result<Entity> {
        machine.spend(cost::LOOKUP);
        let entities = &mut self.entities;
        let entity = match entities.take_rested(self.clock.time) {
            Some(rested) => rested,
            None => machine
                .add_entity()
                .or_else(|full| entities.take_rested(f64::INFINITY).ok_or(full))?,
        };
        if entity.index() == entities.slots.len() {
            entities.slots.push(Slot { live: true, version: 1, generation: 0 });
            entities.links.push(Link::default());
        } else {
            entities.slots[entity.index()].live = true;
            entities.links[entity.index()] = Link::default();
            machine.set_free(entity, false);
            machine.clear_entity(entity);
            machine.protect(entity, false);
        }
        self.set_spawn_fields(machine, entity);
        if self.compat.darkplaces_physics {
            let waits = self.var(DARKPLACES.sv_gameplayfix_delayprojectiles).integer() > 0;
            self.motion.set_turn_taken(entity, waits);
        }
        network_id(entity).into_iter().for_each(|id| self.changes.spawned_unflagged(id));
        Ok(entity)
    }

    /// Makes the entities after the world that are players'.
    pub(crate) fn spawn_player_slots(&mut self, machine: &mut Machine, count: u32) -> Result<()> {
        self.entities.player_slots = count;
        (0..count).try_for_each(|_| self.spawn(machine).map(drop))
    }

    /// Makes the entity with this number, in place of any that is there.
    pub(crate) fn spawn_at(&mut self, machine: &mut Machine, entity: Entity) -> Result<()> {
        if entity.number() >= Entities::MAX {
            return Err(quakec_vm::Error::limit("entities", Entities::MAX as usize));
        } else if entity.number() <= self.entities.player_slots {
            return Err(quakec_vm::Error::refused("the world and players cannot be spawned again"));
        } else if self.entities.is_live(entity) {
            self.free(machine, entity);
        }
        machine.spend(cost::CHORE + self.entities.resting.len() / 16);
        // With no other free slot in sight, `spawn` takes this one, or adds slots up to it.
        let only = FixedBitSet::with_capacity(Entities::MAX as usize);
        let mut reusable = std::mem::replace(&mut self.entities.reusable, only);
        let mut resting = std::mem::take(&mut self.entities.resting);
        let first_new = machine.entity_count();
        self.entities.reusable.set(entity.index(), entity.number() < first_new);
        while self.spawn(machine)? != entity {}
        reusable.remove(entity.index());
        resting.retain(|&(_, other)| other != entity);
        (self.entities.reusable, self.entities.resting) = (reusable, resting);
        (first_new..entity.number()).for_each(|n| self.free_as_of(machine, Entity::new(n), 0.0));
        Ok(())
    }

    /// The first entity from `first` on that may have work. Most entities of a large level have none,
    /// and looking at each would cost a cache miss.
    #[inline]
    pub(crate) fn next_awake(&mut self, machine: &mut Machine, first: usize) -> Option<Entity> {
        while let Some(entity) = machine.take_written(self.watches.wakers) {
            self.entities.awake.insert(entity.index());
        }
        const BITS: usize = usize::BITS as usize;
        let (blocks, mut index) = (self.entities.awake.as_slice(), first / BITS);
        let mut block = blocks.get(index)? & usize::MAX << (first % BITS);
        while block == 0 {
            index += 1;
            block = *blocks.get(index)?;
        }
        let first_of = |block: usize| Entity::new((index * BITS) as u32 + block.trailing_zeros());
        // The one after it is fetched while this one runs.
        machine.prefetch(first_of(block & (block - 1)), self.fields.movetype);
        Some(first_of(block))
    }

    /// Keeps [`senders`](Self::senders) quick.
    pub(crate) fn note_senders(&mut self, machine: &mut Machine) {
        while let Some(entity) = machine.take_written(self.watches.senders) {
            let sends = !machine.get(entity, self.fields.send_entity).is_null();
            self.entities.senders.set(entity.index(), sends);
        }
    }

    /// The live entities that have a `SendEntity`, but for the world, in no order.
    pub(crate) fn senders(&self, machine: &Machine) -> impl Iterator<Item = Entity> {
        let known = &self.entities.senders;
        let written = machine.written(self.watches.senders).iter().copied();
        let new = written.filter(|entity| !known.contains(entity.index()));
        known.ones().map(|index| Entity::new(index as u32)).chain(new).filter(move |&entity| {
            !entity.is_world()
                && self.entities.is_live(entity)
                && !machine.get(entity, self.fields.send_entity).is_null()
        })
    }

    /// Sets the fields that do not start as zero.
    pub(crate) fn set_spawn_fields(&self, machine: &mut Machine, entity: Entity) {
        const SCALE_ORIGIN_AT_ORIGIN: f32 = 96.0;
        let (fields, dimensions) = (&self.fields, machine.load(self.globals.dimension_default));
        for field in [
            fields.dimension_see,
            fields.dimension_seen,
            fields.dimension_solid,
            fields.dimension_hit,
        ] {
            machine.set(entity, field, dimensions);
        }
        machine.set(entity, fields.dimension_ghost, 0.0);
        machine.set(entity, fields.drawflags, SCALE_ORIGIN_AT_ORIGIN);
        let version = self.entities.slots[entity.index()].version as f32;
        machine.set(entity, fields.version, version);
        machine.set(entity, fields.uniquespawnid, version);
    }

    /// Frees an entity, whose slot then rests. Most of its fields keep their values.
    #[doc(alias = "ED_Free")]
    pub(crate) fn free(&mut self, machine: &mut Machine, entity: Entity) {
        if self.has_fix(DARKPLACES.sv_gameplayfix_noairborncorpse_allowsuspendeditems)
            && self.solid(machine, entity) == Solid::Bsp
        {
            self.suspend_items_on(machine, entity);
        }
        self.free_as_of(machine, entity, self.clock.time as f32);
    }

    /// A mapper hangs an item in the air by putting it on a brush that the game removes.
    #[cold]
    fn suspend_items_on(&self, machine: &mut Machine, brush: Entity) {
        machine.spend(machine.entity_count() as usize / 4);
        for item in self.entities.after(Entity::WORLD) {
            if machine.get(item, self.fields.groundentity) == brush
                && self.movetype(machine, item) == MoveType::Toss
            {
                machine.set(item, self.fields.groundentity, Entity::WORLD);
            }
        }
    }

    /// Frees an entity as if at `time`.
    pub(crate) fn free_as_of(&mut self, machine: &mut Machine, entity: Entity, time: f32) {
        if entity.is_world() {
            return self.debug("cannot free the world\n");
        } else if self.entities.is_player_slot(entity) {
            return machine.warn("cannot free a player's entity");
        } else if !self.entities.is_live(entity) {
            return machine.warn("tried to free an entity that is already free");
        }
        self.note_restored(machine);
        self.space.unlink(entity);
        let f = &self.fields;
        for field in [f.takedamage, f.modelindex, f.colormap, f.skin, f.frame, f.solid, f.pvsflags]
        {
            machine.set(entity, field, 0.0);
        }
        machine.set(entity, f.model, Str::NULL);
        machine.set(entity, f.origin, Vec3::ZERO);
        machine.set(entity, f.angles, Vec3::ZERO);
        machine.set(entity, f.nextthink, -1.0);
        machine.set(entity, f.send_entity, Function::NULL);
        if self.compat.remove_clears_classname {
            machine.set(entity, f.classname, Str::NULL);
        }

        let slot = &mut self.entities.slots[entity.index()];
        slot.live = false;
        machine.set_free(entity, true);
        slot.version = slot.version.wrapping_add(1);
        slot.generation = slot.generation.wrapping_add(1);
        if time < SETTLED {
            self.entities.reusable.insert(entity.index());
        } else {
            self.entities.resting.push_back((time, entity));
        }
        network_id(entity).into_iter().for_each(|id| self.changes.entity(id));
    }
}
