//! Moves a box through the map and the entities in it.

use std::ops::Deref;

use bitflags::bitflags;
use glam::Vec3;
use qs_collision::{Bounds, Contents, Placement, Sweep, Trace};
use quakec_vm::{Entity, Machine, to_int};

use super::portal::Opening;
use crate::console::ENGINE;
use crate::world::{BODIES, BRUSHES, Flags, Solid, TRIGGERS, World, cost};

bitflags! {
    /// Which entities a trace meets: `traceline`'s third argument.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct MoveKind: i32 {
        const NORMAL = 0;
        /// Only brush models.
        const NO_MONSTERS = 1;
        /// Monsters are met with a box of 30 units, whatever the size of the move.
        const MISSILE = 2;
        const WORLD_ONLY = 3;
        /// An entity whose box is met is tried again with its model.
        const HIT_MODEL = 4;
        /// Also the triggers that have `FINDABLE_NONSOLID`.
        const TRIGGERS = 16;
        /// Also whatever else has that flag, linked or not.
        const EVERYTHING = 32;
        /// Players are met where the mover, or its owner, saw them.
        const LAGGED = 64;
        /// Entities do not stop the move, and are listed through `chain`.
        const CHAIN = 128;
        /// Only the entity in the global `other`.
        const OTHER_ONLY = 256;
        /// The mover's `hull` does not count.
        const IGNORE_HULL = 1 << 31;
    }
}

/// A trace, and whom it met.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hit {
    pub trace: Trace,
    /// What stopped the move, or what it began in.
    pub entity: Option<Entity>,
}

#[inline]
fn met_anything(trace: &Trace) -> bool {
    trace.fraction < 1.0 || trace.start_solid || trace.all_solid
}

impl Deref for Hit {
    type Target = Trace;

    #[inline]
    fn deref(&self) -> &Trace {
        &self.trace
    }
}

/// A trace on its way through the entities.
struct Passage<'a> {
    sweep: &'a Sweep,
    kind: MoveKind,
    mover: Entity,
}

/// The box with which a missile meets monsters.
const MISSILE_SIZE: Bounds = Bounds::new(Vec3::splat(-15.0), Vec3::splat(15.0));

impl World {
    /// Traces an entity's own box.
    #[inline]
    pub(crate) fn trace_entity(
        &mut self,
        machine: &Machine,
        mover: Entity,
        [start, end]: [Vec3; 2],
        kind: MoveKind,
    ) -> Hit {
        self.trace_box(machine, mover, [start, end], self.size(machine, mover), kind)
    }

    /// Traces any box on behalf of `mover`, which decides what stops it.
    #[inline]
    #[doc(alias = "SV_Move")]
    pub(crate) fn trace_box(
        &mut self,
        machine: &Machine,
        mover: Entity,
        [start, end]: [Vec3; 2],
        size: Bounds,
        kind: MoveKind,
    ) -> Hit {
        let sweep = self.sweep_of(machine, mover, [start, end], size, kind);
        self.trace(machine, mover, &sweep, kind)
    }

    #[inline]
    fn sweep_of(
        &self,
        machine: &Machine,
        mover: Entity,
        [start, end]: [Vec3; 2],
        size: Bounds,
        kind: MoveKind,
    ) -> Sweep {
        Sweep::of_box(start, end, size)
            .with_mask(self.stopping_contents(machine, mover, size))
            .with_hull(self.chosen_hull(machine, mover, size, kind))
    }

