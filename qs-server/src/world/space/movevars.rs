//! The variables that tune QuakeWorld's player movement.

use crate::console::{ENGINE, VarId, Vars};
use crate::saved_form as format;

/// Clients are told these as a level starts, and predict with them, so they hold for that level.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MoveVars {
    pub stop_speed: f32,
    pub spectator_speed: f32,
    pub accelerate: f32,
    pub water_accelerate: f32,
    pub friction: f32,
    pub water_friction: f32,
    pub fly_friction: f32,
    /// `None` leaves QuakeWorld's own, which is seldom felt.
    pub edge_friction: Option<f32>,
    pub sink_speed: f32,
    pub step_height: f32,
    pub quirks: Quirks,
}

/// The `pm_` variables that change the rules. As in FTE, `runstandardplayerphysics` has them off.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Quirks {
    pub air_step: bool,
    pub auto_bunny: bool,
    pub bunny_friction: bool,
    pub bunny_speed_cap: f32,
    pub kt_jump: f32,
    pub persistent_ground: bool,
    pub slide_fix: bool,
    pub slidy_slopes: bool,
    pub step_down: bool,
    pub wall_jump: i32,
}

#[inline]
fn unless_empty(vars: &Vars, id: VarId) -> Option<f32> {
    (!vars[id].text().is_empty()).then(|| vars[id].value())
}

/// The tallest step that can be climbed.
#[inline]
pub(crate) fn step_height(vars: &Vars) -> f32 {
    unless_empty(vars, ENGINE.pm_stepheight).unwrap_or(18.0)
}

/// The quirks are not saved, since they are read from variables for each command.
macro_rules! saved {
    ($($field:ident),+) => {
        pub(super) fn image(self) -> format::Tuning {
            let Self { $($field,)+ quirks: _ } = self;
            format::Tuning { $($field),+ }
        }

        pub(super) fn restore(format::Tuning { $($field),+ }: format::Tuning) -> Self {
            Self { $($field,)+ quirks: Quirks::default() }
        }
    };
}

impl MoveVars {
    saved! {
        stop_speed, spectator_speed, accelerate, water_accelerate, friction, water_friction,
        fly_friction, edge_friction, sink_speed, step_height
    }

    pub(crate) fn read(vars: &Vars) -> Self {
        let movevars = Self {
            stop_speed: vars[ENGINE.sv_stopspeed].value(),
            spectator_speed: vars[ENGINE.sv_spectatormaxspeed].value(),
            accelerate: vars[ENGINE.sv_accelerate].value(),
            water_accelerate: vars[ENGINE.sv_wateraccelerate].value(),
            friction: vars[ENGINE.sv_friction].value(),
            water_friction: vars[ENGINE.sv_waterfriction].value(),
            step_height: step_height(vars),
            ..Self::default()
        };
        Self { quirks: Quirks::default(), ..movevars.with_info_keys(vars) }
    }

    /// With the present values of the variables that are info keys, which clients learn at once.
    pub(crate) fn with_info_keys(self, vars: &Vars) -> Self {
        let is_on = |id: VarId| vars[id].value() != 0.0;
        let quirks = Quirks {
            air_step: is_on(ENGINE.pm_airstep),
            auto_bunny: is_on(ENGINE.pm_autobunny),
            bunny_friction: is_on(ENGINE.pm_bunnyfriction),
            bunny_speed_cap: vars[ENGINE.pm_bunnyspeedcap].value(),
            kt_jump: vars[ENGINE.pm_ktjump].value().min(1.0),
            persistent_ground: is_on(ENGINE.pm_pground),
            slide_fix: is_on(ENGINE.pm_slidefix),
            slidy_slopes: is_on(ENGINE.pm_slidyslopes),
            step_down: is_on(ENGINE.pm_stepdown),
            wall_jump: vars[ENGINE.pm_walljump].integer(),
        };
        Self {
            fly_friction: unless_empty(vars, ENGINE.pm_flyfriction).unwrap_or(4.0),
            edge_friction: unless_empty(vars, ENGINE.pm_edgefriction),
            sink_speed: unless_empty(vars, ENGINE.pm_watersinkspeed).unwrap_or(60.0),
            quirks,
            ..self
        }
    }
}
