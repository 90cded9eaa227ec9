//! What a player holds: by a script's actions, and by commands such as `+forward`.

use bstr::{BStr, BString, ByteSlice};
use glam::Vec3;
use qs_runner::{Buttons, Command, Request, Text};
use quakec_vm::library::parse_int;

use crate::console::{self, Console};

/// Each moves or turns along an axis: the variable that has its speed, the axis, and the way.
const KEYS: [(&str, &str, usize, f32); 10] = [
    ("forward", "cl_forwardspeed", 0, 1.0),
    ("back", "cl_backspeed", 0, -1.0),
    ("moveright", "cl_sidespeed", 1, 1.0),
    ("moveleft", "cl_sidespeed", 1, -1.0),
    ("moveup", "cl_upspeed", 2, 1.0),
    ("movedown", "cl_upspeed", 2, -1.0),
    ("lookdown", "cl_pitchspeed", 3, 1.0),
    ("lookup", "cl_pitchspeed", 3, -1.0),
    ("left", "cl_yawspeed", 4, 1.0),
    ("right", "cl_yawspeed", 4, -1.0),
];

/// One thing that a player does, as a [script](crate::headless::Script) says it.
#[derive(Clone, Debug)]
pub struct Action {
    pub(crate) kind: ActionKind,
    pub(crate) text: BString,
}

#[derive(Clone, Debug)]
pub(crate) enum ActionKind {
    Look(Vec3),
    Turn(f32),
    Move(Vec3),
    Press(Buttons),
    Release(Buttons),
    Stop,
    Impulse(u32),
    Request(Request),
    Command(Text),
    Console(Text),
}

impl Action {
    /// As it was written.
    pub fn text(&self) -> &BStr {
        self.text.as_bstr()
    }

    /// What it asks of the game, if it is a `request`.
    pub fn request(&self) -> Option<&Request> {
        if let ActionKind::Request(request) = &self.kind { Some(request) } else { None }
    }

    /// What it sends to the server, if it is a `cmd`.
    pub fn for_server(&self) -> Option<&Text> {
        if let ActionKind::Command(text) = &self.kind { Some(text) } else { None }
    }

    /// What it types at the player's own console, if it is a `console`.
    pub fn for_console(&self) -> Option<&Text> {
        if let ActionKind::Console(text) = &self.kind { Some(text) } else { None }
    }
}

/// A player's view, and the keys and buttons that it holds.
#[derive(Clone, Debug, Default)]
#[doc(alias = "cl_input")]
pub struct Input {
    /// Where it looks.
    pub view: Vec3,
    movement: Vec3,
    buttons: Buttons,
    /// Those that went down since the last command, so that a tap is not lost.
    tapped: Buttons,
    impulse: u32,
    /// A bit for each of [`KEYS`].
    keys: u16,
}

pub(crate) fn button(word: &str) -> Option<Buttons> {
    match word {
        "attack" => Some(Buttons::BUTTON0),
        "jump" => Some(Buttons::BUTTON2),
        _ => Buttons::from_name(&word.to_ascii_uppercase()),
    }
}

impl Input {
    /// Does what an action does to the view, the movement, the buttons or the impulse.
    pub fn act(&mut self, action: &Action) {
        match action.kind {
            ActionKind::Look(angles) => self.view = angles,
            ActionKind::Turn(degrees) => self.view.y = (self.view.y + degrees) % 360.0,
            ActionKind::Move(speeds) => self.movement = speeds,
            ActionKind::Press(buttons) => self.buttons |= buttons,
            ActionKind::Release(buttons) => self.buttons -= buttons,
            ActionKind::Stop => (self.movement, self.buttons, self.keys) = Default::default(),
            ActionKind::Impulse(impulse) => self.impulse = impulse,
            ActionKind::Request(_) | ActionKind::Command(_) | ActionKind::Console(_) => {}
        }
    }

    /// Gives whether the command is about input.
    pub(super) fn obey(&mut self, command: &console::Command) -> bool {
        let (is_down, name) = match command.name() {
            b"impulse" => {
                self.impulse = parse_int(command.word(1)) as u32;
                return true;
            }
            b"centerview" | b"force_centerview" => {
                self.view.x = 0.0;
                return true;
            }
            [sign @ (b'+' | b'-'), name @ ..] => (*sign == b'+', name.to_str_lossy()),
            _ => return false,
        };
        if let Some(key) = KEYS.iter().position(|key| key.0 == name) {
            self.keys = self.keys & !(1 << key) | u16::from(is_down) << key;
        } else if let Some(button) = button(&name) {
            self.buttons.set(button, is_down);
            self.tapped |= self.buttons & button;
        } else {
            return false;
        }
        true
    }

    /// Puts what is held in a command of `seconds`. An impulse is sent once. Keys need a `console`
    /// for their speeds.
    #[doc(alias = "CL_BaseMove")]
    pub fn fill(&mut self, console: Option<&Console>, seconds: f32, command: &mut Command) {
        command.movement = self.movement;
        for (bit, (_, name, axis, way)) in KEYS.into_iter().enumerate() {
            let Some(console) = console.filter(|_| self.keys >> bit & 1 != 0) else { continue };
            let set = |name| console.variable(name).filter(|it| !it.text().is_empty());
            let speed = way * set(name).or(set(KEYS[0].1)).map_or(0.0, |it| it.value());
            match axis {
                ..3 => command.movement[axis] += speed,
                3 => self.view.x = (self.view.x + speed * seconds).clamp(-70.0, 80.0),
                _ => self.view.y = (self.view.y + speed * seconds) % 360.0,
            }
        }
        command.angles = self.view;
        command.buttons = self.buttons | std::mem::take(&mut self.tapped);
        command.impulse = std::mem::take(&mut self.impulse);
    }
}
