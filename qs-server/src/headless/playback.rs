//! Plays a script, a step at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use qs_runner::{Command, Input, PlayerId};

use super::script::{Action, Deed, Script};

/// How much of a script runs in a step, in bytes of its lines for each player that they name. The
/// lines past it wait for the next step.
const MAX_WORK: usize = 4 << 20;
/// What a line counts for, beside its bytes.
const OVERHEAD: usize = 64;

pub(super) struct Playback {
    script: Script,
    /// The lines that have yet to run, by time and then by place.
    due: BinaryHeap<Reverse<(Duration, usize)>>,
    /// What each player holds, from player 1.
    held: Vec<Command>,
}

impl Playback {
    pub(crate) fn new(script: Script, players: u8) -> Self {
        let due =
            script.lines.iter().enumerate().map(|(at, line)| Reverse((line.time, at))).collect();
        Self { script, due, held: vec![Command::default(); players.into()] }
    }

    /// Runs the lines that are due at `now`, each at most once, and gives what they ask the runner.
    pub(crate) fn advance(&mut self, now: Duration) -> Vec<Input> {
        let (mut inputs, mut work) = (Vec::new(), 0);
        while work < MAX_WORK
            && let Some(&Reverse((time, at))) = self.due.peek().filter(|next| next.0.0 <= now)
        {
            self.due.pop();
            let line = &self.script.lines[at];
            let times = if let Deed::Player(None, _) = line.deed { self.held.len() } else { 1 };
            work += times.max(1) * (line.length + OVERHEAD);
            match &line.deed {
                Deed::Console(text) => inputs.push(Input::Console(text.clone())),
                Deed::Player(who, action) => {
                    for (held, player) in self.held.iter_mut().zip((1..).filter_map(PlayerId::new))
                    {
                        if who.is_none_or(|who| who == player) {
                            inputs.extend(act(player, held, action));
                        }
                    }
                }
            }
            if let Some((period, last)) = line.repeat {
                let late =
                    Duration::from_nanos(((now - time).as_nanos() % period.as_nanos()) as u64);
                let next = (now - late).checked_add(period).filter(|&next| next <= last);
                self.due.extend(next.map(|next| Reverse((next, at))));
            }
        }
        inputs
    }

    /// Puts what a player holds in its command. An impulse is sent once.
    pub(crate) fn fill(&mut self, player: PlayerId, command: &mut Command) {
        let Some(held) = self.held.get_mut(player.get() as usize - 1) else { return };
        (command.angles, command.movement) = (held.angles, held.movement);
        (command.buttons, command.impulse) = (held.buttons, std::mem::take(&mut held.impulse));
    }
}

