//! The faces that a map draws, which programs ask about for footsteps and decals.

mod mesh;
mod nearest;

use std::ops::Range;
use std::sync::OnceLock;

use bstr::{BStr, BString, ByteSlice};
use glam::Vec3;
use qs_collision::Plane;

use super::format::MapFormat;
use super::lumps::run;
use crate::limits::map::{MAX_FACE_SIZE, MAX_MESH_SIZE};
use mesh::Outline;
pub use mesh::Vertex;
pub(super) use mesh::{Mesh, unit};
use nearest::Search;

#[derive(Clone, Debug)]
struct Record {
    texture: usize,
    plane: Option<Plane>,
    vertices: Range<usize>,
    triangles: Range<usize>,
}

/// The faces of a map's models. A [`Map`](crate::Map) leaves them out, since few games want them.
#[derive(Clone, Debug)]
pub struct Faces {
    format: MapFormat,
    textures: Vec<BString>,
    records: Vec<Record>,
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
    /// Each model's faces, and their planes and edges once a search has needed them.
    models: Vec<(Range<usize>, OnceLock<Search>)>,
    /// The vertices and triangles of the models so far, which may share faces.
    listed: usize,
}

impl Faces {
    pub(super) fn new(format: MapFormat, textures: Vec<BString>) -> Self {
        let (records, vertices, triangles, models) = Default::default();
        Self { format, textures, records, vertices, triangles, models, listed: 0 }
    }

    /// Refuses a face whose vertices and triangles would pass a limit, before it is made.
    pub(super) fn has_room(&self, size: usize) -> Result<(), String> {
        check_size(size, MAX_FACE_SIZE, "")?;
        check_size(self.vertices.len() + self.triangles.len() + size, MAX_MESH_SIZE, " in all")
    }

    pub(super) fn add_face(&mut self, Mesh { texture, plane, vertices, triangles }: Mesh) {
        let after = |start, added| start..start + added;
        self.records.push(Record {
            texture,
            plane,
            vertices: after(self.vertices.len(), vertices.len()),
            triangles: after(self.triangles.len(), triangles.len()),
        });
        self.vertices.extend(vertices);
        self.triangles.extend(triangles);
    }

    pub(super) fn add_model(&mut self, faces: [u32; 2]) -> Result<(), String> {
        let records = run(&self.records, "faces", faces)?;
        let size = |face: &Record| (face.vertices.len() + face.triangles.len()).max(1);
        self.listed += records.iter().map(size).sum::<usize>();
        let first = if records.is_empty() { 0 } else { faces[0] as usize };
        self.models.push((first..first + records.len(), OnceLock::new()));
        check_size(self.listed, MAX_MESH_SIZE, " in all")
    }

    /// The name of one of the map's textures.
    pub fn texture(&self, number: usize) -> Option<&BStr> {
        self.textures.get(number).map(|name| name.as_bstr())
    }

    /// A face of a model, both counted from 0. The world is model 0.
    pub fn get(&self, model: usize, number: usize) -> Option<Face<'_>> {
        let record = &self.records[self.models.get(model)?.0.clone().nth(number)?];
        Some(Face { faces: self, model, number, record })
    }

    /// The faces of a model, in order. One that does not exist has none.
    pub fn of_model(&self, model: usize) -> impl ExactSizeIterator<Item = Face<'_>> {
        let records = self.models.get(model).map_or(&[][..], |it| &self.records[it.0.clone()]);
        records.iter().enumerate().map(move |(number, record)| Face {
            faces: self,
            model,
            number,
            record,
        })
    }

    /// The number of the model's face that is nearest to a point, as FTE measures it. Of faces that
    /// are equally near it is the first.
    pub fn nearest(&self, model: usize, point: Vec3) -> Option<usize> {
        self.search(model)?.nearest_face(point)
    }

    fn search(&self, model: usize) -> Option<&Search> {
        let by_polygons = self.format != MapFormat::Bsp30 && !self.format.is_like_quake3();
        let faces = self.of_model(model).map(|face| Outline {
            plane: face.plane(),
            vertices: face.vertices(),
            triangles: face.triangles(),
        });
        Some(self.models.get(model)?.1.get_or_init(|| Search::new(faces, by_polygons)))
    }
}

fn check_size(size: usize, limit: usize, scope: &str) -> Result<(), String> {
    match size > limit {
        true => Err(format!("more than {limit} vertices and triangles{scope}")),
        false => Ok(()),
    }
}

/// A polygon, a curved patch, or a mesh of triangles.
#[derive(Clone, Copy, Debug)]
pub struct Face<'a> {
    faces: &'a Faces,
    model: usize,
    number: usize,
    record: &'a Record,
}

impl<'a> Face<'a> {
    /// The name of its texture, which is empty if the map has none.
    pub fn texture(self) -> &'a BStr {
        self.faces.texture(self.record.texture).unwrap_or_default()
    }

    /// The plane that it faces out of, if it is a polygon.
    pub fn plane(self) -> Option<Plane> {
        self.record.plane
    }

    /// Its corners. A patch has those of the grid by which it collides.
    pub fn vertices(self) -> &'a [Vertex] {
        &self.faces.vertices[self.record.vertices.clone()]
    }

    /// Its triangles, clockwise, by their places in [`Self::vertices`].
    pub fn triangles(self) -> &'a [[u32; 3]] {
        &self.faces.triangles[self.record.triangles.clone()]
    }

    /// Moves a point to within the face's edges, as FTE does. It ends on the face, except on a Quake
    /// map, where it ends twice as far above it as it began.
    pub fn clip_point(self, point: Vec3) -> Option<Vec3> {
        self.faces.search(self.model)?.clip_to_face(self.number, point)
    }
}
