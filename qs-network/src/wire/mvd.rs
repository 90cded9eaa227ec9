//! [`Mvd`]: one level as a multi-view demo, for a file or for a QTV stream.
//!
//! A demo is a run of blocks. Each has the milliseconds since the last, whom it is for, a length, and
//! QuakeWorld's messages.

use glam::Vec3;

use super::classic::{Baselines, Limits, PacketEntities, Sighted, split_model};
use super::netchan::Queue;
use super::signon::{Signon, stuffed};
use super::translate::Translator;
use crate::EntityId;
use crate::protocol::{
    BarStats, ClassicDelta, ClassicState, Dialect, Encoded, EntityState, MvdPlayer, PlayerFlags,
    Reader, Svc, angle_to_short, stat,
};

/// The longest block that a client reads.
const MAX_BLOCK: usize = 8000;
/// `dem_*`. The slot is in the upper five bits.
const SINGLE: u8 = 4;
const STATS: u8 = 5;
const ALL: u8 = 6;

/// Whom the messages of a block are for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Whoever watches.
    All,
    /// Whoever watches through the eyes of the player in this slot.
    One(u8),
    /// Likewise, for stats, which a client keeps for every player.
    Stats(u8),
}

/// One block of a demo.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Block<'a> {
    /// The milliseconds since the last. One that has any starts a frame.
    pub msec: u8,
    /// Whom it is for.
    pub to: Audience,
    /// Its messages, in [`Dialect::MVD`] with the level's coordinates.
    pub messages: &'a [u8],
}

impl<'a> Block<'a> {
    /// The blocks of a demo that qs has written, up to the first that is cut short.
    pub fn all(demo: &'a [u8]) -> impl Iterator<Item = Self> {
        let mut input = Reader::new(Dialect::MVD, demo);
        std::iter::from_fn(move || {
            let (msec, kind, length) = (input.byte().ok()?, input.byte().ok()?, input.long().ok()?);
            let to = match kind & 7 {
                ALL => Audience::All,
                SINGLE => Audience::One(kind >> 3),
                STATS => Audience::Stats(kind >> 3),
                _ => return None,
            };
            Some(Self { msec, to, messages: input.bytes(length as usize).ok()? })
        })
    }

    fn write(self, out: &mut Vec<u8>) {
        let kind = match self.to {
            Audience::All => ALL,
            Audience::One(slot) => slot << 3 | SINGLE,
            Audience::Stats(slot) => slot << 3 | STATS,
        };
        out.extend([self.msec, kind].into_iter().chain((self.messages.len() as u32).to_le_bytes()));
        out.extend_from_slice(self.messages);
    }
}

/// A player in one frame of a demo.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Actor {
    /// Its client slot.
    pub slot: u8,
    /// Its entity.
    pub state: EntityState,
    /// Where it looks.
    pub view: Vec3,
    /// Its status bar, and the level's tallies.
    pub stats: BarStats,
    /// Whether it is only a head.
    pub is_gib: bool,
}

/// Writes one level. Levels may follow one another in a demo, which [ends](Self::end) after the last.
#[derive(Clone, Debug)]
pub struct Mvd {
    limits: Limits,
    translator: Translator,
    baselines: Baselines,
    sighted: Sighted,
    frames: PacketEntities,
    sequence: u32,
    /// By slot, as last written.
    players: Vec<Option<(ClassicState, BarStats)>>,
    /// The level's time in milliseconds, as far as the blocks have brought it.
    written_until: u64,
    /// Messages for the next frame.
    waiting: Vec<(Audience, Vec<u8>)>,
}

impl Mvd {
    /// Appends the level as it stands at `time`. Its players and light styles are [sent](Self::send) next.
    #[doc(alias = "SV_MVD_SendInitialGamestate")]
    pub fn start(signon: &Signon, time: f64, out: &mut Vec<u8>) -> Self {
        let dialect = Dialect::MVD.with_float_coords(signon.is_large);
        let (mut queue, mut translator) = (Queue::default(), Translator::new(dialect, signon));
        signon.describe_to(dialect, (0, time as f32), &mut queue);
        signon.list_sounds(dialect, &mut queue);
        signon.list_models(dialect, &mut queue);
        let baselines = signon.prespawn(&mut translator, &mut queue);
        queue.push(&stuffed(dialect, format!("cmd spawn {} 0", signon.level).as_bytes()));
        queue.push(&stuffed(dialect, b"skins"));
        let mut messages = Vec::new();
        while queue.pop_into(&mut messages) {
            Block { msec: 0, to: Audience::All, messages: &messages }.write(out);
            messages.clear();
        }
        let limits = signon.limits(dialect);
        Self {
            limits,
            translator,
            baselines,
            sighted: Sighted::default(),
            frames: PacketEntities::default(),
            sequence: 0,
            players: vec![None; limits.slots.into()],
            written_until: (time * 1000.0) as u64,
            waiting: Vec::new(),
        }
    }

    /// Adds messages to the next frame, as far as a demo can hold them.
    pub fn send(&mut self, to: Audience, messages: Encoded<'_>) {
        let Self { limits, translator, waiting, .. } = self;
        if matches!(to, Audience::One(slot) | Audience::Stats(slot) if slot >= limits.slots) {
            return;
        }
        translator.translate(messages, &mut |bytes| match waiting.last_mut() {
            Some((last, block)) if *last == to && block.len() + bytes.len() <= MAX_BLOCK => {
                block.extend_from_slice(bytes)
            }
            _ => waiting.push((to, bytes.into())),
        });
    }

