//! What the console reaches of the server around it.

use std::path::PathBuf;

use bstr::ByteSlice;

use super::Shared;
use crate::console::{self, Console, Shell, Source};
use crate::output::Log;
use crate::world::Defaults;
use crate::world::files::Store;

pub(crate) struct ServerShell<'a> {
    files: &'a Store,
    defaults: &'a Defaults,
    pub log: &'a mut Log,
}

impl Shell for ServerShell<'_> {
    fn read(&mut self, name: &[u8], source: Source) -> std::io::Result<Option<Vec<u8>>> {
        self.files.remember_listings();
        self.files.config(name, source == Source::Operator)
    }

    fn list(&mut self, pattern: &[u8]) -> Vec<bstr::BString> {
        self.files.list(pattern)
    }

    fn hides_password(&self, name: &[u8]) -> bool {
        let paths = self.files.game_paths().map(|game| game.join(name.to_path_lossy()));
        let is_config =
            |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.len() < 1 << 23);
        let mut texts = paths.filter(is_config).filter_map(|path| std::fs::read(path).ok());
        texts.any(|text| console::plain_text(&text).to_ascii_lowercase().contains_str("password"))
    }

    fn after_defaults(&self) -> Vec<u8> {
        self.defaults.after(self.files.manifest())
    }

    fn print(&mut self, text: &[u8]) {
        self.log.print(text);
    }

    fn warn(&mut self, error: &console::Error) {
        self.log.warn(error);
    }
}

impl Shared {
    pub(crate) fn console_and_shell(&mut self) -> (&mut Console, ServerShell<'_>) {
        let Shared { console, files, defaults, log, .. } = self;
        (console, ServerShell { files, defaults, log })
    }
}
