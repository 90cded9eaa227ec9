//! One level: a machine and its world, behind the runner's traits.

mod addons;
mod admin;
mod bans;
mod boot;
mod cache;
pub(crate) mod checksums;
mod commands;
mod delivery;
mod demo_files;
mod demos;
mod edit;
mod held;
mod host;
mod hosting;
mod open;
mod poke;
mod probe;
mod requests;
mod search_path;
mod spawn;
mod start;
#[cfg(test)]
mod tests;

use std::fmt;

use bstr::BString;
use glam::Vec3;
use qs_network::protocol::{Controls, Dialect};
use qs_runner::{
    Body, Clock, Command, Messages, Order, Outbox, Packet, PlayerId, Precache, Request, ServerData,
    Tics,
};
use quakec_vm::{Entity, Machine, to_int};

pub(crate) use boot::{boot, passed_over, start_up_script};
pub use cache::LevelSave;
pub(crate) use commands::{next_command, take_hosts_changes};
pub use edit::Edit;
pub(crate) use held::run_held;
pub(crate) use hosting::check_guards;
pub(crate) use open::{Retired, load_map, program_file, short_name};
pub(crate) use probe::{Call, Moment, Probe, Probes};
pub(crate) use spawn::{NO_CLASS, Spawner, is_cut_short, no_spawn_function};
pub use start::block_checksum;
pub(crate) use start::{make_world, player_slots};

use crate::console::{Console, ENGINE};
use crate::world::{
    Audience, ClientData, Flags, Onlooker, PacketEntities, Vm, Work, World, entity_of, slot_of,
};
use crate::{Result, physics};

/// How the warning about a refused player starts.
pub(crate) const REFUSAL: &str = "the game refused player";

/// A running QuakeC program and its map. A [`Game`](crate::Game) makes them for a runner.
pub struct Level {
    pub(crate) vm: Vm,
    pub(crate) world: World,
    /// What packets are read from. It is made for the first, so that a level of bots pays nothing.
    pub(crate) sources: Option<(PacketEntities, ClientData)>,
    /// What demos are read with, and when their next frame is due.
    pub(crate) filming: Option<Box<(Onlooker, f64)>>,
    pub(crate) title: BString,
    /// Those of the game's that follow packets, while the level is current.
    pub(crate) probes: Probes,
    /// The error of a hook whose caller could not pass it on. It ends the server after this frame.
    pub(crate) failure: Option<quakec_vm::Error>,
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let World { name, clock, .. } = &self.world;
        f.debug_struct("Level").field("map", name).field("clock", clock).finish_non_exhaustive()
    }
}

impl Level {
    /// The program's globals and entities.
    pub fn machine(&self) -> &Machine {
        &self.vm
    }

    /// The entities in use, in order. The world and every player slot always are.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        [Entity::WORLD].into_iter().chain(self.world.entities.after(Entity::WORLD))
    }

    /// Whether an entity is a player's slot that no player or bot is in the game in.
    pub fn is_vacant(&self, entity: Entity) -> bool {
        let client = self.world.shared.get().and_then(|it| it.clients.get(entity));
        self.world.entities.is_player_slot(entity) && !client.is_some_and(|it| it.in_game())
    }

    /// The stats that the program has defined, with their numbers, as they stand for a player.
    pub fn stats(&self, player: PlayerId) -> impl Iterator<Item = (u8, crate::Stat<'_>)> {
        self.world.stats.of(&self.vm, entity_of(player), self.world.compat.darkplaces_networking)
    }

    /// The console, which the level holds while it is the current one.
    ///
    /// # Panics
    /// If it is not: one that is kept, or yet to be entered, has none.
    pub fn console(&self) -> &Console {
        &self.world.shared.console
    }

    /// The program's reason to refuse a client, if it has one.
    pub(crate) fn vet(
        &mut self,
        address: &str,
        userinfo: &[u8],
        dialect: Dialect,
    ) -> Option<BString> {
        self.world.steps.reset();
        self.world.vet(&mut self.vm, address, userinfo, dialect).unwrap_or_else(|error| {
            self.failure.get_or_insert(error);
            Some("The game has failed.".into())
        })
    }

    /// Runs something that a player has asked for, which a profile charges to that player.
    #[inline(always)]
    fn obey(
        &mut self,
        player: PlayerId,
        run: impl FnOnce(&mut Vm, &mut World, Entity) -> quakec_vm::Result<()>,
    ) -> Result<()> {
        let (Self { vm, world, .. }, player) = (self, entity_of(player));
        Ok(world.on_behalf_of(player, Work::Commands, |world| run(vm, world, player))?)
    }

    /// Whether a player who has a slot may keep it. One across a network was vetted before it got that.
    fn vet_local(&mut self, player: Entity) -> bool {
        let client = self.world.shared.clients.occupy(player);
        if std::mem::replace(&mut client.is_vetted, true) {
            return true;
        }
        let userinfo = client.info.to_bytes();
        let Some(reason) = self.vet("local", &userinfo, Dialect::FTE) else { return true };
        self.world.shared.log.warn(format_args!("{REFUSAL} {}: {reason}", player.number()));
        self.world.vacate(player);
        false
    }
}