    /// Notes that a player's view has been set, as by a teleporter.
    pub fn set_view(&mut self, slot: u8, angles: Vec3) {
        let dialect = self.limits.dialect;
        let bytes = Svc::MvdSetAngle { slot, angles }.to_bytes(dialect);
        self.send(Audience::All, Encoded::new(dialect, &bytes));
    }

    /// Appends a frame, unless no time has passed. `entities` are all but the players', in rising order.
    /// Gives whether it had room for all of them.
    #[doc(alias = "SV_SendDemoMessage")]
    pub fn write_frame(
        &mut self,
        time: f64,
        players: &[Actor],
        entities: &[(EntityId, EntityState)],
        out: &mut Vec<u8>,
    ) -> bool {
        // A longer gap is made up in the frames that follow.
        let msec = ((time * 1000.0) as u64).saturating_sub(self.written_until).min(255) as u8;
        if msec == 0 {
            return true;
        }
        self.written_until += u64::from(msec);
        let (limits, mut messages) = (self.limits, Vec::new());
        let (named, others) =
            players.split_at(players.partition_point(|it| it.slot < limits.slots));
        let last = std::mem::replace(&mut self.players, vec![None; limits.slots.into()]);
        named
            .iter()
            .for_each(|it| self.write_player(it, last[usize::from(it.slot)], &mut messages));

        let others =
            others.iter().filter_map(|it| Some((EntityId::new(u32::from(it.slot) + 1)?, it.state)));
        let mut all: Vec<_> = others.chain(entities.iter().copied()).collect();
        all.sort_by_key(|it| it.0);
        let first = players.first().map(|it| it.state).unwrap_or_default();
        self.sighted.choose(&limits, first.origin, all.iter());
        let from = Some(self.sequence as u8).filter(|_| self.sequence > 0);
        self.sequence += 1;
        let room = MAX_BLOCK - messages.len();
        self.frames.write(
            (&limits, &self.baselines),
            (self.sequence, from),
            &self.sighted.entities,
            room,
            &mut messages,
        );

        let intermission =
            self.translator.take_intermission(&first).map(|it| it.to_bytes(limits.dialect));
        self.waiting.extend(intermission.map(|bytes| (Audience::All, bytes)));
        // A client must know of a player before it is shown it.
        let blocks = self.waiting.drain(..).chain([(Audience::All, messages)]);
        for (place, (to, messages)) in blocks.enumerate() {
            Block { msec: if place == 0 { msec } else { 0 }, to, messages: &messages }.write(out);
        }
        !self.sighted.is_cut
    }

    /// Appends what ends a demo.
    pub fn end(out: &mut Vec<u8>) {
        let messages = &[&Svc::Disconnect.to_bytes(Dialect::MVD), &b"EndOfDemo\0"[..]].concat();
        Block { msec: 0, to: Audience::All, messages }.write(out);
    }

    fn write_player(
        &mut self,
        player: &Actor,
        last: Option<(ClassicState, BarStats)>,
        out: &mut Vec<u8>,
    ) {
        let (dialect, slot, mut stats) = (self.limits.dialect, player.slot, player.stats);
        let weapon = &mut stats[usize::from(stat::WEAPON_MODEL)];
        *weapon = if *weapon > self.limits.models.into() { 0 } else { *weapon };
        let mut state = self.limits.reduce(&player.state);
        state.angles = player.view.to_array().map(angle_to_short);
        self.players[usize::from(slot)] = Some((state, stats));

        let mut delta = ClassicDelta::between(slot.into(), &last.unwrap_or_default().0, &state);
        let (model, skin) = split_model(state.model, state.skin);
        if last.is_none() {
            (delta.origin, delta.angles) =
                (state.origin.to_array().map(Some), state.angles.map(Some));
            delta.effects = Some(state.effects);
        }
        if last.is_none() || delta.model.is_some() || delta.skin.is_some() {
            (delta.model, delta.skin) = (Some(model.into()), Some(skin));
        }
        delta.frame = Some(state.frame);
        let changed = |index: u8| {
            let at = usize::from(index);
            Some(stats[at]).filter(|&value| last.is_none_or(|last| last.1[at] != value))
        };
        let mut flags = PlayerFlags::empty();
        flags.set(PlayerFlags::DEAD, stats[usize::from(stat::HEALTH)] <= 0);
        flags.set(PlayerFlags::GIB, player.is_gib);
        let weapon_frame = changed(stat::WEAPON_FRAME).map(|frame| frame as u8);
        Svc::MvdPlayerInfo { player: MvdPlayer { delta, weapon_frame, flags } }
            .encode(dialect, out);

        for (index, value) in
            (0..=stat::VIEW_HEIGHT).filter_map(|index| Some((index, changed(index)?)))
        {
            let message =
                u8::try_from(value).map_or(Svc::UpdateStatLong { index, value }, |value| {
                    Svc::UpdateStatByte { index, value }
                });
            self.send(Audience::Stats(slot), Encoded::new(dialect, &message.to_bytes(dialect)));
        }
    }
}
