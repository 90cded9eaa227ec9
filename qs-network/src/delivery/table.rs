//! The packed copy of every slot's facts and leaves, and the sets derived from it.

use super::set::{self, Block, EntitySet};
use crate::game::{EntityId, Facts, Leaves, Program, PvsFlags, Sight};
use crate::view::{self, Scene};

/// Entities are indexed by region: a few neighbouring leaves, wrapping round on a large map. That
/// bounds the index, at the price of testing some entities that did not need it.
const REGIONS: usize = 256;
const LEAVES_PER_REGION: usize = 4;

/// An entity that touches no more leaves than this can be judged without its row.
const FEW_LEAVES: usize = 4;

/// The usual entity's facts, count and leaves all fit in the first cache line.
#[derive(Debug, Clone)]
#[repr(C, align(64))]
struct Row {
    facts: Facts,
    /// Past `Leaves::MAX` for an entity that is everywhere.
    leaf_count: u32,
    leaves: [u32; Leaves::MAX],
}

impl Row {
    const FREE: Self = Self { facts: Facts::FREE, leaf_count: 0, leaves: [0; Leaves::MAX] };

    #[inline]
    fn leaves(&self) -> Leaves<'_> {
        self.leaves.get(..self.leaf_count as usize).map_or(Leaves::Everywhere, Leaves::Touching)
    }

    fn regions(&self) -> impl Iterator<Item = usize> {
        let listed = self.leaves.get(..self.leaf_count as usize).unwrap_or_default();
        listed.iter().map(|&leaf| leaf as usize / LEAVES_PER_REGION % REGIONS)
    }
}

#[derive(Debug, Clone)]
pub(super) struct Table {
    /// By entity number.
    rows: Vec<Row>,
    /// Sets of entities, with only as many blocks as there are slots for.
    by_region: Vec<Vec<Block>>,
    /// The judged entities whose leaves fit in `few_leaves`, and whose verdict [rests on those](view::rests_on_leaves).
    pub plain: EntitySet,
    /// By entity number: its first leaves, filled up with repeats.
    few_leaves: Vec<[u16; FEW_LEAVES]>,
    pub live: EntitySet,
    /// Live, with a `SendEntity`.
    pub sending: EntitySet,
    /// The entities that get verdicts: the senders, and the drawn ones once a viewer is shown any.
    pub judged: EntitySet,
    judges_all: bool,
    /// Live, with a `customizeentityforclient`.
    pub customizing: EntitySet,
    /// Judged entities whose verdict cannot be kept, and so is given afresh for every packet.
    pub restless: EntitySet,
    pub no_remove: EntitySet,
}

impl Default for Table {
    fn default() -> Self {
        Self {
            rows: vec![Row::FREE],
            by_region: vec![Vec::new(); REGIONS],
            plain: EntitySet::default(),
            few_leaves: vec![[0; FEW_LEAVES]],
            live: EntitySet::default(),
            sending: EntitySet::default(),
            judged: EntitySet::default(),
            judges_all: false,
            customizing: EntitySet::default(),
            restless: EntitySet::default(),
            no_remove: EntitySet::default(),
        }
    }
}

