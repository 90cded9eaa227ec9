//! What a player is told of itself: the engine's stats, its wounds and its camera.

use qs_network::protocol::stat;
use qs_runner::{Damage, Packet, Stats};
use quakec_vm::{Entity, Field, Global, Machine, Str, to_int};

use crate::console::{DARKPLACES as DP, ENGINE, VarId};
use crate::world::{Svc, World, step_height};

const FIELDS: [(u8, &str); 10] = [
    (stat::HEALTH, "health"),
    (stat::AMMO, "currentammo"),
    (stat::ARMOR, "armorvalue"),
    (stat::WEAPON_FRAME, "weaponframe"),
    (stat::SHELLS, "ammo_shells"),
    (stat::NAILS, "ammo_nails"),
    (stat::ROCKETS, "ammo_rockets"),
    (stat::CELLS, "ammo_cells"),
    (stat::ACTIVE_WEAPON, "weapon"),
    (stat::IDEAL_PITCH, "idealpitch"),
];
const TALLIES: [&str; 4] = ["total_secrets", "total_monsters", "found_secrets", "killed_monsters"];
const VARIABLES: [(u8, VarId); 11] = [
    (stat::FRICTION, ENGINE.sv_friction),
    (stat::WATER_FRICTION, ENGINE.sv_waterfriction),
    (stat::TIC_RATE, ENGINE.sv_mintic),
    (stat::TIME_SCALE, ENGINE.sv_gamespeed),
    (stat::GRAVITY, ENGINE.sv_gravity),
    (stat::STOP_SPEED, ENGINE.sv_stopspeed),
    (stat::SPECTATOR_MAX_SPEED, ENGINE.sv_spectatormaxspeed),
    (stat::ACCELERATE, ENGINE.sv_accelerate),
    (stat::AIR_ACCELERATE, ENGINE.sv_airaccelerate),
    (stat::WATER_ACCELERATE, ENGINE.sv_wateraccelerate),
    (stat::EDGE_FRICTION, ENGINE.pm_edgefriction),
];

/// The movement stats are valid, and slopes and edges work as in QuakeWorld.
const QUAKEWORLD_MOVES: u32 = 0x8001_0002;

/// Where one level's program keeps those. It need not have any of them.
#[derive(Clone)]
pub(crate) struct ClientData {
    fields: Vec<(u8, Field<f32>)>,
    tallies: [Option<Global<f32>>; TALLIES.len()],
    weaponmodel: Option<Field<Str>>,
    items: Option<Field<f32>>,
    items2: Option<Field<f32>>,
    viewzoom: Option<Field<f32>>,
    damage: Option<([Field<f32>; 2], Field<Entity>)>,
    clientcamera: Option<Field<Entity>>,
}

impl ClientData {
    pub(crate) fn find(machine: &Machine) -> Self {
        let damage = || {
            let amounts = [machine.field("dmg_save")?, machine.field("dmg_take")?];
            Some((amounts, machine.field("dmg_inflictor")?))
        };
        let field = |(index, name)| Some((index, machine.field(name)?));
        Self {
            fields: FIELDS.into_iter().filter_map(field).collect(),
            tallies: TALLIES.map(|name| machine.global(name)),
            weaponmodel: machine.field("weaponmodel"),
            items: machine.field("items"),
            items2: machine.field("items2"),
            viewzoom: machine.field("viewzoom"),
            damage: damage(),
            clientcamera: machine.field("clientcamera"),
        }
    }

    pub(crate) fn tallies(&self, machine: &Machine) -> [i32; 4] {
        self.tallies.map(|global| global.map_or(0, |global| to_int(machine.load(global))))
    }

    /// Has a player look from its `clientcamera`, if it has one.
    #[inline]
    pub(crate) fn follow_camera(&self, machine: &Machine, world: &mut World, player: Entity) {
        let camera = self.clientcamera.map(|field| machine.get(player, field));
        if let Some(camera) = camera.filter(|&it| !it.is_world() && world.cameras.set(player, it)) {
            world.tell(player, Svc::SetView { entity: camera.number() });
        }
    }

    #[doc(alias = "SV_WriteClientdataToMessage")]
    pub(crate) fn write(&self, vm: &mut Machine, world: &World, player: Entity, out: &mut Packet) {
        self.write_stats(vm, world, player, &mut out.stats);
        if let Some(data) = &mut out.client_data {
            let fields = &world.fields;
            data.punch_angle = vm.get(player, fields.punchangle);
            data.punch_vector = fields.punchvector.map(|it| vm.get(player, it)).unwrap_or_default();
            data.ideal_pitch = vm.get(player, fields.idealpitch) as i8;
            data.in_water = vm.get(player, fields.waterlevel) >= 2.0;
            out.sequence = world.shared.clients.get(player).map_or(0, |it| it.moves.sequence);
        }
        if let Some((amounts, inflictor)) = self.damage
            && amounts.iter().any(|&field| vm.get(player, field) != 0.0)
        {
            let [origin, mins, maxs] = [world.fields.origin, world.fields.mins, world.fields.maxs]
                .map(|field| vm.get(vm.get(player, inflictor), field));
            let [armour, blood] = amounts.map(|field| vm.get(player, field) as u8);
            out.damage = Some(Damage { armour, blood, from: origin + (mins + maxs) * 0.5 });
            amounts.into_iter().for_each(|field| vm.set(player, field, 0.0));
        }
    }

