//! Has DarkPlaces' client play Nexuiz on a server, and judges by what the client knows.

mod checks;
mod console;

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use console::Console;
use xshell::Shell;

use crate::relay::{Relay, loopback_socket};
use crate::server::ServerChoice;

/// Added each way, so that a true ping cannot be zero.
const LATENCY: Duration = Duration::from_millis(25);

/// A player starts with the Nex, which uses cells and cannot hurt its owner. The bots hold their fire.
/// Cheats let the console place a player, who has the health to outlive a shot.
const SERVER_CONFIG: &str = "g_start_delay 0; bot_number 2; bot_nofire 1; g_spawnshieldtime 0
g_start_weapon_nex 1; g_start_ammo_cells 100; g_chat_flood_spl 0; sv_curl_defaulturl \"\"
sv_cheats 1; g_balance_health_start 500; g_balance_health_rotstable 500
";
/// With `locs_enable` a client fills in its stats when it talks.
const CLIENT_CONFIG: &str =
    "vid_fullscreen 0; vid_width 640; vid_height 480; r_render 0; gl_max_size 32
cl_maxfps 60; cl_maxidlefps 60; cl_movement 1; cl_autoswitch 0; locs_enable 1; cl_curl_enabled 0
sv_public -1; scr_screenshot_jpeg 0; scr_screenshot_png 1; con_notify 0
";

#[derive(clap::Args)]
pub struct Options {
    /// DarkPlaces' client. It also needs `Xvfb`.
    #[arg(long, value_name = "PROGRAM", default_value = "/usr/games/darkplaces")]
    client: PathBuf,
    /// Nexuiz's archive.
    #[arg(long, value_name = "FILE", default_value = "/usr/share/games/nexuiz/data/data.pk3")]
    data: PathBuf,
    /// Lose this percentage of datagrams, and delay and double some more.
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u32).range(0..100))]
    loss: u32,
    /// Leave the consoles, the demos and a screenshot in this new folder.
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    server: ServerChoice,
}

/// The server, the first player, and what another needs to join.
struct Match<'a> {
    options: &'a Options,
    base: PathBuf,
    address: SocketAddr,
    display: String,
    server: Console,
    relays: Vec<Relay>,
}

pub fn run(options: &Options) -> Result<()> {
    let temporary = Shell::new()?.create_temp_dir()?;
    let base = options.keep.clone().unwrap_or(temporary.path().into());
    let (address, folder) = (loopback_socket()?.local_addr()?, base.join("server"));
    lay_out(&folder, &options.data, "join.cfg", SERVER_CONFIG)?;
    let arguments = format!(
        "-nexuiz -ip {} -port {} +exec join.cfg +map aggressor",
        address.ip(),
        address.port()
    );
    let mut command = Command::new(options.server.program()?);
    let mut server = Console::start(
        command.arg("serve").arg("-basedir").arg(&folder).args(arguments.split(' ')),
        &folder,
    )?;
    server.ask("status")?;

    let mut screen =
        Console::start(Command::new("Xvfb").args(["-displayfd", "1", "-nolisten", "tcp"]), &base)?;
    let display = screen.until("Xvfb did not start", |it| {
        Ok(it.log()?.lines().find_map(|it| it.parse::<u32>().ok()))
    })?;
    checks::run(&mut Match {
        options,
        base,
        address,
        display: format!(":{display}"),
        server,
        relays: Vec::new(),
    })
}

impl Match<'_> {
    /// Starts a client whose CSQC is not the server's, and has it connect through a link of its own.
    fn add_player(&mut self, name: &str) -> Result<Console> {
        let folder = self.base.join(name);
        lay_out(
            &folder,
            &self.options.data,
            "autoexec.cfg",
            &format!("name {name}\n{CLIENT_CONFIG}"),
        )?;
        fs::write(folder.join("data/csprogs.dat"), "another version")?;
        let relay =
            self.relays.push_mut(Relay::start(self.address, self.options.loss, LATENCY, 1)?);
        let mut command = Command::new(&self.options.client);
        // The game's own menu would call its master servers.
        command
            .args("-nexuiz -ip 127.0.0.1 -nosound -forceqmenu -window -basedir".split(' '))
            .arg(&folder);
        let mut client = Console::start(command.env("DISPLAY", &self.display), &folder)?;
        client.ask(&format!("record join; connect {}", relay.address()))?;
        Ok(client)
    }
}

fn lay_out(folder: &Path, data: &Path, config: &str, text: &str) -> Result<()> {
    fs::create_dir_all(folder.join("data"))?;
    let link = folder.join("data/data.pk3");
    let data = data.canonicalize().with_context(|| format!("cannot find {}", data.display()))?;
    #[cfg(unix)]
    std::os::unix::fs::symlink(data, link)?;
    #[cfg(not(unix))]
    fs::copy(data, link)?;
    Ok(fs::write(folder.join("data").join(config), text)?)
}
