//! [`Visibility`]: one map's answers to where a point is, and what is seen and heard from there.

use std::fmt;
use std::ops::ControlFlow;

use glam::Vec3;

use crate::cache::RowCache;
use crate::error::{Error, Item, check_count};
use crate::input::{ClusterId, ClusterRows, Leaf, LeafId, LeafRows, Node, Plane};
use crate::leeway::Leeway;
use crate::limits::{MAX_JOINED_BYTES, MAX_LEAVES};
use crate::occluder::Occluder;
use crate::rows::Rows;
use crate::sets::{Row, TouchedLeaves};
use crate::tree::Tree;

/// The client moves the eye a little, for bobbing and smoothing, without telling the server.
const FAT_RADIUS: f32 = 8.0;

/// When a map gets a PHS: the console variable `sv_calcphs`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PhsPolicy {
    /// 0: no map does.
    Never,
    /// 1: every map does.
    Always,
    /// 2: unless the game is single player, or a table of all its rows would reach 1 MB.
    #[default]
    Automatic,
}

impl PhsPolicy {
    /// The policy for a value of `sv_calcphs`. Values that name none count as 1.
    pub const fn from_cvar(value: i32) -> Self {
        match value {
            0 => Self::Never,
            2 => Self::Automatic,
            _ => Self::Always,
        }
    }
}

/// What one viewer last saw on one map, for [`Visibility::fat_pvs_of`].
#[derive(Debug, Clone, Default)]
pub struct Eye {
    leeway: Leeway,
    row: Vec<u64>,
}

/// One map's tree and visibility data.
///
/// Rows are unpacked when first asked for, into at most 8 MB for the PVS and as much for the PHS,
/// which is why the methods that return one take `&mut self`. None of them allocates.
#[derive(Clone)]
pub struct Visibility {
    tree: Tree,
    /// By leaf: its cluster, or `None` if it is solid.
    open_clusters: Vec<Option<ClusterId>>,
    rows: Rows,
    pvs: RowCache,
    phs: Option<RowCache>,
    everything: Vec<u64>,
    fat: Vec<u64>,
}

impl Visibility {
    /// A Quake or Half-Life map, with a row for each leaf. It starts with no PHS.
    ///
    /// # Errors
    ///
    /// If the nodes are not a tree, an index is out of range, a row is cut, or a limit is passed.
    pub fn from_leaves(
        planes: &[Plane],
        nodes: &[Node],
        leaves: &[Leaf],
        rows: LeafRows<'_>,
    ) -> Result<Self, Error> {
        check_count(Item::Leaf, leaves.len(), MAX_LEAVES)?;
        let tree = Tree::new(planes, nodes, leaves.len())?;
        // The leaves of doors and lifts follow the world's, and have no bit in a row.
        let stated = (rows.visible_leaves as usize).min(leaves.len().saturating_sub(1));
        let clusters = tree.leaves().map(|leaf| leaf.0 as usize).fold(stated, usize::max);
        let open_clusters = (0u32..)
            .zip(&leaves[..=clusters])
            .map(|(number, leaf)| number.checked_sub(1).filter(|_| !leaf.solid).map(ClusterId))
            .collect();
        Ok(Self::new(tree, open_clusters, Rows::per_leaf(leaves, rows, clusters)?))
    }

    /// A Quake III map, with a row for each cluster. `leaves` gives each leaf's cluster, or `None`
    /// for a solid leaf. It starts with no PHS.
    ///
    /// # Errors
    ///
    /// If the nodes are not a tree, an index is out of range, a row is cut, or a limit is passed.
    pub fn from_clusters(
        planes: &[Plane],
        nodes: &[Node],
        leaves: &[Option<ClusterId>],
        rows: ClusterRows<'_>,
    ) -> Result<Self, Error> {
        check_count(Item::Leaf, leaves.len(), MAX_LEAVES)?;
        let tree = Tree::new(planes, nodes, leaves.len())?;
        let mut clusters = rows.clusters as usize;
        for LeafId(leaf) in tree.leaves() {
            let Some(ClusterId(cluster)) = leaves[leaf as usize] else { continue };
            if rows.clusters != 0 && cluster >= rows.clusters {
                return Err(Error::BadCluster { leaf, cluster, count: rows.clusters });
            }
            clusters = clusters.max((cluster as usize).saturating_add(1));
        }
        check_count(Item::Cluster, clusters, MAX_LEAVES)?;
        let open = leaves.iter().map(|leaf| leaf.filter(|it| (it.0 as usize) < clusters)).collect();
        Ok(Self::new(tree, open, Rows::per_cluster(rows, clusters)?))
    }

