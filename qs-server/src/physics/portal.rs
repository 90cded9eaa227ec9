//! Takes an entity through the portal that its move has met.

use glam::{Vec3, vec3};
use quakec_vm::{Entity, Result};

use super::forces::down;
use crate::world::{Crossing, Hit, MoveKind, Vm, World};

/// Turns the entity and its velocity, and gives the rest of its move to `end` on the other side.
#[cold]
#[doc(alias = "WPhys_PortalTransform")]
pub(super) fn go_through(
    vm: &mut Vm,
    world: &mut World,
    (entity, portal): (Entity, Entity),
    [at, end]: [Vec3; 2],
    kind: MoveKind,
) -> Result<Hit> {
    let (f, down) = (&world.fields, down(vm, world, entity));
    let (velocity, angles) = (vm.get(entity, f.velocity), vm.get(entity, f.angles));
    let is_player = world.entities.is_player_slot(entity);
    let mesh = vec3(world.mesh_angles(Vec3::X).x, 1.0, 1.0);
    let view = if is_player { vm.get(entity, f.v_angle) } else { angles * mesh };

    let beyond =
        world.cross(vm, portal, Crossing { origin: at, velocity, rest: end - at, down }, angles)?;
    vm.set(entity, world.fields.velocity, beyond.velocity);
    let view = world.view_beyond(vm, portal, beyond.origin, view)?;
    vm.set(entity, world.fields.angles, view * mesh);
    if is_player {
        world.turn_view(vm, entity, view);
    }
    Ok(world.trace_entity(vm, entity, [beyond.origin, beyond.origin + beyond.rest], kind))
}
