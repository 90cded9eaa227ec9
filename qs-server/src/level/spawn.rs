//! Makes entities of a map's text.

use bstr::{BStr, ByteSlice};
use glam::Vec3;
use qs_assets::Entities;
use quakec_vm::library::{parse_float, set_field_text};
use quakec_vm::{Entity, Function, Global, Str, to_int};

use crate::Result;
use crate::console::ENGINE;
use crate::world::{Vm, World};

const NOT_EASY: i32 = 256;
const NOT_MEDIUM: i32 = 512;
const NOT_HARD: i32 = 1024;
const NOT_DEATHMATCH: i32 = 2048;

/// How this program wants its entities spawned.
struct Spawner {
    /// The spawn flag that leaves an entity out of this game.
    left_out: i32,
    check: Option<Function>,
    before: Option<Function>,
    missing: Option<Function>,
    after: Option<Function>,
    full_text: Option<Global<Str>>,
}

pub(super) fn spawn_map(vm: &mut Vm, world: &mut World) -> Result<()> {
    let spawner = Spawner::new(vm, world);
    let (file, text) = (world.map.entity_file().to_owned(), world.map.entity_text().to_owned());
    for (index, written) in Entities::new(&file, &text).enumerate() {
        let written = written?;
        let entity = if index == 0 { Entity::WORLD } else { world.spawn(vm)? };
        for (key, value) in written.pairs() {
            set_key(vm, world, entity, key, value)?;
        }
        spawner.spawn(vm, world, entity, written.text())?;
    }
    Ok(())
}

fn set_key(vm: &mut Vm, world: &mut World, entity: Entity, key: &BStr, value: &BStr) -> Result<()> {
    // A leading underscore marks a key for the map's tools.
    if key.starts_with(b"_") {
        return Ok(());
    } else if key == "angle" {
        vm.set(entity, world.fields.angles, Vec3::new(0.0, parse_float(value), 0.0));
        return Ok(());
    }
    // `light` is also the name of a spawn function.
    let field =
        vm.field_index(key).or_else(|| vm.field_index("light_lev").filter(|_| key == "light"));
    match field.map(|index| vm.fields()[index].clone()) {
        Some(field) => _ = set_field_text(vm, entity, &field, value)?,
        None => world.debug(format_args!("'{key}' is not a field\n")),
    }
    Ok(())
}

impl Spawner {
    fn new(vm: &Vm, world: &World) -> Self {
        let left_out = match world.var(ENGINE.skill).value() {
            _ if world.var(ENGINE.deathmatch).value() != 0.0 => NOT_DEATHMATCH,
            ..0.5 => NOT_EASY,
            skill if skill > 1.5 => NOT_HARD,
            _ => NOT_MEDIUM,
        };
        Self {
            left_out,
            check: vm.function("CheckSpawn"),
            before: vm.function("SV_OnEntityPreSpawnFunction"),
            missing: vm.function("SV_OnEntityNoSpawnFunction"),
            after: vm.function("SV_OnEntityPostSpawnFunction"),
            full_text: vm.global("__fullspawndata"),
        }
    }

    /// Runs the spawn function of an entity whose keys are set.
    fn spawn(&self, vm: &mut Vm, world: &mut World, entity: Entity, text: &BStr) -> Result<()> {
        if self.check.is_none()
            && to_int(vm.get(entity, world.fields.spawnflags)) & self.left_out != 0
        {
            world.free(vm, entity);
            return Ok(());
        }
        world.call_as(vm, entity, self.before.unwrap_or_default())?;
        if !world.entities.is_live(entity) {
            return Ok(());
        }
        let class = vm.text(vm.get(entity, world.fields.classname)).to_owned();
        if class.is_empty() {
            world.shared.log.warn("an entity of the map has no classname");
            world.free(vm, entity);
            return Ok(());
        }
        if let Some(global) = self.full_text {
            let text = vm.new_string(text.replace("\n", "\t"))?;
            vm.store(global, text);
        }
        let prefixed = [b"spawnfunc_", class.as_bytes()].concat();
        let function = vm.function(prefixed).or_else(|| vm.function(&class)).or(self.missing);
        vm.store(world.globals.this, entity);
        match (self.check, function) {
            (Some(check), function) => vm.call(world, check, (function.unwrap_or_default(),))?,
            (None, Some(function)) => vm.call(world, function, ())?,
            (None, None) => {
                world.shared.log.warn(format_args!("no spawn function for {class}"));
                world.free(vm, entity);
            }
        }
        if world.entities.is_live(entity) {
            world.call_as(vm, entity, self.after.unwrap_or_default())?;
        }
        Ok(())
    }
}
