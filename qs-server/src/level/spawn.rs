//! Makes entities of a map's text.

use bstr::{BStr, ByteSlice};
use qs_assets::Entities;
use quakec_vm::{Entity, Function, Global, Str, to_int};

use crate::console::ENGINE;
use crate::surface::hooks;
use crate::world::{MoveType, Solid, Vm, World};
use crate::{Result, builtins};

const NOT_EASY: i32 = 256;
const NOT_MEDIUM: i32 = 512;
const NOT_HARD: i32 = 1024;
const NOT_DEATHMATCH: i32 = 2048;

pub(crate) const NO_CLASS: &str = "an entity of the map has no classname";

pub(crate) fn no_spawn_function(class: &BStr) -> String {
    format!("no spawn function for {class}")
}

/// Whether an error in entity text comes after all that there is to spawn.
pub(crate) fn is_cut_short(error: &qs_assets::Error) -> bool {
    matches!(error.cause(), qs_assets::Cause::CutShort { .. })
}

/// How this program wants its entities spawned.
pub(crate) struct Spawner {
    /// The spawn flag that leaves an entity out of this game.
    left_out: i32,
    check: Option<Function>,
    before: Option<Function>,
    missing: Option<Function>,
    after: Option<Function>,
    full_text: Option<Global<Str>>,
}

#[doc(alias = "ED_LoadFromFile")]
pub(super) fn spawn_map(vm: &mut Vm, world: &mut World) -> Result<()> {
    let spawner = Spawner::new(vm, world);
    let (file, text) = (world.map.entity_file().to_owned(), world.map.entity_text().to_owned());
    for (index, written) in Entities::new(&file, &text).enumerate() {
        world.steps.check()?;
        let written = match written {
            Err(error) if is_cut_short(&error) => {
                world.shared.log.warn(error);
                break;
            }
            written => written?,
        };
        let entity = if index == 0 { Entity::WORLD } else { world.spawn(vm)? };
        world.set_keys(vm, entity, &written)?;
        spawner.spawn(vm, world, entity, written.text())?;
    }
    Ok(())
}

/// An added program's spawn function wins over an earlier one's.
fn latest_function(vm: &Vm, name: &[u8]) -> Option<Function> {
    vm.programs().filter_map(|(program, _)| vm.function_in(program, name)).last()
}

/// Whether a class that map editors offer for any game is solid. `None` for any other class.
fn is_solid_scenery(class: &[u8]) -> Option<bool> {
    match class {
        b"misc_model" | b"func_detail_illusionary" => Some(false),
        b"func_detail" | b"func_detail_wall" | b"func_detail_fence" | b"func_group" => Some(true),
        _ => None,
    }
}

/// Spawns scenery, and frees an entity of any other class.
fn spawn_unknown(vm: &mut Vm, world: &mut World, entity: Entity, class: &BStr) -> Result<()> {
    let Some(is_solid) = is_solid_scenery(class) else {
        world.shared.log.warn(no_spawn_function(class));
        world.free(vm, entity);
        return Ok(());
    };
    // The compiler of a Quake 3 map has made these part of the world.
    if class == "misc_model" && world.shared.console.vars.serverinfo.get("*bspversion") == "46" {
        world.free(vm, entity);
        return Ok(());
    }
    let names = [Some(world.fields.model), vm.field("mdl")].into_iter().flatten();
    let model = names.map(|field| vm.get(entity, field)).find(|name| !name.is_null());
    let model = model.filter(|&name| !vm.text(name).is_empty());
    let model = model.map_or_else(|| vm.intern("*null"), Ok)?;
    let angles = vm.get(entity, world.fields.angles);
    if is_solid {
        vm.set(entity, world.fields.solid, Solid::Bsp.into());
        vm.set(entity, world.fields.movetype, MoveType::Push.into());
    } else if angles.y < 0.0 {
        let yaw = (vm.random_bits() & 0xffff) as f32 * (360.0 / 65536.0);
        vm.set(entity, world.fields.angles, angles.with_y(yaw));
    }
    builtins::precache_model(vm, world, model)?;
    builtins::setmodel(vm, world, entity, model)?;
    if !is_solid {
        builtins::makestatic(vm, world, entity)?;
    }
    Ok(())
}

impl Spawner {
    pub(crate) fn new(vm: &Vm, world: &World) -> Self {
        let left_out = match world.var(ENGINE.skill).value() {
            _ if world.var(ENGINE.deathmatch).value() != 0.0 => NOT_DEATHMATCH,
            ..0.5 => NOT_EASY,
            skill if skill > 1.5 => NOT_HARD,
            _ => NOT_MEDIUM,
        };
        Self {
            left_out,
            check: vm.function(hooks::CHECK_SPAWN),
            before: vm.function(hooks::PRE_SPAWN),
            missing: vm.function(hooks::NO_SPAWN),
            after: vm.function(hooks::POST_SPAWN),
            full_text: vm.programs().find_map(|(at, _)| vm.global_in(at, "__fullspawndata")),
        }
    }

    fn function(&self, vm: &Vm, class: &[u8]) -> Option<Function> {
        let prefixed = [b"spawnfunc_", class].concat();
        latest_function(vm, &prefixed).or_else(|| latest_function(vm, class)).or(self.missing)
    }

    /// Whether the program, or else the server, takes an entity of this class in hand.
    pub(crate) fn knows(&self, vm: &Vm, class: &[u8]) -> bool {
        let is_taken = self.check.is_some() || self.function(vm, class).is_some();
        !class.is_empty() && (is_taken || is_solid_scenery(class).is_some())
    }

    /// Whether the program gets each entity's text, and so can read keys that are no fields.
    pub(crate) fn passes_text(&self) -> bool {
        self.full_text.is_some()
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
            world.shared.log.warn(NO_CLASS);
            world.free(vm, entity);
            return Ok(());
        }
        if let Some(global) = self.full_text {
            let text = vm.new_string(text.replace("\n", "\t"))?;
            vm.store(global, text);
        }
        let function = self.function(vm, &class);
        vm.store(world.globals.this, entity);
        match (self.check, function) {
            (Some(check), function) => vm.call(world, check, (function.unwrap_or_default(),))?,
            (None, Some(function)) => vm.call(world, function, ())?,
            (None, None) => spawn_unknown(vm, world, entity, class.as_bstr())?,
        }
        world.steps.add_call(vm);
        if world.entities.is_live(entity) {
            world.call_as(vm, entity, self.after.unwrap_or_default())?;
        }
        Ok(())
    }
}
