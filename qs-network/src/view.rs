//! The rules of sight: whether a viewer may see an entity, and if not, why.

use glam::Vec3;

use crate::game::{Effects, EntityId, Facts, Leaves, Program, PvsFlags, Sight, ViewerId};
use crate::verdict::{Grounds, Reason, Verdict};

/// A `tag_entity` chain is followed no further, so that a loop ends.
pub(crate) const MAX_TAG_LINKS: usize = 10;

/// Where the rules read from: the game itself, or delivery's packed copy of it.
pub(crate) trait Scene {
    fn facts(&self, entity: EntityId) -> Facts;
    fn leaves(&self, entity: EntityId) -> Leaves<'_>;
    fn can_hear(&mut self, listener: EntityId, source: EntityId) -> bool;
    fn has_line_of_sight(&mut self, viewer: ViewerId, entity: EntityId) -> bool;
}

/// Whether one entity's origin is in the PHS of another's.
pub(crate) fn can_hear<G: Program + Sight>(
    game: &mut G,
    listener: EntityId,
    source: EntityId,
) -> bool {
    Some(listener) <= game.last_entity()
        && game.can_hear(game.origin(listener), game.origin(source))
}

/// The game itself. Slots that it has never had read as free and never linked.
pub(crate) struct LiveScene<'a, G>(pub &'a mut G);

impl<G: Program + Sight> Scene for LiveScene<'_, G> {
    #[inline]
    fn facts(&self, entity: EntityId) -> Facts {
        if Some(entity) <= self.0.last_entity() { self.0.facts(entity) } else { Facts::FREE }
    }

    #[inline]
    fn leaves(&self, entity: EntityId) -> Leaves<'_> {
        let exists = Some(entity) <= self.0.last_entity();
        if exists { self.0.leaves(entity) } else { Leaves::Touching(&[]) }
    }

    fn can_hear(&mut self, listener: EntityId, source: EntityId) -> bool {
        can_hear(self.0, listener, source)
    }

    fn has_line_of_sight(&mut self, viewer: ViewerId, entity: EntityId) -> bool {
        self.0.has_line_of_sight(viewer, entity)
    }
}

/// A viewer's cameras and the leaves that they see, as they stood at one moment.
#[derive(Debug, Clone)]
pub struct View {
    viewer: ViewerId,
    view2: Option<EntityId>,
    pvs: Vec<u64>,
}

impl View {
    /// The view that `viewer` has now.
    pub fn new<G: Program + Sight>(game: &mut G, viewer: ViewerId) -> Self {
        let mut view = Self::blind(viewer);
        view.aim(game, viewer);
        view
    }

    /// Makes this the view that `viewer` has now, reusing its memory.
    pub fn aim<G: Program + Sight>(&mut self, game: &mut G, viewer: ViewerId) {
        let last = game.last_entity();
        self.viewer = viewer;
        self.view2 = None;
        self.pvs.clear();
        if Some(viewer.entity()) > last {
            return;
        }
        let viewpoint = game.viewpoint(viewer);
        self.look_from(game.origin(viewer.entity()) + viewpoint.view_offset, game);
        // A viewer that is its own `view2` already has a camera.
        self.view2 = viewpoint.view2.filter(|&it| it != viewer.entity() && Some(it) <= last);
        if let Some(view2) = self.view2 {
            self.look_from(game.origin(view2), game);
        }
    }

    /// Whether the viewer may see `entity`, by its fields as they stand.
    ///
    /// No callback runs. Delivery runs `customizeentityforclient` first, and asks only if it agrees.
    pub fn verdict<G: Program + Sight>(&self, game: &mut G, entity: EntityId) -> Verdict {
        self.explain(game, entity).map_or_else(Verdict::Hidden, |_| Verdict::Seen)
    }

    /// The rule behind a [`verdict`](Self::verdict), whichever way that goes.
    ///
    /// # Errors
    ///
    /// The viewer may not see the entity, for this reason.
    pub fn explain<G>(&self, game: &mut G, entity: EntityId) -> Result<Grounds, Reason>
    where
        G: Program + Sight,
    {
        self.judge(&mut LiveScene(game), entity)
    }

    pub(crate) fn blind(viewer: ViewerId) -> Self {
        Self { viewer, view2: None, pvs: Vec::new() }
    }

    pub(crate) fn view2(&self) -> Option<EntityId> {
        self.view2
    }

    /// The leaves that its cameras see, as [`Sight::fat_pvs`] gives them.
    pub fn pvs(&self) -> &[u64] {
        &self.pvs
    }

    fn look_from(&mut self, eye: Vec3, sight: &mut impl Sight) {
        let row = sight.fat_pvs(eye);
        self.pvs.resize(self.pvs.len().max(row.len()), 0);
        for (word, added) in self.pvs.iter_mut().zip(row) {
            *word |= added;
        }
    }

