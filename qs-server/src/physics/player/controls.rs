//! The `input_` globals for what goes with a command under `_pext_vrinputs`.

use qs_network::protocol::Controls;
use quakec_vm::{Machine, Value};

/// They are looked up by name, since few games and few clients have them.
#[cold]
pub(super) fn set_controls(machine: &mut Machine, controls: &Controls) {
    number(machine, "input_weapon", controls.weapon);
    number(machine, "input_lightlevel", controls.light_level);
    for (name, device) in ["head", "right", "left"].into_iter().zip(controls.devices) {
        number(machine, &format!("input_{name}_status"), device.status);
        number(machine, &format!("input_{name}_weapon"), device.weapon);
        for (part, vector) in [
            ("origin", device.origin),
            ("angles", device.angles),
            ("velocity", device.velocity),
            ("avelocity", device.avelocity),
        ] {
            store(machine, &format!("input_{name}_{part}"), vector);
        }
    }
}

/// As whichever kind of number the program has declared.
fn number(machine: &mut Machine, name: &str, value: u32) {
    store(machine, name, value as f32);
    store(machine, name, value as i32);
    store(machine, name, value);
    store(machine, name, u64::from(value));
}

fn store<T: Value>(machine: &mut Machine, name: &str, value: T) {
    if let Some(global) = machine.global(name) {
        machine.store(global, value);
    }
}
