//! Reads the polygons, patches and meshes of a Quake 3 map.

use glam::Vec3;
use qs_collision::Plane;

use super::lumps::{self, FACES, Face, Lumps, MODELS, floats};
use crate::Cause;
use crate::map::faces::{Faces, Mesh, Vertex, unit};
use crate::map::format::MapFormat;
use crate::map::lumps::{in_record, item, run};

pub(in crate::map) fn faces(format: MapFormat, file: &[u8]) -> Result<Faces, Cause> {
    let lumps = Lumps::parse(format, file)?;
    let names = lumps.textures.iter().map(|texture| texture.name.into()).collect();
    let mut faces = Faces::new(format, names);
    for (number, face) in (0..).zip(&lumps.faces) {
        faces.add_face(mesh(&lumps, face, &faces).map_err(in_record(FACES, "face", number))?);
    }
    for (number, model) in (0..).zip(&lumps.models) {
        faces.add_model(model.faces).map_err(in_record(MODELS, "model", number))?;
    }
    Ok(faces)
}

/// What a vertex holds: its position, normal, texture and lightmap coordinates, and colour.
const ATTRIBUTES: [fn(&lumps::Vertex) -> Vec3; 5] = [
    |vertex| floats(vertex, 0),
    |vertex| floats(vertex, 28),
    |vertex| floats(vertex, 12),
    |vertex| floats(vertex, 20),
    |&[.., red, green, blue, _]| Vec3::from([red, green, blue].map(f32::from)) / 255.0,
];

fn mesh(lumps: &Lumps, face: &Face, faces: &Faces) -> Result<Mesh, String> {
    let stored = run(&lumps.vertices, "vertices", face.vertices)?;
    faces.has_room(stored.len())?;
    let mut attributes = ATTRIBUTES.map(|read| stored.iter().map(read).collect::<Vec<_>>());
    let mut triangles = Vec::new();
    if face.is_patch() {
        let patch = face.patch(&attributes[0])?;
        let [columns, rows] = patch.grid_size();
        faces.has_room(columns * rows * 3)?;
        for at in (0..columns * (rows - 1)).filter(|at| at % columns != columns - 1) {
            let [here, below] = [at, at + columns].map(|index| index as u32);
            triangles.extend([[here, below, here + 1], [here + 1, below, below + 1]]);
        }
        attributes = attributes.each_ref().map(|values| patch.interpolate(|n| values[n]));
    } else {
        let indices = run(lumps.indices, "indices", face.indices)?;
        faces.has_room(stored.len() + indices.len() / 3)?;
        triangles.extend(indices.as_chunks().0.iter().map(|it| it.map(u32::from_le_bytes)));
        for &index in triangles.as_flattened() {
            item(stored, "vertex", index)?;
        }
    }

    let [positions, normals, textures, lightmaps, colours] = &attributes;
    let vertex = |n: usize| Vertex {
        position: positions[n],
        normal: unit(normals[n]),
        tangents: [Vec3::ZERO; 2],
        texture: textures[n].truncate(),
        lightmap: lightmaps[n].truncate(),
        colour: colours[n],
    };
    let mut vertices: Vec<_> = (0..positions.len()).map(vertex).collect();
    find_tangents(&mut vertices, &triangles);
    let plane = face.normal.zip(positions.first()).map(|(n, corner)| Plane::new(n, corner.dot(n)));
    Ok(Mesh { texture: face.texture as usize, plane, vertices, triangles })
}

/// The file has no tangents, so each vertex gets the mean of its triangles'.
fn find_tangents(vertices: &mut [Vertex], triangles: &[[u32; 3]]) {
    for triangle in triangles {
        let [a, b, c] = triangle.map(|index| vertices[index as usize]);
        let [(one, first), (two, second)] =
            [b, c].map(|corner| (corner.position - a.position, corner.texture - a.texture));
        let sign = first.perp_dot(second).signum();
        let (right, up) = (one * second.y - two * first.y, one * second.x - two * first.x);
        for &index in triangle {
            let tangents = &mut vertices[index as usize].tangents;
            *tangents = [tangents[0] + right * sign, tangents[1] + up * sign];
        }
    }
    for Vertex { normal, tangents, .. } in vertices {
        *tangents = tangents.map(|axis| unit(axis - *normal * normal.dot(axis)));
    }
}
