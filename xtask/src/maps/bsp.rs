//! The records of a BSP29 file whose planes all face along an axis.

use std::ops::Range;

use glam::IVec3;

pub const EMPTY: i16 = -1;
pub const SOLID: i16 = -2;
/// As a child of a node: leaf 0, which stands for everything solid.
pub const SOLID_LEAF: i16 = -1;

/// The boxes that hulls 1 and 2 are made for.
pub const HULLS: [Bounds; 2] = [
    Bounds { mins: IVec3::new(-16, -16, -24), maxs: IVec3::new(16, 16, 32) },
    Bounds { mins: IVec3::new(-32, -32, -24), maxs: IVec3::new(32, 32, 64) },
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub mins: IVec3,
    pub maxs: IVec3,
}

impl Bounds {
    /// Where the origin of `hull` can be while the hull is inside this box.
    pub fn inside_for(self, hull: Self) -> Self {
        Self { mins: self.mins - hull.mins, maxs: self.maxs - hull.maxs }
    }

    /// Where the origin of `hull` is when the hull overlaps this box.
    pub fn touched_by(self, hull: Self) -> Self {
        Self { mins: self.mins - hull.maxs, maxs: self.maxs - hull.mins }
    }

    /// The six sides, floor last, each facing into the box.
    pub fn sides(self) -> impl Iterator<Item = Face> {
        (0..3).flat_map(move |axis| {
            [(self.maxs[axis], true), (self.mins[axis], false)].map(|(distance, back)| {
                let mut bounds = self;
                (bounds.mins[axis], bounds.maxs[axis]) = (distance, distance);
                Face { plane: Plane { axis, distance }, back, bounds }
            })
        })
    }
}

/// Its front is the side with the larger coordinate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    pub axis: usize,
    pub distance: i32,
}

/// A rectangle on a plane.
#[derive(Clone, Copy, Debug)]
pub struct Face {
    pub plane: Plane,
    /// Whether it is seen from behind the plane.
    pub back: bool,
    pub bounds: Bounds,
}

pub struct Node {
    pub plane: usize,
    /// Front, then back: a node's number, or -1 less a leaf's. A clip node has contents for leaves.
    pub children: [i16; 2],
    pub bounds: Bounds,
    pub faces: Range<usize>,
}

