//! Text for players to read.

use qs_runner::{Event, Text};
use quakec_vm::Entity;
use quakec_vm::library::parse_int;

use crate::console::ENGINE;
use crate::world::{Audience, PrintLevel, Svc, World};

/// A longer print is cut, since each player gets a copy. FTE's own buffer is no larger.
const MAX_PRINT: usize = 1 << 16;

/// The bits of `sv_specprint`, and of a spectator's key `sp`.
#[derive(Clone, Copy)]
pub(crate) enum Watched {
    CenterPrint = 1,
    Print = 2,
    StuffCmd = 4,
}

impl World {
    /// Whether a player's `ClientConnect` is running, whose broadcasts it does not read.
    pub(crate) fn is_arriving(&self, player: Entity) -> bool {
        self.messages.arriving == Some(player)
    }

    /// The spectators who follow a player, and get this kind of its messages.
    pub(crate) fn watchers(&self, player: Entity, kind: Watched) -> Vec<Entity> {
        let wanted = self.var(ENGINE.sv_specprint).integer() & kind as i32;
        let watchers = self.shared.clients.iter().filter(|&(entity, client)| {
            let own = || Some(client.info.get("sp")).filter(|it| !it.is_empty());
            client.is_spectator
                && !self.shared.clients.is_spectator(player)
                && self.cameras.subject(entity) == player
                && own().map_or(!0, parse_int) & wanted != 0
        });
        watchers.map(|(entity, _)| entity).collect()
    }

    /// Prints for a player, and for its watchers.
    pub(crate) fn print_watched(&mut self, player: Entity, level: PrintLevel, text: &[u8]) {
        // What a game prints as chat may be a whisper.
        if level != PrintLevel::CHAT {
            self.film(Audience::One(player), Svc::Print { level: level.0, text });
        }
        for reader in [player].into_iter().chain(self.watchers(player, Watched::Print)) {
            self.print_to(reader, level, text);
        }
    }

    pub(crate) fn centerprint_watched(&mut self, player: Entity, text: &[u8]) {
        self.film(Audience::One(player), Svc::CenterPrint { text });
        for reader in [player].into_iter().chain(self.watchers(player, Watched::CenterPrint)) {
            self.centerprint(reader, text);
        }
    }

    /// Prints in a player's notify area, unless it has asked for higher levels only.
    pub(crate) fn print_to(&mut self, player: Entity, PrintLevel(level): PrintLevel, text: &[u8]) {
        let wanted = self.shared.clients.get(player).is_some_and(|c| c.print_level <= level.into());
        if let Some(id) = self.player_id(player).filter(|_| wanted) {
            let text = self.within_print(text);
            self.tell(player, Svc::Print { level, text });
            self.outbox.event(id, Event::Print(Text::new(text)));
        }
    }

    /// Prints on the console and for every player.
    pub(crate) fn print_to_all(&mut self, level: PrintLevel, text: &[u8]) {
        self.shared.log.print(text);
        self.film(Audience::All, Svc::Print { level: level.0, text });
        for player in self.shared.clients.slots() {
            if !self.is_arriving(player) {
                self.print_to(player, level, text);
            }
        }
    }

    pub(crate) fn centerprint(&mut self, player: Entity, text: &[u8]) {
        let Some(player) = self.player_id(player) else { return };
        let text = self.within_print(text);
        self.with_message(Svc::CenterPrint { text }, |world, message| {
            world.outbox.centerprint(player, message)
        });
        self.outbox.event(player, Event::CenterPrint(Text::new(text)));
    }

    fn within_print<'a>(&mut self, text: &'a [u8]) -> &'a [u8] {
        if text.len() > MAX_PRINT {
            self.shared.log.warn(format_args!("a print to a player was cut to {MAX_PRINT} bytes"));
        }
        &text[..text.len().min(MAX_PRINT)]
    }
}
