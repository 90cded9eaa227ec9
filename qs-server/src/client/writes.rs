//! [`Writes`]: what a server's program has lately written, for a client to compare its reads with.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use bstr::BString;
use parking_lot::Mutex;
use qs_network::protocol::Svc;
use qs_network::{EntityId, ViewerId};
use qs_runner::Runner;
use quakec_vm::{Location, Machine, Program};

use crate::Game;
use crate::level::{Level, Moment, Probe};
use crate::world::{Destination, WriteLog, entity_of};

/// How many of an entity's updates for one player are kept, and how many messages of each kind.
const KEPT_UPDATES: usize = 256;
const KEPT_MESSAGES: usize = 2048;
const MAX_KEPT_BYTES: usize = 256 << 20;
const MAX_CALLERS: usize = 8;
const MAX_SITES: usize = 1 << 16;

pub use crate::world::Datum;

/// One call of a `Write` builtin.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Write {
    /// What it wrote.
    pub datum: Datum,
    /// Where its bytes end in the message.
    pub end: usize,
    /// The calls that led to it, innermost first.
    pub stack: Arc<[Location]>,
}

/// What one call of `SendEntity` wrote, or one of the game's messages without its first byte.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Message {
    /// Its bytes. Those of a message may go on with further messages.
    pub bytes: Vec<u8>,
    /// How they were written.
    pub writes: Vec<Write>,
    /// The entity's `classname`.
    pub class: BString,
    /// Whether it surely starts here. A byte in the middle of one message can look like another's first.
    pub is_sure: bool,
}

impl Message {
    fn size(&self) -> usize {
        size_of::<Self>() + self.bytes.len() + self.class.len() + size_of_val(&self.writes[..])
    }
}

/// What a message is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Subject {
    /// An entity's update for a player.
    Entity(ViewerId, EntityId),
    /// An event.
    Event,
    /// A temporary entity.
    TempEntity,
}

/// Notes the writes of a game's server. Its clones see the same.
#[derive(Clone)]
pub struct Writes(Arc<Mutex<Ledger>>);

type Site = Vec<(Program, u32)>;

#[derive(Clone, Default)]
struct Ledger {
    kept: HashMap<Subject, VecDeque<Arc<Message>>>,
    kept_bytes: usize,
    stacks: HashMap<Site, Arc<[Location]>>,
    /// The places that have been seen to begin a message.
    beginnings: HashSet<Site>,
    /// What is being written to each destination.
    open: Vec<(Destination, Message)>,
    viewer: Option<ViewerId>,
    site: Site,
}

impl Writes {
    /// Starts to note the writes of the current level, and of every later one.
    pub fn of(runner: &mut Runner<Game>) -> Self {
        let writes = Self(Arc::default());
        let probe: Arc<Mutex<dyn Probe>> = Arc::new(Mutex::new(writes.clone()));
        runner.levels_mut().probes.push(Arc::clone(&probe));
        runner.level_mut().into_iter().for_each(|level| level.attach(&probe));
        writes
    }

    /// What makes it know again just what it knows now.
    pub fn checkpoint(&self) -> impl Fn() + Send + use<> {
        crate::checkpoint::undo(&self.0)
    }

    /// Those about `subject` that `input` may be, newest first. Ask once for each of an entity's updates,
    /// as they come: those that were written before it are then forgotten.
    pub fn find(&self, subject: Subject, input: &[u8]) -> Vec<Arc<Message>> {
        /// So much does not match by chance.
        const TELLING: usize = 3;
        let ledger = &mut *self.0.lock();
        ledger.close_all();
        let Some(kept) = ledger.kept.get_mut(&subject) else { return Vec::new() };
        let fits = |it: &Arc<Message>| input.starts_with(&it.bytes);
        let mut fitting: Vec<_> = kept.iter().rev().filter(|it| fits(it)).cloned().collect();
        if let Subject::Entity(..) = subject {
            let passed = kept.iter().position(fits).map_or(0, |oldest| oldest + 1);
            ledger.kept_bytes -= kept.drain(..passed).map(|it| it.size()).sum::<usize>();
            // CSQC cannot tell an update from a shorter one that it starts with.
            let longest = fitting.iter().map(|it| it.bytes.len()).max();
            fitting.retain(|it| Some(it.bytes.len()) == longest);
        } else if !fitting.iter().any(|it| it.is_sure) {
            let telling = fitting.iter_mut().filter(|it| it.bytes.len() >= TELLING);
            telling.for_each(|it| Arc::make_mut(it).is_sure = true);
        }
        let mut found: Vec<Arc<Message>> = Vec::new();
        for message in fitting {
            let shape = |it: &Write| (it.datum, it.end);
            let is_same = |other: &Arc<Message>| {
                other.is_sure == message.is_sure
                    && other.writes.iter().map(shape).eq(message.writes.iter().map(shape))
            };
            if !found.iter().any(is_same) {
                found.push(message);
            }
        }
        found
    }
}