    /// Those of the player or of the one whom it watches, as `SV_CalcClientStats` gives them.
    pub(super) fn write_stats(&self, vm: &Machine, world: &World, player: Entity, out: &mut Stats) {
        let entity = world.cameras.subject(player);
        let (edict, vars) = (vm.edict(entity), &world.shared.console.vars);
        let get = |field: Option<Field<f32>>| field.map_or(0.0, |field| edict.get(field));
        out.extend(self.fields.iter().map(|&(index, field)| (index, edict.get(field))));
        out.extend(VARIABLES.iter().map(|&(index, id)| (index, vars[id].value())));
        let (zoom, punch) = (get(self.viewzoom), edict.get(world.fields.punchangle));
        out.extend([
            // The speed of a jump, the top speed in the air, and QuakeWorld's acceleration there.
            (stat::JUMP_VELOCITY, 270.0),
            (stat::MAX_AIR_SPEED, 30.0),
            (stat::AIR_ACCEL_QW, 1.0),
            (stat::VIEW_HEIGHT, edict.get(world.fields.view_ofs).z),
            (stat::VIEW_ZOOM, if zoom == 0.0 { 255.0 } else { (zoom * 255.0).max(1.0) }),
            (stat::PUNCH_ANGLE, punch.x),
            (stat::PUNCH_ANGLE + 1, punch.y),
            (stat::PUNCH_ANGLE + 2, punch.z),
            (stat::STEP_HEIGHT, step_height(vars)),
        ]);
        if let Some(client) = world.shared.clients.get(player) {
            let gravity = world.var(ENGINE.sv_gravity).value();
            let share = if gravity == 0.0 { 1.0 } else { client.gravity / gravity };
            out.extend([(stat::MAX_SPEED, client.max_speed), (stat::ENTITY_GRAVITY, share)]);
        }

        let weapon = self.weaponmodel.map(|field| edict.get(field)).filter(|it| !it.is_null());
        let weapon = weapon.and_then(|name| world.models.names().find(vm.text(name)));
        let more_items = match self.items2 {
            Some(_) => to_int(get(self.items2)) << 23,
            None => to_int(vm.load(world.globals.serverflags)) << 28,
        };
        out.extend_integers([
            (stat::WEAPON_MODEL, weapon.map_or(0, |number| number.get().into())),
            (stat::ITEMS, to_int(get(self.items)) | more_items),
            (stat::VIEW2, edict.get(world.fields.view2).number() as i32),
            (stat::MOVE_FLAGS, QUAKEWORLD_MOVES as i32),
        ]);
        if world.compat.darkplaces_networking && !vars[DP.sv_qcstats].is_on() {
            write_darkplaces_movevars(vm, world, entity, out);
        }
        world
            .stats
            .of(vm, entity, world.compat.darkplaces_networking)
            .for_each(|(index, stat)| out.push(index, stat));
    }
}

/// Those that FTE lacks or has otherwise, which replace what was listed before.
fn write_darkplaces_movevars(vm: &Machine, world: &World, player: Entity, out: &mut Stats) {
    const VALID: u32 = 1 << 31;
    const FLAGS: [VarId; 3] = [
        DP.sv_gameplayfix_q2airaccelerate,
        DP.sv_gameplayfix_nogravityonground,
        DP.sv_gameplayfix_gravityunaffectedbyticrate,
    ];
    const BEFORE_FLAGS: [VarId; 5] = [
        DP.sv_airaccel_qw_stretchfactor,
        DP.sv_aircontrol_penalty,
        DP.sv_airspeedlimit_nonqw,
        DP.sv_airstrafeaccel_qw,
        DP.sv_aircontrol_power,
    ];
    const AFTER_FLAGS: [VarId; 11] = [
        DP.sv_warsowbunny_airforwardaccel,
        DP.sv_warsowbunny_accel,
        DP.sv_warsowbunny_topspeed,
        DP.sv_warsowbunny_turnaccel,
        DP.sv_warsowbunny_backtosideratio,
        DP.sv_airstopaccelerate,
        DP.sv_airstrafeaccelerate,
        DP.sv_maxairstrafespeed,
        DP.sv_aircontrol,
        ENGINE.fraglimit,
        ENGINE.timelimit,
    ];
    let value = |id| world.var(id).value();
    let or = |id, other| if value(id) >= 0.0 { value(id) } else { value(other) };
    let gravity = Some(vm.get(player, world.fields.gravity)).filter(|&it| it != 0.0);
    out.extend((stat::STRETCH_FACTOR..).zip(BEFORE_FLAGS.map(value)));
    out.extend((stat::MOVE_FLAGS + 1..).zip(AFTER_FLAGS.map(value)));
    out.extend([
        (stat::WATER_FRICTION, or(ENGINE.sv_waterfriction, ENGINE.sv_friction)),
        (stat::MAX_SPEED, value(ENGINE.sv_maxspeed)),
        (stat::SPECTATOR_MAX_SPEED, value(ENGINE.sv_maxspeed)),
        (stat::AIR_ACCELERATE, or(ENGINE.sv_airaccelerate, ENGINE.sv_accelerate)),
        (stat::WATER_ACCELERATE, or(ENGINE.sv_wateraccelerate, ENGINE.sv_accelerate)),
        (stat::ENTITY_GRAVITY, gravity.unwrap_or(1.0)),
        (stat::JUMP_VELOCITY, value(DP.sv_jumpvelocity)),
        (stat::MAX_AIR_SPEED, value(DP.sv_maxairspeed)),
        (stat::AIR_ACCEL_QW, value(DP.sv_airaccel_qw)),
        (stat::AIR_ACCEL_QW + 1, value(DP.sv_airaccel_sideways_friction)),
    ]);
    let flags = (0..).zip(FLAGS).map(|(bit, id)| u32::from(world.var(id).is_on()) << bit);
    out.extend_integers([(stat::MOVE_FLAGS, (VALID | flags.sum::<u32>()) as i32)]);
}
