//! The commands that a client has sent, what it made of them, and where the server made otherwise.

use std::collections::VecDeque;

use bstr::ByteSlice;
use glam::Vec3;
use qs_network::protocol::{EntityState, UserCommand};
use quakec_vm::{Definition, Entity, Machine, Type};

use crate::findings::{Correction, FieldChange};

/// How many commands are kept.
#[doc(alias = "UPDATE_BACKUP")]
const BACKUP: usize = 128;
/// A coordinate may be sent in eighths, and anything else as a whole number.
const LEAST_DISTANCE: f32 = 0.25;
const LEAST_CHANGE: f32 = 1.0;
/// An angle may be sent in a byte.
const LEAST_TURN: f32 = 2.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct Sent {
    pub command: UserCommand,
    pub seconds: f32,
    /// The level's time.
    pub time: f32,
}

/// The latest commands, oldest first.
#[derive(Clone, Default)]
pub(crate) struct Commands {
    pub sent: VecDeque<Sent>,
    /// The sequence of the one that is yet to go.
    pub pending: u32,
}

impl Commands {
    pub(crate) fn push(&mut self, sent: Sent) {
        if self.sent.len() == BACKUP {
            self.sent.pop_front();
        }
        self.sent.push_back(sent);
    }

    /// The pending one has had no time yet.
    pub(crate) fn get(&self, sequence: u32) -> Option<Sent> {
        if sequence == self.pending {
            let last = self.sent.back().copied().unwrap_or_default();
            let mut command = last.command;
            (command.sequence, command.msec, command.impulse) = (sequence, 0, 0);
            return Some(Sent { command, seconds: 0.0, ..last });
        }
        self.sent.iter().rev().find(|it| it.command.sequence == sequence).copied()
    }
}

/// Follows CSQC's prediction of its player, whichever way the game does that.
///
/// After each update a game asks `getinputstate` for every later command in turn, and runs it. So as it
/// asks for one, the player is as the command before left it: first by the server's word, then by the
/// game's own. A field counts if updates have changed it, and commands too.
#[derive(Clone, Default)]
pub(crate) struct Follower {
    pub player: Entity,
    before_update: Vec<u32>,
    /// The words that updates have changed, each with whether a command has.
    words: Vec<(u32, bool)>,
    /// Those words after each command.
    states: VecDeque<(u32, Vec<u32>)>,
    /// The last command that the last update had run.
    pub base: Option<u32>,
    is_fresh: bool,
    /// The command that would go on with the prediction.
    next: Option<u32>,
}

impl Follower {
    pub(crate) fn begin_update(&mut self, machine: &Machine, player: Entity) {
        if self.player != player {
            *self = Self { player, ..Self::default() };
        }
        machine.entity_words(player).clone_into(&mut self.before_update);
    }

    pub(crate) fn end_update(&mut self, machine: &Machine, base: Option<u32>) {
        let pairs = machine.entity_words(self.player).iter().zip(&self.before_update);
        for (_, word) in pairs.zip(0..).filter(|((now, before), _)| now != before) {
            if self.words.iter().all(|it| it.0 != word) {
                self.words.push((word, false));
            }
        }
        (self.base, self.is_fresh, self.next) = (base, true, None);
    }

    /// Notes a `getinputstate`. Gives how the server's word compares, if this is the first since it came.
    pub(crate) fn asked(
        &mut self,
        machine: &Machine,
        sequence: u32,
        time: f32,
    ) -> Option<Correction> {
        let done = sequence.checked_sub(1)?;
        let (is_start, goes_on) = (self.base == Some(done), self.next == Some(sequence));
        if !is_start && !goes_on {
            return None;
        }
        self.next = sequence.checked_add(1);
        let all = machine.entity_words(self.player);
        let word = |at: u32| all.get(at as usize).copied().unwrap_or(0);
        let now: Vec<u32> = self.words.iter().map(|it| word(it.0)).collect();
        let place = self.states.iter().position(|it| it.0 == done);
        let before = place.and_then(|place| self.states.remove(place));
        if let Some((_, last)) = self.states.back().filter(|_| !is_start) {
            let changes = now.iter().zip(last).map(|(now, last)| now != last);
            self.words.iter_mut().zip(changes).for_each(|(word, changed)| word.1 |= changed);
        }
        let outcome = before.filter(|_| is_start && self.is_fresh).map(|(_, predicted)| {
            Correction { time, sequence: done, fields: self.compare(machine, &predicted, &now) }
        });
        self.is_fresh &= !is_start;
        if self.states.len() == BACKUP {
            self.states.pop_front();
        }
        self.states.push_back((done, now));
        outcome
    }

