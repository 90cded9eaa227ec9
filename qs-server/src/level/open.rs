//! Reads a level's map and program.

use std::sync::Arc;

use bstr::{BString, ByteSlice};
use qs_assets::{Files, Map, MapLoader};
use qs_runner::Text;

use super::Level;
use super::spawn::is_cut_short;
use crate::console::{ENGINE, Vars};
use crate::world::files::OpenFiles;
use crate::world::{Compat, Course, Entities, Fields, KnownVars, Shared, Vm, World, bare_map_name};
use crate::{Cause, Result, builtins};

/// The program that `sv_progs` names, or else the game's own.
pub(crate) fn program_file(files: &Files, vars: &Vars) -> BString {
    match vars[ENGINE.sv_progs].text() {
        name if name.is_empty() => {
            // Where a game has both, the nearer wins, and then the one made for these rules.
            let mut names = ["progs.dat", "qwprogs.dat"];
            if vars[ENGINE.deathmatch].value() != 0.0 {
                names.reverse();
            }
            let found =
                names.into_iter().filter_map(|name| Some((files.origin(name)?.depth, name)));
            found.min_by_key(|&(depth, _)| depth).map_or("progs.dat", |(_, name)| name).into()
        }
        name if name.contains(&b'.') => name.into(),
        name => [name.as_bytes(), b".dat"].concat().into(),
    }
}

/// The one name for all the ways to type a map, so that a kept level is found by each of them. It
/// keeps a `#variant`, and the path of a map that is not in `maps`.
pub(crate) fn short_name(files: &Files, typed: &[u8]) -> Text {
    let (file, variant) = typed.split_at(typed.find_byte(b'#').unwrap_or(typed.len()));
    let bare = bare_map_name(file);
    let usual = [b"maps/", bare, b".bsp"].concat();
    let is_other_file = files.contains(file) && !file.eq_ignore_ascii_case(&usual);
    let is_usual = files.contains(usual) && !is_other_file;
    if is_usual { Text::new([bare, variant].concat()) } else { typed.into() }
}

/// Reads a map, and makes sure that its entities can be.
pub(crate) fn load_map(shared: &mut Shared, name: &[u8]) -> Result<Map> {
    shared.files.look_again();
    let vars = &shared.console.vars;
    let map = MapLoader::new(&shared.files)
        .entity_files(vars[ENGINE.sv_loadentfiles].is_on())
        .entity_folder(vars[ENGINE.sv_loadentfiles_dir].text())
        .vis_patches(vars[ENGINE.mod_external_vis].is_on())
        .load(name)?;
    if let Some(patch) = map.passed_over() {
        shared.log.warn(format_args!("passed over {patch}"));
    }
    let mut entities = map.entities().filter(|it| !it.as_ref().is_err_and(is_cut_short));
    match entities.try_fold(0, |count, entity| entity.map(|_| count + 1))? {
        0 => Err(Cause::NoEntities(map.entity_file().into()).into()),
        _ => Ok(map),
    }
}

/// What the next level can use of one that is over, if the console is still the same.
pub(crate) struct Retired {
    vm: Vm,
    known_vars: KnownVars,
}

impl Level {
    pub(crate) fn retire(self) -> Retired {
        Retired { vm: self.vm, known_vars: self.world.known_vars }
    }

    /// As [`open`](Self::open), for a level that follows the game's last.
    pub(crate) fn open_next(
        shared: &mut Shared,
        name: &[u8],
        last: Option<Retired>,
    ) -> Result<Self> {
        let mut level = Self::open(shared, name, last)?;
        shared.levels_started += 1;
        shared.kept.forget_unused();
        level.world.files = OpenFiles::new(shared.levels_started);
        shared.game_state.clone().restore(&mut level.vm)?;
        Ok(level)
    }

    /// Reads the map and the program. None of the program runs.
    pub(crate) fn open(shared: &mut Shared, name: &[u8], last: Option<Retired>) -> Result<Self> {
        shared.console.vars.latch();
        let prepared = shared.next_map.take().filter(|(prepared, _)| prepared == name);
        let map = prepared.map_or_else(|| load_map(shared, name), |(_, map)| Ok(map))?;
        let file = program_file(&shared.files, &shared.console.vars);
        let progs = shared.read_program(&file)?;
        let vars = &shared.console.vars;
        let entities = u32::try_from(vars[ENGINE.pr_maxedicts].integer()).unwrap_or(0);
        let has_addons = !super::addons::names(shared).is_empty();
        let config = shared
            .machine
            .clone()
            .seed(shared.seed)
            .max_entities(entities.min(Entities::MAX))
            .spare_field_words(
                Fields::missing_words(&progs) + builtins::spare_field_words(&progs, has_addons),
            );
        shared.seed = shared.seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let compat = Compat::of(&progs, &shared.defaults);
        let table = builtins::table_of_game(compat, shared);
        let (mut vm, known_vars) = match last.filter(|it| Arc::ptr_eq(it.vm.progs(), &progs)) {
            Some(Retired { vm, known_vars }) => (vm.renew(progs, table, &config)?, known_vars),
            None => (Vm::new(progs, table, &config)?, KnownVars::default()),
        };
        let mut world = World::new(&mut vm, Course::new(name.into(), vec![file]), map, compat)?;
        world.known_vars = known_vars;
        Ok(Self {
            vm,
            world,
            title: BString::default(),
            sources: None,
            filming: None,
            probes: Vec::new(),
            failure: None,
        })
    }
}
