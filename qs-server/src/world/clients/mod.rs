//! What a level does with its players and bots.

mod blobs;
mod chat;
mod cheats;
mod commands;
mod darkplaces;
mod info;
mod name;
mod pause;
mod penalties;
mod presence;
mod prompt;
mod sides;
mod stats;
mod updates;
mod vetting;
mod view;
mod voice;

use qs_runner::PlayerId;
use quakec_vm::{Entity, Error, Machine, Result, Str};

pub(crate) use blobs::Blobs;
pub(crate) use info::info_bytes;
pub(crate) use pause::Pause;
pub(crate) use prompt::Prompt;
pub(crate) use stats::{StatSource, Stats};
pub(crate) use view::Lean;
pub(crate) use voice::Voice;

use super::{SpawnParms, World};

impl World {
    /// The runner's name for a player slot that has a client, unless that is a bot.
    pub(crate) fn player_id(&self, entity: Entity) -> Option<PlayerId> {
        let client = self.shared.clients.get(entity).filter(|client| !client.is_bot);
        client.and(PlayerId::new(entity.number()))
    }

    pub(crate) fn host_milliseconds(&self) -> u64 {
        (self.clock.host * 1000.0) as u64
    }

    /// Keeps the spawn parameters that are in the globals as a client's.
    pub(crate) fn keep_parms(&mut self, machine: &Machine, player: Entity) -> Result<()> {
        const MAX_STRING: usize = 1 << 20;
        let string =
            Some(machine.load(self.globals.parm_string)).filter(|string| !string.is_null());
        if string.is_some_and(|string| machine.text(string).len() > MAX_STRING) {
            return Err(Error::limit("bytes in parm_string", MAX_STRING));
        }
        let parms = SpawnParms {
            numbers: self.globals.parms.map(|parm| parm.map_or(0.0, |parm| machine.load(parm))),
            string: string.map(|string| machine.text(string).to_owned()),
        };
        if let Some(client) = self.shared.clients.get_mut(player) {
            client.parms = Some(parms);
        }
        Ok(())
    }

    /// Puts a client's spawn parameters in the globals.
    pub(crate) fn load_parms(&self, machine: &mut Machine, player: Entity) -> Result<()> {
        let Some(parms) = self.shared.clients.get(player).and_then(|c| c.parms.as_ref()) else {
            return Ok(());
        };
        for (global, number) in self.globals.parms.iter().zip(parms.numbers) {
            global.iter().for_each(|&global| machine.store(global, number));
        }
        let string =
            parms.string.as_ref().map_or(Ok(Str::NULL), |text| machine.new_string(text))?;
        machine.store(self.globals.parm_string, string);
        Ok(())
    }
}
