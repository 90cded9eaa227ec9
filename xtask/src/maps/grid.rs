//! The maps of the conformance cases: an empty box, cut into cells whose sight is declared.

use glam::{IVec2, IVec3, ivec2, ivec3};

use super::bsp::{Bounds, Bsp, EMPTY, Entity, HULLS, Node, Plane, SOLID, SOLID_LEAF, origin};
use crate::generated::Files;

const HEIGHT: i32 = 256;
const BLOCK: Bounds = Bounds { mins: ivec3(-32, -32, 0), maxs: ivec3(32, 32, 64) };

struct Grid {
    name: &'static str,
    cells: IVec2,
    cell_size: i32,
    /// How many cells away a cell can see. `None` leaves out the visibility data.
    reach: Option<i32>,
    landmark: Option<IVec3>,
}

pub fn grids() -> Files {
    let grids = [
        ("rooms", ivec2(8, 1), 256, Some(1), Some(ivec3(1920, 128, 24))),
        ("annex", ivec2(4, 1), 256, Some(1), Some(ivec3(128, 128, 24))),
        ("novis", ivec2(8, 1), 256, None, None),
        ("strip", ivec2(48, 1), 128, Some(1), None),
        ("grid", ivec2(32, 32), 128, Some(4), None),
    ];
    let file = |(name, cells, cell_size, reach, landmark)| {
        (format!("maps/{name}.bsp"), Grid { name, cells, cell_size, reach, landmark }.compile())
    };
    grids.map(file).into()
}

impl Grid {
    fn compile(&self) -> Vec<u8> {
        let mut bsp = Bsp::new();
        let cells: Vec<_> =
            (0..self.cells.y).flat_map(|y| (0..self.cells.x).map(move |x| ivec2(x, y))).collect();
        for &cell in &cells {
            let bounds = self.bounds(cell, cell + 1);
            let floor = bsp.face(bounds.sides().last().expect("a box has sides"));
            let sees = self.reach.map(|reach| {
                Vec::from_iter(
                    cells.iter().map(|other| (other - cell).abs().max_element() <= reach),
                )
            });
            bsp.leaf(EMPTY, bounds, sees.as_deref(), &[floor]);
        }
        let world = self.bounds(IVec2::ZERO, self.cells);
        bsp.nodes = bsp.box_nodes(0, world, 6, SOLID_LEAF);
        bsp.nodes[5].faces = 0..cells.len();
        self.halve(&mut bsp, IVec2::ZERO, self.cells);
        let [small, large] = HULLS.map(|hull| bsp.clip_box(world.inside_for(hull), EMPTY, SOLID));
        bsp.model(world, [0, small, large], cells.len(), 0..cells.len());
        bsp.block(BLOCK, 0..0);
        bsp.finish(&self.entities())
    }

    fn bounds(&self, from: IVec2, to: IVec2) -> Bounds {
        Bounds {
            mins: (from * self.cell_size).extend(0),
            maxs: (to * self.cell_size).extend(HEIGHT),
        }
    }

    /// Adds the nodes that cut a range of cells down to single ones, and gives the child number.
    fn halve(&self, bsp: &mut Bsp, from: IVec2, to: IVec2) -> i16 {
        let size = to - from;
        if size == IVec2::ONE {
            return -2 - (from.x + from.y * self.cells.x) as i16;
        }
        let axis = usize::from(size.x < size.y);
        let middle = from[axis].midpoint(to[axis]);
        let (mut front_from, mut back_to) = (from, to);
        (front_from[axis], back_to[axis]) = (middle, middle);
        let index = bsp.nodes.len();
        bsp.nodes.push(Node {
            plane: 0,
            children: [0; 2],
            bounds: self.bounds(from, to),
            faces: 0..0,
        });
        bsp.nodes[index].children =
            [self.halve(bsp, front_from, to), self.halve(bsp, from, back_to)];
        bsp.nodes[index].plane = bsp.plane(Plane { axis, distance: middle * self.cell_size });
        index as i16
    }

    fn entities(&self) -> Vec<Entity> {
        let start = IVec2::splat(self.cell_size / 2).extend(24);
        let mut entities = vec![
            vec![("classname", "worldspawn".into()), ("message", self.name.into())],
            vec![("classname", "info_player_start".into()), origin(start)],
        ];
        entities.extend(self.landmark.map(|point| {
            vec![
                ("classname", "info_landmark".into()),
                ("targetname", "gate".into()),
                origin(point),
            ]
        }));
        entities
    }
}
