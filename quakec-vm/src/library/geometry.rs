//! Quake's sums on directions and angles. Games depend on their last bits, so the order of each
//! operation and the width that it is done in both matter.

use std::f64::consts::PI;

use glam::{Vec3, vec3};

use super::rounded::{atan2, sin_cos};
use crate::exec::{Float, dot};

/// The forward, right and up directions for a pitch, yaw and roll in degrees, as `makevectors`.
#[inline(always)]
#[doc(alias = "AngleVectors")]
pub fn angle_vectors(angles: Vec3) -> (Vec3, Vec3, Vec3) {
    let radians = |degrees: f32| (f64::from(degrees) * (PI * 2.0 / 360.0)) as f32;
    let (sp, cp) = sin_cos(radians(angles.x));
    let (sy, cy) = sin_cos(radians(angles.y));
    let (sr, cr) = sin_cos(radians(angles.z));
    let forward = vec3(cp * cy, cp * sy, -sp);
    let right = vec3(-sr * sp * cy + cr * sy, -sr * sp * sy - cr * cy, -sr * cp);
    let up = vec3(cr * sp * cy + sr * sy, cr * sp * sy - sr * cy, cr * cp);
    (forward, right, up)
}

/// The pitch, yaw and roll from 0 to 360 that point a model along `forward`, as `vectoangles`.
///
/// Upward is a positive pitch, the opposite of what [`angle_vectors`] takes. Without `up`, roll is 0.
#[inline(always)]
#[doc(alias = "VectorAngles")]
pub fn vector_angles(forward: Vec3, up: Option<Vec3>) -> Vec3 {
    signed_angles(forward, up, [false; 2])
}

/// The same, with the pitch or the roll the other way.
#[inline(always)]
pub(super) fn signed_angles(forward: Vec3, up: Option<Vec3>, is_reversed: [bool; 2]) -> Vec3 {
    let heading = |v: Vec3| atan2(v.y.into(), v.x.into());
    let (pitch, yaw, roll);
    if forward.x == 0.0 && forward.y == 0.0 {
        let rising = forward.z > 0.0;
        pitch = (if rising { PI / 2.0 } else { -PI / 2.0 }) as f32;
        yaw = up.map_or(0.0, |up| heading(if rising { -up } else { up }));
        roll = 0.0;
    } else {
        let level = f64::from(forward.x * forward.x + forward.y * forward.y).sqrt();
        pitch = atan2(forward.z.into(), level);
        yaw = heading(forward);
        roll = up.map_or(0.0, |up| roll_about(pitch, yaw, up));
    }
    let degrees = |radians: f32| {
        let degrees = (f64::from(radians) * (180.0 / PI)) as f32;
        if degrees < 0.0 { degrees + 360.0 } else { degrees }
    };
    let signed = |radians: f32, is_reversed| if is_reversed { 0.0 - radians } else { radians };
    vec3(
        degrees(signed(pitch, is_reversed[0])),
        degrees(yaw),
        degrees(signed(roll, is_reversed[1])),
    )
}

/// All in radians.
fn roll_about(pitch: f32, yaw: f32, up: Vec3) -> f32 {
    let ((sp, cp), (sy, cy)) = (sin_cos(-pitch), sin_cos(yaw));
    let (left, above) = (vec3(-sy, cy, 0.0), vec3(sp * cy, sp * sy, cp));
    -atan2(up.dot(left).into(), up.dot(above).into())
}

/// An angle brought into 0 to 360 and cut to 16 bits, as the engine does when it turns a monster.
/// The builtin of this name keeps every bit.
#[inline]
pub fn anglemod(degrees: f32) -> f32 {
    let steps = f64::from(degrees) * (65_536.0 / 360.0);
    let steps = if steps.abs() < 2_147_483_648.0 { steps as i32 as u16 } else { 0 };
    (f64::from(steps) * (360.0 / 65_536.0)) as f32
}

/// A vector's length, as `vlen`.
#[inline]
#[doc(alias = "VectorLength")]
pub fn length(vector: Vec3) -> f32 {
    dot(vector, vector).sqrt()
}

/// A vector scaled to length 1, or zero if it has no length, as `normalize`.
#[inline]
#[doc(alias = "VectorNormalize")]
pub fn normalize(vector: Vec3) -> Vec3 {
    let length = length(vector);
    let scale = 1f32.over(length);
    if length == 0.0 { Vec3::ZERO } else { vector.map(|x| x.times(scale)) }
}