impl std::fmt::Debug for Writes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Writes").finish_non_exhaustive()
    }
}

impl Probe for Writes {
    fn note(&mut self, level: &mut Level, moment: Moment) {
        let mut ledger = self.0.lock();
        match moment {
            Moment::Entered => {
                *ledger = Ledger::default();
                level.world.write_log = Some(Arc::new(self.clone()));
            }
            Moment::PacketBegins(viewer) => {
                ledger.close_all();
                ledger.viewer = Some(viewer);
            }
            Moment::Sent(entity, call) => {
                let message = ledger.take(Destination::Entity).unwrap_or_default();
                if let Some(viewer) = ledger.viewer.filter(|_| call.agreed) {
                    let class = level.vm.get(entity_of(entity), level.world.fields.classname);
                    let class = level.vm.text(class).into();
                    let message = Message { class, is_sure: true, ..message };
                    ledger.keep(Subject::Entity(viewer, entity), message, KEPT_UPDATES);
                }
            }
            _ => {}
        }
    }
}

impl WriteLog for Writes {
    fn write(&self, machine: &Machine, to: Destination, datum: Datum, bytes: &[u8]) {
        let ledger = &mut *self.0.lock();
        let mut site = std::mem::take(&mut ledger.site);
        site.clear();
        site.extend(machine.call_sites().take(MAX_CALLERS));
        let locate = || machine.stack().take(MAX_CALLERS).collect::<Arc<[_]>>();
        let has_room = ledger.stacks.len() < MAX_SITES;
        let stack = match ledger.stacks.get(&site) {
            Some(known) => Arc::clone(known),
            None if has_room => Arc::clone(ledger.stacks.entry(site.clone()).or_insert(locate())),
            None => locate(),
        };
        if to != Destination::Entity && ledger.beginnings.contains(&site) {
            ledger.close(to);
        }
        let place = ledger.open.iter().position(|(other, _)| *other == to).unwrap_or_else(|| {
            if to != Destination::Entity && has_room && !ledger.beginnings.contains(&site) {
                ledger.beginnings.insert(site.clone());
            }
            ledger.open.push((to, Message::default()));
            ledger.open.len() - 1
        });
        let message = &mut ledger.open[place].1;
        message.bytes.extend_from_slice(bytes);
        message.writes.push(Write { datum, end: message.bytes.len(), stack });
        ledger.site = site;
    }

    fn end(&self, to: Destination) {
        self.0.lock().close(to);
    }
}

impl Ledger {
    fn take(&mut self, to: Destination) -> Option<Message> {
        let place = self.open.iter().position(|(other, _)| *other == to)?;
        Some(self.open.remove(place).1)
    }

    fn close_all(&mut self) {
        while let Some(&(to, _)) = self.open.first() {
            self.close(to);
        }
    }

    /// Keeps what follows each byte that may begin one of the game's messages.
    fn close(&mut self, to: Destination) {
        const MAX_BEGINNINGS: usize = 16;
        let Some(Message { bytes, writes, .. }) = self.take(to) else { return };
        let starts = writes.iter().enumerate().filter_map(|(place, write)| {
            let rest = bytes.get(write.end.checked_sub(1)?..).filter(|it| it.len() > 1)?;
            let subject = match write.datum {
                Datum::Byte | Datum::Char if Svc::after_temp_entity(rest).is_some() => {
                    Subject::TempEntity
                }
                Datum::Byte | Datum::Char if Svc::after_event(rest).is_some() => Subject::Event,
                _ => return None,
            };
            Some((place, write.end, subject))
        });
        for (place, start, subject) in starts.take(MAX_BEGINNINGS) {
            let moved = |write: &Write| Write { end: write.end - start, ..write.clone() };
            let message = Message {
                bytes: bytes[start..].into(),
                writes: writes[place + 1..].iter().map(moved).collect(),
                class: BString::default(),
                is_sure: place == 0,
            };
            self.keep(subject, message, KEPT_MESSAGES);
        }
    }

    fn keep(&mut self, subject: Subject, message: Message, most: usize) {
        if self.kept_bytes > MAX_KEPT_BYTES {
            // What is on its way now goes unchecked.
            (self.kept, self.kept_bytes) = Default::default();
        }
        let kept = self.kept.entry(subject).or_default();
        self.kept_bytes += message.size();
        kept.push_back(Arc::new(message));
        if kept.len() > most {
            self.kept_bytes -= kept.pop_front().map_or(0, |it| it.size());
        }
    }
}
