//! What the engine knows of entities: the server's ordinary ones, and those in the map's text.

use bstr::BString;
use glam::Vec3;
use qs_network::EntityId;
use qs_network::protocol::short_to_angle;
use qs_server::qs_assets::Entities;
use qs_server::{Builtins, World};
use quakec_vm::library::angle_vectors;
use quakec_vm::{Entity, Error, Function, Result, Str, to_int};

use crate::host::{Host, MAX_NAME, MAX_NAMES, Vm, host, store};

pub(super) fn register(table: &mut Builtins) {
    table.add(504, "getentity", getentity);
    table.add(355, "getentitytoken", |vm: &mut Vm, world: &mut World, text: Option<Str>| {
        let Some(text) = text.map(|it| vm.text(it)) else {
            return host(world).level.tokens.pop().map_or(Ok(Str::NULL), |it| vm.new_string(it));
        };
        let text = if text.is_empty() { world.map().entity_text() } else { text };
        vm.spend(text.len());
        host(world).level.tokens = entity_tokens(text);
        Ok(Str::NULL)
    });
    table.add(
        371,
        "deltalisten",
        |vm: &mut Vm, world: &mut World, model: Str, to: Function, _: f32| {
            let (listeners, model) = (&mut host(world).level.listeners, vm.text(model));
            if listeners.len() == MAX_NAMES || model.len() > MAX_NAME {
                return Err(Error::limit("models that are listened for", MAX_NAMES));
            }
            listeners.insert(model.into(), to);
            Result::Ok(true)
        },
    );
    // Nothing draws it, so it is only freed.
    table.add(69, "makestatic", |vm: &mut Vm, world: &mut World, it: Entity| world.remove(vm, it));
}

/// The braces, keys and values of a map's text, last first.
pub(crate) fn entity_tokens(text: &[u8]) -> Vec<BString> {
    let mut tokens = Vec::new();
    for entity in Entities::new("getentitytoken", text).map_while(|it| it.ok()) {
        tokens.push("{".into());
        tokens.extend(entity.pairs().flat_map(|(key, value)| [key.into(), value.into()]));
        tokens.push("}".into());
    }
    tokens.reverse();
    tokens
}

/// `which` is one of `GE_*`. A float comes in the first part.
fn getentity(vm: &mut Vm, world: &mut World, number: f32, which: f32) -> Vec3 {
    let Host { state, level, .. } = host(world);
    let float = |value: f32| Vec3::X * value;
    if to_int(which) == -1 {
        return float(state.entities.last_key_value().map_or(0, |it| it.0.get() + 1) as f32);
    }
    let id = EntityId::new(to_int(number) as u32);
    let Some(it) = id.and_then(|id| state.entities.get(&id)) else { return Vec3::ZERO };
    let is_own = id == state.player.map(|it| it.entity());
    let origin = level.own_origin.filter(|_| is_own).unwrap_or(it.origin);
    let angles = Vec3::from(it.angles.map(short_to_angle));
    let (forward, right, up) = angle_vectors(angles * Vec3::new(-1.0, 1.0, 1.0));
    let [mins, maxs] = it.solid.to_box().unwrap_or_default();
    // FTE divides a tint by 8, though 32 stands for 1.
    let tint = |parts: [u8; 3]| {
        Vec3::from(parts.map(f32::from)) / if level.is_darkplaces { 32.0 } else { 8.0 }
    };
    match to_int(which) {
        0 => float(1.0),
        1 => origin,
        2 => forward,
        3 => right,
        4 => up,
        5 => float(f32::from(it.scale) / 16.0),
        6 => {
            let axes = [level.globals.v_forward, level.globals.v_right, level.globals.v_up];
            axes.into_iter().zip([forward, right, up]).for_each(|(to, it)| store(vm, to, it));
            origin
        }
        7 => float(f32::from(it.alpha) / 255.0),
        8 => tint(it.colormod),
        9 => float((it.colormap & 15).into()),
        10 => float((it.colormap >> 4).into()),
        11 => float(it.skin.into()),
        12 => mins,
        13 => maxs,
        14 => origin + mins,
        15 => origin + maxs,
        16 => Vec3::ZERO,
        200 => float(it.model.into()),
        201 => float(it.second_model.into()),
        202 => float(it.effects as f32),
        203 => float(it.frame.into()),
        204 => angles,
        205 => float(it.fatness.into()),
        206 => float(it.draw_flags.into()),
        207 => float(it.abs_light.into()),
        208 => tint(it.glowmod),
        209 => float(it.glow_size.into()),
        210 => float(it.glow_colour.into()),
        211 => float(it.light_style.into()),
        212 => float(it.light_flags.into()),
        213 => Vec3::from(it.light_colour.map(f32::from)) / 1024.0,
        214 => float(it.light_radius.into()),
        215 => float(it.tag_entity.into()),
        216 => float(it.tag_index.into()),
        217 => {
            let [pitch, yaw] = it.gravity_dir.map(|it| f32::from(it) * (360.0 / 256.0));
            angle_vectors(Vec3::new(90.0 + pitch, yaw, 0.0)).0
        }
        218 => float(it.trail_effect.into()),
        _ => {
            vm.warn(format_args!("getentity has no field {which}"));
            Vec3::ZERO
        }
    }
}
