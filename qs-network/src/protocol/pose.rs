//! [`Pose`]: the bones of an ordinary entity that its game has posed.

use glam::{Quat, Vec3};

/// A place in 64ths and a quaternion in 32,767ths, as seven shorts.
pub(super) const BONE_BYTES: usize = 14;

/// Up to 255 bones, each in its parent's axes, as they are sent.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Pose(Vec<u8>);

impl Pose {
    /// Takes each bone's place and rotation.
    #[doc(alias = "Bones_To_PosQuat4")]
    pub fn new(bones: impl IntoIterator<Item = (Vec3, Quat)>) -> Self {
        let shorts = |(place, rotation): (Vec3, Quat)| {
            let scale = if rotation.w >= 0.0 { -32767.0 } else { 32767.0 } / rotation.length();
            let parts = (place * 64.0).to_array().into_iter().chain((rotation * scale).to_array());
            parts.flat_map(|part| (part as i32 as i16).to_le_bytes())
        };
        Self(bones.into_iter().take(u8::MAX.into()).flat_map(shorts).collect())
    }

    /// What stands for it as [`EntityState::pose`](super::EntityState::pose).
    pub fn digest(&self) -> u32 {
        digest(&self.0)
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// FNV-1a, and 0 for no bones alone.
pub(super) fn digest(bones: &[u8]) -> u32 {
    let mix = |sum: u32, byte: &u8| (sum ^ u32::from(*byte)).wrapping_mul(0x0100_0193);
    if bones.is_empty() { 0 } else { bones.iter().fold(0x811c_9dc5, mix).max(1) }
}
