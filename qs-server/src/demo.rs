//! A small game that needs no files: creatures in rooms, and a level change.

use qs_assets::Files;

/// The demo's first map.
pub const MAP: &str = "atrium";

pub(crate) const CSPROGS: &[u8] = include_bytes!("../demo/csprogs.dat");

/// Adds the demo's programs, maps and sounds to `files`, over whatever is there. They run
/// on any Quake map.
pub fn add_to(files: &mut Files) {
    files.add_memory([
        ("progs.dat", &include_bytes!("../demo/progs.dat")[..]),
        ("csprogs.dat", CSPROGS),
        ("maps/atrium.bsp", include_bytes!("../demo/maps/atrium.bsp")),
        ("maps/vault.bsp", include_bytes!("../demo/maps/vault.bsp")),
        ("sound/demo/ember.wav", include_bytes!("../demo/sound/demo/ember.wav")),
        ("sound/demo/whistle.wav", include_bytes!("../demo/sound/demo/whistle.wav")),
    ]);
}

/// The demo's files alone.
pub fn files() -> Files {
    let mut files = Files::new();
    add_to(&mut files);
    files
}
