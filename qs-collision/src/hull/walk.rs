//! Follows a line through a hull, leaf by leaf, from its start.
//!
//! Where the piece in hand crosses a plane it is cut, and the far part waits on a stack. A cut is
//! measured along the whole line, never along the piece, so errors do not add up. Each operation
//! rounds as FTE's does: games depend on the last bit when they stand an entity on a slope.

use glam::{Vec3, Vec4};

use super::tree::{Link, Node};
use crate::{Contents, Plane, Trace};

/// How far short of a plane a trace stops.
const GAP: f64 = 1.0 / 32.0;

/// Room for the waiting cuts of nearly every trace. It is small because clearing it takes time.
const USUAL_CUTS: usize = 12;
/// Room for those of any real map, still without the heap.
const MANY_CUTS: usize = 256;

/// The far part of a piece that was cut.
#[derive(Clone, Copy, Default)]
struct Cut {
    /// Where the part ends, and in `w`, how far along the line that is.
    end: Vec4,
    node: Link,
    from_behind: bool,
}

#[inline]
pub(super) fn leaf_at(nodes: &[Node], mut link: Link, point: Vec3) -> Link {
    while let Some(node) = nodes.get(link.index()) {
        link = node.children[usize::from(node.plane.distance_to(point) < 0.0)];
    }
    link
}

#[inline(always)]
pub(super) fn trace(nodes: &[Node], root: Link, start: Vec3, end: Vec3, mask: Contents) -> Trace {
    if start == end {
        return rest(leaf_at(nodes, root, start), end, mask);
    }
    walk(nodes, root, start, end, mask, &mut [Cut::default(); USUAL_CUTS])
        .unwrap_or_else(|| walk_deep(nodes, root, start, end, mask))
}

/// The result of a move of no length, in this leaf.
#[inline]
pub(super) fn rest(leaf: Link, at: Vec3, mask: Contents) -> Trace {
    let mut trace = Trace::unwalked(at);
    trace.contents = leaf.traced_contents();
    if trace.contents.intersects(mask) {
        trace.start_solid = true;
    } else {
        pass_through(trace.contents, &mut trace);
    }
    trace
}

#[cold]
fn walk_deep(nodes: &[Node], root: Link, start: Vec3, end: Vec3, mask: Contents) -> Trace {
    let (mut on_stack, mut on_heap) = ([Cut::default(); MANY_CUTS], Vec::new());
    let mut cuts = &mut on_stack[..];
    loop {
        if let Some(trace) = walk(nodes, root, start, end, mask, cuts) {
            return trace;
        }
        let room = cuts.len() * 4;
        on_heap.resize(room, Cut::default());
        cuts = &mut on_heap;
    }
}

/// Gives `None` if `cuts` is too short.
#[inline(always)]
fn walk(
    nodes: &[Node],
    mut link: Link,
    start: Vec3,
    end: Vec3,
    mask: Contents,
    cuts: &mut [Cut],
) -> Option<Trace> {
    let mut trace = Trace::unwalked(end);
    let (origin, along) = (start.extend(0.0), (end - start).extend(1.0));
    let (mut from, mut to) = (origin, end.extend(1.0));
    let mut waiting = 0;
    let mut entered_by: Option<Cut> = None;
    loop {
        let waiting_on_entry = waiting;
        while let Some(node) = nodes.get(link.index()) {
            let Plane { normal, dist } = node.plane;
            // Both ends of the piece and of the line are measured at once. The sides are taken by
            // branches: a guessed branch starts to fetch the next node, and an index does not.
            let xs = Vec4::new(from.x, to.x, start.x, end.x);
            let ys = Vec4::new(from.y, to.y, start.y, end.y);
            let zs = Vec4::new(from.z, to.z, start.z, end.z);
            let distances = xs * normal.x + ys * normal.y + zs * normal.z - dist;
            let behind = distances.cmplt(Vec4::ZERO).bitmask();
            if distances.cmpge(Vec4::ZERO).bitmask() & 3 == 3 {
                link = node.children[0];
                continue;
            }
            if behind & 3 == 3 {
                link = node.children[1];
                continue;
            }
            let from_behind = behind & 4 != 0;
            *cuts.get_mut(waiting)? = Cut { end: to, node: link, from_behind };
            waiting += 1;
            let mut fraction = distances.z / (distances.z - distances.w);
            if fraction < from.w {
                fraction = from.w;
            }
            if fraction > to.w {
                fraction = to.w;
            }
            to = origin + along * fraction;
            link = node.children[usize::from(from_behind)];
        }

        let contents = link.traced_contents();
        if contents.intersects(mask) {
            trace.contents = contents;
            trace.start_solid |= trace.all_solid;
            // Before it reaches open space a line goes on through solids. FTE still records a hit
            // there if the whole far part of a cut is one solid leaf.
            if let Some(cut) = entered_by
                && (!trace.all_solid || waiting == waiting_on_entry)
            {
                hit(nodes[cut.node.index()].plane, cut.from_behind, start, end, &mut trace);
            }
            if !trace.all_solid {
                return Some(trace);
            }
        } else {
            pass_through(contents, &mut trace);
        }

        let Some(top) = waiting.checked_sub(1) else { return Some(trace) };
        let cut = cuts[top];
        (waiting, entered_by) = (top, Some(cut));
        (from, to) = (to, cut.end);
        link = nodes[cut.node.index()].children[usize::from(!cut.from_behind)];
    }
}

#[inline]
fn pass_through(contents: Contents, trace: &mut Trace) {
    let wet = contents.intersects(Contents::FLUID);
    trace.all_solid = false;
    trace.in_water |= wet;
    trace.in_open |= !wet;
}

#[inline]
fn hit(plane: Plane, from_behind: bool, start: Vec3, end: Vec3, trace: &mut Trace) {
    trace.plane = if from_behind { Plane::new(-plane.normal, -plane.dist) } else { plane };
    let (near, far) = (trace.plane.distance_to(start), trace.plane.distance_to(end));
    let fraction = ((f64::from(near) - GAP) / f64::from(near - far)) as f32;
    trace.fraction = if fraction >= 0.0 { fraction.min(1.0) } else { 0.0 };
    trace.end = start + (end - start) * trace.fraction;
}
