//! The commands that a player types. None of their text ever reaches the server's console.

use bstr::{BStr, ByteSlice};
use quakec_vm::library::{parse_int, set_tokens};
use quakec_vm::{Entity, Result};

use super::chat::{self, Circle};
use super::info_bytes;
use crate::console::{Command, DARKPLACES, ENGINE, Info};
use crate::surface::{Cheat, ClientCommand, DarkPlacesCommand, Kind, Status, VoiceCommand};
use crate::world::{Hooks, Penalties, PrintLevel, Vm, World};

const MAX_LINE: usize = 8192;
const MAX_DEMOS_LISTED: usize = 50;
/// Whatever the variables say, a player cannot fill an info, which would be the program's error.
pub(super) const MOST_INFO: usize = 1 << 17;

impl World {
    /// Runs a line that a player sent. A program with `SV_ParseClientCommand` gets it instead.
    pub(crate) fn receive_client_command(
        &mut self,
        vm: &mut Vm,
        player: Entity,
        line: &[u8],
    ) -> Result<()> {
        if line.len() > MAX_LINE {
            self.answer(player, format!("a command is limited to {MAX_LINE} bytes\n"));
            return Ok(());
        } else if self.silence(player, line) {
            return Ok(());
        }
        let Some(client) = self.shared.clients.get(player) else { return Ok(()) };
        let is_heard = !self.var(ENGINE.pr_no_parsecommand).is_on();
        if self.hooks.parse_client_command.is_null() || !is_heard {
            let is_taken = client.in_game() && self.offer_unknown(vm, player, line)?;
            return if is_taken { Ok(()) } else { self.run_client_command(vm, player, line) };
        }
        let line = vm.new_string(line)?;
        self.set_time(vm, self.clock.time);
        vm.store(self.globals.this, player);
        vm.call(self, self.hooks.parse_client_command, (line,))
    }

    /// Gives a command that the engine lacks to the older hooks, and says whether one took it.
    fn offer_unknown(&mut self, vm: &mut Vm, player: Entity, line: &[u8]) -> Result<bool> {
        let (command, Hooks { zquake_command, user_cmd, .. }) =
            (self.shared.console.split(line), &self.hooks);
        let name = command.word(0).as_bytes();
        let (hook, texts) = match *zquake_command {
            _ if ClientCommand::named(name).is_some()
                || Cheat::named(name).is_some()
                || VoiceCommand::named(name).is_some() =>
            {
                return Ok(false);
            }
            hook if !hook.is_null() => (hook, [name, command.rest(1)]),
            _ if self.compat.has_user_cmd && !user_cmd.is_null() => (*user_cmd, [line, b""]),
            _ => return Ok(false),
        };
        set_tokens(vm, line)?;
        Ok(self.call_with_texts(vm, player, hook, texts)? && vm.returned::<f32>() != 0.0)
    }

