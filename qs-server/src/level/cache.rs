//! Levels that a program saves and restores itself, when a landmark leads out of them and back.

use std::sync::Arc;

use bstr::{BString, ByteVec};
use qs_runner::Clock;
use quakec_vm::{Entity, Function, to_int};

use super::Level;
use crate::Result;
use crate::console::{ENGINE, VarId, Vars, quote};
use crate::surface::hooks;
use crate::world::files::{OpenFile, OpenFiles};

const VERSION: u32 = 515;
const VARIABLES: [VarId; 4] = [ENGINE.skill, ENGINE.deathmatch, ENGINE.coop, ENGINE.teamplay];

/// A level as its program's `SV_PerformSave` wrote it. A runner keeps it for a return.
#[derive(Clone, Debug)]
pub struct LevelSave {
    /// `skill`, `deathmatch`, `coop` and `teamplay`.
    pub(crate) variables: [BString; 4],
    pub(crate) time: f64,
    pub(crate) text: Arc<Vec<u8>>,
    /// Where the program's part of the text starts.
    pub(crate) start: usize,
}

impl LevelSave {
    pub(crate) fn set_variables(&self, vars: &mut Vars) -> Result<()> {
        VARIABLES.iter().zip(&self.variables).try_for_each(|(&id, text)| Ok(vars.set(id, text)?))
    }
}

impl Level {
    /// `SV_PerformSave` and `SV_PerformLoad`, if the program has both.
    fn save_hooks(&self) -> Option<(Function, Function)> {
        self.vm.function(hooks::PERFORM_SAVE).zip(self.vm.function(hooks::PERFORM_LOAD))
    }

    fn save_name(&self) -> BString {
        [b"saves/", &self.world.name[..], b".lvc"].concat().into()
    }

    /// Has the program save the level, if it is one that does.
    pub(crate) fn perform_save(&mut self) -> Result<Option<LevelSave>> {
        let Some((save, _)) = self.save_hooks() else { return Ok(None) };
        let (name, header, time) = (self.save_name(), self.header(), self.world.clock.host);
        let variables = VARIABLES.map(|id| self.world.var(id).text().to_owned());
        let start = header.len();
        let file = self.world.open_to_write(name.clone(), header)?;
        self.call_with_file(save, file, &name)?;
        let text = self.world.file_contents(&self.vm, &name)?.unwrap_or_default().bytes;
        Ok(Some(LevelSave { variables, time, text, start }))
    }

    /// Has the program restore a save into this level, which has just started.
    pub(crate) fn perform_load(&mut self, save: &LevelSave) -> Result<()> {
        let Some((_, load)) = self.save_hooks() else {
            self.world
                .shared
                .log
                .warn("the program has no SV_PerformLoad, so the level starts afresh");
            return Ok(());
        };
        let (name, bytes) = (self.save_name(), Arc::clone(&save.text));
        let file =
            OpenFile { name: name.clone(), bytes, offset: save.start, ..OpenFile::default() };
        let file = self.world.add_file(file)?;
        let was_protected = self.vm.is_protected(Entity::WORLD);
        self.vm.protect(Entity::WORLD, false);
        self.call_with_file(load, file, &name)?;

        let Self { vm, world, .. } = self;
        vm.protect(Entity::WORLD, was_protected);
        (1..vm.entity_count()).for_each(|number| world.link(vm, Entity::new(number)));
        world.clock = Clock { time: save.time, host: save.time };
        world.set_time(vm, save.time);
        Ok(())
    }

    /// Calls a hook with a file, the entity count and the slot count. The program should close it.
    fn call_with_file(&mut self, hook: Function, file: usize, name: &BString) -> Result<()> {
        let Self { vm, world, .. } = self;
        let (entities, slots) = (vm.entity_count() as f32, world.entities.player_slots() as f32);
        vm.call(world, hook, (OpenFiles::handle(file), entities, slots))?;
        if world.files.file(file).is_some_and(|file| file.name == *name) {
            world.close_file(vm, file)?;
        }
        Ok(())
    }

    /// The lines before the program's own.
    fn header(&self) -> Vec<u8> {
        let mode = self.world.compat.vm_mode;
        let mut lines = vec![VERSION.to_string().into_bytes(), self.comment()];
        // FTE writes quotes even where none are needed.
        let quoted = |key: &[u8], value: &[u8]| match &quote(value)[..] {
            word if word == value => [key, b" \"", word, b"\""].concat(),
            word => [key, b" ", word].concat(),
        };
        lines.push(quoted(b"vmmode", mode.as_bytes()));
        for var in VARIABLES.map(|id| self.world.var(id)) {
            lines.push(quoted(&[&b"cvar "[..], var.name()].concat(), var.text()));
        }
        lines.push(format!("time {:.6}", self.world.clock.host).into());
        lines.push(quoted(b"map", &self.world.name));
        lines.push(b"moddata\n".into());
        bstr::join("\n", lines)
    }

    /// The level's name and its kills, in 39 bytes with no space.
    fn comment(&self) -> Vec<u8> {
        let count = |name| self.vm.global(name).map_or(0, |global| to_int(self.vm.load(global)));
        let (killed, total) = (count("killed_monsters"), count("total_monsters"));
        let mut comment = self.title.to_vec();
        comment.resize(22, b' ');
        if (killed, total) != (0, 0) {
            comment.push_str(format!("kills:{killed:3}/{total:3}"));
        }
        comment.resize(39, b' ');
        comment.into_iter().map(|byte| if byte <= b' ' { b'_' } else { byte }).collect()
    }
}
