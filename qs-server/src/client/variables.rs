//! The variables that a client has beside a server's.

use crate::Result;
use crate::console::{DARKPLACES, ENGINE, VarFlags};
use crate::world::Shared;

/// Those that are info keys too, each with its key. DarkPlaces keeps some under other names, which count
/// for less.
pub(super) const INFO_KEYS: [(&str, &str); 15] = [
    ("_cl_name", "name"),
    ("_cl_rate", "rate"),
    ("_cl_playermodel", "model"),
    ("_cl_playerskin", "skin"),
    ("name", "name"),
    ("rate", "rate"),
    ("drate", "drate"),
    ("team", "team"),
    ("skin", "skin"),
    ("model", "model"),
    ("topcolor", "topcolor"),
    ("bottomcolor", "bottomcolor"),
    ("msg", "msg"),
    ("password", "password"),
    ("spectator", "spectator"),
];

/// The rest are those that the client reads, and those that games expect of any.
const DEFAULTS: &str = "name=player rate=30000 drate=3000000 msg=1 qport=1 \
    cl_forwardspeed=400 cl_backspeed= cl_sidespeed=400 cl_upspeed=400 cl_yawspeed=140 \
    cl_pitchspeed=150 cl_maxfps=77 cl_nocsqc=0 cl_downloads=1 vid_conwidth=640 vid_conheight=480 vid_width=640 \
    vid_height=480 vid_pixelheight=1 fov=90 viewsize=100 sensitivity=10 volume=0.7 chase_active=0 \
    r_drawviewmodel=1 crosshair=1 scr_centertime=2 con_notifytime=3 m_pitch=0.022 m_yaw=0.022";

pub(super) fn define(Shared { console, files, defaults, .. }: &mut Shared) -> Result<()> {
    let vars = &mut console.vars;
    if defaults.is_darkplaces {
        vars.become_darkplaces()?;
        vars.force(DARKPLACES.sv_dedicated, "0")?;
    }
    let unset = INFO_KEYS.into_iter().map(|(name, _)| (name, ""));
    for (name, text) in DEFAULTS.split(' ').filter_map(|it| it.split_once('=')).chain(unset) {
        vars.define(name, text, VarFlags::ENGINE, "")?;
    }
    vars.force(ENGINE.fs_game, files.game())?;
    Ok(vars.force(ENGINE.com_fullgamename, files.manifest().name())?)
}