    fn new(tree: Tree, open_clusters: Vec<Option<ClusterId>>, rows: Rows) -> Self {
        let fat = vec![0; rows.words()];
        let mut everything = fat.clone();
        rows.fill_from(0, &mut everything);
        let pvs = RowCache::new(rows.clusters(), rows.words());
        Self { tree, open_clusters, rows, pvs, phs: None, everything, fat }
    }

    /// Decides whether the map has a PHS. A game is single player with neither `deathmatch` nor `coop`.
    pub fn apply_phs_policy(&mut self, policy: PhsPolicy, single_player: bool) {
        // Rows are made on demand here, but games can tell whether FTE would have built its table.
        let clusters = self.cluster_count();
        let table_bytes = clusters as u64 * clusters.div_ceil(32) as u64 * 4;
        let wanted = match policy {
            PhsPolicy::Never => false,
            PhsPolicy::Always => true,
            PhsPolicy::Automatic => !single_player && table_bytes < 1 << 20,
        };
        self.phs = wanted.then(|| RowCache::new(clusters, self.rows.words()));
    }

    /// Whether the map has a PHS.
    pub fn has_phs(&self) -> bool {
        self.phs.is_some()
    }

    /// The bits in a row.
    pub fn cluster_count(&self) -> usize {
        self.rows.clusters()
    }

    /// The leaf that holds `point`. A point on a plane is behind it on a Quake map, and in front
    /// of it on a Quake III map.
    pub fn leaf_at(&self, point: Vec3) -> LeafId {
        match self.rows.is_per_leaf() {
            true => self.tree.leaf_at(point, |height| height > 0.0),
            false => self.tree.leaf_at(point, |height| height >= 0.0),
        }
    }

    /// The bit that stands for `leaf` in a row. Leaf 0 of a Quake map has none, nor has a solid leaf
    /// of a Quake III map, nor a leaf that is not the world's.
    pub fn cluster_of(&self, leaf: LeafId) -> Option<ClusterId> {
        let open = *self.open_clusters.get(leaf.0 as usize)?;
        if self.rows.is_per_leaf() { leaf.0.checked_sub(1).map(ClusterId) } else { open }
    }

    /// Where a line ends, or a hair before it first enters a solid leaf. Glass, grates and whatever
    /// else the map's tree does not count as solid let it through.
    #[doc(alias = "TraceLineOfSight")]
    pub fn line_of_sight(&self, start: Vec3, end: Vec3) -> Vec3 {
        match self.tree.first_stop(start, end, |leaf| self.cluster_of(leaf).is_none()) {
            Some(share) => start.lerp(end, share).move_towards(start, 0.125),
            None => end,
        }
    }

    /// The solid around a point. `None` if the point is in the open, or that solid has no simple
    /// shape.
    pub fn occluder_at(&self, point: Vec3) -> Option<Occluder> {
        let (leaf, cell) = self.tree.cell_at(point)?;
        self.cluster_of(leaf).is_none().then_some(cell)
    }

    /// Replaces `touched` with the leaves that the box from `min` to `max` reaches.
    pub fn link(&self, min: Vec3, max: Vec3, touched: &mut TouchedLeaves) {
        self.link_with_leeway(min, max, touched);
    }

    /// As [`link`](Self::link), and gives how far the box can move with no change to `touched`.
    pub fn link_with_leeway(&self, min: Vec3, max: Vec3, touched: &mut TouchedLeaves) -> Leeway {
        touched.clear();
        let shares_clusters = !self.rows.is_per_leaf();
        self.tree.walk_box(min, max, |leaf| {
            let Some(cluster) = self.open_clusters[leaf.0 as usize] else {
                return ControlFlow::Continue(());
            };
            let listed =
                shares_clusters && touched.clusters().is_some_and(|it| it.contains(&cluster.0));
            if listed || touched.push(cluster) {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })
    }

    /// Cuts a convex polygon along the leaves, and visits each piece that is not in solid, with its
    /// cluster. That is how to draw a row.
    ///
    /// Each corner that meets a node or a leaf uses up one of `steps`, and cutting stops when none is
    /// left. One allowance for all of a map's polygons bounds the work however deep its tree is.
    pub fn cut(
        &self,
        polygon: &[Vec3],
        steps: &mut usize,
        mut visit: impl FnMut(ClusterId, &[Vec3]),
    ) {
        self.tree.cut(polygon, steps, |leaf, piece| {
            self.open_clusters[leaf.0 as usize].into_iter().for_each(|it| visit(it, piece));
        });
    }

    /// What may be seen from `leaf`. A leaf with no row or no cluster sees everything.
    pub fn pvs(&mut self, leaf: LeafId) -> Row<'_> {
        Row(match self.cluster_of(leaf) {
            Some(cluster) => self.pvs.row(cluster, |row| _ = self.rows.add_row(cluster, row)),
            None => &self.everything,
        })
    }

