//! The hook that looks through a frame for a place to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use quakec_vm::{Call, Change, Error, Function, Hook, Machine, Trace, Vm};

use super::breakpoint::{Breakpoint, Target};
use super::{Direction, Reason, Step};
use crate::Side;
use crate::expression::Scene;

/// A moment within a frame: how many statements have begun, and what has happened since the last did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Tick(pub u64, pub u32);

impl Tick {
    pub(super) const START: Self = Self(0, 0);
    pub(super) const END: Self = Self(u64::MAX, 0);
}

/// A step, from a statement that is so many calls deep.
#[derive(Clone, Copy, Debug)]
pub(super) struct Goal {
    pub step: Step,
    pub direction: Direction,
    /// `None` before the first stop, and after the last.
    pub from: Option<(Side, usize)>,
}

/// What is looked for, and what has been found. The hooks of all machines share it.
#[derive(Default)]
pub(super) struct Hunt {
    pub breakpoints: Vec<Breakpoint>,
    pub goal: Option<Goal>,
    /// Whether breakpoints count.
    pub breaks: bool,
    /// Whether statements are counted. If not, a tick tells nothing.
    pub traces: bool,
    /// Only what lies between these counts.
    pub window: (Tick, Tick),
    /// Whether the last that is found counts, and not the first.
    pub wants_last: bool,
    /// Whether to keep the machine as it is at what is found.
    pub captures: bool,
    pub found: Option<Found>,
    pub statements: Arc<AtomicU64>,
    since_statement: u32,
}

pub(super) struct Found {
    pub tick: Tick,
    pub side: Side,
    pub depth: usize,
    pub reason: Reason,
    pub capture: Option<quakec_vm::Result<(Vm<()>, Vec<Call>)>>,
}

impl Hunt {
    pub(super) fn start_frame(&mut self, window: (Tick, Tick)) {
        (self.window, self.found, self.since_statement) = (window, None, 0);
        self.statements.store(0, Ordering::Relaxed);
    }

    pub(super) fn needs_statements(&self, breaks: bool) -> bool {
        self.goal.is_some()
            || breaks && self.breakpoints.iter().any(|it| !matches!(it.target, Target::Change(_)))
    }

    fn tick(&self) -> Tick {
        Tick(self.statements.load(Ordering::Relaxed), self.since_statement)
    }

    fn is_open(&self) -> bool {
        let (after, before) = self.window;
        (self.wants_last || self.found.is_none()) && after < self.tick() && self.tick() < before
    }

    fn active(&self) -> impl Iterator<Item = &Breakpoint> {
        self.breakpoints.iter().filter(|_| self.breaks)
    }
}

pub(super) struct Follower {
    side: Side,
    hunt: Arc<Mutex<Hunt>>,
    traces: bool,
    /// For each call in progress, its last statement and that one's line.
    calls: Vec<Option<(u32, Option<u32>)>>,
}

impl Follower {
    pub(super) fn attach(hunt: &Arc<Mutex<Hunt>>, side: Side, machine: &mut Machine) {
        let wanted = hunt.lock();
        machine.set_hook(Self {
            side,
            hunt: Arc::clone(hunt),
            traces: wanted.traces,
            calls: Vec::new(),
        });
        for breakpoint in wanted.active() {
            if let Target::Change(place) = &breakpoint.target {
                place.watch::<Self>(side, machine);
            }
        }
    }

    fn stop(&self, hunt: &mut Hunt, machine: &Machine, reason: Reason) {
        let capture = (hunt.captures && hunt.traces)
            .then(|| Ok((machine.copy()?, machine.calls().collect())));
        hunt.found = Some(Found {
            tick: hunt.tick(),
            side: self.side,
            depth: self.calls.len(),
            reason,
            capture,
        });
    }

    /// A condition that has no value does not hold.
    fn holds(&self, breakpoint: &Breakpoint, machine: &Machine) -> bool {
        breakpoint.condition.as_ref().is_none_or(|condition| {
            let locals = &machine.calls().next().map(|it| it.variables).unwrap_or_default();
            Scene { locals, ..Scene::within(self.side, machine) }
                .evaluate(condition)
                .is_ok_and(|it| it.is_true())
        })
    }

