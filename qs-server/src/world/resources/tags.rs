//! Where an entity's bones and tags are, by its animation or by its skeleton.

use std::sync::Arc;

use glam::{Affine3, Vec3, vec3};
use qs_assets::{AnimatedModel, ModelFile, ModelFormat, Posture};
use quakec_vm::library::angle_vectors;
use quakec_vm::{Entity, Machine, to_int};

use crate::console::{ENGINE, VarId};
use crate::world::{World, cost};

/// How many `tag_entity` links are followed.
const MAX_ATTACHMENT_DEPTH: usize = 10;

/// Programs give a place as a position and its forward, right and up. A model's second axis is left.
pub(crate) fn place(origin: Vec3, (forward, right, up): (Vec3, Vec3, Vec3)) -> Affine3 {
    Affine3::from_cols(forward, -right, up, origin)
}

/// Programs number bones and tags from 1.
pub(crate) fn bone_index(number: f32) -> Option<usize> {
    usize::try_from(to_int(number)).ok()?.checked_sub(1)
}

pub(crate) fn bone_number(index: Option<usize>) -> f32 {
    index.map_or(0.0, |index| (index + 1) as f32)
}

impl World {
    /// The model with this `modelindex`, if it is a mesh that can be read.
    pub(crate) fn animated_model(&mut self, modelindex: f32) -> Option<Arc<AnimatedModel>> {
        match self.model_file(self.models.number(modelindex)?)? {
            ModelFile::Animated(model) => Some(Arc::clone(model)),
            _ => None,
        }
    }

    /// Whether a `modelindex` has a model of any kind. As in FTE, 0 has an empty one.
    pub(crate) fn has_model(&mut self, modelindex: f32) -> bool {
        let number = self.models.number(modelindex);
        number.is_some_and(|number| number == 0 || self.model_bounds(number).is_some())
    }

    pub(crate) fn posture(&self, machine: &Machine, entity: Entity) -> Posture {
        let f = &self.fields;
        let [frame, base_frame, base_bones] =
            [f.frame, f.baseframe, f.basebone].map(|field| to_int(machine.get(entity, field)));
        Posture::new(frame, machine.get(entity, f.frame1time))
            .with_base(usize::try_from(base_bones).unwrap_or(0), base_frame)
    }

    /// Angles as a mesh takes them: in Quake, its pitch is the opposite of a view's.
    #[inline]
    pub(crate) fn mesh_angles(&self, angles: Vec3) -> Vec3 {
        let sign = |id: VarId| if self.var(id).value() > 0.0 { 1.0 } else { -1.0 };
        angles * vec3(sign(ENGINE.r_meshpitch), 1.0, sign(ENGINE.r_meshroll))
    }

    /// The axes of an entity's model, in the world or on the tag that it is attached to.
    pub(crate) fn entity_axes(&mut self, machine: &Machine, entity: Entity) -> Affine3 {
        let modelindex = machine.get(entity, self.fields.modelindex);
        machine.spend(cost::LOOKUP);
        let turns_as_mesh = match self.animated_model(modelindex) {
            Some(model) => model.format() != ModelFormat::Studio,
            None => !self.has_model(modelindex),
        };
        let angles = machine.get(entity, self.fields.angles);
        let angles = if turns_as_mesh { self.mesh_angles(angles) } else { angles };
        place(machine.get(entity, self.fields.origin), angle_vectors(angles))
    }

    /// A tag of `model` in the model's axes, as `entity` poses it.
    pub(crate) fn posed_tag(
        &mut self,
        machine: &Machine,
        entity: Entity,
        model: &AnimatedModel,
        tag: usize,
    ) -> Option<Affine3> {
        model.tags().get(tag)?;
        // Only its ancestors are posed, and they come before it.
        machine.spend(cost::LOOKUP + cost::posing(tag.min(model.bones().len())) / 4);
        let skeleton = self.skeletons.get(machine, machine.get(entity, self.fields.skeletonindex));
        match skeleton.filter(|_| !model.bones().is_empty()) {
            Some(skeleton) if skeleton.is_absolute => skeleton.bones.get(tag).copied(),
            Some(skeleton) => {
                let relative = |bone: usize| skeleton.bones.get(bone).copied();
                model.through_parents(Some(tag), Affine3::IDENTITY, relative)
            }
            None => model.posed(&self.posture(machine, entity)).tag(tag),
        }
    }

    pub(crate) fn own_tag(&mut self, machine: &Machine, entity: Entity, number: f32) -> Affine3 {
        let model = self.animated_model(machine.get(entity, self.fields.modelindex));
        let tag = model.zip(bone_index(number));
        tag.and_then(|(model, tag)| self.posed_tag(machine, entity, &model, tag))
            .unwrap_or_default()
    }

    /// Where an entity's tag is in the world. A tag that does not exist is the entity itself.
    pub(crate) fn tag_in_world(
        &mut self,
        machine: &Machine,
        mut entity: Entity,
        mut tag: f32,
    ) -> Affine3 {
        let mut found = self.entity_axes(machine, entity) * self.own_tag(machine, entity, tag);
        for _ in 0..MAX_ATTACHMENT_DEPTH {
            entity = machine.get(entity, self.fields.tag_entity);
            if entity.is_world() {
                break;
            }
            // As in FTE, the first parent is asked for the caller's tag, and not for `tag_index`.
            found =
                self.entity_axes(machine, entity) * (self.own_tag(machine, entity, tag) * found);
            tag = machine.get(entity, self.fields.tag_index);
        }
        found
    }
}