/// An entity's keys and values.
pub type Entity = Vec<(&'static str, String)>;

/// Appends numbers in little-endian order.
macro_rules! put {
    ($lump:expr; $($number:expr),+) => {{ $($lump.extend($number.to_le_bytes());)+ }};
}

/// A map being written.
#[derive(Default)]
pub struct Bsp {
    pub nodes: Vec<Node>,
    pub clip_nodes: Vec<Node>,
    planes: Vec<Plane>,
    /// The axis of each texture mapping.
    mappings: Vec<usize>,
    face_count: usize,
    leaf_count: i16,
    vertices: Vec<u8>,
    faces: Vec<u8>,
    leaves: Vec<u8>,
    leaf_faces: Vec<u8>,
    visibility: Vec<u8>,
    models: Vec<u8>,
}

impl Bsp {
    pub fn new() -> Self {
        let mut bsp = Self::default();
        bsp.leaf(SOLID, Bounds::default(), None, &[]);
        bsp
    }

    pub fn plane(&mut self, plane: Plane) -> usize {
        intern(&mut self.planes, plane)
    }

    pub fn face_count(&self) -> usize {
        self.face_count
    }

    /// Adds an unlit face with four corners of its own, and gives its number.
    pub fn face(&mut self, face: Face) -> usize {
        let (u, v) = ((face.plane.axis + 1) % 3, (face.plane.axis + 2) % 3);
        let Bounds { mins, maxs } = face.bounds;
        let mut corners = [mins, mins, maxs, mins];
        (corners[1][v], corners[3][u]) = (maxs[v], maxs[u]);
        // Corners go clockwise, as seen.
        if face.back {
            corners.reverse();
        }
        corners.into_iter().for_each(|corner| put_point(&mut self.vertices, corner));
        let (plane, mapping) =
            (self.plane(face.plane), intern(&mut self.mappings, face.plane.axis));
        let (first_edge, no_styles, no_lightmap) = (4 * self.face_count as i32, u32::MAX, -1i32);
        put!(self.faces; plane as i16, i16::from(face.back), first_edge, 4i16, mapping as i16);
        put!(self.faces; no_styles, no_lightmap);
        self.face_count += 1;
        self.face_count - 1
    }

    /// Adds a leaf, and gives the child number for it. `sees` tells of each leaf from 1 on.
    pub fn leaf(
        &mut self,
        contents: i16,
        bounds: Bounds,
        sees: Option<&[bool]>,
        faces: &[usize],
    ) -> i16 {
        let row = sees.map_or(-1, |_| self.visibility.len() as i32);
        self.visibility.extend(compress(sees.unwrap_or_default()));
        let first_face = if faces.is_empty() { 0 } else { self.leaf_faces.len() / 2 };
        faces.iter().for_each(|&face| put!(self.leaf_faces; face as u16));
        put!(self.leaves; i32::from(contents), row);
        put_bounds(&mut self.leaves, bounds);
        let no_ambient_sounds = 0u32;
        put!(self.leaves; first_face as u16, faces.len() as u16, no_ambient_sounds);
        self.leaf_count += 1;
        -self.leaf_count
    }

    /// Six nodes, to be numbered from `first`, that tell the inside of a box from the outside.
    pub fn box_nodes(
        &mut self,
        first: usize,
        bounds: Bounds,
        inside: i16,
        outside: i16,
    ) -> Vec<Node> {
        let node = |(step, side): (usize, Face)| {
            let onward = if step == 5 { inside } else { (first + step + 1) as i16 };
            let children = if side.back { [outside, onward] } else { [onward, outside] };
            Node { plane: self.plane(side.plane), children, bounds, faces: 0..0 }
        };
        bounds.sides().enumerate().map(node).collect()
    }

    /// Adds a box to the clip nodes, and gives its first.
    pub fn clip_box(&mut self, bounds: Bounds, inside: i16, outside: i16) -> usize {
        let first = self.clip_nodes.len();
        let nodes = self.box_nodes(first, bounds, inside, outside);
        self.clip_nodes.extend(nodes);
        first
    }

    /// Adds a model, given the first node of each hull. The first model is the world.
    pub fn model(&mut self, bounds: Bounds, heads: [usize; 3], leaves: usize, faces: Range<usize>) {
        for point in [bounds.mins, bounds.maxs, IVec3::ZERO] {
            put_point(&mut self.models, point);
        }
        for number in heads.into_iter().chain([0, leaves, faces.start, faces.len()]) {
            put!(self.models; number as i32);
        }
    }

    /// Adds a model that is one solid block.
    pub fn block(&mut self, bounds: Bounds, faces: Range<usize>) {
        let (air, head) = (self.leaf(EMPTY, bounds, None, &[]), self.nodes.len());
        let nodes = self.box_nodes(head, bounds, SOLID_LEAF, air);
        self.nodes.extend(nodes);
        let [small, large] = HULLS.map(|hull| self.clip_box(bounds.touched_by(hull), SOLID, EMPTY));
        self.model(bounds, [head, small, large], 1, faces);
    }

    pub fn finish(self, entities: &[Entity]) -> Vec<u8> {
        let [mut planes, mut nodes, mut clip_nodes, mut mappings] = <[Vec<u8>; 4]>::default();
        for plane in &self.planes {
            put_point(&mut planes, IVec3::AXES[plane.axis]);
            put!(planes; plane.distance as f32, plane.axis as i32);
        }
        for node in &self.nodes {
            put!(nodes; node.plane as i32, node.children[0], node.children[1]);
            put_bounds(&mut nodes, node.bounds);
            put!(nodes; node.faces.start as u16, node.faces.len() as u16);
        }
        for node in &self.clip_nodes {
            put!(clip_nodes; node.plane as i32, node.children[0], node.children[1]);
        }
        for &axis in &self.mappings {
            let (across, down) = [(1, 2), (0, 2), (0, 1)][axis];
            let mut vectors = [0f32; 8];
            (vectors[across], vectors[4 + down]) = (0.25, -0.25);
            vectors.iter().for_each(|number| put!(mappings; number));
            let (texture, unlit) = (0i32, 1i32);
            put!(mappings; texture, unlit);
        }
        // Edge 0 is never used, since an edge's sign gives its direction.
        let (mut edges, mut face_edges) = (vec![0; 4], Vec::new());
        for corner in 0..4 * self.face_count as u16 {
            put!(edges; corner, corner / 4 * 4 + (corner + 1) % 4);
            put!(face_edges; i32::from(corner) + 1);
        }
        let lighting = Vec::new();
        join(&[
            entity_text(entities),
            planes,
            checker_texture(),
            self.vertices,
            self.visibility,
            nodes,
            mappings,
            self.faces,
            lighting,
            clip_nodes,
            self.leaves,
            self.leaf_faces,
            edges,
            face_edges,
            self.models,
        ])
    }
}

/// A position as the value of an entity's key.
pub fn origin(point: IVec3) -> (&'static str, String) {
    ("origin", format!("{} {} {}", point.x, point.y, point.z))
}

fn intern<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

fn put_point(lump: &mut Vec<u8>, point: IVec3) {
    put!(lump; point.x as f32, point.y as f32, point.z as f32);
}

fn put_bounds(lump: &mut Vec<u8>, bounds: Bounds) {
    for point in [bounds.mins, bounds.maxs] {
        put!(lump; point.x as i16, point.y as i16, point.z as i16);
    }
}

/// Packs a row into bits. A run of zero bytes becomes a zero and its length.
fn compress(row: &[bool]) -> Vec<u8> {
    let mut out = Vec::new();
    for bits in row.chunks(8) {
        let byte = bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
        match (byte, &mut out[..]) {
            (0, [.., 0, run @ ..=254]) => *run += 1,
            (0, _) => out.extend([0, 1]),
            _ => out.push(byte),
        }
    }
    out
}

fn entity_text(entities: &[Entity]) -> Vec<u8> {
    let block = |entity: &Entity| {
        let lines = entity.iter().map(|(key, value)| format!("\"{key}\" \"{value}\"\n"));
        format!("{{\n{}}}\n", lines.collect::<String>())
    };
    (entities.iter().map(block).collect::<String>() + "\0").into_bytes()
}

/// The texture lump: one grey checker, at its four sizes.
fn checker_texture() -> Vec<u8> {
    let (mut lump, mut pixels) = (Vec::new(), Vec::new());
    put!(lump; 1i32, 8i32);
    lump.extend(b"checker\0\0\0\0\0\0\0\0\0");
    put!(lump; 16u32, 16u32);
    for side in [16, 8, 4, 2] {
        put!(lump; 40 + pixels.len() as u32);
        let is_dark = |at: usize| (at % side < side / 2) == (at / side < side / 2);
        pixels.extend((0..side * side).map(|at| if is_dark(at) { 6 } else { 10 }));
    }
    [lump, pixels].concat()
}

fn join(lumps: &[Vec<u8>; 15]) -> Vec<u8> {
    let (mut header, mut body) = (Vec::new(), Vec::new());
    put!(header; 29i32);
    for lump in lumps {
        put!(header; (4 + 8 * lumps.len() + body.len()) as i32, lump.len() as i32);
        body.extend_from_slice(lump);
        body.resize(body.len().next_multiple_of(4), 0);
    }
    [header, body].concat()
}
