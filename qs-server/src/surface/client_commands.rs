//! The commands that a client sends.

use super::Row;

dispatched! {
    /// A mod with `SV_ParseClientCommand` gets them first, and passes them on with `clientcommand`.
    ClientCommand {
        DemoList = "demolist" | "dlist";
        Drop = "drop" | "disconnect";
        Join = "join";
        Kill = "kill";
        Msg = "msg";
        Name = "name";
        Observe = "observe";
        Pause = "pause";
        Rate = "rate";
        Say = "say";
        SayOne = "sayone" | "tell";
        SayTeam = "say_team";
        ServerInfo = "serverinfo";
        SetInfo = "setinfo";
        Status = "status";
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
        SetPos = "setpos";
        SixDegrees = "6dof";
        WallWalk = "spiderpig";
    }
}

dispatched! {
    /// They choose who hears a player's voice, and whom it hears.
    VoiceCommand {
        Ignore = "vignore";
        MuteAll = "muteall";
        Target = "voicetarg";
        UnmuteAll = "unmuteall";
    }
}

dispatched! {
    /// DarkPlaces' own.
    DarkPlacesCommand {
        Color = "color";
        Model = "playermodel";
        Ping = "ping";
        Skin = "playerskin";
    }
}

pub(super) const SETS: &[Row] =
    &[ClientCommand::ROW, Cheat::ROW, VoiceCommand::ROW, DarkPlacesCommand::ROW];

pub(super) const ROWS: &[Row] = rows! {
    Implemented "new pext modellist soundlist prespawn spawn begin enablecsqc disablecsqc": "A client signs on with them.";
    Implemented "download nextdl dlsize stopdownload stopdl sv_startdownload": "A client downloads with them.";
    Implemented "pings ptrack": "They ask for the players' pings, and for a spectator to follow a player.";

    Meaningless "rate_burstsize pmodel": "DarkPlaces' client sends it unasked, and gets no answer";

    Unsupported "efpslist snap": "qs keeps no frame rates or screenshots of clients";
    Unsupported "vote ban banip banrem topten": "qs has no votes or ranks, and only its console bans";
    Unsupported "demoinfo dl": "`download demos/NAME` fetches a demo";
    Unsupported "ent_create ent_remove ent_remove_all": "qs lacks these of DarkPlaces' cheats";
    Unsupported "addseat": "a client has one player";
    Unsupported "ssvtransfer ssvsay ssvjoin": "qs has no sub-servers";
};
