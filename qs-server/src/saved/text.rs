//! The text `.sav` files of id's engines, which most others write too. qs only reads them.
//!
//! A line each holds the version, a comment, 16 spawn parameters, the skill, the map, the time and
//! 64 light styles. Then come the globals, and each entity in order, in the form of a map's entities.

use bstr::{BString, ByteSlice};
use qs_assets::Entities;
use qs_runner::Clock;
use quakec_vm::library::{parse_float, set_global_text};
use quakec_vm::{Entity, to_int};
use rustc_hash::FxHashMap;

use super::problem::{Problem, Result, ensure};
use crate::console::{ENGINE, plain_text};
use crate::level::{Level, load_map};
use crate::world::{self, Presence, Shared, SpawnParms, Vm, World};

/// id's, and ZQuake's for a QuakeWorld program.
const VERSIONS: [u32; 2] = [5, 6];
const PARMS: usize = 16;
const LIGHT_STYLES: usize = 64;
const MAX_BYTES: usize = 64 << 20;
const PLAYER: Entity = Entity::new(1);

pub(crate) struct TextSave {
    name: BString,
    parms: [f32; SpawnParms::COUNT],
    skill: f32,
    map: BString,
    time: f64,
    styles: Vec<BString>,
    blocks: Vec<u8>,
    entities: usize,
}

/// The number on a file's first line, if that is text.
fn version(file: &[u8]) -> Option<u32> {
    plain_text(&file[..file.len().min(32)]).lines().next()?.trim_ascii().to_str().ok()?.parse().ok()
}

pub(super) fn is_text(file: &[u8]) -> bool {
    version(file).is_some()
}

impl TextSave {
    pub(super) fn parse(name: &[u8], file: &[u8]) -> Result<Self> {
        if let Some(other) = version(file).filter(|it| !VERSIONS.contains(it)) {
            return Err(Problem::TextVersion(other));
        } else if file.len() > MAX_BYTES {
            return Err(Problem::Limit { what: "bytes of text", limit: MAX_BYTES });
        }
        let text = plain_text(file);
        let mut lines = text.lines();
        let mut take = |count| {
            let taken: Vec<BString> =
                lines.by_ref().take(count).map(|it| it.trim_ascii().into()).collect();
            if taken.len() == count { Ok(taken) } else { Err(Problem::CutShort) }
        };
        let number = |line: &BString, what| {
            let number = line.to_str().ok().and_then(|it| it.parse::<f32>().ok());
            number.filter(|it| it.is_finite()).ok_or(Problem::Damaged(what))
        };
        let mut parms = [0.0; SpawnParms::COUNT];
        for (parm, line) in parms.iter_mut().zip(&take(2 + PARMS)?[2..]) {
            *parm = parse_float(line);
        }
        let (middle, styles) = (take(3)?, take(LIGHT_STYLES)?);
        let (skill, time) = (number(&middle[0], "skill")?, number(&middle[2], "time")?);
        ensure((0.0..1e9).contains(&time), "time")?;
        ensure(styles.iter().all(|style| style.len() <= 1024), "light styles")?;
        // The lines before stay as empty ones, for an error to name the right one.
        let blocks =
            bstr::join("\n", [&b""[..]; 5 + PARMS + LIGHT_STYLES].into_iter().chain(lines));
        let count = Entities::new(name, &blocks).try_fold(0, |count, it| it.map(|_| count + 1))?;
        if count > world::Entities::MAX as usize {
            return Err(Problem::Limit { what: "entities", limit: world::Entities::MAX as usize });
        } else if count <= 1 + PLAYER.index() {
            return Err(Problem::CutShort);
        }
        let (name, map, time) = (name.into(), middle[1].clone(), time.into());
        Ok(Self { name, parms, skill, map, time, styles, blocks, entities: count - 1 })
    }