    /// Runs one of the engine's own commands for a client.
    pub(crate) fn run_client_command(
        &mut self,
        vm: &mut Vm,
        player: Entity,
        line: &[u8],
    ) -> Result<()> {
        if self.silence(player, line) {
            return Ok(());
        }
        // Clients read up to a NUL, so nothing may hide behind one.
        let command =
            self.shared.console.split(line.split_once_str("\0").map_or(line, |(text, _)| text));
        let plays = self.shared.clients.get(player).is_some_and(|client| client.in_game());
        let name = command.word(0).as_bytes();
        match (ClientCommand::named(name), Cheat::named(name)) {
            (Some(ClientCommand::SetInfo), _) => setinfo(vm, self, player, &command)?,
            (Some(ClientCommand::Name), _) => {
                let name = if self.compat.darkplaces_clients {
                    command.word_or_rest(1)
                } else {
                    command.word(1)
                };
                change_info(vm, self, player, b"name", name)?
            }
            (Some(ClientCommand::Msg), _) => msg(self, player, &command),
            (Some(ClientCommand::Say), _) => {
                chat::say(vm, self, player, &command, Circle::Everybody)?
            }
            (Some(ClientCommand::SayTeam), _) => {
                chat::say(vm, self, player, &command, Circle::Team)?
            }
            (Some(ClientCommand::SayOne), _) => chat::say_to_one(self, player, &command),
            (Some(ClientCommand::Rate), _) if command.count() == 2 => {
                change_info(vm, self, player, b"rate", command.word(1))?;
            }
            (Some(ClientCommand::Rate), _) => self.answer(player, "usage: rate BYTES_A_SECOND\n"),
            (Some(ClientCommand::ServerInfo), _) => {
                self.answer(player, listing(&self.shared.console.vars.serverinfo));
            }
            (Some(ClientCommand::DemoList), _) if chat::must_wait(self, player).is_none() => {
                self.answer(player, self.shared.demo_list(MAX_DEMOS_LISTED));
            }
            (Some(ClientCommand::DemoList), _) => self.answer(player, "Ask again in a while\n"),
            (Some(ClientCommand::Status), _) => status(vm, self, player),
            (Some(ClientCommand::Join), _) if plays => self.change_sides(vm, player, false)?,
            (Some(ClientCommand::Observe), _) if plays => self.change_sides(vm, player, true)?,
            (Some(ClientCommand::Drop), _) => self.drop_client(player),
            (Some(ClientCommand::Pause), _) if plays => self.request_pause(vm, player)?,
            (Some(ClientCommand::Kill), _) if plays => kill(vm, self, player)?,
            (None, Some(cheat)) if plays => self.cheat(vm, player, cheat, &command, 1),
            (None, _) if name.is_empty() => {}
            (None, _) if let Some(it) = DarkPlacesCommand::named(name) => {
                self.obey_darkplaces(vm, player, it, &command)?
            }
            (None, _)
                if Kind::ClientCommand
                    .find(name)
                    .is_some_and(|it| it.row.status == Status::Meaningless) => {}
            (None, _) if let Some(it) = VoiceCommand::named(name) => {
                self.obey_voice(player, it, &command)
            }
            (
                None
                | Some(
                    ClientCommand::Pause
                    | ClientCommand::Kill
                    | ClientCommand::Join
                    | ClientCommand::Observe,
                ),
                _,
            ) => {
                self.shared.log.warn_if_unsupported(Kind::ClientCommand, name);
                self.answer(player, [b"Bad user command: ", name, b"\n"].concat());
            }
        }
        Ok(())
    }

    /// Whether a player may give a key this value.
    pub(crate) fn may_set_info(&self, player: Entity, key: &[u8], value: &[u8]) -> bool {
        refusal(self, player, key, value).is_none()
    }

    pub(super) fn answer(&mut self, player: Entity, text: impl AsRef<[u8]>) {
        self.print_to(player, PrintLevel::HIGH, text.as_ref());
    }
}

fn kill(vm: &mut Vm, world: &mut World, player: Entity) -> Result<()> {
    if vm.get(player, world.fields.health) <= 0.0 {
        world.answer(player, "Can't suicide -- Already dead\n");
    } else if world.var(ENGINE.sv_floodprotect_suicide).is_on()
        && let Some(seconds) = chat::must_wait(world, player)
    {
        world.answer(player, format!("You can't suicide for {seconds} seconds\n"));
    } else {
        world.set_time(vm, world.clock.time);
        world.call_as(vm, player, vm.load(world.globals.client_kill))?;
    }
    Ok(())
}

fn msg(world: &mut World, player: Entity, command: &Command) {
    let Some(client) = world.shared.clients.get_mut(player) else { return };
    let answer = if command.count() == 2 {
        client.print_level = parse_int(command.word(1));
        format!("new msg level set to {}\n", client.print_level)
    } else {
        format!("current msg level is {}\n", client.print_level)
    };
    world.answer(player, answer);
}

fn listing(info: &Info) -> Vec<u8> {
    let row = |(key, value): (&BStr, &BStr)| {
        let padding = b" ".repeat(20_usize.saturating_sub(key.len()).max(1));
        [b"\t", key.as_bytes(), &padding, value, b"\n"].concat()
    };
    info.iter().flat_map(row).collect()
}

/// What a server browser could tell, so no addresses.
fn status(vm: &Vm, world: &mut World, player: Entity) {
    let mut text = format!(
        "{} on {}\nuserid frags ping name\n",
        world.var(ENGINE.hostname).text(),
        world.name
    )
    .into_bytes();
    for (entity, client) in world.shared.clients.iter() {
        let (frags, ping) = (vm.get(entity, world.fields.frags), client.ping.as_millis());
        text.extend(format!("{:6} {frags:5} {ping:4} ", client.user_id).bytes());
        text.extend([&client.name[..], b"\n"].concat());
    }
    world.answer(player, text);
}

