//! What the builtins keep, in a snapshot.

use super::buffer::Buffer;
use super::storage::Handles;
use super::table::Table;
use super::{Dialect, Kept};
use crate::Result;
use crate::image::v1;

impl Kept {
    pub(crate) fn image(&self) -> v1::Library {
        let Self { dialect, tokens, buffers, tables, game_state, axes: _, stored: _, scratch: _ } =
            self;
        let &Dialect { darkplaces_quotes, utf8, .. } = dialect;
        v1::Library {
            darkplaces_quotes,
            utf8,
            tokens: tokens.image(),
            buffers: buffers.image(Buffer::image),
            tables: tables.image(Table::image),
            game_state: game_state.image(),
        }
    }

    /// Fills one that is new.
    pub(crate) fn restore(&mut self, image: v1::Library) -> Result<()> {
        let v1::Library { darkplaces_quotes, utf8, tokens, buffers, tables, game_state } = image;
        let stored = &mut self.stored;
        self.dialect = Dialect { darkplaces_quotes, utf8, ..Dialect::default() };
        self.buffers = Handles::restore(buffers, |buffer| Buffer::restore(buffer, stored))?;
        self.tables = Handles::restore(tables, |table| Table::restore(table, stored))?;
        self.game_state = Table::restore(game_state, stored)?;
        self.tokens.restore(tokens)
    }
}
