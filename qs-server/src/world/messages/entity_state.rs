//! Reads an ordinary entity's state, as a client is sent it.

use glam::Vec3;
use qs_network::protocol::{EntityState, PredInfo, RenderFlags, Solid as Shape, angle_to_short};
use quakec_vm::library::vector_angles;
use quakec_vm::{Edict, Entity, Field, Machine, Str, Value, Variant, Watch, to_int};

use crate::world::{Flags, MoveType, Presence, Solid, World};

const DIM_LIGHT: u32 = 8;
/// In NetQuake the first hides the model. QuakeWorld reads both as flags that a player carries.
const NO_DRAW: u32 = 16;
const CARRIED_FLAGS: u32 = 16 | 32;
const BLUE: u32 = 64;
const RED: u32 = 128;
/// The re-release has these in place of the last four.
const QUAD_LIGHT: u32 = 16;
const PENT_LIGHT: u32 = 32;
const CANDLE_LIGHT: u32 = 64;
/// The effects that light DarkPlaces' world, and so are seen with no model.
pub(crate) const LIGHT_EFFECTS: u32 = 1 | 2 | 4 | DIM_LIGHT | BLUE | RED | 1024 | 2048;
const FULL_BRIGHT: u32 = 512;
/// DarkPlaces' glow is white unless it is told otherwise.
const WHITE: u8 = 254;
const LOW_PRECISION: u32 = 1 << 22;
const INVULNERABILITY: i32 = 1 << 20;
const QUAD_DAMAGE: i32 = 1 << 22;
/// In `pflags`: the entity is a light, even with no model.
const FULL_DYNAMIC: i32 = 128;

macro_rules! optional_fields {
    ($($kind:ty: $($field:ident),+;)+) => {
        /// The fields that matter only to an entity's state. One that a program lacks reads as 0.
        #[derive(Clone)]
        pub(super) struct StateFields {
            $($($field: Option<Field<$kind>>,)+)+
            /// The words of all of those. In most entities they are 0.
            words: Vec<Field<u32>>,
            items: Option<Field<f32>>,
        }

        impl StateFields {
            pub(crate) fn find(machine: &Machine) -> Self {
                $($(let $field: Option<Field<$kind>> = machine.field(stringify!($field));)+)+
                let spans = [$($($field.map(|it| it.offset()..it.offset() + <$kind>::TYPE.words()),)+)+];
                let words = spans.into_iter().flatten().flatten();
                let words = words.map(|word| machine.interpret(Variant::of(word))).collect();
                Self { $($($field,)+)+ words, items: machine.field("items") }
            }

            fn watch_own(&self, machine: &mut Machine, watch: Watch) {
                self.words.iter().for_each(|&word| machine.watch_field(watch, word));
                self.items.into_iter().for_each(|items| machine.watch_field(watch, items));
            }
        }
    };
}

optional_fields! {
    f32: alpha, scale, fatness, modelflags, vw_index, basebone, baseframe, tag_index;
    f32: light_lev, pflags, glow_size, glow_color, glow_trail, traileffectnum, emiteffectnum;
    f32: dimension_ghost_alpha, abslight, fullbright;
    Vec3: colormod, glowmod, color;
    Entity: exteriormodeltoclient;
}

impl StateFields {
    /// Whether an entity can have [a body](Subject::has_body), by fields that delivery watches.
    #[inline]
    pub(super) fn may_be_drawn(&self, machine: &Machine, world: &World, entity: Entity) -> bool {
        let fields = &world.fields;
        machine.get(entity, fields.modelindex) != 0.0
            || machine.get(entity, fields.skin) < 0.0
            || self.pflags.is_some_and(|it| to_int(machine.get(entity, it)) & FULL_DYNAMIC != 0)
            || !machine.get(entity, fields.viewmodelforclient).is_world()
            || world.compat.darkplaces_networking
                && to_int(machine.get(entity, fields.effects)) as u32 & LIGHT_EFFECTS != 0
    }

    pub(super) fn watch_drawing(&self, machine: &mut Machine, world: &World) {
        for field in [world.fields.modelindex, world.fields.skin].into_iter().chain(self.pflags) {
            machine.watch_field(world.watches.facts, field);
        }
    }