fn act(player: PlayerId, held: &mut Command, action: &Action) -> Option<Input> {
    match action {
        Action::Look(angles) => held.angles = *angles,
        Action::Turn(degrees) => held.angles.y = (held.angles.y + degrees) % 360.0,
        Action::Move(speeds) => held.movement = *speeds,
        Action::Press(buttons) => held.buttons |= *buttons,
        Action::Release(buttons) => held.buttons -= *buttons,
        Action::Stop => (held.movement, held.buttons) = Default::default(),
        Action::Impulse(impulse) => held.impulse = *impulse,
        Action::Request(request) => return Some(Input::Request(player, request.clone())),
        Action::Command(text) => return Some(Input::ClientCommand(player, text.clone())),
    }
    None
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use qs_runner::{Buttons, Request, Text, Value};

    use super::*;

    /// Each tenth of a second for one second: both players' commands, and the other inputs.
    fn play(text: impl AsRef<[u8]>) -> Vec<([Command; 2], Vec<Input>)> {
        let mut playback = Playback::new(Script::parse("s.txt", text.as_ref()).unwrap(), 2);
        let step = |tenth: u64| {
            let inputs = playback.advance(Duration::from_millis(tenth * 100));
            let commands = [1, 2].map(|player| {
                let mut command = Command::default();
                playback.fill(PlayerId::new(player).unwrap(), &mut command);
                command
            });
            (commands, inputs)
        };
        (0..10).map(step).collect()
    }

    const WALK: &str = "# a walk\n0 all move 320 -10\n0.2 2 press attack jump  # both\n\
                        0.4 2 release attack\n0.3 1 look 10 90\n0.5 1 turn 45\n0.6 all stop\n";

    #[test]
    fn view_movement_and_buttons_are_held_until_changed() {
        let steps = play(WALK);
        let buttons: Vec<_> = steps.iter().map(|step| step.0[1].buttons.bits()).collect();
        assert_eq!(buttons, [0, 0, 3, 3, 2, 2, 0, 0, 0, 0]);
        assert_eq!(steps[5].0.map(|command| command.movement), [Vec3::new(320.0, -10.0, 0.0); 2]);
        assert_eq!(steps[9].0.map(|c| c.angles), [Vec3::new(10.0, 135.0, 0.0), Vec3::ZERO]);
        assert_eq!((steps[9].0[0].movement, steps[3].0[0].buttons), (Vec3::ZERO, Buttons::empty()));
    }

    #[test]
    fn a_line_repeats_until_its_end_and_at_most_once_a_step() {
        let steps = play("0.1 every 0.25 until 0.6 1 impulse 7\n0 every 0.000001 server status");
        let impulses: Vec<_> = steps.iter().map(|step| step.0[0].impulse).collect();
        assert_eq!(impulses, [0, 7, 0, 0, 7, 0, 7, 0, 0, 0]);
        assert!(steps.iter().all(|step| step.1 == [Input::Console("status".into())]));
    }

    #[test]
    fn what_does_not_fit_in_a_step_runs_in_the_next() {
        let line = format!("0 all cmd {}\n", "x".repeat(60_000));
        let counts = play(line.repeat(40)).into_iter().map(|step| step.1.len());
        assert_eq!(counts.take(3).collect::<Vec<_>>(), [70, 10, 0]);
    }

    #[test]
    fn a_script_or_a_line_that_is_too_long_is_refused() {
        let problem = |length| Script::parse("s", &vec![b' '; length]).unwrap_err().to_string();
        assert_eq!(problem(65_537), "s:1: a line can have 65536 bytes");
        assert_eq!(problem((16 << 20) + 1), "s: a script can have 16777216 bytes");
    }

    #[test]
    fn requests_and_commands_keep_their_text_and_types() {
        let player = PlayerId::new(2).unwrap();
        let steps =
            play("0 2 request Buy 1.5 \"7 # Up\" 1,2,3 int:-4 entity:5\n0 2 cmd say \"A b\"");
        let values = [
            Value::Float(1.5),
            Value::String("7 # Up".into()),
            Value::Vector(Vec3::new(1.0, 2.0, 3.0)),
            Value::Integer(-4),
            Value::Entity(5),
        ];
        let request = Input::Request(player, Request::new("Buy", values));
        assert_eq!(steps[0].1, [request, Input::ClientCommand(player, Text::new("say \"A b\""))]);
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let utf16: Vec<u8> =
            format!("\u{feff}{WALK}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(play(utf16), play(WALK));
        let windows = format!("\u{feff}{}", WALK.replace('\n', "\r\n").trim_end());
        for text in
            [windows, WALK.replace(' ', "\t"), WALK.replace('\n', "\r"), WALK.to_uppercase()]
        {
            assert_eq!(play(text), play(WALK));
        }
    }

    #[test]
    fn an_error_names_the_file_the_line_and_the_word() {
        let problem = |line: &str| {
            let script = Script::parse("s.txt", format!("\r\n{line}").as_bytes());
            script.and_then(|script| script.check_players(2)).unwrap_err().to_string()
        };
        for (line, expected) in [
            ("0,5 all stop", "expected a time in seconds, found `0,5`"),
            ("1 every 0 all stop", "expected a period above 0 seconds, found `0`"),
            ("1 0 stop", "expected a player's number, `all` or `server`, found `0`"),
            ("1 3 stop", "there is no player `3`: the run has 2"),
            ("1 all move", "expected a number after `move`"),
            ("1 all look 0 nan", "expected a number, found `nan`"),
            ("1 all move 1 2 3 4", "expected the end of the line, found `4`"),
            ("1 server", "expected a command after `server`"),
        ] {
            assert_eq!(problem(line), format!("s.txt:2: {expected}"));
        }
    }
}
