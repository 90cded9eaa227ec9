//! All that can be asked of a runner.

use glam::Vec3;
use qs_network::Terms;

use super::{Command, LevelId, PlayerId, Text};

/// One thing that a player or the operator asks. The same inputs at the same times give the same run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Input {
    /// Starts the first level of a [held](crate::Options::held) runner. Any other ignores it.
    Load,
    /// Reserves the player's slot and sends its messages from now on, starting with the level as
    /// it stands. A player already in the game then holds no entity, as its new client holds none.
    Subscribe(PlayerId),
    /// Brings a player into the game, and sets its view. For one already in, it runs `RestoreGame`
    /// and sets the view again.
    Begin {
        /// Who comes in.
        player: PlayerId,
        /// The level that the client has loaded. The input is ignored unless that is the current one.
        level: LevelId,
        /// Whether the client runs CSQC.
        csqc: bool,
    },
    /// Runs a command, which earns the player a packet. Ignored unless the player is in the game.
    Command(PlayerId, Command),
    /// Runs a request of the player's CSQC. Ignored unless the player is in the game.
    Request(PlayerId, Request),
    /// For a player across a network: gives it a packet on these terms when this step ends, or with
    /// `None` no packet, whatever its commands so far have earned. Ignored unless it is in the game.
    Reply(PlayerId, Option<Terms>),
    /// Notes that the packet with these [terms' sequence](Terms::sequence) has arrived. What earlier
    /// ones carried is sent again, unless they were acknowledged too.
    Acknowledge(PlayerId, u32),
    /// Runs a line that a player typed, such as `say hello` or `kill`. It is the level's to read,
    /// and never reaches the console. Ignored unless the player has a slot.
    ClientCommand(PlayerId, Text),
    /// Asks for a player to be put at this point, as a spectator's client does. Ignored unless the
    /// player is in the game.
    Teleport(PlayerId, Vec3),
    /// What goes with the player's commands from now on. Ignored unless the player is in the game.
    Controls(PlayerId, Box<qs_network::protocol::Controls>),
    /// Takes a player out of the game and frees its slot.
    Leave(PlayerId),
    /// Runs console commands at once: in the level, or while that is held [in the
    /// game](crate::Levels::run_console).
    Console(Text),
}

/// CSQC's call of a `CSEv_` function.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// The event's name, with no prefix and no type letters.
    pub name: Text,
    /// Its arguments.
    pub values: Vec<Value>,
}

impl Request {
    /// The request `name` with these arguments.
    pub fn new(name: impl Into<Text>, values: impl IntoIterator<Item = Value>) -> Self {
        Self { name: name.into(), values: values.into_iter().collect() }
    }

    /// The name of the function that handles it, such as `CSEv_buy_fs`.
    pub fn function(&self) -> Vec<u8> {
        let mut function = [b"CSEv_", &*self.name].concat();
        // Without the closing underscore, a request named `buy_f` could reach `buy`'s function.
        if !self.values.is_empty() || self.name.contains(&b'_') {
            function.push(b'_');
        }
        function.extend(self.values.iter().map(Value::letter));
        function
    }
}

/// An argument of a [`Request`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Type `f`.
    Float(f32),
    /// Type `v`.
    Vector(Vec3),
    /// Type `i`.
    Integer(i32),
    /// Type `s`.
    String(Text),
    /// Type `e`: an entity's number as the client gave it, which may be out of range.
    Entity(u32),
}

impl Value {
    fn letter(&self) -> u8 {
        match self {
            Self::Float(_) => b'f',
            Self::Vector(_) => b'v',
            Self::Integer(_) => b'i',
            Self::String(_) => b's',
            Self::Entity(_) => b'e',
        }
    }
}