fn setinfo(vm: &mut Vm, world: &mut World, player: Entity, command: &Command) -> Result<()> {
    match (command.count(), world.shared.clients.get(player)) {
        (3, _) => return change_info(vm, world, player, command.word(1), command.word(2)),
        (4, Some(client)) if client.blobs.are_on => {
            let client = world.shared.clients.get_mut(player);
            if let Some((key, value)) = client.and_then(|it| it.blobs.receive(command)) {
                return change_info(vm, world, player, &key, &value);
            }
        }
        (1, Some(client)) => {
            world.answer(player, [&b"User info settings:\n"[..], &listing(&client.info)].concat());
        }
        _ => world.answer(player, "usage: setinfo [ <key> <value> ]\n"),
    }
    Ok(())
}

pub(super) fn change_info(
    vm: &mut Vm,
    world: &mut World,
    player: Entity,
    key: &[u8],
    value: &[u8],
) -> Result<()> {
    if let Some(reason) = refusal(world, player, key, value) {
        world.answer(player, [b"setinfo: ", key, b" ", reason.as_bytes(), b"\n"].concat());
        return Ok(());
    }
    let value_of =
        |world: &World| world.shared.clients.get(player).map(|it| it.info.get(key).to_owned());
    let old = value_of(world).unwrap_or_default();
    if key == b"bottomcolor" && world.compat.trousers_make_teams {
        vm.set(player, world.fields.team, parse_int(value) as f32 + 1.0);
    }
    match key {
        b"name" => {
            let now = world.shared.console.uptime();
            world
                .shared
                .clients
                .get_mut(player)
                .into_iter()
                .filter(|it| it.in_game() && old != value)
                .for_each(|it| it.renamed_at = Some(now));
            world.rename(vm, player, value)?;
        }
        _ => world.set_client_info(vm, player, key, value)?,
    }
    if matches!(key, b"model" | b"skin") {
        world.mirror_appearance(vm, player)?;
    }
    let new = value_of(world).unwrap_or_default();
    if new != old && world.var(ENGINE.pr_imitatemvdsv).value() >= 0.0 {
        world.call_with_texts(vm, player, world.hooks.userinfo_changed, [key, &old, &new])?;
    }
    Ok(())
}

/// Why a player may not set a key.
fn refusal(world: &World, player: Entity, key: &[u8], value: &[u8]) -> Option<String> {
    let client = world.shared.clients.get(player)?;
    let (info, is_text) = (&client.info, !client.blobs.are_on);
    let limit = |id| usize::try_from(world.var(id).integer()).unwrap_or(usize::MAX).min(MOST_INFO);
    let (most_keys, most_bytes) =
        (limit(ENGINE.sv_userinfo_keylimit), limit(ENGINE.sv_userinfo_bytelimit));
    let bytes = info_bytes(info);
    let old = info.get(key);
    let is_renaming = key == b"name" && client.in_game() && old != value;
    let wait = f64::from(world.var(DARKPLACES.sv_namechangetimer).value());
    let is_hasty = world.compat.darkplaces_clients
        && client.renamed_at.is_some_and(|then| world.shared.console.uptime() - then < wait);
    if is_renaming && client.penalties.contains(Penalties::MUTE) {
        Some("may not be changed now".into())
    } else if is_renaming && is_hasty {
        Some(format!("may be changed once in {wait} seconds"))
    } else if key.starts_with(b"*") {
        Some("may not be changed mid-game".into())
    } else if key.contains(&0)
        || value.contains(&0) && (is_text || Kind::InfoKey.find(key).is_some())
    {
        Some("may not hold a zero byte".into())
    } else if key.contains(&b'\\') || value.contains(&b'\\') && is_text {
        Some("may not hold a backslash".into())
    } else if old.is_empty() && !value.is_empty() && info.iter().count() >= most_keys {
        Some(format!("is ignored: the limit is {most_keys} keys"))
    } else if value.len() > old.len() && bytes + key.len() + value.len() + 2 >= most_bytes {
        Some(format!("is ignored: the limit is {most_bytes} bytes"))
    } else {
        None
    }
}
