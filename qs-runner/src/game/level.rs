//! One running level, as the runner sees it.

use glam::Vec3;
use qs_animation::Animated;
use qs_network::{Program, Sight};
use tracing::warn;

use super::{Change, Clock, Outbox, Tics};
use crate::value::{Command, Messages, Packet, PlayerId, Request, ServerData, Text};

/// A level of a game. Any error that it returns ends the server.
///
/// A player passes through [`admit`](Self::admit), [`connect`](Self::connect),
/// [`disconnect`](Self::disconnect) and [`vacate`](Self::vacate), in that order. A level that ends
/// skips the last two, except that a landmark disconnects. Bots are the level's own business.
pub trait Level: Program + Sight + Animated {
    /// The clocks: those of the level's start, until they are [set](Self::set_clock).
    fn clock(&self) -> Clock;

    /// Stores the clocks. They are right whenever the runner calls the level.
    fn set_clock(&mut self, clock: Clock);

    /// The limits on physics frames, which are read once in each server frame.
    fn tics(&self) -> Tics {
        Tics::default()
    }

    /// How many seconds of the level pass in each of the runner's, from 0.1 to 100. A command's
    /// length stays in the runner's, for the level to scale.
    #[doc(alias = "sv_gamespeed")]
    fn speed(&self) -> f32 {
        1.0
    }

    /// Runs a physics frame of `length` seconds from the level's time. The runner then moves that on.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
    fn run_frame(&mut self, length: f64) -> Result<(), Self::Error>;

    /// Whether the level has paused itself. Its clocks then stand, and its players' commands are
    /// answered but not run.
    fn is_paused(&self) -> bool {
        false
    }

    /// Takes the place of physics in a server frame of `length` seconds, while the level has
    /// [paused](Self::is_paused) itself.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
    fn run_paused(&mut self, _length: f64) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Where the level leaves what its players are to be told.
    fn outbox(&mut self) -> &mut Outbox;

    /// How many player slots there are, from entity 1 on.
    fn player_slots(&self) -> u8 {
        qs_network::protocol::ServerData::PLAIN_SLOTS
    }

    /// Gives a player its slot, before it is sent the level. False refuses it, as when there is no
    /// such slot or a bot has it. Every level is asked, about those it was started with too.
    fn admit(&mut self, _player: PlayerId) -> bool {
        true
    }

    /// Whether an admitted player's entity is in the game already, as in a saved game. Its `begin`
    /// then calls [`restore`](Self::restore), and not [`connect`](Self::connect).
    fn awaits(&self, _player: PlayerId) -> bool {
        false
    }

    /// Brings a player into the game: all up to `PutClientInServer` and `oldorigin`. The runner
    /// follows with the empty command, sets the view and starts the player's delivery.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
    fn connect(&mut self, player: PlayerId, csqc: bool) -> Result<(), Self::Error>;

    /// Runs `RestoreGame` for a player who begins while already in the game.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
    fn restore(&mut self, _player: PlayerId) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes a player out of the game, with `ClientDisconnect`. Its slot stays reserved.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
    fn disconnect(&mut self, player: PlayerId) -> Result<(), Self::Error>;

    /// Frees the slot of a player who has left or was dropped.
    fn vacate(&mut self, _player: PlayerId) {}

    /// Whether the program runs its players' commands itself, with `SV_RunClientCommand`.
    fn runs_commands(&self) -> bool {
        true
    }

    /// Runs a command, which stays the player's current one for the frames that follow.
    ///
    /// Unless `fixangle` is set, the view must start as exactly the command's angles: the runner
    /// tells from it whether the program turned the player.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
    fn run_command(&mut self, player: PlayerId, command: &Command) -> Result<(), Self::Error>;

    /// Runs a request of the player's CSQC.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
    fn run_request(&mut self, player: PlayerId, _request: &Request) -> Result<(), Self::Error> {
        warn!("a request of player {player} is ignored: the game has no `Level::run_request`");
        Ok(())
    }

