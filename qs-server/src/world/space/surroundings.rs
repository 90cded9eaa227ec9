//! What is near a QuakeWorld player as its command starts. It collides as its client predicts,
//! which is not quite as other entities do.

use glam::Vec3;
use qs_collision::{Bounds, Contents, Placement, Sweep, Trace};
use quakec_vm::{Entity, Machine};

use super::portal::Opening;
use crate::world::{BRUSHES, Hit, Solid, TRIGGERS, World};

/// How far from a player entities are gathered.
const REACH: f32 = 256.0;
/// A client does not know a portal's own.
const PORTAL_WIDTH: f32 = 128.0;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Box,
    Brush { modelindex: f32, placement: Placement, is_turned: bool },
}

#[derive(Clone, Copy)]
pub(super) struct Obstacle {
    pub entity: Entity,
    pub origin: Vec3,
    /// Around the origin.
    pub size: Bounds,
    pub shape: Shape,
    pub is_solid: bool,
    /// What fills all of it, or else nothing.
    pub filling: Contents,
}

/// The map, then the entities, as they stood when they were gathered.
#[derive(Clone, Default)]
pub(crate) struct Surroundings {
    obstacles: Vec<Obstacle>,
    portals: Vec<(Obstacle, Opening)>,
}

impl Surroundings {
    /// The map, and on a client the server's entities but for the one numbered `own`.
    pub(crate) fn gather_known(&mut self, world: &World, own: u32) {
        let map =
            Shape::Brush { modelindex: 1.0, placement: Placement::IDENTITY, is_turned: false };
        self.obstacles.clear();
        self.portals.clear();
        self.obstacles.push(Obstacle {
            entity: Entity::WORLD,
            origin: Vec3::ZERO,
            size: world.map.world().bounds(),
            shape: map,
            is_solid: true,
            filling: Contents::empty(),
        });
        self.obstacles.extend(world.network_solids.others(own));
    }

    pub(crate) fn gather(&mut self, machine: &Machine, world: &mut World, player: Entity) {
        self.gather_known(world, world.network_solids.number_of(machine, player));
        let around = Bounds::POINT.grown(REACH).moved(machine.get(player, world.fields.origin));
        let near = world.find_near(machine, BRUSHES..=TRIGGERS, around, |world, entity| {
            let f = &world.fields;
            let counts = match machine.get(entity, f.solid).into() {
                Solid::Trigger => machine.get(entity, f.skin) < 0.0,
                Solid::Box | Solid::SlideBox | Solid::Bsp | Solid::Portal | Solid::Ladder => true,
                _ => false,
            };
            counts
                && entity != player
                && machine.get(entity, f.owner) != player
                && machine.get(entity, f.size).x != 0.0
        });
        for entity in near.iter().map(|id| Entity::new(id.0)) {
            if world.entities.is_live(entity) && world.can_hit(machine, player, entity) {
                let obstacle = Obstacle::of(machine, world, entity);
                match world.solid(machine, entity) {
                    Solid::Portal => {
                        self.portals
                            .push((obstacle, Opening::of(machine, world, entity, PORTAL_WIDTH)));
                    }
                    _ => self.obstacles.push(obstacle),
                }
            }
        }
        world.space.recycle(near);
    }

    /// Moves a box. A move that starts in a solid gets nowhere.
    pub(crate) fn trace(&self, world: &mut World, start: Vec3, end: Vec3, size: Bounds) -> Hit {
        world.steps.add(self.obstacles.len());
        let sweep = Sweep::of_box(start, end, size);
        let mut best = Hit { trace: Trace::clear(end), entity: None };
        for obstacle in self.obstacles.iter().filter(|obstacle| obstacle.is_solid) {
            let Some(mut trace) = obstacle.clip(world, &sweep) else { continue };
            trace.start_solid |= trace.all_solid;
            if trace.fraction < best.fraction || trace.start_solid && !best.start_solid {
                best = Hit { trace, entity: Some(obstacle.entity) };
            }
        }
        for (portal, opening) in &self.portals {
            if opening.cut(&sweep, 1.0 / 32.0, &mut best.trace) {
                best.entity = Some(portal.entity);
            }
            best.entity = best.entity.filter(|_| best.fraction < 1.0 || best.start_solid);
            let own = match portal.shape {
                Shape::Box => portal.clip(world, &sweep),
                Shape::Brush { .. } => portal.clip(world, &sweep.with_size(Bounds::POINT)),
            };
            if let Some(trace) = own.filter(|it| !it.start_solid && it.fraction < best.fraction) {
                best = Hit { trace, entity: Some(portal.entity) };
            }
        }
        if best.start_solid {
            best.trace.fraction = 0.0;
        }
        best
    }

