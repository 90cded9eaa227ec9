//! The globals that the engine uses, and the functions that it calls.

use glam::Vec3;
use quakec_vm::{Entity, Field, Function, Global, Machine, Result, Str, Type, Value};

use crate::world::SpawnParms;

macro_rules! name {
    ($field:ident) => {
        stringify!($field)
    };
    ($field:ident $name:literal) => {
        $name
    };
}

macro_rules! globals {
    ($($kind:ty: $($global:ident $(= $name:literal)?),+;)+) => {
        /// One that the program lacks is memory that only the engine sees.
        pub(crate) struct Globals {
            $($(pub $global: Global<$kind>,)+)+
            pub parms: [Option<Global<f32>>; SpawnParms::COUNT],
            pub coop: Option<Global<f32>>,
            /// The field that each bit of a command's buttons sets, where the program has it.
            pub buttons: Vec<(u32, Field<f32>)>,
        }

        impl Globals {
            fn resolve(machine: &mut Machine) -> Result<Self> {
                Ok(Self {
                    $($($global: declare(machine, name!($global $($name)?))?,)+)+
                    parms: std::array::from_fn(|index| machine.global(format!("parm{}", index + 1))),
                    coop: machine.global("coop"),
                    buttons: button_fields(machine),
                })
            }
        }
    };
}

globals! {
    Entity: this = "self", other, msg_entity, newmis;
    f32: time, frametime, deathmatch, serverflags, dimension_default, dimension_send;
    Str: mapname, startspot, parm_string;

    f32: force_retouch;
    Vec3: v_forward, v_right, v_up, global_gravitydir;

    f32: input_timelength, input_buttons, input_impulse, input_sequence, input_servertime;
    Vec3: input_angles, input_movevalues;

    // These are read at each call, since a program may assign to them.
    Function: start_frame = "StartFrame", set_new_parms = "SetNewParms";
    Function: set_change_parms = "SetChangeParms", client_connect = "ClientConnect";
    Function: put_client_in_server = "PutClientInServer", client_disconnect = "ClientDisconnect";
    Function: client_kill = "ClientKill";
    Function: player_pre_think = "PlayerPreThink", player_post_think = "PlayerPostThink";
}

impl Globals {
    pub(crate) fn declare(machine: &mut Machine) -> Result<Self> {
        let has_down = machine.global::<Vec3>("global_gravitydir").is_some();
        let globals = Self::resolve(machine)?;
        if !has_down {
            machine.store(globals.global_gravitydir, Vec3::new(0.0, 0.0, -1.0));
        }
        for dimension in [globals.dimension_default, globals.dimension_send] {
            if machine.load(dimension) == 0.0 {
                machine.store(dimension, 255.0);
            }
        }
        Ok(globals)
    }
}

/// An optimising compiler keeps a function's name and drops that of the global which holds it.
fn declare<T: Value>(machine: &mut Machine, name: &str) -> Result<Global<T>> {
    let global = machine.declare_global::<T>(name)?;
    if T::TYPE == Type::Function {
        machine.store(global.cast(), machine.function(name).unwrap_or_default());
    }
    Ok(global)
}

fn button_fields(machine: &Machine) -> Vec<(u32, Field<f32>)> {
    let name = |bit| match bit {
        0 => "button0".into(),
        1..=7 => format!("button{}", bit + 1),
        8 => "buttonuse".into(),
        9 => "buttonchat".into(),
        10 => "cursor_active".into(),
        _ => format!("button{}", bit - 2),
    };
    (0..19).filter_map(|bit| Some((1 << bit, machine.field(name(bit))?))).collect()
}

macro_rules! hooks {
    ($($hook:ident = $name:literal;)+) => {
        /// The functions that a program may have. Each is null if it does not.
        pub(crate) struct Hooks {
            $(pub $hook: Function,)+
        }

        impl Hooks {
            pub(crate) const NAMES: &[&str] = &[$($name),+];

            pub(crate) fn find(machine: &Machine) -> Self {
                Self { $($hook: machine.function($name).unwrap_or_default(),)+ }
            }
        }
    };
}

hooks! {
    init = "init";
    console_command = "ConsoleCmd";
    game_command = "GameCommand";
    shutdown = "SV_Shutdown";
    end_frame = "EndFrame";
    run_client_command = "SV_RunClientCommand";
    player_physics = "SV_PlayerPhysics";
    parse_client_command = "SV_ParseClientCommand";
    spectator_connect = "SpectatorConnect";
    spectator_think = "SpectatorThink";
    spectator_disconnect = "SpectatorDisconnect";
    restore_game = "RestoreGame";
    should_pause = "SV_ShouldPause";
    paused_tic = "SV_PausedTic";
}
