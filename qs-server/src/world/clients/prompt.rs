//! The re-release's menus. They are centerprints: moving chooses a line, and attack or jump takes it.

use bstr::BString;
use qs_runner::{Buttons, Command};
use quakec_vm::{Entity, Error, Result};

use crate::world::World;

const MAX_CHOICES: usize = 64;
/// A client shows a centerprint for two seconds.
const REPEAT_SECONDS: f64 = 1.0;
/// Quake's arrow.
const MARK: u8 = 0x8d;

#[derive(Clone, Default)]
pub(crate) struct Prompt {
    heading: BString,
    /// Each with its impulse.
    choices: Vec<(BString, u32)>,
    chosen: usize,
    /// What the last command held: back (1) or forward (-1), and a button.
    held: (isize, bool),
    shown_at: Option<f64>,
}

impl World {
    /// Shows a player a prompt with this heading, or with `None` hides it.
    pub(crate) fn set_prompt(&mut self, player: Entity, heading: Option<BString>) {
        match heading {
            // A button that is already down is not for the prompt.
            Some(heading) => {
                self.prompts.insert(
                    player.number(),
                    Prompt { heading, held: (0, true), ..Prompt::default() },
                );
            }
            None if self.prompts.remove(&player.number()).is_some() => {
                self.centerprint(player, b"")
            }
            None => {}
        }
    }

    pub(crate) fn add_choice(&mut self, player: Entity, text: BString, impulse: u32) -> Result<()> {
        match self.prompts.get_mut(&player.number()) {
            None => return Err(Error::refused("the player has no prompt")),
            Some(prompt) if prompt.choices.len() == MAX_CHOICES => {
                return Err(Error::limit("choices in a prompt", MAX_CHOICES));
            }
            Some(prompt) => prompt.choices.push((text, impulse)),
        }
        Ok(())
    }

    /// What is left of a command once a player's prompt has taken its part.
    #[cold]
    pub(crate) fn through_prompt(&mut self, player: Entity, mut command: Command) -> Command {
        let Some(prompt) = self.prompts.get_mut(&player.number()) else { return command };
        let taken = Buttons::BUTTON0 | Buttons::BUTTON2;
        let step = isize::from(command.movement.x < 0.0) - isize::from(command.movement.x > 0.0);
        let is_pressed = command.buttons.intersects(taken);
        let (last_step, was_pressed) = std::mem::replace(&mut prompt.held, (step, is_pressed));
        if step != 0 && step != last_step {
            let count = prompt.choices.len().max(1) as isize;
            prompt.chosen = (prompt.chosen as isize + step).rem_euclid(count) as usize;
            prompt.shown_at = None;
        }
        if is_pressed && !was_pressed {
            command.impulse = prompt.choices.get(prompt.chosen).map_or(command.impulse, |it| it.1);
        }
        (command.movement, command.buttons) = (Default::default(), command.buttons - taken);
        if prompt.shown_at.is_none_or(|then| self.clock.host - then >= REPEAT_SECONDS) {
            prompt.shown_at = Some(self.clock.host);
            let mut text = [&prompt.heading[..], b"\n"].concat();
            for (place, (choice, _)) in prompt.choices.iter().enumerate() {
                text.extend([b'\n', if place == prompt.chosen { MARK } else { b' ' }, b' ']);
                text.extend_from_slice(choice);
                text.extend(b"  ");
            }
            self.centerprint(player, &text);
        }
        command
    }
}
