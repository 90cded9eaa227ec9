//! `SOLID_PORTAL`: it cuts a way through the wall behind it, and its `camera_transform` says where
//! whatever meets it comes out.

use glam::Vec3;
use qs_collision::{Plane, Sweep, Trace};
use quakec_vm::library::{angle_vectors, vector_angles};
use quakec_vm::{Entity, Function, Machine, Result};

use crate::world::{Vm, World};

/// The room in front of a portal, in which nothing else is solid.
#[derive(Clone, Copy)]
pub(super) struct Opening {
    origin: Vec3,
    angles: Vec3,
    width: f32,
}

/// A move, on one side of a portal or the other.
#[derive(Clone, Copy)]
pub(crate) struct Crossing {
    pub origin: Vec3,
    pub velocity: Vec3,
    /// What is left of the move.
    pub rest: Vec3,
    pub down: Vec3,
}

impl Opening {
    pub(super) fn of(machine: &Machine, world: &World, portal: Entity, width: f32) -> Self {
        let [origin, angles] =
            [world.fields.origin, world.fields.angles].map(|it| machine.get(portal, it));
        Self { origin, angles, width }
    }

    /// Lets a move that was stopped in the opening go on to one of its sides, short by `margin`.
    /// Gives whether that side is the portal itself.
    #[cold]
    #[doc(alias = "World_PortalCSG")]
    pub(super) fn cut(self, sweep: &Sweep, margin: f32, trace: &mut Trace) -> bool {
        const THICKNESS: f32 = 0.125;
        /// By how much the opening is narrower on each side, whatever the box.
        const INSET: f32 = 24.0;
        const FRONT: usize = 0;
        const PORTAL: usize = 1;
        let (forward, right, up) = angle_vectors(self.angles);
        let behind = Vec3::select(forward.cmple(Vec3::ZERO), sweep.size.maxs, sweep.size.mins);
        let side = self.width / 2.0 - INSET;
        let sides = [
            (-forward, THICKNESS - behind.dot(forward)),
            (forward, THICKNESS),
            (-right, side),
            (right, side),
            (-up, side),
            (up, side),
        ]
        .map(|(inwards, depth)| Plane::new(inwards, self.origin.dot(inwards) - depth));
        let depth = |side: &Plane, point: Vec3| point.dot(side.normal) - side.dist;
        let stop = if trace.start_solid { sweep.start } else { trace.end };
        let is_stopped = trace.fraction != 1.0 || trace.start_solid;
        if !is_stopped || self.width == 0.0 || sides.iter().any(|side| depth(side, stop) < 0.0) {
            return false;
        }
        let (mut fraction, mut exit) = (1.0, None);
        for (number, side) in sides.iter().enumerate() {
            let [before, after] = [sweep.start, sweep.end].map(|point| depth(side, point));
            let own = (before - margin) / (before - after);
            if before >= 0.0 && after < 0.0 && own < fraction {
                (fraction, exit) = (own.max(0.0), Some(number));
            }
        }
        (trace.start_solid, trace.all_solid) = (false, false);
        if exit != Some(FRONT) || trace.fraction <= fraction {
            (trace.fraction, trace.end) = (fraction, sweep.start.lerp(sweep.end, fraction));
            trace.plane = exit.map_or(trace.plane, |exit| sides[exit]);
        }
        exit == Some(PORTAL)
    }
}

impl World {
    /// The entity, if it is a portal that takes things through.
    pub(crate) fn portal_of(&self, machine: &Machine, entity: Option<Entity>) -> Option<Entity> {
        let field = self.fields.camera_transform?;
        entity.filter(|&it| {
            self.solid(machine, it) == crate::world::Solid::Portal
                && !machine.get(it, field).is_null()
        })
    }

    /// Where a move comes out of a portal.
    pub(crate) fn cross(
        &mut self,
        vm: &mut Vm,
        portal: Entity,
        Crossing { origin, velocity, rest, down }: Crossing,
        angles: Vec3,
    ) -> Result<Crossing> {
        let (origin, [velocity, rest, down]) =
            self.transform(vm, portal, (origin, angles), [velocity, rest, down])?;
        Ok(Crossing { origin, velocity, rest, down })
    }

    /// Where a view points once it has come out at `origin`.
    pub(crate) fn view_beyond(
        &mut self,
        vm: &mut Vm,
        portal: Entity,
        origin: Vec3,
        view: Vec3,
    ) -> Result<Vec3> {
        let axes = angle_vectors(view).into();
        let (_, [forward, _, up]) = self.transform(vm, portal, (origin, view), axes)?;
        Ok(vector_angles(forward, Some(up)) * Vec3::new(-1.0, 1.0, 1.0))
    }

    /// The function moves a point, and turns the three `v_` globals.
    fn transform(
        &mut self,
        vm: &mut Vm,
        portal: Entity,
        place: (Vec3, Vec3),
        vectors: [Vec3; 3],
    ) -> Result<(Vec3, [Vec3; 3])> {
        let globals = [self.globals.v_forward, self.globals.v_right, self.globals.v_up];
        let function = self.fields.camera_transform.map_or(Function::NULL, |it| vm.get(portal, it));
        globals.into_iter().zip(vectors).for_each(|(global, vector)| vm.store(global, vector));
        let outer = vm.load(self.globals.this);
        vm.store(self.globals.this, portal);
        vm.call(self, function, place)?;
        vm.store(self.globals.this, outer);
        Ok((vm.returned(), globals.map(|global| vm.load(global))))
    }
}
