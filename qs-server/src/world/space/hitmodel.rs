//! `MOVE_HITMODEL`: traces against a model's hitboxes or triangles, as its entity poses it.

use std::sync::Arc;

use glam::{Affine3, Vec3};
use qs_assets::{AnimatedModel, Mesh, ModelFormat};
use qs_collision::{Plane, Surface, Sweep, Trace};
use quakec_vm::library::angle_vectors;
use quakec_vm::{Entity, Machine};

use crate::world::{Hit, World, cost, place};

/// Marks the `texture` of a trace's surface as the number of a mesh's triangle.
const TRIANGLE: u32 = 1 << 31;

/// By model number. A file that failed is not read again.
#[derive(Clone, Default)]
pub(crate) struct MeshCache(Vec<Option<Option<Arc<Mesh>>>>);

/// What a program is told of the triangle that a trace met.
pub(super) struct Met {
    pub name: Vec<u8>,
    pub part: i32,
    /// These two count from 1.
    pub bone: i32,
    pub triangle: i32,
}

/// Turns a root bone for its hitboxes. FTE takes one term from the wrong row, which shears the
/// boxes of a model that is turned, and so decides which shots hit.
fn turn_root(angles: Vec3, root: Affine3) -> Affine3 {
    if angles == Vec3::ZERO {
        return root;
    }
    let turn = place(Vec3::ZERO, angle_vectors(angles));
    let mut sheared = turn;
    sheared.matrix3.y_axis.x = turn.matrix3.y_axis.y;
    let (mut turned, sheared) = (turn * root, sheared * root);
    turned.matrix3.z_axis = sheared.matrix3.z_axis;
    turned.translation = sheared.translation;
    turned
}

pub(super) fn is_triangle(hit: &Hit) -> bool {
    hit.surface.is_some_and(|surface| surface.texture & TRIANGLE != 0)
}

impl World {
    /// `None` if the entity has no model that moves, or its mesh cannot be read.
    pub(super) fn clip_to_pose(
        &mut self,
        machine: &Machine,
        entity: Entity,
        sweep: &Sweep,
    ) -> Option<Trace> {
        let model = self.animated_model(machine.get(entity, self.fields.modelindex))?;
        let mut bones = std::mem::take(&mut self.scratch.bones);
        let origin = machine.get(entity, self.fields.origin);
        let angles = machine.get(entity, self.fields.angles);
        let trace = if model.format() == ModelFormat::Studio {
            self.charge(machine, model.hitboxes().len());
            self.place_bones(machine, entity, &model, angles, &mut bones);
            Some(sweep.against_hitboxes(model.hitboxes(), &bones, origin))
        } else {
            self.place_bones(machine, entity, &model, Vec3::ZERO, &mut bones);
            self.mesh(machine, entity).map(|mesh| {
                self.charge(machine, mesh.work() + 2 * mesh.triangles().len());
                let (posture, mut points) = (self.posture(machine, entity), Vec::new());
                mesh.place_vertices(&model, &posture, &bones, &mut points);
                let axes = place(origin, angle_vectors(self.mesh_angles(angles)));
                against_mesh(sweep, &mesh, &points, axes)
            })
        };
        bones.clear();
        self.scratch.bones = bones;
        trace
    }

    fn charge(&mut self, machine: &Machine, work: usize) {
        machine.spend(work);
        self.steps.add(work);
    }

    /// Each bone in the model's axes, turned by `angles`.
    fn place_bones(
        &mut self,
        machine: &Machine,
        entity: Entity,
        model: &AnimatedModel,
        angles: Vec3,
        placed: &mut Vec<Affine3>,
    ) {
        self.charge(machine, cost::posing(model.bones().len()));
        let posed = model.posed(&self.posture(machine, entity));
        let skeleton = self.skeletons.get(machine, machine.get(entity, self.fields.skeletonindex));
        let is_absolute = skeleton.as_ref().is_some_and(|skeleton| skeleton.is_absolute);
        for (index, bone) in model.bones().iter().enumerate() {
            let own = match &skeleton {
                Some(skeleton) => skeleton.bones.get(index).copied(),
                None => posed.bone(index),
            };
            let Some(own) = own else { break };
            let parent = bone.parent.filter(|_| !is_absolute);
            placed
                .push(parent.map_or_else(|| turn_root(angles, own), |parent| placed[parent] * own));
        }
    }

    fn mesh(&mut self, machine: &Machine, entity: Entity) -> Option<Arc<Mesh>> {
        let modelindex = machine.get(entity, self.fields.modelindex);
        let (model, number) = (self.animated_model(modelindex)?, self.models.number(modelindex)?);
        if self.meshes.0.get(number).is_none_or(Option::is_none) {
            let mesh = self.read_model(number, |files, name| {
                Mesh::parse(&model, name, &files.read(name)?).map(Arc::new)
            });
            self.meshes.0.resize(self.meshes.0.len().max(number + 1), None);
            self.meshes.0[number] = Some(mesh);
        }
        self.meshes.0[number].clone().flatten()
    }

    #[cold]
    pub(super) fn triangle_met(&mut self, machine: &Machine, hit: &Hit) -> Option<Met> {
        let (entity, number) = (hit.entity?, (hit.surface?.texture & !TRIANGLE) as usize);
        let mesh = self.mesh(machine, entity)?;
        let part = mesh.parts().iter().find(|part| part.triangles.contains(&number))?;
        let model = self.models.number(machine.get(entity, self.fields.modelindex))?;
        let name = part.name.as_ref().map(AsRef::as_ref).or(self.models.names().name(model))?;
        Some(Met {
            name: name.rsplit(|byte| b"/\\".contains(byte)).next()?.into(),
            part: part.id,
            bone: mesh.main_bone(number).map_or(0, |bone| bone as i32 + 1),
            triangle: (number - part.triangles.start) as i32 + 1,
        })
    }
}

/// As in FTE, the moving box turns with the model.
fn against_mesh(sweep: &Sweep, mesh: &Mesh, points: &[Vec3], axes: Affine3) -> Trace {
    let (mut local, mut trace) = (*sweep, Trace::clear(sweep.end));
    [local.start, local.end] =
        [sweep.start, sweep.end].map(|it| axes.matrix3.transpose() * (it - axes.translation));
    let solid = mesh.parts().iter().filter(|part| part.contents.intersects(sweep.mask));
    let numbers = solid.flat_map(|part| part.triangles.clone());
    let corners = |number: usize| (number, mesh.triangles()[number].map(|it| points[it as usize]));
    if let Some(hit) = local.against_triangles(numbers.map(corners))
        && let Some(part) = mesh.parts().iter().find(|part| part.triangles.contains(&hit.number))
    {
        (trace.fraction, trace.contents) = (hit.fraction, part.contents);
        trace.end = sweep.start + (sweep.end - sweep.start) * hit.fraction;
        trace.plane = Plane::new(axes.matrix3 * hit.plane.normal, hit.plane.dist);
        trace.surface = Some(Surface::new(part.flags, TRIANGLE | hit.number as u32));
    }
    trace
}
