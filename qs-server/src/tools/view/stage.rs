//! One level of a timeline, and the lives of its entities.

use std::collections::BTreeMap;

use glam::{Quat, Vec3};
use indexmap::IndexSet;
use qs_runner::{LevelId, PlayerId};
use quakec_vm::Entity;
use serde::{Serialize, Serializer};

use super::Tables;
use super::viewer::Viewer;
use crate::Level;
use crate::tools::Frame;
use crate::tools::text::{decode, shortened};

#[derive(Serialize)]
pub(super) struct Stage {
    #[serde(skip)]
    pub id: LevelId,
    map: String,
    title: String,
    plan: usize,
    pub start: u64,
    pub end: u64,
    /// The sets of clusters that players have seen or heard.
    #[serde(serialize_with = "runs")]
    rows: IndexSet<Vec<u64>>,
    entities: Vec<Life>,
    #[serde(serialize_with = "viewers")]
    viewers: BTreeMap<PlayerId, Viewer>,
    /// By slot: the place in `entities` of what it holds now, and the slot's generation.
    #[serde(skip)]
    slots: Vec<Option<(usize, u32)>>,
    #[serde(skip)]
    next_sample: u64,
}

/// An entity from its spawning until it is freed.
#[derive(Serialize)]
struct Life {
    number: u32,
    start: u64,
    end: Option<u64>,
    is_player: bool,
    looks: Vec<(u64, Looks)>,
    /// A time, x, y and z for each move, as differences from the last.
    path: Vec<i64>,
    #[serde(skip)]
    last: [i64; 4],
}

#[derive(PartialEq, Serialize)]
struct Looks {
    class: usize,
    name: usize,
    model: usize,
    sends: bool,
    attached_to: Option<u32>,
    mins: [i32; 3],
    maxs: [i32; 3],
}

/// About how many numbers the JSON of a [`Life`] or of [`Looks`] is worth.
const RECORD_SIZE: usize = 24;

/// How many attachments are followed. A program can make a ring of them.
const MAX_ATTACHMENTS: usize = 32;

/// The entity that this one's `origin` counts from.
fn parent(level: &Level, entity: Entity) -> Option<Entity> {
    let fields = &level.world.fields;
    let named = [fields.tag_entity, fields.viewmodelforclient].map(|it| level.vm.get(entity, it));
    named.into_iter().find(|it| !it.is_world() && it.number() < level.vm.entity_count())
}

/// Where an entity is in the world. A tag's place within its model is left out, since reading a
/// model would change what a recording sees.
fn place(level: &Level, entity: Entity) -> Vec3 {
    let (vm, fields) = (&level.vm, &level.world.fields);
    let parents = std::iter::successors(parent(level, entity), |&it| parent(level, it));
    parents.take(MAX_ATTACHMENTS).fold(vm.get(entity, fields.origin), |place, parent| {
        let yaw = vm.get(parent, fields.angles).y.to_radians();
        vm.get(parent, fields.origin) + Quat::from_rotation_z(yaw) * place
    })
}

pub(super) fn whole(point: Vec3) -> [i32; 3] {
    point.round().as_ivec3().into()
}

fn viewers<S: Serializer>(all: &BTreeMap<PlayerId, Viewer>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(all.values())
}

/// Writes each row as the lengths of its runs: of clusters that it lacks, then has, and so on.
fn runs<S: Serializer>(rows: &IndexSet<Vec<u64>>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(rows.iter().map(|row| {
        let mut runs = vec![0_u32];
        for bit in row.iter().flat_map(|word| (0..64).map(move |bit| word >> bit & 1)) {
            match runs.len() {
                length if length as u64 % 2 != bit => runs[length - 1] += 1,
                _ => runs.push(1),
            }
        }
        runs.truncate(runs.len() & !1);
        runs
    }))
}

impl Stage {
    /// About how many numbers a new one is worth, with its names.
    pub(crate) const SIZE: usize = 256;

