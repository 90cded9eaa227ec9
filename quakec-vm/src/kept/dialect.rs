//! The settings that change how the library reads text and angles.

/// How a game writes its text and its angles. FTE takes these from console variables.
///
/// A snapshot holds only [`darkplaces_quotes`](Self::darkplaces_quotes) and [`utf8`](Self::utf8). Set
/// the others again after a restore.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub(crate) darkplaces_quotes: bool,
    pub(crate) utf8: bool,
    pub(crate) counts_characters: bool,
    pub(crate) mesh_pitch_is_down: bool,
    pub(crate) mesh_roll_is_reversed: bool,
}

impl Default for Dialect {
    fn default() -> Self {
        Self {
            darkplaces_quotes: false,
            utf8: true,
            counts_characters: false,
            mesh_pitch_is_down: false,
            mesh_roll_is_reversed: false,
        }
    }
}

impl Dialect {
    /// Whether `\"` and `\\` are escapes between quotes, for `tokenize`, `argescape` and `%S`.
    /// This is `dpcompat_console`, and is off by default.
    #[must_use]
    pub fn darkplaces_quotes(self, darkplaces_quotes: bool) -> Self {
        Self { darkplaces_quotes, ..self }
    }

    /// Whether `strdecolorize`, `strlennocol` and `chr2str` use UTF-8 and not Quake's characters.
    /// This is `com_parseutf8`, and is on by default.
    #[must_use]
    pub fn utf8(self, utf8: bool) -> Self {
        Self { utf8, ..self }
    }

    /// Whether lengths and offsets count the characters of UTF-8, and not bytes. This is
    /// `utf8_enable`, and is off by default.
    #[must_use]
    pub fn counts_characters(self, counts_characters: bool) -> Self {
        Self { counts_characters, ..self }
    }

    /// Whether a model's positive pitch is down, as a view's is, for `vectoangles` and
    /// `rotatevectorsbyangle`. This is `r_meshpitch 1`, and is off by default.
    #[must_use]
    pub fn mesh_pitch_is_down(self, mesh_pitch_is_down: bool) -> Self {
        Self { mesh_pitch_is_down, ..self }
    }

    /// Whether a model's roll runs against a view's. This is `r_meshroll -1`, and is off by default.
    #[must_use]
    pub fn mesh_roll_is_reversed(self, mesh_roll_is_reversed: bool) -> Self {
        Self { mesh_roll_is_reversed, ..self }
    }
}