    /// Reads the map and the program, for a game of one player. If either is refused, the settings stay.
    pub(super) fn open(&self, shared: &mut Shared) -> Result<Level> {
        let limit = parse_float(shared.console.vars[ENGINE.pr_maxedicts].text()) as usize;
        if self.entities > limit {
            return Err(Problem::Limit { what: "entities, by `pr_maxedicts`", limit });
        }
        shared.next_map = Some((self.map.clone(), load_map(shared, &self.map)?));
        let settings = [
            (ENGINE.skill, self.skill.round()),
            (ENGINE.deathmatch, 0.0),
            (ENGINE.coop, 0.0),
            (ENGINE.teamplay, 0.0),
            (ENGINE.sv_playerslots, 1.0),
        ];
        let before = settings.map(|(id, _)| (id, shared.console.vars[id].text().to_owned()));
        for (id, value) in settings {
            shared.console.vars.set(id, value.to_string())?;
        }
        let mut level = Level::open_next(shared, &self.map, None).inspect_err(|_| {
            before.into_iter().for_each(|(id, text)| _ = shared.console.vars.set(id, text));
            shared.console.vars.latch();
        })?;
        level.world.course.set_saved_as(&self.name);
        Ok(level)
    }

    /// Starts the level for the sake of its precaches, and then replaces all that it spawned.
    pub(crate) fn enter(&self, level: &mut Level) -> crate::Result<()> {
        let clients = &mut level.world.shared.clients;
        for entity in clients.entities() {
            if entity != PLAYER || clients.is_bot(entity) {
                clients.vacate(entity);
            }
        }
        let is_awaited = clients.get(PLAYER).is_none();
        clients.occupy(PLAYER).presence = Presence::Connected;
        level.start(b"")?;

        let Level { vm, world, .. } = level;
        self.restore_blocks(vm, world)?;
        world.clock = Clock { time: self.time, host: self.time };
        world.set_time(vm, self.time);
        for (style, pattern) in (0..).zip(&self.styles) {
            world.outbox.set_lightstyle(style, pattern, None);
        }
        world.shared.serverflags = vm.load(world.globals.serverflags);
        let now = world.host_milliseconds();
        let client = world.shared.clients.occupy(PLAYER);
        (client.presence, client.moved_until) = (Presence::InGame, now);
        client.parms = Some(SpawnParms { numbers: self.parms, string: None });
        if is_awaited {
            let saved = vm.text(vm.get(PLAYER, world.fields.netname)).to_owned();
            world.set_client_info(vm, PLAYER, b"name", &saved)?;
        } else {
            let name = vm.new_string(&client.name)?;
            vm.set(PLAYER, world.fields.netname, name);
        }
        world.wait_for_player();
        Ok(world.update_clients(vm)?)
    }

    fn restore_blocks(&self, vm: &mut Vm, world: &mut World) -> crate::Result<()> {
        let blocks = Entities::new(&self.name, &self.blocks).collect::<Result<Vec<_>, _>>()?;
        let (globals, entities) = (&blocks[0], (0..).map(Entity::new).zip(&blocks[1..]));
        for spawned in world.entities.after(PLAYER).collect::<Vec<_>>() {
            world.free_as_of(vm, spawned, 0.0);
        }
        // All must exist before any names another. Each takes the lowest free slot.
        for (entity, _) in entities.clone() {
            if entity.number() <= PLAYER.number() {
                vm.clear_entity(entity);
                world.set_spawn_fields(vm, entity);
            } else {
                world.spawn(vm)?;
            }
        }
        let progs = vm.progs().clone();
        let defined: FxHashMap<_, _> =
            progs.globals().iter().rev().map(|it| (it.name.as_bstr(), it)).collect();
        for (name, value) in globals.pairs() {
            match defined.get(name) {
                Some(global) => _ = set_global_text(vm, global, value)?,
                None => world
                    .shared
                    .log
                    .warn(format_args!("{}: the program has no global `{name}`", self.name)),
            }
        }
        for (entity, block) in entities {
            world.set_keys(vm, entity, block)?;
            if to_int(vm.get(entity, world.fields.modelindex))
                > world.models.names().iter().len() as i32
            {
                // It was precached during play.
                let name = vm.text(vm.get(entity, world.fields.model));
                let added = (!name.is_empty()).then(|| world.models.add(name)).transpose();
                let warn = |error| world.shared.log.warn(format_args!("{}: {error}", self.name));
                let number = added.map_err(warn).ok().flatten().map_or(0, |it| it.get());
                vm.set(entity, world.fields.modelindex, number.into());
            }
            if block.pairs().len() == 0 && entity.number() > PLAYER.number() {
                world.free_as_of(vm, entity, 0.0);
            } else if !entity.is_world() {
                world.link(vm, entity);
            }
        }
        Ok(())
    }
}
