//! Who has each player slot. Clients outlast levels.

use bstr::BString;
use qs_runner::{Command, PlayerId};
use quakec_vm::{Entity, Machine, Result, Str};

use super::World;
use crate::console::Info;

/// What a player takes from level to level: `parm1` to `parm64`, and `parm_string`.
#[derive(Clone, Debug)]
pub(crate) struct SpawnParms {
    numbers: [f32; Self::COUNT],
    string: Option<BString>,
}

impl SpawnParms {
    pub const COUNT: usize = 64;
}

/// How far a client has come into the current level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    /// Its slot is reserved.
    Connected,
    /// It is in the game, and physics frames run it.
    InGame,
    /// It is in the game, and only its commands run it.
    SelfMoving,
}

#[derive(Clone, Debug)]
pub(crate) struct Client {
    pub user_id: u32,
    pub info: Info,
    pub presence: Presence,
    /// `None` until `SetNewParms` has run for it.
    pub parms: Option<SpawnParms>,
    /// Its last command.
    pub command: Command,
}

impl Client {
    pub fn in_game(&self) -> bool {
        self.presence != Presence::Connected
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Clients {
    /// By entity number.
    slots: Vec<Option<Client>>,
    last_user_id: u32,
}

impl Clients {
    #[inline]
    pub fn get(&self, entity: Entity) -> Option<&Client> {
        self.slots.get(entity.index())?.as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut Client> {
        self.slots.get_mut(entity.index())?.as_mut()
    }

    /// The client in a slot, which is made if there is none.
    pub fn occupy(&mut self, entity: Entity) -> &mut Client {
        self.slots.resize(self.slots.len().max(entity.index() + 1), None);
        self.slots[entity.index()].get_or_insert_with(|| {
            self.last_user_id += 1;
            let mut info = Info::default();
            info.set("name", "Player").expect("an empty info has room for a name");
            let (presence, command) = (Presence::Connected, Command::default());
            Client { user_id: self.last_user_id, info, presence, parms: None, command }
        })
    }

    pub fn vacate(&mut self, entity: Entity) {
        self.slots.get_mut(entity.index()).and_then(Option::take);
    }

    pub fn iter(&self) -> impl Iterator<Item = (Entity, &Client)> {
        let slots = self.slots.iter().zip(0..);
        slots.filter_map(|(client, number)| Some((Entity::new(number), client.as_ref()?)))
    }

    /// Whether a multicast can reach anybody.
    pub fn any_listener(&self) -> bool {
        self.slots.iter().flatten().any(Client::in_game)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Client> {
        self.slots.iter_mut().flatten()
    }

    /// The occupied slots, for a loop that runs QuakeC.
    pub fn entities(&self) -> Vec<Entity> {
        self.iter().map(|(entity, _)| entity).collect()
    }
}

impl World {
    /// The runner's name for a player slot that has a client.
    pub fn player_id(&self, entity: Entity) -> Option<PlayerId> {
        self.shared.clients.get(entity).and(PlayerId::new(entity.number()))
    }

    /// Keeps the spawn parameters that are in the globals as a client's.
    pub fn keep_parms(&mut self, machine: &Machine, player: Entity) {
        let string =
            Some(machine.load(self.globals.parm_string)).filter(|string| !string.is_null());
        let parms = SpawnParms {
            numbers: self.globals.parms.map(|parm| parm.map_or(0.0, |parm| machine.load(parm))),
            string: string.map(|string| machine.text(string).to_owned()),
        };
        self.shared.clients.get_mut(player).into_iter().for_each(|c| c.parms = Some(parms.clone()));
    }

    /// Puts a client's spawn parameters in the globals.
    pub fn load_parms(&self, machine: &mut Machine, player: Entity) -> Result<()> {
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
