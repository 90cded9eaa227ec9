//! Which of a client's commands run, and for how long.

use std::time::Duration;

use crate::protocol::{Controls, Cursor, TimedCommand, TimedCommands, UserCommand};
use crate::wire::event::Action;

/// A longer gap is not filled.
const MAX_GAP: u32 = 19;
/// How far a client may fall behind the clock and still catch up.
const MAX_SAVED: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
pub(super) struct Moves {
    pub last: UserCommand,
    /// It holds until the client tells of another, or comes into a level.
    pub cursor: Cursor,
    /// The moment up to which its commands have used the time.
    used_until: Duration,
    /// The time and the controls of its last timed command.
    timed: Option<Box<(u32, Controls)>>,
}

impl Moves {
    pub(super) fn new(now: Duration) -> Self {
        Self {
            last: UserCommand::default(),
            cursor: Cursor::default(),
            used_until: now,
            timed: None,
        }
    }

    pub(super) fn start_level(&mut self) {
        (self.cursor, self.timed) = (Cursor::default(), None);
        self.last.time = None;
    }

    /// Runs those of a packet's commands that have not run, each for the time since the one before.
    pub(super) fn take_timed(
        &mut self,
        now: Duration,
        sequence: u32,
        commands: TimedCommands<'_>,
        act: &mut impl FnMut(Action),
    ) {
        let ages = (0..commands.iter().len() as u32).rev();
        for (TimedCommand { time, command, controls }, age) in commands.iter().zip(ages) {
            let sequence = sequence.saturating_sub(age);
            if sequence <= self.last.sequence || age > MAX_GAP {
                continue;
            }
            let last = self.timed.as_deref().copied();
            **self.timed.get_or_insert_default() = (time, controls);
            if last.is_none_or(|last| last.1 != controls) {
                act(Action::Controls(Box::new(controls)));
            }
            let wanted = last.map_or(0, |last| time.saturating_sub(last.0));
            let msec = self.spend(now, wanted.try_into().unwrap_or(u8::MAX));
            self.last = UserCommand { sequence, msec, ..command };
            act(Action::Command(self.last));
        }
    }

    /// Runs one of DarkPlaces' moves, unless it has run. The newest in a packet that has no
    /// sequence always does, since the level's time may stand still.
    pub(super) fn take_dated(
        &mut self,
        now: Duration,
        command: UserCommand,
        is_newest: bool,
        act: &mut impl FnMut(Action),
    ) {
        let Some(time) = command.time.filter(|time| time.is_finite()) else { return };
        let is_new = match command.sequence {
            0 => is_newest || self.last.time.is_none_or(|last| time > last),
            sequence => sequence > self.last.sequence,
        };
        if is_new {
            let [from, to] =
                [self.last.time.unwrap_or(time), time].map(|it| (f64::from(it) * 1e3).floor());
            self.last = UserCommand { msec: self.spend(now, (to - from) as u8), ..command };
            act(Action::Command(self.last));
        }
    }

    /// Runs one of NetQuake's moves, which lasts as long as it is since the last.
    pub(super) fn take_timeless(&mut self, now: Duration, command: UserCommand) -> UserCommand {
        let (sequence, msec) = (self.last.sequence.wrapping_add(1), self.spend(now, u8::MAX));
        (self.used_until, self.last) = (
            self.used_until.max(now.saturating_sub(Duration::from_millis(1))),
            UserCommand { sequence, msec, time: None, ..command },
        );
        self.last
    }

    /// As much of a command's length as the clock allows.
    fn spend(&mut self, now: Duration, msec: u8) -> u8 {
        self.used_until = self.used_until.max(now.saturating_sub(MAX_SAVED));
        let msec = u128::from(msec).min(now.saturating_sub(self.used_until).as_millis()) as u8;
        self.used_until += Duration::from_millis(msec.into());
        msec
    }

    /// Runs the newest of a packet's commands, after what stands in for the `gap` packets before it.
    pub(super) fn take(
        &mut self,
        now: Duration,
        (sequence, gap): (u32, u32),
        [oldest, older, newest]: [UserCommand; 3],
        mut run: impl FnMut(UserCommand),
    ) {
        let repeated = UserCommand { impulse: 0, ..self.last };
        for age in (0..=if gap > MAX_GAP { 0 } else { gap }).rev() {
            let command = *[newest, older, oldest].get(age as usize).unwrap_or(&repeated);
            let msec = self.spend(now, command.msec);
            self.last =
                UserCommand { sequence: sequence - age, msec, cursor: self.cursor, ..command };
            if msec > 0 || age == 0 {
                run(self.last);
            }
        }
    }
}
