//! Gravity and the speed limit.

use glam::{DVec3, Vec3};
use quakec_vm::library::length;
use quakec_vm::{Entity, Field, Machine};

use crate::console::ENGINE;
use crate::world::{MoveType, World};

/// The way in which an entity falls.
#[inline]
pub(crate) fn down(machine: &Machine, world: &World, entity: Entity) -> Vec3 {
    match machine.get(entity, world.fields.gravitydir) {
        own if own != Vec3::ZERO => own,
        _ => machine.load(world.globals.global_gravitydir),
    }
}

/// The tallest step that can be climbed.
#[inline]
pub(crate) fn step_height(world: &World) -> f32 {
    crate::world::step_height(&world.shared.console.vars)
}

/// Whether players move, and speeds are limited, as in NetQuake.
#[inline]
pub(crate) fn has_netquake_physics(world: &World) -> bool {
    let var = world.var(ENGINE.sv_nqplayerphysics);
    if var.text().is_empty() || var.text() == "auto" {
        world.hooks.run_client_command.is_null()
            && (world.compat.netquake_physics_by_default || !world.hooks.player_physics.is_null())
    } else {
        var.integer() != 0
    }
}

/// Adds `scale` times `rate` to a field, in 64 bits as FTE does wherever the frame's length counts.
#[inline]
pub(super) fn advance(
    machine: &mut Machine,
    entity: Entity,
    field: Field<Vec3>,
    rate: Vec3,
    scale: f64,
) {
    let sum = DVec3::from(machine.get(entity, field)) + DVec3::from(rate) * scale;
    machine.set(entity, field, sum.as_vec3());
}

/// Gives an entity one frame of gravity.
#[inline]
#[doc(alias = "SV_AddGravity")]
pub(super) fn add_gravity(machine: &mut Machine, world: &World, entity: Entity, down: Vec3) {
    let scale = match machine.get(entity, world.fields.gravity) {
        0.0 if world.movetype(machine, entity) == MoveType::BounceMissile => 0.5,
        0.0 => 1.0,
        own => own,
    };
    let gain = f64::from(scale * world.motion.gravity()) * world.motion.frametime();
    advance(machine, entity, world.fields.velocity, down, gain);
}

/// Holds an entity to `sv_maxvelocity`, and zeroes what is not finite in its velocity and origin.
#[inline]
#[doc(alias = "SV_CheckVelocity")]
pub(super) fn bound_velocity(machine: &mut Machine, world: &World, entity: Entity) {
    let (f, limit) = (&world.fields, world.var(ENGINE.sv_maxvelocity).value());
    let (origin, speed) = (machine.get(entity, f.origin), length(machine.get(entity, f.velocity)));
    if !(speed <= limit && (origin.element_sum() + speed).is_finite()) {
        correct_velocity(machine, world, entity, limit);
    }
}

#[cold]
fn correct_velocity(machine: &mut Machine, world: &World, entity: Entity, limit: f32) {
    let f = &world.fields;
    for field in [f.origin, f.velocity] {
        let value = machine.get(entity, field);
        if !value.is_finite() {
            machine.set(entity, field, Vec3::select(value.is_finite_mask(), value, Vec3::ZERO));
        }
    }
    let velocity = machine.get(entity, f.velocity);
    let speed = length(velocity);
    if speed > limit {
        let bounded = if has_netquake_physics(world) {
            velocity.map(|part| if part > limit { limit } else { part.max(-limit) })
        } else {
            velocity * (limit / speed)
        };
        machine.set(entity, f.velocity, bounded);
    }
}

/// Each whole height from 0 up to a step's, for lifting a body out of a solid.
pub(super) fn heights_to_try(step_height: f32) -> impl Iterator<Item = f32> {
    (0..=u8::MAX).map(f32::from).take_while(move |&height| height < step_height)
}