    /// Whether an entity's box is inside something. It stops at the first such thing, since an entity
    /// that is stuck asks for some 160 places in every frame.
    #[doc(alias = "SV_TestEntityPosition")]
    pub(crate) fn is_stuck(&mut self, machine: &Machine, mover: Entity) -> bool {
        machine.spend(cost::TRACE);
        let (kind, last) = match self.solid(machine, mover) {
            Solid::Not | Solid::Trigger | Solid::BspTrigger => (MoveKind::NO_MONSTERS, BRUSHES),
            _ => (MoveKind::NORMAL, BODIES),
        };
        let origin = machine.get(mover, self.fields.origin);
        let sweep = &self.sweep_of(machine, mover, [origin; 2], self.size(machine, mover), kind);
        let passage = &Passage { sweep, kind, mover };
        let is_inside = |trace: Trace| trace.start_solid || trace.all_solid;
        let near = self.find_near(machine, BRUSHES..=last, sweep.bounds(), |world, entity| {
            entity != mover && !world.is_out_of_the_way(machine, passage, entity)
        });
        if near.iter().any(|id| self.solid(machine, Entity::new(id.0)) == Solid::Portal) {
            self.space.recycle(near);
            return is_inside(self.trace(machine, mover, sweep, kind).trace);
        }
        let is_in_entity = near.iter().map(|id| Entity::new(id.0)).any(|entity| {
            self.is_obstacle(machine, passage, entity)
                && is_inside(self.clip(machine, entity, &sweep.with_hull(None), kind).trace)
        });
        self.space.recycle(near);
        is_in_entity || is_inside(self.clip_to_map(machine, sweep))
    }

    /// Traces a sweep whose mask and hull are settled. `mover` passes through itself, its owner,
    /// what it owns and other dimensions. The world passes through nothing.
    pub(crate) fn trace(
        &mut self,
        machine: &Machine,
        mover: Entity,
        sweep: &Sweep,
        kind: MoveKind,
    ) -> Hit {
        machine.spend(cost::TRACE);
        if kind.contains(MoveKind::OTHER_ONLY) {
            return self.clip(machine, machine.load(self.globals.other), sweep, kind);
        }
        let mut hit = Hit { trace: self.clip_to_map(machine, sweep), entity: None };
        hit.entity = met_anything(&hit.trace).then_some(Entity::WORLD);
        if !kind.contains(MoveKind::WORLD_ONLY) {
            self.meet_all(machine, &Passage { sweep, kind, mover }, &mut hit);
            if !self.network_solids.is_empty() {
                self.meet_network_solids(machine, (mover, kind), sweep, &mut hit);
            }
        }
        hit
    }

    #[inline]
    fn meet_all(&mut self, machine: &Machine, passage: &Passage, hit: &mut Hit) {
        let &Passage { sweep, kind, mover } = passage;
        let mut bounds = match kind.contains(MoveKind::MISSILE) {
            true => sweep.with_size(MISSILE_SIZE).bounds(),
            false => sweep.bounds(),
        };
        if self.compat.darkplaces_physics {
            // Links may have no margin there, and a move stops short of what it hits.
            bounds = bounds.grown(1.0);
        }
        if kind.contains(MoveKind::EVERYTHING) {
            self.count_tests(machine, machine.entity_count() as usize / 4);
            for entity in (1..machine.entity_count()).map(Entity::new) {
                if self.entities.is_live(entity) && self.reach(machine, entity).touches(bounds) {
                    self.steps.add(1);
                    machine.spend(1);
                    self.meet(machine, passage, entity, hit);
                }
            }
            return;
        }
        let last = match kind {
            _ if kind.contains(MoveKind::NO_MONSTERS) => BRUSHES,
            _ if kind.contains(MoveKind::TRIGGERS) => TRIGGERS,
            _ => BODIES,
        };
        let lagged =
            if kind.contains(MoveKind::LAGGED) { self.lagged(machine, mover) } else { Vec::new() };
        let near = self.find_near(machine, BRUSHES..=last, bounds, |world, entity| {
            entity != mover
                && lagged.iter().all(|it| it.0 != entity)
                && !world.is_out_of_the_way(machine, passage, entity)
        });
        let entities = near.iter().map(|id| Entity::new(id.0));
        let mut has_portal = false;
        for entity in entities.clone() {
            match self.solid(machine, entity) {
                Solid::Portal => has_portal = true,
                _ => self.meet(machine, passage, entity, hit),
            }
        }
        // They come last, since they undo what the others have done.
        for entity in entities.take_while(|_| has_portal) {
            if self.solid(machine, entity) == Solid::Portal
                && self.is_obstacle(machine, passage, entity)
            {
                let width = machine.get(entity, self.fields.impulse);
                if Opening::of(machine, self, entity, width).cut(sweep, 0.0, &mut hit.trace) {
                    hit.entity = Some(entity);
                }
                self.meet(machine, passage, entity, hit);
            }
        }
        self.space.recycle(near);
        for (player, since) in lagged {
            self.meet_as_it_was(machine, passage, player, since, hit);
        }
    }