    pub(crate) fn new(id: LevelId, level: &Level, plan: usize, now: u64) -> Self {
        Self {
            id,
            map: decode(&level.world.name),
            title: decode(shortened(&level.title)),
            plan,
            start: now,
            end: now,
            rows: IndexSet::new(),
            entities: Vec::new(),
            viewers: BTreeMap::new(),
            slots: Vec::new(),
            next_sample: now,
        }
    }

    pub(crate) fn add(
        &mut self,
        frame: &mut Frame<'_>,
        now: u64,
        interval: u64,
        tables: &mut Tables,
    ) {
        let Some(level) = frame.level() else { return };
        self.end = now;
        let is_sample = now >= self.next_sample;
        if is_sample {
            self.next_sample = (now / interval + 1) * interval;
        }
        self.follow_entities(level, is_sample, tables);

        let players: Vec<_> = frame.players().collect();
        for (_, viewer) in self.viewers.iter_mut().filter(|(it, _)| !players.contains(it)) {
            viewer.leave(now);
        }
        for player in players {
            if !frame.is_judged(player) {
                continue;
            }
            let viewer = self.viewers.entry(player).or_insert_with(|| Viewer::new(player));
            let lives = self.slots.iter().map(|slot| slot.map(|(life, _)| life));
            viewer.note_packet(frame, now, lives, tables);
            if let Some(level) = frame.level_mut() {
                viewer.note_sight(level, now, is_sample, &mut self.rows, tables);
            }
        }
    }

    fn follow_entities(&mut self, level: &Level, is_sample: bool, tables: &mut Tables) {
        let (now, entities) = (self.end, &level.world.entities);
        self.slots.resize(entities.count().max(self.slots.len()), None);
        for (known, number) in self.slots.iter_mut().zip(0..entities.count() as u32).skip(1) {
            let entity = Entity::new(number);
            let is_player = entities.is_player_slot(entity);
            let has_client =
                || level.world.shared.clients.get(entity).is_some_and(|it| it.in_game());
            let is_there = entities.is_live(entity) && (!is_player || has_client());
            if let Some((life, _)) =
                known.take_if(|(_, old)| !is_there || *old != entities.generation(entity))
            {
                self.entities[life].end = Some(now);
            }
            let is_new = is_there && known.is_none();
            if is_new {
                *known = Some((self.entities.len(), entities.generation(entity)));
                let (looks, path, last) = Default::default();
                self.entities.push(Life {
                    number,
                    start: now,
                    end: None,
                    is_player,
                    looks,
                    path,
                    last,
                });
                tables.size += RECORD_SIZE;
            }
            if let Some((life, _)) = known.filter(|_| is_new || is_sample) {
                self.entities[life].sample(level, now, tables);
            }
        }
    }
}

impl Life {
    fn sample(&mut self, level: &Level, now: u64, tables: &mut Tables) {
        let (vm, fields, entity) = (&level.vm, &level.world.fields, Entity::new(self.number));
        let [class, name, model] = [fields.classname, fields.netname, fields.model]
            .map(|field| tables.text(vm.text(vm.get(entity, field))));
        let [mins, maxs] = [fields.mins, fields.maxs].map(|field| whole(vm.get(entity, field)));
        let origin = whole(place(level, entity));
        let attached_to = parent(level, entity).map(Entity::number);
        let sends = !vm.get(entity, fields.send_entity).is_null();
        let looks = Looks { class, name, model, sends, attached_to, mins, maxs };
        if self.looks.last().is_none_or(|(_, last)| *last != looks) {
            self.looks.push((now, looks));
            tables.size += RECORD_SIZE;
        }
        let step = [now as i64, origin[0].into(), origin[1].into(), origin[2].into()];
        if self.path.is_empty() || step[1..] != self.last[1..] {
            self.path.extend(step.iter().zip(self.last).map(|(new, old)| new - old));
            self.last = step;
            tables.size += step.len();
        }
    }
}
