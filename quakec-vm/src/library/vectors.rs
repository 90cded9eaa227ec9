//! Builtins on vectors, among them those that set `v_forward`, `v_right` and `v_up`.

use glam::{Vec3, vec3};

use super::geometry::{angle_vectors, length, normalize, signed_angles};
use super::rounded::whole_degrees;
use crate::{Builtins, Entity, Global, Machine, Result, to_int};

pub(super) fn register<H>(table: &mut Builtins<H>) {
    table
        .add(1, "makevectors", makevectors)
        .add(9, "normalize", normalize)
        .add(12, "vlen", length)
        .add(13, "vectoyaw", vectoyaw)
        .add(51, "vectoangles", vectoangles)
        .add(91, "randomvec", randomvec)
        .add(235, "rotatevectorsbyangle", rotatevectorsbyangle)
        .add(236, "rotatevectorsbyvectors", rotatevectorsbyvectors)
        .add(432, "vectorvectors", vectorvectors)
        .add(0, "crossproduct", Vec3::cross);
}

/// The globals `v_forward`, `v_right` and `v_up`.
#[derive(Clone, Copy)]
struct Axes([Global<Vec3>; 3]);

impl Axes {
    #[inline]
    fn of(machine: &mut Machine) -> Result<Self> {
        machine.kept.axes.map_or_else(|| Self::find(machine), |axes| Ok(Self(axes)))
    }

    #[cold]
    fn find(machine: &mut Machine) -> Result<Self> {
        let mut global = |name| machine.declare_global(name);
        let axes = [global("v_forward")?, global("v_right")?, global("v_up")?];
        Ok(Self(*machine.kept.axes.insert(axes)))
    }

    fn load(self, machine: &Machine) -> [Vec3; 3] {
        self.0.map(|global| machine.load(global))
    }

    #[inline(always)]
    fn store(self, machine: &mut Machine, [forward, right, up]: [Vec3; 3]) {
        machine.store(self.0[0], forward);
        machine.store(self.0[1], right);
        machine.store(self.0[2], up);
    }
}

#[inline]
fn makevectors(machine: &mut Machine, angles: Vec3) -> Result<()> {
    Axes::of(machine)?.store(machine, angle_vectors(angles).into());
    Ok(())
}

#[inline]
fn vectoangles(machine: &mut Machine, forward: Vec3, up: Option<Vec3>) -> Vec3 {
    let dialect = machine.kept.dialect;
    signed_angles(forward, up, [dialect.mesh_pitch_is_down, dialect.mesh_roll_is_reversed])
}

fn vectorvectors(machine: &mut Machine, direction: Vec3) -> Result<()> {
    let forward = normalize(direction);
    let right = if forward.x != 0.0 || forward.y != 0.0 {
        normalize(vec3(forward.y, -forward.x, 0.0))
    } else if forward.z != 0.0 {
        Vec3::NEG_Y
    } else {
        Vec3::ZERO
    };
    Axes::of(machine)?.store(machine, [forward, right, right.cross(forward)]);
    Ok(())
}

/// The directions that `inner` has within the frame `outer`. Both are forward, right and up.
fn compose(inner: [Vec3; 3], outer: [Vec3; 3]) -> [Vec3; 3] {
    let place = |v: Vec3| outer[0] * v.x + -outer[1] * v.y + outer[2] * v.z;
    [place(inner[0]), -place(-inner[1]), place(inner[2])]
}

/// Takes a model's angles.
fn rotatevectorsbyangle(machine: &mut Machine, angles: Vec3) -> Result<()> {
    let axes = Axes::of(machine)?;
    let (dialect, Vec3 { x, y, z }) = (machine.kept.dialect, angles);
    let pitch = if dialect.mesh_pitch_is_down { x } else { -x };
    let turn =
        angle_vectors(vec3(pitch, y, if dialect.mesh_roll_is_reversed { -z } else { z })).into();
    axes.store(machine, compose(turn, axes.load(machine)));
    Ok(())
}

fn rotatevectorsbyvectors(
    machine: &mut Machine,
    forward: Vec3,
    right: Vec3,
    up: Vec3,
) -> Result<()> {
    let axes = Axes::of(machine)?;
    axes.store(machine, compose(axes.load(machine), [forward, right, up]));
    Ok(())
}

/// Whole degrees. With an entity, they are measured about its `gravitydir`.
fn vectoyaw(machine: &mut Machine, direction: Vec3, entity: Option<Entity>) -> f32 {
    let gravity = entity.and_then(|entity| Some(machine.get(entity, machine.field("gravitydir")?)));
    let (x, y) = match gravity.filter(|&gravity: &Vec3| gravity != Vec3::ZERO) {
        Some(gravity) => {
            let up = normalize(-gravity);
            let forward = normalize(perpendicular(up));
            (direction.dot(forward), direction.dot(normalize(up.cross(forward))))
        }
        None => (direction.x, direction.y),
    };
    if x == 0.0 && y == 0.0 {
        return 0.0;
    }
    let yaw = to_int(whole_degrees(y.into(), x.into())) as f32;
    if yaw < 0.0 { yaw + 360.0 } else { yaw }
}

/// The world's axis that is least along `normal`, flattened onto its plane.
fn perpendicular(normal: Vec3) -> Vec3 {
    let axis = Vec3::AXES[normal.abs().min_position()];
    let scale = 1.0 / normal.dot(normal);
    normalize(axis - normal * scale * (normal.dot(axis) * scale))
}

/// A point inside the unit sphere.
fn randomvec(machine: &mut Machine) -> Vec3 {
    let mut part = || (f64::from(machine.random_bits() >> 17) * (2.0 / 32_767.0) - 1.0) as f32;
    loop {
        let point = vec3(part(), part(), part());
        if point.dot(point) < 1.0 {
            return point;
        }
    }
}
