//! Boxes, planes, and the position and rotation of a model.

use glam::{Vec3, Vec3A, vec3};

/// A box whose sides follow the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// The lowest corner.
    pub mins: Vec3,
    /// The highest corner.
    pub maxs: Vec3,
}

impl Bounds {
    /// The box of no size at the origin.
    pub const POINT: Self = Self::new(Vec3::ZERO, Vec3::ZERO);

    /// Inside out, so that the box [`around`](Self::around) it and another is the other.
    pub(crate) const NOTHING: Self = Self::new(Vec3::MAX, Vec3::MIN);

    /// The box between two corners.
    #[inline]
    pub const fn new(mins: Vec3, maxs: Vec3) -> Self {
        Self { mins, maxs }
    }

    /// The length of each side.
    #[inline]
    pub fn size(self) -> Vec3 {
        self.maxs - self.mins
    }

    /// The same box at an offset.
    #[inline]
    #[must_use]
    pub fn moved(self, offset: Vec3) -> Self {
        Self::new(self.mins + offset, self.maxs + offset)
    }

    /// The box with each face pushed outwards.
    #[inline]
    #[must_use]
    pub fn grown(self, margin: f32) -> Self {
        Self::new(self.mins - margin, self.maxs + margin)
    }

    #[inline]
    pub(crate) fn around(self, other: Self) -> Self {
        Self::new(self.mins.min(other.mins), self.maxs.max(other.maxs))
    }

    /// Whether no axis separates the boxes. Faces that meet touch, and a NaN separates nothing.
    #[inline]
    pub fn touches(self, other: Self) -> bool {
        !(self.mins.cmpgt(other.maxs) | self.maxs.cmplt(other.mins)).any()
    }
}

/// The points whose dot product with `normal` is `dist`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Plane {
    /// The unit vector that points to the front.
    pub normal: Vec3,
    /// The distance from the origin along the normal.
    pub dist: f32,
}

impl Plane {
    /// The plane with this normal at this distance.
    #[inline]
    pub const fn new(normal: Vec3, dist: f32) -> Self {
        Self { normal, dist }
    }

    /// How far in front of the plane a point lies.
    #[inline]
    pub fn distance_to(self, point: Vec3) -> f32 {
        self.normal.dot(point) - self.dist
    }
}

/// Where a model stands and how it is turned.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placement {
    pub(crate) origin: Vec3,
    pub(crate) rotation: Option<Rotation>,
}

impl Placement {
    /// At the origin and not turned, as the world is.
    pub const IDENTITY: Self = Self { origin: Vec3::ZERO, rotation: None };

    /// At `origin`, turned by Quake's pitch, yaw and roll in degrees.
    #[inline]
    pub fn new(origin: Vec3, angles: Vec3) -> Self {
        Self { origin, rotation: (angles != Vec3::ZERO).then(|| Rotation::new(angles)) }
    }

    #[inline]
    pub(crate) fn turned_to_model(&self, point: Vec3A) -> Vec3A {
        self.rotation.as_ref().map_or(point, |turn| turn.to_model(point.into()).into())
    }
}

/// A model's axes in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rotation {
    forward: Vec3,
    left: Vec3,
    up: Vec3,
}

impl Rotation {
    fn new(angles: Vec3) -> Self {
        let [(sp, cp), (sy, cy), (sr, cr)] = angles.to_array().map(|degrees| {
            let radians = (f64::from(degrees) * (std::f64::consts::TAU / 360.0)) as f32;
            let (sin, cos) = libm::sincos(radians.into());
            (sin as f32, cos as f32)
        });
        Self {
            forward: vec3(cp * cy, cp * sy, -sp),
            left: -vec3(cr * sy - sr * sp * cy, -sr * sp * sy - cr * cy, -sr * cp),
            up: vec3(cr * sp * cy + sr * sy, cr * sp * sy - sr * cy, cr * cp),
        }
    }

    #[cold]
    pub(crate) fn to_model(self, point: Vec3) -> Vec3 {
        vec3(point.dot(self.forward), point.dot(self.left), point.dot(self.up))
    }

    #[cold]
    pub(crate) fn to_world(self, direction: Vec3) -> Vec3 {
        // The axes are not quite of unit length, and FTE corrects for it in 64 bits.
        let scale = 1.0 / f64::from(self.forward.length_squared());
        let [forward, left, up] =
            [self.forward, self.left, self.up].map(|axis| (axis.as_dvec3() * scale).as_vec3());
        forward * direction.x + left * direction.y + up * direction.z
    }
}
