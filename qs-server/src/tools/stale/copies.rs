//! What each player was last sent of the fields that `SendEntity` writes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bstr::ByteSlice;
use qs_network::{EntityId, SendFlags};
use qs_runner::PlayerId;
use quakec_vm::{Definition, Entity, Field, Location, Machine, Str, Type};
use rustc_hash::FxHashMap;

use super::writers::Writers;
use crate::Level;
use crate::level::{Call, Moment, Probe};
use crate::tools::text::{decode, shortened};
use crate::world::entity_of;

const MAX_CALL_SITES: usize = 1 << 16;
/// The most fields that count as written by one call, and as deciding on it.
const MAX_SOURCES: usize = 64;
/// The most words that are kept of one entity for one player.
const MAX_WORDS: usize = 1024;

/// On the current level, but for the totals.
#[derive(Default)]
pub(super) struct Copies {
    pub held: BTreeMap<PlayerId, BTreeMap<EntityId, Vec<HeldWord>>>,
    pub fields: BTreeSet<String>,
    pub updates: u64,
    viewer: Option<PlayerId>,
    /// The words behind each call of a `Write` builtin.
    sites: FxHashMap<Vec<Location>, Vec<Arc<Source>>>,
}

/// A word that one call of a `Write` builtin sends.
pub(super) struct Source {
    /// The fields that lead from `self` to the entity that has it.
    links: Vec<Field<u32>>,
    word: Field<u32>,
    kind: Type,
    pub name: String,
    /// Its letter and a space, if it is a vector's component.
    axis: &'static str,
    /// The fields that may decide whether the call is made.
    conditions: Vec<Vec<Field<u32>>>,
}

/// One word of one entity, as one player has it.
pub(super) struct HeldWord {
    pub source: Arc<Source>,
    pub value: Value,
    pub mismatch: Option<Mismatch>,
    /// The entity that has the word, and how often its slot had been freed.
    holder: (Entity, u32),
    /// The bits of the update that carried it, and what the source's conditions then were.
    bits: SendFlags,
    conditions: Vec<u32>,
}

/// The first packet that found a word out of date.
pub(super) struct Mismatch {
    pub time: f64,
    pub value: Value,
    pub place: Option<Location>,
    pub is_reported: bool,
}

#[derive(PartialEq)]
pub(super) enum Value {
    Bits(u32),
    Text(Vec<u8>),
}

/// The field that a word is part of. A vector comes before its components. Classes share words, so
/// a member of a class whose method is on the stack comes before the others.
fn definition<'a>(
    machine: &'a Machine,
    word: Field<u32>,
    stack: &[Location],
) -> Option<&'a Definition> {
    let is_member = |field: &Definition| {
        let mut methods = stack.iter().map(|call| class(&call.function));
        class(&field.name).is_some_and(|owner| methods.any(|it| it == Some(owner)))
    };
    let has_word = |it: &&Definition| word.offset().wrapping_sub(it.offset) < it.kind.words();
    let fields = machine.fields().iter().filter(|it| !it.name.is_empty()).filter(has_word);
    fields.min_by_key(|it| (!it.kind.words(), !is_member(it)))
}

fn class(name: &[u8]) -> Option<&[u8]> {
    name.split_once_str("::").map(|(class, _)| class)
}

/// The word at the end of a path.
fn walk(machine: &Machine, from: Entity, path: &[Field<u32>]) -> u32 {
    path.iter().fold(from.number(), |entity, &field| machine.get(Entity::new(entity), field))
}

pub(super) fn generation(level: &Level, entity: Entity) -> u32 {
    level.world.entities.generation(entity)
}

impl Source {
    fn all(machine: &Machine, stack: &[Location]) -> Vec<Arc<Self>> {
        let mut conditions = machine.fields_deciding(stack);
        conditions.truncate(MAX_SOURCES);
        let name = |&word: &Field<u32>| match definition(machine, word, stack) {
            // fteqcc marks a member's field so.
            Some(field) => decode(field.name.replace("::__m", "::")),
            None => format!("@{}", word.offset()),
        };
        let sources = machine.fields_behind(stack, 1).into_iter().take(MAX_SOURCES).filter_map(
            |mut links| {
                let name = links.iter().map(name).collect::<Vec<_>>().join(".");
                let word = links.pop()?;
                let (kind, start) = definition(machine, word, stack)
                    .map_or((Type::Float, 0), |it| (it.kind, it.offset));
                let axis = match kind {
                    Type::Vector => ["x ", "y ", "z "][(word.offset() - start) as usize],
                    _ => "",
                };
                Some(Arc::new(Self {
                    links,
                    word,
                    kind,
                    name,
                    axis,
                    conditions: conditions.clone(),
                }))
            },
        );
        sources.collect()
    }

