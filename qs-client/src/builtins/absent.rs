//! Builtins for what a client may well be without. Each answers as FTE's does then.

use glam::Vec3;
use qs_server::Builtins;
use quakec_vm::{Machine, Rest, Str};

/// By what they would need. Those that give a handle, a count or a text give none.
const WITHOUT: [(&str, &[(u32, &str)]); 5] = [
    (
        "a video player",
        &[
            (487, "gecko_create"),
            (488, "gecko_destroy"),
            (489, "gecko_navigate"),
            (490, "gecko_keyevent"),
            (491, "gecko_mousemove"),
            (492, "gecko_resize"),
            (493, "gecko_get_texture_extent"),
            (0, "gecko_getproperty"),
            (0, "cin_open"),
            (0, "cin_close"),
            (0, "cin_getstate"),
            (0, "cin_setstate"),
            (0, "cin_restart"),
        ],
    ),
    (
        "a list of servers",
        &[
            (611, "gethostcachevalue"),
            (612, "gethostcachestring"),
            (615, "resethostcachemasks"),
            (616, "sethostcachemaskstring"),
            (617, "sethostcachemasknumber"),
            (618, "resorthostcache"),
            (619, "sethostcachesort"),
            (620, "refreshhostcache"),
            (621, "gethostcachenumber"),
            (622, "gethostcacheindexforkey"),
            (623, "addwantedhostcachekey"),
            (624, "getextresponse"),
        ],
    ),
    ("a list of mods", &[(626, "getgamedirinfo"), (0, "getpackagemanagerinfo")]),
    ("a decoder for pictures", &[(0, "r_readimage")]),
    ("`.loc` files", &[(0, "getlocationname")]),
];

/// They act on a window, a controller or a sound card, and give nothing.
const DEVICES: &[(u32, &str)] = &[
    (0, "setwindowcaption"),
    (0, "clipboard_set"),
    (0, "gp_rumble"),
    (0, "gp_rumbletriggers"),
    (0, "gp_setledcolor"),
    (0, "gp_settriggerfx"),
    (740, "controller_query"),
    (741, "controller_rumble"),
    (742, "controller_rumbletriggers"),
    (351, "SetListener"),
    (0, "setup_reverb"),
    (346, "setsensitivityscaler"),
];

pub(super) fn register(table: &mut Builtins) {
    for (lacking, builtins) in WITHOUT {
        for &(number, name) in builtins {
            table.add(number, name, move |machine: &mut Machine, _: Rest| {
                machine.warn(format_args!("{name}: this client is without {lacking}"));
                Vec3::ZERO
            });
        }
    }
    for &(number, name) in DEVICES {
        table.add(number, name, |_: Rest| ());
    }
    table.add(349, "isdemo", || false).add(350, "isserver", || false);
    table.add(0, "cvars_haveunsaved", || false).add(0, "gp_getlayout", |_: Rest| 0.0_f32);
    table.add(643, "gettouchfinger", |_finger: f32| Vec3::new(0.0, 0.0, -1.0));
    table.add(0, "spriteframe", |model: Str, _frame: f32, _time: f32| model);
}
