//! `qs-cli run --csqc`: each player is a client, with a link to the server.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use qs_client::{Client, Options, Party};
use qs_server::qs_network::wire::Link;
use qs_server::recording::Folders;
use qs_server::serve::Server;
use qs_server::tools::Observer;

use super::findings::{ClientReports, TAPE_BYTES};
use crate::args::source::Play;
use crate::args::{QuakeArgs, game};
use crate::output::file::OutputFile;
use crate::output::terminal::Terminal;

/// A level has this many slots unless it is told of more as it starts.
const USUAL_SLOTS: u8 = 32;

#[derive(clap::Args)]
#[command(next_help_heading = "CSQC")]
pub(crate) struct Csqc {
    /// Give each player a client that runs the game's CSQC, and compares what that reads with what the server wrote
    #[arg(long)]
    pub csqc: bool,

    /// Have each datagram take MS milliseconds, either way
    #[arg(long, value_name = "MS", default_value_t = 0, requires = "csqc")]
    #[arg(value_parser = clap::value_parser!(u16).range(..=1000))]
    delay: u16,

    /// Lose this percentage of the datagrams
    #[arg(long, value_name = "PERCENT", default_value_t = 0, requires = "csqc")]
    #[arg(value_parser = clap::value_parser!(u8).range(..=90))]
    loss: u8,

    /// A command for each client's console, such as `exec bots.cfg`; repeatable
    #[arg(long, value_name = "LINE", requires = "csqc")]
    client_command: Vec<String>,

    #[command(flatten)]
    pub reports: ClientReports,
}

/// The clients of a game that an observer plays.
pub(crate) struct Playtest {
    party: Arc<Mutex<Party>>,
    folders: Folders,
}

impl Csqc {
    /// `None` if the game's console text quits before any level.
    pub(crate) fn start(
        &self,
        play: &Play,
        quake: &QuakeArgs,
        terminal: &Terminal,
        record: Option<&OutputFile>,
    ) -> Result<Option<(Observer, Playtest)>> {
        let (mut game, folders, script, count) = play.set_up(quake, terminal.clone(), 1)?;
        if count > USUAL_SLOTS {
            game.queue_first(format!("set maxclients {count}"));
        }
        // Nobody else can reach it, and the run must be the same each time.
        let server = match record {
            Some(file) => Server::recorded(game, 0, game::recorder(file, folders.clone())),
            None => Server::new(game, 0),
        };
        let Some(mut server) = server? else { return Ok(None) };

        let files = folders.open()?;
        let games = (1..=count).map(|number| {
            let game =
                play.reach.engines.game(files.clone(), quake, terminal.of_player(number, true));
            let mut game = game.with_seed(play.seed.wrapping_add(number.into()));
            self.client_command.iter().for_each(|line| game.queue(line));
            game
        });
        let (mut options, mut link) = (Options::default(), Link::default());
        options.tape_bytes = TAPE_BYTES / usize::from(count.max(1));
        (link.latency, link.loss) = (Duration::from_millis(self.delay.into()), self.loss.into());
        let party = Party::new(&mut server, games, options, play.seed)?;
        let party = Arc::new(Mutex::new(party.with_script(script).with_link(link)));
        Ok(Some((Observer::serving(server, party.clone()), Playtest { party, folders })))
    }
}

impl Playtest {
    pub(crate) fn finish(
        self,
        csqc: &Csqc,
        record: Option<&Path>,
        terminal: &Terminal,
    ) -> Result<()> {
        let mut party = self.party.lock();
        let entered = super::findings::all_entered(party.clients());
        party.clients_mut().iter_mut().for_each(Client::disconnect);
        csqc.reports.tell(party.clients(), &self.folders, record, terminal)?;
        entered?;
        let compared: u64 = party.clients().iter().map(|it| it.findings().compared).sum();
        terminal.remark(&match compared > 0 {
            true => format!("CSQC read {compared} messages as they were written."),
            false => "CSQC read no message.".into(),
        });
        Ok(())
    }
}
