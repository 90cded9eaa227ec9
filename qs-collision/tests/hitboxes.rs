//! Traces against boxes on bones.

use glam::{Affine3, Mat3, Vec3, vec3};
use qs_collision::{Bounds, Contents, Hitbox, Sweep, Trace};

const ORIGIN: Vec3 = vec3(100.0, 0.0, 0.0);

/// A cube of 2 units at 8 along x, and before it one of 4 that is turned a quarter about z.
fn trace(sweep: Sweep) -> Trace {
    let turned = Mat3::from_cols(Vec3::Y, Vec3::NEG_X, Vec3::Z) * 2.0;
    let collapsed = Affine3::from_mat3(Mat3::ZERO);
    let bones = [Affine3::from_translation(Vec3::X * 8.0), Affine3::from_mat3(turned), collapsed];
    let boxes =
        [0, 1, 2, 3].map(|bone| Hitbox::new(bone, 10 + i32::from(bone), Bounds::POINT.grown(1.0)));
    sweep.against_hitboxes(&boxes, &bones, ORIGIN)
}

fn along_x(from: f32, to: f32) -> Sweep {
    Sweep::line(ORIGIN + Vec3::X * from, ORIGIN + Vec3::X * to)
}

fn met(trace: &Trace) -> Option<(u16, i32, Option<u8>)> {
    trace.hitbox.map(|hit| (hit.bone, hit.group, hit.side))
}

#[test]
fn a_move_stops_on_the_nearest_box_and_names_its_side() {
    let out = trace(along_x(-16.0, 16.0));
    assert_eq!((out.end.x, out.plane.normal), (98.0, Vec3::X * -2.0));
    assert_eq!(met(&out), Some((1, 11, Some(1))));
    let back = trace(along_x(16.0, -16.0));
    assert_eq!((back.end.x, back.contents), (109.0, Contents::BODY));
    assert_eq!(met(&back), Some((0, 10, Some(0))));
}

#[test]
fn a_moving_box_stops_sooner_by_its_size() {
    assert_eq!(trace(along_x(16.0, 0.0).with_size(Bounds::POINT.grown(3.0))).end.x, 112.0);
}

#[test]
fn a_move_from_inside_is_not_stopped() {
    for (to, stays) in [(8.5, true), (20.0, false)] {
        let trace = trace(along_x(8.0, to));
        assert_eq!((trace.start_solid, trace.all_solid, trace.fraction), (true, stays, 1.0));
        assert_eq!(met(&trace), Some((0, 10, None)));
    }
}

#[test]
fn nothing_is_met_between_the_boxes_or_by_a_move_that_passes_bodies() {
    let passing = along_x(-16.0, 16.0).with_mask(Contents::SOLID);
    for trace in [along_x(3.0, 6.0), along_x(f32::NAN, 0.0), passing].map(trace) {
        assert_eq!((trace.fraction, trace.start_solid, trace.hitbox), (1.0, false, None));
    }
}
