//! Sines and cosines of floats, worked out in 64 bits as FTE does.

#[inline]
pub(super) fn sin(x: f32) -> f32 {
    libm::sin(x.into()) as f32
}

#[inline]
pub(super) fn cos(x: f32) -> f32 {
    libm::cos(x.into()) as f32
}

#[inline]
pub(super) fn sin_cos(x: f32) -> (f32, f32) {
    (sin(x), cos(x))
}

#[inline]
pub(super) fn atan2(y: f64, x: f64) -> f32 {
    libm::atan2(y, x) as f32
}
