//! The entity fields that the engine uses.

use glam::Vec3;
use quakec_vm::{Entity, Field, Function, Machine, Progs, Result, Str, Type, Value};

use super::Row;

fn declares(progs: &Progs, name: &str, kind: Type) -> bool {
    progs.fields().iter().find(|field| field.name == name).is_some_and(|field| field.kind == kind)
}

macro_rules! fields {
    (
        declared { $($kind:ty: $($field:ident $(= $name:literal)?),+;)+ }
        optional { $($optional_kind:ty: $($optional:ident),+;)+ }
    ) => {
        pub(super) const OPTIONAL: Row = Row::implemented(
            stringify!($($($optional)+)+),
            "The engine uses them in a program that has them.",
        );
        pub(super) const DECLARED: Row = Row::implemented(
            concat!($($(name!($field $($name)?), " ",)+)+),
            "A program that lacks one has it added to its entities.",
        );

        #[derive(Clone)]
        pub(crate) struct Fields {
            $($(pub $field: Field<$kind>,)+)+
            $($(pub $optional: Option<Field<$optional_kind>>,)+)+
            /// Whether the program itself has these, which read as 255 if it does not.
            pub has_dimension_see: bool,
            pub has_dimension_seen: bool,
            /// `None` in a program that has no animation.
            pub animation_time: Option<Field<f32>>,
        }

        impl Fields {
            /// The words that entities need beyond the program's own.
            pub(crate) fn missing_words(progs: &Progs) -> u32 {
                let wanted = [$($((name!($field $($name)?), <$kind>::TYPE),)+)+];
                wanted.iter().filter(|(name, kind)| !declares(progs, name, *kind)).map(|(_, kind)| kind.words()).sum()
            }

            pub(crate) fn declare(machine: &mut Machine) -> Result<Self> {
                // The program is asked, because a loaded machine already has the added fields.
                let has = |name| declares(machine.progs(), name, f32::TYPE);
                Ok(Self {
                    $($($optional: machine.field(stringify!($optional)),)+)+
                    has_dimension_see: has("dimension_see"),
                    has_dimension_seen: has("dimension_seen"),
                    animation_time: machine.field("frame1time").filter(|_| has("frame1time")),
                    $($($field: machine.declare_field(name!($field $($name)?))?,)+)+
                })
            }
        }
    };
}

// The entities of an older save have no room for one more, so a new field is optional.
fields! {
    declared {
        f32: modelindex, frame, skin, effects, colormap, drawflags;
        f32: movetype, solid, flags, nextthink, spawnflags, health, takedamage, gravity, maxspeed;
        Vec3: origin, oldorigin, velocity, angles, avelocity, mins, maxs, size, absmin, absmax;
        Str: classname, model, message, netname;
        Function: think, customphysics;

        f32: hull, dphitcontentsmask, waterlevel, watertype, pmove_flags, ltime, lastruntime;
        f32: bouncefactor, bouncestop, ideal_yaw, yaw_speed, idealpitch, pitch_speed, style;
        i32: hitcontentsmaski;
        Vec3: gravitydir, punchangle;
        Entity: owner, groundentity, chain, aiment, enemy, goalentity;
        Function: touch, blocked, contentstransition;

        f32: frags, team, clientcolors, impulse, fixangle;
        Vec3: view_ofs, v_angle, movement;
        f32: teleport_time, button0, button2;
        Vec3: movedir;

        f32: frame1time, baseframe, basebone, skeletonindex, tag_index;

        f32: send_flags = "SendFlags", version = "Version", pvsflags, uniquespawnid;
        f32: dimension_see, dimension_seen, dimension_ghost, dimension_solid, dimension_hit;
        Function: send_entity = "SendEntity", customize = "customizeentityforclient";
        Entity: view2, viewmodelforclient, tag_entity, nodrawtoclient, drawonlytoclient;
    }
    optional {
        f32: button1, ping, ping_packetloss, ping_movementloss, clipgroup, disableclientprediction, light_lev;
        Str: clientstatus;
        Vec3: punchvector;
        Vec3: cursor_screen, cursor_trace_start, cursor_trace_endpos;
        Entity: cursor_trace_ent, movechain;
        Function: chainmoved, camera_transform, movetypesteplandevent;
    }
}

pub(super) const ROWS: &[Row] = rows! {
    Implemented "button3 button4 button5 button6 button7 button8 button9 button10 button11 button12 button13 button14 button15 button16 buttonuse buttonchat cursor_active": "A player's command sets them.";
    Implemented "playermodel playerskin netaddress": "They follow the client, in a NetQuake program.";
    Implemented "currentammo armorvalue weapon weaponframe weaponmodel ammo_shells ammo_nails ammo_rockets ammo_cells items items2 viewzoom": "A player is sent them as stats.";
    Implemented "dmg_take dmg_save dmg_inflictor clientcamera": "They change a player's view.";
    Implemented "abslight alpha scale fatness modelflags vw_index colormod glowmod color fullbright pflags glow_size glow_color glow_trail traileffectnum emiteffectnum dimension_ghost_alpha exteriormodeltoclient": "They are sent with an entity that has no `SendEntity`.";
    Implemented "sounds mdl": "The world's music track, and the model of scenery that has no spawn function.";

    Meaningless "light_level playerclass hasted": "as on FTE, the engine uses it only for Hexen 2";
    Meaningless "deadflag max_health armortype target targetname noise noise1 noise2 noise3": "only the game reads it";
    Meaningless "entnum drawmask predraw renderflags forceshader": "only CSQC's entities have it";

    Meaningless "crypto_encryptmethod crypto_idfp crypto_idfp_signed crypto_keyfp crypto_mykeyfp crypto_signmethod": "they stay empty, as on DarkPlaces without d0_blind_id";
    Meaningless "discardabledemo": "qs writes no demos";

    Unsupported "sendcomplexanimation": "a DarkPlaces client is sent an ordinary entity's `frame` alone";
    Unsupported "geomtype erp jointtype jointgroup damp_linear damp_angular max_angular": "qs has no rigid bodies or capsules";
};
