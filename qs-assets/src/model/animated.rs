//! What a server knows of a model that moves, whatever its format.

use bstr::{BStr, BString, ByteSlice};
use glam::{Affine3, Vec3};
use qs_collision::{Bounds, Hitbox};

use super::animation::Animation;
use super::poses::Poses;
use crate::limits::model::MAX_BONES;

/// The format of an [`AnimatedModel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ModelFormat {
    /// Quake's `.mdl`.
    Quake,
    /// Half-Life's `.mdl`.
    Studio,
    /// Quake 3's `.md3`.
    Md3,
    /// The Inter-Quake Model, `.iqm` or `.vvm`.
    Iqm,
    /// Zymotic, `.zym`.
    Zym,
    /// DarkPlaces' `.dpm`.
    Dpm,
    /// Doom 3's `.md5mesh` or `.md5anim`, which Quake's re-release uses too.
    Md5,
}

/// A joint of a skeleton, or a named place on a model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bone {
    /// Its name, which may be empty.
    pub name: BString,
    /// The bone that it hangs from, which comes before it.
    pub parent: Option<usize>,
}

/// A model's animations, bones, tags and hitboxes, without its mesh and skins.
///
/// A tag is a place that follows the animation: a bone, a Half-Life attachment or an MD3's tag.
/// Tags are numbered from 0, with the bones first.
#[derive(Clone, Debug)]
pub struct AnimatedModel {
    pub(super) format: ModelFormat,
    pub(super) bounds: Bounds,
    pub(super) animations: Vec<Animation>,
    pub(super) tags: Vec<Bone>,
    pub(super) bone_count: usize,
    /// Where each tag after the bones stands on its parent.
    pub(super) attachments: Vec<Vec3>,
    pub(super) hitboxes: Vec<Hitbox>,
    pub(super) poses: Poses,
}

impl AnimatedModel {
    /// The most bones that a model can have.
    pub const MAX_BONES: usize = MAX_BONES;

    pub(super) fn new(format: ModelFormat, bounds: Bounds, animations: Vec<Animation>) -> Self {
        Self {
            format,
            bounds,
            animations,
            tags: Vec::new(),
            bone_count: 0,
            attachments: Vec::new(),
            hitboxes: Vec::new(),
            poses: Poses::Matrices(Default::default()),
        }
    }

    pub(super) fn with_bones(self, bones: Vec<Bone>, poses: Poses) -> Self {
        Self { bone_count: bones.len(), tags: bones, poses, ..self }
    }

    /// The format that it was read from.
    pub fn format(&self) -> ModelFormat {
        self.format
    }

    /// The box that FTE's server gives it.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The animations, by number.
    pub fn animations(&self) -> &[Animation] {
        &self.animations
    }

    /// The animation with this number. A Half-Life model gives its first for any that it lacks.
    pub fn animation(&self, number: i32) -> Option<&Animation> {
        let fallback = || self.animations.first().filter(|_| self.format == ModelFormat::Studio);
        self.animations.get(number as u32 as usize).or_else(fallback)
    }

    /// The number of the first animation with this name.
    pub fn find_animation(&self, name: impl AsRef<[u8]>) -> Option<usize> {
        self.animations.iter().position(|animation| animation.name == name.as_ref())
    }

    /// One of the animations for an action, such as walking, chosen by their weights and by a
    /// `chance` from 0 to 1.
    pub fn choose_animation(&self, action: i32, chance: f32) -> Option<usize> {
        let mut choices = self.animations.iter().enumerate().filter(|(_, a)| a.action == action);
        let mut left = choices.clone().map(|(_, a)| a.action_weight).sum::<f32>() * chance;
        if self.format == ModelFormat::Studio {
            left = left.trunc();
        }
        choices.find_map(|(number, animation)| {
            let chosen = left <= animation.action_weight;
            left -= animation.action_weight;
            chosen.then_some(number)
        })
    }

    /// The skeleton.
    pub fn bones(&self) -> &[Bone] {
        &self.tags[..self.bone_count]
    }

    /// The bones, then the other tags.
    pub fn tags(&self) -> &[Bone] {
        &self.tags
    }

    /// The first tag with this name. As in FTE, a Half-Life attachment is found only by number.
    pub fn find_tag(&self, name: impl AsRef<[u8]>) -> Option<usize> {
        let named = if self.format == ModelFormat::Studio { self.bones() } else { self.tags() };
        let name: &BStr = name.as_ref().as_bstr();
        named.iter().position(|tag| tag.name == name)
    }

    /// The boxes of a Half-Life model that shots are traced against.
    pub fn hitboxes(&self) -> &[Hitbox] {
        &self.hitboxes
    }

    /// Puts `local`, which is relative to `bone`, in the model's axes. `relative` gives each bone
    /// relative to its parent.
    pub fn through_parents(
        &self,
        mut bone: Option<usize>,
        mut local: Affine3,
        relative: impl Fn(usize) -> Option<Affine3>,
    ) -> Option<Affine3> {
        while let Some(index) = bone {
            local = relative(index)? * local;
            bone = self.tags.get(index).and_then(|tag| tag.parent);
        }
        Some(local)
    }
}
