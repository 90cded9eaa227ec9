//! How deep in a fluid an entity is.

use glam::{Vec3, dvec3};
use qs_collision::{Contents, Sweep};
use quakec_vm::{Entity, Machine, Result, to_int};

use crate::console::{DARKPLACES, ENGINE};
use crate::world::{MoveKind, Vm, World, quake_contents};

/// The bit of `pmove_flags` for an entity that is on a ladder.
pub(super) const ON_LADDER: i32 = 2;

/// Sets a walker's `waterlevel`, `watertype` and ladder flag. True if it is in to its waist.
pub(super) fn check_water(machine: &mut Machine, world: &mut World, entity: Entity) -> bool {
    let on_ladder = if faces_ladder(machine, world, entity) { ON_LADDER } else { 0 };
    let flags = to_int(machine.get(entity, world.fields.pmove_flags));
    if flags & ON_LADDER != on_ladder {
        machine.set(entity, world.fields.pmove_flags, (flags ^ ON_LADDER) as f32);
    }

    let (origin, size) = (machine.get(entity, world.fields.origin), world.size(machine, entity));
    let heights = [
        origin.z + size.mins.z + 1.0,
        origin.z + (size.mins.z + size.maxs.z) * 0.5,
        origin.z + machine.get(entity, world.fields.view_ofs).z,
    ];
    let samples = heights.into_iter().map(|z| world.contents(machine, origin.with_z(z)));
    let mut wet = samples.take_while(|contents| contents.intersects(Contents::FLUID));
    let at_feet = wet.next();
    let level = at_feet.map_or(0, |_| 1 + wet.count());
    let at_feet = at_feet.unwrap_or_default();
    let liquid = Contents::FLUID - Contents::SKY;
    let kind =
        quake_contents(at_feet, if at_feet.intersects(liquid) { liquid } else { Contents::SKY });
    machine.set(entity, world.fields.watertype, kind);
    machine.set(entity, world.fields.waterlevel, level as f32);
    level > 1
}

/// Whether an entity is in a ladder's volume, with something solid just ahead.
fn faces_ladder(machine: &Machine, world: &mut World, entity: Entity) -> bool {
    let (origin, size) = (machine.get(entity, world.fields.origin), world.size(machine, entity));
    let here = Sweep::of_box(origin, origin, size)
        .with_mask(Contents::all())
        .with_hull(world.chosen_hull(machine, entity, size, MoveKind::NORMAL));
    if !world.trace(machine, entity, &here, MoveKind::NORMAL).contents.contains(Contents::LADDER) {
        return false;
    }
    let yaw = f64::from(machine.get(entity, world.fields.angles).y).to_radians();
    let ahead: Vec3 = dvec3(libm::cos(yaw), libm::sin(yaw), 0.0).as_vec3();
    let path = [origin, origin + ahead * 24.0];
    world.trace_entity(machine, entity, path, MoveKind::NORMAL).fraction < 1.0
}

/// Notes that something thrown has entered or left a liquid, with a splash or its
/// `contentstransition`.
pub(super) fn check_water_transition(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    const AIR: f32 = -1.0;
    let here = world.map_contents(vm.get(entity, world.fields.origin));
    let now = quake_contents(here, Contents::FLUID - Contents::SKY);
    let before = vm.get(entity, world.fields.watertype);
    let handler = vm.get(entity, world.fields.contentstransition);
    let mut level = 1.0;
    if before != 0.0 && before != now && !handler.is_null() {
        vm.store(world.globals.this, entity);
        world.set_time(vm, world.clock.time);
        vm.call(world, handler, (before, now))?;
    } else if before != 0.0 {
        if (before == AIR) != (now == AIR) {
            world.play_sound_named_by(vm, entity, ENGINE.sv_sound_watersplash);
        }
        // Quake has always left the contents number here, where 0 was meant.
        level = if now == AIR { AIR } else { level };
    }
    if world.has_fix(DARKPLACES.sv_gameplayfix_fixedcheckwatertransition) {
        level = if now < AIR - 1.0 { 1.0 } else { 0.0 };
    }
    vm.set(entity, world.fields.watertype, now);
    vm.set(entity, world.fields.waterlevel, level);
    Ok(())
}
