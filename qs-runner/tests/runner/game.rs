//! A game in plain Rust that notes every call made into it.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use glam::Vec3;
use qs_animation::{Animated, Pose};
use qs_network::{Changes, EntityId, Facts, Leaves, Program, SendFlags, Sight};
use qs_runner::{
    Arrival, Body, Change, ChangeKind, Clock, Command, Departure, Level, Levels, Messages, Order,
    Origin, Outbox, PlayerId, Precache, Request, Tics,
};

/// Players take the slots up to here, and the things come after.
pub const SLOTS: u32 = 255;

#[derive(Debug, PartialEq)]
pub struct Fault(pub String);

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} failed\n  in the test game", self.0)
    }
}

type Hook = Box<dyn FnMut(&mut Room) + Send>;

/// What outlasts a level. It is moved into the current one, and back.
#[derive(Default)]
pub struct Host {
    pub log: Vec<String>,
    /// Notes nothing, and so allocates nothing.
    pub quiet: bool,
    pub console: VecDeque<String>,
    pub info: BTreeMap<&'static str, String>,
    pub tics: Tics,
    pub engine_moves: bool,
    pub saves_itself: bool,
    /// A slot that a bot has.
    pub bot: Option<PlayerId>,
    /// The call whose note starts with this fails.
    pub fail_at: Option<&'static str>,
    /// Each runs in the calls whose notes start with its text.
    pub hooks: Vec<(&'static str, Hook)>,
}

impl Host {
    fn note(&mut self, call: String) -> Result<(), Fault> {
        self.log.push(call.clone());
        if self.fail_at.is_some_and(|at| call.starts_with(at)) { Err(Fault(call)) } else { Ok(()) }
    }
}

pub struct Thing {
    pub hidden: bool,
    pub flagged: bool,
    pub pose: Option<Pose>,
}

pub struct Room {
    pub host: Host,
    pub map: String,
    pub clock: Clock,
    pub outbox: Outbox,
    pub bodies: Vec<Body>,
    pub things: Vec<Thing>,
    pub models: Vec<&'static str>,
    pub sounds: Vec<&'static str>,
    pub effects: Vec<&'static str>,
    pub last_command: Command,
    /// Stands for all that a level remembers.
    pub memory: u32,
    /// Stands for all that is carried.
    pub score: u32,
    score_on_arrival: u32,
}

impl Room {
    pub fn spawn(&mut self, pose: Option<Pose>) {
        self.things.push(Thing { hidden: false, flagged: false, pose });
    }

    fn call(&mut self, call: fmt::Arguments<'_>) -> Result<(), Fault> {
        if self.host.quiet {
            return Ok(());
        }
        let call = call.to_string();
        let mut hooks = std::mem::take(&mut self.host.hooks);
        hooks.iter_mut().filter(|(at, _)| call.starts_with(at)).for_each(|(_, hook)| hook(self));
        self.host.hooks = hooks;
        self.host.note(call)
    }

    fn thing(&self, entity: EntityId) -> Option<&Thing> {
        self.things.get(entity.get().checked_sub(SLOTS + 1)? as usize)
    }
}

impl Program for Room {
    type Error = Fault;

    fn last_entity(&self) -> Option<EntityId> {
        EntityId::new(SLOTS + self.things.len() as u32)
    }

    fn drain_changes(&mut self, changes: &mut Changes) {
        changes.everything();
    }

    fn facts(&self, entity: EntityId) -> Facts {
        let mut facts = Facts::LIVE;
        facts.sends = self.thing(entity).is_some();
        facts
    }

    fn send_flags(&self, entity: EntityId) -> Option<SendFlags> {
        self.thing(entity)?.flagged.then_some(SendFlags::from_pieces([1, 0, 0]))
    }

    fn clear_send_flags(&mut self, entity: EntityId) {
        if let Some(index) = entity.get().checked_sub(SLOTS + 1) {
            self.things[index as usize].flagged = false;
        }
    }

