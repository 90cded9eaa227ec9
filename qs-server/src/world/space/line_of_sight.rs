//! `sv_cullentities_trace`: a player is sent no entity that a wall hides, so that no client can
//! show it through that wall.

use std::hash::{BuildHasher, Hash};

use glam::{Vec3, vec3};
use qs_collision::Bounds;
use qs_visibility::{Occluder, Visibility};
use quakec_vm::{Entity, Machine, to_int};
use rustc_hash::FxBuildHasher;

use crate::console::{DARKPLACES as DP, ENGINE};
use crate::world::{LIGHT_EFFECTS, World};

const MAX_SAMPLES: i32 = 64;
const OCCLUDERS: usize = 4096;
/// How far the brightest effect lights.
const LIGHT_RADIUS: f32 = 400.0;
/// The score by which these games mark an observer.
const OBSERVING: f32 = -666.0;

#[derive(Clone, Default)]
pub(crate) struct LineOfSight {
    is_on: bool,
    is_on_for_players: bool,
    /// By viewer and then by entity: the level's time when a trace last reached it, or 0.
    seen_at: Vec<Vec<f32>>,
    /// What last hid an entity from a viewer, two for each hash of the pair.
    occluders: Vec<Occluder>,
    vantage: Vantage,
}

/// Where the traces of the last viewer start. They are the same for every entity.
#[derive(Clone, Default)]
struct Vantage {
    /// The time, the jitter, the eye, where that is heading, and any camera.
    of: (u64, f32, [Option<Vec3>; 3]),
    eyes: [Option<Vec3>; 3],
    /// For each sample, the start by each eye.
    starts: Vec<[Option<Vec3>; 3]>,
}

/// A point of the unit cube for each sample: the middle, and then others that follow from a seed.
fn samples_of(seed: impl Hash) -> impl Iterator<Item = Vec3> {
    let random = (0..).scan(FxBuildHasher.hash_one(seed), |seed, _| {
        *seed = seed.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        Some(Vec3::from([16, 32, 48].map(|shift| f32::from((*seed >> shift) as u16) / 65535.0)))
    });
    [Vec3::splat(0.5)].into_iter().chain(random)
}

impl Vantage {
    fn starts(
        &mut self,
        map: &Visibility,
        of @ (time, jitter, [eye, soon, camera]): (u64, f32, [Option<Vec3>; 3]),
        samples: usize,
    ) -> &[[Option<Vec3>; 3]] {
        if std::mem::replace(&mut self.of, of) != of {
            self.eyes = [eye, eye.zip(soon).map(|(eye, it)| map.line_of_sight(eye, it)), camera];
            self.starts.clear();
        }
        for from in samples_of(time).take(samples).skip(self.starts.len()) {
            // A jitter must not take the eye through a wall.
            let jittered = |eye| map.line_of_sight(eye, eye + (from * 2.0 - 1.0) * jitter);
            self.starts.push(self.eyes.map(|eye| eye.map(jittered)));
        }
        &self.starts[..samples]
    }
}

impl LineOfSight {
    #[inline]
    pub(crate) fn is_on(&self, is_player: bool) -> bool {
        self.is_on || is_player && self.is_on_for_players
    }
}

impl World {
    /// Takes up a change of the variable.
    #[inline]
    pub(crate) fn follow_trace_culling(&mut self) {
        let now = (
            self.var(ENGINE.sv_cullentities_trace).is_on(),
            self.var(ENGINE.sv_cullplayers_trace).is_on(),
        );
        let LineOfSight { is_on, is_on_for_players, .. } = &mut self.line_of_sight;
        if (*is_on, *is_on_for_players) != now {
            (*is_on, *is_on_for_players) = now;
            self.changes.everything();
        }
    }

