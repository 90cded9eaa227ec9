//! Playing sounds.

use glam::Vec3;
use quakec_vm::{Entity, Rest, Str, to_int};

use crate::builtins::Builtins;
use crate::world::{Sound, SoundFlags, Vm, World};

pub(super) fn register(table: &mut Builtins) {
    // These ask about the server's own loudspeaker. Like FTE's dedicated server, it has none.
    table.add(177, "localsound", |_sample: Str, _channel: Option<f32>, _volume: Option<f32>| {});
    table.add(533, "getsoundtime", |_entity: Entity, _channel: f32| 0.0_f32);
    table.add(534, "soundlength", |_sample: Str| 0.0_f32);
    table.add(8, "sound", sound);
    table.add(483, "pointsound", pointsound);
    table.add(0, "stopsound", stopsound);
}

/// After the attenuation may come a speed in percent, flags, and seconds to skip.
fn sound(vm: &mut Vm, world: &mut World, entity: Entity, channel: f32, name: Str, rest: Rest) {
    let [volume, attenuation] = [3, 4].map(|index| vm.argument::<f32>(index));
    let [percent, flags, offset] =
        [5, 6, 7].map(|index| rest.indices().contains(&index).then(|| vm.argument::<f32>(index)));
    let channel = to_int(channel);
    let (channel, flags) = match flags {
        // Its channels below 0 never cut a sound short. They go as signed bytes.
        Some(flags) if world.compat.darkplaces_builtins => {
            (channel.max(-128) & 255, SoundFlags::from_bits_truncate(to_int(flags) as u32 & 3))
        }
        None if world.compat.darkplaces_builtins && channel < 0 => {
            (channel.max(-128) & 255, SoundFlags::empty())
        }
        Some(flags) => (channel.max(0), SoundFlags::from_bits_truncate(to_int(flags) as u32)),
        None if world.compat.channel_has_reliable_bit => (
            channel & 7 | (channel & !15) >> 1,
            if channel & 8 == 0 { SoundFlags::empty() } else { SoundFlags::RELIABLE },
        ),
        None => (channel, SoundFlags::empty()),
    };
    let (Some(volume), Some(channel)) = (loudness(volume), checked_channel(vm, channel)) else {
        return;
    };
    let (pitch, offset) = (speed(percent), offset.unwrap_or(0.0));
    let sound =
        Sound { entity, channel, volume, attenuation, pitch, offset, flags, ..Sound::default() };
    world.start_sound(vm, vm.text(name), world.placed(vm, sound));
}

fn pointsound(
    vm: &mut Vm,
    world: &mut World,
    origin: Vec3,
    name: Str,
    volume: f32,
    attenuation: f32,
    percent: Option<f32>,
) {
    if let Some(volume) = loudness(volume) {
        let sound =
            Sound { origin, volume, attenuation, pitch: speed(percent), ..Sound::default() };
        world.start_sound(vm, vm.text(name), sound);
    }
}

fn stopsound(vm: &mut Vm, world: &mut World, entity: Entity, channel: f32) {
    if let Some(channel) = checked_channel(vm, to_int(channel)) {
        let flags = SoundFlags::RELIABLE;
        let silence = Sound { entity, channel, volume: 1, flags, ..Sound::default() };
        world.send_sound(vm, &world.placed(vm, silence));
    }
}

/// A negative volume plays nothing.
fn loudness(volume: f32) -> Option<u8> {
    u8::try_from(to_int(volume * 255.0).min(255)).ok()
}

fn speed(percent: Option<f32>) -> f32 {
    percent.map_or(0.0, |percent| (f64::from(percent) * 0.01) as f32)
}

fn checked_channel(vm: &mut Vm, channel: i32) -> Option<u8> {
    u8::try_from(channel).map_err(|_| vm.warn(format_args!("there is no channel {channel}"))).ok()
}
