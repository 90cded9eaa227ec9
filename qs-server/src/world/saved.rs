//! A world in a saved game.

use qs_runner::Clock;
use quakec_vm::Entity;

use super::files::OpenFiles;
use super::{Entities, Motion, Pause, Routes, Skeletons, Stats, Threads, Vm, World};
use crate::saved_form::{self as format, Damaged};
use crate::stored::Bytes;

impl World {
    /// `machine` is its machine's snapshot.
    pub(crate) fn image(&self, title: Bytes, machine: Bytes, map_checksum: u64) -> format::Level {
        #[rustfmt::skip]
        let Self {
            course, clock: Clock { time, host }, entities, space, motion, files, threads, stats,
            skeletons, routes, pause,
            // These have images that take several parts.
            models: _, sounds: _, effects: _, held_weapons: _, outbox: _, signon: _, messages: _,
            // These are a client's, and a tool's.
            network_solids: _, write_log: _, meter: _, packed: _,
            // These belong to the game or to its console.
            shared: _, redirected: _, old_localinfo: _, watchpoint: _,
            // These follow from the map and the programs.
            line_of_sight: _, http: _, csqc: _, name: _, map: _, compat: _, fields: _, globals: _, trace_globals: _, hooks: _, watches: _,
            autocvars: _, known_vars: _, index: _, faces: _, meshes: _, localization: _,
            // These hold something only during a command or a frame.
            scratch: _, leans: _, steps: _,
            // Delivery starts afresh.
            changes: _, cameras: _, lag: _, prompts: _,
        } = self;
        let ((frametime, gravity, motion, movevars), (waypoints, routes)) =
            (motion.image(), routes.image());
        format::Level {
            map: Bytes::of(course.opened_as()),
            map_checksum,
            title,
            program_files: course.program_files().iter().map(Bytes::of).collect(),
            machine,
            time: *time,
            host_time: *host,
            frametime,
            gravity,
            entities: entities.image(space),
            motion,
            tuning: movevars,
            resources: self.resources_image(),
            messages: self.messages_image(),
            files: files.image(),
            threads: threads.image(),
            stats: stats.image(),
            skeletons: skeletons.image(),
            waypoints,
            routes,
            paused_for: pause.image(),
        }
    }

    /// Fills a new world, whose machine has been restored.
    pub(crate) fn restore(&mut self, image: format::Level, vm: &mut Vm) -> Result<(), Damaged> {
        self.clock = Clock { time: image.time, host: image.host_time };
        self.course.begin_play();
        self.apply_phs_policy();
        for program in vm.programs().map(|(program, _)| program).collect::<Vec<_>>() {
            self.find_autocvars(vm, program);
        }
        self.entities = Entities::restore(image.entities, vm.entity_count(), &mut self.space)?;
        let motion = (image.frametime, image.gravity, image.motion, image.tuning);
        self.motion = Motion::restore(motion, &self.entities)?;
        self.restore_resources(image.resources).or(Err(Damaged("precaches")))?;
        self.restore_messages(image.messages)?;
        self.threads = Threads::restore(image.threads, &self.entities)?;
        self.routes = Routes::restore((image.waypoints, image.routes), &self.entities)?;
        self.pause = Pause::restore(image.paused_for);
        self.stats = Stats::restore(image.stats, vm)?;
        self.skeletons = Skeletons::restore(image.skeletons);
        self.files = OpenFiles::restore(image.files);
        self.await_block(vm);
        for entity in (1..vm.entity_count()).map(Entity::new) {
            vm.set_free(entity, !self.entities.is_live(entity));
        }
        // A copy onto itself tells each watch of the entity.
        (0..vm.entity_count()).map(Entity::new).for_each(|entity| vm.copy_entity(entity, entity));
        Ok(())
    }
}
