//! The faces that a map draws, which programs ask about for footsteps and decals.

mod nearest;

use std::ops::Range;
use std::sync::OnceLock;

use bstr::{BStr, BString, ByteSlice};
use glam::{Vec2, Vec3};
use qs_collision::Plane;

use super::{quake, quake3};
use crate::binary::unknown_format;
use crate::{Cause, MapFormat, Result};
use nearest::Search;
pub(super) use nearest::unit;

/// A corner of a [`Face`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Vertex {
    /// Where it is, in its model's space.
    pub position: Vec3,
    /// The way that the surface faces there.
    pub normal: Vec3,
    /// The directions of the texture's right and up, along the surface.
    pub tangents: [Vec3; 2],
    /// Its place on the texture, whose width and height are 1.
    pub texture: Vec2,
    /// Its place on a Quake 3 lightmap. Other formats leave that to the renderer, and give zero.
    pub lightmap: Vec2,
    /// Red, green and blue, from 0 to 1.
    pub colour: Vec3,
}

/// One face, as a format's reader hands it over.
#[derive(Debug, Default)]
pub(super) struct Mesh {
    pub texture: usize,
    /// What it faces, if it is flat.
    pub plane: Option<Plane>,
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
}

#[derive(Debug)]
struct Record {
    texture: usize,
    plane: Option<Plane>,
    vertices: Range<usize>,
    triangles: Range<usize>,
}

/// The faces of a map's models. A [`Map`](crate::Map) leaves them out, since few games want them.
#[derive(Debug)]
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
    /// The most vertices and triangles of a map, together.
    pub const MAX_SIZE: usize = 1 << 22;

    /// Reads the faces from a map's bytes. `file` names it in errors.
    ///
    /// # Errors
    /// If the format is unknown, a lump is damaged, or the faces are past [`Self::MAX_SIZE`].
    pub fn parse(file: impl AsRef<[u8]>, bytes: &[u8]) -> Result<Self> {
        match MapFormat::of(bytes) {
            Some(MapFormat::Quake3) => quake3::faces(bytes),
            Some(format) => quake::faces(format, bytes),
            None => Err(unknown_format("map", bytes)),
        }
        .map_err(|cause: Cause| cause.in_file(file))
    }

    pub(super) fn new(format: MapFormat, textures: Vec<BString>) -> Self {
        let (records, vertices, triangles, models) = Default::default();
        Self { format, textures, records, vertices, triangles, models, listed: 0 }
    }

    /// Refuses a size that would pass the limit, before it is made.
    pub(super) fn has_room(&self, more: usize) -> Result<(), String> {
        Self::check_size((self.vertices.len() + self.triangles.len()).saturating_add(more))
    }

    fn check_size(size: usize) -> Result<(), String> {
        match size > Self::MAX_SIZE {
            true => Err(format!("more than {} vertices and triangles", Self::MAX_SIZE)),
            false => Ok(()),
        }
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
        let records = super::run(&self.records, "faces", faces)?;
        let size = |face: &Record| (face.vertices.len() + face.triangles.len()).max(1);
        self.listed += records.iter().map(size).sum::<usize>();
        let first = faces[0] as usize;
        self.models.push((first..first + records.len(), OnceLock::new()));
        Self::check_size(self.listed)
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

    /// The number of the model's face that is nearest to a point, as FTE measures it. Of faces that
    /// are equally near it is the first.
    pub fn nearest(&self, model: usize, point: Vec3) -> Option<usize> {
        self.search(model)?.nearest_face(point)
    }

    fn search(&self, model: usize) -> Option<&Search> {
        let by_polygons = !matches!(self.format, MapFormat::Bsp30 | MapFormat::Quake3);
        let faces = (0..).map_while(|number| self.get(model, number));
        Some(self.models.get(model)?.1.get_or_init(|| Search::new(faces, by_polygons)))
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
