//! The builtins that CSQC shares with a server's program, and those of its own that need the world.

use glam::Vec3;
use qs_collision::Bounds;
use quakec_vm::{Entity, Result, Str, library};

use super::entities::can_change;
use super::{darkplaces, engine, entities, files, resources};
use crate::world::{Builtins, Compat, Vm, World, place};

/// They are about players, levels or delivery.
const SERVERS_OWN: &str = "aim changelevel checkclient precache_vwep_model redirectcmd \
    respawnedict setpause setsendneeded te_blood te_flamejet";

pub(crate) fn table(compat: Compat) -> Builtins {
    let mut table = Builtins::new();
    library::register(&mut table);
    engine::register(&mut table);
    entities::register(&mut table);
    files::register(&mut table);
    resources::register(&mut table);
    darkplaces::register_own(&mut table);
    if compat.darkplaces_builtins {
        library::register_darkplaces(&mut table);
    }
    table.retain(|builtin| SERVERS_OWN.split(' ').all(|name| name != builtin.name()));

    table.alias(532, "log", "logarithm");
    table.add(3, "setmodel", |vm: &mut Vm, world: &mut World, entity, name: Str| {
        let text = vm.text(name);
        let number = if text.is_empty() { 0 } else { world.models.add(text)?.get().into() };
        setmodel(vm, world, entity, number)
    });
    table.add(333, "setmodelindex", |vm: &mut Vm, world: &mut World, entity, modelindex: f32| {
        let number = world.models.number(modelindex).unwrap_or(0);
        setmodel(vm, world, entity, number)
    });
    table.add(244, "rotatevectorsbytag", rotatevectorsbytag).alias(234, "", "rotatevectorsbytag");
    table.add(347, "runstandardplayerphysics", |vm: &mut Vm, world: &mut World, entity: Entity| {
        if can_change(vm, world, entity, "runstandardplayerphysics") {
            let time = vm.load(world.globals.time);
            crate::physics::run_standard_physics(vm, world, entity)?;
            vm.store(world.globals.time, time);
        }
        Result::Ok(())
    });
    table
}

/// A client reads every model, so it always knows the size.
fn setmodel(vm: &mut Vm, world: &mut World, entity: Entity, number: usize) -> Result<()> {
    if can_change(vm, world, entity, "setmodel") {
        let name = vm.intern(world.models.names().name(number).unwrap_or_default())?;
        vm.set(entity, world.fields.model, name);
        vm.set(entity, world.fields.modelindex, world.models.modelindex(number));
        let size = world.model_bounds(number).unwrap_or(Bounds::POINT);
        world.resize(vm, entity, size);
    }
    Ok(())
}

/// Turns `v_forward`, `v_right` and `v_up` by a tag, and gives the tag's place.
fn rotatevectorsbytag(vm: &mut Vm, world: &mut World, entity: Entity, tag: f32) -> Vec3 {
    let globals = &world.globals;
    let axes = [globals.v_forward, globals.v_right, globals.v_up].map(|it| vm.load(it));
    let turned = place(vm.get(entity, world.fields.origin), axes.into());
    let own = world.own_tag(vm, entity, tag);
    resources::give_place(vm, world, turned * own)
}
