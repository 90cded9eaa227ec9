//! Compiles a floor plan, drawn in characters, to a map with walls, hulls and visibility.

use glam::{IVec2, IVec3, ivec2, ivec3};

use super::bsp::{Bounds, Bsp, EMPTY, Entity, Face, HULLS, Node, SOLID, SOLID_LEAF, origin};
use super::sight::visibility;
use super::tree::Tree;

const TILE: i32 = 64;
const HEIGHT: i32 = 192;
const TORCH: Bounds = Bounds { mins: ivec3(-8, -8, -24), maxs: ivec3(8, 8, 40) };
const SECONDS: u32 = 10;

/// One level of the demo.
pub struct Plan {
    pub name: &'static str,
    pub title: &'static str,
    /// The level that follows it. With none, the game ends.
    pub next: Option<&'static str>,
    /// North is up. `#` is wall, `W` a wisp, `E` an ember's hearth and `T` a torch.
    /// The small letters are the stops of the tour, in order.
    pub tiles: &'static [&'static str],
}

impl Plan {
    pub fn compile(&self) -> Vec<u8> {
        let mut bsp = Bsp::new();
        let tree = self.tree(Bounds::default());
        let leaves = tree.leaves();
        let mut leaf_faces = vec![Vec::new(); leaves.len()];
        self.add_nodes(&mut bsp, &tree, 0, &mut leaf_faces);
        for ((&bounds, sees), faces) in leaves.iter().zip(visibility(&leaves)).zip(leaf_faces) {
            bsp.leaf(EMPTY, bounds, Some(&sees), &faces);
        }
        let [small, large] = HULLS.map(|hull| add_clip_nodes(&mut bsp, &self.tree(hull)) as usize);
        let world_faces = bsp.face_count();
        bsp.model(self.bounds(), [0, small, large], leaves.len(), 0..world_faces);
        for side in TORCH.sides() {
            bsp.face(Face { back: !side.back, ..side });
        }
        bsp.block(TORCH, world_faces..bsp.face_count());
        bsp.finish(&self.entities())
    }

    fn bounds(&self) -> Bounds {
        let size = ivec2(self.tiles[0].len() as i32, self.tiles.len() as i32);
        Bounds { mins: IVec3::ZERO, maxs: (size * TILE).extend(HEIGHT) }
    }

    /// Each sign, with the place of someone who stands in the middle of its tile.
    fn signs(&self) -> impl Iterator<Item = (char, IVec3)> {
        (0..).zip(self.tiles.iter().rev()).flat_map(|(y, row)| {
            (0..)
                .zip(row.chars())
                .map(move |(x, sign)| (sign, (ivec2(x, y) * TILE + TILE / 2).extend(24)))
        })
    }

    fn is_floor(&self, point: IVec2) -> bool {
        let tile = point.div_euclid(IVec2::splat(TILE));
        let row = self.tiles.iter().rev().nth(tile.y as usize);
        row.and_then(|row| row.as_bytes().get(tile.x as usize)).is_some_and(|&sign| sign != b'#')
    }

    /// Whether `hull` touches no wall. None is wider than a tile, so its corners tell.
    fn fits(&self, hull: Bounds, point: IVec3) -> bool {
        let (mins, maxs) = (point + hull.mins, point + hull.maxs);
        [mins.x, maxs.x]
            .iter()
            .all(|&x| [mins.y, maxs.y].iter().all(|&y| self.is_floor(ivec2(x, y))))
    }

    fn tree(&self, hull: Bounds) -> Tree {
        Tree::new(self.bounds().inside_for(hull), &|point| self.fits(hull, point))
    }

    /// The floor and ceiling of a leaf, and a face for each wall tile beside it.
    fn faces(&self, leaf: Bounds) -> Vec<Face> {
        let mut faces = Vec::new();
        for side in leaf.sides() {
            let axis = side.plane.axis;
            if axis == 2 {
                faces.push(side);
                continue;
            }
            for along in (leaf.mins[1 - axis]..leaf.maxs[1 - axis]).step_by(TILE as usize) {
                let mut face = side;
                (face.bounds.mins[1 - axis], face.bounds.maxs[1 - axis]) = (along, along + TILE);
                let beyond = face.bounds.mins - IVec3::AXES[axis] * i32::from(!side.back);
                faces.extend((!self.is_floor(beyond.truncate())).then_some(face));
            }
        }
        faces
    }