    /// Watches all that the state of an entity other than a player is read from.
    pub(super) fn watch_state(&self, machine: &mut Machine, world: &World) {
        let watch = world.watches.entity_state;
        macro_rules! watch {
            ($($field:ident),+) => { $(machine.watch_field(watch, world.fields.$field);)+ };
        }
        watch!(
            origin, angles, mins, maxs, model, modelindex, frame, skin, colormap, effects, style
        );
        watch!(movetype, solid, owner, viewmodelforclient, tag_entity, dimension_ghost, drawflags);
        self.watch_own(machine, watch);
    }
}

/// The state of a static entity, which has no one viewer.
pub(super) fn of_static(machine: &Machine, world: &World, entity: Entity) -> EntityState {
    let extras = &StateFields::find(machine);
    Subject::new(machine, world, extras, entity, Entity::WORLD).state()
}

/// One entity, as one viewer sees it.
pub(super) struct Subject<'a> {
    pub machine: &'a Machine,
    pub world: &'a World,
    extras: &'a StateFields,
    pub entity: Entity,
    edict: Edict<'a>,
    pub viewer: Entity,
}

impl<'a> Subject<'a> {
    #[inline(always)]
    pub(super) fn new(
        machine: &'a Machine,
        world: &'a World,
        extras: &'a StateFields,
        entity: Entity,
        viewer: Entity,
    ) -> Self {
        Self { machine, world, extras, entity, edict: machine.edict(entity), viewer }
    }

    #[inline(always)]
    fn get<T: Value>(&self, field: Field<T>) -> T {
        self.edict.get(field)
    }

    #[inline(always)]
    fn extra<T: Value + Default>(&self, field: Option<Field<T>>) -> T {
        field.map(|field| self.get(field)).unwrap_or_default()
    }

    /// Whether there is anything of it to see.
    pub(crate) fn is_visible(&self) -> bool {
        if self.entity == self.viewer {
            return true;
        }
        !self.world.shared.clients.is_spectator(self.entity)
            && (self.has_body() || self.is_camera())
    }

    #[inline]
    pub(crate) fn has_body(&self) -> bool {
        let (fields, name) = (&self.world.fields, self.model_name());
        if self.world.compat.darkplaces_networking {
            let effects = to_int(self.get(fields.effects)) as u32;
            if effects & (NO_DRAW | LIGHT_EFFECTS) != 0 {
                return effects & NO_DRAW == 0;
            }
        }
        !name.is_null() && !self.machine.text(name).is_empty()
            || self.get(fields.skin) < 0.0
            || to_int(self.extra(self.extras.pflags)) & FULL_DYNAMIC != 0
            || !self.get(fields.viewmodelforclient).is_world()
    }

    /// Its `model`, if it has a `modelindex` too.
    pub(crate) fn model_name(&self) -> Str {
        let fields = &self.world.fields;
        if self.get(fields.modelindex) == 0.0 { Str::NULL } else { self.get(fields.model) }
    }

    #[inline]
    pub(crate) fn is_camera(&self) -> bool {
        let view2 = self.machine.get(self.viewer, self.world.fields.view2);
        [view2, self.world.cameras.of(self.viewer)].contains(&self.entity)
    }

    /// Whether its state is the same for every viewer but its `owner`.
    pub(crate) fn is_impersonal(&self) -> bool {
        self.extra(self.extras.exteriormodeltoclient).is_world()
            && self.get(self.world.fields.dimension_ghost) == 0.0
    }

