//! A client's frame: its clock, its command, its prediction and its screen.

use std::sync::Arc;

use glam::Vec3;
use qs_network::protocol::{EntityState, MoveVars, UserCommand, short_to_angle, stat};
use qs_network::wire::ClientState;
use qs_server::qs_runner::Command;
use quakec_vm::Entity;

use super::{Session, is_taken};
use crate::builtins::screen_size;
use crate::host::{set, store};
use crate::prediction::{Sent, velocity};

/// How far the level's time runs on with no word from the server.
const MAX_LEAD: f32 = 0.1;

impl Session {
    pub(super) fn note_time(&mut self, time: f32) {
        if time.is_finite() {
            self.level.server_times = [self.level.server_times[1], time];
            (self.level.timed_at, self.level.has_new_packet) = (self.host().clock, true);
            self.set_clock(self.level.timed_at, false);
        }
    }

    /// The level's time follows the server's, and steps back only if that has.
    pub(crate) fn set_clock(&mut self, clock: f64, is_paused: bool) {
        let told = self.level.server_times[1];
        let lead =
            if is_paused { 0.0 } else { ((clock - self.level.timed_at) as f32).min(MAX_LEAD) };
        let host = self.host();
        host.clock = clock;
        host.time =
            if host.time > told + 2.0 * MAX_LEAD { told } else { host.time.max(told + lead) };
    }

    /// What the player holds, as `CSQC_Input_Frame` leaves it.
    pub(crate) fn make_command(&mut self, state: &Arc<ClientState>, msec: u8) -> UserCommand {
        let (mut held, mut command) = (Command::default(), UserCommand::default());
        let seconds = f32::from(msec) / 1000.0;
        self.input.fill(Some(self.engine.console()), seconds, &mut held);
        (command.angles, command.movement) = (held.angles, held.movement);
        (command.buttons, command.impulse, command.msec) =
            (held.buttons.bits(), held.impulse, msec);

        let host = self.host();
        let (globals, time) = (host.level.globals, host.time);
        command.sequence = host.commands.pending;
        let function = self.level.entry.input_frame;
        if let Some(machine) = self.machine().filter(|_| !function.is_null()) {
            globals.store_input(machine, Sent { command, seconds, time });
            self.call(state, function, ());
            self.machine()
                .into_iter()
                .for_each(|machine| globals.load_input(machine, &mut command));
            self.warn_of_unsent();
        }
        // Prediction must use what the server will get.
        command.angles =
            command.angles.map(|it| short_to_angle(qs_network::protocol::angle_to_short(it)));
        command.movement = command.movement.map(|it| f32::from(it as i16));
        command
    }

    fn warn_of_unsent(&mut self) {
        let Some(machine) = self.engine.level().map(|it| it.machine()) else { return };
        let used: Vec<_> = self.level.unsent.extract_if(.., |it| machine.load(it.1) != 0).collect();
        for (name, _) in used {
            self.engine.warn(format_args!("CSQC sets `{name}`, which this client does not send"));
        }
    }

    pub(crate) fn note_sent(&mut self, command: UserCommand) {
        let host = self.host();
        // A DarkPlaces server goes by the times.
        let last = host.commands.sent.back().and_then(|it| it.command.time);
        let between = command.time.zip(last).map(|(now, last)| (now - last).clamp(0.0, 0.25));
        let seconds = between.unwrap_or(f32::from(command.msec) / 1000.0);
        host.commands.push(Sent { command, seconds, time: host.time });
    }

    #[doc(alias = "CSQC_DrawView")]
    pub(crate) fn draw(&mut self, state: &Arc<ClientState>, seconds: f32) {
        if self.engine.level().is_some() {
            self.tell_of_changes(state);
            self.place_player(state);
            self.set_frame_globals(state, seconds);
            self.update_view(state);
        }
        let lasts = self.engine.console().variable("scr_centertime").map_or(0.0, |it| it.value());
        let mut screen = std::mem::take(&mut self.screen);
        let host = self.host();
        host.drawing
            .centerprint
            .take_if(|_| host.clock > host.centerprint_began + f64::from(lasts));
        screen.clear();
        screen.centerprint.clone_from(&host.drawing.centerprint);
        (host.level.polygon, host.level.pen) = (None, None);
        self.screen = std::mem::replace(&mut host.drawing, screen);
    }

    /// What CSQC draws until the client has entered the game is not kept.
    pub(crate) fn draw_loading(&mut self, state: &Arc<ClientState>) {
        if let Some(size) = self.engine.level_mut().map(|it| screen_size(it.parts().1))
            && self
                .call(state, self.level.entry.update_view_loading, (size.x, size.y, 1.0_f32))
                .is_some()
        {
            self.host().drawing.clear();
        }
    }