    fn send(
        &mut self,
        entity: EntityId,
        viewer: PlayerId,
        changed: SendFlags,
        out: &mut Vec<u8>,
    ) -> Result<bool, Fault> {
        self.call(format_args!("send {entity} to {viewer}"))?;
        out.extend(if changed == SendFlags::ALL { b"whole" } else { b"delta" });
        Ok(true)
    }
}

impl Sight for Room {
    fn origin(&self, _: EntityId) -> Vec3 {
        Vec3::ZERO
    }

    fn leaves(&self, entity: EntityId) -> Leaves<'_> {
        let hidden = self.thing(entity).is_some_and(|thing| thing.hidden);
        Leaves::Touching(if hidden { &[1] } else { &[0] })
    }

    fn fat_pvs(&mut self, _: Vec3) -> &[u64] {
        &[1]
    }
}

impl Animated for Room {
    fn poses(&self, mut visit: impl FnMut(qs_animation::EntityId, Pose)) {
        for (number, thing) in (SLOTS as u16 + 1..).zip(&self.things) {
            if let Some(pose) = thing.pose {
                visit(qs_animation::EntityId::new(number), pose);
            }
        }
    }
}

impl Level for Room {
    fn clock(&self) -> Clock {
        self.clock
    }

    fn set_clock(&mut self, clock: Clock) {
        self.clock = clock;
    }

    fn tics(&self) -> Tics {
        self.host.tics
    }

    fn run_frame(&mut self, length: f64) -> Result<(), Fault> {
        let time = self.clock.time;
        self.call(format_args!("frame of {length:.3} from {time:.3}"))
    }

    fn outbox(&mut self) -> &mut Outbox {
        &mut self.outbox
    }

    fn admit(&mut self, player: PlayerId) -> bool {
        self.host.bot != Some(player)
    }

    fn connect(&mut self, player: PlayerId, csqc: bool) -> Result<(), Fault> {
        self.call(format_args!("connect {player} csqc={csqc}"))
    }

    fn restore(&mut self, player: PlayerId) -> Result<(), Fault> {
        self.call(format_args!("restore {player}"))
    }

    fn disconnect(&mut self, player: PlayerId) -> Result<(), Fault> {
        self.call(format_args!("disconnect {player}"))
    }

    fn vacate(&mut self, player: PlayerId) {
        self.host.log.push(format!("vacate {player}"));
    }

    fn runs_commands(&self) -> bool {
        !self.host.engine_moves
    }

    fn run_command(&mut self, player: PlayerId, command: &Command) -> Result<(), Fault> {
        self.last_command = *command;
        let body = &mut self.bodies[player.index()];
        if body.fixangle == 0.0 {
            body.v_angle = command.angles;
        }
        let (sequence, msec, host) = (command.sequence, command.milliseconds(), self.clock.host);
        self.call(format_args!("command {player} #{sequence} of {msec} ms at {host:.3}"))
    }

    fn run_request(&mut self, player: PlayerId, request: &Request) -> Result<(), Fault> {
        let function = request.function();
        self.call(format_args!("request {player} {} {:?}", function.escape_ascii(), request.values))
    }

    fn run_client_command(&mut self, player: PlayerId, line: &[u8]) -> Result<(), Fault> {
        self.call(format_args!("line `{}` from {player}", line.escape_ascii()))
    }

    fn run_console(&mut self, text: &[u8]) -> Result<Option<Order>, Fault> {
        self.host.console.extend(String::from_utf8_lossy(text).lines().map(String::from));
        while let Some(line) = self.host.console.pop_front() {
            let change = match line.split(' ').collect::<Vec<_>>()[..] {
                ["map", map] => Change::new_game(map),
                ["map", map, landmark] => Change::new_game(map).through(landmark),
                ["changelevel", map] => Change::next_level(map),
                ["changelevel", map, landmark] => Change::next_level(map).through(landmark),
                ["restart"] => return Ok(Some(Order::Restart)),
                ["restart", save] => return Ok(Some(Order::Reload(save.into()))),
                ["quit"] => return Ok(Some(Order::Quit)),
                _ => {
                    let map = self.map.clone();
                    self.call(format_args!("console `{line}` on {map}"))?;
                    continue;
                }
            };
            return Ok(Some(Order::Change(change)));
        }
        Ok(None)
    }

    fn body(&self, player: PlayerId) -> Body {
        self.bodies[player.index()]
    }