    /// Meets an entity where it was before it moved by `since`, by moving the sweep instead.
    #[cold]
    fn meet_as_it_was(
        &mut self,
        machine: &Machine,
        passage: &Passage,
        entity: Entity,
        since: Vec3,
        hit: &mut Hit,
    ) {
        machine.spend(1);
        let (mut sweep, before) = (*passage.sweep, hit.fraction);
        (sweep.start, sweep.end) = (sweep.start + since, sweep.end + since);
        self.meet(machine, &Passage { sweep: &sweep, ..*passage }, entity, hit);
        if hit.fraction < before {
            hit.trace.end = passage.sweep.start.lerp(passage.sweep.end, hit.fraction);
        }
    }

    /// Traces against the world entity, which a program may have moved or changed like any other.
    /// As a call, it writes its result in place. Inlined, that is copied, which stalls.
    #[inline(never)]
    fn clip_to_map(&mut self, machine: &Machine, sweep: &Sweep) -> Trace {
        let (f, world) = (&self.fields, Entity::WORLD);
        let is_zero = |at: Vec3| at.x.to_bits() | at.y.to_bits() | at.z.to_bits() == 0;
        let is_as_loaded = machine.get(world, f.solid) == f32::from(Solid::Bsp)
            && machine.get(world, f.skin) >= 0.0
            && is_zero(machine.get(world, f.origin))
            && machine.get(world, f.angles) == Vec3::ZERO;
        match self.inline_brush_model(machine.get(world, f.modelindex)) {
            Some(model) if is_as_loaded && self.compat.darkplaces_physics => {
                // Its lines meet only faces, and a Quake map's tree goes on where it has none.
                let trace = model.trace(sweep, &Placement::IDENTITY);
                let is_outside =
                    || !model.bounds().grown(1.0).touches(Bounds::POINT.moved(trace.end));
                let is_void = trace.fraction < 1.0 && sweep.size == Bounds::POINT && is_outside();
                if is_void { Trace::clear(sweep.end) } else { trace }
            }
            Some(model) if is_as_loaded => model.trace(sweep, &Placement::IDENTITY),
            _ => self.clip(machine, world, sweep, MoveKind::NORMAL).trace,
        }
    }

    /// The move as an entity meets it.
    #[inline]
    fn sweep_for(&self, machine: &Machine, passage: &Passage, entity: Entity) -> Sweep {
        let is_widened = passage.kind.contains(MoveKind::MISSILE)
            && self.flags(machine, entity).contains(Flags::MONSTER);
        let size = if is_widened { MISSILE_SIZE } else { passage.sweep.size };
        passage.sweep.with_size(size).with_hull(None)
    }

    /// A quick test that passes over most of the entities whose linked boxes a move's own touches.
    /// It goes by where an entity is now, which may not be where it was linked.
    #[inline(always)]
    fn is_out_of_the_way(&self, machine: &Machine, passage: &Passage, entity: Entity) -> bool {
        let (f, sweep) = (&self.fields, self.sweep_for(machine, passage, entity));
        let origin = machine.get(entity, f.origin);
        match self.solid(machine, entity) {
            Solid::Portal => false,
            Solid::Bsp | Solid::BspTrigger => {
                let model = self.inline_brush_model(machine.get(entity, f.modelindex));
                machine.get(entity, f.angles) == Vec3::ZERO
                    && model.is_some_and(|model| model.is_missed_by(&sweep, origin))
            }
            _ => sweep.misses_box(self.size(machine, entity), origin),
        }
    }