impl qs_runner::Level for Level {
    fn clock(&self) -> Clock {
        self.world.clock
    }

    fn set_clock(&mut self, clock: Clock) {
        self.world.clock = clock;
    }

    fn tics(&self) -> Tics {
        let var = |id| self.world.var(id);
        Tics::new(
            var(ENGINE.sv_mintic).value(),
            var(ENGINE.sv_maxtic).value(),
            var(ENGINE.sv_limittics).integer(),
        )
    }

    fn run_frame(&mut self, length: f64) -> Result<()> {
        self.world.follow_trace_culling();
        physics::run_bots(&mut self.vm, &mut self.world)?;
        physics::run_frame(&mut self.vm, &mut self.world, length)?;
        self.world.update_clients(&mut self.vm)?;
        self.world.note_senders(&mut self.vm);
        self.follow_demos();
        Ok(())
    }

    fn is_paused(&self) -> bool {
        self.world.is_paused()
    }

    fn run_paused(&mut self, length: f64) -> Result<()> {
        self.world.run_paused(&mut self.vm, length)?;
        self.follow_demos();
        Ok(())
    }

    #[inline]
    fn outbox(&mut self) -> &mut Outbox {
        self.world.flush_writes();
        self.world.announce_models();
        &mut self.world.outbox
    }

    fn player_slots(&self) -> u8 {
        self.world.entities.player_slots() as u8
    }

    fn admit(&mut self, player: PlayerId) -> bool {
        self.world.cameras.track(entity_of(player), Entity::WORLD);
        self.world.lag.forget(entity_of(player));
        self.world.admit(entity_of(player)) && self.vet_local(entity_of(player))
    }

    fn note_packet(&mut self, player: PlayerId, packet: &Packet) {
        self.world.note_seen(entity_of(player), packet);
        packet
            .damage
            .into_iter()
            .for_each(|it| self.world.film(Audience::One(entity_of(player)), it.into()));
    }

    fn acknowledge(&mut self, player: PlayerId, sequence: u32) {
        self.world.lag.acknowledge(entity_of(player), sequence);
    }

    fn speed(&self) -> f32 {
        self.console().vars.game_speed()
    }

    fn awaits(&self, player: PlayerId) -> bool {
        self.world.shared.clients.get(entity_of(player)).is_some_and(|client| client.in_game())
    }

    fn connect(&mut self, player: PlayerId, csqc: bool) -> Result<()> {
        self.world.welcome(entity_of(player));
        self.obey(player, |vm, world, player| world.connect(vm, player, csqc))
    }

    fn restore(&mut self, player: PlayerId) -> Result<()> {
        self.obey(player, |vm, world, player| {
            world.stop_waiting();
            world.set_time(vm, world.clock.time);
            world.call_as(vm, player, world.hooks.restore_game)
        })
    }

    fn disconnect(&mut self, player: PlayerId) -> Result<()> {
        self.obey(player, |vm, world, player| world.disconnect(vm, player))
    }

