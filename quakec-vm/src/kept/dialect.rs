//! The settings that change how the library reads text.

/// How a game writes its text. FTE takes these from console variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub(crate) darkplaces_quotes: bool,
    pub(crate) utf8: bool,
}

impl Default for Dialect {
    fn default() -> Self {
        Self { darkplaces_quotes: false, utf8: true }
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
    /// This is `com_parseutf8`, and is on by default. Lengths and offsets are always in bytes.
    #[must_use]
    pub fn utf8(self, utf8: bool) -> Self {
        Self { utf8, ..self }
    }
}
