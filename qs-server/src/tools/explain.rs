//! [`Explanation`]: why a player was or was not sent some entities, over a span of time.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use qs_network::{EntityId, Reason};
use qs_runner::{LevelId, PlayerId};
use serde::{Serialize, Serializer};

use super::text::{class_of, decode, printable};
use super::{Decision, Frame, Observer, Outcome, Reading, Rule};
use crate::world::entity_of;

const MAX_SPANS: usize = 100_000;
/// How many class names are offered when none fits.
const MAX_CLASSES: usize = 200;

/// The entities to explain.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// Whatever is in this slot.
    Number(EntityId),
    /// Each with this `classname`.
    Class(String),
    /// Each with a `SendEntity`.
    Senders,
}

/// What to explain. Times count from the start of the game, over all levels.
#[derive(Clone, Debug)]
pub struct Question {
    player: PlayerId,
    subject: Subject,
    from: Duration,
    to: Duration,
}

/// What a player's packets did with each entity in question. It displays as a report, and
/// serializes as the same facts.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The player's number.
    pub player: u32,
    /// How many of its packets were looked at.
    pub packets: u64,
    /// In the order in which they were first met.
    pub entities: Vec<Story>,
    /// Whether it stops early, at 100,000 spans.
    pub is_truncated: bool,
    /// The class names that were met, if no entity was in question.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub classes: BTreeSet<String>,
    #[serde(skip)]
    is_of_senders: bool,
}

/// One entity on one level.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Story {
    /// Its number.
    pub entity: u32,
    /// Its `classname`.
    pub class: String,
    /// The level's map.
    pub map: String,
    /// In order of time.
    pub spans: Vec<Span>,
    #[serde(skip)]
    identity: (Option<LevelId>, u32),
}

/// Packets in a row that judged an entity by one rule, and left the player with it or without it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Span {
    /// The time of the first packet, in seconds.
    pub from: f64,
    /// The time of the last.
    pub to: f64,
    /// The frame of the first.
    pub frame: u64,
    /// The rule, which serializes as its [name](Rule::name).
    #[serde(serialize_with = "by_name")]
    pub rule: Rule,
    /// The rule in words.
    pub reason: String,
    /// How many packets had each outcome.
    pub outcomes: BTreeMap<Outcome, u64>,
    /// What decided in the first packet.
    #[serde(serialize_with = "as_map")]
    pub values: Vec<(&'static str, Reading)>,
}

fn by_name<S: Serializer>(rule: &Rule, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(rule.name())
}

