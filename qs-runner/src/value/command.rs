//! What a player does for a moment.

use bitflags::bitflags;
use glam::Vec3;
use qs_network::protocol::Cursor;

/// A player's view, movement and buttons for a moment. The default stands still for no time.
///
/// A level is handed it with the angles rounded, and with `msec` and `timelength` both saying how
/// long it [lasts](Self::milliseconds).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Command {
    /// The view's pitch, yaw and roll in degrees. Each is rounded to 16 bits, from -180 up to 180.
    pub angles: Vec3,
    /// The wanted speeds: forward, sideways and up.
    pub movement: Vec3,
    /// The buttons held.
    pub buttons: Buttons,
    /// An impulse, or 0 for none.
    pub impulse: u32,
    /// Its length in milliseconds.
    pub msec: Option<u32>,
    /// Its length in seconds, which counts only with no `msec`.
    pub timelength: f32,
    /// The client's number for it, which packets acknowledge.
    pub sequence: u32,
    /// The mouse cursor.
    pub cursor: Cursor,
    /// What a DarkPlaces client takes the level's time to be as it ends. A level may measure it by
    /// that, which is finer than `msec`.
    pub time: Option<f32>,
}

impl Command {
    /// The longest that one command lasts, in milliseconds.
    pub const MAX_MSEC: u32 = 250;

    /// Command number `sequence`, which stands still for `msec` milliseconds.
    pub fn new(sequence: u32, msec: u32) -> Self {
        Self { sequence, msec: Some(msec), ..Self::default() }
    }

    /// How long it lasts: `msec`, or else the whole milliseconds of `timelength`, up to
    /// [`MAX_MSEC`](Self::MAX_MSEC).
    pub fn milliseconds(&self) -> u32 {
        // As a float, 0.01 is a hair under ten milliseconds.
        const HAIR: f64 = 1e-4;
        let whole = (f64::from(self.timelength) * 1000.0 + HAIR) as u32;
        self.msec.unwrap_or(whole).min(Self::MAX_MSEC)
    }

    /// The command as a level runs it.
    pub(crate) fn rounded(self) -> Self {
        let msec = self.milliseconds();
        Self {
            angles: self.angles.map(round_angle),
            msec: Some(msec),
            timelength: msec as f32 / 1000.0,
            ..self
        }
    }
}

fn round_angle(degrees: f32) -> f32 {
    const STEP: f64 = 360.0 / 65536.0;
    // `%` and `round` are calls.
    let steps = f64::from(if degrees.abs() < 360.0 { degrees } else { degrees % 360.0 }) / STEP;
    let steps = (steps + 0.5_f64.next_down().copysign(steps)) as i32;
    (f64::from(steps as i16) * STEP) as f32
}

bitflags! {
    /// A command's buttons, each named for the field that it sets.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Buttons: u32 {
        /// `button0`: attack.
        const BUTTON0 = 1;
        /// `button2`: jump.
        const BUTTON2 = 1 << 1;
        /// `button3`.
        const BUTTON3 = 1 << 2;
        /// `button4`.
        const BUTTON4 = 1 << 3;
        /// `button5`.
        const BUTTON5 = 1 << 4;
        /// `button6`.
        const BUTTON6 = 1 << 5;
        /// `button7`.
        const BUTTON7 = 1 << 6;
        /// `button8`.
        const BUTTON8 = 1 << 7;
        /// `buttonuse`.
        const USE = 1 << 8;
        /// `buttonchat`.
        const CHAT = 1 << 9;
        /// `cursor_active`.
        const CURSOR_ACTIVE = 1 << 10;
        /// `button9`.
        const BUTTON9 = 1 << 11;
        /// `button10`.
        const BUTTON10 = 1 << 12;
        /// `button11`.
        const BUTTON11 = 1 << 13;
        /// `button12`.
        const BUTTON12 = 1 << 14;
        /// `button13`.
        const BUTTON13 = 1 << 15;
        /// `button14`.
        const BUTTON14 = 1 << 16;
        /// `button15`.
        const BUTTON15 = 1 << 17;
        /// `button16`.
        const BUTTON16 = 1 << 18;
        // A program may read the other bits in `input_buttons`.
        const _ = !0;
    }
}
