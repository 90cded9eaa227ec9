//! Sounds, particles and temporary entities, which are only noted.

use bstr::ByteSlice;
use glam::Vec3;
use qs_server::{Builtins, World};
use quakec_vm::{Entity, Rest, Result, Str, to_int};

use super::check_numbers;
use crate::host::{Host, Vm, host, string};
use crate::screen::{Sound, cut, note};

/// Each starts an effect at the place that it is given first.
const PLACED: &[(u32, &str)] = &[
    (48, "particle"),
    (215, "particle2"),
    (216, "particle3"),
    (217, "particle4"),
    (219, "te_lightningblood"),
    (239, "te_bloodqw"),
    (404, "effect"),
    (405, "te_blood"),
    (406, "te_bloodshower"),
    (407, "te_explosionrgb"),
    (408, "te_particlecube"),
    (409, "te_particlerain"),
    (410, "te_particlesnow"),
    (411, "te_spark"),
    (412, "te_gunshotquad"),
    (413, "te_spikequad"),
    (414, "te_superspikequad"),
    (415, "te_explosionquad"),
    (416, "te_smallflash"),
    (417, "te_customflash"),
    (418, "te_gunshot"),
    (419, "te_spike"),
    (420, "te_superspike"),
    (421, "te_explosion"),
    (422, "te_tarexplosion"),
    (423, "te_wizspike"),
    (424, "te_knightspike"),
    (425, "te_lavasplash"),
    (426, "te_teleport"),
    (427, "te_explosion2"),
    (433, "te_plasmaburn"),
    (457, "te_flamejet"),
];
const BEAMS: [(u32, &str); 4] =
    [(428, "te_lightning1"), (429, "te_lightning2"), (430, "te_lightning3"), (431, "te_beam")];
/// How long every sound is taken to be.
const SOUND_SECONDS: f32 = 1.0;

pub(super) fn register(table: &mut Builtins) {
    for &(number, name) in PLACED {
        table.add(number, name, move |vm: &mut Vm, world: &mut World, at: Vec3, _: Rest| {
            check_numbers(vm, name, &[at]);
            note(&mut host(world).drawing.effects, || name.into());
        });
    }
    for (number, name) in BEAMS {
        table.add(number, name, move |vm: &mut Vm, world: &mut World, _: Entity, from, to| {
            check_numbers(vm, name, &[from, to]);
            note(&mut host(world).drawing.effects, || name.into());
        });
    }
    table.add(335, "particleeffectnum", |vm: &mut Vm, world: &mut World, name: Str| {
        let Host { state, level, .. } = host(world);
        vm.spend(state.particles.len());
        number_of(&state.particles, &mut level.effects, vm.text(name), "particle effects")
    });
    table.add(374, "particleeffectquery", |vm: &mut Vm, world: &mut World, number, body: f32| {
        let name = effect_name(host(world), number).filter(|_| body == 0.0);
        string(vm, name.unwrap_or_default())
    });
    table.add(
        337,
        "pointparticles",
        |vm: &mut Vm, world: &mut World, number, at: Vec3, _: Rest| {
            particles(vm, world, "pointparticles", number, &[at]);
        },
    );
    // The two engines take the entity and the effect in opposite orders.
    table.add(
        336,
        "trailparticles",
        |vm: &mut Vm, world: &mut World, one: f32, other: f32, from, to, _: Rest| {
            let number = if host(world).level.is_darkplaces || one.is_subnormal() || one == 0.0 {
                other
            } else {
                one
            };
            particles(vm, world, "trailparticles", number, &[from, to]);
        },
    );
    table.add(
        502,
        "boxparticles",
        |vm: &mut Vm, world: &mut World, number, _: Entity, from, to, _: Rest| {
            particles(vm, world, "boxparticles", number, &[from, to]);
        },
    );

    table.add(
        8,
        "sound",
        |vm: &mut Vm, world: &mut World, _: Entity, _channel: f32, name, volume, _: Rest| {
            play(vm, world, name, volume);
        },
    );
    table.add(0, "soundupdate", |_: Rest| false).add(0, "stopsound", |_: Entity, _channel: f32| ());
    table.add(
        177,
        "localsound",
        |vm: &mut Vm, world: &mut World, name, _: Option<f32>, volume: Option<f32>| {
            play(vm, world, name, volume.unwrap_or(1.0));
            true
        },
    );
    for (number, builtin) in [(74, "ambientsound"), (483, "pointsound")] {
        table.add(
            number,
            builtin,
            move |vm: &mut Vm, world: &mut World, at, name, volume, _: Rest| {
                check_numbers(vm, builtin, &[at]);
                play(vm, world, name, volume);
            },
        );
    }
    table.add(19, "precache_sound", |vm: &mut Vm, world: &mut World, name: Str| {
        host(world).level.sounds.add(vm.text(name), "sounds").map(|_| name)
    });
    table.alias(76, "precache_sound2", "precache_sound");
    table.add(0, "getsoundindex", |vm: &mut Vm, world: &mut World, name: Str, _: Rest| {
        let Host { state, level, .. } = host(world);
        vm.spend(state.sounds.len());
        number_of(&state.sounds, &mut level.sounds, vm.text(name), "sounds")
    });
    table.add(0, "soundnameforindex", |vm: &mut Vm, world: &mut World, number: f32| {
        let Host { state, level, .. } = host(world);
        string(vm, name_of(&state.sounds, &level.sounds, number).unwrap_or_default())
    });
    // Nothing is ever heard, so nothing is playing.
    table.add(533, "getsoundtime", |_: Entity, _channel: f32| -1.0_f32);
    table.add(0, "getchannellevel", |_: Entity, _channel: f32| -1.0_f32);
    table.add(534, "soundlength", |vm: &mut Vm, world: &mut World, name: Str| {
        vm.spend(4096);
        world.files().find_sound(vm.text(name)).map(|_| SOUND_SECONDS)
    });
}