    /// Whether a trace from the viewer's eye reaches an entity's box, or has done so of late. The
    /// points that it tries follow from the time, so asking twice changes nothing.
    #[doc(alias = "SV_CanSeeBox")]
    pub(crate) fn has_line_of_sight(
        &mut self,
        machine: &Machine,
        viewer: Entity,
        entity: Entity,
    ) -> bool {
        let value = |id| self.var(id).value();
        let radius = match self.fields.light_lev.map_or(0.0, |field| machine.get(entity, field)) {
            _ if to_int(machine.get(entity, self.fields.effects)) as u32 & LIGHT_EFFECTS != 0 => {
                LIGHT_RADIUS
            }
            radius => radius.max(0.0),
        };
        let [samples, delay] = match radius > 0.0 {
            _ if self.entities.is_player_slot(entity) => {
                [DP.sv_cullentities_trace_samples_players, DP.sv_cullentities_trace_delay_players]
            }
            true => [DP.sv_cullentities_trace_samples_extra, DP.sv_cullentities_trace_delay],
            false => [DP.sv_cullentities_trace_samples, DP.sv_cullentities_trace_delay],
        };
        let (samples, delay) = (self.var(samples).integer().min(MAX_SAMPLES), value(delay));
        let observes = machine.get(viewer, self.fields.frags) == OBSERVING
            || self.shared.clients.is_spectator(viewer);
        if samples <= 0 || observes && !self.var(DP.sv_cullentities_trace_spectators).is_on() {
            return true;
        }
        let (now, rows) = (self.clock.time as f32, &mut self.line_of_sight.seen_at);
        rows.resize_with(rows.len().max(viewer.index() + 1), Vec::new);
        let last = rows[viewer.index()].get(entity.index()).filter(|&&it| it > 0.0);
        let age = last.map_or(f32::INFINITY, |last| now - last);
        // What was seen a moment ago would be sent anyway.
        if age <= delay / 4.0 {
            return true;
        }
        let target = self.box_to_see(machine, entity, radius);
        if !self.any_trace_reaches(machine, [viewer, entity], target, samples) {
            return age <= delay;
        }
        let row = &mut self.line_of_sight.seen_at[viewer.index()];
        row.resize(row.len().max(entity.index() + 1), 0.0);
        row[entity.index()] = now;
        true
    }

    /// What it is solid in, what its model may fill at any turn, and what it lights.
    fn box_to_see(&mut self, machine: &Machine, entity: Entity, radius: f32) -> Bounds {
        let size = self.size(machine, entity);
        let model =
            self.model_bounds(to_int(machine.get(entity, self.fields.modelindex)).max(0) as usize);
        let Bounds { mins, maxs, .. } =
            model.filter(|_| !self.entities.is_player_slot(entity)).unwrap_or(size);
        let wide = mins.abs().max(maxs.abs()).truncate().max_element();
        let mins = size.mins.min(vec3(-wide, -wide, mins.z)).min(Vec3::splat(-radius));
        let maxs = size.maxs.max(vec3(wide, wide, maxs.z)).max(Vec3::splat(radius));
        let [share, units] = [DP.sv_cullentities_trace_enlarge, DP.sv_cullentities_trace_expand]
            .map(|id| self.var(id).value());
        let margin = (maxs - mins) * share + units;
        Bounds::new(mins - margin, maxs + margin).moved(machine.get(entity, self.fields.origin))
    }

    fn any_trace_reaches(
        &mut self,
        machine: &Machine,
        [viewer, entity]: [Entity; 2],
        target: Bounds,
        samples: i32,
    ) -> bool {
        let (map, fields) = (self.map.visibility(), &self.fields);
        let cameras = [machine.get(viewer, fields.view2), self.cameras.of(viewer)];
        let camera = cameras.into_iter().find(|it| !it.is_world() && *it != viewer);
        let eye = self.eye(machine, viewer);
        let lag = self.shared.clients.get(viewer).map_or(0.0, |client| client.ping.as_secs_f32());
        let ahead = (lag + self.motion.frametime() as f32)
            .min(self.var(DP.sv_cullentities_trace_prediction_time).value());
        let soon = eye + machine.get(viewer, fields.velocity) * ahead;
        let soon = Some(soon)
            .filter(|&it| it != eye && self.var(DP.sv_cullentities_trace_prediction).is_on());
        let time = self.clock.time.to_bits();
        let jitter = self.var(DP.sv_cullentities_trace_eyejitter).value();
        let of = (time, jitter, [Some(eye), soon, camera.map(|it| self.eye(machine, it))]);

        let LineOfSight { occluders, vantage, .. } = &mut self.line_of_sight;
        occluders.resize(OCCLUDERS, Occluder::default());
        let place = (viewer.index() * 509 + entity.index()) * 2 % OCCLUDERS;
        let occluders = &mut occluders[place..place + 2];
        let is_at_target = |point, margin| target.grown(margin).touches(Bounds::POINT.moved(point));
        let mut reaches = |start, end| {
            // A box is convex, so a line that is outside it at some point was so all the way there.
            let stops =
                |it: &Occluder| it.meets(start, end).is_some_and(|at| !is_at_target(at, 2.0));
            if occluders.iter().any(stops) {
                return false;
            }
            let stop = map.line_of_sight(start, end);
            let reaches = is_at_target(stop, 1.0);
            if !reaches && let Some(wall) = map.occluder_at(stop.move_towards(end, 0.5)) {
                occluders[1] = std::mem::replace(&mut occluders[0], wall);
            }
            reaches
        };
        let ends = samples_of((time, viewer.number(), entity.number()));
        vantage.starts(map, of, samples as usize).iter().zip(ends).any(|(starts, to)| {
            starts.iter().flatten().any(|&start| reaches(start, target.mins + target.size() * to))
        })
    }
}
