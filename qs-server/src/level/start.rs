//! Starts a level, goes on with a kept one, and shuts one down.

use glam::Vec3;
use md4::{Digest, Md4};

use qs_assets::Files;
use qs_network::protocol::{CsqcFile, download_crc};
use qs_runner::Clock;
use quakec_vm::{Entity, Program};

use super::{Level, spawn};
use crate::console::{DARKPLACES, ENGINE, VarFlags, Vars};
use crate::world::{MoveType, Pending, Shared, Solid, Vm, World};
use crate::{Result, physics};

/// How far 16-bit eighths reach.
const SMALL_COORDS: f32 = 4096.0;
const SETTLING_FRAME: f64 = 0.1;

/// How many entities a level that starts now sets aside for players.
pub(crate) fn player_slots(vars: &Vars) -> u32 {
    let wanted =
        vars[ENGINE.maxclients].integer().saturating_add(vars[ENGINE.maxspectators].integer());
    let slots = Some(vars[ENGINE.sv_playerslots].integer()).filter(|&slots| slots > 0);
    slots.unwrap_or(wanted.max(32)).min(255) as u32
}

/// Whether a map reaches past small coordinates.
pub(super) fn is_large(map: &qs_assets::Map) -> bool {
    let bounds = map.world().bounds();
    bounds.mins.abs().max(bounds.maxs.abs()).max_element() > SMALL_COORDS
}

/// The sum by which FTE's protocol names a `csprogs.dat`.
#[doc(alias = "Com_BlockChecksum")]
pub fn block_checksum(bytes: &[u8]) -> u32 {
    Md4::digest(bytes).as_chunks().0.iter().fold(0, |sum, &word| sum ^ u32::from_le_bytes(word))
}

/// The info keys by which a client knows the program that it is to run.
fn announce_csprogs(World { shared, csqc, compat, .. }: &mut World) -> Result<()> {
    let name = shared.console.vars[ENGINE.sv_csqc_progname].text().to_owned();
    let Shared { files, kept, log, .. } = &mut **shared;
    let sums = |files: &Files| {
        let sums = |file: Vec<u8>| (file.len(), download_crc(&file), block_checksum(&file));
        files.read_if_present(&name).map(|file| file.map(sums))
    };
    let file = if name.is_empty() { Ok(None) } else { kept.csprogs.get(files, &name, sums) };
    let file = file.map_err(|error| log.warn(error)).unwrap_or_default();
    let offered = file.filter(|_| compat.darkplaces_networking);
    *csqc = offered.map(|(size, crc, _)| CsqcFile { name: name.to_vec(), size, crc });
    let hexadecimal = |number: Option<u32>| number.map_or(String::new(), |n| format!("{n:#x}"));
    let info = &mut shared.console.vars.serverinfo;
    info.set("*csprogs", hexadecimal(file.map(|(.., checksum)| checksum)))?;
    info.set("*csprogssize", hexadecimal(file.map(|(size, ..)| size as u32)))?;
    let unusual = file.and(Some(name)).filter(|name| name != "csprogs.dat");
    Ok(info.set("*csprogsname", unusual.unwrap_or_default())?)
}

impl Level {
    /// Spawns the map and lets it settle.
    #[doc(alias = "SV_SpawnServer")]
    pub(crate) fn start(&mut self, landmark: &[u8]) -> Result<()> {
        self.announce(landmark)?;
        let Self { vm, world, .. } = self;
        let big = world.var(ENGINE.sv_bigcoords);
        let is_big = big.is_on() || big.text().is_empty() && is_large(&world.map);
        world.messages = Pending::new(is_big || world.compat.writes_darkplaces);
        if world.compat.darkplaces_builtins {
            world.list_effects()?;
        }
        let [coop, deathmatch] = [ENGINE.coop, ENGINE.deathmatch].map(|id| world.var(id).value());
        world.apply_phs_policy();

        world.bind_autocvars(vm, Program::MAIN)?;
        world.call_as(vm, Entity::WORLD, world.hooks.init)?;
        super::addons::add(vm, world)?;
        world.models.list_map(&world.map);
        make_world_and_slots(vm, world)?;
        let mapname = vm.intern(&world.name)?;
        vm.store(world.globals.mapname, mapname);
        vm.store(world.globals.serverflags, world.shared.serverflags);
        // The level's own time is still 0, which a QuakeWorld program's `StartFrame` sets again.
        world.set_time(vm, 1.0);
        match world.globals.coop {
            Some(global) if coop != 0.0 => vm.store(global, coop),
            _ => vm.store(world.globals.deathmatch, deathmatch),
        }
        let programs: Vec<_> = vm.programs().map(|(program, _)| program).collect();
        for program in programs {
            let init_entities =
                vm.function_in(program, crate::surface::hooks::INIT_ENTITIES).unwrap_or_default();
            world.call_as(vm, Entity::WORLD, init_entities)?;
        }
        if world.compat.start_frame_before_spawn {
            physics::start_frame(vm, world)?;
        }

        if deathmatch == 0.0 && world.var(ENGINE.skill).text().is_empty() {
            world.shared.console.vars.set(ENGINE.skill, "1")?;
            world.follow_variables(vm)?;
        }
        spawn::spawn_map(vm, world)?;
        vm.set(Entity::WORLD, world.fields.angles, Vec3::ZERO);
        self.title = vm.text(vm.get(Entity::WORLD, world.fields.message)).into();
        let vars = &mut world.shared.console.vars;
        if vars.is_darkplaces() {
            vars.force(DARKPLACES.sv_worldmessage, &self.title)?;
        }
        let read_only = vars.define("sv_readonlyworld", "1", VarFlags::empty(), "")?;
        vm.protect(Entity::WORLD, vars[read_only].is_on());

        for time in [1.0, 1.0 + SETTLING_FRAME] {
            world.clock = Clock { time, host: time + SETTLING_FRAME };
            // What `sv_maxtic` cuts off is dropped, as on FTE while nobody is in the game.
            let longest = f64::from(world.var(ENGINE.sv_maxtic).value());
            let length = if longest > 0.0 { longest.min(SETTLING_FRAME) } else { SETTLING_FRAME };
            physics::run_frame(vm, world, length)?;
        }
        world.clock = Clock::SETTLED;
        world.course.begin_play();
        world.check_signon();
        self.arrive(landmark)
    }

