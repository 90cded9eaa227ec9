//! The two ways in which a box moves: straight until it hits, or sliding along what it hits.

use glam::Vec3;
use qs_collision::Contents;
use quakec_vm::library::{length, normalize};
use quakec_vm::{Entity, Result};

use super::forces::step_height;
use super::portal::go_through;
use crate::console::{DARKPLACES, ENGINE};
use crate::world::{Flags, Hit, MoveKind, MoveType, Solid, Vm, World};

/// Whether a surface is level enough to stand on.
#[inline]
pub(super) fn is_floor(normal: Vec3, down: Vec3) -> bool {
    f64::from(-down.dot(normal)) > 0.7
}

/// A velocity after meeting a surface. A `bounce` of 1 slides along it, and 2 is a reflection.
#[inline]
#[doc(alias = "SV_ClipVelocity")]
pub(super) fn clip_velocity(velocity: Vec3, normal: Vec3, bounce: f32) -> Vec3 {
    const STOPPED: f32 = 0.1;
    let clipped = velocity + normal * (-velocity.dot(normal) * bounce);
    Vec3::select(clipped.abs().cmplt(Vec3::splat(STOPPED)), Vec3::ZERO, clipped)
}

/// What an entity's own move meets.
#[inline]
pub(super) fn kind_of_move(vm: &Vm, world: &World, entity: Entity) -> MoveKind {
    match (world.movetype(vm, entity), world.solid(vm, entity)) {
        (MoveType::FlyMissile, _) => MoveKind::MISSILE,
        (MoveType::FlyWorldOnly, _) if world.compat.darkplaces_physics => MoveKind::WORLD_ONLY,
        (_, Solid::Trigger | Solid::Not) => MoveKind::NO_MONSTERS,
        _ => MoveKind::NORMAL,
    }
}

/// Moves an entity as far along `offset` as it can go, and runs the touches of that.
#[inline]
#[doc(alias = "SV_PushEntity")]
pub(super) fn push_entity(
    vm: &mut Vm,
    world: &mut World,
    entity: Entity,
    offset: Vec3,
) -> Result<Hit> {
    let (origin, movetype) = (vm.get(entity, world.fields.origin), world.movetype(vm, entity));
    let mut kind = kind_of_move(vm, world, entity);
    let is_thrown = || {
        !matches!(movetype, MoveType::Walk | MoveType::Step)
            && !world.entities.is_player_slot(entity)
    };
    kind.set(
        MoveKind::LAGGED,
        world.flags(vm, entity).contains(Flags::LAGGED_MOVE) || world.always_lags() && is_thrown(),
    );
    let mut hit = world.trace_entity(vm, entity, [origin, origin + offset], kind);
    if let Some(portal) = world.portal_of(vm, hit.entity) {
        let before = hit.fraction;
        hit = go_through(vm, world, (entity, portal), [hit.end, origin + offset], kind)?;
        hit.trace.fraction = before + (1.0 - before) * hit.fraction;
    }
    let liquid = Contents::FLUID - Contents::SKY;
    if movetype == MoveType::Swim && !world.map_contents(hit.end).intersects(liquid) {
        (hit.trace.end, hit.trace.fraction, hit.entity) = (origin, 0.0, Some(Entity::WORLD));
    }
    vm.set(entity, world.fields.origin, hit.end);
    world.link_and_touch(vm, entity)?;
    world.impact(vm, entity, &hit)?;
    Ok(hit)
}

/// What a sliding entity ran into.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Blocked {
    pub by_floor: bool,
    pub by_wall: bool,
    /// The normal of the last upright wall.
    pub wall: Option<Vec3>,
}

/// Moves an entity at its velocity for a frame, along whatever it hits, and over each low wall if
/// it `climbs`. It is not linked.
#[doc(alias = "SV_FlyMove")]
pub(super) fn fly_move(
    vm: &mut Vm,
    world: &mut World,
    entity: Entity,
    down: Vec3,
    climbs: bool,
) -> Result<Blocked> {
    let wanted = vm.get(entity, world.fields.velocity);
    let blocked = slide(vm, world, entity, down, climbs)?;
    if world.has_fix(DARKPLACES.sv_gameplayfix_easierwaterjump)
        && world.flags(vm, entity).contains(Flags::WATER_JUMP)
    {
        vm.set(entity, world.fields.velocity, wanted);
    }
    Ok(blocked)
}