type Listed = std::collections::BTreeMap<u16, Vec<u8>>;

/// The server's number for a name, or else a negative one of the client's.
fn number_of(
    listed: &Listed,
    own: &mut crate::host::Handles,
    name: &[u8],
    what: &'static str,
) -> Result<f32> {
    match listed.iter().find(|(_, it)| *it == name) {
        _ if name.is_empty() => Ok(0.0),
        Some((&number, _)) => Ok(number.into()),
        None => own.add(name, what).map(|it| -(it as f32)),
    }
}

fn name_of<'a>(listed: &'a Listed, own: &'a crate::host::Handles, number: f32) -> Option<&'a [u8]> {
    match to_int(number) {
        number @ 0.. => listed.get(&number.try_into().ok()?).map(Vec::as_slice),
        number => own.name(number.unsigned_abs() as usize).map(|it| it.as_bytes()),
    }
}

fn effect_name(host: &Host, number: f32) -> Option<&[u8]> {
    name_of(&host.state.particles, &host.level.effects, number)
}

fn particles(vm: &mut Vm, world: &mut World, builtin: &str, number: f32, places: &[Vec3]) {
    check_numbers(vm, builtin, places);
    let host = host(world);
    let name = effect_name(host, number).map(|it| cut(it).to_str_lossy().into());
    note(&mut host.drawing.effects, || name.unwrap_or_else(|| format!("effect {number}")));
}

fn play(vm: &mut Vm, world: &mut World, name: Str, volume: f32) {
    if !volume.is_finite() {
        vm.warn("a sound's volume is not a number");
    }
    vm.spend(16);
    note_sound(host(world), vm.text(name), volume);
}

pub(crate) fn note_sound(host: &mut Host, name: &[u8], volume: f32) {
    note(&mut host.drawing.sounds, || Sound { name: cut(name).to_str_lossy().into(), volume });
}
