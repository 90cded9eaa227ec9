//! The functions that the engine calls, if a program has them. id's are among the globals.

use quakec_vm::{Function, Machine};

use super::Row;

macro_rules! hooks {
    (
        as_a_level_loads { $($hook:ident = $name:literal: $note:literal;)+ }
        when_needed { $($late:ident = $late_name:literal: $late_note:literal;)+ }
    ) => {
        /// Each is null if the program lacks it.
        #[derive(Clone)]
        pub(crate) struct Hooks {
            $(pub $hook: Function,)+
        }

        impl Hooks {
            pub(crate) fn find(machine: &Machine) -> Self {
                Self { $($hook: machine.function($name).unwrap_or_default(),)+ }
            }
        }

        $(pub(crate) const $late: &str = $late_name;)+

        pub(super) const HANDLES: &[Row] =
            &[$(Row::implemented($name, $note),)+ $(Row::implemented($late_name, $late_note),)+];
    };
}

hooks! {
    as_a_level_loads {
        init = "init": "Runs first, before there are entities.";
        console_command = "ConsoleCmd": "Gets `sv TEXT`, and each command that the console does not know.";
        game_command = "GameCommand": "Gets `sv_cmd TEXT`.";
        shutdown = "SV_Shutdown": "Runs as a level ends for good, other than by an error.";
        end_frame = "EndFrame": "Runs after each physics frame.";
        run_client_command = "SV_RunClientCommand": "Moves a player, in place of the engine.";
        player_physics = "SV_PlayerPhysics": "Turns a player's input into its velocity.";
        parse_client_command = "SV_ParseClientCommand": "Gets each command that a player types.";
        spectator_connect = "SpectatorConnect": "Runs as a spectator joins.";
        spectator_think = "SpectatorThink": "Runs for each of a spectator's commands.";
        spectator_disconnect = "SpectatorDisconnect": "Runs as a spectator leaves.";
        restore_game = "RestoreGame": "Runs for each player of a saved game that is loaded.";
        should_pause = "SV_ShouldPause": "Says whether a pause may start or end.";
        check_reject = "SV_CheckRejectConnection": "Gives a reason to refuse a client, or null.";
        parse_connectionless = "SV_ParseConnectionlessPacket": "Gets each connectionless packet that the engine does not know.";
        user_cmd = "UserCmd": "In a QuakeWorld program, gets each of a player's commands that the engine does not know.";
        zquake_command = "GE_ClientCommand": "Likewise in any program, as a name and the rest.";
        chat_message = "ChatMessage": "Gets what a player says, if `pr_imitatemvdsv` is below 0.";
        userinfo_changed = "UserInfo_Changed": "Gets a key that a player has changed, with its old and new values.";
        localinfo_changed = "localinfoChanged": "Likewise, for `localinfo`.";
        change_team = "SV_ChangeTeam": "Gets the colours that a player asks for with `color`, in place of the engine.";
        uri_get_callback = "URI_Get_Callback": "Gets the id, the status and the body of the answer to `uri_get`.";
        paused_tic = "SV_PausedTic": "Runs in each paused frame.";
    }
    // By then `addprogs` may have brought them.
    when_needed {
        INIT_ENTITIES = "initents": "Runs in each program, before the map's entities spawn.";
        ADD_ADDON = "AddAddonProgs": "Gets the file of each `addon` cvar, which the engine then does not add.";
        CHECK_SPAWN = "CheckSpawn": "Gets each entity's spawn function, to call or not.";
        PRE_SPAWN = "SV_OnEntityPreSpawnFunction": "Runs before each spawn function.";
        NO_SPAWN = "SV_OnEntityNoSpawnFunction": "Stands in for a missing spawn function.";
        POST_SPAWN = "SV_OnEntityPostSpawnFunction": "Runs after each spawn function.";
        PERFORM_SAVE = "SV_PerformSave": "Writes a level that is left through a landmark.";
        PERFORM_LOAD = "SV_PerformLoad": "Reads it back.";
        TIME_OF_DAY = "timeofday": "Gets the date from `calltimeofday`.";
    }
}

pub(super) const ROWS: &[Row] = rows! {
    Implemented "MissingFunc": "Stands in for a function that `externcall` does not find.";

    Meaningless "SV_AddDebugPolygons": "only a client has a screen";

    Unsupported "FTE_init VersionChat": "qs has no number among FTE's versions to give it";
    Unsupported "SV_ParseClusterEvent SetTransferParms": "qs has no sub-servers";
    Unsupported "ClassChangeWeapon": "qs does not run Hexen 2";
};
