//! Which of a client's commands run, and for how long.

use std::time::Duration;

use crate::protocol::{Cursor, UserCommand};

/// A longer gap is not filled.
const MAX_GAP: u32 = 19;
/// How far a client may fall behind the clock and still catch up.
const MAX_SAVED: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub(super) struct Moves {
    pub last: UserCommand,
    /// It holds until the client tells of another, or comes into a level.
    pub cursor: Cursor,
    /// The moment up to which its commands have used the time.
    used_until: Duration,
}

impl Moves {
    pub(super) fn new(now: Duration) -> Self {
        Self { last: UserCommand::default(), cursor: Cursor::default(), used_until: now }
    }

    /// Runs the newest of a packet's commands, after what stands in for the `gap` packets before it.
    pub(super) fn take(
        &mut self,
        now: Duration,
        (sequence, gap): (u32, u32),
        [oldest, older, newest]: [UserCommand; 3],
        mut run: impl FnMut(UserCommand),
    ) {
        self.used_until = self.used_until.max(now.saturating_sub(MAX_SAVED));
        let repeated = UserCommand { impulse: 0, ..self.last };
        for age in (0..=if gap > MAX_GAP { 0 } else { gap }).rev() {
            let command = *[newest, older, oldest].get(age as usize).unwrap_or(&repeated);
            let saved = now.saturating_sub(self.used_until).as_millis();
            let msec = u128::from(command.msec).min(saved) as u8;
            self.used_until += Duration::from_millis(msec.into());
            self.last =
                UserCommand { sequence: sequence - age, msec, cursor: self.cursor, ..command };
            if msec > 0 || age == 0 {
                run(self.last);
            }
        }
    }
}
