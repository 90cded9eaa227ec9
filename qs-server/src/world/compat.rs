//! [`Compat`]: each way in which the games of one engine differ from another's.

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
    /// `playermodel`, `playerskin` and `netaddress` follow the client, as in DarkPlaces.
    mirrors_client_fields: true, false;
    /// A player's `gravity` or `maxspeed` of 0 stands for the usual.
    zero_movevar_is_usual: true, false;
    /// The engine makes a command of a bot's fields, and runs it as a player's.
    runs_bot_commands: false, true;

    /// Players move as in NetQuake, unless `sv_nqplayerphysics` or a hook says otherwise.
    netquake_physics_by_default: true, false;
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
}

impl Compat {
    pub(crate) fn of(progs: &Progs) -> Self {
        if progs.crc() == QUAKEWORLD_CRC { Self::QUAKEWORLD } else { Self::NETQUAKE }
    }
}
