//! [`Timeline`]: a game that can be taken to the start of any frame.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::session::{Checkpoint, Extras, Rig, Session};
use crate::{Launch, Need, Result};

/// A step back replays at most three of these: to its own frame, to look before that, and to what it found.
const INTERVAL: Duration = Duration::from_secs(3);
/// While clients sign on, the clock stands still.
const MAX_FRAMES_APART: u64 = 1024;
const MAX_CHECKPOINTS: usize = 256;
pub(super) const NEED: Need = Need { players: 1, is_trial: false };

pub(super) struct Timeline {
    launch: Box<Launch>,
    pub rig: Rig,
    /// `None` before the first frame, of which starting the game is a part.
    pub session: Option<Session>,
    /// By how many frames had been played.
    checkpoints: BTreeMap<u64, Checkpoint>,
    /// The start of the frame that is being stepped through.
    near: Option<Checkpoint>,
    /// Why the game could not start.
    refusal: Option<String>,
    /// How much game time has been played in all.
    pub played: Duration,
}

impl Timeline {
    pub(super) fn new(launch: Box<Launch>, rig: Rig) -> Self {
        let (checkpoints, near, refusal, played) = Default::default();
        Self { launch, rig, session: None, checkpoints, near, refusal, played }
    }

    /// How many frames lie before this point.
    pub(super) fn frames(&self) -> u64 {
        self.session.as_ref().map_or(self.refusal.is_some().into(), |it| it.frames)
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.session.as_ref().map_or(Duration::ZERO, |it| it.elapsed)
    }

    pub(super) fn failure(&mut self) -> Option<String> {
        self.session.as_mut().map_or(self.refusal.clone(), Session::failure)
    }

    /// Plays a frame, and gives whether there was one.
    pub(super) fn step(&mut self) -> Result<bool> {
        let session = match &mut self.session {
            Some(session) => session,
            None if self.refusal.is_some() => return Ok(false),
            None => match Session::start((self.launch)(NEED)?, self.rig.clone(), Extras::default())
            {
                Ok(session) => self.session.insert(session),
                Err(crate::Error::Game(error)) => {
                    self.refusal = Some(error.to_string());
                    return Ok(true);
                }
                Err(mistake) => return Err(mistake),
            },
        };
        let before = session.elapsed;
        let has_played = session.step()?;
        self.played += session.elapsed.saturating_sub(before);

        let last = self.checkpoints.range(..=session.frames).next_back().map(|it| it.1);
        let is_due = last.is_none_or(|it| {
            session.elapsed.saturating_sub(it.elapsed) >= INTERVAL
                || session.frames - it.frames >= MAX_FRAMES_APART
        });
        if is_due && !session.is_over {
            self.checkpoints.insert(session.frames, session.checkpoint()?);
            self.thin();
        }
        Ok(has_played)
    }

    /// Drops the checkpoint that is least missed: one with close neighbours, far from here.
    fn thin(&mut self) {
        if self.checkpoints.len() > MAX_CHECKPOINTS {
            let (frames, now) = (Vec::from_iter(self.checkpoints.keys().copied()), self.frames());
            let loss =
                |three: &&[u64]| ((three[2] - three[0]) << 20) / (three[1].abs_diff(now) + 1);
            frames.windows(3).min_by_key(loss).map(|three| self.checkpoints.remove(&three[1]));
        }
    }

    /// The frame of the last checkpoint that `is_early` accepts, or else the start.
    pub(super) fn last_checkpoint(&self, is_early: impl Fn(&Checkpoint) -> bool) -> u64 {
        self.checkpoints.values().rev().find(|it| is_early(it)).map_or(0, |it| it.frames)
    }

    /// Goes to where so many frames have been played, or as near before that as needs no playing.
    pub(super) fn approach(&mut self, frames: u64) -> Result<()> {
        let kept = self.checkpoints.range(..=frames).next_back().map(|it| it.1);
        let best = kept
            .into_iter()
            .chain(self.near.as_ref().filter(|it| it.frames <= frames))
            .max_by_key(|it| it.frames);
        let start = best.map_or(0, |it| it.frames);
        if (start..=frames).contains(&self.frames()) {
            return Ok(());
        }
        self.refusal = None;
        match (best, &mut self.session) {
            (None, session) => *session = None,
            (Some(best), Some(session)) => session.rewind(best)?,
            (Some(best), None) => {
                let session =
                    Session::start((self.launch)(NEED)?, self.rig.clone(), Extras::default())?;
                self.session.insert(session).rewind(best)?;
            }
        }
        Ok(())
    }

    /// Makes it quick to come back here.
    pub(super) fn mark(&mut self) -> Result<()> {
        let is_new = |it: &&Session| {
            !it.is_over && self.near.as_ref().is_none_or(|near| near.frames != it.frames)
        };
        if let Some(session) = self.session.as_ref().filter(is_new) {
            self.near = Some(session.checkpoint()?);
        }
        Ok(())
    }
}
