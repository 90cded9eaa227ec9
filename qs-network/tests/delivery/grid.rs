//! A crowd on a map of 32 by 32 leaves, in which each viewer sees about 7% of it. The viewers and a
//! tenth of the entities move and change in every frame, and one entity in fifty customizes.

use std::cell::Cell;
use std::convert::Infallible;

use glam::{UVec2, Vec2, Vec3};
use qs_network::{Changes, EntityId, Facts, Leaves, Program, SendFlags, Sight, ViewerId};

use crate::plain::{Needed, PlainGame};

const SIDE: u32 = 32;
const CELL: f32 = 128.0;
/// How many cells a leaf sees in each direction.
const REACH: u32 = 4;

#[derive(Clone, Default)]
struct Body {
    at: Vec2,
    leaves: [u32; 4],
    leaf_count: usize,
    flagged: bool,
}

pub struct Grid {
    viewers: u32,
    /// By entity number.
    bodies: Vec<Body>,
    movers: Vec<(EntityId, Vec2)>,
    changes: Changes,
    row: [u64; (SIDE * SIDE / 64) as usize],
    /// How often any slot's facts, leaves or flags have been read.
    pub reads: Cell<usize>,
}

/// The first and last cells within `radius` of a point.
fn cells_near(at: Vec2, radius: f32) -> [UVec2; 2] {
    [at - radius, at + radius].map(|corner| (corner / CELL).as_uvec2().min(UVec2::splat(SIDE - 1)))
}

impl Body {
    fn link(&mut self) {
        let [low, high] = cells_near(self.at, 17.0);
        self.leaf_count = 0;
        for y in low.y..=high.y {
            for x in low.x..=high.x {
                self.leaves[self.leaf_count] = y * SIDE + x;
                self.leaf_count += 1;
            }
        }
    }
}

impl Grid {
    pub fn new(viewers: u32, entities: u32) -> Self {
        let (mut bodies, mut movers) = (vec![Body::default()], Vec::new());
        for entity in (1..=viewers + entities).filter_map(EntityId::new) {
            let n = f64::from(entity.get());
            // Multiples of these two fractions cover a square evenly.
            let spread = [0.754_877_7, 0.569_840_3].map(|step: f64| (n * step).fract() as f32);
            let mut body = Body { at: Vec2::from(spread) * 4000.0 + 48.0, ..Body::default() };
            body.link();
            bodies.push(body);
            if entity.get() <= viewers || entity.get() % 10 == 0 {
                movers.push((entity, Vec2::from_angle(n as f32) * 4.0));
            }
        }
        Self { viewers, bodies, movers, changes: Changes::new(), row: [0; _], reads: Cell::new(0) }
    }

    pub fn viewers(&self) -> Vec<ViewerId> {
        (1..=self.viewers).filter_map(ViewerId::new).collect()
    }

    pub fn step(&mut self) {
        for (entity, stride) in &mut self.movers {
            let body = &mut self.bodies[entity.index()];
            body.at += *stride;
            let outside = body.at.cmplt(Vec2::splat(32.0)) | body.at.cmpgt(Vec2::splat(4064.0));
            *stride = Vec2::select(outside, -*stride, *stride);
            body.link();
            body.flagged = true;
            self.changes.linked(*entity);
            self.changes.send_flags(*entity);
        }
    }

    fn read(&self, entity: EntityId) -> &Body {
        self.reads.set(self.reads.get() + 1);
        &self.bodies[entity.index()]
    }
}

impl Program for Grid {
    type Error = Infallible;

    fn last_entity(&self) -> Option<EntityId> {
        EntityId::new(self.bodies.len() as u32 - 1)
    }

    fn drain_changes(&mut self, changes: &mut Changes) {
        changes.append(&mut self.changes);
    }

    fn facts(&self, entity: EntityId) -> Facts {
        self.read(entity);
        let mut facts = Facts::LIVE;
        facts.sends = entity.get() > self.viewers;
        facts.customizes = facts.sends && entity.get() % 50 == 7;
        facts
    }

    fn send_flags(&self, entity: EntityId) -> Option<SendFlags> {
        self.read(entity).flagged.then_some(SendFlags::from_bits(1))
    }

    fn clear_send_flags(&mut self, entity: EntityId) {
        self.bodies[entity.index()].flagged = false;
    }

    fn customize(&mut self, entity: EntityId, viewer: ViewerId) -> Result<bool, Infallible> {
        Ok(entity.get() % 4 != viewer.get() % 4)
    }

    fn send(
        &mut self,
        entity: EntityId,
        _: ViewerId,
        changed: SendFlags,
        out: &mut Vec<u8>,
    ) -> Result<bool, Infallible> {
        out.push(changed.bits() as u8);
        for coordinate in self.origin(entity).to_array() {
            out.extend(coordinate.to_le_bytes());
        }
        Ok(true)
    }
}

impl Sight for Grid {
    fn origin(&self, entity: EntityId) -> Vec3 {
        self.bodies[entity.index()].at.extend(24.0)
    }

    fn leaves(&self, entity: EntityId) -> Leaves<'_> {
        let body = self.read(entity);
        Leaves::Touching(&body.leaves[..body.leaf_count])
    }

    fn fat_pvs(&mut self, eye: Vec3) -> &[u64] {
        let [low, high] = cells_near(eye.truncate(), 8.0 + REACH as f32 * CELL);
        self.row.fill(0);
        for first in (low.y..=high.y).map(|y| y * SIDE + low.x) {
            self.row[first as usize / 64] |= ((2 << (high.x - low.x)) - 1) << (first % 64);
        }
        &self.row
    }
}

impl PlainGame for Grid {
    fn births(&self, _: EntityId) -> u32 {
        1
    }

    fn take_needed(&mut self) -> Vec<Needed> {
        Vec::new()
    }
}
