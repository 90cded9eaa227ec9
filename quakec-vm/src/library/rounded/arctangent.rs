//! The angle of a direction, from a table of slopes and a short series.

use std::f64::consts::{FRAC_PI_2, PI};
use std::hint::select_unpredictable;

use super::{ROUNDER, settle};

/// How many steps of [`ANGLES`] lie between the slopes 0 and 1.
const STEPS: usize = 64;

/// The angle of each step, by Euler's series. Its size lets any index be wrapped into it.
static ANGLES: [f64; 2 * STEPS] = {
    let (mut angles, mut step) = ([0.0; 2 * STEPS], 1);
    while step <= STEPS {
        let slope = step as f64 / STEPS as f64;
        let (mut sum, mut even) = (1.0, 120.0);
        while even > 0.0 {
            sum = 1.0 + sum * slope * slope / (1.0 + slope * slope) * even / (even + 1.0);
            even -= 2.0;
        }
        angles[step] = sum * slope / (1.0 + slope * slope);
        step += 1;
    }
    angles
};

/// For each eighth of the upper half turn: the nearer axis, and the way to turn from it.
static EIGHTHS: [(f64, f64); 4] = [(0.0, 1.0), (FRAC_PI_2, -1.0), (PI, -1.0), (FRAC_PI_2, 1.0)];

/// `None` if there is no direction, or the angle may be too small for a normal float.
#[inline(always)]
fn estimate(y: f64, x: f64) -> Option<f64> {
    let is_steep = y.abs() > x.abs();
    let (rise, run) = select_unpredictable(is_steep, (x, y), (y, x));
    let slope = (rise / run).abs();
    let rounded = slope + ROUNDER / STEPS as f64;
    let (nearest, step) = (rounded - ROUNDER / STEPS as f64, rounded.to_bits() as usize);
    let rest = (slope - nearest) / (1.0 + slope * nearest);
    let square = rest * rest;
    let series = rest * square * (square * (1.0 / 5.0) - 1.0 / 3.0);
    let angle = (ANGLES[step % ANGLES.len()] + rest) + series;
    let (axis, way) = EIGHTHS[usize::from(is_steep) + 2 * usize::from(x.is_sign_negative())];
    (slope > 1e-30 || slope == 0.0).then_some((axis + way * angle).copysign(y))
}

#[inline(always)]
pub(crate) fn atan2(y: f64, x: f64) -> f32 {
    estimate(y, x).and_then(settle).unwrap_or_else(|| slowly(y, x) as f32)
}

/// The angle in degrees, cut toward zero.
#[inline]
pub(crate) fn whole_degrees(y: f64, x: f64) -> f32 {
    let degrees = estimate(y, x).map(|angle| angle * (180.0 / PI));
    match degrees.filter(|degrees| (degrees - ((degrees + ROUNDER) - ROUNDER)).abs() > 1e-9) {
        Some(degrees) => (degrees as i32 as f32).copysign(degrees as f32),
        None => (slowly(y, x) * 180.0 / PI).trunc() as f32,
    }
}

#[cold]
#[inline(never)]
fn slowly(y: f64, x: f64) -> f64 {
    libm::atan2(y, x)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::rounded::tests::{is_close, pairs, same};

    #[test]
    fn angles_round_as_libm_does() {
        for (y, x) in pairs().map(|(y, x)| (f64::from(y), f64::from(x))) {
            let truth = libm::atan2(y, x);
            assert!(estimate(y, x).is_none_or(|angle| is_close(angle, truth)), "{y:e} {x:e}");
            assert!(same(atan2(y, x), truth), "{y:e} {x:e}");
            assert!(same(whole_degrees(y, x), (truth * 180.0 / PI).trunc()), "{y:e} {x:e}");
        }
    }
}
