//! The players of a run: they follow its script, and obey what the game stuffs.

use std::time::Duration;

use qs_assets::Files;
use qs_network::protocol::Svc;
use qs_runner::{Command, Input, Message, PlayerId, Text};

use super::playback::Playback;
use super::script::{Deed, Script};
use crate::client::{self, Action, Engine};
use crate::{Edit, Game, Output};

pub(super) struct Players {
    playback: Playback,
    /// From player 1.
    players: Vec<Player>,
    /// What is to be done to the level, once there is one.
    pub edits: Vec<Edit>,
}

struct Player {
    files: Files,
    input: client::Input,
    /// It has a console from the first text for one.
    engine: Option<Box<Engine>>,
}

impl Players {
    pub(crate) fn new(script: Script, count: u8, files: &Files) -> Self {
        let player = |_| Player { files: files.clone(), input: Default::default(), engine: None };
        Self {
            playback: Playback::new(script, count),
            players: (0..count).map(player).collect(),
            edits: Vec::new(),
        }
    }

    #[cfg(feature = "tools")]
    pub(crate) fn flip(&self) -> crate::Result<Self> {
        let flip = |Player { files, input, engine }: &Player| {
            let engine = engine.as_ref().map(|it| it.flip().map(Box::new)).transpose()?;
            Ok(Player { files: files.clone(), input: input.clone(), engine })
        };
        let players = self.players.iter().map(flip).collect::<crate::Result<_>>()?;
        Ok(Self { playback: self.playback.clone(), players, edits: self.edits.clone() })
    }

    pub(crate) fn set_script(&mut self, script: Script) {
        self.playback = Playback::new(script, self.players.len() as u8);
    }

    /// Runs what is due at `now`, and gives what that asks the runner.
    pub(crate) fn advance(&mut self, now: Duration) -> Vec<Input> {
        let (Self { playback, players, edits }, mut inputs) = (self, Vec::new());
        let (ids, count) = (|| (1..).filter_map(PlayerId::new), players.len() as u8);
        playback.advance(now, |deed| {
            let named = deed.players(count);
            match deed {
                Deed::Console(text) => inputs.push(Input::Console(text.clone())),
                Deed::Player(_, action) => {
                    inputs.extend(named.filter_map(|id| players[id.index() - 1].act(id, action)));
                }
                Deed::Place(_, origin) => edits.extend(named.map(|id| Edit::place(id, *origin))),
                Deed::Join(_) => inputs.extend(named.map(Input::Subscribe)),
                Deed::Leave(_) => inputs.extend(named.map(Input::Leave)),
            }
        });
        for (player, id) in players.iter_mut().zip(ids()) {
            player.run_console(id, now, &mut inputs);
        }
        inputs
    }

    /// Puts what a player holds in its command.
    pub(crate) fn fill(&mut self, player: PlayerId, command: &mut Command) {
        if let Some(Player { input, engine, .. }) = self.players.get_mut(player.get() as usize - 1)
        {
            let seconds = command.milliseconds() as f32 / 1000.0;
            input.fill(engine.as_deref().map(Engine::console), seconds, command);
        }
    }

    #[inline]
    pub(crate) fn receive(&mut self, player: PlayerId, message: &Message) {
        let Message::Snapshot(snapshot) = message else { return };
        let lists = snapshot.packets.iter().flat_map(|it| [&it.reliable, &it.datagram]);
        for message in lists.filter(|it| !it.is_empty()).flat_map(|it| it.values()) {
            if let Svc::StuffText { text } = message
                && let Some(player) = self.players.get_mut(player.get() as usize - 1)
            {
                player.engine().into_iter().for_each(|engine| engine.stuff(text));
            }
        }
    }
}

/// What a player's console says is no part of the server's output.
struct Log;

impl Output for Log {
    fn print(&mut self, text: &[u8]) {
        tracing::info!("a player's console: {}", text.trim_ascii_end().escape_ascii());
    }

    fn warn(&mut self, warning: &str) {
        tracing::warn!("a player's console: {warning}");
    }
}

impl Player {
    fn engine(&mut self) -> Option<&mut Engine> {
        if self.engine.is_none() {
            let mut engine = Engine::new(Game::new(Files::new()).with_output(Log)).ok()?;
            // The server already has the info keys that a player starts with.
            while engine.next_statement(0.0, &mut self.input).is_some() {}
            engine.end_start_up().ok()?;
            engine.forget_info_changes();
            engine.set_files(std::mem::take(&mut self.files));
            self.engine = Some(Box::new(engine));
        }
        self.engine.as_deref_mut()
    }

    fn act(&mut self, id: PlayerId, action: &Action) -> Option<Input> {
        self.input.act(action);
        if let Some(line) = action.for_console() {
            self.engine()?.type_line(line);
        }
        let request = action.request().map(|it| Input::Request(id, it.clone()));
        request.or_else(|| Some(Input::ClientCommand(id, action.for_server()?.clone())))
    }

    fn run_console(&mut self, id: PlayerId, now: Duration, inputs: &mut Vec<Input>) {
        let Some(engine) = &mut self.engine else { return };
        let mut leaves = false;
        // The rest are for a screen, or for CSQC.
        while let Some(other) = engine.next_statement(now.as_secs_f64(), &mut self.input) {
            match other.name() {
                b"disconnect" | b"quit" => leaves = true,
                _ if other.is_users() => {
                    engine.warn(format_args!(
                        "`{}` is unknown to a player with no CSQC",
                        other.word(0)
                    ));
                }
                _ => {}
            }
        }
        let lines = engine.take_for_server();
        inputs.extend(lines.map(|line| Input::ClientCommand(id, Text::new(&line[..]))));
        inputs.extend(leaves.then_some(Input::Leave(id)));
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use qs_runner::{Buttons, Request, Text, Value};

    use super::*;

    /// Each tenth of a second for one second: both players' commands, and the other inputs.
    fn play(text: impl AsRef<[u8]>) -> Vec<([Command; 2], Vec<Input>)> {
        let mut players =
            Players::new(Script::parse("s.txt", text.as_ref()).unwrap(), 2, &Files::new());
        let step = |tenth: u64| {
            let inputs = players.advance(Duration::from_millis(tenth * 100));
            let commands = [1, 2].map(|player| {
                let mut command = Command::default();
                players.fill(PlayerId::new(player).unwrap(), &mut command);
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
