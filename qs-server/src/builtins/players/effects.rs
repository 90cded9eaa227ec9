//! Particles, and the passing effects that clients draw by themselves.

use glam::Vec3;
use qs_network::protocol::TempEntity as Te;
use qs_runner::{Event, Text};
use quakec_vm::{Entity, Rest, Result, Str, to_int};

use crate::builtins::Builtins;
use crate::world::{Audience, Svc, Vm, World};

/// Each builtin's number and name, and what makes its effect.
type Effects<F, const N: usize> = [(u32, &'static str, F); N];
type Weather = fn(Vec3, Vec3, Vec3, u16, u8) -> Te;

const AT_A_POINT: Effects<fn(Vec3) -> Te, 14> = [
    (219, "te_lightningblood", |origin| Te::LightningBlood { origin }),
    (412, "te_gunshotquad", |origin| Te::GunshotQuad { origin }),
    (413, "te_spikequad", |origin| Te::SpikeQuad { origin }),
    (414, "te_superspikequad", |origin| Te::SuperSpikeQuad { origin }),
    (415, "te_explosionquad", |origin| Te::ExplosionQuad { origin }),
    (416, "te_smallflash", |origin| Te::SmallFlash { origin }),
    (419, "te_spike", |origin| Te::Spike { origin }),
    (420, "te_superspike", |origin| Te::SuperSpike { origin }),
    (422, "te_tarexplosion", |origin| Te::TarExplosion { origin }),
    (423, "te_wizspike", |origin| Te::WizSpike { origin }),
    (424, "te_knightspike", |origin| Te::KnightSpike { origin }),
    (425, "te_lavasplash", |origin| Te::LavaSplash { origin }),
    (426, "te_teleport", |origin| Te::Teleport { origin }),
    (433, "te_plasmaburn", |origin| Te::PlasmaBurn { origin }),
];
const BEAMS: Effects<fn(u32, Vec3, Vec3) -> Te, 4> = [
    (428, "te_lightning1", |entity, start, end| Te::Lightning1 { entity, start, end }),
    (429, "te_lightning2", |entity, start, end| Te::Lightning2 { entity, start, end }),
    (430, "te_lightning3", |entity, start, end| Te::Lightning3 { entity, start, end }),
    (431, "te_beam", |entity, start, end| Te::Beam { entity, start, end }),
];
const WEATHER: Effects<Weather, 2> = [
    (409, "te_particlerain", |mins, maxs, velocity, count, colour| Te::Rain {
        mins,
        maxs,
        velocity,
        count,
        colour,
    }),
    (410, "te_particlesnow", |mins, maxs, velocity, count, colour| Te::Snow {
        mins,
        maxs,
        velocity,
        count,
        colour,
    }),
];

pub(super) fn register(table: &mut Builtins) {
    for (number, name, effect) in AT_A_POINT {
        table.add(number, name, move |vm: &mut Vm, world: &mut World, at: Vec3| {
            temporary(vm, world, Audience::Phs(at), effect(at));
        });
    }
    for (number, name, effect) in BEAMS {
        table.add(
            number,
            name,
            move |vm: &mut Vm, world: &mut World, owner: Entity, from: Vec3, to: Vec3| {
                temporary(vm, world, Audience::Phs(from), effect(owner.number(), from, to));
            },
        );
    }
    for (number, name, effect) in WEATHER {
        table.add(
            number,
            name,
            move |vm: &mut Vm,
                  world: &mut World,
                  low: Vec3,
                  high: Vec3,
                  velocity: Vec3,
                  count: f32,
                  colour: f32| {
                if count >= 1.0 {
                    let effect = effect(low, high, velocity, count as u16, to_int(colour) as u8);
                    temporary(vm, world, Audience::All, effect);
                }
            },
        );
    }
    table.add(48, "particle", particle);
    table.add(239, "te_bloodqw", te_bloodqw);
    table.add(335, "particleeffectnum", particleeffectnum);
    table.add(336, "trailparticles", trailparticles);
    table.add(337, "pointparticles", pointparticles);
    table.add(404, "effect", effect);
    table.add(405, "te_blood", te_blood);
    table.add(406, "te_bloodshower", te_bloodshower);
    table.add(407, "te_explosionrgb", te_explosionrgb);
    table.add(408, "te_particlecube", te_particlecube);
    table.add(411, "te_spark", te_spark);
    table.add(417, "te_customflash", te_customflash);
    table.add(418, "te_gunshot", te_gunshot);
    table.add(421, "te_explosion", te_explosion);
    table.add(427, "te_explosion2", te_explosion2);
    table.add(457, "te_flamejet", te_flamejet);
    table.add(0, "te_muzzleflash", te_muzzleflash);
}

/// Sends a message that players can do without, to those who see `dimension_send`.
fn show(
    vm: &Vm,
    world: &mut World,
    audience: Audience,
    event: impl FnOnce(&World) -> Option<Event>,
    message: Svc<'_>,
) {
    if world.shared.clients.any_listener() {
        let (dimensions, event) = (to_int(vm.load(world.globals.dimension_send)), event(world));
        world.with_message(message, |world, message| {
            world.multicast(vm, (audience, dimensions), false, message, event.as_ref());
        });
    } else {
        world.film(audience, message);
    }
}

pub(crate) fn temporary(vm: &Vm, world: &mut World, audience: Audience, effect: Te) {
    show(vm, world, audience, |_| None, Svc::TempEntity { effect });
}

fn signed_bytes(vector: Vec3) -> [i8; 3] {
    vector.to_array().map(|part| part as i8)
}

fn colour_bytes(colour: Vec3) -> [u8; 3] {
    colour.to_array().map(|part| (part * 255.0) as u8)
}

fn particle(
    vm: &mut Vm,
    world: &mut World,
    origin: Vec3,
    direction: Vec3,
    colour: f32,
    count: f32,
) {
    let (colour, count) = (to_int(colour) as u8, count as u8);
    let event = Event::particles(origin, direction, colour.into(), count.into());
    let message =
        Svc::Particle { origin, direction: signed_bytes(direction * 16.0), count, colour };
    show(vm, world, Audience::Pvs(origin), |_| Some(event), message);
}

fn particleeffectnum(vm: &mut Vm, world: &mut World, name: Str) -> Result<f32> {
    match vm.text(name) {
        name if name.first().is_none_or(|&first| first <= b' ') => Ok(0.0),
        name => Ok(world.effects.add(name)?.get().into()),
    }
}

fn effect_number(effect: f32) -> Option<u16> {
    u16::try_from(to_int(effect)).ok().filter(|&number| number > 0)
}

fn effect_name(world: &World, number: u16) -> Option<Text> {
    world.effects.name(number.into()).map(Text::new)
}

fn trailparticles(
    vm: &mut Vm,
    world: &mut World,
    effect: f32,
    owner: Entity,
    start: Vec3,
    end: Vec3,
) {
    // DarkPlaces has the entity first. Read as a float, no entity comes near 1.
    let is_swapped = vm.argument::<f32>(1) >= 1.0;
    let (effect, owner) =
        if is_swapped { (vm.argument(1), vm.argument(0)) } else { (effect, owner) };
    let Some(effect) = effect_number(effect) else { return };
    let event = |world: &World| Some(Event::trail(effect_name(world, effect)?, start, end));
    let message = Svc::TrailParticles { entity: owner.number(), effect, start, end };
    show(vm, world, Audience::Phs(start), event, message);
}

fn pointparticles(
    vm: &mut Vm,
    world: &mut World,
    effect: f32,
    origin: Vec3,
    velocity: Option<Vec3>,
    count: Option<f32>,
) {
    let Some(effect) = effect_number(effect) else { return };
    let (velocity, count) = (velocity.unwrap_or_default(), count.map_or(1, |count| count as u16));
    let event = |world: &World| {
        Some(Event::effect(effect_name(world, effect)?, origin, velocity, count.into()))
    };
    let message = Svc::PointParticles { effect, origin, velocity, count };
    show(vm, world, Audience::Phs(origin), event, message);
}

/// Plays `frames` frames of a sprite once.
fn effect(
    vm: &mut Vm,
    world: &mut World,
    at: Vec3,
    model: Str,
    first: f32,
    frames: f32,
    rate: f32,
) -> Result<()> {
    let name = vm.text(model);
    let model = if name.is_empty() { 0 } else { world.models.add(name)?.get() };
    let (first, [frames, rate]) = (to_int(first), [frames, rate].map(|it| to_int(it) as u8));
    // A negative frame alone does not call for the long form.
    let first_frame = if first < 0 && model < 256 { first as u16 & 0xff } else { first as u16 };
    let message = Svc::Effect { origin: at, model, first_frame, frames, rate };
    show(vm, world, Audience::Pvs(at), |_| None, message);
    Ok(())
}

fn te_gunshot(vm: &mut Vm, world: &mut World, origin: Vec3, count: Option<f32>) {
    let effect = match count {
        Some(count) => Te::QwGunshot { count: to_int(count) as u8, origin },
        None => Te::Gunshot { origin },
    };
    temporary(vm, world, Audience::Phs(origin), effect);
}

fn te_bloodqw(vm: &mut Vm, world: &mut World, origin: Vec3, count: Option<f32>) {
    let count = count.map_or(1, to_int) as u8;
    temporary(vm, world, Audience::Phs(origin), Te::Blood { count, origin });
}

/// QuakeWorld's blood has no direction, and comes in twenties.
fn te_blood(vm: &mut Vm, world: &mut World, origin: Vec3, _direction: Vec3, drops: f32) {
    let count = match to_int(drops) {
        1..10 => 1,
        drops => drops.wrapping_add(10) / 20,
    };
    temporary(vm, world, Audience::Pvs(origin), Te::Blood { count: count as u8, origin });
}

fn te_bloodshower(vm: &mut Vm, world: &mut World, mins: Vec3, maxs: Vec3, speed: f32, count: f32) {
    let effect = Te::BloodShower { mins, maxs, speed, count: count as u16 };
    temporary(vm, world, Audience::Pvs(mins.midpoint(maxs)), effect);
}

fn te_explosion(vm: &mut Vm, world: &mut World, origin: Vec3) {
    let effect = if world.compat.explosion_has_sprite {
        Te::QwExplosion { origin }
    } else {
        Te::Explosion { origin }
    };
    temporary(vm, world, Audience::Phs(origin), effect);
}

fn te_explosion2(vm: &mut Vm, world: &mut World, origin: Vec3, first_colour: f32, colours: f32) {
    let colour = first_colour as u8;
    let effect = Te::Explosion2 { origin, colour, colours: (colours as u8).min(255 - colour) };
    temporary(vm, world, Audience::Phs(origin), effect);
}

fn te_explosionrgb(vm: &mut Vm, world: &mut World, origin: Vec3, colour: Vec3) {
    let effect = Te::ExplosionRgb { origin, colour: colour_bytes(colour) };
    temporary(vm, world, Audience::Pvs(origin), effect);
}

/// The rest are the count, the colour, whether they fall, and how far their velocities vary.
fn te_particlecube(
    vm: &mut Vm,
    world: &mut World,
    mins: Vec3,
    maxs: Vec3,
    velocity: Vec3,
    _: Rest,
) {
    let [count, colour, falls, jitter] = [3, 4, 5, 6].map(|index| vm.argument::<f32>(index));
    if count >= 1.0 {
        let (count, colour, falls) = (count as u16, colour as u8, to_int(falls) != 0);
        let effect = Te::ParticleCube { mins, maxs, velocity, count, colour, falls, jitter };
        temporary(vm, world, Audience::Pvs(mins.midpoint(maxs)), effect);
    }
}

fn te_spark(vm: &mut Vm, world: &mut World, origin: Vec3, velocity: Vec3, count: f32) {
    if count >= 1.0 {
        let effect = Te::Spark { origin, velocity: signed_bytes(velocity), count: count as u8 };
        temporary(vm, world, Audience::Pvs(origin), effect);
    }
}

fn te_customflash(
    vm: &mut Vm,
    world: &mut World,
    origin: Vec3,
    radius: f32,
    seconds: f32,
    colour: Vec3,
) {
    if radius > 0.0 && seconds >= 1.0 / 256.0 {
        let (radius, life) = (((radius / 8.0 - 1.0) as u8).max(1), (seconds * 256.0 - 1.0) as u8);
        let effect = Te::CustomFlash { origin, radius, life, colour: colour_bytes(colour) };
        temporary(vm, world, Audience::Pvs(origin), effect);
    }
}

fn te_flamejet(vm: &mut Vm, world: &mut World, origin: Vec3, velocity: Vec3, count: f32) {
    let effect = Te::FlameJet { origin, velocity, count: count as u8 };
    temporary(vm, world, Audience::Phs(origin), effect);
}

fn te_muzzleflash(vm: &mut Vm, world: &mut World, entity: Entity) {
    const EF_MUZZLEFLASH: i32 = 2;
    if !world.compat.muzzle_flash_is_effect {
        let audience = Audience::Phs(vm.get(entity, world.fields.origin));
        show(vm, world, audience, |_| None, Svc::MuzzleFlash { entity: entity.number() });
    } else {
        let effects = to_int(vm.get(entity, world.fields.effects)) | EF_MUZZLEFLASH;
        vm.set(entity, world.fields.effects, effects as f32);
    }
}
