//! The frames of a classic client: QuakeWorld's without FTE's deltas, and NetQuake's.

use std::collections::VecDeque;
use std::time::Duration;

use glam::Vec3;

use super::netquake::NetQuake;
use super::outgoing::MIN_ROOM;
use super::{Connection, Frame};
use crate::protocol::{
    BarStats, ClassicDelta, Encoded, EntityState, PlayerFlags, PlayerState, PrintLevel, Stat, Svc,
    stat,
};
use crate::wire::classic::{Baselines, Limits, Moves, PacketEntities, Sighted, whole_player};
use crate::wire::datagrams::Datagrams;
use crate::wire::translate::Translator;
use crate::{EntityId, Update};

const MUZZLE_FLASH: u8 = 2;
/// The bytes of stats in one packet. The rest follow.
const MAX_STATS: usize = 60;
/// The seconds after which a QuakeWorld client's clock is set again.
const CLOCK_SETTING: f32 = 10.0;
/// How many degrees of recoil a view recovers in a second.
const RECOVERY: f32 = 10.0;
/// How high the eye of a player is who is only a head.
const GIB_HEIGHT: i32 = 8;
/// How many of its frames a NetQuake client can name by their times.
const MAX_TIMES: usize = 128;
const CUT_SIGHT: &[u8] = b"There is more to see here than your client's protocol can show.\n";

/// What one level keeps for such a client.
#[derive(Clone, Debug, Default)]
pub(super) struct Classic {
    pub baselines: Baselines,
    sighted: Sighted,
    has_told_of_cut: bool,
    stats: BarStats,
    time: f32,

    // For QuakeWorld.
    frames: PacketEntities,
    /// The low byte of the sequence of the frame that its last packet says it holds.
    pub held_frame: Option<u8>,
    /// The slot of the player whom it watches.
    pub tracked: Option<u8>,
    clock_set_at: Option<f32>,
    /// Its top speed and its share of gravity, as it has been told them.
    movevars: [Option<f32>; 2],
    punch: f32,

    /// For NetQuake: the time and the number of each frame that it has yet to name.
    pub times: VecDeque<(f32, u32)>,
}

impl Connection {
    pub(super) fn set_classic_stat(&mut self, index: u8, value: Stat<'_>) {
        let (Some(classic), Some(limits)) = (&mut self.classic, limits(&self.translator)) else {
            return;
        };
        let (integer, float) = match value {
            Stat::Integer(integer) => (integer, integer as f32),
            Stat::Float(float) => (float as i32, float),
            Stat::Text(_) => return,
        };
        let is_unknown = index == stat::WEAPON_MODEL && integer > limits.models.into();
        let is_numbered = index == stat::ACTIVE_WEAPON
            && !limits.is_quakeworld()
            && self.signon.as_ref().is_some_and(|it| it.numbers_weapons);
        let integer = match integer {
            _ if is_unknown => 0,
            bit if is_numbered => bit.trailing_zeros() as i32 % 32,
            other => other,
        };
        classic.stats.get_mut(usize::from(index)).into_iter().for_each(|it| *it = integer);
        let mut is_new = |at: usize| {
            classic.movevars[at].replace(float).map(f32::to_bits) != Some(float.to_bits())
        };
        match index {
            _ if !limits.is_quakeworld() => {}
            ..=stat::VIEW_HEIGHT => self.stats.set(index, Stat::Integer(integer)),
            stat::MAX_SPEED if is_new(0) => self.send_svc(Svc::MaxSpeed { speed: float }),
            stat::ENTITY_GRAVITY if is_new(1) => self.send_svc(Svc::EntGravity { scale: float }),
            // The client lets its view recover by itself.
            stat::PUNCH_ANGLE if float < std::mem::replace(&mut classic.punch, float) => {
                self.send_svc(if float > -3.0 { Svc::SmallKick } else { Svc::BigKick });
            }
            _ => {}
        }
    }

