//! [`StaleFinder`]: fields that changed after `SendEntity` wrote them, and were not sent again.
//!
//! Each `Write` builtin's value is traced back to the fields that it came from. What each player was
//! last sent of those is then held against what they are, so a wrong bit is found as well as none.

mod copies;
mod writers;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use copies::{Copies, HeldWord, generation};
use indexmap::IndexMap;
use parking_lot::Mutex;
use qs_runner::PlayerId;
use quakec_vm::{Entity, Location};
use serde::Serialize;

use super::text::{class_of, count, decode, printable};
use super::{Frame, Observer};
use crate::world::entity_of;

/// Many games set `SendFlags` in a later think, a tenth of a second on.
const GRACE_SECONDS: f64 = 0.2;
const MAX_FINDINGS: usize = 1000;

/// A class, a field and a function.
type Kind = (String, String, Option<String>);
/// Entities, each by its level, its number and its slot's generation.
type Victims = BTreeSet<(u32, u32, u32)>;

/// Looks for stale fields in the frames that it is shown.
///
/// ```
/// use qs_server::{Game, demo, headless::Run, tools::{Observer, StaleFinder}};
///
/// let mut game = Game::new(demo::files());
/// game.queue("map atrium");
/// let mut observer = Observer::new(Run::new(game, 1)?.unwrap());
/// let mut finder = StaleFinder::new(&mut observer);
/// while let Some(frame) = observer.next_frame() {
///     finder.note(&frame);
/// }
/// assert!(finder.finish().findings.is_empty());
/// # Ok::<(), qs_server::Error>(())
/// ```
pub struct StaleFinder {
    copies: Arc<Mutex<Copies>>,
    findings: IndexMap<Kind, (StaleField, Victims)>,
}

/// What a [`StaleFinder`] found. It displays as a report, and serializes as the same facts.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StaleReport {
    /// How many updates were sent.
    pub updates: u64,
    /// The fields that those were seen to write.
    pub fields: BTreeSet<String>,
    /// One for each class, field and function, as it first happened. There are at most 1,000.
    pub findings: Vec<StaleField>,
}

/// A field that a player went on holding an old value of.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StaleField {
    /// The entity's number.
    pub entity: u32,
    /// Its `classname`.
    pub class: String,
    /// The field, such as `origin` or `owner.health`.
    pub field: String,
    /// The function that changed it, itself or through a builtin. `None` for the server's own physics.
    pub function: Option<String>,
    /// That function with its file and line, as a QuakeC stack gives it.
    pub place: Option<String>,
    /// The level's map.
    pub map: String,
    /// When it changed, in seconds from the start of the game.
    pub time: f64,
    /// The player who was left with the old value.
    pub player: u32,
    /// That value. Of a vector it is one component, with its letter.
    pub held: String,
    /// The new one.
    pub actual: String,
    /// How many entities of the class this happened to.
    pub entities: usize,
}

impl StaleFinder {
    /// A finder for the game of `observer`. Show it every frame from now on.
    pub fn new(observer: &mut Observer) -> Self {
        let copies = Arc::new(Mutex::new(Copies::default()));
        observer.attach(copies.clone());
        Self { copies, findings: IndexMap::new() }
    }

    /// Looks at one frame.
    pub fn note(&mut self, frame: &Frame<'_>) {
        let (Some(level), Some(network)) = (frame.level(), frame.network()) else { return };
        let copies = Arc::clone(&self.copies);
        let players = &mut copies.lock().held;
        players.retain(|&player, _| network.is_watching(player));
        for (player, _) in frame.packets() {
            let Some(held) = players.get_mut(&player) else { continue };
            held.retain(|&entity, _| network.holds(player, entity));
            for (&entity, words) in held {
                for word in words {
                    // The game has done its part for bits that wait for room, or for sight.
                    word.mismatch.take_if(|_| network.owes(player, entity));
                    let Some(mismatch) = word.mismatch.as_mut().filter(|it| !it.is_reported) else {
                        continue;
                    };
                    mismatch.is_reported = level.world.clock.time - mismatch.time >= GRACE_SECONDS;
                    if mismatch.is_reported {
                        self.report(frame, player, entity_of(entity), word);
                    }
                }
            }
        }
    }

