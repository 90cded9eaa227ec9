//! What a client has in common with a server: the console, the files, and a world for QuakeC.
//!
//! The crate `qs-client` is built on this. A [`Run`](crate::headless::Run) gives its players one too,
//! so that they obey stuffed commands.

mod commands;
mod input;
mod level;
mod variables;
mod writes;

use std::any::Any;

use bstr::{BStr, BString};
use qs_assets::Files;

pub use input::{Action, Input};
pub(crate) use input::{ActionKind, button};
pub use level::{CsqcLevel, builtins};
pub use writes::{Datum, Message, Subject, Write, Writes};

use crate::console::{Command, Console, Info, Source};
pub use crate::level::block_checksum;
use crate::level::{checksums, next_command, start_up_script};
use crate::world::{Loan, Shared, World};
use crate::{Game, Result};

/// A client's console, files and info keys, and the level that its CSQC runs in, if there is one.
pub struct Engine {
    /// The level has it, while there is one.
    shared: Loan,
    level: Option<Box<CsqcLevel>>,
    userinfo: Info,
    /// What the info keys' variables were when those last followed them.
    followed: Vec<BString>,
    for_server: Vec<BString>,
    /// Whether info keys go as NetQuake's commands.
    is_netquake: bool,
}

/// A console command that is left to an [`Engine`]'s user.
#[derive(Debug)]
pub struct Statement(Command);

impl Statement {
    /// Its first word, in lower case.
    pub fn name(&self) -> &[u8] {
        self.0.name()
    }

    /// How many words it has.
    #[doc(alias = "Cmd_Argc")]
    pub fn count(&self) -> usize {
        self.0.count()
    }

    /// One word, or nothing.
    #[doc(alias = "Cmd_Argv")]
    pub fn word(&self, index: usize) -> &BStr {
        self.0.word(index)
    }

    /// The line from one word on, as it was written.
    #[doc(alias = "Cmd_Args")]
    pub fn rest(&self, index: usize) -> &BStr {
        self.0.rest(index)
    }

    /// Whether it comes from the client's user or a config of theirs, and not from the server or CSQC.
    pub fn is_users(&self) -> bool {
        self.0.source() == Source::Operator
    }
}

impl Engine {
    /// A client of `game`'s files, output, seed and builtins, with the game's configs and its queued
    /// lines waiting to run. Whatever CSQC writes stays in memory, and it reaches no other host.
    ///
    /// # Errors
    /// If the lines are too long, or name a config outside the game.
    pub fn new(game: Game) -> Result<Self> {
        let Game { shared, command_line, .. } = game;
        let mut shared = shared.into_inner();
        shared.may_reach_network = false;
        shared.files = crate::world::files::Store::new(shared.files.unpinned().clone());
        shared.log.has_plain_carets = shared.defaults.is_darkplaces;
        variables::define(&mut shared)?;
        shared.console.begin_start_up(&command_line)?;
        let text = start_up_text(&shared, &command_line);
        shared.console.append(Source::Operator, text)?;
        let mut engine = Self {
            shared: shared.into(),
            level: None,
            userinfo: Info::default(),
            followed: Vec::new(),
            for_server: Vec::new(),
            is_netquake: false,
        };
        engine.follow_variables();
        Ok(engine)
    }

    /// Copies it for a checkpoint, or from one. In a checkpoint its machine is packed, and it is fit only
    /// to be copied again.
    ///
    /// # Errors
    /// If the system has no room for the copy.
    pub fn flip(&self) -> Result<Self> {
        Ok(Self {
            shared: self.shared.clone(),
            level: self.level.as_ref().map(|it| it.flip().map(Box::new)).transpose()?,
            userinfo: self.userinfo.clone(),
            followed: self.followed.clone(),
            for_server: self.for_server.clone(),
            ..*self
        })
    }

    fn shared(&self) -> &Shared {
        match &self.level {
            Some(level) => &level.world.shared,
            None => &self.shared,
        }
    }

    fn shared_mut(&mut self) -> &mut Shared {
        match &mut self.level {
            Some(level) => &mut level.world.shared,
            None => &mut self.shared,
        }
    }

    /// Gives it a value that builtins reach by [`World::host`], and that outlasts levels.
    pub fn set_host(&mut self, host: impl Any + Send + Clone) {
        self.shared_mut().host = Some(Box::new(host));
    }

    /// That value, if it is a `T`.
    pub fn host<T: Any>(&self) -> Option<&T> {
        (self.shared().host.as_deref()? as &dyn Any).downcast_ref()
    }

    /// The same, to change.
    pub fn host_mut<T: Any>(&mut self) -> Option<&mut T> {
        (self.shared_mut().host.as_deref_mut()? as &mut dyn Any).downcast_mut()
    }

    /// The variables.
    pub fn console(&self) -> &Console {
        &self.shared().console
    }

