//! A runner of the test game on a pretend clock, with transcripts of what happens.

use std::fmt::Write;
use std::mem;
use std::time::Duration;

use qs_network::Update;
use qs_runner::{
    Command, Handoff, Input, Message, Messages, Options, Packet, PlayerId, Runner, Snapshot,
};

use crate::game::{Game, Host, Room};

pub const ONE: PlayerId = PlayerId::new(1).unwrap();
pub const TWO: PlayerId = PlayerId::new(2).unwrap();

pub struct Scene {
    pub runner: Runner<Game>,
    pub now: Duration,
    pub messages: Vec<(PlayerId, Message)>,
}

impl Scene {
    pub fn with(host: Host, options: Options) -> Self {
        let runner = Runner::new(Game::new(host), options);
        let mut scene = Self { runner, now: Duration::from_secs(100), messages: Vec::new() };
        scene.inputs([]);
        scene
    }

    /// The level `rooms`, with nobody in it.
    pub fn empty() -> Self {
        let mut scene = Self::with(Host::default(), Options::new("rooms"));
        scene.forget();
        scene
    }

    /// Players 1 to `count` have had their first packet, and both clocks stand at 1.3.
    pub fn playing(count: u32) -> Self {
        let mut scene = Self::empty();
        for player in (1..=count).filter_map(PlayerId::new) {
            scene.input(Input::Subscribe(player));
            scene.begin(player);
            scene.command(player, 1);
        }
        scene.room().clock.time = 1.3;
        scene.forget();
        scene
    }

    pub fn inputs(&mut self, inputs: impl IntoIterator<Item = Input>) {
        self.runner.step(self.now, inputs);
        self.messages.extend(self.runner.messages().map(|(player, sent)| (player, sent.clone())));
    }

    pub fn input(&mut self, input: Input) {
        self.inputs([input]);
    }

    pub fn wait(&mut self, milliseconds: u64) {
        self.now += Duration::from_millis(milliseconds);
        self.inputs([]);
    }

    pub fn begin(&mut self, player: PlayerId) {
        self.input(Input::Begin { player, level: self.runner.level_id().unwrap(), csqc: true });
    }

    pub fn command(&mut self, player: PlayerId, sequence: u32) {
        self.input(Input::Command(player, Command::new(sequence, 10)));
    }

    pub fn console(&mut self, text: &str) {
        self.input(Input::Console(text.into()));
    }

    pub fn take(&mut self) -> Handoff {
        self.runner.take(ONE)
    }

    pub fn room(&mut self) -> &mut Room {
        self.runner.level_mut().unwrap()
    }

    pub fn host(&mut self) -> &mut Host {
        host(&mut self.runner)
    }

    /// Runs `hook` in each call whose note starts with `call`.
    pub fn on(&mut self, call: &'static str, hook: impl FnMut(&mut Room) + Send + 'static) {
        self.host().hooks.push((call, Box::new(hook)));
    }

    /// Discards the transcripts and player 1's handoff.
    pub fn forget(&mut self) {
        self.calls();
        self.sent();
        self.take();
    }

    /// The calls into the game since the last time.
    pub fn calls(&mut self) -> String {
        calls(&mut self.runner)
    }

    /// The messages since the last time.
    pub fn sent(&mut self) -> String {
        let messages = mem::take(&mut self.messages);
        transcript(messages.iter().map(|(player, message)| (*player, message)))
    }

    pub fn last_snapshot(&self) -> Snapshot {
        match self.messages.last() {
            Some((_, Message::Snapshot(snapshot))) => snapshot.clone(),
            other => panic!("the last message is {other:?}"),
        }
    }
}

pub fn host(runner: &mut Runner<Game>) -> &mut Host {
    if runner.level().is_some() {
        &mut runner.level_mut().unwrap().host
    } else {
        runner.levels_mut().host()
    }
}

pub fn calls(runner: &mut Runner<Game>) -> String {
    mem::take(&mut host(runner).log).join("\n")
}

pub fn transcript<'a>(messages: impl Iterator<Item = (PlayerId, &'a Message)>) -> String {
    let lines = messages.map(|(player, message)| format!("{player}: {}", describe(message)));
    lines.collect::<Vec<_>>().join("\n")
}

pub fn describe(message: &Message) -> String {
    match message {
        Message::ServerData(data) => format!("serverdata {} {}", data.level, data.map),
        Message::Snapshot(snapshot) => {
            let mut text = format!("snapshot {} {}", snapshot.level, snapshot.map);
            for style in &snapshot.lightstyles {
                let colour = style.colour.map(|colour| colour.to_string()).unwrap_or_default();
                write!(text, ", style {}={}{colour}", style.style, style.pattern).unwrap();
            }
            snapshot.packets.iter().for_each(|packet| describe_packet(packet, &mut text));
            text
        }
        other => format!("{other:?}"),
    }
}

fn describe_packet(packet: &Packet, text: &mut String) {
    let list = |name: &str, messages: &Messages| -> String {
        let shown = messages.iter().map(|message| message.escape_ascii().to_string());
        shown.map(|message| format!(", {name} {}", message.replace("\\x00", "\\0"))).collect()
    };
    write!(text, ", packet #{}{}", packet.sequence, list("reliable", &packet.reliable)).unwrap();
    for update in packet.entities.iter() {
        match update {
            Update::Send { entity, data } => write!(text, ", {entity} {}", data.escape_ascii()),
            Update::Remove { entity } => write!(text, ", {entity} removed"),
        }
        .unwrap();
    }
    for (entity, state) in &packet.animation {
        let (time, rate, at) = (state.time, state.framerate, state.animtime);
        write!(text, ", {entity} plays {time} at rate {rate:.1} from {at:.3}").unwrap();
    }
    text.push_str(&list("datagram", &packet.datagram));
}
