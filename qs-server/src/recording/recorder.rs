//! [`Recorder`]: writes a recording while its game runs.

use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use qs_network::wire::ConnectRequest;
use qs_runner::{Command, Input, PlayerId, Runner};

use super::audit::{Auditor, Datagrams, manifest_sum};
use super::blocks::Writer;
use super::censor::{Censor, Item};
use super::format::{self, Entry, Interval, Mode, Start};
use super::settings::Settings;
use super::witness::{Known, witness};
use super::{Folders, Problem, inputs};
use crate::console::journal::Journal;
use crate::outside::Outside;
use crate::world::files::Saved;
use crate::{ENGINE_NAME, Game, Result};

/// The most game time that a kill loses, besides the frame that it stops.
const BLOCK_TIME: Duration = Duration::from_millis(500);

/// Writes the recording of one game. If it cannot, the game goes on, and fails as it finishes.
pub struct Recorder {
    name: String,
    folders: Folders,
    /// Until the first failure.
    writer: Result<Writer, Problem>,
    outside: Outside,
    journal: Journal,
    lookups: Arc<Mutex<Vec<Entry>>>,
    /// What has happened in this frame. It may yet turn out to hold a password.
    pending: Vec<Item>,
    censor: Censor,
    settings: Settings,
    auditor: Auditor,
    datagrams: Datagrams,
    /// How many datagrams no entry has counted yet.
    uncounted: u64,
    /// Whether those may show a password.
    are_secret: bool,
    /// By player number.
    commands: Vec<format::Command>,
    now: Duration,
    flushed_at: Option<Duration>,
}

impl Recorder {
    /// A recorder that writes to `out`, which `name` stands for in errors. It needs no buffer.
    /// A recording holds players' addresses and chat, so mind who can read it.
    pub fn new(name: impl ToString, out: impl Write + Send + 'static) -> Self {
        Self {
            name: name.to_string(),
            folders: Folders::default(),
            writer: Ok(Writer::new(Box::new(out))),
            outside: Outside::recording(),
            journal: Journal::recording(),
            lookups: Arc::default(),
            pending: Vec::new(),
            censor: Censor::default(),
            settings: Settings::default(),
            are_secret: false,
            auditor: Auditor::default(),
            datagrams: Datagrams::default(),
            uncounted: 0,
            commands: vec![format::Command::default(); PlayerId::MAX.index() + 1],
            now: Duration::ZERO,
            flushed_at: None,
        }
    }

    /// Notes where the game's files are, so that a replay need not be told.
    #[must_use]
    pub fn with_folders(mut self, folders: Folders) -> Self {
        self.folders = folders;
        self
    }

    /// Lets it write bytes again at an offset of its file. A variable that the game has read, and
    /// that is made a password afterwards, can be hidden only so.
    #[must_use]
    pub fn with_overwriting(
        mut self,
        overwrite: impl FnMut(u64, &[u8]) -> std::io::Result<()> + Send + 'static,
    ) -> Self {
        self.settings.overwrite = Some(Box::new(overwrite));
        self
    }

