//! What outlasts a level, in a saved game.

use qs_runner::{Buttons, Command};

use super::{Problem, Result, format};
use crate::console::{Console, Info, Var, VarFlags};
use crate::stored::Bytes;
use crate::world::files::{Store, WrittenImage};
use crate::world::{Client, Clients, Flood, Loan, Presence, Shared, SpawnParms};

/// Variables and info keys that belong to whoever runs the server, and not to a game.
const OPERATORS: [&str; 14] = [
    "*version",
    "*z_ext",
    "allow_download",
    "allow_download_copyrighted",
    "sv_maxdrate",
    "sv_maxrate",
    "timeout",
    "cl_warncmd",
    "developer",
    "hostname",
    "needpass",
    "serverdemo",
    "sv_port",
    "sv_public",
];

/// A saved game's share of a [`Shared`], until its level is entered.
pub(crate) struct LoadedShared(pub(super) Loan, WrittenImage);

impl LoadedShared {
    /// Replaces the running game's state. Console text that is queued stays so.
    pub(crate) fn install(self, shared: &mut Shared) {
        let Shared { console, clients, serverflags, levels_started, seed, log, kept, .. } =
            self.0.into_inner();
        shared.kept.parsed.0.extend(kept.parsed.0);
        log.unsupported.into_iter().for_each(|it| _ = shared.log.warn_of_unsupported(it));
        shared.console.take_settings(console);
        if let Err(error) = shared.files.restore_image(self.1) {
            shared.log.warn_of_loss(format_args!("a file of the saved game is lost: {error}"));
        }
        (shared.clients, shared.serverflags) = (clients, serverflags);
        (shared.levels_started, shared.seed) = (levels_started, seed);
    }
}

fn is_operators(name: &[u8]) -> bool {
    OPERATORS.iter().any(|own| name.eq_ignore_ascii_case(own.as_bytes()))
}

fn is_saved(var: &Var) -> bool {
    !var.flags().intersects(VarFlags::PRIVATE | VarFlags::READ_ONLY | VarFlags::UNSAVED)
        && !is_operators(var.name())
}

pub(crate) fn image(shared: &Shared) -> Result<format::Shared> {
    let Shared {
        host: _,
        console,
        files,
        clients,
        serverflags,
        levels_started,
        seed,
        outside: _,
        // The current level's machine has this table.
        game_state: _,
        // These are the server's, or last only from one command to the next.
        defaults: _,
        filters: _,
        demos: _,
        hosting: _,
        requests: _,
        machine: _,
        builtins: _,
        preparations: _,
        log: _,
        start_date: _,
        may_reach_network: _,
        next_map: _,
        kept: _,
    } = shared;
    let (slots, last_user_id) = clients.image();
    let variable = |var: &Var| (Bytes::of(var.name()), Bytes::of(var.text()), var.value());
    let mut serverinfo = info_image(&console.vars.serverinfo);
    serverinfo.retain(|(key, _)| !is_operators(key));
    let commands = console.commands().map(|(name, body)| (Bytes::of(name), body.map(Bytes::of)));
    Ok(format::Shared {
        variables: console.variables().filter(|var| is_saved(var)).map(variable).collect(),
        serverinfo,
        localinfo: info_image(&console.localinfo),
        commands: commands.collect(),
        files: files.image()?,
        clients: slots.iter().map(|client| client.as_ref().map(client_image)).collect(),
        last_user_id,
        serverflags: *serverflags,
        levels_started: *levels_started,
        seed: *seed,
    })
}

pub(crate) fn restore(image: format::Shared, running: &Shared) -> Result<LoadedShared> {
    let mut console = running.console.clone();
    // The host must not see a save that may yet be refused.
    console.vars.show_in(None);
    restore_variables(&mut console, &image.variables)?;
    let mut serverinfo = info(&image.serverinfo)?;
    let mut own = running.console.vars.serverinfo.iter().filter(|(key, _)| is_operators(key));
    own.try_for_each(|(key, value)| serverinfo.set(key, value))?;
    (console.vars.serverinfo, console.localinfo) = (serverinfo, info(&image.localinfo)?);
    for (name, body) in &image.commands {
        console.add_command(name, body.as_deref())?;
    }
    let slots = image.clients.into_iter().map(|image| image.map(client).transpose());
    let shared = Shared {
        console,
        files: Store::new(qs_assets::Files::clone(&running.files)),
        clients: Clients::restore(slots.collect::<Result<_>>()?, image.last_user_id),
        serverflags: image.serverflags,
        levels_started: image.levels_started,
        seed: image.seed,
        machine: running.machine.clone(),
        builtins: running.builtins.clone(),
        outside: running.outside.clone(),
        ..Shared::default()
    };
    Ok(LoadedShared(shared.into(), image.files))
}

