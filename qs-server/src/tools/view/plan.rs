//! A map from above: its floors, cut so that each piece lies in one cluster.

use bstr::ByteSlice;
use glam::Vec3;
use qs_assets::{Face, Faces, Map};
use serde::Serialize;

use crate::Level;

/// The sine of the steepest slope that is drawn, which is steeper than any that can be walked.
const LEAST_UPWARD: f32 = 0.5;
/// A floor lies on the border of solid, so it is cut by the leaves a little above it.
const LIFT: Vec3 = Vec3::new(0.0, 0.0, 2.0);
/// In square units. Smaller pieces are ornaments.
const LEAST_AREA: f32 = 4.0;
const MAX_FLOORS: usize = 500_000;
/// Corners tested against the map's planes. The floors after that many are left out.
const MAX_CUTTING_STEPS: usize = 1 << 27;

#[derive(Serialize)]
pub(super) struct Plan {
    clusters: usize,
    /// Each is its cluster, then the corners of a convex polygon.
    floors: Vec<Vec<i32>>,
    #[serde(skip)]
    steps_left: usize,
}

/// Twice the area of a clockwise polygon, along the way that it faces.
fn facing(polygon: &[Vec3]) -> Vec3 {
    let fan = polygon.windows(2).skip(1);
    fan.map(|edge| (edge[1] - polygon[0]).cross(edge[0] - polygon[0])).sum()
}

fn is_sky(face: Face<'_>) -> bool {
    let texture = face.texture().to_ascii_lowercase();
    texture.starts_with(b"sky") || texture.contains_str("/skies/")
}

impl Plan {
    /// Adds the count of its numbers to `size`.
    pub(crate) fn of(level: &Level, size: &mut usize) -> Self {
        let map = &level.world.map;
        let mut plan = Self {
            clusters: map.visibility().cluster_count(),
            floors: Vec::new(),
            steps_left: MAX_CUTTING_STEPS,
        };
        let faces = level.world.shared.files.read(map.file());
        if let Ok(faces) = faces.and_then(|bytes| Faces::parse(map.file(), &bytes)) {
            let all = (0..).map_while(|number| faces.get(0, number));
            all.filter(|face| !is_sky(*face)).for_each(|face| plan.add_face(map, face));
        }
        // A map can run without faces. Its open space then stands in for its floors.
        if plan.floors.is_empty() {
            let qs_collision::Bounds { mins, maxs } = map.world().bounds();
            let corners = [(mins.x, mins.y), (mins.x, maxs.y), (maxs.x, maxs.y), (maxs.x, mins.y)];
            plan.add(map, &corners.map(|(x, y)| Vec3::new(x, y, mins.z.midpoint(maxs.z))));
        }
        *size += plan.floors.iter().map(Vec::len).sum::<usize>();
        plan
    }

    fn add_face(&mut self, map: &Map, face: Face<'_>) {
        let corners: Vec<_> = face.vertices().iter().map(|vertex| vertex.position).collect();
        if !map.format().is_like_quake3() {
            return self.add(map, &corners);
        }
        for triangle in face.triangles() {
            self.add(map, &triangle.map(|index| corners[index as usize]));
        }
    }

    fn add(&mut self, map: &Map, polygon: &[Vec3]) {
        if facing(polygon).normalize_or_zero().z < LEAST_UPWARD || self.floors.len() >= MAX_FLOORS {
            return;
        }
        let lifted: Vec<_> = polygon.iter().map(|&corner| corner + LIFT).collect();
        map.visibility().cut(&lifted, &mut self.steps_left, |cluster, piece| {
            if facing(piece).z >= 2.0 * LEAST_AREA && self.floors.len() < MAX_FLOORS {
                let corners = piece.iter().flat_map(|&it| super::stage::whole(it - LIFT));
                self.floors.push([cluster.0 as i32].into_iter().chain(corners).collect());
            }
        });
    }
}