    /// Whether the game is one for DarkPlaces.
    pub fn is_darkplaces(&self) -> bool {
        self.shared().defaults.is_darkplaces
    }

    /// The game's files, with those that were [added](Self::add_file).
    pub fn files(&self) -> &Files {
        &self.shared().files
    }

    /// Replaces them, and runs none of their configs.
    pub(crate) fn set_files(&mut self, files: Files) {
        self.shared_mut().files = crate::world::files::Store::new(files);
    }

    /// Lays a file over the game's, in memory.
    pub fn add_file(&mut self, name: &[u8], bytes: Vec<u8>) {
        self.shared_mut().files.add_memory(name, bytes);
    }

    /// The sum by which a QuakeWorld server checks that a client has its map, or 0 if it lacks that.
    pub fn map_checksum(&self, file: &[u8]) -> u32 {
        self.files().read(file).map_or(0, |bytes| checksums::of_file(&bytes))
    }

    /// Shows console text.
    pub fn print(&mut self, text: impl AsRef<[u8]>) {
        self.shared_mut().log.print(text);
    }

    /// Shows a warning, once.
    pub fn warn(&mut self, warning: impl std::fmt::Display) {
        self.shared_mut().log.warn(warning);
    }

    /// Queues a line of the user's.
    pub fn type_line(&mut self, line: &[u8]) {
        self.queue(Source::Operator, &[line, b"\n"].concat());
    }

    /// Queues the server's text, which may not read a password.
    pub fn stuff(&mut self, text: &[u8]) {
        self.queue(Source::Game, text);
    }

    fn queue(&mut self, source: Source, text: &[u8]) {
        if let Err(error) = self.shared_mut().console.append(source, text) {
            self.warn(error);
        }
    }

    /// Runs queued text up to a command that is neither the console's, nor about `input`, nor for the
    /// server. Each change of `now`, in seconds, is a frame.
    pub fn next_statement(&mut self, now: f64, input: &mut Input) -> Option<Statement> {
        while let Some(command) = next_command(self.shared_mut(), now) {
            if !input.obey(&command) && !self.obey(&command) {
                return Some(Statement(command));
            }
        }
        self.follow_variables();
        None
    }

    /// Ends the start, once its text has run.
    ///
    /// # Errors
    /// If that named a config which cannot be read.
    pub fn end_start_up(&mut self) -> Result<()> {
        let console = &mut self.shared_mut().console;
        console.change_clock();
        Ok(console.end_start_up()?)
    }

    /// Whether to speak of a command that nobody took: not while the game's own configs run.
    pub fn warns_of_commands(&self) -> bool {
        self.console().vars[crate::console::ENGINE.cl_warncmd].is_on()
    }

    /// Its `\key\value…`.
    pub fn userinfo(&self) -> BString {
        self.userinfo.to_bytes()
    }

    /// Has changes of its info keys go as NetQuake's commands, or as QuakeWorld's.
    pub fn set_netquake(&mut self, is_netquake: bool) {
        self.is_netquake = is_netquake;
    }

    /// Forgets the changes of info keys that are yet to be sent, since the handshake will tell them.
    pub fn forget_info_changes(&mut self) {
        self.for_server.retain(|line| !line.starts_with(b"setinfo "));
    }

    /// Whether CSQC has registered a command.
    pub fn is_registered(&self, name: &[u8]) -> bool {
        self.console().meaning(name) == Some(crate::console::Meaning::Command)
    }

    /// Takes the commands that are for the server.
    pub fn take_for_server(&mut self) -> impl Iterator<Item = BString> + use<> {
        std::mem::take(&mut self.for_server).into_iter()
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine").field("level", &self.level).finish_non_exhaustive()
    }
}

impl World {
    /// What a client's [`Engine::set_host`] was given, if that is a `T`.
    pub fn host<T: Any>(&mut self) -> Option<&mut T> {
        (self.shared.host.as_deref_mut()? as &mut dyn Any).downcast_mut()
    }
}

/// `quake.rc` with the command line in place of its `stuffcmds`. A game's configs are full of commands
/// for a screen, so nothing is said of those.
fn start_up_text(shared: &Shared, command_line: &[BString]) -> Vec<u8> {
    let [mut before, after] = start_up_script(shared);
    if !shared.files.contains("quake.rc") {
        let present = ["default.cfg", "config.cfg", "autoexec.cfg"]
            .into_iter()
            .filter(|file| shared.files.contains(file));
        before = present.flat_map(|file| format!("exec {file}\n").into_bytes()).collect();
    }
    let parts: [&[u8]; 7] = [
        b"cl_warncmd 0\n",
        &shared.defaults.before(shared.files.manifest()),
        &before,
        b"\ncl_warncmd 1\n",
        &bstr::join("\n", command_line),
        b"\ncl_warncmd 0\n",
        &after,
    ];
    [&parts.concat()[..], b"\ncl_warncmd 1\n"].concat()
}
