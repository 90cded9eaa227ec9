//! Writes a level's frames to the demos and streams that are under way.

use qs_network::wire::Signon;
use qs_network::wire::mvd::Mvd;
use qs_runner::LevelId;
use qs_runner::serve::signon_of;

use super::start::is_large;
use super::{Level, demo_files};
use crate::console::ENGINE;
use crate::world::{Onlooker, Take};

impl Level {
    /// Adds what a classic client or a demo needs to know of the level.
    #[doc(alias = "SV_CreateBaseline")]
    pub(crate) fn describe_classic(&self, signon: &mut Signon) {
        signon.baselines = Onlooker::new(&self.vm).entities(&self.vm, &self.world).into();
        signon.is_large = is_large(&self.world.map);
    }

    #[inline]
    pub(super) fn follow_demos(&mut self) {
        demo_files::follow_matches(&mut self.world);
        if self.world.shared.demos.are_on() {
            self.write_demo_frame();
        }
    }

    /// Ends the level's file. A stream starts afresh with the next level.
    pub(crate) fn leave_demos(&mut self) {
        let shared = &mut *self.world.shared;
        _ = demo_files::stop(shared, false);
        (shared.demos.has_auto_run, self.filming) = (false, None);
        shared.demos.sinks.iter_mut().for_each(|sink| sink.take = None);
    }

    fn write_demo_frame(&mut self) {
        let time = self.world.clock.host + self.world.pause.total();
        let (onlooker, due) =
            self.filming.take().map_or_else(|| (Onlooker::new(&self.vm), time), |it| *it);
        if time < due {
            return self.filming = Some(Box::new((onlooker, due)));
        }
        let mut sinks = std::mem::take(&mut self.world.shared.demos.sinks);
        let (actors, entities) =
            (onlooker.actors(&self.vm, &self.world), onlooker.entities(&self.vm, &self.world));
        sinks.retain_mut(|sink| {
            let mut bytes = Vec::new();
            let take = sink.take.get_or_insert_with(|| self.start_take(time, &mut bytes));
            take.catch_up(&self.world);
            if !take.mvd.write_frame(time, &actors, &entities, &mut bytes) {
                self.world
                    .shared
                    .log
                    .warn("this level has more entities or models than a demo holds");
            }
            sink.write(&bytes, &mut self.world.shared.log)
        });
        self.world.shared.demos.sinks = sinks;
        let interval = 1.0 / f64::from(self.world.var(ENGINE.sv_demofps).value().max(5.0));
        self.filming = Some(Box::new((onlooker, (due + interval).max(time))));
    }

    fn start_take(&self, time: f64, out: &mut Vec<u8>) -> Take {
        let mut signon = signon_of(self, LevelId::new(self.world.shared.levels_started as u32));
        signon.held_weapons = self.world.held_weapons.iter().map(Vec::from).collect();
        self.describe_classic(&mut signon);
        Take::new(Mvd::start(&signon, time, out), &self.world)
    }
}
