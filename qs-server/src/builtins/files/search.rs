//! Listing files, and telling where they come from.

use bstr::{BString, ByteSlice};
use quakec_vm::{Error, Result, Str, to_int};

use crate::builtins::Builtins;
use crate::world::files::{Mode, OpenFiles, Search, is_private};
use crate::world::{Vm, World, cost};

const FULL_PACKAGE: i32 = 2;
const SEVERAL_PATTERNS: i32 = 16;
const SORT_BY_BYTES: i32 = 32;
const MAX_PATTERNS: usize = 64;
const MAX_FOUND: usize = 1 << 20;

pub(super) fn register(table: &mut Builtins) {
    table.add(444, "search_begin", search_begin);
    table.add(445, "search_end", |vm: &mut Vm, world: &mut World, handle: f32| {
        if search(vm, world, handle).is_some() {
            world.files.end_search(handle);
        }
    });
    table.add(446, "search_getsize", |vm: &mut Vm, world: &mut World, handle: f32| {
        search(vm, world, handle).map(|search| search.names.len() as f32)
    });
    table.add(447, "search_getfilename", found);
    table.add(503, "whichpack", |vm: &mut Vm, world: &mut World, name: Str, flags: Option<f32>| {
        vm.spend(cost::FILE_LOOKUP);
        world.shared.files.package(vm.text(name), flags.map_or(0, to_int) & FULL_PACKAGE != 0)
    });
    table.add(0, "search_getfilesize", |vm: &mut Vm, world: &mut World, handle: f32, at: f32| {
        let name = found(vm, world, handle, at)?;
        vm.spend(cost::FILE_LOOKUP);
        world.shared.files.size(&name).map(|size| size as f32)
    });
    // Null is FTE's answer for a time that it does not know. A run must not depend on the clock.
    table.add(0, "search_getfilemtime", |vm: &mut Vm, world: &mut World, handle: f32, at: f32| {
        found(vm, world, handle, at).map(|_| Str::NULL)
    });
    table.add(0, "search_getpackagename", search_getpackagename);
    table.add(0, "search_fopen", search_fopen);
}

fn search_begin(
    vm: &mut Vm,
    world: &mut World,
    pattern: Str,
    flags: f32,
    _quiet: f32,
    package: Option<Str>,
) -> Result<f32> {
    let (store, pattern, flags) = (&world.shared.files, vm.text(pattern), to_int(flags));
    if matches!(pattern.as_bytes(), [] | [b'/' | b'\\', ..] | [b'.', b'.', ..])
        || (pattern.contains(&b':') && flags & SEVERAL_PATTERNS == 0)
    {
        let warning = format!("search_begin: a program may not search for \"{pattern}\"");
        vm.warn(warning);
        return Ok(-1.0);
    }
    let full_packages = flags & FULL_PACKAGE != 0;
    let held = world.files.names_found();
    let mut names = Vec::new();
    if pattern.split_str(":").nth(MAX_PATTERNS).is_some() {
        return Err(Error::limit("patterns in one search", MAX_PATTERNS));
    }
    for pattern in pattern.split_str(":") {
        vm.spend(store.cost_of_listing());
        names.extend(store.list(pattern));
        if held + names.len() > MAX_FOUND {
            return Err(Error::limit("names in open searches", MAX_FOUND));
        }
    }
    vm.spend(cost::CHORE * names.len());
    if let Some(wanted) = package.map(|package| vm.text(package)) {
        vm.spend(cost::FILE_LOOKUP * names.len());
        names.retain(|name| store.package(name, full_packages).is_some_and(|it| it == wanted));
    }
    if names.is_empty() && world.compat.darkplaces_builtins {
        return Ok(-1.0);
    }
    names.sort_by_cached_key(|name| name.to_ascii_lowercase());
    names.dedup_by(|one, other| one.eq_ignore_ascii_case(other));
    if flags & SORT_BY_BYTES != 0 {
        names.sort();
    }
    Ok(world.files.add_search(Search { names, full_packages })? as f32)
}

/// The search that a handle names. If there is none, it warns.
fn search<'a>(vm: &mut Vm, world: &'a World, handle: f32) -> Option<&'a Search> {
    let search = world.files.search(handle);
    if search.is_none() {
        vm.warn(format_args!("search {handle} is not open"));
    }
    search
}

fn found(vm: &mut Vm, world: &mut World, handle: f32, at: f32) -> Option<BString> {
    search(vm, world, handle)?.names.get(to_int(at) as usize).cloned()
}

fn search_getpackagename(vm: &mut Vm, world: &mut World, handle: f32, at: f32) -> Option<BString> {
    vm.spend(cost::FILE_LOOKUP);
    let search = search(vm, world, handle)?;
    let name = search.names.get(to_int(at) as usize)?;
    world.shared.files.package(name, search.full_packages).filter(|package| !package.is_empty())
}

fn search_fopen(vm: &mut Vm, world: &mut World, handle: f32, at: f32) -> Result<f32> {
    vm.spend(cost::FILE_LOOKUP);
    match found(vm, world, handle, at) {
        Some(name) if !is_private(&name) && world.shared.files.contains(&name) => {
            Ok(world.open_to_read(vm, name, Mode::Read)?.map_or(-1.0, OpenFiles::handle))
        }
        _ => Ok(-1.0),
    }
}
