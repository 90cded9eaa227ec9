//! Moving monsters and pushers, and helping them and players to aim.

use glam::Vec3;
use qs_collision::Bounds;
use quakec_vm::library::{normalize, parse_float, parse_int};
use quakec_vm::{Entity, Result};

use crate::builtins::Builtins;
use crate::console::ENGINE;
use crate::physics::{self, Monster};
use crate::world::{MoveKind, Vm, World};

pub(super) fn register(table: &mut Builtins) {
    table.add(655, "walkmovedist", walkmovedist);
    table.add(32, "walkmove", walkmove);
    table.add(34, "droptofloor", |vm: &mut Vm, world: &mut World| {
        let this = vm.load(world.globals.this);
        physics::drop_to_floor(vm, world, this)
    });
    table.add(40, "checkbottom", checkbottom);
    table.add(44, "aim", aim);
    table.add(49, "changeyaw", |vm: &mut Vm, world: &mut World| {
        let this = vm.load(world.globals.this);
        physics::change_yaw(vm, world, this);
    });
    table.add(63, "changepitch", changepitch);
    table.add(67, "movetogoal", |vm: &mut Vm, world: &mut World, distance: f32| {
        Monster::this(vm, world).map_or(Ok(()), |monster| monster.chase(distance))
    });
    table.add(
        0,
        "route_calculate",
        |vm: &mut Vm, world: &mut World, entity, goal, denied, then| {
            world.find_route(vm, entity, goal, denied, then)
        },
    );
    table.add(0, "pushmove", physics::push);

    // There are no rigid bodies, and so nothing for these to act on: as in FTE without its plug-in.
    table.add(0, "physics_supported", |_: Option<f32>| false);
    table.add(540, "physics_enable", |_: Entity, _: f32| ());
    table.add(541, "physics_addforce", |_: Entity, _: Vec3, _: Vec3| ());
    table.add(542, "physics_addtorque", |_: Entity, _: Vec3| ());
}

/// As `walkmove`, but it gives how far that went.
fn walkmovedist(vm: &mut Vm, world: &mut World, yaw: f32, distance: f32) -> Result<f32> {
    let walker = vm.load(world.globals.this);
    let start = vm.get(walker, world.fields.origin);
    walkmove(vm, world, yaw, distance, None)?;
    Ok(vm.get(walker, world.fields.origin).distance(start))
}

fn walkmove(
    vm: &mut Vm,
    world: &mut World,
    yaw: f32,
    distance: f32,
    set_trace: Option<f32>,
) -> Result<bool> {
    let reports = set_trace.is_some_and(|set| set != 0.0);
    Monster::this(vm, world).map_or(Ok(false), |monster| monster.walk(yaw, distance, reports))
}

fn checkbottom(vm: &mut Vm, world: &mut World, entity: Entity) -> bool {
    let down = vm.get(entity, world.fields.gravitydir);
    physics::has_footing(vm, world, entity, if down == Vec3::ZERO { Vec3::Z } else { -down })
}

/// As in FTE, it turns `self`, whichever entity it is given.
fn changepitch(vm: &mut Vm, world: &mut World, _: Option<Entity>) {
    let (this, f) = (vm.load(world.globals.this), &world.fields);
    let angles = vm.get(this, f.angles);
    let pitch = physics::turned(angles.x, vm.get(this, f.idealpitch), vm.get(this, f.pitch_speed));
    vm.set(this, f.angles, angles.with_x(pitch));
}

/// `v_forward`, tilted up or down to the best target within `sv_aim` of it.
fn aim(vm: &mut Vm, world: &mut World, shooter: Entity, _speed: Option<f32>) -> Result<Vec3> {
    const DAMAGE_AIM: f32 = 2.0;
    let forward = vm.load(world.globals.v_forward);
    if !wants_help(world, shooter) {
        return Ok(forward);
    }
    let f = &world.fields;
    let (origin, takedamage, team) = (f.origin, f.takedamage, f.team);
    let start = vm.get(shooter, origin) + Vec3::Z * vm.get(shooter, f.view_ofs).z;
    let own_team = Some(vm.get(shooter, team))
        .filter(|&team| team > 0.0 && world.var(ENGINE.teamplay).value() != 0.0);
    let is_target =
        |entity| vm.get(entity, takedamage) == DAMAGE_AIM && Some(vm.get(entity, team)) != own_team;
    let shoot = |world: &mut World, end| {
        world.trace_box(vm, shooter, [start, end], Bounds::POINT, MoveKind::NORMAL).entity
    };
    if shoot(world, start + forward * 2048.0).is_some_and(is_target) {
        return Ok(forward);
    }

    world.count_tests(vm, vm.entity_count() as usize / 4);
    let (mut best, mut least) = (None, world.var(ENGINE.sv_aim).value());
    for target in (1..vm.entity_count()).map(Entity::new).filter(|&e| e != shooter && is_target(e))
    {
        world.steps.check()?;
        let size = world.size(vm, target);
        let middle = vm.get(target, origin) + (size.mins + size.maxs) * 0.5;
        let alignment = normalize(middle - start).dot(forward);
        if alignment >= least && shoot(world, middle) == Some(target) {
            (best, least) = (Some(target), alignment);
        }
    }
    Ok(best.map_or(forward, |target| {
        let towards = vm.get(target, origin) - vm.get(shooter, origin);
        normalize((forward * towards.dot(forward)).with_z(towards.z))
    }))
}

/// A player's `noaim` and `aim` keys come before the server's setting. `aim` is a cosine, or above
/// 1, an angle.
fn wants_help(world: &World, shooter: Entity) -> bool {
    let key = |name| world.shared.clients.get(shooter).map(|client| client.info.get(name));
    match key("aim").filter(|text| !text.is_empty()) {
        _ if key("noaim").is_some_and(|text| parse_int(text) > 0) => false,
        Some(text) => parse_float(text) != 1.0,
        None => world.var(ENGINE.sv_aim).value() < 1.0,
    }
}
