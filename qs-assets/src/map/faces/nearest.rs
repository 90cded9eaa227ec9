//! Finds the face nearest to a point, with FTE's results.
//!
//! FTE drops the point onto a piece's plane and pushes it inside each edge in turn. That can leave
//! it far beyond a sharp corner, so no box around a piece bounds the distance: only the plane does.

use std::ops::Range;

use glam::{Vec3, Vec4};
use qs_collision::Plane;

use super::mesh::{Outline, unit};

/// A polygon or a triangle.
#[derive(Clone, Debug)]
struct Piece {
    face: u32,
    plane: Plane,
    edges: Range<u32>,
}

/// The pieces of one model, in the order of their faces.
#[derive(Clone, Debug)]
pub(super) struct Search {
    pieces: Vec<Piece>,
    /// The same planes by fours: each normal's x, y and z, then the distance.
    planes: Vec<[Vec4; 4]>,
    /// They face outwards.
    edges: Vec<Plane>,
    /// Which way a point is moved along the normal: FTE has the sign wrong for polygons.
    lift: f32,
}

impl Search {
    pub(super) fn new<'a>(faces: impl Iterator<Item = Outline<'a>>, by_polygons: bool) -> Self {
        let lift = if by_polygons { 1.0 } else { -1.0 };
        let mut search = Self { pieces: Vec::new(), planes: Vec::new(), edges: Vec::new(), lift };
        for (number, face) in (0..).zip(faces) {
            let corner = |index: usize| face.vertices[index].position;
            if let Some(plane) = face.plane.filter(|_| by_polygons) {
                let count = face.vertices.len();
                let edges = (0..count).rev().map(|n| [corner((n + 1) % count), corner(n)]);
                search.add(number, plane, edges);
                continue;
            }
            for triangle in face.triangles {
                let [a, b, c] = triangle.map(|index| corner(index as usize));
                let normal = unit((c - b).cross(a - b));
                if normal != Vec3::ZERO {
                    search.add(number, Plane::new(normal, a.dot(normal)), [[a, b], [b, c], [c, a]]);
                }
            }
        }
        let by_fours = search.pieces.chunks(4).map(|four| {
            let planes = [0, 1, 2, 3].map(|lane| four[lane % four.len()].plane);
            [0, 1, 2, 3].map(|n| planes.map(|it| it.normal.extend(it.dist)[n]).into())
        });
        search.planes = by_fours.collect();
        search
    }

    fn add(&mut self, face: u32, plane: Plane, edges: impl IntoIterator<Item = [Vec3; 2]>) {
        let first = self.edges.len() as u32;
        self.edges.extend(edges.into_iter().map(|[from, to]| {
            let outwards = -unit((from - to).cross(plane.normal));
            Plane::new(outwards, from.dot(outwards))
        }));
        self.pieces.push(Piece { face, plane, edges: first..self.edges.len() as u32 });
    }

    pub(super) fn nearest_face(&self, point: Vec3) -> Option<usize> {
        // Most points lie on a face, and a close limit passes over all but the pieces in its plane.
        [2.0 * 2.0, 64.0 * 64.0, f32::MAX].into_iter().find_map(|limit| self.within(point, limit))
    }

    fn within(&self, point: Vec3, mut least: f32) -> Option<usize> {
        let mut nearest = None;
        for (&[x, y, z, dist], four) in self.planes.iter().zip(self.pieces.chunks(4)) {
            let heights = x * point.x + y * point.y + z * point.z - dist;
            if (heights * heights).cmplt(Vec4::splat(least)).any() {
                for piece in four {
                    if self.clip(piece, point, &mut least).is_some() {
                        nearest = Some(piece.face as usize);
                    }
                }
            }
        }
        nearest
    }

    pub(super) fn clip_to_face(&self, face: usize, point: Vec3) -> Option<Vec3> {
        let first = self.pieces.partition_point(|piece| (piece.face as usize) < face);
        let pieces = self.pieces[first..].iter().take_while(|piece| piece.face as usize == face);
        let mut least = f32::MAX;
        pieces.filter_map(|piece| self.clip(piece, point, &mut least)).last()
    }

    /// Where a point lands on a piece, if the square of the distance is below `least`, which it lowers.
    #[inline]
    fn clip(&self, piece: &Piece, point: Vec3, least: &mut f32) -> Option<Vec3> {
        let height = Some(piece.plane.distance_to(point)).filter(|it| it * it < *least)?;
        let mut clipped = point + piece.plane.normal * (height * self.lift);
        for edge in &self.edges[piece.edges.start as usize..piece.edges.end as usize] {
            let outside = edge.distance_to(clipped);
            if outside > 0.0 {
                clipped -= edge.normal * outside;
            }
        }
        *least = Some(clipped.distance_squared(point)).filter(|it| it < least)?;
        Some(clipped)
    }
}