    /// Whether a move takes any notice of an entity.
    fn is_obstacle(&self, machine: &Machine, passage: &Passage, entity: Entity) -> bool {
        let (&Passage { kind, mover, .. }, f) = (passage, &self.fields);
        let everything = kind.contains(MoveKind::EVERYTHING);
        let findable = || self.flags(machine, entity).contains(Flags::FINDABLE_NONSOLID);
        let by_kind = match self.solid(machine, entity) {
            Solid::Bsp => true,
            Solid::Portal if !everything => true,
            _ if kind.contains(MoveKind::NO_MONSTERS) => false,
            Solid::Not | Solid::Trigger | Solid::BspTrigger if everything => findable(),
            Solid::Not => false,
            Solid::Trigger | Solid::BspTrigger | Solid::Ladder if !everything => {
                kind.contains(MoveKind::TRIGGERS) && findable()
            }
            _ => true,
        };
        if !by_kind || mover.is_world() {
            return by_kind;
        }
        let is_point = |entity| machine.get(entity, f.size).x == 0.0;
        let passes_corpses = || {
            matches!(
                (self.solid(machine, mover), self.solid(machine, entity)),
                (Solid::Corpse, Solid::SlideBox) | (Solid::Corpse | Solid::SlideBox, Solid::Corpse)
            )
        };
        let shares_group = |field| {
            let group = to_int(machine.get(mover, field));
            self.compat.darkplaces_physics
                && group != 0
                && group == to_int(machine.get(entity, field))
        };
        entity != mover
            && !f.clipgroup.is_some_and(shares_group)
            && self.can_hit(machine, mover, entity)
            && (is_point(mover) || !is_point(entity))
            && machine.get(entity, f.owner) != mover
            && machine.get(mover, f.owner) != entity
            && !(everything && passes_corpses())
    }

    /// Whether `target` is solid in a dimension that `entity` hits.
    #[inline]
    pub(crate) fn can_hit(&self, machine: &Machine, entity: Entity, target: Entity) -> bool {
        to_int(machine.get(entity, self.fields.dimension_hit))
            & to_int(machine.get(target, self.fields.dimension_solid))
            != 0
    }

    /// Adds one entity's part to the result.
    fn meet(&mut self, machine: &Machine, passage: &Passage, entity: Entity, hit: &mut Hit) {
        if !self.is_obstacle(machine, passage, entity) {
            return;
        }
        let sweep = self.sweep_for(machine, passage, entity);
        let mut new = self.clip(machine, entity, &sweep, passage.kind).trace;
        let Hit { trace: best, entity: met } = hit;
        if new.fraction < best.fraction {
            if passage.kind.contains(MoveKind::CHAIN) {
                self.space.add_to_chain(entity, met.unwrap_or(Entity::WORLD));
            } else {
                new.start_solid |= best.start_solid;
                new.all_solid |= best.all_solid;
                *best = new;
            }
            *met = Some(entity);
        } else if new.start_solid || new.all_solid {
            best.start_solid |= new.start_solid;
            best.all_solid |= new.all_solid;
            best.contents |= new.contents;
            if met.is_none() || new.fraction == best.fraction {
                *met = Some(entity);
            }
        }
    }