    fn reaches(
        &self,
        Goal { step, direction, from }: Goal,
        starts_line: bool,
        starts_call: bool,
    ) -> bool {
        let Some((side, from)) = from else { return starts_line };
        let depth = self.calls.len();
        side == self.side
            && match (step, direction) {
                (Step::Into, Direction::Forward) => starts_line || depth < from,
                (Step::Over, Direction::Forward) => {
                    starts_line && depth <= from.max(1) || depth < from
                }
                (Step::Into, Direction::Backward) => starts_line,
                (Step::Over, Direction::Backward) => starts_line && depth <= from.max(1),
                (Step::Out, _) => depth < from || depth == 1 && starts_call,
            }
    }
}

impl Hook for Follower {
    fn trace(&self) -> Trace {
        if self.traces { Trace::Statements } else { Trace::Off }
    }

    fn enter(&mut self, machine: &mut Machine, function: Function) {
        self.calls.push(None);
        let Some(builtin) = machine.function_info(function).filter(|it| it.builtin().is_some())
        else {
            return;
        };
        let hunt = &mut *self.hunt.lock();
        hunt.since_statement += 1;
        let hit = hunt
            .active()
            .find(|it| hunt.is_open() && it.target.is_start_of(builtin) && self.holds(it, machine));
        if let Some(id) = hit.map(|it| it.id) {
            self.stop(hunt, machine, Reason::Breakpoint { id });
            // The user is shown the call, and steps from there.
            hunt.found.iter_mut().for_each(|it| it.depth -= 1);
        }
    }

    fn leave(&mut self, _: &mut Machine, _: Function) {
        self.calls.pop();
    }

    fn statement(
        &mut self,
        machine: &mut Machine,
        function: Function,
        at: u32,
    ) -> quakec_vm::Result<()> {
        let Some((_, progs)) = machine.programs().nth(function.program().number().into()) else {
            return Ok(());
        };
        let line = progs.line(at as usize);
        let last = self.calls.last_mut().and_then(|it| it.replace((at, line)));
        let starts_line =
            last.is_none_or(|(before, its)| line.is_none() || its != line || at <= before);

        let hunt = &mut *self.hunt.lock();
        hunt.statements.store(hunt.statements.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
        hunt.since_statement = 0;
        if !hunt.is_open() {
            return Ok(());
        }
        let info = &progs.functions()[function.index()];
        let is_here =
            |it: &Target| last.is_none() && it.is_start_of(info) || it.is_on(progs, info, line);
        let hit =
            hunt.active().find(|it| starts_line && is_here(&it.target) && self.holds(it, machine));
        let is_reached =
            || hunt.goal.is_some_and(|it| self.reaches(it, starts_line, last.is_none()));
        let reason = hit
            .map(|it| Reason::Breakpoint { id: it.id })
            .or_else(|| is_reached().then_some(Reason::Step));
        reason.into_iter().for_each(|reason| self.stop(hunt, machine, reason));
        Ok(())
    }

    fn change(&mut self, machine: &mut Machine, change: &Change) {
        let hunt = &mut *self.hunt.lock();
        hunt.since_statement += 1;
        let hit = hunt.active().filter(|_| hunt.is_open()).find_map(|it| {
            let Target::Change(place) = &it.target else { return None };
            let seen =
                place.seen(self.side, machine, change).filter(|_| self.holds(it, machine))?;
            Some(Reason::Change { id: it.id, place: seen.place, old: seen.old, new: seen.new })
        });
        hit.into_iter().for_each(|reason| self.stop(hunt, machine, reason));
    }

    fn error(&mut self, machine: &mut Machine, error: &Error) {
        let hunt = &mut *self.hunt.lock();
        // It has one tick, however many watchpoints there are and however often it is passed on.
        hunt.since_statement = u32::MAX / 2;
        if hunt.is_open() && !hunt.wants_last {
            self.stop(
                hunt,
                machine,
                Reason::Error { message: error.cause().to_string().trim().into() },
            );
        }
    }
}