    fn tell_of_changes(&mut self, state: &Arc<ClientState>) {
        let entry = self.level.entry;
        while let Some(slot) = self.level.changed_players.pop_first() {
            self.call(state, entry.player_info_changed, (f32::from(slot),));
        }
        if std::mem::take(&mut self.level.has_new_serverinfo) {
            self.level.movevars = None;
            self.call(state, entry.server_info_changed, ());
        }
        if std::mem::take(&mut self.level.has_new_packet) {
            self.host().level.follower.base.get_or_insert(state.acknowledged);
            let (movevars, _) = movevars(state, self.host().level.is_darkplaces);
            let is_new = self.level.movevars.replace(movevars) != Some(movevars);
            if let Some(level) = self.engine.level_mut() {
                level.set_solids(state.entities.iter().map(|(id, it)| (id.get(), it)));
                if is_new {
                    level.set_movevars(&movevars, &state.serverinfo);
                }
            }
            self.run_listeners(state);
            self.begin_prediction(state);
        }
    }

    /// The server's word replaces what the engine had predicted of its player.
    fn begin_prediction(&mut self, state: &ClientState) {
        let own = state.player.and_then(|it| state.entities.get(&it.entity()));
        let Some(own) = own.filter(|_| !self.host().level.is_darkplaces) else {
            return self.level.ordinary.states.clear();
        };
        let time = self.host().time;
        let is_predicted = own.pred_info.movetype != 0;
        let outcome =
            self.level.ordinary.settle(state.acknowledged, own, time).filter(|_| is_predicted);
        outcome.into_iter().for_each(|it| self.host().findings.add_prediction(it));
        self.level.ordinary.states.push_back((state.acknowledged, *own));
    }

    #[doc(alias = "CL_PredictMove")]
    fn predict(&mut self, state: &Arc<ClientState>) -> Option<EntityState> {
        let (mut sequence, mut player) = *self.level.ordinary.states.back()?;
        let (number, (_, gravity)) = (state.player?.get(), movevars(state, false));
        while let Some(sent) = self.host().commands.get(sequence.wrapping_add(1))
            && sent.command.msec != 0
            && self.level.ordinary.states.len() < 64
            && !state.paused
        {
            sequence = sent.command.sequence;
            self.enter(state, |level| {
                level.predict((number, &mut player), gravity, &sent.command)
            })?;
            self.level.ordinary.states.push_back((sequence, player));
        }
        Some(player)
    }

    fn place_player(&mut self, state: &Arc<ClientState>) {
        let predicted = self.predict(state);
        let viewed = state.view_entity.or(state.player.map(|it| it.entity()));
        let own = predicted.filter(|_| viewed == state.player.map(|it| it.entity()));
        let seen = own.as_ref().or(viewed.and_then(|it| state.entities.get(&it)));
        let data = state.client_data;
        let (origin, speed, on_ground) = match seen {
            Some(it) if predicted.is_some() => (it.origin, velocity(it), it.pred_info.on_ground),
            _ => (seen.map_or(Vec3::ZERO, |it| it.origin), data.velocity, data.on_ground),
        };
        let level = &mut self.host().level;
        level.own_origin = predicted.map(|it| it.origin);
        level.eye = origin + Vec3::Z * state.stat(stat::VIEW_HEIGHT) as f32;
        let globals = level.globals;
        if let Some(machine) = self.machine() {
            store(machine, globals.pmove_org, origin);
            store(machine, globals.pmove_vel, speed);
            store(machine, globals.pmove_onground, on_ground.into());
            store(machine, globals.pmove_inwater, data.in_water.into());
        }
    }

    fn set_frame_globals(&mut self, state: &Arc<ClientState>, seconds: f32) {
        let host = &*self.host();
        let (globals, time, is_darkplaces) =
            (host.level.globals, host.time, host.level.is_darkplaces);
        let last = host.commands.sent.back().copied().unwrap_or_default();
        let mode =
            self.machine().zip(globals.physics_mode).map_or(2.0, |(machine, it)| machine.load(it));
        self.enter(state, |level| level.advance(time.into(), mode != 0.0 && !is_darkplaces));
        if mode == 0.0 && !is_darkplaces {
            self.call(state, self.level.entry.start_frame, ());
            self.call(state, self.level.entry.end_frame, ());
        }

        let frametime = (time - std::mem::replace(&mut self.level.drawn_at, time)).clamp(0.0, 0.1);
        let view = self.input.view;
        let (intermission, since) = self.level.intermission.unwrap_or_default();
        let Some(machine) = self.machine() else { return };
        for (global, value) in [
            (globals.frametime, frametime),
            (globals.clframetime, seconds),
            (globals.gamespeed, f32::from(!state.paused)),
            (globals.intermission, intermission),
            (globals.intermission_time, since),
        ] {
            store(machine, global, value);
        }
        store(machine, globals.view_angles, view);
        store(machine, globals.view_punchangle, state.client_data.punch_angle);
        store(machine, globals.view_punchvector, state.client_data.punch_vector);
        if is_darkplaces {
            globals.store_input(machine, last);
            store(machine, globals.input_angles, view);
        }
    }