    /// The payload of a QuakeWorld packet that has `room` bytes: stats, players, entities and events.
    pub(super) fn write_classic_frame<'a>(
        &mut self,
        frame: Frame<'a, impl Iterator<Item = Update<'a>>, impl Iterator<Item = Encoded<'a>>>,
        room: usize,
        [payload, events]: &mut [Vec<u8>; 2],
    ) {
        let (Some(classic), Some(translator)) = (&mut self.classic, &mut self.translator) else {
            return;
        };
        let Some(limits) = translator.limits else { return };
        let (dialect, sequence, own_slot) =
            (self.dialect, self.netchan.received, self.player.slot());
        if classic.clock_set_at.is_none_or(|then| (frame.time - then).abs() >= CLOCK_SETTING) {
            classic.clock_set_at = Some(frame.time);
            self.stats.set(stat::TIME, Stat::Integer((f64::from(frame.time) * 1000.0) as i32));
        }
        self.stats.write(dialect, sequence, [MAX_STATS, 0], payload);

        let own = find(frame.entities, self.player.get()).copied().unwrap_or_default();
        let camera = translator.camera.filter(|&it| it != self.player.get());
        let camera = camera.and_then(|it| Some((it, find(frame.entities, it)?)));
        let mut player =
            PlayerState { msec: None, command: None, ..whole_player(&limits, own_slot, &own) };
        if let Some((_, camera)) = camera {
            (player.origin, player.velocity, player.move_code) =
                (camera.origin, [0; 3], Moves::Not as u8);
        }
        // The stats are those of whom it watches, if anybody.
        let subject = classic
            .tracked
            .or(Some(own_slot).filter(|_| player.move_code != Moves::Spectator as u8));
        let mut put = |mut player: PlayerState| {
            if Some(player.slot) == subject {
                let [health, height, weapon_frame] =
                    [stat::HEALTH, stat::VIEW_HEIGHT, stat::WEAPON_FRAME]
                        .map(|it| classic.stats[usize::from(it)]);
                player.weapon_frame = weapon_frame as u8;
                player.flags.set(PlayerFlags::DEAD, health <= 0);
                player.flags.set(PlayerFlags::GIB, health <= 0 && height == GIB_HEIGHT);
            }
            let before = payload.len();
            Svc::PlayerInfo { player }.encode(dialect, payload);
            payload.truncate(if player.slot == own_slot || payload.len() + MIN_ROOM / 2 <= room {
                usize::MAX
            } else {
                before
            });
        };
        put(player);
        let is_drawn = |it: &&(EntityId, EntityState)| {
            it.0 != self.player.entity() && camera.is_none_or(|camera| camera.0 != it.0.get())
        };
        let (players, others) = frame
            .entities
            .split_at(frame.entities.partition_point(|it| it.0.get() <= limits.slots.into()));
        let mut players: Vec<_> = players.iter().filter(is_drawn).collect();
        players.sort_by_key(|it| it.1.origin.distance_squared(player.origin).to_bits());
        players
            .into_iter()
            .for_each(|(id, state)| put(whole_player(&limits, id.get() as u8 - 1, state)));

        let left = room.saturating_sub(payload.len());
        gather(translator, frame.events, left / 2, events);
        if events.len() + self.voices.len() + MIN_ROOM <= left {
            events.append(&mut self.voices);
        }
        classic.sighted.choose(&limits, player.origin, others.iter().filter(is_drawn));
        let Classic { frames, baselines, sighted, held_frame, .. } = &mut **classic;
        frames.write(
            (&limits, baselines),
            (sequence, *held_frame),
            &sighted.entities,
            left - events.len(),
            payload,
        );
        payload.append(events);
        let intermission = translator.take_intermission(&own);
        intermission.into_iter().for_each(|message| self.send_svc(message));
        self.tell_of_cut();
    }

    /// The time, the player's data, events, and each entity in sight, the nearest first.
    #[doc(alias = "SV_SendClientDatagram")]
    pub(super) fn send_netquake_frame<'a>(
        &mut self,
        own: &mut NetQuake,
        now: Duration,
        frame: Frame<'a, impl Iterator<Item = Update<'a>>, impl Iterator<Item = Encoded<'a>>>,
        [payload, events]: &mut [Vec<u8>; 2],
        out: &mut Datagrams,
    ) {
        let room = self.packet_size();
        let (Some(classic), Some(translator)) = (&mut self.classic, &mut self.translator) else {
            return;
        };
        let Some(limits) = translator.limits else { return };
        own.frame = own.frame.wrapping_add(1);
        classic.times.drain(..classic.times.len().saturating_sub(MAX_TIMES));
        classic.times.push_back((frame.time, own.frame));
        let elapsed = (frame.time - std::mem::replace(&mut classic.time, frame.time)).max(0.0);
        translator.kick = (translator.kick + RECOVERY * elapsed).min(0.0);
        gather(translator, frame.events, room / 3, events);

        let mut data = frame.client_data;
        data.punch_angle.x += translator.kick;
        payload.clear();
        Svc::Time { time: frame.time }.encode(self.dialect, payload);
        Svc::NetQuakeData { data, stats: classic.stats }.encode(self.dialect, payload);
        payload.append(events);

        let mut player =
            limits.reduce(&find(frame.entities, self.player.get()).copied().unwrap_or_default());
        if let Some([origin, angles]) = translator.viewpoint {
            (player.origin, player.model) = (origin, 0);
            player.angles = angles.to_array().map(crate::protocol::angle_to_short);
        }
        // These two go even with nothing to draw.
        let camera =
            translator.camera.filter(|&it| it != self.player.get() && it <= limits.entities.into());
        let camera =
            camera.and_then(|it| Some((it as u16, limits.reduce(find(frame.entities, it)?))));
        let first = [Some((self.player.get() as u16, player)), camera];
        let eye: Vec3 = camera.map_or(player.origin, |it| it.1.origin);
        let is_other = |it: &&(EntityId, _)| {
            first.iter().flatten().all(|first| u32::from(first.0) != it.0.get())
        };
        classic.sighted.choose(&limits, eye, frame.entities.iter().filter(is_other));
        classic.sighted.sort_by_distance(eye);
        for (place, (entity, mut state)) in
            first.into_iter().flatten().chain(classic.sighted.entities.iter().copied()).enumerate()
        {
            state.effects |=
                if translator.flashes.contains(&entity.into()) { MUZZLE_FLASH } else { 0 };
            let (delta, before) = (
                ClassicDelta::between(entity, &classic.baselines.get(entity), &state),
                payload.len(),
            );
            Svc::FastUpdate { delta }.encode(self.dialect, payload);
            if payload.len() > room && place >= first.len() {
                payload.truncate(before);
                classic.sighted.is_cut = true;
                break;
            }
        }
        translator.flashes.clear();
        self.send_unreliable(own, now, payload, out);
        self.note_departure(now, own.frame);
        self.tell_of_cut();
    }

    fn tell_of_cut(&mut self) {
        if let Some(classic) = self.classic.as_mut().filter(|it| it.sighted.is_cut)
            && !std::mem::replace(&mut classic.has_told_of_cut, true)
        {
            self.send_svc(Svc::Print { level: PrintLevel::HIGH.0, text: CUT_SIGHT });
        }
    }
}

fn limits(translator: &Option<Box<Translator>>) -> Option<Limits> {
    translator.as_ref()?.limits
}

fn find(entities: &[(EntityId, EntityState)], number: u32) -> Option<&EntityState> {
    entities.binary_search_by_key(&number, |it| it.0.get()).ok().map(|at| &entities[at].1)
}

/// Fills `out` with the unreliable messages that fit in `room`.
fn gather<'a>(
    translator: &mut Translator,
    events: impl Iterator<Item = Encoded<'a>>,
    room: usize,
    out: &mut Vec<u8>,
) {
    out.clear();
    for event in events {
        translator.translate(event, &mut |bytes| {
            if out.len() + bytes.len() <= room {
                out.extend_from_slice(bytes);
            }
        });
    }
}
