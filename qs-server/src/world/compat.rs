//! [`Compat`]: each way in which the games of one engine differ from another's.

use bstr::ByteSlice;
use qs_assets::{Engine, Manifest};
use quakec_vm::Progs;

/// The checksum of QuakeWorld's `progdefs.h`.
const QUAKEWORLD_CRC: u32 = 54730;

macro_rules! facts {
    ($($(#[$doc:meta])+ $name:ident: $netquake:literal, $quakeworld:literal;)+) => {
        /// What a level's program expects of its engine. Nothing else asks what kind of game it is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) struct Compat {
            /// What FTE's level saves call it.
            pub vm_mode: &'static str,
            $($(#[$doc])+ pub $name: bool,)+
        }

        impl Compat {
            pub(crate) const NETQUAKE: Self = Self { vm_mode: "NQ", $($name: $netquake,)+ };
            pub(crate) const QUAKEWORLD: Self = Self { vm_mode: "QW", $($name: $quakeworld,)+ };
        }
    };
}

// Each is given for NetQuake, and then for QuakeWorld.
facts! {
    /// `StartFrame` runs once before the map's entities spawn.
    start_frame_before_spawn: false, true;
    /// `map` carries as much as `changelevel` does.
    map_carries_parms: false, true;
    /// `remove` clears `classname`.
    remove_clears_classname: false, true;
    /// `setmodel` sizes an entity even for a model that is no brush.
    setmodel_always_sizes: true, false;
    /// An entity's `lastruntime` says when it last moved.
    sets_lastruntime: false, true;

    /// A player's entity is cleared as it leaves, and not as it joins: a game's own bots live in
    /// the entities of empty slots.
    clears_player_on_leaving: true, false;
    /// Teams have no names, and the colour of the trousers decides.
    trousers_make_teams: true, false;
    /// `playermodel`, `playerskin`, `netaddress` and `ping` follow the client, as in DarkPlaces.
    mirrors_client_fields: true, false;
    /// A player's `gravity` or `maxspeed` of 0 stands for the usual.
    zero_movevar_is_usual: true, false;
    /// The engine makes a command of a bot's fields, and runs it as a player's.
    runs_bot_commands: false, true;
    /// `button1` follows `+use`. NetQuake games keep other things in it.
    has_button1: false, true;
    /// `UserCmd` is a hook.
    has_user_cmd: false, true;

    /// Players move as in NetQuake, unless `sv_nqplayerphysics` or a hook says otherwise.
    netquake_physics_by_default: true, false;
    /// `runstandardplayerphysics` walks an entity that has no move type.
    walks_without_movetype: false, false;
    /// The program leaves a jump's speed to the engine.
    engine_jumps: false, true;
    /// `teleport_time` is when a water jump ends, and not how long it has left.
    water_jump_is_deadline: true, false;
    /// `oldorigin` is a place at which a player was not stuck.
    old_origin_is_safe: true, false;
    /// A touch sees the velocity from before the collision, and may replace it.
    touch_sees_old_velocity: true, false;

    /// What the program writes is in NetQuake's protocol.
    writes_netquake: true, false;
    /// `effects` has NetQuake's bits.
    netquake_effects: true, false;
    /// A muzzle flash is a bit of `effects`, and not a message.
    muzzle_flash_is_effect: true, false;
    /// The client draws an explosion's sprite. Otherwise an entity of the game does.
    explosion_has_sprite: false, true;
    /// `bprint` and `sprint` take a level.
    prints_take_level: false, true;
    /// With no flags, the 8 in a sound's channel means reliable.
    channel_has_reliable_bit: false, true;
    /// A sound comes from the middle of its entity's box, even if that is no brush.
    centres_sounds: true, false;

    /// `dprint` prints whatever `developer` says.
    dprint_always_prints: false, true;

    /// A pusher that turns takes what rides on it round.
    pushers_turn_riders: true, true;
    /// `MOVETYPE_BOUNCEMISSILE`'s number means a gib, which moves as `MOVETYPE_BOUNCE`.
    has_gibs: false, false;
    /// Bits 4 to 6 of `effects` are the re-release's lights.
    rerelease_effects: false, false;
    /// Builtins 79, 80 and 90 to 92 are the re-release's.
    rerelease_builtins: false, false;

    /// What the program writes is in DarkPlaces' protocol, and a broadcast goes to everybody.
    writes_darkplaces: false, false;
    /// Builtins for text, variables, sounds, effects and searches answer as DarkPlaces' do.
    darkplaces_builtins: false, false;
    /// Players move as in DarkPlaces, and its `sv_gameplayfix_*` variables hold.
    darkplaces_physics: false, false;
    /// Entities' states, stats and the level's description are those that DarkPlaces sends.
    darkplaces_networking: false, false;
    /// Names may be long, an address has no port, and `ping` counts the client's whole lag.
    darkplaces_clients: false, false;
}

impl Compat {
    const RERELEASE: Self = Self {
        pushers_turn_riders: false,
        has_gibs: true,
        netquake_effects: false,
        rerelease_effects: true,
        rerelease_builtins: true,
        ..Self::NETQUAKE
    };

    const DARKPLACES: Self = Self {
        netquake_effects: false,
        writes_darkplaces: true,
        darkplaces_builtins: true,
        darkplaces_physics: true,
        darkplaces_networking: true,
        darkplaces_clients: true,
        ..Self::NETQUAKE
    };

    pub(crate) fn of(progs: &Progs, defaults: &Defaults) -> Self {
        if progs.crc() == QUAKEWORLD_CRC {
            Self::QUAKEWORLD
        } else if defaults.is_darkplaces {
            Self::DARKPLACES
        } else if is_for_rerelease(progs) {
            Self::RERELEASE
        } else {
            Self::NETQUAKE
        }
    }

    /// What CSQC expects of its client.
    pub(crate) fn of_csqc(is_darkplaces: bool) -> Self {
        Self {
            walks_without_movetype: true,
            dprint_always_prints: false,
            sets_lastruntime: false,
            darkplaces_builtins: is_darkplaces,
            darkplaces_physics: is_darkplaces,
            ..Self::QUAKEWORLD
        }
    }

    /// The differences that count before there is a program.
    pub(crate) fn defaults(manifest: &Manifest, chosen: Option<Engine>) -> Defaults {
        match chosen.unwrap_or(manifest.engine()) {
            Engine::DarkPlaces => {
                Defaults { always_runs_server_cfg: chosen.is_none(), ..DARKPLACES }
            }
            _ if manifest.game().eq_ignore_ascii_case(b"quake") => QUAKE,
            _ => Defaults::default(),
        }
    }
}

/// The re-release's programs have its `centerprint` in place of id's: by name, or in the first of
/// them at `tracebox`'s number. A program that has both is for any engine.
fn is_for_rerelease(progs: &Progs) -> bool {
    let has = |name: &str| progs.functions().iter().any(|function| function.name == name);
    let at_90 = progs.functions().iter().filter(|function| function.builtin() == Some(90));
    let mut prints = at_90.map(|it| it.name.to_ascii_lowercase().contains_str("centerprint"));
    has("ex_centerprint") && !has("centerprint")
        || prints.next() == Some(true) && prints.all(|it| it)
}

/// Console text that gives a game the defaults of its own engine, where they are not FTE's.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Defaults {
    pub is_darkplaces: bool,
    /// Whether a loose `server.cfg` runs even if the command line starts a map. It does not in
    /// DarkPlaces, but may hold the passwords of an operator who has never asked for that engine.
    pub always_runs_server_cfg: bool,
    before_configs: &'static str,
    after_configs: &'static str,
}

/// The high half of its characters are red letters, and not parts of UTF-8.
const QUAKE: Defaults = Defaults { before_configs: "set com_parseutf8 0\n", ..Defaults::FTE };

const DARKPLACES: Defaults = Defaults {
    is_darkplaces: true,
    before_configs: "\
dpcompat_set 1; dpcompat_console 1; dpcompat_noretouchground 1; com_parseutf8 0; pr_autocreatecvars 0
sv_gameplayfix_blowupfallenzombies 1; sv_gameplayfix_findradiusdistancetobox 1
sv_gameplayfix_setmodelrealbox 1; sv_gameplayfix_noairborncorpse 1
sv_gameplayfix_grenadebouncedownslopes 1; sv_gameplayfix_droptofloorstartsolid 1
sv_airaccelerate -1; sv_wateraccelerate -1; sv_waterfriction -1; edgefriction 1; sv_stepheight 18
sv_maxvelocity 2000; sv_jumpstep 0; sv_mintic $sys_ticrate; sv_maxtic $sys_ticrate; sv_phs 0
coop 0; skill 1; fraglimit 0; timelimit 0; teamplay 0; samelevel 0; gameversion 0
sv_maxrate 1000000; sv_maxdrate 1000000; sv_port 26000; sv_listen_dp 1
",
    ..Defaults::FTE
};

/// A recording of version 1 played such a game by FTE's rules, and holds a sum of this text.
const DARKPLACES_IN_VERSION_1: Defaults = Defaults {
    before_configs: "\
set dpcompat_set 1; set dpcompat_console 1; set com_parseutf8 0; set sv_bigcoords 1
set sys_ticrate 0.0138889; set sv_jumpvelocity 270; set sv_maxairspeed 30; set sv_doublejump 0
set sv_airaccel_qw 1; set sv_airaccel_sideways_friction 0; set sv_airstopaccelerate 0
set sv_airstrafeaccelerate 0; set sv_maxairstrafespeed 0; set sv_aircontrol 0
set sv_warsowbunny_turnaccel 0; set sv_warsowbunny_accel 0.1585
set sv_warsowbunny_topspeed 925; set sv_warsowbunny_backtosideratio 0.8
exec default.cfg
",
    after_configs: "sv_mintic $sys_ticrate; sv_maxtic $sys_ticrate\n",
    ..Defaults::FTE
};

impl Defaults {
    const FTE: Self = Self {
        is_darkplaces: false,
        always_runs_server_cfg: false,
        before_configs: "",
        after_configs: "",
    };

    /// Those by which a recording of version 1 was made.
    pub(crate) fn of_version_1(manifest: &Manifest) -> Self {
        if manifest.engine() == Engine::DarkPlaces { DARKPLACES_IN_VERSION_1 } else { Self::FTE }
    }

    /// All that runs before the game's configs.
    pub(crate) fn before(&self, manifest: &Manifest) -> Vec<u8> {
        [self.before_configs.as_bytes(), manifest.before_configs()].concat()
    }

    /// All that runs as the end of `default.cfg`.
    pub(crate) fn after(&self, manifest: &Manifest) -> Vec<u8> {
        [self.after_configs.as_bytes(), manifest.after_configs()].concat()
    }
}

#[test]
fn the_text_that_a_recording_of_version_1_has_summed_never_changes() {
    let (manifest, mut crc) = (Manifest::default(), flate2::Crc::new());
    crc.update(&bstr::join(
        "\0",
        [
            vec![],
            DARKPLACES_IN_VERSION_1.before(&manifest),
            DARKPLACES_IN_VERSION_1.after(&manifest),
        ],
    ));
    assert_eq!(crc.sum(), 0x4e21_f2dd);
}