fn as_map<S: Serializer>(values: &[(&str, Reading)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(values.iter().map(|(name, value)| (name, value)))
}

/// Outcomes that alternate from packet to packet share a span.
fn family(outcome: Outcome) -> Outcome {
    match outcome {
        Outcome::Sent | Outcome::PassedOver | Outcome::PutOff => Outcome::Sent,
        Outcome::Kept | Outcome::Ordinary => outcome,
        _ => Outcome::Hidden,
    }
}

impl Question {
    /// A question about the whole game.
    pub fn new(player: PlayerId, subject: Subject) -> Self {
        Self { player, subject, from: Duration::ZERO, to: Duration::MAX }
    }

    /// Narrows it to the player's packets from the first at or after `from`, up to the first at or
    /// after `to`.
    #[must_use]
    pub fn between(self, from: Duration, to: Duration) -> Self {
        Self { from, to, ..self }
    }

    /// Plays the game as far as it must, and has the observer [judge](Observer::judge) only its player.
    pub fn answer(&self, observer: &mut Observer) -> Explanation {
        let mut explanation = Explanation {
            player: self.player.get(),
            packets: 0,
            entities: Vec::new(),
            is_truncated: false,
            classes: BTreeSet::new(),
            is_of_senders: self.subject == Subject::Senders,
        };
        // The story that each slot is in, and how many spans they all have.
        let (mut open, mut spans) = (BTreeMap::new(), 0);
        observer.judge([self.player]);
        while let Some(frame) = observer.next_frame() {
            if frame.elapsed() < self.from || !frame.is_judged(self.player) {
                continue;
            }
            explanation.packets += 1;
            spans += self.note(&frame, &mut open, &mut explanation);
            explanation.is_truncated = spans >= MAX_SPANS;
            if frame.elapsed() >= self.to || explanation.is_truncated {
                break;
            }
        }
        if !explanation.entities.is_empty() {
            explanation.classes.clear();
        }
        explanation
    }

    /// Gives how many spans the packet starts.
    fn note(
        &self,
        frame: &Frame<'_>,
        open: &mut BTreeMap<EntityId, usize>,
        Explanation { entities: stories, classes, .. }: &mut Explanation,
    ) -> usize {
        let Some(level) = frame.level() else { return 0 };
        let slots = match self.subject {
            Subject::Number(entity) => entity.get()..entity.get() + 1,
            _ => 1..level.vm.entity_count(),
        };
        open.retain(|_, &mut story| stories[story].identity.0 == frame.level_id());
        let mut started = 0;
        for id in slots.filter_map(EntityId::new) {
            let Some(decision) = frame.decision(self.player, id) else { continue };
            let entity = entity_of(id);
            let is_free = decision.rule == Rule::Hidden(Reason::Free);
            let class = if is_free { b"" } else { class_of(level, entity) };
            if stories.is_empty() && classes.len() < MAX_CLASSES && !class.is_empty() {
                classes.insert(decode(class));
            }
            let is_wanted = match &self.subject {
                Subject::Number(_) => true,
                Subject::Class(wanted) => !is_free && class == wanted.as_bytes(),
                Subject::Senders => !level.vm.get(entity, level.world.fields.send_entity).is_null(),
            };
            // An entity that is freed, or no longer fits, is followed until its removal.
            let is_leaving = matches!(decision.outcome, Outcome::Removed | Outcome::RemovalPutOff);
            if !(is_wanted || is_leaving && open.contains_key(&id)) {
                open.remove(&id);
                continue;
            }
            let generation = level.world.entities.generation(entity_of(id));
            let identity = (frame.level_id(), generation);
            let is_same =
                |story: &Story| story.identity == identity && story.class == decode(class);
            let story =
                open.get(&id).copied().filter(|&at| is_free || !is_wanted || is_same(&stories[at]));
            let story = story.unwrap_or_else(|| {
                let (class, map) = (decode(class), decode(&level.world.name));
                stories.push(Story { entity: id.get(), class, map, spans: Vec::new(), identity });
                open.insert(id, stories.len() - 1);
                stories.len() - 1
            });
            started += usize::from(stories[story].add(frame, &decision));
        }
        started
    }
}

impl Story {
    /// Gives whether the packet starts a span.
    fn add(&mut self, frame: &Frame<'_>, decision: &Decision<'_>) -> bool {
        let (Decision { rule, outcome, .. }, time) = (*decision, frame.elapsed().as_secs_f64());
        let goes_on = |span: &&mut Span| {
            span.rule == rule && span.outcomes.keys().all(|&it| family(it) == family(outcome))
        };
        if let Some(span) = self.spans.last_mut().filter(goes_on) {
            span.to = time;
            *span.outcomes.entry(outcome).or_default() += 1;
            return false;
        }
        self.spans.push(Span {
            from: time,
            to: time,
            frame: frame.number(),
            rule,
            reason: rule.to_string(),
            outcomes: [(outcome, 1)].into(),
            values: decision.values(),
        });
        true
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let player = self.player;
        if self.packets == 0 {
            return writeln!(f, "Player {player} had no packet in that time.");
        } else if self.entities.is_empty() {
            let none = if self.is_of_senders {
                "entity had a SendEntity"
            } else {
                "such entity was there"
            };
            let classes: Vec<_> = self.classes.iter().map(printable).collect();
            return writeln!(f, "No {none}. The classes were: {}.", classes.join(", "));
        }
        for Story { entity, class, map, spans, .. } in &self.entities {
            let class = printable(if class.is_empty() { "no class" } else { class });
            writeln!(f, "Entity {entity} ({class}) on {}, for player {player}:", printable(map))?;
            spans.iter().try_for_each(|span| span.fmt(f))?;
        }
        if self.is_truncated {
            writeln!(f, "It stops at {MAX_SPANS} spans. Ask about less time, or fewer entities.")?;
        }
        Ok(())
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { from, to, reason, .. } = self;
        // Rounded up, a time would name the next packet to `--at`.
        let [from, to] = [from, to].map(|it| ((it * 1e9).round() / 1e6).floor() / 1e3);
        let is_lone = self.outcomes.values().sum::<u64>() == 1;
        let when = if is_lone { format!("{from:.3} s") } else { format!("{from:.3} to {to:.3} s") };
        let outcomes = self.outcomes.iter().map(|(outcome, count)| match is_lone {
            true => outcome.to_string(),
            false => format!("{outcome} x{count}"),
        });
        writeln!(f, "{when:>22}  {reason}: {}", outcomes.collect::<Vec<_>>().join(", "))?;
        if !self.values.is_empty() {
            let values = self.values.iter().map(|(name, value)| format!("{name} {value}"));
            writeln!(f, "{:26}{}", "", values.collect::<Vec<_>>().join(", "))?;
        }
        Ok(())
    }
}
