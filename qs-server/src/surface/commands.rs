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
    /// They start, end, save and list levels, and show the game's files.
    ServerCommand {
        ChangeLevel = "changelevel" | "gamemap";
        Dir = "dir" | "ls";
        Drain = "sv_drain";
        FsRestart = "fs_restart" | "fs_rescan";
        Load = "load" | "loadgame";
        Map = "map" | "devmap" | "spmap" | "spdevmap";
        MapRestart = "map_restart";
        Maps = "maps" | "maplist" | "listmaps";
        Path = "path";
        Quit = "quit" | "killserver";
        Save = "save" | "savegame";
        StuffCmds = "stuffcmds";
        Version = "version";
        Which = "which" | "flocate";
    }
}

dispatched! {
    /// They need a running level.
    LevelCommand {
        ClientKick = "clientkick";
        Edict = "edict";
        Edicts = "edicts";
        Give = "give";
        God = "god";
        Kick = "kick";
        LightStyle = "sv_lightstyle";
        NoClip = "noclip";
        Poke = "poke_ssqc";
        Precaches = "precaches";
        Rename = "renameclient";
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

dispatched! {
    /// They guard, list and record a public server. A game may use their names for its own.
    HostCommand {
        AddIp = "addip";
        Ban = "ban" | "banname";
        BanList = "banlist";
        Cancel = "cancel" | "mvdcancel" | "sv_democancel";
        Cripple = "cripple";
        Cuff = "cuff";
        DemoList = "demolist" | "mvdlist" | "sv_demolist";
        EasyRecord = "easyrecord" | "sv_demoeasyrecord";
        FloodProt = "floodprot";
        Heartbeat = "heartbeat";
        ListIp = "listip";
        Mute = "mute";
        Record = "record" | "mvdrecord" | "sv_demorecord";
        RemoveDemo = "rmdemo" | "sv_demoremove";
        RemoveIp = "removeip";
        SetMaster = "setmaster";
        StealthMute = "stealthmute";
        Stop = "stop" | "mvdstop" | "sv_demostop";
        Unban = "unban";
        WriteIp = "writeip";
    }
}

pub(super) const SETS: &[Row] =
    &[ConfigCommand::ROW, ServerCommand::ROW, LevelCommand::ROW, HostCommand::ROW];

/// Whether no alias or variable can hide one of these commands. A game for FTE may use the others'
/// names for its own.
pub(crate) fn is_reserved_command(name: &[u8]) -> bool {
    !matches!(
        name,
        b"reset"
            | b"unalias"
            | b"unset"
            | b"edict"
            | b"edicts"
            | b"route_reload"
            | b"sv_cmd"
            | b"give"
            | b"god"
            | b"noclip"
            | b"poke_ssqc"
            | b"dir"
            | b"ls"
            | b"path"
            | b"version"
            | b"which"
            | b"flocate"
    )
}

/// Whether a command goes through a whole level, or reads files.
pub(crate) fn is_slow_command(name: &[u8]) -> bool {
    use {LevelCommand::*, ServerCommand::*};
    matches!(
        ServerCommand::named(name),
        Some(ChangeLevel | Dir | FsRestart | Map | MapRestart | Maps)
    ) || matches!(LevelCommand::named(name), Some(Edicts | Precaches | Status))
        || matches!(
            HostCommand::named(name),
            Some(
                HostCommand::DemoList
                    | HostCommand::EasyRecord
                    | HostCommand::Record
                    | HostCommand::WriteIp
            )
        )
}

pub(super) const ROWS: &[Row] = rows! {
    Meaningless "bind unbind unbindall": "only a client has keys";
    Meaningless "connect disconnect reconnect": "only a client joins a game";
    Meaningless "playdemo startdemos timedemo": "only a client shows demos";
    Meaningless "screenshot toggleconsole togglemenu vid_restart": "only a client has a screen";
    Meaningless "download": "only a client downloads";
    Meaningless "flush fs_flush hunkprint sv_meminfo mod_memlist worker_status worker_test net_ice_show sys_select_timeout sv_speedcheck sv_enableprofile sv_downloadchunksperframe": "it tunes or shows the way in which FTE does its work";

    Unsupported "fs_changegame fs_changemod gamedir sv_gamedir": "the game's folders are chosen as the server starts";
    Unsupported "fs_hash fs_showmanifest check_maps version_modelformats skel_info mod_showent sv_saveentfile": "`qs-cli inspect` and `qs-cli check` tell of a game's files";
    Unsupported "extensionlist_ssqc pr_dumpplatform": "the manual lists the extensions and declares the builtins";
    Unsupported "find macrolist showalias cvarwatch": "`apropos`, `cvarlist` and `aliaslist` tell of the console";
    Unsupported "set_tp cvar_purgedefaults resetcfg cfg_reset cfg_load cfg_save cfg_save_ifmodified saveconfig": "qs writes no configs of its own";
    Unsupported "restrict aliaslevel": "the console has no levels of access";
    Unsupported "sv_progtype sv_progsname download_map_url": "it is MVDSV's; `sv_progs` names the program";
    Unsupported "com_reloadfilter": "qs filters no words";
    Unsupported "pin_add pin_delete pin_reload pin_save": "`sv_motd1` to `sv_motd4` are the only greeting";
    Unsupported "setpass adduser rankadd rankfind ranklist rankrconlevel rankrefresh rankremove ranktopten": "qs has no accounts or ranks";
    Unsupported "snap snapall": "clients are not asked for screenshots";
    Unsupported "logfile logplayers logrcon fraglogfile identify ipdump ipmerge": "qs logs only to its standard streams";
    Unsupported "sv_addport openroute": "`serve` chooses where it listens as it starts";
    Unsupported "rmdemonum sv_demonumremove": "`rmdemo` removes a demo by its name";
    Unsupported "sv_demoinfo sv_demoinfoadd sv_demoinforemove": "a demo has no text file beside it";
    Unsupported "qtvreverse": "a QTV proxy calls the server, and is not called";
    Unsupported "sendcvar net_stats sv_areastats": "qs lacks these of DarkPlaces' commands";
    Unsupported "savegame_legacy unsavegame": "qs writes only its own saved games, and deletes none";
    Unsupported "serverinfoblob": "`serverinfo` takes only text from the console";
    Unsupported "sv_impulse sv_settimer": "qs lacks FTE's aids for testing a level";
    Unsupported "breakpoint watchpoint watchpoint_ssqc": "qs has no debugger";
    Unsupported "coredump_ssqc profile_ssqc": "`edicts` and `qs-cli profile` do their work";
    Unsupported "compile decompile applycompile": "qs has no compiler";
    Unsupported "pkg plug_list plug_load plug_close plug_closeall": "qs loads no plug-ins or packages";
    Unsupported "skel_generateragdoll": "qs has no rigid bodies";
    Unsupported "sqlstatus sqlkill sqlkillall": "qs has no SQL";
    Unsupported "ssv ssv_all mapcluster": "qs has no sub-servers";
    Unsupported "crypto_keygen crypto_reload crypto_keys crypto_hostkeys crypto_hostkey_clear": "qs has no d0_blind_id";
    Unsupported "prvm_edict prvm_edicts prvm_edictcount prvm_edictget prvm_edictset prvm_fields prvm_global prvm_globals prvm_globalget prvm_globalset prvm_profile prvm_childprofile prvm_callprofile prvm_printfunction": "`edict`, `edicts`, `poke_ssqc` and `qs-cli profile` do their work";
    Unsupported "mapedit mod_terrain_reload mod_terrain_save": "qs edits no maps";
};