    /// Starts on a game that has yet to boot.
    pub(crate) fn start(&mut self, game: &mut Game, mode: Mode) -> Result<()> {
        let (Folders { base, switches, games, demo }, shared) =
            (self.folders.clone(), &mut game.shared);
        let start = Entry::Start(Box::new(Start {
            engine: ENGINE_NAME.into(),
            mode,
            base: base.map(|base| base.into_os_string().into_encoded_bytes()),
            games,
            demo,
            game: shared.files.game().to_vec(),
            manifest: manifest_sum(&shared.files, format::VERSION),
            seed: shared.seed,
            date: (shared.start_date.as_secs(), shared.start_date.subsec_nanos()),
            may_reach_network: shared.may_reach_network,
            command_line: Vec::new(),
        }));
        self.write(|writer| writer.add(&start).and_then(|()| writer.flush()));
        let bytes = |path: std::path::PathBuf| path.into_os_string().into_encoded_bytes();
        let paths = [
            switches.home.map(bytes).map(Entry::Home),
            switches.manifest.map(bytes).map(Entry::Manifest),
        ];
        let base_games = switches.base_games.into_iter().map(Entry::BaseGame);
        paths.into_iter().flatten().chain(base_games).for_each(|entry| self.add(entry));
        if let Some(engine) = game.engine {
            self.add(Entry::Engine { is_darkplaces: engine == qs_assets::Engine::DarkPlaces });
        }
        game.runaway_budget.into_iter().for_each(|turns| self.add(Entry::RunawayBudget(turns)));
        for saved in shared.files.held_files()? {
            if let Saved::InMemory(file) = saved {
                self.add(Entry::Written { name: file.name.into(), bytes: file.bytes.to_vec() });
            }
        }
        self.censor.secrets.files = shared.files.unpinned().clone();
        shared.outside = self.outside.clone();
        shared.files.ask_through(self.outside.clone());
        shared.console.keep_journal(self.journal.clone());
        let (lookups, known) = (Arc::downgrade(&self.lookups), Mutex::new(Known::default()));
        witness(shared.files.game_files_mut(), move |lookup, name, answer| {
            // A program's searches are recorded whole. Any other only suggests a name in an error.
            let is_new =
                lookup != format::Lookup::List && known.lock().is_new(lookup, name, answer);
            if let Some(lookups) = lookups.upgrade().filter(|_| is_new) {
                lookups.lock().push(Entry::File { lookup, name: name.into(), answer });
            }
        });
        self.take_failure()
    }