    /// Runs a line that a player typed. The player has a slot, but may be yet to come in.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
    fn run_client_command(&mut self, player: PlayerId, _line: &[u8]) -> Result<(), Self::Error> {
        warn!("a line of player {player} is ignored: the game has no `Level::run_client_command`");
        Ok(())
    }

    /// Puts a player where its client asks to be, if it may choose. By default none may.
    #[doc(alias = "clc_tmove")]
    fn teleport(&mut self, _player: PlayerId, _point: Vec3) {}

    /// Takes what goes with a player's commands from now on. By default it is passed over.
    fn set_controls(&mut self, _player: PlayerId, _controls: &qs_network::protocol::Controls) {}

    /// Queues `text`, which is empty or ends in a newline, and runs the console's queue up to its
    /// end or the first command that is for the runner. What follows that command stays queued for
    /// the next level.
    ///
    /// It is called after each server frame, after a level starts, and for the operator's text.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the server.
    fn run_console(&mut self, text: &[u8]) -> Result<Option<Order>, Self::Error>;

    /// A player's body as it stands.
    fn body(&self, player: PlayerId) -> Body;

    /// Sets a player's `fixangle` to 0.
    fn clear_fixangle(&mut self, player: PlayerId);

    /// Adds a player's [stats](Packet::stats) and [damage](Packet::damage) to its packet. The ordinary
    /// entities come from [`Program::show`], through [`Outbox::show`].
    #[doc(alias = "SV_WriteClientdataToMessage")]
    fn write_client_data(&mut self, _player: PlayerId, _packet: &mut Packet) {}

    /// Shows the level a player's finished packet, so that it can know what the player sees.
    fn note_packet(&mut self, _player: PlayerId, _packet: &Packet) {}

    /// Tells that the packet with these [terms' sequence](qs_network::Terms::sequence) has arrived. One
    /// without terms arrives at once.
    fn acknowledge(&mut self, _player: PlayerId, _sequence: u32) {}

    /// The secrets and the monsters that there are, and those that have been found and killed.
    fn tallies(&self) -> Option<[i32; 4]> {
        None
    }

    /// Fills in the fields after [`signon`](ServerData::signon), where their defaults do not suit.
    fn write_server_data(&self, _data: &mut ServerData) {}

    /// The level's title: the world's `message`.
    fn name(&self) -> &[u8] {
        b""
    }

    /// One of the precache lists, from index 1. A level may only add to it.
    fn precached(&self, _list: Precache) -> impl ExactSizeIterator<Item = &[u8]> {
        std::iter::empty()
    }

    /// The server's info keys with their values, each key once, in any order.
    fn serverinfo(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        std::iter::empty()
    }

    /// The signon messages as they stand: static entities, static sounds, then player info.
    fn signon(&self) -> Messages {
        Messages::new()
    }
}

/// The lists of names that a level gives numbers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precache {
    /// Models, starting with the world's.
    Models,
    /// Sounds.
    Sounds,
    /// Particle effects.
    Effects,
}

/// The fields of a player's entity that reach its handoff. Start from the default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Body {
    /// `origin + view_ofs`.
    pub eye: Vec3,
    /// `velocity`.
    pub velocity: Vec3,
    /// Whether `flags` has `FL_ONGROUND`.
    pub onground: bool,
    /// `angles`: how the body is turned. Under `fixangle` it is the view to set, so its roll is the
    /// one that the program gave, even if a command has leant the body since.
    pub angles: Vec3,
    /// `v_angle`: where the player looks.
    pub v_angle: Vec3,
    /// `fixangle`: not 0 when the program wants the view set, and 2 when it wants it turned.
    pub fixangle: f32,
}

/// A console command that only the runner can carry out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// `map` or `changelevel`. The level has made sure that the map exists.
    Change(Change),
    /// `restart`: the same map again, through the landmark that it was entered by.
    Restart,
    /// `restart` of a level that has been saved or loaded under this name: a [`Load`](Self::Load),
    /// or if that is refused a [`Restart`](Self::Restart).
    Reload(Text),
    /// `save`: the whole game, under this name.
    Save(Text),
    /// `load`.
    Load(Text),
    /// `quit`.
    Quit,
}
