//! Holds a map's entity text against the program: classes, keys, and the maps that they lead to.
//!
//! It reads every entity, and so also those that this skill or kind of game leaves out.

use bstr::{BStr, ByteSlice};
use indexmap::{IndexMap, IndexSet};
use qs_assets::{Entity, Map};

use super::files::Asset;
use super::{FindingKind, Severity, Survey};
use crate::Level;
use crate::level::{NO_CLASS, Spawner, no_spawn_function};
use crate::tools::text::decode;
use crate::world::Key;

/// Keys that editors and compilers leave in the world.
const TOOL_KEYS: [&str; 3] = ["wad", "mapversion", "gridsize"];

/// Each hint compares a name with all of the program's, so a map gets only so many of each kind.
const MAX_HINTS: usize = 32;

/// Whether a class is there for the map's compiler, so that nothing is lost if it does not spawn.
fn is_for_compiler(class: &[u8]) -> bool {
    let names = ["light", "lightJunior", "light_spot", "light_environment", "info_null"];
    class.starts_with(b"_") || names.iter().any(|name| name.as_bytes() == class)
}

/// Whether a map holds nothing but its world and lights, and so is no level.
pub(super) fn is_model(map: &Map) -> bool {
    let is_light =
        |entity: Entity<'_>| entity.get("classname").is_some_and(|it| is_for_compiler(it));
    let mut entities = map.entities();
    entities.next().is_some_and(|world| world.is_ok()) && entities.all(|it| it.is_ok_and(is_light))
}

/// Suggests the name that `wrong` is a slip for, if there is one.
pub(super) fn hint<'a>(wrong: &[u8], names: impl IntoIterator<Item = &'a [u8]>) -> String {
    let (lower, slips) = (decode(wrong).to_lowercase(), (wrong.len() / 5).min(2));
    let near = names.into_iter().filter(|name| name.len().abs_diff(wrong.len()) <= slips);
    (near.map(decode).map(|name| (strsim::osa_distance(&name.to_lowercase(), &lower), name)))
        .filter(|(distance, _)| *distance <= slips)
        .min()
        .map_or(String::new(), |(_, name)| format!("; did you mean {name}?"))
}

impl Survey<'_> {
    /// Gives the warnings that the server has for these entities.
    pub(super) fn read_entities(&mut self, level: &Level) -> IndexSet<String> {
        let (vm, map) = (&level.vm, &level.world.map);
        let spawner = Spawner::new(vm, &level.world);
        let file = decode(map.entity_file());
        let (mut classes, mut keys) = (IndexMap::new(), IndexMap::new());
        let mut warnings = IndexSet::new();
        // Loading the map has shown that they parse.
        for (number, entity) in map.entities().flatten().enumerate() {
            let class = entity.get("classname").unwrap_or_default();
            let place = || place(&file, map, number, &entity);
            self.classes.insert(class.into());
            let spawns = spawner.knows(vm, class);
            if !spawns {
                warnings.insert(if class.is_empty() {
                    NO_CLASS.into()
                } else {
                    no_spawn_function(class)
                });
            }
            if is_for_compiler(class) {
                continue;
            } else if !spawns {
                classes.entry(class.to_owned()).or_insert_with(Vec::new).push(place());
                continue;
            }
            for (key, value) in entity.pairs() {
                if key == "map" && number > 0 && !value.is_empty() {
                    let finding =
                        self.assets.want(Asset::Map, value, Severity::Error, &mut self.findings);
                    finding.into_iter().for_each(|it| _ = it.places.insert(place()));
                }
                let is_read = Key::of(vm, key) != Key::Unknown || spawner.passes_text();
                if !is_read && !TOOL_KEYS.iter().any(|name| key == name) {
                    keys.entry(key.to_owned()).or_insert_with(Vec::new).push(place());
                }
            }
        }

        for (index, (class, places)) in classes.into_iter().enumerate() {
            let functions = vm
                .programs()
                .filter(|_| index < MAX_HINTS)
                .flat_map(|(_, progs)| progs.functions());
            let names = functions.map(|it| it.name.strip_prefix(b"spawnfunc_").unwrap_or(&it.name));
            let (severity, message) = match class.as_bstr() {
                class if class.is_empty() => (Severity::Warning, NO_CLASS.to_owned()),
                class => (Severity::Error, no_spawn_function(class) + &hint(class, names)),
            };
            let kind = FindingKind::NoSpawnFunction;
            self.findings.add(severity, kind, &decode(&class), message).places.extend(places);
        }
        for (index, (key, places)) in keys.into_iter().enumerate() {
            let fields = if index < MAX_HINTS { vm.fields() } else { &[] };
            let hint = hint(&key, fields.iter().map(|field| &field.name[..]));
            let (key, kind) = (decode(key), FindingKind::UnknownKey);
            let message = format!("no field for the key {key}{hint}");
            self.findings.add(Severity::Warning, kind, &key, message).places.extend(places);
        }
        warnings
    }
}

/// Where an entity is, in a way that finds it in an editor.
fn place(file: &str, map: &Map, number: usize, entity: &Entity<'_>) -> String {
    let within = match map.entity_file() == map.file() {
        true => format!("{file}, entity {number}"),
        false => format!("{file}:{}", entity.line()),
    };
    let class = decode(entity.get("classname").unwrap_or(BStr::new("an entity")));
    match entity.get("origin") {
        Some(origin) => format!("{within}: {class} at {}", decode(origin)),
        None => format!("{within}: {class}"),
    }
}