impl Table {
    /// How many slots have a row, the world's included.
    #[inline]
    pub(super) fn slots(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn grow_to(&mut self, last: EntityId) {
        self.rows.resize(self.slots().max(last.index() + 1), Row::FREE);
        self.few_leaves.resize(self.rows.len(), [0; FEW_LEAVES]);
        let blocks = set::blocks(self.slots());
        if blocks > self.by_region[0].len() {
            self.by_region.iter_mut().for_each(|region| region.resize(blocks, 0));
        }
    }

    /// The leaves of a [plain](Self::plain) entity.
    #[inline]
    pub(super) fn few_leaves(&self, entity: EntityId) -> [u32; FEW_LEAVES] {
        self.few_leaves[entity.index()].map(u32::from)
    }

    #[inline]
    pub(super) fn facts(&self, entity: EntityId) -> Facts {
        self.rows.get(entity.index()).map_or(Facts::FREE, |row| row.facts)
    }

    /// Whether viewers keep this entity's verdict from one packet to the next.
    #[inline]
    pub(super) fn is_remembered(&self, entity: EntityId) -> bool {
        self.judged.contains(entity) && !self.restless.contains(entity)
    }

    /// From now on ordinary entities get verdicts too.
    pub(super) fn judge_every_entity(&mut self) {
        if !std::mem::replace(&mut self.judges_all, true) {
            for entity in (1..self.slots() as u32).filter_map(EntityId::new) {
                self.set_facts(entity, self.facts(entity));
            }
        }
    }

    pub(super) fn set_facts(&mut self, entity: EntityId, facts: Facts) {
        self.rows[entity.index()].facts = facts;
        let sends = facts.live && facts.sends;
        let customizes = facts.live && facts.customizes;
        let judged = sends || facts.live && facts.is_drawn && self.judges_all;
        self.judged.set(entity, judged);
        self.live.set(entity, facts.live);
        self.sending.set(entity, sends);
        self.customizing.set(entity, customizes);
        let stays_restless = customizes && self.restless.contains(entity);
        self.restless.set(entity, judged && (stays_restless || view::depends_on_others(&facts)));
        self.no_remove.set(entity, facts.pvs_flags.contains(PvsFlags::NO_REMOVE));
        self.classify(entity);
    }

    fn classify(&mut self, entity: EntityId) {
        let row = &self.rows[entity.index()];
        let listed = row.leaves.get(..row.leaf_count as usize).unwrap_or_default();
        let is_plain = (1..=FEW_LEAVES).contains(&listed.len())
            && listed.iter().all(|&leaf| leaf <= u16::MAX.into())
            && self.judged.contains(entity)
            && view::rests_on_leaves(&row.facts);
        self.plain.set(entity, is_plain);
        if is_plain {
            let leaf = |nth: usize| listed[nth.min(listed.len() - 1)] as u16;
            self.few_leaves[entity.index()] = std::array::from_fn(leaf);
        }
    }

    /// Returns whether they differ from the old ones.
    #[inline]
    pub(super) fn set_leaves(&mut self, entity: EntityId, leaves: Leaves<'_>) -> bool {
        let row = &mut self.rows[entity.index()];
        if row.leaves() == leaves {
            return false;
        }
        let (at, bit) = set::place(entity);
        row.regions().for_each(|region| self.by_region[region][at] &= !bit);
        match leaves {
            Leaves::Touching(listed) if listed.len() <= Leaves::MAX => {
                row.leaves[..listed.len()].copy_from_slice(listed);
                row.leaf_count = listed.len() as u32;
            }
            _ => row.leaf_count = u32::MAX,
        }
        row.regions().for_each(|region| self.by_region[region][at] |= bit);
        self.classify(entity);
        true
    }

    /// Adds to `out` at least the entities that touch a leaf that is in only one of two PVS rows.
    pub(super) fn add_entities_between(&self, old: &[u64], new: &[u64], out: &mut EntitySet) {
        let mut folded = [0; REGIONS * LEAVES_PER_REGION / 64];
        for row_index in 0..old.len().max(new.len()) {
            let word = |row: &[u64]| row.get(row_index).copied().unwrap_or(0);
            folded[row_index % folded.len()] |= word(old) ^ word(new);
        }
        for (index, mut leaves) in folded.into_iter().enumerate() {
            while leaves != 0 {
                let nth = leaves.trailing_zeros() as usize / LEAVES_PER_REGION;
                leaves &= !(((1 << LEAVES_PER_REGION) - 1) << (nth * LEAVES_PER_REGION));
                out.add_blocks(&self.by_region[index * 64 / LEAVES_PER_REGION + nth]);
            }
        }
    }
}

/// The table as the rules of sight read it. Origins alone still come from the game.
pub(super) struct PackedScene<'a, G>(pub &'a Table, pub &'a mut G);

impl<G: Program + Sight> Scene for PackedScene<'_, G> {
    #[inline]
    fn facts(&self, entity: EntityId) -> Facts {
        self.0.facts(entity)
    }

    #[inline]
    fn leaves(&self, entity: EntityId) -> Leaves<'_> {
        self.0.rows.get(entity.index()).map_or(Leaves::Touching(&[]), Row::leaves)
    }

    fn can_hear(&mut self, listener: EntityId, source: EntityId) -> bool {
        view::can_hear(self.1, listener, source)
    }

    fn has_line_of_sight(&mut self, viewer: crate::ViewerId, entity: EntityId) -> bool {
        self.1.has_line_of_sight(viewer, entity)
    }
}
