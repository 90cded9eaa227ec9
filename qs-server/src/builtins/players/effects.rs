//! Particles, and the passing effects that clients draw by themselves.

use glam::Vec3;
use qs_runner::{Event, Text};
use quakec_vm::{Entity, Rest, Result, Str, to_int};

use crate::builtins::Builtins;
use crate::world::{Audience, Vm, World, Writer, svc};

/// QuakeWorld's numbers for the effects that take more than a point, or that depend on the caller.
mod te {
    pub(crate) const COUNTED_GUNSHOT: u8 = 2;
    pub(crate) const EXPLOSION_WITH_SPRITE: u8 = 3;
    pub(crate) const BLOOD: u8 = 12;
    pub(crate) const PALETTE_EXPLOSION: u8 = 19;
    pub(crate) const EXPLOSION: u8 = 20;
    pub(crate) const GUNSHOT: u8 = 21;
    pub(crate) const SPARK: u8 = 51;
    pub(crate) const BLOOD_SHOWER: u8 = 52;
    pub(crate) const COLOURED_EXPLOSION: u8 = 53;
    pub(crate) const CUBE: u8 = 54;
    pub(crate) const FLASH: u8 = 73;
    pub(crate) const FLAME_JET: u8 = 74;
}

/// Each builtin's number and name, and its effect's number.
type Effects<const N: usize> = [(u32, &'static str, u8); N];

const AT_A_POINT: Effects<14> = [
    (219, "te_lightningblood", 13),
    (412, "te_gunshotquad", 57),
    (413, "te_spikequad", 58),
    (414, "te_superspikequad", 59),
    (415, "te_explosionquad", 70),
    (416, "te_smallflash", 72),
    (419, "te_spike", 0),
    (420, "te_superspike", 1),
    (422, "te_tarexplosion", 4),
    (423, "te_wizspike", 7),
    (424, "te_knightspike", 8),
    (425, "te_lavasplash", 10),
    (426, "te_teleport", 11),
    (433, "te_plasmaburn", 75),
];
const BEAMS: Effects<4> = [
    (428, "te_lightning1", 5),
    (429, "te_lightning2", 6),
    (430, "te_lightning3", 9),
    (431, "te_beam", 18),
];
const WEATHER: Effects<2> = [(409, "te_particlerain", 55), (410, "te_particlesnow", 56)];

pub(super) fn register(table: &mut Builtins) {
    for (number, name, kind) in AT_A_POINT {
        table.add(number, name, move |vm: &mut Vm, world: &mut World, at: Vec3| {
            temporary(vm, world, Audience::Phs(at), kind, |m| _ = m.point(at));
        });
    }
    for (number, name, kind) in BEAMS {
        table.add(
            number,
            name,
            move |vm: &mut Vm, world: &mut World, owner: Entity, from: Vec3, to: Vec3| {
                temporary(vm, world, Audience::Phs(from), kind, |m| {
                    _ = m.entity(owner).point(from).point(to)
                });
            },
        );
    }
    for (number, name, kind) in WEATHER {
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
                    temporary(vm, world, Audience::All, kind, |m| {
                        m.point(low)
                            .point(high)
                            .point(velocity)
                            .short(count as u16)
                            .byte(to_int(colour) as u8);
                    });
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
    write: impl FnOnce(&mut Writer<'_>),
) {
    if world.shared.clients.any_listener() {
        let (dimensions, event) = (to_int(vm.load(world.globals.dimension_send)), event(world));
        world.with_message(write, |world, message| {
            world.multicast(vm, (audience, dimensions), false, message, event.as_ref());
        });
    }
}

fn temporary(
    vm: &Vm,
    world: &mut World,
    audience: Audience,
    kind: u8,
    write: impl FnOnce(&mut Writer<'_>),
) {
    show(vm, world, audience, |_| None, |message| write(message.byte(svc::TEMP_ENTITY).byte(kind)));
}

fn signed_bytes(vector: Vec3) -> [u8; 3] {
    vector.to_array().map(|part| part as i8 as u8)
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
    show(
        vm,
        world,
        Audience::Pvs(origin),
        |_| Some(event),
        |message| {
            message
                .byte(svc::PARTICLE)
                .point(origin)
                .bytes(&signed_bytes(direction * 16.0))
                .bytes(&[count, colour]);
        },
    );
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
    show(vm, world, Audience::Phs(start), event, |message| {
        message.byte(svc::TRAIL_PARTICLES).entity(owner).short(effect).point(start).point(end);
    });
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
    show(vm, world, Audience::Phs(origin), event, |message| {
        if count == 1 && velocity == Vec3::ZERO {
            message.byte(svc::ONE_POINT_PARTICLE).short(effect).point(origin);
        } else {
            message
                .byte(svc::POINT_PARTICLES)
                .short(effect)
                .point(origin)
                .point(velocity)
                .short(count);
        }
    });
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
    let model = if name.is_empty() { 0 } else { world.models.names.add(name)?.get() };
    let [first, frames, rate] = [first, frames, rate].map(to_int);
    show(
        vm,
        world,
        Audience::Pvs(at),
        |_| None,
        |message| {
            if model > 255 || first > 255 {
                message.byte(svc::WIDE_SPRITE).point(at).short(model).short(first as u16)
            } else {
                message.byte(svc::SPRITE).point(at).bytes(&[model as u8, first as u8])
            }
            .bytes(&[frames as u8, rate as u8]);
        },
    );
    Ok(())
}

fn te_gunshot(vm: &mut Vm, world: &mut World, at: Vec3, count: Option<f32>) {
    let (kind, count) = match count {
        Some(count) => (te::COUNTED_GUNSHOT, Some(to_int(count) as u8)),
        None => (te::GUNSHOT, None),
    };
    temporary(vm, world, Audience::Phs(at), kind, |m| _ = m.bytes(count.as_slice()).point(at));
}

fn te_bloodqw(vm: &mut Vm, world: &mut World, at: Vec3, count: Option<f32>) {
    let count = count.map_or(1, to_int) as u8;
    temporary(vm, world, Audience::Phs(at), te::BLOOD, |m| _ = m.byte(count).point(at));
}

/// QuakeWorld's blood has no direction, and comes in twenties.
fn te_blood(vm: &mut Vm, world: &mut World, at: Vec3, _direction: Vec3, drops: f32) {
    let count = match to_int(drops) {
        1..10 => 1,
        drops => drops.wrapping_add(10) / 20,
    };
    temporary(vm, world, Audience::Pvs(at), te::BLOOD, |m| _ = m.byte(count as u8).point(at));
}

fn te_bloodshower(vm: &mut Vm, world: &mut World, low: Vec3, high: Vec3, speed: f32, count: f32) {
    temporary(vm, world, Audience::Pvs(low.midpoint(high)), te::BLOOD_SHOWER, |m| {
        m.point(low).point(high).coord(speed).short(count as u16);
    });
}

fn te_explosion(vm: &mut Vm, world: &mut World, at: Vec3) {
    let kind =
        if world.compat.explosion_has_sprite { te::EXPLOSION_WITH_SPRITE } else { te::EXPLOSION };
    temporary(vm, world, Audience::Phs(at), kind, |m| _ = m.point(at));
}

fn te_explosion2(vm: &mut Vm, world: &mut World, at: Vec3, first_colour: f32, colours: f32) {
    let first = first_colour as u8;
    temporary(vm, world, Audience::Phs(at), te::PALETTE_EXPLOSION, |m| {
        m.point(at).bytes(&[first, (colours as u8).min(255 - first)]);
    });
}

fn te_explosionrgb(vm: &mut Vm, world: &mut World, at: Vec3, colour: Vec3) {
    temporary(vm, world, Audience::Pvs(at), te::COLOURED_EXPLOSION, |m| {
        m.point(at).bytes(&colour_bytes(colour));
    });
}

/// The rest are the count, the colour, whether they fall, and how far their velocities vary.
fn te_particlecube(vm: &mut Vm, world: &mut World, low: Vec3, high: Vec3, velocity: Vec3, _: Rest) {
    let [count, colour, falls, jitter] = [3, 4, 5, 6].map(|index| vm.argument::<f32>(index));
    if count >= 1.0 {
        temporary(vm, world, Audience::Pvs(low.midpoint(high)), te::CUBE, |m| {
            m.point(low).point(high).point(velocity).short(count as u16);
            m.bytes(&[colour as u8, (to_int(falls) != 0).into()]).coord(jitter);
        });
    }
}

fn te_spark(vm: &mut Vm, world: &mut World, at: Vec3, velocity: Vec3, count: f32) {
    if count >= 1.0 {
        temporary(vm, world, Audience::Pvs(at), te::SPARK, |m| {
            m.point(at).bytes(&signed_bytes(velocity)).byte(count as u8);
        });
    }
}

fn te_customflash(
    vm: &mut Vm,
    world: &mut World,
    at: Vec3,
    radius: f32,
    seconds: f32,
    colour: Vec3,
) {
    if radius > 0.0 && seconds >= 1.0 / 256.0 {
        let (radius, life) = (((radius / 8.0 - 1.0) as u8).max(1), (seconds * 256.0 - 1.0) as u8);
        temporary(vm, world, Audience::Pvs(at), te::FLASH, |m| {
            m.point(at).bytes(&[radius, life]).bytes(&colour_bytes(colour));
        });
    }
}

fn te_flamejet(vm: &mut Vm, world: &mut World, at: Vec3, velocity: Vec3, count: f32) {
    temporary(vm, world, Audience::Phs(at), te::FLAME_JET, |m| {
        m.point(at).point(velocity).byte(count as u8);
    });
}

fn te_muzzleflash(vm: &mut Vm, world: &mut World, entity: Entity) {
    const EF_MUZZLEFLASH: i32 = 2;
    if !world.compat.muzzle_flash_is_effect {
        let audience = Audience::Phs(vm.get(entity, world.fields.origin));
        show(vm, world, audience, |_| None, |m| _ = m.byte(svc::MUZZLE_FLASH).entity(entity));
    } else {
        let effects = to_int(vm.get(entity, world.fields.effects)) | EF_MUZZLEFLASH;
        vm.set(entity, world.fields.effects, effects as f32);
    }
}
