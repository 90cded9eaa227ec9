//! Text for players to read.

use qs_runner::{Event, Text};
use quakec_vm::Entity;

use crate::world::{PrintLevel, Svc, World};

/// A longer print is cut, since each player gets a copy. FTE's own buffer is no larger.
const MAX_PRINT: usize = 1 << 16;

impl World {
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
        for player in self.shared.clients.slots() {
            if self.messages.arriving != Some(player) {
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