    fn clear_fixangle(&mut self, player: PlayerId) {
        self.bodies[player.index()].fixangle = 0.0;
    }

    fn name(&self) -> &[u8] {
        b"The \xcc Rooms"
    }

    fn precached(&self, list: Precache) -> impl ExactSizeIterator<Item = &[u8]> {
        let names = match list {
            Precache::Models => &self.models,
            Precache::Sounds => &self.sounds,
            Precache::Effects => &self.effects,
        };
        names.iter().map(|name| name.as_bytes())
    }

    fn serverinfo(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.host.info.iter().map(|(key, value)| (key.as_bytes(), value.as_bytes()))
    }

    fn signon(&self) -> Messages {
        let mut signon = Messages::new();
        signon.push(b"statics");
        signon
    }
}

pub struct Game {
    /// `None` while a level has it.
    pub host: Option<Host>,
}

impl Game {
    pub fn new(host: Host) -> Self {
        Self { host: Some(host) }
    }

    pub fn host(&mut self) -> &mut Host {
        self.host.as_mut().expect("no level is current")
    }
}

pub struct Save {
    map: String,
    memory: u32,
    time: f64,
}

impl Levels for Game {
    type Level = Room;
    type Carried = u32;
    type Save = Save;

    fn open(&mut self, arrival: &Arrival<'_, Self>) -> Result<Room, Fault> {
        let map = arrival.change.map.to_string();
        self.host().note(format!("open {map}"))?;
        Ok(Room {
            host: Host::default(),
            map,
            clock: Clock::SETTLED,
            outbox: Outbox::new(),
            bodies: vec![Body::default(); SLOTS as usize + 1],
            things: Vec::new(),
            models: vec!["world"],
            sounds: Vec::new(),
            effects: Vec::new(),
            last_command: Command::default(),
            memory: 0,
            score: 0,
            score_on_arrival: 0,
        })
    }

    fn enter(&mut self, room: &mut Room, arrival: Arrival<'_, Self>) -> Result<(), Fault> {
        room.host = self.host.take().expect("no level is current");
        room.host.info.insert("mapname", room.map.clone());
        room.score = arrival.carried.unwrap_or(0);
        room.score_on_arrival = room.score;
        let origin = match arrival.origin {
            Origin::Fresh => "fresh",
            Origin::Kept => "kept",
            Origin::Loaded => "loaded",
            Origin::Saved(save) => {
                room.memory = save.memory;
                room.clock = Clock { time: save.time, host: save.time };
                "saved"
            }
        };
        let Change { map, landmark, .. } = arrival.change;
        let at = landmark.as_ref().map(|landmark| format!(" at {landmark}")).unwrap_or_default();
        let players: Vec<_> = arrival.players.iter().map(|player| player.get()).collect();
        let (score, memory) = (room.score, room.memory);
        room.call(format_args!(
            "enter {origin} {map}{at} with players {players:?}, score {score}, memory {memory}"
        ))
    }

    fn carry(&mut self, room: &mut Room, kind: ChangeKind) -> Result<u32, Fault> {
        room.call(format_args!("carry for {kind:?}"))?;
        Ok(match kind {
            ChangeKind::NextLevel => room.score,
            ChangeKind::Restart => room.score_on_arrival,
            _ => 0,
        })
    }

    fn save(&mut self, room: &mut Room) -> Result<Option<Save>, Fault> {
        if !room.host.saves_itself {
            return Ok(None);
        }
        let save = Save { map: room.map.clone(), memory: room.memory, time: room.clock.time };
        room.call(format_args!("save {}", save.map))?;
        Ok(Some(save))
    }

    fn leave(&mut self, room: &mut Room, why: Departure) -> Result<(), Fault> {
        assert!(self.host.is_none(), "only the current level is left");
        self.host
            .insert(std::mem::take(&mut room.host))
            .note(format!("leave {}: {why:?}", room.map))
    }

    fn release(&mut self, room: Room) {
        self.host().log.push(format!("release {}", room.map));
    }

    fn forget(&mut self, save: Save) {
        self.host().log.push(format!("forget {}", save.map));
    }

    fn stop(&mut self) {
        self.host().log.push("stop".into());
    }
}
