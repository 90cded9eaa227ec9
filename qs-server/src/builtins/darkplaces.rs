//! The builtins that do otherwise in a game for DarkPlaces, and those that only it has.

use glam::Vec3;
use qs_collision::Bounds;
use qs_network::protocol::TempEntity;
use quakec_vm::{Entity, Field, Result, Str, library, to_int};

use super::entities::{can_change, chain_field};
use super::players::temporary;
use super::resources::precache_sound;
use crate::physics::nudge_out_of_solid;
use crate::world::{ALL_GROUPS, Audience, Builtins, Vm, World};

pub(super) fn register_own(table: &mut Builtins) {
    table.add(566, "findbox", findbox);
    table.add(567, "nudgeoutofsolid", nudgeoutofsolid);
    table.add(
        434,
        "te_flamejet",
        |vm: &mut Vm, world: &mut World, origin: Vec3, velocity: Vec3, count: f32| {
            let effect = TempEntity::FlameJet { origin, velocity, count: count as u8 };
            temporary(vm, world, Audience::Pvs(origin), effect);
        },
    );
}

pub(super) fn replace(table: &mut Builtins) {
    library::register_darkplaces(table);
    table.add(19, "precache_sound", sound_number).add(76, "precache_sound2", sound_number);
    table.add(335, "particleeffectnum", |vm: &mut Vm, world: &mut World, name: Str| {
        world.effects.find(vm.text(name)).map_or(-1.0, |number| f32::from(number.get()))
    });
    table.add(
        405,
        "te_blood",
        |vm: &mut Vm, world: &mut World, origin: Vec3, velocity: Vec3, count: f32| {
            if count >= 1.0 {
                let velocity = velocity.to_array().map(|it| to_int(it).clamp(-128, 127) as i8);
                let effect = TempEntity::FlyingBlood { origin, velocity, count: count as u8 };
                temporary(vm, world, Audience::Pvs(origin), effect);
            }
        },
    );
}

fn sound_number(vm: &mut Vm, world: &mut World, name: Str) -> Result<f32> {
    precache_sound(vm, world, name)?;
    Ok(world.sounds.find(vm.text(name)).map_or(0.0, |number| number.get().into()))
}

/// Chains the entities that are linked in a box.
fn findbox(
    vm: &mut Vm,
    world: &mut World,
    mins: Vec3,
    maxs: Vec3,
    link: Option<Field<Entity>>,
) -> Result<Entity> {
    let link = chain_field(vm, world, link)?;
    let near = world.find_near(vm, ALL_GROUPS, Bounds::new(mins, maxs), |_, _| true);
    vm.spend(near.len());
    let last = near.iter().map(|id| Entity::new(id.0)).fold(Entity::WORLD, |last, entity| {
        vm.set(entity, link, last);
        entity
    });
    world.recycle(near);
    Ok(last)
}

/// 1 if the entity was moved out of a solid, -1 if it was in none, and 0 if it is stuck.
fn nudgeoutofsolid(vm: &mut Vm, world: &mut World, entity: Entity) -> f32 {
    if !can_change(vm, world, entity, "nudgeoutofsolid") {
        return 0.0;
    }
    let before = vm.get(entity, world.fields.origin);
    if !nudge_out_of_solid(vm, world, entity) {
        0.0
    } else if vm.get(entity, world.fields.origin) == before {
        -1.0
    } else {
        world.link(vm, entity);
        1.0
    }
}