    fn vacate(&mut self, player: PlayerId) {
        self.world.vacate(entity_of(player));
    }

    fn runs_commands(&self) -> bool {
        !self.world.hooks.run_client_command.is_null()
    }

    fn run_command(&mut self, player: PlayerId, command: &Command) -> Result<()> {
        self.obey(player, |vm, world, player| physics::run_command(vm, world, player, command))
    }

    fn run_request(&mut self, player: PlayerId, request: &Request) -> Result<()> {
        self.obey(player, |vm, world, player| requests::run_request(vm, world, player, request))
    }

    fn run_client_command(&mut self, player: PlayerId, line: &[u8]) -> Result<()> {
        if self.world.obey_ptrack(entity_of(player), line) {
            return Ok(());
        }
        self.obey(player, |vm, world, player| world.receive_client_command(vm, player, line))
    }

    fn teleport(&mut self, player: PlayerId, point: Vec3) {
        if point.is_finite() && self.world.shared.clients.is_spectator(entity_of(player)) {
            self.vm.set(entity_of(player), self.world.fields.origin, point);
        }
    }

    fn set_controls(&mut self, player: PlayerId, controls: &Controls) {
        if let Some(client) = self.world.shared.clients.get_mut(entity_of(player)) {
            **client.controls.get_or_insert_default() = *controls;
        }
    }

    fn run_console(&mut self, text: &[u8]) -> Result<Option<Order>> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.world.steps.reset();
        self.world.check_watchpoint(&self.vm);
        let Self { vm, world, .. } = self;
        let order = commands::run_in_level(vm, world, text);
        bans::store(&mut world.shared);
        let order = order?;
        world.follow_filters(vm)?;
        let is_drained = world.shared.hosting.is_draining
            && world.shared.clients.iter().all(|(_, it)| it.is_bot);
        Ok(order.or(is_drained.then_some(Order::Quit)))
    }

    #[inline]
    fn body(&self, player: PlayerId) -> Body {
        let (Self { vm, world, .. }, player) = (self, entity_of(player));
        let (edict, fields, mut body) = (vm.edict(player), &world.fields, Body::default());
        body.eye = edict.get(fields.origin) + edict.get(fields.view_ofs);
        body.velocity = edict.get(fields.velocity);
        body.onground = to_int(edict.get(fields.flags)) & Flags::ON_GROUND.bits() != 0;
        body.angles = world.view_to_fix(player, edict.get(fields.angles));
        body.v_angle = edict.get(fields.v_angle);
        body.fixangle = edict.get(fields.fixangle);
        body
    }

    fn clear_fixangle(&mut self, player: PlayerId) {
        if self.world.shared.demos.are_on() {
            let angles = self.body(player).angles;
            self.world.shared.demos.set_view(slot_of(entity_of(player)), angles);
        }
        self.world.clear_fixangle(&mut self.vm, entity_of(player));
    }

    fn write_client_data(&mut self, player: PlayerId, packet: &mut Packet) {
        if let Some((_, data)) = &self.sources {
            self.world.on_behalf_of(entity_of(player), Work::Packets, |world| {
                data.write(&mut self.vm, world, entity_of(player), packet);
            });
        }
    }

    fn tallies(&self) -> Option<[i32; 4]> {
        self.sources.as_ref().map(|(_, data)| data.tallies(&self.vm))
    }

    fn write_server_data(&self, data: &mut ServerData) {
        self.world.write_server_data(&self.vm, data);
    }

    fn name(&self) -> &[u8] {
        &self.title
    }

    fn precached(&self, list: Precache) -> impl ExactSizeIterator<Item = &[u8]> {
        match list {
            Precache::Models => self.world.models.names().iter(),
            Precache::Sounds => self.world.sounds.iter(),
            Precache::Effects => self.world.effects.iter(),
        }
    }

    fn serverinfo(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.console().vars.serverinfo.iter().map(|(key, value)| (key.as_ref(), value.as_ref()))
    }

    fn signon(&self) -> Messages {
        self.world.signon_messages()
    }
}
