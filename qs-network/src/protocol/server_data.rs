//! The message that starts a level.

use super::forms::{DecodeError, Reader, Result, Writer};
use super::show::show_fields;
use super::{Dialect, Pext2, Protocol};

/// What follows `svc_serverdata`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ServerData<'a> {
    /// What this and every later message are in.
    pub dialect: Dialect,
    /// A number that no earlier level had.
    #[doc(alias = "spawncount", alias = "servercount")]
    pub level: u32,
    /// The game's folder.
    pub game: &'a [u8],
    /// How many client slots there are. Without [`Pext2::MAXPLAYERS`] a client takes it to be 32.
    pub slots: u8,
    /// The client's own slot, from 0.
    pub slot: u8,
    /// Whether the client only watches. Only a classic client is told.
    pub is_spectator: bool,
    /// In a multi-view demo, and in place of those two: the level's time.
    pub demo_time: f32,
    /// The level's title.
    pub title: &'a [u8],
    /// What the client predicts its player by.
    pub movevars: MoveVars,
    /// The player's own share of gravity.
    pub entity_gravity: f32,
}

show_fields!(ServerData<'_>: dialect, level, game, slots, slot, title, movevars, entity_gravity);

impl ServerData<'_> {
    /// How many slots a client without [`Pext2::MAXPLAYERS`] knows.
    #[doc(alias = "MAX_CLIENTS")]
    pub const PLAIN_SLOTS: u8 = 32;
}

macro_rules! movevars {
    ($($field:ident $variable:literal,)+) => {
        /// The variables that players move by. Start from the default, in which all are 0.
        #[derive(Debug, Clone, Copy, Default, PartialEq)]
        #[non_exhaustive]
        #[doc(alias = "movevars_t")]
        pub struct MoveVars {
            $(#[doc = concat!("`", $variable, "`.")] pub $field: f32,)+
        }

        impl MoveVars {
            /// Each value, with the name of the server's variable for it.
            pub fn by_variable(&self) -> impl Iterator<Item = (&'static str, f32)> + use<> {
                [$(($variable, self.$field)),+].into_iter()
            }
        }

        show_fields!(MoveVars: $($field),+);

        impl Writer<'_> {
            fn movevars(&mut self, movevars: MoveVars) -> &mut Self {
                self$(.float(movevars.$field))+
            }
        }

        impl Reader<'_> {
            fn movevars(&mut self) -> Result<MoveVars> {
                Ok(MoveVars { $($field: self.float()?),+ })
            }
        }
    };
}

movevars! {
    gravity "sv_gravity",
    stop_speed "sv_stopspeed",
    max_speed "sv_maxspeed",
    spectator_max_speed "sv_spectatormaxspeed",
    accelerate "sv_accelerate",
    air_accelerate "sv_airaccelerate",
    water_accelerate "sv_wateraccelerate",
    friction "sv_friction",
    water_friction "sv_waterfriction",
}

/// How many players share the client's screen.
const SEATS: u8 = 1;
const SPECTATOR: u8 = 128;

impl Writer<'_> {
    pub(super) fn server_data(&mut self, data: ServerData<'_>) -> &mut Self {
        data.dialect.tags().fold(&mut *self, |out, (tag, bits)| out.long(tag).long(bits));
        self.long(Protocol::QUAKEWORLD_VERSION).long(data.level).string(data.game);
        if data.dialect.pext2.contains(Pext2::MAXPLAYERS) {
            self.byte(data.slots).byte(SEATS);
        }
        match self.dialect().is_mvd {
            true => self.float(data.demo_time),
            false => self.byte(data.slot | if data.is_spectator { SPECTATOR } else { 0 }),
        };
        self.string(data.title).movevars(data.movevars).float(data.entity_gravity)
    }
}

impl<'a> Reader<'a> {
    pub(super) fn server_data(&mut self) -> Result<ServerData<'a>> {
        let mut dialect = Dialect { is_mvd: self.dialect.is_mvd, ..Dialect::QUAKEWORLD };
        loop {
            match self.long()? {
                Protocol::QUAKEWORLD_VERSION => break,
                tag if dialect.set_tag(tag, self.long()?) => {}
                _ => return Err(DecodeError::Unsupported("another protocol's number")),
            }
        }
        let (level, game) = (self.long()?, self.string()?);
        let counts = self.optional(dialect.pext2.contains(Pext2::MAXPLAYERS), Self::array)?;
        let [slots, SEATS] = counts.unwrap_or([ServerData::PLAIN_SLOTS, SEATS]) else {
            return Err(DecodeError::Unsupported("a split screen, or a spectator's flag"));
        };
        let demo_time = self.optional(dialect.is_mvd, Self::float)?.unwrap_or(0.0);
        let slot = self.optional(!dialect.is_mvd, Self::byte)?.unwrap_or(0);
        let is_spectator = counts.is_none() && slot >= SPECTATOR;
        let slot = if is_spectator { slot - SPECTATOR } else { slot };
        let (title, movevars, entity_gravity) = (self.string()?, self.movevars()?, self.float()?);
        self.dialect = dialect;
        Ok(ServerData {
            dialect,
            level,
            game,
            slots,
            slot,
            is_spectator,
            demo_time,
            title,
            movevars,
            entity_gravity,
        })
    }
}
