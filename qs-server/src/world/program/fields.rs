//! The entity fields that the engine uses. Those that a program lacks are added to its entities.

use glam::Vec3;
use quakec_vm::{Entity, Field, Function, Machine, Progs, Result, Str, Type, Value, Watch};

/// The sets of fields whose writes the machine records for us.
pub(crate) struct Watches {
    /// What the rules of sight read.
    pub facts: Watch,
    pub send_flags: Watch,
    /// What can give an idle entity something to do in a physics frame.
    pub wakers: Watch,
    pub solid: Watch,
    /// Every field, once a client across the network has been shown anything.
    pub entity_state: Watch,
    /// Has no fields until a recording needs checksums.
    pub audit: Watch,
}

fn declares(progs: &Progs, name: &str, kind: Type) -> bool {
    progs.fields().iter().find(|field| field.name == name).is_some_and(|field| field.kind == kind)
}

macro_rules! fields {
    (@name $field:ident) => { stringify!($field) };
    (@name $field:ident $name:literal) => { $name };
    ($($kind:ty: $($field:ident $(= $name:literal)?),+;)+) => {
        pub(crate) struct Fields {
            $($(pub $field: Field<$kind>,)+)+
            /// Whether the program itself has these, which read as 255 if it does not.
            pub has_dimension_see: bool,
            pub has_dimension_seen: bool,
            /// `None` in a program that has no animation.
            pub animation_time: Option<Field<f32>>,
        }

        impl Fields {
            /// The words that entities need beyond the program's own.
            pub(crate) fn missing_words(progs: &Progs) -> u32 {
                let wanted = [$($((fields!(@name $field $($name)?), <$kind>::TYPE),)+)+];
                wanted.iter().filter(|(name, kind)| !declares(progs, name, *kind)).map(|(_, kind)| kind.words()).sum()
            }

            pub(crate) fn declare(machine: &mut Machine) -> Result<Self> {
                // The program is asked, because a loaded machine already has the added fields.
                let has = |name| declares(machine.progs(), name, f32::TYPE);
                Ok(Self {
                    has_dimension_see: has("dimension_see"),
                    has_dimension_seen: has("dimension_seen"),
                    animation_time: machine.field("frame1time").filter(|_| has("frame1time")),
                    $($($field: machine.declare_field(fields!(@name $field $($name)?))?,)+)+
                })
            }
        }
    };
}

fields! {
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

impl Fields {
    pub(crate) fn watch(&self, machine: &mut Machine, watches: &Watches) {
        macro_rules! watch {
            ($watch:ident: $($field:ident),+) => { $(machine.watch_field(watches.$watch, self.$field);)+ };
        }
        watch!(facts: send_entity, customize, pvsflags, effects, viewmodelforclient, tag_entity);
        watch!(facts: nodrawtoclient, drawonlytoclient);
        watch!(facts: dimension_see, dimension_seen, dimension_ghost);
        watch!(send_flags: send_flags, version);
        watch!(solid: solid);
        watch!(wakers: movetype, nextthink, customphysics);
    }
}
