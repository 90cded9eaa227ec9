//! `qs-cli run --csqc`: each player is a client, with a link to the server.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use qs_client::{Client, Options, Party};
use qs_server::Game;
use qs_server::recording::Folders;
use qs_server::serve::Server;
use qs_server::tools::Observer;

use super::findings::{ClientReports, TAPE_BYTES};
use crate::args::debugged::Clients;
use crate::args::source::Play;
use crate::args::{QuakeArgs, game};
use crate::output::file::OutputFile;
use crate::output::terminal::Terminal;

/// A level has this many slots unless it is told of more as it starts.
const USUAL_SLOTS: u8 = 32;

#[derive(clap::Args)]
pub(crate) struct Csqc {
    #[command(flatten)]
    pub clients: Clients,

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
        prepare: impl Fn(Game) -> Game,
    ) -> Result<Option<(Observer, Playtest)>> {
        let (game, folders, script, count) = play.set_up(quake, terminal.clone(), 1)?;
        script.check_no_return(count)?;
        let mut game = prepare(game);
        if count > USUAL_SLOTS {
            game.queue_first(format!("set maxclients {count}"));
        }
        // Nobody else can reach it, and the run must be the same each time.
        let server = match record {
            Some(file) => Server::recorded(game, 0, game::recorder(file, folders.clone())),
            None => Server::new(game, 0),
        };
        let Some(mut server) = server? else { return Ok(None) };

        let output = |number| terminal.of_player(number, true);
        let games =
            self.clients.games(play, quake, (&folders, count), output)?.into_iter().map(prepare);
        let (mut options, link) = (Options::default(), self.clients.link());
        options.tape_bytes = TAPE_BYTES / usize::from(count.max(1));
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
