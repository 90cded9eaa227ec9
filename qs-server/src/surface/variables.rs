//! The engine's own variables, with the defaults of FTE's dedicated server.

use super::{Row, VarFlags, VarId};

pub(crate) struct Definition {
    pub name: &'static str,
    pub other_name: Option<&'static str>,
    pub default: &'static str,
    pub flags: VarFlags,
    pub description: &'static str,
    pub row: Row,
}

/// Each row is `name | other_name = "default" [FLAGS];` under its description.
macro_rules! engine_vars {
    (@other) => { None };
    (@other $name:ident) => { Some(stringify!($name)) };
    ($type:ident $handles:ident from $first:expr, $where:literal; $(
        #[doc = $description:literal]
        $name:ident $(| $other:ident)? = $default:literal $([$($flag:ident)+])?;
    )*) => {
        /// A handle on each variable. There is one instance.
        #[derive(Debug)]
        #[allow(dead_code, reason = "only games read some of the variables")]
        #[allow(non_snake_case, reason = "they have the names that configs use")]
        pub(crate) struct $type {
            $(#[doc = $description] pub $name: VarId,)*
        }

        /// The handles of the engine's variables, which are the same in every table.
        pub(crate) const $handles: $type = {
            let mut count = $first as u32;
            $type { $($name: { count += 1; VarId(count - 1) },)* }
        };

        pub(crate) const DEFINITIONS: &[Definition] = &[$(Definition {
            name: stringify!($name),
            other_name: engine_vars!(@other $($other)?),
            default: $default,
            flags: VarFlags::empty()$($(.union(VarFlags::$flag))+)?,
            description: $description,
            row: Row::implemented(
                stringify!($name $($other)?),
                concat!($where, $description, " Default: `\"", $default, "\"`."),
            ),
        },)*];
    };
}

pub(super) use engine_vars;

/// Whether the engine itself reads or publishes a variable of this name.
pub(crate) fn is_engine_rule(name: &[u8]) -> bool {
    let mut rules = DEFINITIONS
        .iter()
        .chain(super::darkplaces::DEFINITIONS)
        .filter(|it| it.description != " For the game's own use.");
    rules.any(|it| it.name.as_bytes() == name)
}

engine_vars! {
    EngineVars ENGINE from 0, "";

    /// Whether to report unknown commands and each file that is run.
    cl_warncmd = "1";
    /// Whether colour codes are read from UTF-8 rather than from Quake's characters.
    com_parseutf8 = "1";
    /// Whether to print what only a game's developer needs, and to go on after `error`.
    developer = "0";
    /// Whether quotes, `$` and aliases work as in DarkPlaces.
    dpcompat_console = "0";
    /// Whether the word after the value of `set` is a description.
    dpcompat_set = "0";

    /// The game's title.
    com_fullgamename | fs_gamename = "";
    /// The game folder.
    fs_game | game = "";
    /// The server's name.
    hostname = "unnamed" [SERVERINFO];
    /// The running map.
    mapname | host_mapname = "";
    /// How many players may join.
    maxclients | sv_maxclients = "8" [SERVERINFO];
    /// How many spectators may join.
    maxspectators = "8" [SERVERINFO];
    /// What a player must give to join.
    password = "" [PRIVATE];
    /// Whether players may pause the game.
    pausable = "";
    /// What a remote console must give.
    rcon_password = "" [PRIVATE];
    /// Whether the full version of Quake is installed.
    registered = "0";
    /// What a spectator must give to join.
    spectator_password = "" [PRIVATE];
    /// Whether cheats are allowed, from the next level on.
    sv_cheats = "0" [LATCHED];
    /// Whether `maps/NAME.ent` replaces a map's entities.
    sv_loadentfiles = "1";
    /// A folder in `maps` whose entity files come first.
    sv_loadentfiles_dir = "";
    /// How many entities are set aside for players. Empty: players and spectators, 32 to 255.
    sv_playerslots | maxplayers = "";
    /// Whether a player who says too much is silenced for a while.
    sv_floodprotect = "1";
    /// The seconds in which `sv_floodprotect_messages` are allowed.
    sv_floodprotect_interval = "4";
    /// How many messages a player may send in `sv_floodprotect_interval`.
    sv_floodprotect_messages = "4";
    /// The seconds for which a player is silenced.
    sv_floodprotect_silencetime = "10";
    /// Whether `kill` counts as a message.
    sv_floodprotect_suicide = "1";
    /// The most bytes that a player may put in its info.
    sv_userinfo_bytelimit = "8192";
    /// The most keys that a player may put in its info.
    sv_userinfo_keylimit = "128";
    /// The UDP port.
    sv_port = "27500";
    /// With 1, masters are told of the server. Below 0 it answers no browser, and lets nobody in (in a game for DarkPlaces, below -1).
    sv_public = "0";
    /// The system that games should assume. For the game's own use.
    sys_platform = "Linux";

    /// Whether players play together against the monsters.
    coop = "" [SERVERINFO];
    /// The deathmatch rules, or 0 for none.
    deathmatch = "1" [SERVERINFO];
    /// The score that ends a level.
    fraglimit = "" [SERVERINFO];
    /// For the game's own use.
    gamecfg = "0";
    /// Whether a deathmatch level's exit is barred. For the game's own use.
    noexit = "0";
    /// Whether the game should leave its monsters out. For the game's own use.
    nomonsters = "0";
    /// Whether a level is followed by itself.
    samelevel = "" [SERVERINFO];
    /// For the game's own use.
    saved1 = "0" [ARCHIVE];
    /// For the game's own use.
    saved2 = "0" [ARCHIVE];
    /// For the game's own use.
    saved3 = "0" [ARCHIVE];
    /// For the game's own use.
    saved4 = "0" [ARCHIVE];
    /// For the game's own use.
    savedgamecfg = "0" [ARCHIVE];
    /// For the game's own use.
    scratch1 = "0";
    /// For the game's own use.
    scratch2 = "0";
    /// For the game's own use.
    scratch3 = "0";
    /// For the game's own use.
    scratch4 = "0";
    /// The difficulty, 0 to 3.
    skill = "" [SERVERINFO];
    /// For the game's own use.
    spawn = "" [SERVERINFO];
    /// The team rules, or 0 for none.
    teamplay = "" [SERVERINFO];
    /// For the game's own use.
    temp1 = "0" [ARCHIVE];
    /// The minutes after which a level ends.
    timelimit = "" [SERVERINFO];

    /// How fast game time runs.
    sv_gamespeed | slowmo = "1";
    /// How many frames of `sv_maxtic` may run to catch up with the clock.
    sv_limittics = "3";
    /// The longest physics frame, in seconds.
    sv_maxtic = "0.1";
    /// The shortest physics frame, in seconds.
    sv_mintic = "0.013";

    /// Whether clients may download the game's maps, models, sounds and CSQC.
    allow_download = "1";
    /// Whether they may download what is in `pak0.pak` and its like.
    allow_download_copyrighted = "0";
    /// The most bytes a second that a client is sent while it downloads. 0: no limit.
    sv_maxdrate = "500000";
    /// The most bytes a second that a client is sent. 0: no limit.
    sv_maxrate = "50000";
    /// The seconds of silence after which a client is dropped.
    timeout = "65";

    /// Whether messages hold 32-bit coordinates and 16-bit angles. Empty: if the map reaches past 4,096.
    sv_bigcoords = "1";
    /// When to work out the PHS: 0 never, 1 always, 2 unless it is large or there is one player.
    sv_calcphs = "2" [LATCHED];
    /// The file that holds the client's program.
    sv_csqc_progname | csqc_progname = "csprogs.dat";
    /// Whether entities are sent without regard to the PVS.
    sv_nopvs = "0";
    /// Whether sounds are held to the PHS.
    sv_phs = "1";
    /// Whether sounds are sent reliably.
    sv_reliable_sound = "0";

    /// Whether reading an unknown variable creates it.
    pr_autocreatecvars = "1";
    /// How far `droptofloor` looks for a floor.
    pr_droptofloorunits = "256";
    /// The most entities that a level may have.
    pr_maxedicts | max_edicts = "131072" [LATCHED];
    /// Whether the game's `SV_PlayerPhysics` is ignored.
    pr_no_playerphysics = "0" [LATCHED];
    /// The cosine of the widest angle at which `aim` helps. Above 1 it never does.
    sv_aim = "2";
    /// The file that holds the game's program. Empty: `progs.dat` or `qwprogs.dat`.
    sv_progs | progs = "" [ARCHIVE SERVERINFO];
    /// Whether `findradius` finds entities that are not solid.
    sv_gameplayfix_blowupfallenzombies = "0";
    /// Whether `droptofloor` tries again with a line when the box starts in solid.
    sv_gameplayfix_droptofloorstartsolid = "0";
    /// Whether `findradius` measures to an entity's box rather than its centre.
    sv_gameplayfix_findradiusdistancetobox = "0";
    /// Whether a trace that starts in solid reports where it would have stopped.
    sv_gameplayfix_honest_tracelines = "1";
    /// Whether `setmodel` gives a model its real size rather than a cube of 32 units.
    sv_gameplayfix_setmodelrealbox = "0";
    /// Whether `setmodel` sets the size in QuakeWorld games too.
    sv_gameplayfix_setmodelsize_qw = "0";

    /// Whether an entity at rest stops touching what it rests on.
    dpcompat_noretouchground = "0";
    /// Whether a box is traced through the map's hull of the nearest fixed size.
    sv_compatiblehulls = "1";
    /// Which way a positive pitch turns a mesh: -1 is up, as in Quake, and 1 is down.
    r_meshpitch = "-1";
    /// Which way a positive roll turns a mesh: 1 or -1.
    r_meshroll = "1";
    /// Whether a bouncing entity's speed is measured against the slope that it hit.
    sv_gameplayfix_grenadebouncedownslopes = "0";
    /// Whether an entity may think more than once in a frame.
    sv_gameplayfix_multiplethinks | sv_gameplayfix_multiplethinksperframe = "1";
    /// Whether an entity falls when what it rests on is removed.
    sv_gameplayfix_noairborncorpse = "0";
    /// Whether entities that are not solid are linked for collision.
    sv_gameplayfix_nolinknonsolid = "1";
    /// Whether a player's thinks wait until it has been put in the level.
    sv_gameplayfix_spawnbeforethinks = "0";
    /// Whether walking entities step down stairs rather than fall.
    sv_gameplayfix_stepdown = "0";
    /// Whether an entity that is inside another cannot move.
    sv_gameplayfix_trappedwithin = "0";
    /// The downward acceleration.
    sv_gravity = "800";
    /// The top speed of any entity.
    sv_maxvelocity = "10000";
    /// The sound of a monster landing.
    sv_sound_land = "demon/dland2.wav";
    /// The sound of entering or leaving water.
    sv_sound_watersplash = "misc/h2ohit1.wav";

    /// How far a body leans, in quarters, when it moves sideways.
    cl_rollangle = "2.0";
    /// The sideways speed at which a body leans furthest.
    cl_rollspeed = "200";
    /// The furthest that a player may look down. Empty: 80.
    maxpitch | sv_maxpitch = "" [SERVERINFO];
    /// The furthest that a player may look up. Empty: -70.
    minpitch | sv_minpitch = "" [SERVERINFO];
    /// Whether a player in the air can climb steps.
    pm_airstep | sv_jumpstep = "" [SERVERINFO];
    /// Whether a held jump button jumps again on landing.
    pm_autobunny = "" [SERVERINFO];
    /// Whether friction applies in the frame of a jump.
    pm_bunnyfriction = "" [SERVERINFO];
    /// The most speed that turning in the air can give, as a multiple of the top speed.
    pm_bunnyspeedcap = "" [SERVERINFO];
    /// By how much friction is multiplied beside a drop. Empty: 2.
    pm_edgefriction | edgefriction = "" [SERVERINFO];
    /// The friction on a flying player. Empty: 4.
    pm_flyfriction = "" [SERVERINFO];
    /// How far a jump makes up for a downward speed, 0 to 1.
    pm_ktjump = "" [SERVERINFO];
    /// Whether a player's position is left unrounded.
    pm_noround = "0";
    /// Whether being on the ground carries over between commands.
    pm_pground = "" [SERVERINFO];
    /// Whether players walk down slopes smoothly.
    pm_slidefix = "" [SERVERINFO];
    /// Whether players slide down slopes slowly, as in NetQuake.
    pm_slidyslopes = "" [SERVERINFO];
    /// Whether players stay on the ground when going down steps.
    pm_stepdown = "" [SERVERINFO];
    /// The tallest step that can be climbed. Empty: 18.
    pm_stepheight | sv_stepheight = "" [SERVERINFO];
    /// Whether players can jump off walls.
    pm_walljump = "" [SERVERINFO];
    /// How fast an idle player sinks. Empty: 60.
    pm_watersinkspeed = "" [SERVERINFO];
    /// A player's acceleration on the ground.
    sv_accelerate = "10";
    /// A player's acceleration in the air.
    sv_airaccelerate = "0.7";
    /// Whether a QuakeWorld player walks whatever its move type.
    sv_brokenmovetypes = "0";
    /// The friction of the ground.
    sv_friction = "4";
    /// A player's top speed.
    sv_maxspeed = "320";
    /// Whether players move as in NetQuake. `auto` decides by the game.
    sv_nqplayerphysics | sv_nomsec = "auto" [ARCHIVE];
    /// How hard players push one another.
    sv_pushplayers = "0";
    /// A spectator's top speed.
    sv_spectatormaxspeed = "500";
    /// The speed below which friction stops a player sooner.
    sv_stopspeed = "100";
    /// The friction of running into a wall.
    sv_wallfriction = "1";
    /// A player's acceleration in water.
    sv_wateraccelerate = "10";
    /// The friction of water.
    sv_waterfriction = "4";

    /// Whether `maps/NAME.vis` replaces a map's visibility.
    mod_external_vis = "1";

    /// The game's version, for server browsers.
    gameversion = "" [SERVERINFO];
    /// For the game's own use.
    gameversion_min = "";
    /// For the game's own use.
    gameversion_max = "";
    /// Whether clients may see through water.
    watervis = "" [SERVERINFO];
    /// Whether clients may draw a skybox with no depth, which can show what is behind the sky.
    allow_skybox = "" [SERVERINFO];
    /// How bright clients may make players' skins, 0 to 1.
    fbskins = "" [SERVERINFO];
    /// Whether clients make a player with a power-up pulse.
    sv_pupglow = "" [SERVERINFO];
    /// Where clients may download the game's archives by HTTP.
    sv_dlurl = "" [SERVERINFO];

    /// Whether the string builtins count the characters of UTF-8, and not bytes.
    utf8_enable = "0";
    /// The language of the re-release's texts, for the console and for a player who names none.
    lang = "";
    /// Whether traces make up for a player's lag: 0 never, 1 or empty with `MOVE_LAGGED`, 2 always.
    sv_antilag = "" [SERVERINFO];
    /// How much of the lag they make up for. Empty: 1.
    sv_antilag_frac = "" [SERVERINFO];
    /// What a spectator gets of the player whom it follows: 1 centerprints, 2 prints, 4 commands.
    sv_specprint = "3";
    /// Whether players hear spectators.
    sv_spectalk = "1";
    /// What a player who has said too much is told.
    sv_floodprotect_sendmessage | floodprotmsg = "";
    /// Whether `button1` follows `+use` in a QuakeWorld game.
    pr_allowbutton1 = "1" [LATCHED];
    /// Whether the game's `SV_ParseClientCommand` is ignored.
    pr_no_parsecommand = "0";
    /// Above 0, a QuakeWorld game's builtins 83 to 103 are MVDSV's. Below 0, the game gets `ChatMessage` and not `UserInfo_Changed` or `localinfoChanged`.
    pr_imitatemvdsv = "0" [LATCHED];
    /// Whether players' voices are passed on.
    sv_voip = "1";
    /// Whether a player hears its own voice.
    sv_voip_echo = "0";
    /// Whether clients that also have this on may send and get long and binary info keys.
    _pext_infoblobs = "0";
    /// Whether clients that also have this on send their weapon, light level, headset and hands.
    _pext_vrinputs = "0";
    /// Whether DarkPlaces' client may join. In a game for DarkPlaces it may.
    sv_listen_dp = "0" [UNSAVED];
    /// Whether a player is sent only the entities that a trace from its eye can reach.
    sv_cullentities_trace = "0";
    /// Whether that holds at least for other players.
    sv_cullplayers_trace = "0";

    /// Whether QuakeWorld's clients may join, FTE's among them.
    sv_listen_qw | sv_listen = "1" [UNSAVED];
    /// Whether NetQuake's clients may join.
    sv_listen_nq = "0" [UNSAVED];
    /// What they are spoken to in: 15, 666 or 999. Empty: the best that each names, or that the level needs.
    sv_protocol_nq = "" [UNSAVED];
    /// The TCP port for WebSockets, read as `serve` starts. Empty: none.
    sv_port_tcp = "" [UNSAVED];
    /// Whether that port is opened.
    net_enable_websockets = "1" [UNSAVED];
    /// The IPv4 address to listen on, unless `-ip` names one. If this and the next are empty, all of both families.
    net_address = "" [UNSAVED];
    /// The same for IPv6.
    net_address_ipv6 = "" [UNSAVED];
    /// Whether a QuakeWorld client must have the server's version of the map.
    sv_mapcheck = "1" [UNSAVED];
    /// With 0, only the addresses that `addip` permits may join.
    filterban = "1" [UNSAVED];
    /// With 1 the remote console takes only signed commands, and with 0 only the plain password.
    sv_crypt_rcon = "" [UNSAVED];
    /// How many seconds a signature's date may be from the server's, up to 1,800.
    sv_timestamplen = "1800" [UNSAVED];
    /// A line that greets each new player.
    sv_motd1 = "" [UNSAVED];
    /// Likewise.
    sv_motd2 = "" [UNSAVED];
    /// Likewise.
    sv_motd3 = "" [UNSAVED];
    /// Likewise.
    sv_motd4 = "" [UNSAVED];

    /// Whether clients may download what is in `maps`, `levelshots` and `overviews`.
    allow_download_maps = "1" [UNSAVED];
    /// Whether clients may download what is in `progs`, `models` and `sprites`.
    allow_download_models = "1" [UNSAVED];
    /// Whether clients may download what is in `sound`.
    allow_download_sounds = "1" [UNSAVED];
    /// Whether clients may download what is in `skins`.
    allow_download_skins = "1" [UNSAVED];
    /// Whether clients may download what is in `textures`.
    allow_download_textures = "1" [UNSAVED];
    /// Whether clients may download what is in `particles`.
    allow_download_particles = "1" [UNSAVED];
    /// Whether clients may download what is in `locs`.
    allow_download_locs = "1" [UNSAVED];
    /// Whether clients may download what is in `wads`, and loose wads.
    allow_download_wads = "1" [UNSAVED];
    /// Whether clients may download what is in no folder.
    allow_download_root = "1" [UNSAVED];
    /// Whether clients may download what is in any other folder.
    allow_download_other = "1" [UNSAVED];
    /// Whether they may download finished demos.
    allow_download_demos = "1" [UNSAVED];
    /// Whether they may download whole archives that hold nothing of the server's own.
    allow_download_packages = "1" [UNSAVED];
    /// Whether they may download a map out of an archive. With 2, out of `pak0.pak` and its like too.
    allow_download_pakmaps = "1" [UNSAVED];
    /// The same for any other file.
    allow_download_pakcontents = "1" [UNSAVED];

    /// The seconds between heartbeats, 30 to 270.
    sv_heartbeat_interval | sv_heartbeatperiod = "110" [UNSAVED];
    /// The version under which a dpmaster lists the server.
    com_protocolversion = "3" [UNSAVED];
    /// Names or addresses of dpmasters, for `sv_public 1`.
    net_master1 | sv_master1 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_master2 | sv_master2 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_master3 | sv_master3 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_master4 | sv_master4 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_master5 | sv_master5 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_master6 | sv_master6 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_master7 | sv_master7 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_master8 | sv_master8 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_masterextra1 | sv_masterextra1 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_masterextra2 | sv_masterextra2 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_masterextra3 | sv_masterextra3 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_masterextra4 | sv_masterextra4 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_masterextra5 | sv_masterextra5 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_masterextra6 | sv_masterextra6 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_masterextra7 | sv_masterextra7 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_masterextra8 | sv_masterextra8 = "" [UNSAVED OPERATORS];
    /// The same for QuakeWorld masters.
    net_qwmaster1 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_qwmaster2 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_qwmaster3 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_qwmaster4 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_qwmaster5 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_qwmaster6 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_qwmaster7 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_qwmaster8 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_qwmasterextra1 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_qwmasterextra2 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_qwmasterextra3 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_qwmasterextra4 = "" [UNSAVED OPERATORS];
    /// Likewise.
    net_qwmasterextra5 = "" [UNSAVED OPERATORS];

    /// How many players make a match, which is then recorded. 0: none is.
    sv_demoAutoRecord = "0" [UNSAVED];
    /// What the name of such a demo starts with.
    sv_demoAutoPrefix = "auto_" [UNSAVED];
    /// What every demo's name starts with.
    sv_demoPrefix = "" [UNSAVED];
    /// What it ends with.
    sv_demoSuffix = "" [UNSAVED];
    /// The folder for demos, in the data folder.
    sv_demoDir = "demos" [UNSAVED];
    /// The most frames a second in a demo or stream.
    sv_demofps = "30" [UNSAVED];
    /// The seconds between the players' pings there.
    sv_demoPings = "10" [UNSAVED];
    /// The size at which a demo ends: in kilobytes, or with `mb` or `gb`. Empty: `sv_demoMaxDirSize`.
    sv_demoMaxSize = "" [UNSAVED OPERATORS];
    /// The size of their folder from which no demo starts. 0: no limit.
    sv_demoMaxDirSize = "100mb" [UNSAVED OPERATORS];
    /// The same for their number.
    sv_demoMaxDirCount = "500" [UNSAVED OPERATORS];
    /// Whether the oldest demos are then removed to make room.
    sv_demoClearOld = "0" [UNSAVED OPERATORS];
    /// The TCP port for QTV, read as `serve` starts. Empty: none.
    qtv_streamport = "" [UNSAVED];
    /// What a QTV viewer must give. Empty: only this machine may watch. `none`: anybody may.
    qtv_password = "" [PRIVATE];
    /// How many may watch. Empty: 64.
    qtv_maxstreams = "" [UNSAVED];
}

pub(super) const ROWS: &[Row] = rows! {
    Implemented "sv_readonlyworld": "Whether the world entity is read-only once the map has spawned. The first level makes it, as 1.";
    Implemented "pr_ext_dp_qc_getsurface": "With 0, `pr_ext_` and an extension's name hides it from `checkextension`.";
    Implemented "pr_checkextension pr_builtin_find halflifebsp": "`cvar` answers them, though they are no cvars.";

    Meaningless "fov gamma crosshair viewsize vid_width vid_height vid_fullscreen": "only a client has a screen";
    Meaningless "sensitivity m_pitch m_yaw lookspring lookstrafe": "only a client has a mouse";
    Meaningless "volume bgmvolume": "only a client plays sounds";
    Meaningless "plug_sbar r_noshadow_list r_nolerp_list r_sprite_backfacing mod_litsprites_force mod_lightscale_broken q3bsp_ignorestyles q3bsp_mergelightmaps com_highlightcolor scr_usekfont": "only a client draws";
    Meaningless "cl_download_mapsrc qport_ _pext_lerptime pext_replacementdeltas pext_predinfo sv_autooffload sv_autosave cl_aliasoverlap ruleset_allow_in cfg_save_all cfg_save_auto cfg_save_aliases cfg_save_binds cfg_save_buttons cfg_save_infos cfg_reload_on_gamedir": "it is for the client that FTE also is";
    Meaningless "pr_ssqc_memsize pr_tempstringcount pr_tempstringsize pr_gc_threaded": "qs gives a program memory as it needs it";
    Meaningless "fs_cache worker_count worker_flush worker_sleeptime _q3bsp_bihtraces sys_clocktype sys_extrasleep sv_nailhack net_compress": "it tunes the way in which FTE does its work";
    Meaningless "sys_linebuffer sys_colorconsole sys_timestamps sys_nostdout fs_hidesyspaths": "it tunes FTE's terminal";
    Meaningless "pr_coreonerror pr_sourcedir pr_enable_profiling mod_warnmodels showpackets showdrop sv_showpredloss sv_showconnectionlessmessages net_ice_debug": "it is for FTE's own diagnostics";
    Meaningless "pr_overridebuiltins pr_fixbrokenqccarrays": "a program for today's compilers has no need of it";
    Meaningless "sv_playermodelchecks secure": "a client that lies about its files can lie about their checksums";
    Meaningless "mod_lightpoint_distance": "as on FTE's dedicated server, `getlight` is constant";
    Meaningless "pr_engine qws_name qws_fullname qws_version qws_buildnum qws_builddate qws_platform qws_homepage": "it describes FTE; the serverinfo's `*version` describes qs";

    Unsupported "mod_md5_singleanimation": "a `.md5anim` is always one animation" unless "1";
    Unsupported "com_parseutf8": "text is read only as UTF-8 or as Quake's characters" unless "0 1";
    Unsupported "sv_antilag": "a trace does not run its player's move again" unless "0 1 2";
    Unsupported "allow_splitscreen": "a client has one player" unless "0";
    Unsupported "sv_gameplayfix_spawnbeforethinks": "a player never thinks before it is put in the level" unless "0 1";
    Unsupported "sv_chatfilter": "line breaks are always removed from chat" unless "1";
    Unsupported "pr_enable_uriget": "`--allow-network` decides whether a mod makes HTTP requests" unless "1";
    Unsupported "sv_sql_driver sv_sql_host sv_sql_username sv_sql_password sv_sql_defaultdb": "qs has no SQL";
    Unsupported "map_autoopenportals map_noareas": "the areas of a Quake 3 map are always open" unless "1";
    Unsupported "map_noCurves q3bsp_surf_meshcollision_force": "a Quake 3 map's patches always collide, and its meshes never" unless "0";
    Unsupported "r_subdivisions q3bsp_surf_meshcollision_flag": "a Quake 3 map always collides as with FTE's defaults" unless "2 0x80000000";
    Unsupported "mod_gltf_standardorientation mod_gltf_ignoretechniques mod_gltf_privatematerials mod_gltf_loop mod_gltf_fixbuggyanims mod_gltf_scale mod_obj_orientation": "qs reads no glTF or OBJ models";
    Unsupported "mod_loadmappackages": "the archives that a map names are not opened" unless "0";
    Unsupported "mod_terrain_savever mod_terrain_defaulttexture mod_terrain_networked": "qs edits no maps" unless "0";
    Unsupported "dpcompat_nopreparse dpcompat_precachesoundhack dpcompat_stats dpcompat_strcat_limit dpcompat_findradiusarealinks": "qs lacks this part of DarkPlaces' behaviour" unless "0";
    Unsupported "pr_brokenfloatconvert": "`ftos` always writes every digit that counts" unless "0";
    Unsupported "pr_compatabilitytest": "every builtin is always bound; `qs-cli check` lists those that a mod needs" unless "0";
    Unsupported "pr_nonetaccess": "a program can always write messages" unless "0";
    Unsupported "sv_highchars ezcompat_markup": "names and colour codes are always read as with FTE's defaults" unless "1";
    Unsupported "sv_resetparms": "no spawn parameters outlast a player's connection" unless "0";
    Unsupported "sv_csqcdebug": "an entity's update is sent without its length" unless "0";
    Unsupported "sv_savefmt": "qs writes only its own saved games";
    Unsupported "sv_minping net_fakeloss net_fakemtu": "qs delays and drops no packets on purpose" unless "0";
    Unsupported "net_mtu": "a datagram has at most 1,440 bytes, or what its client asks for" unless "1440";
    Unsupported "zombietime sv_reconnectlimit": "a slot is free as soon as its client has left" unless "0 2";
    Unsupported "allow_download_logs allow_download_configs": "no log or config is ever downloaded" unless "0";
    Unsupported "allow_download_refpackages": "a client is not told to fetch the archives that a level uses" unless "0";
    Unsupported "sv_pure": "clients are not told which archives to use" unless "0";
    Unsupported "sv_banproxies": "qs does not tell a proxy from a client" unless "0";
    Unsupported "sv_maxping": "no client is refused for its ping" unless "0";
    Unsupported "sv_login": "qs has no accounts" unless "0";
    Unsupported "sv_rconlim": "an address may always try one wrong password a second" unless "4";
    Unsupported "cmd_allowaccess sv_cmdlikercon": "the console has no levels of access" unless "0";
    Unsupported "rcon_level": "the remote console may run every command" unless "20";
    Unsupported "cmd_gamecodelevel": "the game may run every command that names no master" unless "29 50";
    Unsupported "votelevel voteminimum votepercent votetime rank_needlogin rank_filename rank_autoadd rank_parms_first rank_parms_last": "qs has no votes or ranks of its own" unless "0";
    Unsupported "sv_getrealip sv_realip_kick sv_realip_timeout sv_realiphostname_ipv4 sv_realiphostname_ipv6 sv_guidkey sv_use_dns": "a client is known only by the address that its packets come from" unless "0";
    Unsupported "sv_fullredirect": "a client that finds the server full is sent nowhere else";
    Unsupported "sv_public": "qs uses no broker to get through a router" unless "-3 -2 -1 0 1";
    Unsupported "sv_master": "qs is no master server" unless "0";
    Unsupported "sv_reportheartbeats sv_heartbeat_checks sv_serverip": "qs does not check that masters can reach it" unless "0";
    Unsupported "sv_listen_q3 net_enable_q2e": "qs speaks no protocol of Quake 2 or 3" unless "0";
    Unsupported "sv_protocol": "no client is refused for the extensions that it lacks" unless "0";
    Meaningless "pext_ezquake_verfortrans pext_ezquake_nochunks": "it works around ezQuake before 3.6";
    Unsupported "net_enabled": "`serve` always listens" unless "1";
    Unsupported "sv_port_ipv6 net_hybriddualstack net_dns_ipv4 net_dns_ipv6": "`-ip` and `-port` choose where `serve` listens" unless "1";
    Unsupported "sv_port_tcp6": "`sv_port_tcp` is for both families" unless "0";
    Unsupported "sv_port_rtc sv_port_natpmp tls_provider net_enable_dtls net_enable_tls net_enable_http net_enable_qizmo net_enable_rtcbroker net_ice_broker net_ice_servers net_ice_usewebrtc net_ice_relayonly net_ice_allowmdns net_ice_allowturn net_ice_allowstun net_ice_exchangeprivateips": "clients connect only by plain UDP and plain WebSocket" unless "0";
    Meaningless "sv_demoCacheSize sv_demoUseCache": "each frame of a demo is written at once";
    Unsupported "sv_demoAutoCompress sv_demotxt sv_demoExtraNames sv_demo_write_csqc sv_voip_record": "a demo is one plain file, with no CSQC and no voices" unless "0";
    Unsupported "sv_demoDirAlt sv_demoMaxDirAge": "demos lie in one folder, and go only for its size or count" unless "0";
    Unsupported "sv_demoExtensions": "a demo always has the extensions that ezQuake reads" unless "2";
    Unsupported "net_enable_qtv": "QTV has only `qtv_streamport`" unless "0";
    Unsupported "log_enable log_enable_players log_enable_rcon log_name log_name_players log_name_rcon log_dir log_developer log_readable log_timestamps log_dosformat log_rotate_files log_rotate_size ipautodump fraglog_public": "qs logs only to its standard streams" unless "0";
    Implemented "addon0 addon1 addon2 addon3 addon4 addon5 addon6 addon7 addon8 addon9 addon10 addon11 addon12 addon13 addon14 addon15": "Programs that are added to the game's own as a level starts, after `fteadd.dat`.";
    Unsupported "plug_loaddefault com_gamedirnativecode pkg_autoupdate": "qs loads no plug-ins, native games or packages" unless "0";
};
