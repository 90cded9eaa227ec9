//! Who has each player slot.

use bstr::BString;
use qs_runner::Command;
use quakec_vm::Entity;

use crate::console::Info;

/// A leaky bucket of a client's messages.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Flood {
    pub messages: f64,
    pub spoke_at: f64,
    pub silent_until: f64,
}

/// What a player takes from level to level: `parm1` to `parm64`, and `parm_string`.
#[derive(Clone, Debug)]
pub(crate) struct SpawnParms {
    pub numbers: [f32; Self::COUNT],
    pub string: Option<BString>,
}

impl SpawnParms {
    pub(crate) const COUNT: usize = crate::surface::SPAWN_PARMS;
}

/// How far a client has come into the current level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Presence {
    /// Its slot is reserved.
    #[default]
    Connected,
    /// It is in the game, and physics frames run it.
    InGame,
    /// It is in the game, and only its commands run it.
    SelfMoving,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Client {
    pub user_id: u32,
    pub info: Info,
    pub presence: Presence,
    /// `None` until `SetNewParms` has run for it.
    pub parms: Option<SpawnParms>,
    /// Its last command.
    pub command: Command,
    /// What goes with its commands, if its client tells of that.
    pub controls: Option<Box<qs_network::protocol::Controls>>,
    pub voice: crate::world::Voice,
    pub blobs: crate::world::Blobs,
    /// Where it is, and its round trip, if it is across a network.
    pub address: Option<std::net::SocketAddr>,
    pub ping: std::time::Duration,
    /// The percentage of packets that it loses.
    pub loss: u8,
    pub runs_csqc: bool,
    /// What it speaks across that network.
    pub dialect: Option<qs_network::protocol::Dialect>,
    pub penalties: super::Penalties,
    /// The console's uptime when it last changed its name.
    pub renamed_at: Option<f64>,
    /// Whether the program has had its say on letting it in.
    pub is_vetted: bool,
    /// The host clock when it last changed between playing and watching.
    pub changed_sides_at: Option<f64>,
    /// A bot is the program's own, and has nobody to send messages to.
    pub is_bot: bool,
    /// Whether a bot is to leave when the frame ends.
    pub is_dropped: bool,

    // What its info says, which `set_client_info` keeps up to date.
    pub name: BString,
    pub is_spectator: bool,
    /// Shirt × 16 + trousers.
    pub colours: u8,
    /// It is sent no print below this level.
    pub print_level: i32,

    /// The score that players were last told.
    pub frags: i32,
    pub flood: Flood,

    /// Its downward acceleration, as of the last frame.
    pub gravity: f32,
    pub max_speed: f32,
    pub jump_held: bool,
    /// The host clock, in milliseconds, when a command last moved it.
    pub moved_until: u64,
    pub moves: Moves,
}

/// How far a player of a game for DarkPlaces has moved.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moves {
    /// The time that its last move claimed, and the last move that its client predicted.
    pub until: f64,
    pub sequence: u32,
    /// The level's time up to which it has been moved, by its moves or by frames.
    pub used: f64,
    /// The seconds for which frames still leave its moving to its moves.
    pub patience: f32,
    /// How many seconds its last move was behind the level.
    pub lag: f32,
    /// What it has pressed that the game has yet to see.
    pub unseen_buttons: qs_runner::Buttons,
    pub unseen_impulse: u32,
}

impl Client {
    pub(crate) fn new(user_id: u32) -> Self {
        Self { user_id, runs_csqc: true, ..Self::default() }
    }

    pub(crate) fn in_game(&self) -> bool {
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
    pub(crate) fn restore(slots: Vec<Option<Client>>, last_user_id: u32) -> Self {
        Self { slots, last_user_id }
    }

    /// The slots by entity number, and the last user id that was given.
    pub(crate) fn image(&self) -> (&[Option<Client>], u32) {
        let Self { slots, last_user_id } = self;
        (slots, *last_user_id)
    }

    /// How many slots a search of the clients looks at.
    #[inline]
    pub(crate) fn span(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub(crate) fn get(&self, entity: Entity) -> Option<&Client> {
        self.slots.get(entity.index())?.as_ref()
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, entity: Entity) -> Option<&mut Client> {
        self.slots.get_mut(entity.index())?.as_mut()
    }

    /// The client in a slot, which is made if there is none.
    pub(crate) fn occupy(&mut self, entity: Entity) -> &mut Client {
        self.slots.resize(self.slots.len().max(entity.index() + 1), None);
        self.slots[entity.index()].get_or_insert_with(|| {
            self.last_user_id = self.last_user_id.wrapping_add(1);
            let mut client = Client { name: "Player".into(), ..Client::new(self.last_user_id) };
            client.info.set("name", &client.name).expect("an empty info has room for a name");
            client
        })
    }

    pub(crate) fn vacate(&mut self, entity: Entity) -> Option<Client> {
        self.slots.get_mut(entity.index())?.take()
    }

    pub(crate) fn is_bot(&self, entity: Entity) -> bool {
        self.get(entity).is_some_and(|client| client.is_bot)
    }

    pub(crate) fn is_spectator(&self, entity: Entity) -> bool {
        self.get(entity).is_some_and(|client| client.is_spectator)
    }

    /// Every slot that may have a client, for a loop that must neither borrow nor allocate.
    pub(crate) fn slots(&self) -> impl Iterator<Item = Entity> + use<> {
        (1..self.slots.len() as u32).map(Entity::new)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Entity, &Client)> {
        let slots = self.slots.iter().zip(0..);
        slots.filter_map(|(client, number)| Some((Entity::new(number), client.as_ref()?)))
    }

    /// Whether a multicast can reach anybody.
    pub(crate) fn any_listener(&self) -> bool {
        self.slots.iter().flatten().any(|client| client.in_game() && !client.is_bot)
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Client> {
        self.slots.iter_mut().flatten()
    }

    /// The occupied slots, for a loop that runs QuakeC.
    pub(crate) fn entities(&self) -> Vec<Entity> {
        self.iter().map(|(entity, _)| entity).collect()
    }
}
