//! The variables that only a game for DarkPlaces has, with that engine's defaults.

use super::variables::{Definition, engine_vars};
use super::{ENGINE, Row, VarFlags, VarId};

/// Its names for variables that FTE has under others.
pub(crate) const OTHER_NAMES: [(&str, VarId); 7] = [
    ("fs_gamedir", ENGINE.fs_game),
    ("host_timescale", ENGINE.sv_gamespeed),
    ("net_messagetimeout", ENGINE.timeout),
    ("port", ENGINE.sv_port),
    ("sv_areagrid_link_SOLID_NOT", ENGINE.sv_gameplayfix_nolinknonsolid),
    ("sv_entpatch", ENGINE.sv_loadentfiles),
    ("sv_worldbasename", ENGINE.mapname),
];

engine_vars! {
    DarkPlacesVars DARKPLACES from super::DEFINITIONS.len(), "In a game for DarkPlaces:";

    /// Always 1. For the game's own use.
    sv_dedicated = "1" [READ_ONLY];
    /// Whether the map is of Quake 3's kind.
    sv_mapformat_is_quake3 = "0" [READ_ONLY];
    /// Always 0. For the game's own use.
    sv_mapformat_is_quake2 = "0" [READ_ONLY];
    /// The length of a physics frame. Setting it sets `sv_mintic` and `sv_maxtic`.
    sys_ticrate = "0.01388889";
    /// The name by which server browsers know the game.
    com_protocolname = "DarkPlaces-Quake";
    /// Whether `getstatus` shows teams by the colours of Nexuiz and Xonotic, if `teamplay` is on.
    sv_status_show_teams = "1";
    /// With 1 the remote console takes only signed commands, and with 2 only those signed with a challenge.
    rcon_secure = "0" [UNSAVED];
    /// With that, how many seconds a signature's date may be from the server's.
    rcon_secure_maxdiff = "5" [UNSAVED];
    /// What a client is told when `sv_public` keeps it out.
    sv_public_rejectreason = "The server is closing." [UNSAVED];
    /// The seconds that a player must wait between two changes of name.
    sv_namechangetimer = "5";
    /// The map's file.
    sv_worldname = "" [READ_ONLY];
    /// The same without `.bsp`.
    sv_worldnamenoextension = "" [READ_ONLY];
    /// The map's title.
    sv_worldmessage = "" [READ_ONLY];
    /// The name under which the console speaks. For the game's own use.
    sv_adminnick = "";
    /// Whether an empty file in an archive hides the file of that name.
    fs_empty_files_in_pack_mark_deletions = "0";

    /// Whether clients may download files other than the CSQC.
    sv_allowdownloads = "1";
    /// Whether they may download those that lie in archives.
    sv_allowdownloads_inarchive = "0";
    /// Whether they may download whole archives.
    sv_allowdownloads_archive = "0";
    /// Where a client fetches the archives that `curl_urls.txt` does not place.
    sv_curl_defaulturl = "";
    /// Files whose archives a client fetches, beside those of the map and the CSQC.
    sv_curl_serverpackages = "";
    /// The most kilobytes a second at which it fetches them. 0: no limit.
    sv_curl_maxspeed = "0";

    /// Whether a client that predicts has its moves run as they arrive.
    sv_clmovement_enable = "1";
    /// The seconds without a move after which such a player moves in the server's frames.
    sv_clmovement_inputtimeout = "0.1";
    /// Whether the game gives the stats from 220 on, and not the engine.
    sv_qcstats = "0";
    /// Whether `SV_PlayerPhysics` is called.
    sv_playerphysicsqc = "1";
    /// Whether only players think and move.
    sv_freezenonclients = "0";
    /// Whether `absmin` and `absmax` reach 1 unit past a box, and 15 past an item's sides.
    sv_legacy_bbox_expand = "1";
    /// Whether every `PlayerPreThink` runs before any player moves, and every `PlayerPostThink` after.
    sv_gameplayfix_consistentplayerprethink = "0";
    /// Above 0, an entity does not move in the frame that spawns it.
    sv_gameplayfix_delayprojectiles = "1";
    /// Whether a walker is on the ground when that is less than a unit below.
    sv_gameplayfix_downtracesupportsongroundflag = "1";
    /// Whether `droptofloor` first moves an entity out of a solid.
    sv_gameplayfix_droptofloorstartsolid_nudgetocorrect = "1";
    /// Whether half of a frame's gravity comes after its move.
    sv_gameplayfix_gravityunaffectedbyticrate = "0";
    /// Whether a walker on the ground gets no gravity, and so does not slide down slopes.
    sv_gameplayfix_nogravityonground = "0";
    /// Whether a walker that is stuck is moved to a free place near by.
    sv_gameplayfix_unstickplayers = "1";
    /// Whether a jump out of water keeps its speed against the bank.
    sv_gameplayfix_easierwaterjump = "1";
    /// Whether an entity that rises leaves the ground.
    sv_gameplayfix_upwardvelocityclearsongroundflag = "1";
    /// Whether a thrown entity goes on for the rest of the frame in which it hits.
    sv_gameplayfix_slidemoveprojectiles = "1";
    /// Whether a walker climbs several steps in a frame, and in the air too.
    sv_gameplayfix_stepmultipletimes = "0";
    /// Whether an item stays in the air when the brush under it is removed.
    sv_gameplayfix_noairborncorpse_allowsuspendeditems = "1";
    /// Whether a thrown entity's `waterlevel` is 0 in air, and not -1.
    sv_gameplayfix_fixedcheckwatertransition = "1";
    /// Whether a walker that meets a wall does not try again from a step higher.
    sv_nostep = "0";

    /// A variable of movement, which clients predict by.
    sv_gameplayfix_q2airaccelerate = "0";
    /// Likewise.
    sv_airaccel_qw = "1";
    /// Likewise.
    sv_airaccel_qw_stretchfactor = "0";
    /// Likewise.
    sv_airaccel_sideways_friction = "";
    /// Likewise.
    sv_aircontrol = "0";
    /// Likewise.
    sv_aircontrol_penalty = "0";
    /// Likewise.
    sv_aircontrol_power = "2";
    /// Likewise.
    sv_airspeedlimit_nonqw = "0";
    /// Likewise.
    sv_airstopaccelerate = "0";
    /// Likewise.
    sv_airstrafeaccel_qw = "0";
    /// Likewise.
    sv_airstrafeaccelerate = "0";
    /// Likewise. Any other game that reads it makes it.
    sv_jumpvelocity = "270";
    /// Likewise. Any other game that reads it makes it.
    sv_maxairspeed = "30";
    /// Likewise.
    sv_maxairstrafespeed = "0";
    /// Likewise.
    sv_warsowbunny_accel = "0.1585";
    /// Likewise.
    sv_warsowbunny_airforwardaccel = "1.00001";
    /// Likewise.
    sv_warsowbunny_backtosideratio = "0.8";
    /// Likewise.
    sv_warsowbunny_topspeed = "925";
    /// Likewise.
    sv_warsowbunny_turnaccel = "0";
    /// For the game's own use.
    sv_doublejump = "0";

    /// The seconds for which an entity is still sent after a trace last reached it.
    sv_cullentities_trace_delay = "1";
    /// The same for a player.
    sv_cullentities_trace_delay_players = "0.2";
    /// By what share of its size an entity's box is taken to be larger.
    sv_cullentities_trace_enlarge = "0";
    /// By how many units.
    sv_cullentities_trace_expand = "0";
    /// How far from the eye a trace may start.
    sv_cullentities_trace_eyejitter = "16";
    /// Whether traces also start where the eye is about to be.
    sv_cullentities_trace_prediction = "1";
    /// The most seconds that this looks ahead.
    sv_cullentities_trace_prediction_time = "0.2";
    /// How many traces try to reach an entity. 0: it is never hidden.
    sv_cullentities_trace_samples = "2";
    /// The same for a light.
    sv_cullentities_trace_samples_extra = "2";
    /// The same for a player.
    sv_cullentities_trace_samples_players = "8";
    /// Whether traces also hide things from a viewer with -666 frags.
    sv_cullentities_trace_spectators = "0";
}