#[inline]
fn slide(
    vm: &mut Vm,
    world: &mut World,
    entity: Entity,
    down: Vec3,
    climbs: bool,
) -> Result<Blocked> {
    let mut seconds = world.motion.frametime() as f32;
    const BUMPS: usize = 4;
    let (origin, velocity) = (world.fields.origin, world.fields.velocity);
    let mut at_first = vm.get(entity, velocity);
    let mut since_last_progress = at_first;
    let (mut planes, mut count) = ([Vec3::ZERO; BUMPS], 0);
    let mut blocked = Blocked::default();
    for _ in 0..BUMPS {
        let start = vm.get(entity, origin);
        let end = start + vm.get(entity, velocity) * seconds;
        let kind = if world.compat.darkplaces_physics {
            kind_of_move(vm, world, entity)
        } else {
            MoveKind::NORMAL
        };
        let mut hit = world.trace_entity(vm, entity, [start, end], kind);
        if let Some(portal) = world.portal_of(vm, hit.entity) {
            seconds -= seconds * hit.fraction;
            hit = go_through(vm, world, (entity, portal), [hit.end, end], MoveKind::NORMAL)?;
            at_first = vm.get(entity, velocity);
            (since_last_progress, count) = (at_first, 0);
        }
        if hit.all_solid {
            vm.set(entity, velocity, Vec3::ZERO);
            return Ok(Blocked { by_floor: true, by_wall: true, ..blocked });
        }
        if hit.fraction > 0.0 {
            vm.set(entity, origin, hit.end);
            (since_last_progress, count) = (vm.get(entity, velocity), 0);
        }
        if hit.fraction == 1.0 {
            break;
        }
        let normal = hit.plane.normal;
        blocked.by_floor |= is_floor(normal, down);
        if down.dot(normal) == 0.0 && climbs {
            let rest = seconds - seconds * hit.fraction;
            if let Some(share) = climb(vm, world, entity, down, rest) {
                (seconds, count) = (rest - rest * share, 0);
                continue;
            }
        } else if down.dot(normal) == 0.0 {
            (blocked.by_wall, blocked.wall) = (true, Some(normal));
        }
        bump(vm, world, entity, &hit, is_floor(normal, down))?;
        if !world.entities.is_live(entity) {
            break;
        }
        seconds -= seconds * hit.fraction;

        if count > 0 && f64::from(length(planes[0] - normal)) < 0.01 {
            continue;
        }
        planes[count] = normal;
        count += 1;
        let Some(along) = along(&planes[..count], since_last_progress, vm.get(entity, velocity))
        else {
            vm.set(entity, velocity, Vec3::ZERO);
            return Ok(Blocked { by_floor: true, by_wall: true, ..blocked });
        };
        // Turning back would make it shiver in a sloping corner.
        let turned_back = along.dot(at_first) <= 0.0;
        vm.set(entity, velocity, if turned_back { Vec3::ZERO } else { along });
        if turned_back {
            break;
        }
    }
    Ok(blocked)
}

/// Goes on for `seconds` from a step higher, and comes down again. Gives the share of that time
/// which it has used, unless it gets no further.
fn climb(vm: &mut Vm, world: &mut World, entity: Entity, down: Vec3, seconds: f32) -> Option<f32> {
    let (start, kind) = (vm.get(entity, world.fields.origin), kind_of_move(vm, world, entity));
    let (rise, onward) =
        (down * -step_height(world), vm.get(entity, world.fields.velocity) * seconds);
    let mut go = |from: Vec3, offset| world.trace_entity(vm, entity, [from, from + offset], kind);
    let raised = go(start, rise).end;
    let across = go(raised, onward);
    let end = go(across.end, down * down.dot(start - across.end)).end;
    (end.reject_from_normalized(down) != start.reject_from_normalized(down)).then(|| {
        vm.set(entity, world.fields.origin, end);
        across.fraction
    })
}

/// Runs the touches of a slide's hit, and lands on it if it is a floor.
fn bump(vm: &mut Vm, world: &mut World, entity: Entity, hit: &Hit, floor: bool) -> Result<()> {
    let obstacle = hit.entity.unwrap_or(Entity::WORLD);
    if !world.var(ENGINE.dpcompat_noretouchground).is_on() {
        if floor && world.solid(vm, obstacle) == Solid::Bsp {
            world.land(vm, entity, obstacle);
        }
        return world.impact(vm, entity, hit);
    }
    let stands_on_it = world.flags(vm, entity).contains(Flags::ON_GROUND)
        && vm.get(entity, world.fields.groundentity) == obstacle;
    if !stands_on_it {
        world.impact(vm, entity, hit)?;
    }
    if floor {
        world.land(vm, entity, obstacle);
    }
    Ok(())
}

/// A velocity that enters none of `planes`: along one of them, or along the crease of two.
fn along(planes: &[Vec3], wanted: Vec3, current: Vec3) -> Option<Vec3> {
    let slides = planes.iter().map(|&plane| clip_velocity(wanted, plane, 1.0));
    let free = slides.enumerate().find(|&(own, slide)| {
        !planes.iter().enumerate().any(|(other, &plane)| other != own && slide.dot(plane) < 0.0)
    });
    match (free, planes) {
        (Some((_, slide)), _) => Some(slide),
        (None, &[first, second]) => {
            let crease = normalize(first.cross(second));
            Some(crease * crease.dot(current))
        }
        (None, _) => None,
    }
}
