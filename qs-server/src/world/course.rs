//! Where a level comes from, and how far it has come.

use bstr::{BStr, BString, ByteSlice};
use qs_runner::Text;

/// What id's server keeps in `sv.name` and `sv.state`.
#[derive(Clone)]
pub(crate) struct Course {
    opened_as: BString,
    program_files: Vec<BString>,
    saved_as: Option<Text>,
    is_loading: bool,
    is_leaving: bool,
}

impl Course {
    pub(crate) fn new(opened_as: BString, program_files: Vec<BString>) -> Self {
        Self { opened_as, program_files, saved_as: None, is_loading: true, is_leaving: false }
    }

    /// The name that opens the map again, with any `#variant` of its entities.
    pub(crate) fn opened_as(&self) -> &BStr {
        self.opened_as.as_bstr()
    }

    /// The file of each program in the machine.
    pub(crate) fn program_files(&self) -> &[BString] {
        &self.program_files
    }

    pub(crate) fn add_program(&mut self, file: BString) {
        self.program_files.push(file);
    }

    /// The game that the level was last saved as or loaded from, which `restart` loads.
    pub(crate) fn saved_as(&self) -> Option<Text> {
        self.saved_as.clone()
    }

    pub(crate) fn set_saved_as(&mut self, name: &[u8]) {
        self.saved_as = Some(name.into());
    }

    /// Whether the map has yet to finish spawning and settling.
    #[inline]
    pub(crate) fn is_loading(&self) -> bool {
        self.is_loading
    }

    /// The level has spawned, or been loaded.
    pub(crate) fn begin_play(&mut self) {
        self.is_loading = false;
    }

    /// A kept level goes on.
    pub(crate) fn resume(&mut self) {
        (self.is_leaving, self.saved_as) = (false, None);
    }

    /// Whether the program has asked for another level, which it may do once.
    pub(crate) fn is_leaving(&self) -> bool {
        self.is_leaving
    }

    /// Gives whether it was leaving before.
    pub(crate) fn set_leaving(&mut self, is_leaving: bool) -> bool {
        std::mem::replace(&mut self.is_leaving, is_leaving)
    }
}