/// A variable that was made after the save goes back to its default.
fn restore_variables(console: &mut Console, saved: &[(Bytes, Bytes, f32)]) -> Result<()> {
    let vars = &mut console.vars;
    vars.latch();
    for id in vars.list(b"", b"") {
        if is_saved(&vars[id]) {
            let default = vars[id].default_text().to_owned();
            vars.force(id, default)?;
        }
    }
    for (name, text, number) in saved {
        let id = vars.find_or_create(name)?;
        if is_saved(&vars[id]) {
            vars.force(id, number.to_string())?;
            vars.set(id, text)?;
        }
    }
    Ok(())
}

fn info_image(info: &Info) -> format::Info {
    info.iter().map(|(key, value)| (Bytes::of(key), Bytes::of(value))).collect()
}

fn info(image: &format::Info) -> Result<Info> {
    let mut info = Info::default();
    image.iter().try_for_each(|(key, value)| info.set(key, value))?;
    Ok(info)
}

fn client_image(client: &Client) -> format::Client {
    let Client {
        user_id,
        ref info,
        presence,
        ref parms,
        command,
        is_bot,
        is_dropped,
        ref name,
        is_spectator,
        colours,
        print_level,
        frags,
        flood: Flood { messages, spoke_at, silent_until },
        gravity,
        max_speed,
        jump_held,
        moved_until,
        address: _,
        ping: _,
        loss: _,
        runs_csqc: _,
        dialect: _,
        penalties: _,
        renamed_at: _,
        moves: _,
        is_vetted: _,
        changed_sides_at: _,
        controls: _,
        voice: _,
        blobs: _,
    } = *client;
    format::Client {
        user_id,
        info: info_image(info),
        presence: match presence {
            Presence::Connected => format::Presence::Connected,
            Presence::InGame => format::Presence::InGame,
            Presence::SelfMoving => format::Presence::SelfMoving,
        },
        parms: parms.as_ref().map(|SpawnParms { numbers, string }| {
            (numbers.to_vec(), string.as_ref().map(Bytes::of))
        }),
        command: format::Command {
            angles: command.angles.into(),
            movement: command.movement.into(),
            buttons: command.buttons.bits(),
            impulse: command.impulse,
            msec: command.msec,
            timelength: command.timelength,
            sequence: command.sequence,
        },
        is_bot,
        is_dropped,
        name: Bytes::of(name),
        is_spectator,
        colours,
        print_level,
        frags,
        flood: [messages, spoke_at, silent_until],
        gravity,
        max_speed,
        jump_held,
        moved_until,
    }
}

fn client(image: format::Client) -> Result<Client> {
    let parms = image.parms.map(|(numbers, string)| {
        let numbers = numbers.try_into().map_err(|_| Problem::Damaged("spawn parameters"));
        numbers.map(|numbers| SpawnParms { numbers, string: string.map(|it| it.0.into()) })
    });
    let (saved, mut command) = (image.command, Command::default());
    (command.angles, command.movement) = (saved.angles.into(), saved.movement.into());
    (command.buttons, command.impulse) = (Buttons::from_bits_retain(saved.buttons), saved.impulse);
    (command.msec, command.timelength, command.sequence) =
        (saved.msec, saved.timelength, saved.sequence);
    let [messages, spoke_at, silent_until] = image.flood;
    Ok(Client {
        user_id: image.user_id,
        info: info(&image.info)?,
        presence: match image.presence {
            format::Presence::Connected => Presence::Connected,
            format::Presence::InGame => Presence::InGame,
            format::Presence::SelfMoving => Presence::SelfMoving,
        },
        parms: parms.transpose()?,
        command,
        is_bot: image.is_bot,
        is_dropped: image.is_dropped,
        name: image.name.0.into(),
        is_spectator: image.is_spectator,
        colours: image.colours,
        print_level: image.print_level,
        frags: image.frags,
        flood: Flood { messages, spoke_at, silent_until },
        gravity: image.gravity,
        max_speed: image.max_speed,
        jump_held: image.jump_held,
        moved_until: image.moved_until,
        is_vetted: true,
        ..Client::new(image.user_id)
    })
}