    /// Traces against one entity, whatever its owner and dimensions.
    #[inline]
    pub(crate) fn clip(
        &mut self,
        machine: &Machine,
        entity: Entity,
        sweep: &Sweep,
        kind: MoveKind,
    ) -> Hit {
        let solid = self.solid(machine, entity);
        let forced = match solid {
            Solid::Portal => None,
            Solid::Corpse => Some(Contents::CORPSE),
            _ => self.skin_contents(machine, entity),
        };
        let mut sweep = *sweep;
        let trace = match forced {
            Some(contents) if !contents.intersects(sweep.mask) => Trace::clear(sweep.end),
            Some(contents) => {
                let any = sweep.with_mask(Contents::all());
                let mut trace = self.clip_to_shape(machine, entity, solid, &any);
                if !trace.contents.is_empty() {
                    trace.contents = contents;
                }
                trace
            }
            None => {
                // A portal with a model meets only the mover's origin.
                let modelindex = || machine.get(entity, self.fields.modelindex);
                if solid == Solid::Portal && self.brush_model(modelindex()).is_some() {
                    sweep.size = Bounds::POINT;
                }
                let mut trace = self.clip_to_shape(machine, entity, solid, &sweep);
                trace.start_solid &= solid != Solid::Portal;
                trace
            }
        };
        let refine = kind.contains(MoveKind::HIT_MODEL)
            && (trace.fraction != 1.0 || trace.start_solid)
            && !matches!(solid, Solid::Bsp | Solid::BspTrigger | Solid::Portal);
        let refined = if refine { self.clip_to_model(machine, entity, &sweep) } else { None };
        let trace = refined.unwrap_or(trace);
        Hit { trace, entity: met_anything(&trace).then_some(entity) }
    }

    /// Traces against an entity's brush model if it is solid in that way, or else its box.
    #[inline]
    fn clip_to_shape(
        &mut self,
        machine: &Machine,
        entity: Entity,
        solid: Solid,
        sweep: &Sweep,
    ) -> Trace {
        if matches!(solid, Solid::Bsp | Solid::BspTrigger | Solid::Portal) {
            let placement = self.placement(machine, entity);
            if let Some(model) = self.brush_model(machine.get(entity, self.fields.modelindex)) {
                return model.trace(sweep, &placement);
            }
        }
        sweep.against_box(self.size(machine, entity), machine.get(entity, self.fields.origin))
    }

    /// Traces against the model of an entity whose box was met. `None` leaves the box's result.
    fn clip_to_model(&mut self, machine: &Machine, entity: Entity, sweep: &Sweep) -> Option<Trace> {
        if let Some(trace) = self.clip_to_pose(machine, entity, sweep) {
            return Some(trace);
        }
        let placement = self.placement(machine, entity);
        let model = self.brush_model(machine.get(entity, self.fields.modelindex))?;
        Some(model.trace(sweep, &placement))
    }

    #[inline]
    pub(crate) fn placement(&self, machine: &Machine, entity: Entity) -> Placement {
        let f = &self.fields;
        Placement::new(machine.get(entity, f.origin), machine.get(entity, f.angles))
    }

    /// The map's hull that a move must use, if it is not left to the size of its box.
    #[inline]
    pub(crate) fn chosen_hull(
        &self,
        machine: &Machine,
        mover: Entity,
        size: Bounds,
        kind: MoveKind,
    ) -> Option<usize> {
        let own = machine.get(mover, self.fields.hull);
        if own != 0.0 && !kind.contains(MoveKind::IGNORE_HULL) {
            usize::try_from(to_int(own)).ok()?.checked_sub(1)
        } else if self.var(ENGINE.sv_compatiblehulls).value() != 0.0 {
            None
        } else {
            Some(self.nearest_hull(size))
        }
    }

    #[cold]
    fn nearest_hull(&self, size: Bounds) -> usize {
        const TOO_DIFFERENT: i32 = 8192;
        let differences = (0..4).filter_map(|number| {
            let hull = self.map.world().hull_size(number)?;
            let (low, high) = (hull.mins - size.mins, hull.maxs - size.maxs);
            let squares = high.z * high.z + low.z * low.z + high.y * high.y + low.x * low.x;
            Some((to_int(squares), number))
        });
        differences.min().filter(|&(least, _)| least < TOO_DIFFERENT).map_or(0, |(_, hull)| hull)
    }
}