    /// Goes on with a level that was kept.
    pub(crate) fn resume(&mut self, landmark: &[u8]) -> Result<()> {
        self.announce(landmark)?;
        self.world.course.resume();
        self.world.refresh_autocvars(&mut self.vm)?;
        self.vm.store(self.world.globals.serverflags, self.world.shared.serverflags);
        self.arrive(landmark)
    }

    /// Goes on with a saved game's level, whose info keys were saved with it.
    pub(crate) fn announce_loaded(&mut self) -> Result<()> {
        self.world.set_dialect(&mut self.vm);
        announce_csprogs(&mut self.world)?;
        let World { shared, name, .. } = &mut self.world;
        shared.console.change_clock();
        Ok(shared.console.vars.force(ENGINE.mapname, name)?)
    }

    /// Runs `SV_Shutdown` in a level that will not run again.
    pub(crate) fn shut_down(&mut self) -> Result<()> {
        let Self { vm, world, .. } = self;
        // It is too late to ask for another level.
        world.course.set_leaving(true);
        world.set_time(vm, world.clock.time);
        Ok(world.call_as(vm, Entity::WORLD, world.hooks.shutdown)?)
    }

    /// Sets the info keys that tell of a level before its program runs.
    fn announce(&mut self, landmark: &[u8]) -> Result<()> {
        announce_csprogs(&mut self.world)?;
        let World { shared, name, map, .. } = &mut self.world;
        // A kept level has no use for the map that was read for it.
        shared.next_map = None;
        shared.console.change_clock();
        let vars = &mut shared.console.vars;
        vars.force(ENGINE.mapname, &name)?;
        if vars.is_darkplaces() {
            vars.force(DARKPLACES.sv_worldname, map.file())?;
            vars.force(
                DARKPLACES.sv_worldnamenoextension,
                map.file().strip_suffix(b".bsp").unwrap_or(map.file()),
            )?;
            vars.force(
                DARKPLACES.sv_mapformat_is_quake3,
                if map.format().is_like_quake3() { "1" } else { "0" },
            )?;
        }
        let cheats = if vars[ENGINE.sv_cheats].is_on() { "ON" } else { "" };
        let version = match map.format() {
            qs_assets::MapFormat::Bsp30 => "30",
            format if format.is_like_quake3() => "46",
            _ => "",
        };
        vars.serverinfo.set("mapname", name)?;
        vars.serverinfo.set("*cheats", cheats)?;
        vars.serverinfo.set("*bspversion", version)?;
        Ok(vars.serverinfo.set("*startspot", landmark)?)
    }

    fn arrive(&mut self, landmark: &[u8]) -> Result<()> {
        let Self { vm, world, .. } = self;
        world.shared.console.vars.serverinfo.set("map", &world.name)?;
        if !landmark.is_empty() {
            let startspot = vm.intern(landmark)?;
            vm.store(world.globals.startspot, startspot);
        }
        world.motion.start_level(&world.shared.console.vars);
        Ok(world.connect_bots(vm)?)
    }
}

pub(crate) fn make_world(vm: &mut Vm, world: &mut World) -> quakec_vm::Result<()> {
    world.set_spawn_fields(vm, Entity::WORLD);
    let (fields, bounds, model) =
        (&world.fields, world.map.world().bounds(), vm.intern(world.map.file())?);
    vm.set(Entity::WORLD, fields.model, model);
    vm.set(Entity::WORLD, fields.modelindex, 1.0);
    vm.set(Entity::WORLD, fields.solid, Solid::Bsp.into());
    vm.set(Entity::WORLD, fields.movetype, MoveType::Push.into());
    for (low, high) in [(fields.mins, fields.maxs), (fields.absmin, fields.absmax)] {
        vm.set(Entity::WORLD, low, bounds.mins);
        vm.set(Entity::WORLD, high, bounds.maxs);
    }
    Ok(())
}

fn make_world_and_slots(vm: &mut Vm, world: &mut World) -> quakec_vm::Result<()> {
    make_world(vm, world)?;
    if vm.entity_count() > 1 {
        return Err(quakec_vm::Error::refused(
            "`init` spawned an entity; `initents` is the place for that",
        ));
    }
    world.spawn_player_slots(vm, player_slots(&world.shared.console.vars))
}
