//! A map's waypoints, as a `.way` file lists them, and the search for a way through them.
//!
//! The first line is the number of waypoints. Each is a line `X Y Z RADIUS LINKS`, and then a line
//! `TO COST FLAGS` for each of its links.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec3;
use quakec_vm::library::{parse_float, parse_int};
use quakec_vm::{Error, Result};

use crate::console::Command;

#[derive(Clone)]
pub(crate) struct Waypoint {
    pub origin: Vec3,
    pub radius: f32,
    links: Vec<Link>,
}

#[derive(Clone)]
struct Link {
    to: usize,
    cost: f32,
    flags: i32,
}

#[derive(Clone, Default)]
pub(crate) struct Waypoints {
    /// The file, which a saved game needs: the program may since have rewritten it.
    pub text: Vec<u8>,
    points: Vec<Waypoint>,
}

/// The cheapest way found so far to a waypoint.
#[derive(Clone, Copy)]
struct Visit {
    cost: f32,
    /// The waypoint before, and the flags of its link to this one.
    from: Option<(usize, i32)>,
    /// Its entry among the open ones, if it has one.
    open: Option<Rank>,
}

/// The bits of an estimate, which order as it does, and then a tie's order. The greatest goes first.
type Rank = (Reverse<u32>, i32);

impl Waypoints {
    const MAX_BYTES: usize = 16 << 20;
    const MAX_POINTS: usize = 1 << 16;
    /// Teleporters make a search try links again, which a crafted file could keep up for ever.
    const MAX_STEPS: i32 = 1 << 24;

    /// Reads as many waypoints as the text has, up to the number that it gives.
    pub(crate) fn parse(text: Vec<u8>) -> Result<Self, String> {
        if text.len() > Self::MAX_BYTES {
            return Err(format!("it has more than {} bytes", Self::MAX_BYTES));
        }
        let decoded = qs_assets::decode_text(&text);
        let lines = decoded.split(|byte| matches!(byte, b'\r' | b'\n'));
        let mut lines = lines.map(Command::plain).filter(|line| line.count() > 0);
        let count = |word: &[u8]| usize::try_from(parse_int(word)).unwrap_or(0);
        let wanted = lines.next().map_or(0, |line| count(line.word(0)));
        let mut points = Vec::new();
        while let Some(line) = lines.next().filter(|_| points.len() < wanted) {
            if points.len() == Self::MAX_POINTS {
                return Err(format!("it has more than {} waypoints", Self::MAX_POINTS));
            }
            let [x, y, z, radius] = [0, 1, 2, 3].map(|word| parse_float(line.word(word)));
            let links = lines.by_ref().take(count(line.word(4))).map(|line| Link {
                to: parse_int(line.word(0)) as usize,
                cost: parse_float(line.word(1)),
                flags: parse_int(line.word(2)),
            });
            points.push(Waypoint { origin: Vec3::new(x, y, z), radius, links: links.collect() });
        }
        let found = points.len();
        for point in &mut points {
            point.links.retain(|link| link.to < found && link.cost >= 0.0);
        }
        Ok(Self { text, points })
    }

    pub(crate) fn len(&self) -> usize {
        self.points.len()
    }

    /// The waypoint that `point` is deepest within, or else the nearest that it `sees`.
    pub(crate) fn nearest(&self, point: Vec3, mut sees: impl FnMut(Vec3) -> bool) -> Option<usize> {
        let distance = |waypoint: &Waypoint| {
            let (squared, reach) = (waypoint.origin.distance_squared(point), waypoint.radius);
            if squared < reach * reach { squared - reach * reach } else { squared }
        };
        let distances = self.points.iter().map(distance).enumerate();
        let mut order: Vec<_> = distances.filter(|(_, distance)| !distance.is_nan()).collect();
        order.sort_by(|one, other| one.1.total_cmp(&other.1));
        let mut order = order.into_iter();
        Some(order.find(|&(index, distance)| distance <= 0.0 || sees(self.points[index].origin))?.0)
    }

    /// Searches by A* toward `goal`, by links that have none of the `denied` flags. Gives the
    /// waypoints from `last` back to `first`, each with the flags of the link that reaches it, or
    /// none if there is no way. Also gives how many links were tried.
    pub(crate) fn path(
        &self,
        [first, last]: [usize; 2],
        goal: Vec3,
        denied: i32,
    ) -> Result<(Vec<(&Waypoint, i32)>, usize)> {
        let mut visits = vec![Visit { cost: f32::MAX, from: None, open: None }; self.len()];
        visits[first] = Visit { cost: 0.0, from: None, open: Some(Rank::default()) };
        let mut open = BinaryHeap::from([(Rank::default(), first)]);
        let mut steps = 0;
        while let Some((rank, at)) = open.pop() {
            if visits[at].open.take_if(|current| *current == rank).is_none() {
                continue;
            } else if at == last {
                let back = std::iter::successors(Some(last), |&at| Some(visits[at].from?.0));
                let flags = |at: usize| visits[at].from.map_or(0, |(_, flags)| flags);
                return Ok((
                    back.map(|at| (&self.points[at], flags(at))).collect(),
                    steps as usize,
                ));
            }
            for link in &self.points[at].links {
                steps += 1;
                if steps > Self::MAX_STEPS {
                    return Err(Error::limit("links tried for a route", Self::MAX_STEPS as usize));
                }
                let cost = visits[at].cost + link.cost;
                let visit = &mut visits[link.to];
                if link.flags & denied != 0 || cost >= visit.cost {
                    continue;
                }
                (visit.cost, visit.from) = (cost, Some((at, link.flags)));
                let estimate = cost + goal.distance(self.points[link.to].origin);
                let estimate = Reverse(estimate.to_bits());
                // As in FTE, a newly opened waypoint wins a tie, and an improved one loses it.
                let rank = match visit.open {
                    None => (estimate, steps),
                    Some((old, _)) if estimate > old => (estimate, -steps),
                    Some(_) => continue,
                };
                visit.open = Some(rank);
                open.push((rank, link.to));
            }
        }
        Ok((Vec::new(), steps as usize))
    }
}