    #[inline]
    pub(crate) fn judge(
        &self,
        scene: &mut impl Scene,
        entity: EntityId,
    ) -> Result<Grounds, Reason> {
        let viewer = self.viewer.entity();
        let facts = scene.facts(entity);
        if !facts.live {
            return Err(Reason::Free);
        }
        let is_camera = entity == viewer || Some(entity) == self.view2;
        let grounds = match is_camera {
            true if entity == viewer => Grounds::Viewer,
            true => Grounds::View2,
            false => self.judge_place(scene, entity, &facts)?,
        };
        if facts.no_draw_to == Some(viewer) {
            return Err(Reason::NoDrawToClient);
        }
        if let Some(other) = facts.draw_only_to.filter(|&only| only != viewer) {
            return Err(Reason::DrawOnlyTo(other));
        }
        let dimensions = facts.dimension_seen | facts.dimension_ghost;
        if !is_camera && scene.facts(viewer).dimension_see & dimensions == 0 {
            return Err(Reason::OtherDimension);
        }
        // It comes last, since it costs most.
        let traced = match grounds {
            Grounds::InPvs if facts.is_traced => entity,
            Grounds::AttachedInPvs(end)
                if scene.facts(end).is_traced && Some(end) != self.view2 =>
            {
                end
            }
            _ => return Ok(grounds),
        };
        require(scene.has_line_of_sight(self.viewer, traced), grounds, Reason::BehindWall(traced))
    }

    #[inline]
    fn judge_place(
        &self,
        scene: &mut impl Scene,
        entity: EntityId,
        facts: &Facts,
    ) -> Result<Grounds, Reason> {
        let viewer = self.viewer.entity();
        if let Some(owner) = facts.view_model_for {
            return require(owner == viewer, Grounds::ViewModel, Reason::ViewModelOf(owner));
        }
        let mode = facts.pvs_flags.mode();
        if facts.effects.contains(Effects::NO_DEPTH_TEST) {
            return Ok(Grounds::NoDepthTest);
        } else if mode == PvsFlags::IGNORE_PVS {
            return Ok(Grounds::IgnorePvs);
        } else if mode == PvsFlags::USE_PHS {
            return require(scene.can_hear(viewer, entity), Grounds::InPhs, Reason::OutsidePhs);
        }
        match facts.tag_entity {
            Some(parent) => self.judge_attachment(scene, parent),
            None => require(self.touches(scene.leaves(entity)), Grounds::InPvs, Reason::OutsidePvs),
        }
    }

    /// An attached entity is where the end of its chain is, whatever that end's own flags say.
    fn judge_attachment(&self, scene: &impl Scene, parent: EntityId) -> Result<Grounds, Reason> {
        let viewer = self.viewer.entity();
        let chain = std::iter::successors(Some(parent), |&link| scene.facts(link).tag_entity);
        let end = chain.take(MAX_TAG_LINKS).last().unwrap_or(parent);
        if end == viewer {
            return Ok(Grounds::AttachedToViewer);
        }
        match scene.facts(end).view_model_for {
            Some(owner) => require(
                owner == viewer,
                Grounds::AttachedToViewModel(end),
                Reason::AttachedToViewModel(end),
            ),
            None => require(
                self.touches(scene.leaves(end)),
                Grounds::AttachedInPvs(end),
                Reason::AttachedOutsidePvs(end),
            ),
        }
    }

    #[inline]
    fn touches(&self, leaves: Leaves<'_>) -> bool {
        match leaves {
            Leaves::Touching(leaves) => leaves.len() > Leaves::MAX || self.sees_any(leaves),
            Leaves::Everywhere => true,
        }
    }

    /// It tests them all, since a branch on the answer would be hard to predict.
    #[inline]
    pub(crate) fn sees_any(&self, leaves: &[u32]) -> bool {
        let bit =
            |leaf: u32| self.pvs.get(leaf as usize / 64).map_or(0, |word| word >> (leaf % 64));
        leaves.iter().fold(0, |any, &leaf| any | bit(leaf)) & 1 != 0
    }
}

/// Whether no rule but the PVS can hide or show an entity, to a viewer who
/// [sees the usual dimensions](sees_usual_dimensions) and does not have it as a camera.
#[inline]
pub(crate) fn rests_on_leaves(facts: &Facts) -> bool {
    let usual = Facts {
        sends: facts.sends,
        customizes: facts.customizes,
        pvs_flags: facts.pvs_flags & PvsFlags::NO_REMOVE,
        dimension_see: facts.dimension_see,
        ..Facts::LIVE
    };
    *facts == usual
}

#[inline]
pub(crate) fn sees_usual_dimensions(viewer: &Facts) -> bool {
    viewer.dimension_see & Facts::LIVE.dimension_seen != 0
}

/// Whether an entity's verdict can rest on more than its own facts and leaves, the view, and the
/// viewer's `dimension_see`. Such a verdict cannot be remembered from one packet to the next.
#[inline]
pub(crate) fn depends_on_others(facts: &Facts) -> bool {
    facts.is_traced || facts.tag_entity.is_some() || facts.pvs_flags.mode() == PvsFlags::USE_PHS
}

#[inline]
fn require(holds: bool, grounds: Grounds, otherwise: Reason) -> Result<Grounds, Reason> {
    if holds { Ok(grounds) } else { Err(otherwise) }
}