    /// `SV_Snapshot_BuildStateQ1`.
    pub(crate) fn state(&self) -> EntityState {
        let fields = &self.world.fields;
        let int = |field| to_int(self.get(field));
        let mut state = EntityState::default();
        state.origin = self.get(fields.origin);
        state.angles = self.get(fields.angles).to_array().map(angle_to_short);
        state.model = self.model(int(fields.modelindex));
        (state.frame, state.skin) = (int(fields.frame) as u16, int(fields.skin) as i16);
        let colormap = int(fields.colormap);
        let is_named = colormap >= 1024 || colormap <= self.world.entities.player_slots() as i32;
        state.colormap = if is_named { colormap.max(0) as u8 } else { 0 };
        let (movetype, flags) = (MoveType::from(self.get(fields.movetype)), &mut state.flags);
        let is_darkplaces = self.world.compat.darkplaces_networking;
        flags.set(
            RenderFlags::STEP,
            movetype == MoveType::Step || movetype == MoveType::None && !is_darkplaces,
        );
        flags.set(RenderFlags::VIEW_MODEL, !self.get(fields.viewmodelforclient).is_world());
        flags.set(RenderFlags::TWO_COLOURS, colormap >= 1024);
        state.effects = int(fields.effects) as u32 & !LOW_PRECISION;
        state.draw_flags = int(fields.drawflags) as u8;
        state.tag_entity = self.get(fields.tag_entity).number() as u16;
        (state.solid, state.pred_info) = (self.shape(), self.pred_info());
        if state.pred_info.movetype != 0 {
            state.gravity_dir = self.gravity_dir();
        }
        if self.extras.words.iter().any(|&word| self.get(word) != 0) {
            self.add_extras(&mut state);
        }
        if is_darkplaces && self.machine.text(self.model_name()).is_empty() {
            state.model = 0;
        } else if self.world.compat.netquake_effects {
            self.translate_effects(&mut state);
        } else if self.world.compat.rerelease_effects {
            let light = |bit, colour| if state.effects & bit != 0 { colour } else { 0 };
            let lights = light(QUAD_LIGHT, BLUE) | light(PENT_LIGHT, RED);
            state.effects = state.effects & !(QUAD_LIGHT | PENT_LIGHT | CANDLE_LIGHT) | lights;
        }
        if self.get(fields.dimension_ghost) != 0.0 {
            state.alpha = self.as_ghost(state.alpha);
        }
        state
    }

    /// A client would look a model up past the end of its list.
    #[inline]
    fn model(&self, number: i32) -> u16 {
        if number as usize <= self.world.models.names().iter().len() { number as u16 } else { 0 }
    }

    #[inline(never)]
    fn add_extras(&self, state: &mut EntityState) {
        let extras = self.extras;
        let extra = |field| to_int(self.extra(field));
        let tint = |field| match self.extra::<Vec3>(field) {
            Vec3::ZERO => [32; 3],
            tint => tint.to_array().map(|part| (part * 32.0) as u8),
        };
        state.second_model = self.model(extra(extras.vw_index));
        if extra(extras.basebone) >= 0 {
            (state.base_bone, state.base_frame) =
                (extra(extras.basebone) as u8, extra(extras.baseframe) as u16);
        } else {
            // A mark. Its skeleton is read for each packet, since that changes with no field.
            state.pose = 1;
        }
        state.flags.set(RenderFlags::GLOW_TRAIL, self.extra(extras.glow_trail) != 0.0);
        state.flags.set(
            RenderFlags::EXTERIOR_MODEL,
            !self.viewer.is_world() && self.extra(extras.exteriormodeltoclient) == self.viewer,
        );
        state.effects |= (extra(extras.modelflags) as u32) << 24;
        if self.extra(extras.alpha) != 0.0 {
            state.alpha = ((self.extra(extras.alpha) * 254.0) as u8).clamp(1, 254);
        }
        if self.extra(extras.scale) != 0.0 {
            state.scale = ((self.extra(extras.scale) * 16.0) as u8).max(1);
        }
        state.fatness = extra(extras.fatness) as i8;
        state.colormod = tint(extras.colormod);
        state.glow_size = (self.extra(extras.glow_size) / 4.0) as u8;
        (state.glow_colour, state.glowmod) = (extra(extras.glow_color) as u8, tint(extras.glowmod));
        if self.world.compat.darkplaces_networking {
            let glows = state.glow_size != 0 || state.flags.contains(RenderFlags::GLOW_TRAIL);
            state.glow_colour =
                if glows && state.glow_colour == 0 { WHITE } else { state.glow_colour };
            state.effects |= if self.extra(extras.fullbright) != 0.0 { FULL_BRIGHT } else { 0 };
        }
        state.tag_index = extra(extras.tag_index) as u8;
        state.light_colour = (self.extra(extras.color) * 1024.0).to_array().map(|part| part as u16);
        state.light_radius = self.extra(extras.light_lev) as u16;
        if state.light_colour != [0; 3] || state.light_radius != 0 || extra(extras.pflags) != 0 {
            state.light_style = to_int(self.get(self.world.fields.style)) as u8;
            state.light_flags = extra(extras.pflags) as u8;
        }
        if state.has_abs_light() {
            state.abs_light = to_int(self.extra(extras.abslight) * 255.0) as u8;
        }
        state.trail_effect = extra(extras.traileffectnum) as u16;
        state.emit_effect = extra(extras.emiteffectnum) as u16;
    }

