//! Precaching models and sounds, and putting them in the level.

use bstr::ByteSlice;
use glam::Vec3;
use qs_assets::ModelFile;
use qs_collision::Bounds;
use quakec_vm::{Entity, Error, Result, Str};

use crate::builtins::Builtins;
use crate::builtins::entities::can_change;
use crate::console::ENGINE;
use crate::world::{Vm, World, cost};

pub(super) fn register(table: &mut Builtins) {
    table.add(3, "setmodel", setmodel);
    table.add(19, "precache_sound", precache_sound).add(76, "precache_sound2", precache_sound);
    table.add(20, "precache_model", precache_model).add(75, "precache_model2", precache_model);
    // These only told id's tools what to put in an archive.
    table.add(68, "precache_file", |name: Str| name).add(77, "precache_file2", |name: Str| name);
    table.add(532, "precache_vwep_model", precache_vwep_model);
    table.add(74, "ambientsound", ambientsound);
}

pub(crate) fn precache_sound(vm: &mut Vm, world: &mut World, name: Str) -> Result<Str> {
    match vm.text(name).as_bytes() {
        [] => {}
        [..=b' ', ..] => return Err(Error::refused("a sound's name cannot start with a space")),
        text => _ = world.sounds.add(text)?,
    }
    Ok(name)
}

pub(crate) fn precache_model(vm: &mut Vm, world: &mut World, name: Str) -> Result<Str> {
    if vm.text(name).first().is_some_and(|&first| first > b' ') {
        add_model(world, vm.text(name))?;
    }
    Ok(name)
}

/// Gives the model's place from 0, which is also the answer to a name that is refused.
fn precache_vwep_model(vm: &mut Vm, world: &mut World, name: Str) -> Result<f32> {
    const MAX: usize = 32;
    let (name, known) = (vm.text(name), &mut world.held_weapons);
    let refusal = match known.find(name) {
        Some(number) => return Ok(f32::from(number.get() - 1)),
        None if name.is_empty() || name.find_byteset("\";\t\n").is_some() => "the name is bad",
        None if !world.course.is_loading() => "the level has already started",
        None if known.iter().len() == MAX => "there are already 32 models",
        None => return Ok(f32::from(known.add(name)?.get() - 1)),
    };
    vm.warn(format_args!("precache_vwep_model: {refusal}"));
    Ok(0.0)
}

fn add_model(world: &mut World, name: &[u8]) -> Result<usize> {
    let number = world.models.add(name)?.get().into();
    if name.ends_with(b".bsp") || world.var(ENGINE.sv_gameplayfix_setmodelrealbox).is_on() {
        world.model_file(number);
    }
    Ok(number)
}

pub(crate) fn setmodel(vm: &mut Vm, world: &mut World, entity: Entity, name: Str) -> Result<()> {
    if !can_change(vm, world, entity, "setmodel") {
        return Ok(());
    }
    vm.spend(cost::LOOKUP);
    let text = vm.text(name);
    let number = match world.models.names().find(text) {
        Some(number) => number.get().into(),
        None if text.is_empty() => 0,
        None => {
            world.shared.log.warn(format_args!("model {text} was not precached"));
            add_model(world, text)?
        }
    };
    let is_inline = text.starts_with(b"*");
    let name = vm.intern(world.models.names().name(number).unwrap_or_default())?;
    vm.set(entity, world.fields.model, name);
    vm.set(entity, world.fields.modelindex, number as f32);

    // Unless told to, the engine reads no file just to learn a size.
    let real_box = world.var(ENGINE.sv_gameplayfix_setmodelrealbox).is_on();
    let known = is_inline || number == 1 || world.models.was_read(number) || number > 0 && real_box;
    let always_sizes = world.compat.setmodel_always_sizes
        || world.var(ENGINE.sv_gameplayfix_setmodelsize_qw).is_on();
    let is_null = world.compat.darkplaces_builtins
        && world.models.names().name(number).is_none_or(|it| it == "null");
    let size = match (known, always_sizes) {
        _ if is_null => Some(Bounds::POINT),
        (false, true) => Some(Bounds::POINT.grown(16.0)),
        (false, false) => None,
        (true, _) => match world.model_file(number) {
            Some(ModelFile::Sprite(_)) => Some(Bounds::POINT),
            Some(ModelFile::Brush(_)) | None if !real_box => {
                Some(world.model_bounds(number).unwrap_or(Bounds::POINT))
            }
            Some(ModelFile::Brush(_)) | None => {
                world.model_bounds(number).or(always_sizes.then_some(Bounds::POINT.grown(16.0)))
            }
            Some(_) => world.model_bounds(number).filter(|_| always_sizes),
        },
    };
    match size {
        Some(size) => world.resize(vm, entity, size),
        None => world.link(vm, entity),
    }
    Ok(())
}

fn ambientsound(
    vm: &mut Vm,
    world: &mut World,
    origin: Vec3,
    name: Str,
    volume: f32,
    attenuation: f32,
) -> Result<()> {
    let Some(sound) = world.sounds.find(vm.text(name)) else {
        let warning = format!("sound {} was not precached", vm.text(name));
        vm.warn(warning);
        return Ok(());
    };
    world.add_static_sound(origin, sound.get(), volume, attenuation)
}