    /// Adds a tree whose leaves are numbered from `first`, each node with the faces on its plane.
    fn add_nodes(
        &self,
        bsp: &mut Bsp,
        tree: &Tree,
        first: usize,
        leaf_faces: &mut [Vec<usize>],
    ) -> i16 {
        let (plane, bounds, [front, back]) = match tree {
            Tree::Solid => return SOLID_LEAF,
            Tree::Open(_) => return -2 - first as i16,
            Tree::Cut { plane, bounds, children } => (*plane, *bounds, &**children),
        };
        let first_face = bsp.face_count();
        for (leaf, numbers) in tree.leaves().into_iter().zip(&mut leaf_faces[first..]) {
            let faces = self.faces(leaf).into_iter().filter(|face| face.plane == plane);
            numbers.extend(faces.map(|face| bsp.face(face)));
        }
        let (index, plane, faces) =
            (bsp.nodes.len(), bsp.plane(plane), first_face..bsp.face_count());
        bsp.nodes.push(Node { plane, children: [0; 2], bounds, faces });
        bsp.nodes[index].children = [
            self.add_nodes(bsp, front, first, leaf_faces),
            self.add_nodes(bsp, back, first + front.leaves().len(), leaf_faces),
        ];
        index as i16
    }

    fn tour(&self) -> Vec<(char, IVec3)> {
        let mut stops: Vec<_> =
            self.signs().filter(|(sign, _)| sign.is_ascii_lowercase()).collect();
        stops.sort_by_key(|stop| stop.0);
        stops
    }

    fn entities(&self) -> Vec<Entity> {
        let class = |name: &str| ("classname", name.to_owned());
        let mut exit = vec![class("demo_exit"), ("wait", SECONDS.to_string())];
        exit.extend(self.next.map(|map| ("map", map.into())));
        let mut entities = vec![vec![class("worldspawn"), ("message", self.title.into())], exit];
        let tour = self.tour();
        for (index, &(name, point)) in tour.iter().enumerate() {
            entities.push(vec![
                class(if index == 0 { "info_player_start" } else { "demo_stop" }),
                origin(point),
                ("targetname", name.into()),
                ("target", tour[(index + 1) % tour.len()].0.into()),
            ]);
        }
        entities.extend(self.signs().filter_map(|(sign, point)| match sign {
            'W' => Some(vec![class("demo_wisp"), origin(point)]),
            'E' => Some(vec![class("demo_hearth"), origin(point)]),
            'T' => Some(vec![class("demo_torch"), origin(point), ("model", "*1".into())]),
            _ => None,
        }));
        entities
    }
}

fn add_clip_nodes(bsp: &mut Bsp, tree: &Tree) -> i16 {
    match tree {
        Tree::Solid => SOLID,
        Tree::Open(_) => EMPTY,
        Tree::Cut { plane, bounds, children } => {
            let (index, plane) = (bsp.clip_nodes.len(), bsp.plane(*plane));
            bsp.clip_nodes.push(Node { plane, children: [0; 2], bounds: *bounds, faces: 0..0 });
            bsp.clip_nodes[index].children =
                children.each_ref().map(|child| add_clip_nodes(bsp, child));
            index as i16
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::maps::DEMO;

    fn leaf_at(leaves: &[Bounds], point: IVec3) -> Option<usize> {
        leaves.iter().position(|leaf| point.cmpge(leaf.mins).all() && point.cmplt(leaf.maxs).all())
    }

    fn is_clear(plan: &Plan, hull: Bounds, from: IVec3, to: IVec3) -> bool {
        let steps = (to - from).abs().max_element().max(1);
        (0..=steps).all(|step| plan.fits(hull, from + (to - from) * step / steps))
    }

    #[test]
    fn each_hull_is_open_just_where_its_box_fits() {
        for plan in &DEMO {
            for hull in [Bounds::default(), HULLS[0], HULLS[1]] {
                let leaves = plan.tree(hull).leaves();
                for (_, middle) in plan.signs() {
                    for point in [-31, -17, -15, 15, 17, 31].map(|by| middle + ivec3(by, -by, 1)) {
                        assert_eq!(
                            leaf_at(&leaves, point).is_some(),
                            plan.fits(hull, point),
                            "{point}"
                        );
                    }
                }
            }
        }
    }

    #[test]
    fn a_player_can_walk_the_tour() {
        for plan in &DEMO {
            let tour = plan.tour();
            for (from, to) in tour.iter().zip(tour.iter().cycle().skip(1)) {
                assert!(is_clear(plan, HULLS[0], from.1, to.1), "{}: from {}", plan.name, from.0);
            }
        }
    }

    #[test]
    fn walls_hide_something_from_every_stop_but_nothing_in_plain_view() {
        for plan in &DEMO {
            let leaves = plan.tree(Bounds::default()).leaves();
            let sees = visibility(&leaves);
            let places: Vec<_> = plan
                .signs()
                .filter_map(|(_, point)| Some((point, leaf_at(&leaves, point)?)))
                .collect();
            for (_, eye) in plan.tour() {
                let row = &sees[leaf_at(&leaves, eye).unwrap()];
                let hidden: Vec<_> = places.iter().filter(|place| !row[place.1]).collect();
                assert!(!hidden.is_empty(), "{}: {eye} sees everything", plan.name);
                assert!(hidden.iter().all(|place| !is_clear(
                    plan,
                    Bounds::default(),
                    eye,
                    place.0
                )));
            }
        }
    }
}
