//! The globals that the engine uses. Some hold id's hooks.

use glam::Vec3;
use quakec_vm::{Entity, Field, Function, Global, Machine, Result, Str, Type, Value};

use super::Row;

/// `parm1` and up.
pub(crate) const SPAWN_PARMS: usize = 64;

macro_rules! globals {
    (
        declared { $($kind:ty: $($global:ident $(= $name:literal)?),+;)+ }
        optional { $($optional_kind:ty: $($optional:ident),+;)+ }
    ) => {
        const HANDLES: &[(Type, Row)] = &[
            $((<$kind>::TYPE, Row::implemented(concat!($(name!($global $($name)?), " ",)+), "")),)+
            $((<$optional_kind>::TYPE, Row::implemented(stringify!($($optional)+), "")),)+
        ];

        /// A declared one that the program lacks is memory that only the engine sees.
        #[derive(Clone)]
        pub(crate) struct Globals {
            $($(pub $global: Global<$kind>,)+)+
            $($(pub $optional: Option<Global<$optional_kind>>,)+)+
            pub parms: [Option<Global<f32>>; SPAWN_PARMS],
            /// The field that each bit of a command's buttons sets, where the program has it.
            pub buttons: Vec<(u32, Field<f32>)>,
        }

        impl Globals {
            fn resolve(machine: &mut Machine) -> Result<Self> {
                Ok(Self {
                    $($($global: declare(machine, name!($global $($name)?))?,)+)+
                    $($($optional: machine.global(stringify!($optional)),)+)+
                    parms: std::array::from_fn(|index| machine.global(format!("parm{}", index + 1))),
                    buttons: button_fields(machine),
                })
            }
        }
    };
}

globals! {
    // One more would move a program's heap, and so the pointers that a recording has summed.
    declared {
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

        f32: trace_allsolid, trace_startsolid, trace_fraction, trace_inwater, trace_inopen;
        Vec3: trace_endpos, trace_plane_normal;
        f32: trace_plane_dist;
        Entity: trace_ent;
    }
    optional {
        f32: coop, trace_dpstartcontents, trace_dphitcontents, trace_dphitq3surfaceflags;
        i32: trace_brush_id, trace_brush_faceid, trace_surface_id, trace_bone_id, trace_triangle_id;
        Str: trace_surfacename, trace_dphittexturename;
        Vec3: input_cursor_screen, input_cursor_trace_start, input_cursor_trace_endpos;
        f32: input_cursor_entitynumber;
        Str: worldstatus;
    }
}

pub(super) const ROWS: &[Row] = rows! {
    Implemented "SV_InitCmd": "Console text for a DarkPlaces client, before it loads the level.";
    Implemented "trace_endcontents trace_endcontentsf trace_endcontentsi trace_surfaceflags trace_surfaceflagsf trace_surfaceflagsi": "Sets of bits, as a float or an integer.";
    Implemented "total_secrets total_monsters found_secrets killed_monsters": "A player is sent them as stats.";
    Implemented "parm1": "It and those up to `parm64` carry a player to the next level.";
    Implemented "trace_networkentity": "In CSQC, the number of the server's entity that a trace met.";
    Implemented "__fullspawndata": "The text of the entity that is spawning.";
    Implemented "cycle_wrapped thisprogs": "The machine sets them.";


    Implemented "input_weapon input_lightlevel input_head_status input_head_weapon input_left_status input_left_weapon input_right_status input_right_weapon input_head_origin input_head_angles input_head_velocity input_head_avelocity input_left_origin input_left_angles input_left_velocity input_left_avelocity input_right_origin input_right_angles input_right_velocity input_right_avelocity": "They are 0 unless `_pext_vrinputs` is on.";

    Meaningless "input_clienttime": "no protocol carries it";

    Unsupported "serverid": "qs has no sub-servers";
};

/// The rows that have handles: those that hold hooks, or the others.
pub(super) fn declared(hooks: bool) -> impl Iterator<Item = &'static Row> {
    HANDLES.iter().filter(move |(kind, _)| (*kind == Type::Function) == hooks).map(|(_, row)| row)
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