    fn read(&self, machine: &Machine, holder: Entity) -> Value {
        let bits = machine.get(holder, self.word);
        match self.kind {
            Type::String => Value::Text(shortened(machine.text(Str::from_bits(bits))).to_vec()),
            Type::Float | Type::Vector if f32::from_bits(bits) == 0.0 => Value::Bits(0),
            _ => Value::Bits(bits),
        }
    }

    fn conditions(&self, machine: &Machine, this: Entity) -> impl Iterator<Item = u32> {
        self.conditions.iter().map(move |path| walk(machine, this, path))
    }

    pub(crate) fn show(&self, value: &Value) -> String {
        match (value, self.kind) {
            (Value::Text(text), _) => format!("\"{}\"", decode(text)),
            (Value::Bits(bits), Type::Float | Type::Vector) => {
                format!("{}{}", self.axis, f32::from_bits(*bits))
            }
            (Value::Bits(bits), _) => (*bits as i32).to_string(),
        }
    }
}

impl Probe for Copies {
    fn note(&mut self, level: &mut Level, moment: Moment) {
        match moment {
            Moment::Entered | Moment::Leaving => (self.held, self.sites) = Default::default(),
            Moment::PacketBegins(viewer) => self.viewer = Some(viewer),
            Moment::Sending => level.world.messages.note_writes(),
            Moment::Sent(entity, call) => self.keep(level, entity, call),
            Moment::PacketEnds => self.compare(level),
            _ => {}
        }
    }
}

impl Copies {
    fn keep(&mut self, level: &mut Level, id: EntityId, Call { changed, agreed, .. }: Call) {
        let writes = level.world.messages.take_writes().filter(|_| agreed);
        let (Some(writes), Some(viewer)) = (writes, self.viewer) else { return };
        self.updates += 1;
        let (held, entity) =
            (self.held.entry(viewer).or_default().entry(id).or_default(), entity_of(id));
        // A word no longer matters if this update leaves it out for any reason but its bits.
        held.retain(|word| {
            word.bits.bits() & !changed.bits() != 0
                && word.source.conditions(&level.vm, entity).eq(word.conditions.iter().copied())
        });
        for (this, stack) in writes {
            if self.sites.len() == MAX_CALL_SITES && !self.sites.contains_key(&stack) {
                continue;
            }
            let sources = self.sites.entry(stack).or_insert_with_key(|stack| {
                let sources = Source::all(&level.vm, stack);
                self.fields.extend(sources.iter().map(|source| source.name.clone()));
                sources
            });
            for source in sources {
                let holder = Entity::new(walk(&level.vm, this, &source.links));
                held.retain(|word| (word.holder.0, word.source.word) != (holder, source.word));
                if held.len() < MAX_WORDS && Writers::watch(&mut level.vm, holder, source.word) {
                    held.push(HeldWord {
                        source: Arc::clone(source),
                        value: source.read(&level.vm, holder),
                        mismatch: None,
                        holder: (holder, generation(level, holder)),
                        bits: changed,
                        conditions: source.conditions(&level.vm, entity).collect(),
                    });
                }
            }
        }
    }

    /// Every `customizeentityforclient` has now dressed its entity for this viewer.
    fn compare(&mut self, level: &Level) {
        let Some(held) = self.viewer.and_then(|viewer| self.held.get_mut(&viewer)) else { return };
        for words in held.values_mut() {
            words.retain(|word| generation(level, word.holder.0) == word.holder.1);
            for HeldWord { source, holder: (holder, _), value: sent, mismatch, .. } in words {
                let value = source.read(&level.vm, *holder);
                if value == *sent {
                    *mismatch = None;
                } else if mismatch.is_none() {
                    let place = Writers::last(&level.vm, *holder, source.word).cloned();
                    *mismatch = Some(Mismatch {
                        time: level.world.clock.time,
                        value,
                        place,
                        is_reported: false,
                    });
                }
            }
        }
    }
}
