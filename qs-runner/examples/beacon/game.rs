//! The least that a game needs: one beacon, which counts the frames and ends its level at the tenth.

use std::convert::Infallible;

use qs_runner::glam::Vec3;
use qs_runner::qs_animation::{self, Animated, Pose};
use qs_runner::qs_network::{EntityId, Facts, Leaves, Program, SendFlags, Sight};
use qs_runner::{
    Arrival, Body, Change, ChangeKind, Clock, Command, Level, Levels, Order, Outbox, PlayerId,
};

/// Entity 1 is the only player.
const BEACON: u16 = 2;

/// Starts on any map, goes on to `harbour`, and quits there.
pub struct Game;

pub struct Coast {
    is_last: bool,
    clock: Clock,
    outbox: Outbox,
    flashes: u8,
    changed: bool,
    body: Body,
}

impl Levels for Game {
    type Level = Coast;
    /// The beacon's count.
    type Carried = u8;
    type Save = Infallible;

    fn open(&mut self, arrival: &Arrival<'_, Self>) -> Result<Coast, Infallible> {
        let is_last = *arrival.change.map == *b"harbour";
        Ok(Coast {
            is_last,
            clock: Clock::SETTLED,
            outbox: Outbox::new(),
            flashes: 0,
            changed: false,
            body: Body::default(),
        })
    }

    fn enter(&mut self, level: &mut Coast, arrival: Arrival<'_, Self>) -> Result<(), Infallible> {
        level.flashes = arrival.carried.unwrap_or(0);
        level.outbox.set_lightstyle(0, b"az", None);
        Ok(())
    }

    fn carry(&mut self, level: &mut Coast, _: ChangeKind) -> Result<u8, Infallible> {
        Ok(level.flashes)
    }
}

impl Level for Coast {
    fn clock(&self) -> Clock {
        self.clock
    }

    fn set_clock(&mut self, clock: Clock) {
        self.clock = clock;
    }

    fn outbox(&mut self) -> &mut Outbox {
        &mut self.outbox
    }

    fn run_frame(&mut self, _length: f64) -> Result<(), Infallible> {
        self.flashes += 1;
        self.changed = true;
        Ok(())
    }

    fn run_console(&mut self, _text: &[u8]) -> Result<Option<Order>, Infallible> {
        Ok(match self.is_last {
            false => (self.flashes >= 10).then(|| Order::Change(Change::next_level("harbour"))),
            true => (self.flashes >= 20).then_some(Order::Quit),
        })
    }

    fn admit(&mut self, player: PlayerId) -> bool {
        player.get() == 1
    }

    fn connect(&mut self, player: PlayerId, _csqc: bool) -> Result<(), Infallible> {
        self.outbox.reliable(player, b"welcome");
        Ok(())
    }

    fn disconnect(&mut self, _: PlayerId) -> Result<(), Infallible> {
        Ok(())
    }

    fn run_command(&mut self, _: PlayerId, command: &Command) -> Result<(), Infallible> {
        self.body.v_angle = command.angles;
        Ok(())
    }

    fn body(&self, _: PlayerId) -> Body {
        self.body
    }

    fn clear_fixangle(&mut self, _: PlayerId) {}
}

impl Program for Coast {
    type Error = Infallible;

    fn last_entity(&self) -> Option<EntityId> {
        EntityId::new(BEACON.into())
    }

    fn facts(&self, entity: EntityId) -> Facts {
        if entity.index() == usize::from(BEACON) { Facts::SENDER } else { Facts::LIVE }
    }

    fn send_flags(&self, entity: EntityId) -> Option<SendFlags> {
        (self.changed && entity.get() == BEACON.into()).then_some(SendFlags::ALL)
    }

    fn clear_send_flags(&mut self, _: EntityId) {
        self.changed = false;
    }

    fn send(
        &mut self,
        _: EntityId,
        _: PlayerId,
        _: SendFlags,
        out: &mut Vec<u8>,
    ) -> Result<bool, Infallible> {
        out.push(self.flashes);
        Ok(true)
    }
}

impl Sight for Coast {
    fn origin(&self, _: EntityId) -> Vec3 {
        Vec3::ZERO
    }

    fn leaves(&self, _: EntityId) -> Leaves<'_> {
        Leaves::Everywhere
    }

    fn fat_pvs(&mut self, _eye: Vec3) -> &[u64] {
        &[]
    }
}

impl Animated for Coast {
    fn poses(&self, mut visit: impl FnMut(qs_animation::EntityId, Pose)) {
        visit(qs_animation::EntityId::new(BEACON), Pose::new(0.0, self.clock.time as f32));
    }
}