pub(super) const ROWS: &[Row] = rows! {
    Implemented "fs_gamedir host_timescale net_messagetimeout port sv_areagrid_link_SOLID_NOT sv_entpatch sv_worldbasename": "In a game for DarkPlaces: other names for `fs_game`, `sv_gamespeed`, `timeout`, `sv_port`, `sv_gameplayfix_nolinknonsolid`, `sv_loadentfiles` and `mapname`.";

    Meaningless "sv_areagrid_mingridsize sv_checkforpacketsduringsleep sv_threaded sv_maxphysicsframesperserverframe sv_cullentities_nevercullbmodels sv_sendentities_csqc_randomize_order collision_cache collision_bih_fullrecursion net_usesizelimit net_burstreserve host_limitlocal mod_q3bsp_optimizedtraceline mod_recalculatenodeboxes prvm_garbagecollection_enable prvm_garbagecollection_scan_limit prvm_garbagecollection_strings prvm_reuseedicts_startuptime prvm_reuseedicts_neverinsameframe sv_writepicture_quality sys_usenoclockbutbenchmark sessionid locksession": "it tunes the way in which DarkPlaces does its work";
    Meaningless "sv_cullentities_stats sv_debugmove sv_areadebug sv_lagreporting_always sv_lagreporting_strict host_speeds developer_extra developer_insane developer_loadfile developer_loading developer_networking prvm_traceqc prvm_statementprofiling prvm_timeprofiling prvm_coverage prvm_backtraceforwarnings prvm_leaktest prvm_leaktest_follow_targetname prvm_leaktest_ignore_classnames prvm_errordump prvm_breakpointdump prvm_stringdebug crypto_developer": "it is for DarkPlaces' own diagnostics";
    Meaningless "sys_specialcharactertranslation sys_colortranslation timestamps timeformat sv_echobprint sv_disablenotify sv_status_show_qcstatus": "it tunes DarkPlaces' terminal";
    Meaningless "rcon_restricted_commands": "it counts only with `rcon_restricted_password`";
    Meaningless "sv_status_privacy": "a player's `status` never shows an address";
    Meaningless "net_connectfloodblockingtimeout net_challengefloodblockingtimeout net_getstatusfloodblockingtimeout net_connecttimeout": "qs has limits of its own for each address";
    Meaningless "sv_allowdownloads_config sv_allowdownloads_dlcache": "only maps, models, sounds and pictures are ever offered";

    Unsupported "rcon_restricted_password": "the remote console has one password, and refuses any other";
    Unsupported "sv_clmovement_minping": "a client with a low ping may predict too" unless "0";
    Unsupported "sv_cullentities_pvs": "what is outside the PVS is never sent" unless "1";
    Unsupported "sv_cullentities_trace_entityocclusion": "only the map stops such a trace" unless "0";
    Unsupported "sv_onlycsqcnetworking": "ordinary entities are always sent" unless "0";
    Unsupported "sv_gameplayfix_impactbeforeonground sv_gameplayfix_nudgeoutofsolid sv_gameplayfix_nostepmoveonsteepslopes sv_gameplayfix_unstickentities sv_gameplayfix_nosquashentities mod_q1bsp_polygoncollisions prvm_gameplayfix_div0is0": "qs lacks this part of DarkPlaces' physics" unless "0";
    Unsupported "sv_gameplayfix_swiminbmodels sv_gameplayfix_q1bsptracelinereportstexture mod_q3bsp_curves_collisions": "qs always does as with DarkPlaces' default" unless "0 1";
    Unsupported "sv_init_frame_count": "a level settles in two frames" unless "2";
    Unsupported "sv_protocolname": "qs speaks only DP7 with DarkPlaces' client" unless "DP7";
    Unsupported "sv_random_seed": "`--seed` chooses the random numbers";
    Unsupported "sv_autodemo_perclient": "a demo is of all players, and `sv_demoAutoRecord` makes one" unless "0";
    Meaningless "sv_autodemo_perclient_discardable sv_autodemo_perclient_nameformat sv_clmovement_minping_disabletime": "it counts only with a variable that is unsupported";
    Unsupported "sv_idealpitchscale sv_gameplayfix_nudgeoutofsolid_separation": "qs always does as with DarkPlaces' default" unless "0.8 0.03125";
    Unsupported "sv_entfields_noescapes": "every key of a map has its escapes read" unless "wad";
    Unsupported "host_framerate": "the clock sets the length of a frame" unless "0";
    Unsupported "prvm_language": "no `.po` file is read";
    Unsupported "log_file log_dest_udp": "qs logs only to its standard streams";
    Unsupported "crypto_aeslevel": "no connection is encrypted" unless "0 1";
    Unsupported "physics_ode": "qs has no rigid bodies" unless "0";
};
