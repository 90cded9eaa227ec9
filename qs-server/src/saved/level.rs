//! One level in a saved game.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use qs_runner::Clock;
use quakec_vm::{Entity, Progs};

use super::envelope::checksum;
use super::{Problem, Result, files, format, world};
use crate::builtins;
use crate::level::{Level, load_map};
use crate::stored::Bytes;
use crate::world::{Compat, Shared, Vm, World};

pub(crate) fn image(
    Level { vm, world, title, sources: _, probes: _ }: &Level,
    shared: &Shared,
) -> Result<format::Level> {
    let World {
        opened_as,
        map,
        program_files,
        clock: Clock { time, host },
        frametime,
        gravity,
        entities,
        space,
        motion,
        tuning,
        models,
        sounds,
        effects,
        outbox,
        signon,
        messages,
        files,
        threads,
        stats,
        skeletons,
        held_weapons,
        routes,
        pause,
        // These belong to the console.
        redirected: _,
        watchpoint: _,
        saved_as: _,
        // These follow from the map and the programs.
        name: _,
        compat: _,
        fields: _,
        globals: _,
        trace_globals: _,
        hooks: _,
        watches: _,
        autocvars: _,
        known_vars: _,
        index: _,
        faces: _,
        // These hold something only during a command.
        surroundings: _,
        touched: _,
        leans: _,
        // Delivery starts afresh, and a loaded level is neither starting nor ending.
        changes: _,
        loading: _,
        leaving: _,
        cameras: _,
        shared: _,
    } = world;
    Ok(format::Level {
        map: Bytes::of(opened_as),
        map_checksum: checksum(&shared.files.read(map.file())?),
        title: Bytes::of(title),
        program_files: program_files.iter().map(Bytes::of).collect(),
        machine: Bytes(vm.snapshot()?),
        time: *time,
        host_time: *host,
        frametime: *frametime,
        gravity: *gravity,
        entities: world::entities_image(entities, space),
        motion: world::motion_image(motion),
        tuning: world::tuning_image(tuning),
        resources: world::resources_image(models, [sounds, effects, held_weapons], outbox),
        messages: world::messages_image(signon, messages),
        files: files::open_image(files),
        threads: world::threads_image(threads),
        stats: world::stats_image(stats),
        skeletons: world::skeletons_image(skeletons),
        waypoints: routes.waypoints.as_ref().map(|waypoints| Bytes::of(&waypoints.text)),
        routes: world::routes_image(routes),
        paused_for: pause.lasted,
    })
}

/// The programs that a save's levels have asked for so far, by their names in lower case.
pub(super) type Programs = BTreeMap<Vec<u8>, Arc<Progs>>;

pub(crate) fn restore(
    image: format::Level,
    shared: &mut Shared,
    known: &mut Programs,
) -> Result<Level> {
    let map = load_map(shared, &image.map)?;
    if checksum(&shared.files.read(map.file())?) != image.map_checksum {
        return Err(Problem::OtherMap(map.file().into()));
    }
    let mut vm = machine(&image, shared, known)?;
    let mut world = World::new(&mut vm, image.map[..].into(), map)?;
    std::mem::swap(shared, &mut world.shared);
    let title = image.title[..].into();
    let filled = fill(image, &mut vm, &mut world);
    std::mem::swap(shared, &mut world.shared);
    filled.map(|()| Level { vm, world, title, sources: None, probes: Vec::new() })
}

fn machine(image: &format::Level, shared: &mut Shared, known: &mut Programs) -> Result<Vm> {
    let programs = image.program_files.iter().map(|file| {
        Ok(Arc::clone(match known.entry(file.to_ascii_lowercase()) {
            Entry::Occupied(progs) => progs.into_mut(),
            Entry::Vacant(place) => place.insert(shared.read_program(file)?.into()),
        }))
    });
    let programs = programs.collect::<crate::Result<Vec<_>>>()?;
    let table = builtins::table_of_game(Compat::of(&programs[0]), shared);
    Vm::restore(&image.machine, &programs, table, &shared.machine).map_err(|error| {
        Problem::Machine { files: bstr::join(", ", &image.program_files).into(), error }
    })
}

fn fill(image: format::Level, vm: &mut Vm, world: &mut World) -> Result<()> {
    world.clock = Clock { time: image.time, host: image.host_time };
    (world.frametime, world.gravity, world.loading) = (image.frametime, image.gravity, false);
    world.program_files = image.program_files.into_iter().map(|file| file.0.into()).collect();
    world.apply_phs_policy();
    for program in vm.programs().map(|(program, _)| program).collect::<Vec<_>>() {
        world.find_autocvars(vm, program);
    }
    world::restore_entities(image.entities, vm, world)?;
    world::restore_motion(image.motion, world)?;
    world::restore_tuning(image.tuning, world);
    world::restore_resources(image.resources, world)?;
    world::restore_messages(image.messages, world)?;
    world::restore_threads(image.threads, world)?;
    world::restore_routes(image.waypoints, image.routes, world)?;
    world.pause.lasted = image.paused_for;
    world::restore_stats(image.stats, vm, world)?;
    world::restore_skeletons(image.skeletons, world);
    world.files = files::restore_open(image.files);
    world.await_block(vm);
    // A copy onto itself tells each watch of the entity.
    (0..vm.entity_count()).map(Entity::new).for_each(|entity| vm.copy_entity(entity, entity));
    Ok(())
}
