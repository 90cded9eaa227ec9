//! How a debugger gets from one stop to the next.
//!
//! A game cannot be held in the middle of a frame. So a stop is a copy of the machine, made on the way
//! through, and to go on from it is to play that frame again from its start.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::hunt::{Found, Goal, Tick};
use super::{Debugger, Direction, Reason, Step, Stop};
use crate::{Error, Result};

const WHOLE: (Tick, Tick) = (Tick::START, Tick::END);
const ANY_LINE: Goal = Goal { step: Step::Into, direction: Direction::Forward, from: None };

/// How closely frames are played.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    /// Nothing is looked for.
    Blind,
    /// As fast as will still tell whether a frame has a stop.
    Scanning,
    /// Each statement is counted.
    Exact,
}

impl Debugger {
    fn set_pace(&mut self, pace: Pace) {
        let mut hunt = self.hunt.lock();
        let traces =
            pace == Pace::Exact || pace == Pace::Scanning && hunt.needs_statements(self.breaks);
        let wanted = (traces, pace != Pace::Blind && self.breaks);
        if (hunt.traces, hunt.breaks) != wanted {
            (hunt.traces, hunt.breaks) = wanted;
            drop(hunt);
            self.timeline.session.iter_mut().for_each(|it| it.prepare());
        }
    }

    /// Plays a frame. `None` if there is none.
    fn play(&mut self, window: (Tick, Tick)) -> Result<Option<Option<Found>>> {
        let frame = self.timeline.frames();
        self.hunt.lock().start_frame(window);
        let has_played = self.timeline.step()?;
        self.console.note(frame, std::mem::take(&mut self.timeline.rig.shown.lock()));
        Ok(has_played.then(|| self.hunt.lock().found.take()))
    }

    /// Goes to the start of a frame.
    fn seek(&mut self, frame: u64) -> Result<()> {
        self.set_pace(Pace::Blind);
        self.timeline.approach(frame)?;
        while self.timeline.frames() < frame && self.play((Tick::END, Tick::END))?.is_some() {}
        Ok(())
    }

    /// Plays one frame exactly, for the first or the last stop within a window of it.
    fn search(
        &mut self,
        frame: u64,
        window: (Tick, Tick),
        wants_last: bool,
        captures: bool,
    ) -> Result<Option<Found>> {
        self.seek(frame)?;
        self.timeline.mark()?;
        self.set_pace(Pace::Exact);
        self.want(wants_last, captures);
        Ok(self.play(window)?.flatten())
    }

    fn want(&self, wants_last: bool, captures: bool) {
        let mut hunt = self.hunt.lock();
        (hunt.wants_last, hunt.captures) = (wants_last, captures);
    }

    fn aim(&mut self, goal: Option<Goal>, breaks: bool) {
        self.set_pace(Pace::Blind);
        (self.hunt.lock().goal, self.breaks) = (goal, breaks);
        self.interruption.store(false, Ordering::Relaxed);
    }

    pub(super) fn travel(&mut self, direction: Direction, step: Option<Step>) -> Result<()> {
        self.aim(step.map(|step| Goal { step, direction, from: self.depth }), true);
        match direction {
            Direction::Forward => self.go_forward(self.position),
            Direction::Backward => self.go_backward(),
        }
    }

    pub(super) fn travel_to(&mut self, time: Duration) -> Result<()> {
        self.aim(Some(ANY_LINE), false);
        self.seek(self.timeline.last_checkpoint(|it| it.elapsed < time))?;
        // A frame is known by its end, so the one that is wanted is the one that passes the time.
        let mut frame = 0;
        while self.timeline.elapsed() < time && !self.interruption.load(Ordering::Relaxed) {
            frame = self.timeline.frames();
            self.console.show_until(frame, 0);
            if self.play((Tick::END, Tick::END))?.is_none() {
                return self.arrive_at_end();
            }
        }
        self.go_forward((frame, Tick::START))
    }

