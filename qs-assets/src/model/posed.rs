//! Where a model's bones and tags are at a moment of its animation.

use glam::{Affine3, Mat3, Vec3};

use super::animated::{AnimatedModel, ModelFormat};
use super::poses::{LAYERS, Layer, Mix, Poses, Posture, TrackReading};

impl AnimatedModel {
    /// The model at one moment. Only the bones that are then asked for are worked out.
    pub fn posed(&self, posture: &Posture) -> Posed<'_> {
        Posed::new(self, posture)
    }
}

/// What a posture reads from a model. A pose of `None` is the one at rest.
#[derive(Clone, Copy, Debug)]
enum Reading<'a> {
    Poses(Mix<Option<u32>, { 2 * LAYERS }>),
    Tracks(TrackReading<'a>),
}

impl<'a> Reading<'a> {
    fn new(model: &'a AnimatedModel, posture: &Posture) -> Self {
        if let Poses::Tracks(tracks) = &model.poses {
            return Self::Tracks(tracks.reading(&model.animations, posture));
        }
        let mut mix = Mix::new();
        let mut dropped = 0.0;
        for layer in posture.layers.iter().filter(|layer| layer.weight != 0.0) {
            let animation = model.animation(layer.animation).or(model.animations.first());
            let Some(animation) = animation.filter(|animation| animation.pose_count > 0) else {
                dropped += layer.weight;
                continue;
            };
            let position = layer.seconds * animation.rate;
            let position = if position.is_finite() { position } else { 0.0 };
            let (whole, count) = (position.floor(), i64::from(animation.pose_count));
            let [from, to] = [whole as i64, (whole as i64).saturating_add(1)].map(|pose| {
                if animation.loops { pose.rem_euclid(count) } else { pose.clamp(0, count - 1) }
            });
            let between = if from == to { 0.0 } else { position - whole };
            for (pose, share) in [(from, 1.0 - between), (to, between)] {
                let pose = animation.first_pose.map(|first| first + pose as u32);
                mix.add(pose, share * layer.weight);
            }
        }
        if dropped != 0.0 {
            let kept: f32 = mix.parts().iter().map(|(_, weight)| weight).sum();
            mix.scale((kept + dropped) / kept);
        }
        Self::Poses(mix)
    }

    fn bone(&self, model: &AnimatedModel, bone: usize) -> Option<Affine3> {
        let mix = match self {
            Self::Tracks(reading) => return reading.bone(bone),
            Self::Poses(mix) => mix,
        };
        let mut weighted = mix.parts().iter().map(|&(pose, weight)| {
            let Affine3 { matrix3, translation } = match &model.poses {
                Poses::Channels(channels) => channels.bone(pose, bone)?,
                Poses::Components(components) => components.bone(pose?, bone)?,
                Poses::Matrices(all) => all.get(pose? as usize * model.bone_count + bone)?,
                Poses::Tracks(_) => return None,
            };
            Some((matrix3 * weight, translation * weight))
        });
        let first = weighted.next()??;
        let (matrix3, translation) = weighted
            .try_fold(first, |sum, part| part.map(|part| (sum.0 + part.0, sum.1 + part.1)))?;
        Some(Affine3 { matrix3, translation })
    }
}

/// A model in a [`Posture`].
#[derive(Clone, Debug)]
pub struct Posed<'a> {
    model: &'a AnimatedModel,
    frame: i32,
    main: Reading<'a>,
    base: Option<(usize, Reading<'a>)>,
}

impl<'a> Posed<'a> {
    fn new(model: &'a AnimatedModel, posture: &Posture) -> Self {
        let Layer { animation: frame, seconds, .. } = posture.layers[0];
        let base = (posture.base_bones > 0).then(|| {
            let base = Posture::new(posture.base_animation, seconds);
            (posture.base_bones, Reading::new(model, &base.with_controllers(posture.controllers)))
        });
        Self { model, frame, main: Reading::new(model, posture), base }
    }

    /// A bone relative to its parent, unless there is no such bone or no pose to give it.
    pub fn bone(&self, bone: usize) -> Option<Affine3> {
        match &self.base {
            _ if bone >= self.model.bone_count => None,
            Some((bones, base)) if bone < *bones => base.bone(self.model, bone),
            _ => self.main.bone(self.model, bone),
        }
    }

    /// A tag in the model's axes, unless there is no such tag or no pose to give it.
    pub fn tag(&self, tag: usize) -> Option<Affine3> {
        let model = self.model;
        let parent = model.tags.get(tag)?.parent;
        if model.format == ModelFormat::Md3 {
            return self.unattached_tag(tag);
        }
        let (bone, offset) = match tag.checked_sub(model.bone_count) {
            Some(attachment) => (parent, *model.attachments.get(attachment)?),
            None => (Some(tag), Vec3::ZERO),
        };
        model.through_parents(bone, Affine3::from_translation(offset), |bone| match &self.base {
            // FTE reads every bone of a tag from the base animation, except in Half-Life's models.
            Some((_, base)) if model.format != ModelFormat::Studio => base.bone(model, bone),
            _ => self.bone(bone),
        })
    }

    /// An MD3's tags go by the file's own frames, whatever groups them. FTE reads their axes as rows.
    fn unattached_tag(&self, tag: usize) -> Option<Affine3> {
        let Poses::Matrices(all) = &self.model.poses else { return None };
        let tags = self.model.tags.len();
        let last = (all.len() / tags).checked_sub(1)?;
        let place = all.get(usize::try_from(self.frame).ok()?.min(last) * tags + tag)?;
        let [x, y, z] = [0, 1, 2].map(|axis| place.matrix3.col(axis).normalize_or_zero());
        Some(Affine3 { matrix3: Mat3::from_cols(x, y, z).transpose(), ..place })
    }
}
