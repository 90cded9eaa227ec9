//! Traces, contents, triggers and sight.

use glam::Vec3;
use qs_collision::{Bounds, Contents};
use quakec_vm::{Entity, Result, to_int};

use super::Builtins;
use crate::world::{MoveKind, Vm, World, quake_contents};

pub(super) fn register(table: &mut Builtins) {
    table.add(16, "traceline", traceline);
    table.add(41, "pointcontents", |_: &mut Vm, world: &mut World, point: Vec3| {
        quake_contents(world.map_contents(point), Contents::all())
    });
    table.add(90, "tracebox", tracebox);
    table.add(240, "checkpvs", checkpvs);
    table.add(279, "touchtriggers", touchtriggers);
    table.add(0, "pointcontentsmask", pointcontentsmask);
}

/// The earliest programs name no mover, and some pass a box after it.
fn traceline(
    vm: &mut Vm,
    world: &mut World,
    start: Vec3,
    end: Vec3,
    kind: f32,
    mover: Option<Entity>,
) -> Result<()> {
    let mover = mover.unwrap_or_else(|| vm.load(world.globals.this));
    let [mins, maxs] =
        if vm.argument_count() == 6 { [vm.argument(4), vm.argument(5)] } else { [Vec3::ZERO; 2] };
    tracebox(vm, world, start, mins, maxs, end, kind, mover)
}

#[expect(clippy::too_many_arguments, reason = "they are the builtin's")]
fn tracebox(
    vm: &mut Vm,
    world: &mut World,
    start: Vec3,
    mins: Vec3,
    maxs: Vec3,
    end: Vec3,
    kind: f32,
    mover: Entity,
) -> Result<()> {
    let kind = MoveKind::from_bits_truncate(to_int(kind)) | MoveKind::IGNORE_HULL;
    let hit = world.trace_box(vm, mover, [start, end], Bounds::new(mins, maxs), kind);
    world.report(vm, &hit)
}

fn pointcontentsmask(vm: &mut Vm, world: &mut World, point: Vec3, map_only: Option<f32>) -> u32 {
    match map_only {
        Some(0.0) => world.contents(vm, point).bits(),
        _ => world.map_contents(point).bits(),
    }
}

/// Whether an entity, where it was last linked, is in the PVS of a point.
fn checkpvs(_: &mut Vm, world: &mut World, eye: Vec3, entity: Entity) -> bool {
    let visibility = world.map.visibility_mut();
    let row = visibility.pvs(visibility.leaf_at(eye));
    world.entities.leaves.get(entity.index()).is_some_and(|leaves| row.reaches(leaves))
}

fn touchtriggers(
    vm: &mut Vm,
    world: &mut World,
    entity: Option<Entity>,
    origin: Option<Vec3>,
) -> Result<()> {
    let entity = entity.unwrap_or_else(|| vm.load(world.globals.this));
    if let Some(origin) = origin {
        if vm.is_protected(entity) {
            vm.warn("touchtriggers cannot move a read-only entity");
            return Ok(());
        }
        vm.set(entity, world.fields.origin, origin);
    }
    world.link_and_touch(vm, entity)
}
