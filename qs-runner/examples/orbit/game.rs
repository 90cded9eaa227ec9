//! Players fly through a map, and a rocket circles its middle. Health grows with height.

use std::convert::Infallible;

use qs_runner::glam::{EulerRot, Quat, Vec3};
use qs_runner::qs_animation::{self, Animated, Pose};
use qs_runner::qs_network::protocol::{Dialect, EntityState, Stat, Svc, angle_to_short, stat};
use qs_runner::qs_network::{EntityId, Facts, Leaves, Program, SendFlags, Sight};
use qs_runner::{
    Arrival, Body, ChangeKind, Clock, Command, Level, Levels, Order, Outbox, Packet, PlayerId,
    Precache,
};

const SLOTS: u8 = 4;
/// The entity after the players'.
const ROCKET: usize = SLOTS as usize + 1;

type Never<T = ()> = Result<T, Infallible>;

pub struct Game;

pub struct Orbit {
    clock: Clock,
    outbox: Outbox,
    models: [String; 3],
    /// By entity number.
    bodies: [Option<Body>; ROCKET + 1],
}

impl Levels for Game {
    type Level = Orbit;
    type Carried = ();
    type Save = Infallible;

    fn open(&mut self, arrival: &Arrival<'_, Self>) -> Never<Orbit> {
        let map = format!("maps/{}.bsp", arrival.change.map);
        let models = [map, "progs/player.mdl".into(), "progs/missile.mdl".into()];
        Ok(Orbit { clock: Clock::SETTLED, outbox: Outbox::new(), models, bodies: [None; _] })
    }

    fn enter(&mut self, level: &mut Orbit, _: Arrival<'_, Self>) -> Never {
        level.outbox.set_lightstyle(0, b"m", None);
        Ok(())
    }

    fn carry(&mut self, _: &mut Orbit, _: ChangeKind) -> Never {
        Ok(())
    }
}

impl Level for Orbit {
    fn clock(&self) -> Clock {
        self.clock
    }

    fn set_clock(&mut self, clock: Clock) {
        self.clock = clock;
    }

    fn outbox(&mut self) -> &mut Outbox {
        &mut self.outbox
    }

    fn player_slots(&self) -> u8 {
        SLOTS
    }

    fn precached(&self, list: Precache) -> impl ExactSizeIterator<Item = &[u8]> {
        let names = if list == Precache::Models { &self.models[..] } else { &[] };
        names.iter().map(String::as_bytes)
    }

    fn connect(&mut self, player: PlayerId, _csqc: bool) -> Never {
        self.bodies[player.index()] = Some(Body::default());
        let welcome = Svc::Print { level: 2, text: b"Welcome to orbit.\n" };
        self.outbox.reliable(player, &welcome.to_bytes(Dialect::FTE));
        Ok(())
    }

    fn disconnect(&mut self, player: PlayerId) -> Never {
        self.bodies[player.index()] = None;
        Ok(())
    }

    fn run_command(&mut self, player: PlayerId, command: &Command) -> Never {
        let body = self.bodies[player.index()].get_or_insert_default();
        let [pitch, yaw, _] = command.angles.to_array().map(f32::to_radians);
        let wish = command.movement * Vec3::new(1.0, -1.0, 1.0);
        body.eye += Quat::from_euler(EulerRot::ZYX, yaw, pitch, 0.0) * wish * command.timelength;
        (body.v_angle, body.angles.y) = (command.angles, command.angles.y);
        Ok(())
    }

    fn run_frame(&mut self, _length: f64) -> Never {
        let (rocket, turn) = (self.bodies[ROCKET].get_or_insert_default(), self.clock.time as f32);
        rocket.eye = Quat::from_rotation_z(turn) * Vec3::X * 96.0;
        rocket.angles.y = turn.to_degrees() + 90.0;
        Ok(())
    }

    fn write_client_data(&mut self, player: PlayerId, packet: &mut Packet) {
        packet.stats.push(stat::HEALTH, Stat::Integer(100 + self.body(player).eye.z.abs() as i32));
    }

    fn run_console(&mut self, _text: &[u8]) -> Never<Option<Order>> {
        Ok(None)
    }

    fn body(&self, player: PlayerId) -> Body {
        self.bodies[player.index()].unwrap_or_default()
    }

    fn clear_fixangle(&mut self, _: PlayerId) {}
}

impl Program for Orbit {
    type Error = Infallible;

    fn last_entity(&self) -> Option<EntityId> {
        EntityId::new(ROCKET as u32)
    }

    fn facts(&self, entity: EntityId) -> Facts {
        if self.bodies[entity.index()].is_some() { Facts::LIVE } else { Facts::FREE }
    }

    fn show(&mut self, entity: EntityId, viewer: PlayerId) {
        let body = self.bodies[entity.index()].unwrap_or_default();
        let mut state = EntityState::default();
        (state.origin, state.angles) = (body.eye, body.angles.to_array().map(angle_to_short));
        state.model = if entity.index() == ROCKET { 3 } else { 2 };
        self.outbox.show(viewer, entity, state);
    }

    /// The game has no CSQC.
    fn send(&mut self, _: EntityId, _: PlayerId, _: SendFlags, _: &mut Vec<u8>) -> Never<bool> {
        Ok(false)
    }
}

/// The game reads no map, so every entity is in sight.
impl Sight for Orbit {
    fn origin(&self, entity: EntityId) -> Vec3 {
        self.bodies[entity.index()].unwrap_or_default().eye
    }

    fn leaves(&self, _: EntityId) -> Leaves<'_> {
        Leaves::Everywhere
    }

    fn fat_pvs(&mut self, _eye: Vec3) -> &[u64] {
        &[]
    }
}

impl Animated for Orbit {
    fn poses(&self, _: impl FnMut(qs_animation::EntityId, Pose)) {}
}