    pub(crate) fn has_room(&self, world: &mut World, at: Vec3, size: Bounds) -> bool {
        if !self.portals.is_empty() {
            return !self.trace(world, at, at, size).start_solid;
        }
        world.steps.add(self.obstacles.len());
        let sweep = Sweep::of_box(at, at, size);
        let mut solids = self.obstacles.iter().filter(|obstacle| obstacle.is_solid);
        !solids.any(|obstacle| obstacle.clip(world, &sweep).is_some_and(|trace| trace.all_solid))
    }

    pub(crate) fn contents(&self, world: &mut World, point: Vec3) -> Contents {
        world.steps.add(self.obstacles.len());
        let mut all = world.map_contents(point);
        for obstacle in self.obstacles.iter().skip(1) {
            if !obstacle.size.moved(obstacle.origin).touches(Bounds::new(point, point)) {
                continue;
            }
            let Shape::Brush { modelindex, placement, .. } = obstacle.shape else {
                all |= obstacle.filling;
                continue;
            };
            let model = world.brush_model(modelindex);
            let own = model.map(|model| model.contents(point, &placement)).unwrap_or_default();
            if obstacle.filling.is_empty() && obstacle.is_solid {
                all |= own;
            } else if !own.is_empty() {
                all |= obstacle.filling;
            }
        }
        all
    }

    /// Whether a box reaches into a ladder.
    pub(crate) fn is_in_ladder(&self, world: &mut World, at: Vec3, size: Bounds) -> bool {
        let mut ladders = self.obstacles.iter().filter(|o| o.filling == Contents::LADDER);
        ladders.any(|ladder| match ladder.shape {
            Shape::Box => ladder.size.moved(ladder.origin).touches(size.moved(at)),
            Shape::Brush { .. } => (ladder.clip(world, &Sweep::of_box(at, at, size)))
                .is_some_and(|trace| trace.start_solid || trace.in_water),
        })
    }
}

impl Obstacle {
    fn of(machine: &Machine, world: &mut World, entity: Entity) -> Self {
        let solid = world.solid(machine, entity);
        let filling = match solid {
            Solid::Ladder => Some(Contents::LADDER),
            _ => Contents::from_quake(quakec_vm::to_int(machine.get(entity, world.fields.skin))),
        };
        let mut obstacle = Self {
            entity,
            origin: machine.get(entity, world.fields.origin),
            size: world.size(machine, entity),
            shape: Shape::Box,
            is_solid: filling
                .map_or(solid != Solid::Trigger, |f| f.intersects(Contents::STOPS_BOX)),
            filling: filling.unwrap_or_default(),
        };
        if matches!(solid, Solid::Bsp | Solid::Portal) {
            let modelindex = machine.get(entity, world.fields.modelindex);
            let placement = world.placement(machine, entity);
            let is_turned = machine.get(entity, world.fields.angles) != Vec3::ZERO;
            if let Some(model) = world.brush_model(modelindex) {
                obstacle.size = model.bounds();
                obstacle.shape = Shape::Brush { modelindex, placement, is_turned };
            }
        }
        obstacle
    }

    /// `None` if the move passes well clear.
    #[inline]
    pub(super) fn clip(&self, world: &mut World, sweep: &Sweep) -> Option<Trace> {
        let (start, end) = (sweep.start - self.origin, sweep.end - self.origin);
        let path = Bounds::new(start.min(end) + sweep.size.mins, start.max(end) + sweep.size.maxs);
        match self.shape {
            Shape::Box => (path.grown(1.0).touches(self.size))
                .then(|| sweep.against_box(self.size, self.origin)),
            Shape::Brush { is_turned: false, .. } if !path.touches(self.size) => None,
            Shape::Brush { modelindex, placement, .. } => {
                Some(world.brush_model(modelindex)?.trace(sweep, &placement))
            }
        }
    }
}
