//! Works out which leaves of one storey can see one another.

use glam::{DVec2, IVec2, ivec2};

use super::bsp::Bounds;

/// Lets a line pass from one leaf into the next in spite of rounding.
const SLACK: f64 = 1e-6;

/// For each leaf, whether it sees each leaf.
///
/// A line of sight can be shifted and turned until it rests on two corners, so only the lines
/// through two corners need trying. Grazing a wall counts as seeing past it.
pub fn visibility(leaves: &[Bounds]) -> Vec<Vec<bool>> {
    let corners: Vec<IVec2> = leaves
        .iter()
        .flat_map(|Bounds { mins, maxs }| {
            [mins.x, maxs.x].into_iter().flat_map(|x| [ivec2(x, mins.y), ivec2(x, maxs.y)])
        })
        .collect();
    let mut sees = vec![vec![false; leaves.len()]; leaves.len()];
    for (index, &from) in corners.iter().enumerate() {
        for &to in corners[..index].iter().filter(|&&to| to != from) {
            for run in unbroken_runs(leaves, from.as_dvec2(), (to - from).as_dvec2()) {
                for &leaf in &run {
                    run.iter().for_each(|&other| sees[leaf][other] = true);
                }
            }
        }
    }
    sees
}

/// The leaves on a line, in groups with no wall between.
fn unbroken_runs(leaves: &[Bounds], point: DVec2, direction: DVec2) -> Vec<Vec<usize>> {
    let crossing = |(leaf, bounds): (usize, &Bounds)| {
        let [a, b] =
            [bounds.mins.truncate().as_dvec2() - SLACK, bounds.maxs.truncate().as_dvec2() + SLACK]
                .map(|corner| (corner - point) / direction);
        let (enter, leave) = (a.min(b).max_element(), a.max(b).min_element());
        (enter <= leave).then_some((enter, leave, leaf))
    };
    let mut crossings: Vec<_> = leaves.iter().enumerate().filter_map(crossing).collect();
    crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut runs: Vec<Vec<usize>> = Vec::new();
    let mut open_until = f64::NEG_INFINITY;
    for (enter, leave, leaf) in crossings {
        match runs.last_mut() {
            Some(run) if enter <= open_until => run.push(leaf),
            _ => runs.push(vec![leaf]),
        }
        open_until = open_until.max(leave);
    }
    runs
}