    pub(crate) fn inputs<'a>(&mut self, inputs: impl IntoIterator<Item = &'a Input>) {
        inputs.into_iter().filter_map(inputs::entry).for_each(|entry| self.add(entry));
    }

    pub(crate) fn edit(&mut self, edit: &crate::Edit) {
        inputs::stored_edit(edit).into_iter().for_each(|entry| self.add(entry));
    }

    pub(crate) fn late(&mut self, player: PlayerId) {
        self.add(Entry::Late(player.get() as u8));
    }

    pub(crate) fn command(&mut self, player: PlayerId, command: &Command) {
        let command = inputs::stored_command(command);
        if std::mem::replace(&mut self.commands[player.index()], command) != command {
            self.add(Entry::Command(player.get() as u8, command));
        }
    }

    /// Notes a datagram that the server has acted on.
    pub(crate) fn received(
        &mut self,
        now: Duration,
        from: SocketAddr,
        datagram: &[u8],
        has_joined: bool,
    ) {
        let after = self.advance(now);
        let is_connect = has_joined || ConnectRequest::parse(from, datagram).is_some();
        let (from, bytes) = (from.to_string(), datagram.into());
        self.add(match is_connect {
            true => Entry::Connect { after, from, bytes },
            false => Entry::Datagram { after, from, bytes },
        });
    }

    pub(crate) fn hung_up(&mut self, now: Duration, from: SocketAddr) {
        let after = self.advance(now);
        self.add(Entry::HungUp { after, from: from.to_string() });
    }

    /// One that `is_unsummed` may hold bytes that a replay does not have.
    pub(crate) fn sent(&mut self, datagram: &[u8], is_unsummed: bool) {
        if self.datagrams.add(datagram) {
            self.uncounted += 1;
            self.are_secret |= is_unsummed || self.censor.secrets.shows(datagram);
        }
    }

    pub(crate) fn close(&mut self) {
        self.add(Entry::Close);
    }

    /// Notes what a step of the runner has sent. A frame may have several.
    pub(crate) fn stepped(&mut self, runner: &Runner<Game>) {
        self.auditor.add_messages(runner.messages());
    }

    pub(crate) fn end_frame(&mut self, now: Duration, runner: &mut Runner<Game>) {
        // The sums must know what has been hidden.
        self.settle();
        self.journal.end_frame();
        let secrets = &self.censor.secrets;
        let shows = |bytes: &[u8]| secrets.shows(bytes);
        let shows = secrets.has_written_any().then_some(&shows as _);
        let (entities, messages) = self.auditor.end_frame(runner, shows);
        // Fragments can cut a password in two.
        self.are_secret |= messages == format::VEILED;
        let after = self.advance(now);
        self.write(|writer| writer.add(&Entry::Frame { after, entities, messages }));
        if self.flushed_at.is_none_or(|then| now.saturating_sub(then) >= BLOCK_TIME) {
            self.flushed_at = Some(now);
            self.flush();
        }
    }

    /// Ends the recording of a game that ended in this way. The game's error comes before its own.
    pub(crate) fn finish<T>(mut self, outcome: Result<T>) -> Result<T> {
        self.add(Entry::End(outcome.as_ref().err().map(ToString::to_string)));
        self.flush();
        outcome.and_then(|value| self.take_failure().map(|()| value))
    }

    /// Gives a game that has started its recorder, or else ends the recording.
    pub(crate) fn join<T>(
        self,
        started: Result<Option<T>>,
        place: impl FnOnce(&mut T) -> &mut Option<Box<Self>>,
    ) -> Result<Option<T>> {
        let Ok(Some(mut started)) = started else { return self.finish(started) };
        *place(&mut started) = Some(Box::new(self));
        Ok(Some(started))
    }

    fn advance(&mut self, now: Duration) -> Interval {
        let before = std::mem::replace(&mut self.now, now);
        (now.as_nanos() as Interval).wrapping_sub(before.as_nanos() as Interval)
    }

    /// Notes an entry, after what has happened since the last.
    fn add(&mut self, entry: Entry) {
        self.gather();
        self.pending.push(Item::Entry(entry));
    }

    fn gather(&mut self) {
        let count = std::mem::take(&mut self.uncounted);
        let sent = (count > 0).then(|| Entry::Sent {
            count,
            sum: self.datagrams.sum(std::mem::take(&mut self.are_secret)),
        });
        let (lookups, heard) =
            (std::mem::take(&mut *self.lookups.lock()), self.outside.take_heard());
        let answers = heard.answers.into_iter().map(Entry::Answer);
        let files = heard.files.into_iter().map(Entry::Disk);
        self.pending
            .extend(sent.into_iter().chain(lookups).chain(answers).chain(files).map(Item::Entry));
        self.pending
            .extend(heard.programs.into_iter().map(|(name, file)| Item::Program(name, file)));
        self.pending.extend(self.journal.take_events().into_iter().map(Item::Console));
    }

    /// Writes all that is pending.
    fn settle(&mut self) {
        self.gather();
        let mut entries = self.censor.pass(std::mem::take(&mut self.pending));
        let Ok(writer) = &mut self.writer else { return };
        let written = (self.settings.revise(&mut self.censor.secrets))
            .and_then(|()| self.settings.write(writer, &mut entries))
            .and_then(|()| entries.iter().try_for_each(|entry| writer.add(entry)));
        self.write(|_| written);
    }

    fn flush(&mut self) {
        self.settle();
        self.write(Writer::flush);
    }

    fn write(&mut self, write: impl FnOnce(&mut Writer) -> Result<(), Problem>) {
        if let Ok(Err(problem)) = self.writer.as_mut().map(write) {
            tracing::warn!(file = self.name, %problem, "recording stopped");
            self.writer = Err(problem);
        }
    }

    fn take_failure(&mut self) -> Result<()> {
        let Err(problem) = &mut self.writer else { return Ok(()) };
        Err(std::mem::replace(problem, Problem::NoStart).of(&self.name))
    }
}

impl std::fmt::Debug for Recorder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Recorder").field("name", &self.name).finish_non_exhaustive()
    }
}

/// A panic, or a game that is dropped unfinished, keeps every frame.
impl Drop for Recorder {
    fn drop(&mut self) {
        self.flush();
    }
}