    fn compare(&self, machine: &Machine, predicted: &[u32], actual: &[u32]) -> Vec<FieldChange> {
        let mut differing: Vec<_> = (self.words.iter().zip(predicted).zip(actual))
            .filter(|(((_, moves), predicted), actual)| *moves && predicted != actual)
            .map(|((&(word, _), &predicted), _)| (word, f32::from_bits(predicted)))
            .collect();
        let (mut changes, all) = (Vec::new(), machine.entity_words(self.player));
        // A vector's parts have names too, and the members of FTEQCC's classes share their words.
        let rank = |it: &&Definition| match it.name.split_once_str("::") {
            None => (0, it.kind != Type::Vector),
            Some((class, _)) if class.to_ascii_lowercase().contains_str("player") => {
                (1, it.kind != Type::Vector)
            }
            Some((class, _)) => (2 + u8::from(class.is_empty()), it.kind == Type::Vector),
        };
        while let Some(&(word, _)) = differing.first() {
            let span = |it: &Definition| it.offset..it.offset.saturating_add(it.kind.words());
            let named = machine.fields().iter().filter(|it| {
                matches!(it.kind, Type::Vector | Type::Float) && span(it).contains(&word)
            });
            let field = named.min_by_key(rank);
            let span = field.map_or(word..word + 1, span);
            let own: Vec<_> = differing.extract_if(.., |it| span.contains(&it.0)).collect();
            if let Some((field, actual)) =
                field.zip(all.get(span.start as usize..span.end as usize))
            {
                let actual: Vec<_> = actual.iter().copied().map(f32::from_bits).collect();
                let mut predicted = actual.clone();
                own.iter().for_each(|&(word, it)| predicted[(word - span.start) as usize] = it);
                changes.extend(change(
                    &field.name.to_string().replace("::__m", "::"),
                    predicted,
                    actual,
                ));
            }
        }
        changes.sort_by_key(|it| it.name != "origin");
        changes
    }
}

/// `None` if the protocol's rounding could explain it.
fn change(name: &str, predicted: Vec<f32>, actual: Vec<f32>) -> Option<FieldChange> {
    let is_angle = name.contains("angle");
    let apart = |(one, other): (&f32, &f32)| match one - other {
        degrees if is_angle => (degrees + 180.0).rem_euclid(360.0) - 180.0,
        units => units,
    };
    let distance = predicted.iter().zip(&actual).map(apart).map(|it| it * it).sum::<f32>().sqrt();
    let least = match name {
        "origin" => LEAST_DISTANCE,
        _ if is_angle => LEAST_TURN,
        _ => LEAST_CHANGE * (actual.len() as f32).sqrt(),
    };
    (distance >= least).then(|| FieldChange { name: name.into(), predicted, actual, distance })
}

/// The engine's own prediction, of a player who is an ordinary entity.
#[derive(Clone, Default)]
pub(crate) struct Ordinary {
    /// The player after each command that the server has yet to answer.
    pub states: VecDeque<(u32, EntityState)>,
}

pub(crate) fn velocity(state: &EntityState) -> Vec3 {
    Vec3::from(state.pred_info.velocity.map(f32::from)) / 8.0
}

impl Ordinary {
    /// Forgets the predictions, and gives how that of `sequence` compares with the server's word.
    pub(crate) fn settle(
        &mut self,
        sequence: u32,
        actual: &EntityState,
        time: f32,
    ) -> Option<Correction> {
        let (_, predicted) =
            std::mem::take(&mut self.states).into_iter().find(|it| it.0 == sequence)?;
        let pairs = [
            ("origin", predicted.origin, actual.origin),
            ("velocity", velocity(&predicted), velocity(actual)),
        ];
        let fields = pairs.into_iter().filter_map(|(name, predicted, actual)| {
            change(name, predicted.to_array().into(), actual.to_array().into())
        });
        Some(Correction { time, sequence, fields: fields.collect() })
    }
}
