//! The builtins that only CSQC has. The rest are the server's own.

mod absent;
mod drawing;
mod entities;
mod input;
mod network;
mod noise;
mod players;
mod scene;
mod view;

use bstr::ByteSlice;
use glam::Vec3;
use qs_server::{Builtins, World};
use quakec_vm::{Machine, Str};

pub(crate) use entities::entity_tokens;
pub(crate) use noise::note_sound;
pub(crate) use view::screen_size;

use crate::host::Vm;

/// Those that a client offers beside a server's.
const EXTENSIONS: &str = "EXT_CSQC EXT_CSQC_1 EXT_CSQC_SHARED DP_CSQC_BINDMAPS DP_CSQC_BOXPARTICLES \
    DP_CSQC_ENTITYWORLDOBJECT DP_CSQC_ENTITYMODELLIGHT DP_CSQC_ENTITYTRANSPARENTSORTING_OFFSET \
    DP_CSQC_MAINVIEW DP_CSQC_MINFPS_QUALITY DP_CSQC_MULTIFRAME_INTERPOLATION \
    DP_CSQC_QUERYRENDERENTITY DP_CSQC_ROTATEMOVES DP_CSQC_V_CALCREFDEF DP_GFX_FONTS \
    DP_GFX_FONTS_FREETYPE FTE_CSQC_BASEFRAME FTE_CSQC_SKELETONOBJECTS";

/// Every builtin that CSQC can call.
pub(crate) fn table(is_darkplaces: bool) -> Builtins {
    with_own(qs_server::client::builtins(is_darkplaces))
}

/// Whether the client has a builtin of its own by this name.
pub(crate) fn is_own(name: &str) -> bool {
    with_own(Builtins::new()).named(name).is_some()
}

fn with_own(mut table: Builtins) -> Builtins {
    absent::register(&mut table);
    drawing::register(&mut table);
    entities::register(&mut table);
    input::register(&mut table);
    network::register(&mut table);
    noise::register(&mut table);
    players::register(&mut table);
    scene::register(&mut table);
    view::register(&mut table);
    table.add(99, "checkextension", |vm: &mut Vm, world: &mut World, name: Str| {
        let name = vm.text(name).as_bytes();
        EXTENSIONS.split(' ').any(|it| name.eq_ignore_ascii_case(it.as_bytes()))
            || world.has_extension(vm, name)
    });
    table
}

/// Warns unless every number is finite.
fn check_numbers(machine: &mut Machine, builtin: &str, vectors: &[Vec3]) {
    if !vectors.iter().all(|it| it.is_finite()) {
        machine.warn(format_args!("{builtin} was given a place or a size that is not a number"));
    }
}