    fn translate_effects(&self, state: &mut EntityState) {
        if state.effects & NO_DRAW != 0 {
            state.model = 0;
        }
        if self.world.entities.is_player_slot(self.entity) {
            state.effects &= !CARRIED_FLAGS;
        }
        if state.effects & (DIM_LIGHT | RED | BLUE) == DIM_LIGHT {
            let items = to_int(self.extra(self.extras.items));
            let colour = |item, colour| if items & item != 0 { colour } else { 0 };
            let colours = colour(INVULNERABILITY, RED) | colour(QUAD_DAMAGE, BLUE);
            if colours != 0 {
                state.effects ^= DIM_LIGHT | colours;
            }
        }
    }

    fn shape(&self) -> Shape {
        let fields = &self.world.fields;
        let has_contents = self.get(fields.skin) < 0.0;
        match self.get(fields.solid).into() {
            _ if self.get(fields.owner) == self.viewer => Shape::NOT,
            Solid::Bsp => Shape::MODEL,
            _ if has_contents && self.get(fields.modelindex) != 0.0 => Shape::MODEL,
            solid if has_contents || matches!(solid, Solid::Box | Solid::SlideBox) => {
                Shape::of_box(self.get(fields.mins), self.get(fields.maxs))
            }
            _ => Shape::NOT,
        }
    }

    fn as_ghost(&self, alpha: u8) -> u8 {
        let fields = &self.world.fields;
        let (ghost, seen) =
            (to_int(self.get(fields.dimension_ghost)), to_int(self.get(fields.dimension_seen)));
        let sees = self.world.dimension_see(self.machine, self.viewer);
        if sees & ghost == 0 || sees & seen & !ghost != 0 {
            return alpha;
        }
        let share = self.extra(self.extras.dimension_ghost_alpha);
        (f32::from(alpha) * if share == 0.0 { 0.5 } else { share }) as u8
    }

    /// A client needs it only to predict a player.
    fn gravity_dir(&self) -> [u8; 2] {
        let down = match self.get(self.world.fields.gravitydir) {
            Vec3::ZERO => self.machine.load(self.world.globals.global_gravitydir),
            own => own,
        };
        if down.z == -1.0 {
            return [0; 2];
        }
        let steps = vector_angles(down.with_z(-down.z), None) / 360.0 * 256.0;
        [steps.x - 192.0, steps.y].map(|steps| to_int(steps) as u8)
    }

    /// Only a player who moves command by command can be predicted.
    fn pred_info(&self) -> PredInfo {
        let (fields, mut info) = (&self.world.fields, PredInfo::default());
        let Some(client) = self.world.shared.clients.get(self.entity) else { return info };
        let movetype = to_int(self.get(fields.movetype)) as u8 & 63;
        if movetype == 0 {
            return info;
        }
        info.velocity = self.get(fields.velocity).to_array().map(|speed| (speed * 8.0) as i16);
        if client.presence == Presence::SelfMoving {
            let on_ground = self.world.flags(self.machine, self.entity).contains(Flags::ON_GROUND);
            (info.movetype, info.on_ground) = (movetype, on_ground);
            info.jump_held = client.jump_held;
            if self.entity != self.viewer {
                info.movement = self.get(fields.movement).to_array().map(|speed| speed as i16);
                info.msec =
                    self.world.host_milliseconds().saturating_sub(client.moved_until).min(255)
                        as u8;
            }
        }
        info
    }
}