    fn go_forward(&mut self, (mut frame, after): (u64, Tick)) -> Result<()> {
        let mut found = self.search(frame, (after, Tick::END), false, true)?;
        while found.is_none() {
            frame = self.timeline.frames();
            self.console.show_until(frame, 0);
            if self.interruption.swap(false, Ordering::Relaxed) {
                return self.pause(frame);
            }
            self.set_pace(Pace::Scanning);
            self.want(false, true);
            let Some(hit) = self.play(WHOLE)? else { return self.arrive_at_end() };
            found = match hit {
                Some(hit) if hit.capture.is_none() => self.search(frame, WHOLE, false, true)?,
                hit => hit,
            };
        }
        found.map_or(Ok(()), |it| self.arrive(frame, it))
    }

    fn go_backward(&mut self) -> Result<()> {
        let (mut frame, mut before) = self.position;
        // The frames before `frame` that are known to have a stop.
        let (mut hits, mut scanned_from) = (Vec::new(), frame);
        loop {
            if before > Tick::START
                && let Some(Found { tick, .. }) =
                    self.search(frame, (Tick::START, before), true, false)?
            {
                let just_before =
                    if tick.1 > 0 { Tick(tick.0, tick.1 - 1) } else { Tick(tick.0 - 1, u32::MAX) };
                if let Some(found) = self.search(frame, (just_before, Tick::END), false, true)? {
                    return self.arrive(frame, found);
                }
            }
            while hits.is_empty() {
                if scanned_from == 0 {
                    return self.arrive_at_start();
                } else if self.interruption.swap(false, Ordering::Relaxed) {
                    return self.pause(scanned_from);
                }
                let end = scanned_from;
                // A step nearly always ends in the frame before, and it is slow to count statements.
                let is_near = self.hunt.lock().goal.is_some() && end == self.position.0;
                scanned_from = if is_near {
                    end - 1
                } else {
                    self.timeline.last_checkpoint(|it| it.frames < end)
                };
                hits = self.scan(scanned_from..end)?;
            }
            (frame, before) = (hits.pop().unwrap_or_default(), Tick::END);
        }
    }

    /// Those among some frames that have a stop.
    fn scan(&mut self, frames: std::ops::Range<u64>) -> Result<Vec<u64>> {
        self.seek(frames.start)?;
        self.timeline.mark()?;
        self.set_pace(Pace::Scanning);
        self.want(true, false);
        let mut hits = Vec::new();
        for frame in frames {
            hits.extend(self.play(WHOLE)?.flatten().map(|_| frame));
        }
        Ok(hits)
    }

    fn pause(&mut self, frame: u64) -> Result<()> {
        self.aim(Some(ANY_LINE), false);
        self.go_forward((frame, Tick::START))?;
        if self.stop.reason == Reason::Step {
            self.stop.reason = Reason::Pause;
        }
        Ok(())
    }

    fn arrive(
        &mut self,
        frame: u64,
        Found { tick, side, depth, reason, capture }: Found,
    ) -> Result<()> {
        let (machine, calls) = capture.transpose().map_err(|it| Error::Game(it.into()))?.unzip();
        self.console.show_until(frame, tick.0);
        (self.position, self.depth, self.machine) = ((frame, tick), Some((side, depth)), machine);
        let (seconds, calls) = (self.timeline.elapsed().as_secs_f64(), calls.unwrap_or_default());
        self.stop = Stop { reason, seconds, frame: frame + 1, side, calls };
        Ok(())
    }

    fn arrive_at_start(&mut self) -> Result<()> {
        self.seek(0)?;
        self.arrive_between(Reason::Start);
        Ok(())
    }

    fn arrive_at_end(&mut self) -> Result<()> {
        let error = self.timeline.failure();
        self.console.show_until(u64::MAX, 0);
        self.arrive_between(Reason::End { error });
        Ok(())
    }

    fn arrive_between(&mut self, reason: Reason) {
        let (frame, seconds) = (self.timeline.frames(), self.timeline.elapsed().as_secs_f64());
        (self.position, self.depth, self.machine) = ((frame, Tick::START), None, None);
        self.stop =
            Stop { reason, seconds, frame, side: self.names.first_side(), calls: Vec::new() };
    }
}
