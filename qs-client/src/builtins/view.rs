//! The view's properties, and the way between the world and the screen.

use glam::{Vec2, Vec3};
use qs_server::{Builtins, World};
use quakec_vm::library::angle_vectors;
use quakec_vm::{Entity, Rest, to_int};

use super::check_numbers;
use crate::host::{Vm, get, host};

// `VF_*`. The parts of the first five follow each.
const MIN: i32 = 1;
const SIZE: i32 = 4;
const FOV: i32 = 8;
const ORIGIN: i32 = 11;
const ANGLES: i32 = 15;
const VIEW_ANGLES: i32 = 33;
const VIEWPORT: i32 = 7;
const DRAW_WORLD: i32 = 19;
const PERSPECTIVE: i32 = 200;
const AFOV: i32 = 203;
const SCREEN_SIZE: i32 = 204;
const SCREEN_PIXELS: i32 = 205;
const VIEW_ENTITY: i32 = 206;
const MINFPS_QUALITY: i32 = 401;
const LAST: i32 = 1023;

pub(super) fn register(table: &mut Builtins) {
    table.add(303, "setproperty", setproperty);
    table.add(309, "getproperty", |_: &mut Vm, world: &mut World, which: f32| {
        getproperty(world, to_int(which))
    });
    table.add(310, "unproject", unproject).add(311, "project", project);
    table.add(
        608,
        "getresolution",
        |_: &mut Vm, world: &mut World, mode: f32, _: Rest| {
            if mode <= 0.0 { window_size(world) } else { Vec3::ZERO }
        },
    );
    table.add(
        640,
        "V_CalcRefdef",
        |vm: &mut Vm, world: &mut World, player: Entity, _flags: f32| {
            let level = &mut host(world).level;
            let [origin, eye] =
                [level.fields.origin, level.fields.view_ofs].map(|it| get(vm, player, it));
            level.view.origin = origin + Vec3::Z * eye.z;
        },
    );
}

/// A size that is left to the engine is `usual`.
fn size(world: &World, names: [&str; 2], usual: Vec3) -> Vec3 {
    let [x, y] = names.map(|it| world.console().variable(it).map_or(0.0, |it| it.value()));
    if x >= 1.0 && y >= 1.0 { Vec3::new(x, y, 0.0) } else { usual }
}

fn window_size(world: &World) -> Vec3 {
    size(world, ["vid_width", "vid_height"], Vec3::new(640.0, 480.0, 0.0))
}

pub(crate) fn screen_size(world: &World) -> Vec3 {
    size(world, ["vid_conwidth", "vid_conheight"], window_size(world))
}

/// The property that this is a part of, and which part.
fn whole(which: i32) -> Option<(i32, usize)> {
    let wholes = [(MIN, 2), (SIZE, 2), (FOV, 2), (ORIGIN, 3), (ANGLES, 3), (VIEW_ANGLES, 3)];
    let (whole, _) =
        wholes.into_iter().find(|(at, parts)| (at + 1..=at + parts).contains(&which))?;
    Some((whole, (which - whole - 1) as usize))
}

fn getproperty(world: &mut World, which: i32) -> Vec3 {
    if let Some((whole, part)) = whole(which) {
        return Vec3::X * getproperty(world, whole)[part];
    }
    let own = host(world);
    match (which, own.level.properties.get(&which).copied()) {
        (ORIGIN, _) => own.level.view.origin,
        (ANGLES, _) => own.level.view.angles,
        (VIEW_ANGLES, _) => own.view_angles,
        (_, Some(value)) => value,
        (VIEW_ENTITY, _) => Vec3::X * own.state.player.map_or(0.0, |it| it.get() as f32),
        (SIZE | SCREEN_SIZE, _) => screen_size(world),
        (SCREEN_PIXELS, _) => window_size(world),
        (AFOV, _) => Vec3::X * world.console().variable("fov").map_or(90.0, |it| it.value()),
        (FOV, _) => {
            let across = getproperty(world, AFOV).x;
            let (sine, cosine) = half_angle(across);
            let down =
                quakec_vm::library::vector_angles(Vec3::new(cosine, sine * 0.75, 0.0), None).y;
            Vec3::new(across, 2.0 * down, 0.0)
        }
        (DRAW_WORLD | PERSPECTIVE | MINFPS_QUALITY, _) => Vec3::X,
        _ => Vec3::ZERO,
    }
}

/// DarkPlaces gives the property if there is no value.
fn setproperty(
    vm: &mut Vm,
    world: &mut World,
    which: f32,
    value: Option<Vec3>,
    more: Rest,
) -> Vec3 {
    let which = to_int(which);
    let Some(mut value) = value else { return getproperty(world, which) };
    let which = match whole(which) {
        Some((whole, part)) => {
            let number = std::mem::replace(&mut value, getproperty(world, whole)).x;
            value[part] = number;
            whole
        }
        None => which,
    };
    if matches!(which, ORIGIN | ANGLES | VIEW_ANGLES) {
        check_numbers(vm, "setproperty", &[value]);
    }
    let host = host(world);
    match which {
        ORIGIN => host.level.view.origin = value,
        ANGLES => host.level.view.angles = value,
        VIEW_ANGLES => host.view_angles = value,
        VIEWPORT => {
            let size = more.values(vm).next().unwrap_or_default();
            host.level.properties.extend([(MIN, value), (SIZE, size)]);
        }
        MIN | SIZE | FOV => _ = host.level.properties.insert(which, value),
        1..=LAST => _ = host.level.properties.insert(which, Vec3::X * value.x),
        _ => {
            vm.warn(format_args!("there is no view property {which}"));
            return Vec3::ZERO;
        }
    }
    Vec3::X
}

/// The sine and the cosine, as the machine works them out on every platform.
fn half_angle(degrees: f32) -> (f32, f32) {
    let (way, ..) = angle_vectors(Vec3::Y * degrees / 2.0);
    (way.y, way.x)
}

/// The screen's middle, and how many pixels from it a point is that is as far aside as ahead.
fn lens(world: &mut World) -> (Vec2, Vec2) {
    let (middle, fov) = (screen_size(world).truncate() / 2.0, getproperty(world, FOV));
    let slopes = [fov.x, fov.y].map(half_angle).map(|(sine, cosine)| sine / cosine);
    (middle, middle / Vec2::from(slopes))
}

/// The third number is the distance ahead, which is negative behind the eye.
fn project(_: &mut Vm, world: &mut World, point: Vec3) -> Vec3 {
    let ((middle, scale), view) = (lens(world), host(world).level.view);
    let ((forward, right, up), way) = (angle_vectors(view.angles), point - view.origin);
    let depth = Some(way.dot(forward)).filter(|it| it.abs() > 1e-3).unwrap_or(-1e-3);
    (middle + scale * Vec2::new(way.dot(right), -way.dot(up)) / depth).extend(depth)
}

fn unproject(_: &mut Vm, world: &mut World, point: Vec3) -> Vec3 {
    let ((middle, scale), view) = (lens(world), host(world).level.view);
    let ((forward, right, up), aside) =
        (angle_vectors(view.angles), (point.truncate() - middle) / scale);
    view.origin + (forward + right * aside.x - up * aside.y) * point.z
}
