//! The server's ordinary entities, as what CSQC's traces and players run into.

use glam::Vec3;
use qs_collision::{Bounds, Contents, Placement, Sweep};
use qs_network::protocol::{EntityState, Solid, short_to_angle};
use quakec_vm::{Entity, Field, Global, Machine, to_int};

use super::surroundings::{Obstacle, Shape};
use crate::world::{Hit, MoveKind, World};

/// A server has none.
#[derive(Clone, Default)]
pub(crate) struct NetworkSolids {
    /// Each with its number on the server.
    all: Vec<(u32, Obstacle)>,
    entnum: Option<Field<f32>>,
    trace_networkentity: Option<Global<f32>>,
    /// What stopped the last trace.
    met: u32,
}

impl NetworkSolids {
    pub(crate) fn bind(&mut self, machine: &Machine) {
        self.entnum = machine.field("entnum");
        self.trace_networkentity = machine.global("trace_networkentity");
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The server's number for one of CSQC's entities, or 0.
    #[inline]
    pub(super) fn number_of(&self, machine: &Machine, entity: Entity) -> u32 {
        self.entnum.map_or(0, |field| to_int(machine.get(entity, field)) as u32)
    }

    pub(super) fn others(&self, own: u32) -> impl Iterator<Item = Obstacle> {
        self.all.iter().filter(move |it| it.0 != own).map(|it| it.1)
    }

    #[inline]
    pub(super) fn report(&mut self, machine: &mut Machine) {
        if let Some(global) = self.trace_networkentity {
            machine.store(global, std::mem::take(&mut self.met) as f32);
        }
    }
}

impl World {
    pub(crate) fn set_network_solids<'a>(
        &mut self,
        entities: impl Iterator<Item = (u32, &'a EntityState)>,
    ) {
        let mut all = std::mem::take(&mut self.network_solids.all);
        all.clear();
        all.extend(entities.filter_map(|(number, it)| Some((number, self.obstacle_of(it)?))));
        self.network_solids.all = all;
    }

    fn obstacle_of(&mut self, state: &EntityState) -> Option<Obstacle> {
        let (size, shape) = match state.solid.to_box() {
            Some([mins, maxs]) => (Bounds::new(mins, maxs), Shape::Box),
            None if state.solid == Solid::MODEL => {
                let modelindex = f32::from(state.model);
                let angles = Vec3::from(state.angles.map(short_to_angle));
                let placement = Placement::new(state.origin, angles);
                let shape = Shape::Brush { modelindex, placement, is_turned: angles != Vec3::ZERO };
                (self.brush_model(modelindex)?.bounds(), shape)
            }
            None => return None,
        };
        let filling = Contents::from_quake(state.skin.into());
        Some(Obstacle {
            entity: Entity::WORLD,
            origin: state.origin,
            size,
            shape,
            is_solid: filling.is_none_or(|it| it.intersects(Contents::STOPS_BOX)),
            filling: filling.unwrap_or_default(),
        })
    }

    #[cold]
    #[doc(alias = "World_ClipToNetwork")]
    pub(super) fn meet_network_solids(
        &mut self,
        machine: &Machine,
        (mover, kind): (Entity, MoveKind),
        sweep: &Sweep,
        hit: &mut Hit,
    ) {
        let own = self.network_solids.number_of(machine, mover);
        let all = std::mem::take(&mut self.network_solids.all);
        self.count_tests(machine, all.len());
        self.network_solids.met = 0;
        for (number, obstacle) in all.iter().filter(|it| it.0 != own && it.1.is_solid) {
            let is_passed =
                kind.contains(MoveKind::NO_MONSTERS) && matches!(obstacle.shape, Shape::Box);
            let Some(trace) = (!is_passed).then(|| obstacle.clip(self, sweep)).flatten() else {
                continue;
            };
            let start_solid = hit.start_solid || trace.start_solid;
            if trace.fraction < hit.fraction {
                *hit = Hit { trace, entity: Some(Entity::WORLD) };
                self.network_solids.met = *number;
            }
            hit.trace.start_solid = start_solid;
        }
        self.network_solids.all = all;
    }
}