    /// The test behind `checkpvs`: whether the PVS of the leaf at `eye` reaches an entity. On a
    /// Quake III map nothing is seen from a solid leaf.
    pub fn sees(&mut self, eye: Vec3, touched: &TouchedLeaves) -> bool {
        let leaf = self.leaf_at(eye);
        (self.rows.is_per_leaf() || self.cluster_of(leaf).is_some())
            && self.pvs(leaf).reaches(touched)
    }

    /// What may be seen from any leaf that is not solid within 8 units of `point`. Deep in solid
    /// that is nothing. Where their rows come to more than 128 MiB, it is everything.
    #[doc(alias = "SV_FatPVS")]
    pub fn fat_pvs(&mut self, point: Vec3) -> Row<'_> {
        self.join_near(point);
        Row(&self.fat)
    }

    /// As [`fat_pvs`](Self::fat_pvs), with no work while an eye stays among the same leaves.
    pub fn fat_pvs_of<'a>(&mut self, eye: &'a mut Eye, point: Vec3) -> Row<'a> {
        if !eye.leeway.holds(point, point) {
            eye.leeway = self.join_near(point);
            eye.row.clone_from(&self.fat);
        }
        Row(&eye.row)
    }

    fn join_near(&mut self, point: Vec3) -> Leeway {
        self.fat.fill(0);
        let (mut joined, most) = (0, self.rows.most_joined());
        let leeway = self.tree.walk_near(point, FAT_RADIUS, |leaf| {
            if let Some(cluster) = self.open_clusters[leaf.0 as usize] {
                joined += 1;
                if joined > most {
                    return ControlFlow::Break(());
                }
                let row = self.pvs.row(cluster, |row| _ = self.rows.add_row(cluster, row));
                self.fat.iter_mut().zip(row).for_each(|(word, added)| *word |= added);
            }
            ControlFlow::Continue(())
        });
        if joined > most {
            self.fat.copy_from_slice(&self.everything);
        }
        leeway
    }

    /// What may be heard from `leaf`: all that it sees, and all that is seen from there. With no
    /// PHS, from a leaf with no row or no cluster, and from one that sees more than 128 MiB of stored
    /// rows, that is everything.
    pub fn phs(&mut self, leaf: LeafId) -> Row<'_> {
        let cluster = self.cluster_of(leaf).filter(|&cluster| self.rows.has_row(cluster));
        let (Some(cluster), Some(phs)) = (cluster, &mut self.phs) else {
            return Row(&self.everything);
        };
        Row(phs.row(cluster, |heard| {
            let seen = self.pvs.row(cluster, |row| _ = self.rows.add_row(cluster, row));
            heard.copy_from_slice(seen);
            let mut joined = 0;
            for other in Row(seen).clusters() {
                joined += self.rows.add_row(other, heard);
                if joined > MAX_JOINED_BYTES {
                    return heard.copy_from_slice(&self.everything);
                }
            }
        }))
    }

    /// The test behind `PVSF_USEPHS`: whether `source` is in the PHS of `listener`. It is always true
    /// with no PHS, on a map of clusters, and with either point in leaf 0.
    pub fn can_hear(&mut self, listener: Vec3, source: Vec3) -> bool {
        if !self.has_phs() || !self.rows.is_per_leaf() {
            return true;
        }
        let source = self.cluster_of(self.leaf_at(source));
        source.is_none_or(|source| self.phs(self.leaf_at(listener)).contains(source))
    }
}

impl fmt::Debug for Visibility {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Visibility")
            .field("clusters", &self.cluster_count())
            .field("has_phs", &self.has_phs())
            .finish_non_exhaustive()
    }
}
