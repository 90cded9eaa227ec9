//! The commands that a client sends.

use super::Row;

dispatched! {
    /// A mod with `SV_ParseClientCommand` gets them first, and passes them on with `clientcommand`.
    ClientCommand {
        Drop = "drop" | "disconnect";
        Kill = "kill";
        Msg = "msg";
        Name = "name";
        Pause = "pause";
        Say = "say";
        SayTeam = "say_team";
        SetInfo = "setinfo";
    }
}

dispatched! {
    /// Likewise, and they need `sv_cheats` or a server with one slot.
    Cheat {
        Fly = "fly";
        Give = "give";
        God = "god";
        NoClip = "noclip";
        NoTarget = "notarget";
    }
}

pub(super) const SETS: &[Row] = &[ClientCommand::ROW, Cheat::ROW];

pub(super) const ROWS: &[Row] = rows! {
    Implemented "new pext modellist soundlist prespawn spawn begin enablecsqc disablecsqc": "A client signs on with them.";
    Implemented "download nextdl dlsize stopdownload stopdl": "A client downloads with them.";
    Implemented "pings ptrack": "They ask for the players' pings, and for a spectator to follow a player.";

    Unsupported "setpos spiderpig 6dof": "qs has only id's cheats";
    Unsupported "join observe": "a client must connect again to play or to watch";
    Unsupported "rate": "only the info key `rate` sets it";
    Unsupported "sayone": "only the operator can speak to one player";
    Unsupported "serverinfo status": "only the operator can list these";
    Unsupported "vote ban banip topten": "qs has no votes, bans or ranks of its own";
    Unsupported "demolist dlist demoinfo dl": "qs writes no demos";
    Unsupported "addseat": "a client has one player";
    Unsupported "voicetarg vignore muteall unmuteall": "qs carries no voice";
    Unsupported "ssvtransfer ssvsay ssvjoin": "qs has no sub-servers";
};
