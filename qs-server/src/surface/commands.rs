//! The console's commands. Their names are in lower case.

use super::Row;

dispatched! {
    /// The console's own, for configs.
    ConfigCommand {
        Alias = "alias" | "newalias";
        AliasList = "aliaslist";
        Apropos = "apropos";
        CmdList = "cmdlist";
        CvarList = "cvarlist";
        CvarReset = "cvarreset" | "reset";
        Defer = "defer" | "in";
        Echo = "echo";
        Exec = "exec";
        If = "if";
        Inc = "inc";
        LocalInfo = "localinfo";
        LockDefaults = "cvar_lockdefaults";
        ResetAll = "cvar_resettodefaults_all" | "cvar_resettodefaults_nosaveonly"
            | "cvar_resettodefaults_saveonly";
        ServerInfo = "serverinfo";
        Set = "set" | "seta";
        SetCalc = "set_calc" | "seta_calc";
        SetFl = "setfl";
        Toggle = "toggle";
        Unalias = "unalias";
        Unset = "unset";
        Vstr = "vstr";
        Wait = "wait";
    }
}

dispatched! {
    /// They start, end, save and list levels.
    ServerCommand {
        ChangeLevel = "changelevel" | "gamemap";
        Load = "load" | "loadgame";
        Map = "map" | "devmap" | "spmap" | "spdevmap";
        MapRestart = "map_restart";
        Maps = "maps" | "maplist" | "listmaps";
        Quit = "quit" | "killserver";
        Save = "save" | "savegame";
        StuffCmds = "stuffcmds";
    }
}

dispatched! {
    /// They need a running level.
    LevelCommand {
        ClientKick = "clientkick";
        Edict = "edict";
        Edicts = "edicts";
        Kick = "kick";
        Precaches = "precaches";
        RouteReload = "route_reload";
        Say = "say";
        Status = "status";
        StuffCmd = "stuffcmd";
        Sv = "sv" | "mod";
        SvCmd = "sv_cmd";
        Tell = "tell" | "sayone";
        User = "user";
    }
}

pub(super) const SETS: &[Row] = &[ConfigCommand::ROW, ServerCommand::ROW, LevelCommand::ROW];

/// Whether no alias or variable can hide one of these commands. A game for FTE may use the others'
/// names for its own.
pub(crate) fn is_reserved_command(name: &[u8]) -> bool {
    !matches!(
        name,
        b"reset" | b"unalias" | b"unset" | b"edict" | b"edicts" | b"route_reload" | b"sv_cmd"
    )
}

/// Whether a command goes through a whole level, or reads files.
pub(crate) fn is_slow_command(name: &[u8]) -> bool {
    use {LevelCommand::*, ServerCommand::*};
    matches!(ServerCommand::named(name), Some(ChangeLevel | Map | MapRestart | Maps))
        || matches!(LevelCommand::named(name), Some(Edicts | Precaches | Status))
}

pub(super) const ROWS: &[Row] = rows! {
    Meaningless "bind unbind unbindall": "only a client has keys";
    Meaningless "connect disconnect reconnect": "only a client joins a game";
    Meaningless "playdemo startdemos timedemo": "only a client shows demos";
    Meaningless "screenshot toggleconsole togglemenu vid_restart": "only a client has a screen";

    Unsupported "poke_ssqc": "the console cannot set a program's globals or fields";
    Unsupported "god give noclip": "only a player can cheat, from its own console";
    Unsupported "fs_restart gamedir sv_gamedir": "the game's folders and archives are chosen as the server starts";
    Unsupported "ban banname banlist unban addip removeip listip writeip": "qs keeps no list of bans; `kick` drops a player";
    Unsupported "mute stealthmute cuff cripple renameclient": "qs has no penalty but `kick`";
    Unsupported "floodprot": "the `sv_floodprotect` cvars set these limits";
    Unsupported "snap snapall": "clients are not asked for screenshots";
    Unsupported "fraglogfile": "qs keeps no log of frags";
    Unsupported "heartbeat setmaster": "qs contacts no master server";
    Unsupported "record easyrecord stop cancel mvdrecord mvdstop mvdcancel sv_demorecord sv_demoeasyrecord sv_demostop sv_democancel": "qs writes no demos; `--record` makes a recording of its own kind";
    Unsupported "cfg_save saveconfig": "qs writes no configs";
    Unsupported "savegame_legacy unsavegame": "qs only writes and reads its own saved games";
    Unsupported "serverinfoblob": "`serverinfo` takes only text from the console";
    Unsupported "sv_impulse sv_lightstyle sv_settimer": "qs lacks FTE's aids for testing a level";
    Unsupported "breakpoint watchpoint watchpoint_ssqc": "qs has no debugger";
    Unsupported "coredump_ssqc profile_ssqc": "`edicts` and `qs-cli profile` do their work";
    Unsupported "compile decompile applycompile": "qs has no compiler";
    Unsupported "sqlstatus sqlkill sqlkillall": "qs has no SQL";
    Unsupported "ssv ssv_all mapcluster": "qs has no sub-servers";
    Unsupported "mapedit": "qs edits no maps";
};
