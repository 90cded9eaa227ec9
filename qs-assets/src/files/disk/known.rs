//! The kinds of game that are recognised by their folders when there is no manifest.

use super::folder::Folder;
use super::manifest::{self, Parsed};
use crate::files::source::Contents;

/// What a game written for DarkPlaces counts on: its console, the variables that its configs set by
/// bare name, its defaults before any `server.cfg`, and frames of `sys_ticrate`.
const DARKPLACES: &str = "
basegame data
-set dpcompat_set 1; set dpcompat_console 1; set com_parseutf8 0; set sv_bigcoords 1
-set sys_ticrate 0.0138889; set sv_jumpvelocity 270; set sv_maxairspeed 30; set sv_doublejump 0
-set sv_airaccel_qw 1; set sv_airaccel_sideways_friction 0; set sv_airstopaccelerate 0
-set sv_airstrafeaccelerate 0; set sv_maxairstrafespeed 0; set sv_aircontrol 0
-set sv_warsowbunny_turnaccel 0; set sv_warsowbunny_accel 0.1585
-set sv_warsowbunny_topspeed 925; set sv_warsowbunny_backtosideratio 0.8
-exec default.cfg
+sv_mintic $sys_ticrate; sv_maxtic $sys_ticrate
";

/// The rules of play that DarkPlaces has on, and FTE off.
const DARKPLACES_RULES: &str = "
set sv_gameplayfix_blowupfallenzombies 1; set sv_gameplayfix_findradiusdistancetobox 1
set sv_gameplayfix_setmodelrealbox 1; set sv_gameplayfix_noairborncorpse 1
set sv_gameplayfix_grenadebouncedownslopes 1
";

/// A folder, what it holds in a game of that kind, and the manifest and rules of such a game.
const KINDS: [(&str, &[&str], &str, &str); 3] = [
    ("id1", &["*"], "game quake", ""),
    ("lq1", &["*"], "game librequake\nbasegame lq1", ""),
    ("data", &["*.pk3", "*.pk3dir", "default.cfg"], DARKPLACES, DARKPLACES_RULES),
];

/// The manifest of the first kind that fits. `open` gives a folder of the base folder, if it exists.
pub(super) fn manifest(open: impl Fn(&str) -> Option<Folder>) -> Parsed {
    let holds = |folder: &Folder, sign: &str| !folder.list(sign.as_bytes()).is_empty();
    let kind = KINDS.iter().find(|(folder, signs, ..)| {
        open(folder).is_some_and(|folder| signs.iter().any(|sign| holds(&folder, sign)))
    });
    let Some(&(.., text, rules)) = kind else { return Parsed::default() };
    let mut parsed = manifest::parse(text.as_bytes());
    parsed.manifest.engine_defaults = rules;
    parsed
}
