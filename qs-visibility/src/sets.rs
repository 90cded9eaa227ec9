//! The two sets that a test of sight compares: what is seen, and what an entity touches.

use std::fmt;

use crate::input::ClusterId;

/// The clusters that are seen or heard from somewhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Row<'a>(pub(crate) &'a [u64]);

impl<'a> Row<'a> {
    /// Whether `cluster` is among them.
    #[inline]
    pub fn contains(self, cluster: ClusterId) -> bool {
        self.0.get(cluster.0 as usize / 64).is_some_and(|word| word >> (cluster.0 % 64) & 1 != 0)
    }

    /// The PVS test: whether an entity that touches these leaves may be seen.
    #[inline]
    pub fn reaches(self, touched: &TouchedLeaves) -> bool {
        touched.clusters().is_none_or(|all| all.iter().any(|&it| self.contains(ClusterId(it))))
    }

    /// The clusters, in order.
    pub fn clusters(self) -> impl Iterator<Item = ClusterId> + Clone + 'a {
        self.0.iter().zip((0..).step_by(64)).flat_map(|(&word, first)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests
                .take_while(|&rest| rest != 0)
                .map(move |rest| ClusterId(first + rest.trailing_zeros()))
        })
    }

    /// The bits: cluster `n` is bit `n % 64` of word `n / 64`. All of a map's rows are equally long.
    #[inline]
    pub fn words(self) -> &'a [u64] {
        self.0
    }
}

/// The leaves that an entity's box reached when it was linked, without the solid ones.
///
/// The default is that of an entity never linked, which fails every PVS test.
#[derive(Clone, Default)]
#[repr(C)] // The count shares a cache line with the first few clusters.
pub struct TouchedLeaves {
    /// Past `MAX` when there were too many to list.
    count: u32,
    clusters: [u32; Self::MAX],
}

impl TouchedLeaves {
    /// An entity that touches more than this many passes every PVS test.
    pub const MAX: usize = 32;

    /// The number of each leaf's [`ClusterId`], in no stated order, or `None` for more than
    /// [`MAX`](Self::MAX).
    #[inline]
    pub fn clusters(&self) -> Option<&[u32]> {
        self.clusters.get(..self.count as usize)
    }

    /// Makes this the set of an entity never linked.
    #[inline]
    pub fn clear(&mut self) {
        self.count = 0;
    }

    /// Returns false once there are too many to list.
    #[inline]
    pub(crate) fn push(&mut self, cluster: ClusterId) -> bool {
        let free = self.clusters.get_mut(self.count as usize);
        self.count += 1;
        free.map(|free| *free = cluster.0).is_some()
    }
}

impl PartialEq for TouchedLeaves {
    fn eq(&self, other: &Self) -> bool {
        self.clusters() == other.clusters()
    }
}

impl Eq for TouchedLeaves {}

impl fmt::Debug for TouchedLeaves {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.clusters() {
            Some(clusters) => write!(f, "TouchedLeaves({clusters:?})"),
            None => f.write_str("TouchedLeaves(too many)"),
        }
    }
}
