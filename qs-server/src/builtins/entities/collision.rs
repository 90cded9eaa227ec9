//! Traces, contents, triggers and sight.

use glam::Vec3;
use qs_collision::{Bounds, Contents};
use quakec_vm::{Entity, Result, to_int};

use crate::builtins::Builtins;
use crate::console::ENGINE;
use crate::physics;
use crate::world::{CheckClient, Flags, MoveKind, Svc, Vm, World, cost, quake_contents};

pub(super) fn register(table: &mut Builtins) {
    table.add(16, "traceline", traceline);
    table.add(17, "checkclient", checkclient);
    table.add(41, "pointcontents", |vm: &mut Vm, world: &mut World, point: Vec3| {
        vm.spend(cost::LOOKUP);
        quake_contents(world.map_contents(point), Contents::all())
    });
    table.add(
        64,
        "tracetoss",
        |vm: &mut Vm, world: &mut World, thrown: Entity, ignored: Entity| {
            let hit = physics::trace_toss(vm, world, thrown, ignored);
            world.report(vm, &hit)
        },
    );
    table.add(90, "tracebox", tracebox);
    table.add(207, "openportal", openportal);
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
    let kind =
        if world.always_lags() { (to_int(kind) | MoveKind::LAGGED.bits()) as f32 } else { kind };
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
    vm.spend(cost::LOOKUP);
    match map_only {
        Some(0.0) => world.contents(vm, point).bits(),
        _ => world.map_contents(point).bits(),
    }
}

/// Whether an entity, where it was last linked, is in the PVS of a point.
fn checkpvs(vm: &mut Vm, world: &mut World, eye: Vec3, entity: Entity) -> bool {
    vm.spend(cost::LOOKUP);
    let Some(link) = world.entities.link(entity) else { return false };
    let visibility = world.map.visibility_mut();
    let leaves = link.leaves(visibility);
    visibility.sees(eye, leaves)
}

/// Tells clients of a door's area portal. The server's own sight goes by the PVS alone, in which
/// every portal is open and all of a map is area 0.
fn openportal(vm: &mut Vm, world: &mut World, door: Entity, open: f32) {
    let style = to_int(vm.get(door, world.fields.style));
    let portal = if style < 0 { style as u16 & 0xff } else { style as u16 };
    vm.spend(world.cost_of_telling_all(0));
    world.tell_all(Svc::SetPortalState { portal, areas: [0; 2], open: open != 0.0 });
}

/// A player whom `self` may be able to see. Each takes a turn, so that a monster tries only one.
#[doc(alias = "PF_checkclient")]
fn checkclient(vm: &mut Vm, world: &mut World) -> Option<Entity> {
    const TURN_SECONDS: f64 = 0.1;
    const RANGE: f32 = 2048.0;
    vm.spend(cost::LOOKUP);
    let health = world.fields.health;
    if world.clock.time - world.motion.check_client().since >= TURN_SECONDS {
        let (last, slots) =
            (world.motion.check_client().player.number().max(1), world.entities.player_slots());
        let mut others = (last + 1..=slots).chain(1..last).map(Entity::new);
        let is_prey = |&player: &Entity| {
            vm.get(player, health) > 0.0 && !world.flags(vm, player).contains(Flags::NO_TARGET)
        };
        let player = others.find(is_prey).unwrap_or(Entity::new(last));
        world.motion.offer(CheckClient {
            player,
            eye: world.eye(vm, player),
            since: world.clock.time,
        });
    }
    let (offered, eye) = (world.motion.check_client(), world.eye(vm, vm.load(world.globals.this)));
    if vm.get(offered.player, health) <= 0.0 || eye.distance_squared(offered.eye) > RANGE * RANGE {
        return None;
    } else if world.var(ENGINE.sv_nopvs).is_on() {
        return Some(offered.player);
    }
    let visibility = world.map.visibility_mut();
    let own = visibility.cluster_of(visibility.leaf_at(eye))?;
    visibility.pvs(visibility.leaf_at(offered.eye)).contains(own).then_some(offered.player)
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