    fn update_view(&mut self, state: &Arc<ClientState>) {
        let Some(size) = self.engine.level_mut().map(|it| screen_size(it.parts().1)) else {
            return;
        };
        let (entry, angles) = (self.level.entry, self.input.view);
        let level = &mut self.host().level;
        (level.view.origin, level.view.angles) = (level.eye, angles);
        let globals = level.globals;
        if self.call(state, entry.update_view, (size.x, size.y, 1.0_f32)).is_none() {
            let shows_scores = f32::from(self.shows_scores);
            self.call(state, entry.draw_hud, (size, shows_scores));
            self.call(state, entry.draw_scores, (size, shows_scores));
        }
        if let Some(machine) = self.machine() {
            [globals.dmg_take, globals.dmg_save].into_iter().for_each(|it| store(machine, it, 0.0));
        }
    }

    /// Gives CSQC an entity for each ordinary one whose model it has named to `deltalisten`.
    fn run_listeners(&mut self, state: &Arc<ClientState>) {
        if self.host().level.listeners.is_empty() {
            return;
        }
        let mut before = std::mem::take(&mut self.level.listened);
        self.host().level.taken.clear();
        for (id, it) in &state.entities {
            let level = &self.host().level;
            let names = state.models.get(&it.model).map(|name| [&name[..], b"*"]);
            let listener = names
                .into_iter()
                .flatten()
                .find_map(|name| level.listeners.get(bstr::BStr::new(name)));
            let Some(&listener) = listener else { continue };
            let known = before.remove(&id.get());
            let Some(entity) = self.copy_state(known, id.get(), it) else { return };
            self.level.listened.insert(id.get(), entity);
            if is_taken(self.call_as(state, (entity, listener), (f32::from(known.is_none()),))) {
                self.host().level.taken.insert(id.get());
            }
        }
        before.into_values().for_each(|entity| self.remove(state, entity));
    }

    #[doc(alias = "CSQC_EntStateToCSQC")]
    fn copy_state(
        &mut self,
        known: Option<Entity>,
        number: u32,
        it: &EntityState,
    ) -> Option<Entity> {
        let fields = self.host().level.fields;
        let (vm, world) = self.engine.level_mut()?.parts();
        let spawned = known
            .map_or_else(|| world.spawn(vm).inspect(|&it| set(vm, it, fields.drawmask, 1.0)), Ok);
        let entity = self.or_fail(spawned)?;
        let machine = self.machine()?;
        for (field, value) in [
            (fields.entnum, number as f32),
            (fields.modelindex, it.model.into()),
            (fields.frame, it.frame.into()),
            (fields.skin, it.skin.into()),
            (fields.colormap, it.colormap.into()),
            (fields.effects, it.effects as f32),
            (fields.scale, f32::from(it.scale) / 16.0),
            (fields.alpha, if it.alpha == 255 { 0.0 } else { f32::from(it.alpha) / 254.0 }),
        ] {
            set(machine, entity, field, value);
        }
        set(machine, entity, fields.origin, it.origin);
        set(machine, entity, fields.angles, it.angles.map(short_to_angle).into());
        set(machine, entity, fields.velocity, velocity(it));
        Some(entity)
    }
}

/// With the player's share of gravity. A server that tells them as stats tells of each change that way.
fn movevars(state: &ClientState, is_darkplaces: bool) -> (MoveVars, f32) {
    let stat = |index| match state.stat(index) {
        bits if is_darkplaces => f32::from_bits(bits as i32 as u32),
        number => number as f32,
    };
    let mut movevars = state.movevars;
    if stat(stat::FRICTION) == 0.0 && stat(stat::GRAVITY) == 0.0 {
        return (movevars, state.entity_gravity);
    }
    for (index, value) in [
        (stat::GRAVITY, &mut movevars.gravity),
        (stat::STOP_SPEED, &mut movevars.stop_speed),
        (stat::MAX_SPEED, &mut movevars.max_speed),
        (stat::ACCELERATE, &mut movevars.accelerate),
        (stat::AIR_ACCELERATE, &mut movevars.air_accelerate),
        (stat::WATER_ACCELERATE, &mut movevars.water_accelerate),
        (stat::FRICTION, &mut movevars.friction),
        (stat::WATER_FRICTION, &mut movevars.water_friction),
    ] {
        *value = stat(index);
    }
    (movevars, stat(stat::ENTITY_GRAVITY))
}
