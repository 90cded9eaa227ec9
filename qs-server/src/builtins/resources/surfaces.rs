//! The faces of brush models, and light.
//!
//! As in FTE, points are in the model's own space, wherever its entity stands. Whatever does not
//! exist gives zero.

use glam::Vec3;
use qs_assets::{Face, Vertex};
use quakec_vm::{Entity, Result, Str, to_int};

use crate::builtins::Builtins;
use crate::world::{Vm, World, cost};

pub(super) fn register(table: &mut Builtins) {
    // FTE reads lightmaps only in a build with a client. Its dedicated server has no other answer
    // than this grey, so a game's rules that depend on light must see the same here.
    table.add(92, "getlight", |_point: Vec3| Vec3::splat(128.0));
    table.add(434, "getsurfacenumpoints", getsurfacenumpoints);
    table.add(435, "getsurfacepoint", getsurfacepoint);
    table.add(436, "getsurfacenormal", getsurfacenormal);
    table.add(437, "getsurfacetexture", getsurfacetexture);
    table.add(438, "getsurfacenearpoint", getsurfacenearpoint);
    table.add(439, "getsurfaceclippedpoint", getsurfaceclippedpoint);
    table.add(486, "getsurfacepointattribute", getsurfacepointattribute);
    table.add(628, "getsurfacenumtriangles", getsurfacenumtriangles);
    table.add(629, "getsurfacetriangle", getsurfacetriangle);
}

fn index(number: f32) -> Option<usize> {
    to_int(number).try_into().ok()
}

fn face<'a>(vm: &Vm, world: &'a mut World, entity: Entity, surface: f32) -> Option<Face<'a>> {
    let (faces, model) = world.faces(vm, entity)?;
    faces.get(model, index(surface)?)
}

fn getsurfacenumpoints(vm: &mut Vm, world: &mut World, entity: Entity, surface: f32) -> f32 {
    face(vm, world, entity, surface).map_or(0, |face| face.vertices().len()) as f32
}

fn getsurfacenumtriangles(vm: &mut Vm, world: &mut World, entity: Entity, surface: f32) -> f32 {
    face(vm, world, entity, surface).map_or(0, |face| face.triangles().len()) as f32
}

fn getsurfacenormal(vm: &mut Vm, world: &mut World, entity: Entity, surface: f32) -> Vec3 {
    face(vm, world, entity, surface).and_then(Face::plane).unwrap_or_default().normal
}

fn getsurfacepoint(vm: &mut Vm, world: &mut World, entity: Entity, surface: f32, n: f32) -> Vec3 {
    getsurfacepointattribute(vm, world, entity, surface, n, 0.0)
}

fn getsurfacepointattribute(
    vm: &mut Vm,
    world: &mut World,
    entity: Entity,
    surface: f32,
    point: f32,
    attribute: f32,
) -> Vec3 {
    let vertex =
        face(vm, world, entity, surface).and_then(|face| face.vertices().get(index(point)?));
    vertex.map_or(Vec3::ZERO, |vertex: &Vertex| match to_int(attribute) {
        0 => vertex.position,
        1 => vertex.tangents[0],
        2 => vertex.tangents[1],
        3 => vertex.normal,
        4 => vertex.texture.extend(0.0),
        5 => vertex.lightmap.extend(0.0),
        6 => vertex.colour,
        _ => Vec3::ZERO,
    })
}

fn getsurfacetriangle(
    vm: &mut Vm,
    world: &mut World,
    entity: Entity,
    surface: f32,
    n: f32,
) -> Vec3 {
    let triangle =
        face(vm, world, entity, surface).and_then(|face| face.triangles().get(index(n)?));
    triangle.map_or(Vec3::ZERO, |corners| corners.map(|corner| corner as f32).into())
}

/// Below zero, the surfaces count through the map's list of textures.
fn getsurfacetexture(vm: &mut Vm, world: &mut World, entity: Entity, surface: f32) -> Result<Str> {
    let name = world.faces(vm, entity).and_then(|(faces, model)| match to_int(surface) {
        number @ ..0 => faces.texture(!number as usize),
        number => faces.get(model, number as usize).map(Face::texture),
    });
    name.map_or(Ok(Str::default()), |name| vm.new_string(name))
}

fn getsurfacenearpoint(vm: &mut Vm, world: &mut World, entity: Entity, point: Vec3) -> f32 {
    let nearest = world.faces(vm, entity).and_then(|(faces, model)| {
        // Within a factor of two, how many faces the model has.
        let count = (0..32).map(|power| 1 << power).find(|&n| faces.get(model, n).is_none());
        vm.spend(cost::LOOKUP + count.unwrap_or(0) / 32);
        faces.nearest(model, point)
    });
    nearest.map_or(-1.0, |number| number as f32)
}

fn getsurfaceclippedpoint(
    vm: &mut Vm,
    world: &mut World,
    entity: Entity,
    surface: f32,
    point: Vec3,
) -> Vec3 {
    let Some(face) = face(vm, world, entity, surface) else { return point };
    vm.spend(cost::LOOKUP + face.triangles().len() / 2);
    face.clip_point(point).unwrap_or(point)
}