    /// All that it has found.
    pub fn finish(self) -> StaleReport {
        let copies = std::mem::take(&mut *self.copies.lock());
        let findings = self.findings.into_values();
        let findings = findings.map(|(first, all)| StaleField { entities: all.len(), ..first });
        StaleReport { updates: copies.updates, fields: copies.fields, findings: findings.collect() }
    }

    fn report(&mut self, frame: &Frame<'_>, player: PlayerId, entity: Entity, word: &HeldWord) {
        let (Some(level), Some(id), Some(mismatch)) =
            (frame.level(), frame.level_id(), &word.mismatch)
        else {
            return;
        };
        let function = mismatch.place.as_ref().map(|place| decode(&place.function));
        let key = (decode(class_of(level, entity)), word.source.name.clone(), function);
        if self.findings.len() == MAX_FINDINGS && !self.findings.contains_key(&key) {
            return;
        }
        let (_, entities) =
            self.findings.entry(key).or_insert_with_key(|(class, field, function)| {
                let time = frame.elapsed().as_secs_f64() - (level.world.clock.time - mismatch.time);
                let first = StaleField {
                    entity: entity.number(),
                    class: class.clone(),
                    field: field.clone(),
                    function: function.clone(),
                    place: mismatch.place.as_ref().map(Location::to_string),
                    map: decode(&level.world.name),
                    time: (time * 1000.0).round() / 1000.0,
                    player: player.get(),
                    held: word.source.show(&word.value),
                    actual: word.source.show(&mismatch.value),
                    entities: 0,
                };
                (first, BTreeSet::new())
            });
        entities.insert((id.get(), entity.number(), generation(level, entity)));
    }
}

impl std::fmt::Debug for StaleFinder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StaleFinder")
            .field("findings", &self.findings.len())
            .finish_non_exhaustive()
    }
}

impl StaleReport {
    /// Leaves out what a game does on purpose, such as a missile that clients move themselves.
    /// `pattern` is `CLASS` or `CLASS:FIELD`, and `*` stands for any class.
    pub fn allow(&mut self, pattern: &str) {
        // Either name may have colons of its own.
        self.findings.retain(|it| {
            let rests = ["*", &it.class].map(|class| pattern.strip_prefix(class));
            let fits = |rest: &str| rest.is_empty() || rest.strip_prefix(':') == Some(&it.field);
            !rests.into_iter().flatten().any(fits)
        });
    }
}

impl fmt::Display for StaleReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.updates == 0 {
            return writeln!(f, "Nothing could go stale: no SendEntity sent a player anything.");
        }
        self.findings.iter().try_for_each(|finding| finding.fmt(f))?;
        let (updates, fields) =
            (count(self.updates as usize, "update"), count(self.fields.len(), "field"));
        writeln!(
            f,
            "{}, after {updates} that wrote {fields}.",
            count(self.findings.len(), "stale field")
        )
    }
}

impl fmt::Display for StaleField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { entity, time, player, entities, .. } = self;
        let class = printable(if self.class.is_empty() { "no class" } else { &self.class });
        let place = printable(self.place.as_deref().unwrap_or("the server's physics"));
        let [field, map, held, actual] =
            [&self.field, &self.map, &self.held, &self.actual].map(printable);
        writeln!(
            f,
            "Entity {entity} ({class}): {place} changed {field}, and no SendFlags sent it."
        )?;
        write!(
            f,
            "  At {time:.3} s on {map} it became {actual}, and player {player} kept {held}."
        )?;
        if *entities > 1 {
            write!(f, " {entities} entities of this class did so.")?;
        }
        writeln!(f)
    }
}
