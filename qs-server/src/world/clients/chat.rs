//! What players say to one another, and how often they may.

use bstr::ByteSlice;
use quakec_vm::{Entity, Result};

use crate::console::{Command, ENGINE};
use crate::world::{Audience, Client, Flood, Penalties, PrintLevel, Svc, Vm, World};

const MAX_CHAT: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Circle {
    Everybody,
    Team,
}

/// Counts a message, or gives the seconds for which the client is silenced.
pub(super) fn must_wait(world: &mut World, player: Entity) -> Option<u32> {
    let [on, most, interval, silence] = [
        ENGINE.sv_floodprotect,
        ENGINE.sv_floodprotect_messages,
        ENGINE.sv_floodprotect_interval,
        ENGINE.sv_floodprotect_silencetime,
    ]
    .map(|id| f64::from(world.var(id).value()));
    let (now, flood) = (world.clock.host, &mut world.shared.clients.get_mut(player)?.flood);
    if on == 0.0 || most <= 0.0 || interval <= 0.0 {
        return None;
    } else if flood.messages > most {
        *flood = Flood { silent_until: now + silence, ..Flood::default() };
    }
    if now < flood.silent_until {
        return Some((flood.silent_until - now).ceil() as u32);
    }
    flood.messages = (flood.messages - (now - flood.spoke_at) * most / interval).max(0.0) + 1.0;
    flood.spoke_at = now;
    None
}

/// The words of a command from `first` on, unless they are too many or come too soon.
fn allowed_words<'a>(
    world: &mut World,
    speaker: Entity,
    command: &'a Command,
    first: usize,
) -> Option<&'a [u8]> {
    let words = command.rest(first).as_bytes();
    let words = words.strip_prefix(b"\"").map_or(words, |w| w.strip_suffix(b"\"").unwrap_or(w));
    if command.count() <= first {
        return None;
    } else if words.len() > MAX_CHAT {
        world.answer(speaker, format!("a message is limited to {MAX_CHAT} bytes\n"));
        return None;
    }
    let Some(seconds) = must_wait(world, speaker) else { return Some(words) };
    let refusal = format!("You can't talk for {seconds} more seconds\n");
    world.print_to(speaker, PrintLevel::CHAT, refusal.as_bytes());
    let own = world.var(ENGINE.sv_floodprotect_sendmessage).text();
    if !own.is_empty() {
        world.print_to(
            speaker,
            PrintLevel::CHAT,
            &[b"FloodProt: ", own.as_bytes(), b"\n"].concat(),
        );
    }
    None
}

fn line(before: &str, speaker: &Client, after: &str, words: &[u8]) -> Vec<u8> {
    let mut line = [before.as_bytes(), &speaker.name, after.as_bytes(), words].concat();
    // A second line could pass for somebody else's.
    line.retain(|&byte| byte != b'\n' && byte != b'\r');
    line.push(b'\n');
    line
}

/// Whether only spectators may hear a client.
fn is_kept_apart(world: &World, speaker: &Client) -> bool {
    speaker.is_spectator && world.var(ENGINE.sv_spectalk).value() == 0.0
}

pub(super) fn say(
    vm: &mut Vm,
    world: &mut World,
    speaker: Entity,
    command: &Command,
    mut circle: Circle,
) -> Result<()> {
    let Some(words) = allowed_words(world, speaker, command, 1) else { return Ok(()) };
    if !world.hooks.chat_message.is_null() && world.var(ENGINE.pr_imitatemvdsv).value() < 0.0 {
        let arguments = (vm.new_string(words)?, f32::from(circle == Circle::Team));
        vm.store(world.globals.this, speaker);
        vm.call(world, world.hooks.chat_message, arguments)?;
        if vm.returned::<f32>() != 0.0 {
            return Ok(());
        }
    }
    let clients = &world.shared.clients;
    let Some(client) = clients.get(speaker) else { return Ok(()) };
    if is_kept_apart(world, client) {
        circle = Circle::Team;
    }
    let line = match circle {
        Circle::Everybody => line("", client, ": ", words),
        Circle::Team if client.is_spectator => line("[SPEC] ", client, ": ", words),
        Circle::Team => line("(", client, "): ", words),
    };
    let hears = |other: &Client| {
        circle == Circle::Everybody
            || other.is_spectator == client.is_spectator
                && (client.is_spectator || other.info.get("team") == client.info.get("team"))
    };
    let listeners =
        clients.iter().filter(|(_, it)| hears(it) && !it.penalties.contains(Penalties::DEAF));
    let listeners: Vec<_> = listeners.map(|(entity, _)| entity).collect();
    if circle == Circle::Everybody {
        world.film(Audience::All, Svc::Print { level: PrintLevel::CHAT.0, text: &line });
    }
    world.shared.log.print(&line);
    listeners.into_iter().for_each(|listener| world.print_to(listener, PrintLevel::CHAT, &line));
    Ok(())
}

/// `sayone NAME TEXT`, with a name or a user id.
pub(super) fn say_to_one(world: &mut World, speaker: Entity, command: &Command) {
    let Some(words) = allowed_words(world, speaker, command, 2) else { return };
    let (clients, name) = (&world.shared.clients, command.word(1));
    let Some(client) = clients.get(speaker) else { return };
    let listeners = clients.iter().filter(|(_, it)| {
        (it.is_spectator || !is_kept_apart(world, client))
            && !it.penalties.contains(Penalties::DEAF)
    });
    let is_named =
        |it: &Client| it.name.eq_ignore_ascii_case(name) || name == it.user_id.to_string().as_str();
    let listener = { listeners }.find(|(_, it)| is_named(it)).map(|(entity, _)| entity);
    let line = line(if client.is_spectator { "[SPEC] {" } else { "{" }, client, "}: ", words);
    match listener {
        Some(listener) => world.print_to(listener, PrintLevel::CHAT, &line),
        None => world.answer(speaker, "Nobody of that name can hear you\n"),
    }
}
