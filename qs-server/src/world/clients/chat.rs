//! What players say to one another, and how often they may.

use bstr::ByteSlice;
use quakec_vm::Entity;

use crate::console::{Command, ENGINE};
use crate::world::{Client, Flood, PrintLevel, World};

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

pub(super) fn say(world: &mut World, speaker: Entity, command: &Command, circle: Circle) {
    let words = command.rest(1).as_bytes();
    let words = words.strip_prefix(b"\"").map_or(words, |w| w.strip_suffix(b"\"").unwrap_or(w));
    if command.count() < 2 {
        return;
    } else if words.len() > MAX_CHAT {
        return world.answer(speaker, format!("a message is limited to {MAX_CHAT} bytes\n"));
    } else if let Some(seconds) = must_wait(world, speaker) {
        let refusal = format!("You can't talk for {seconds} more seconds\n");
        return world.print_to(speaker, PrintLevel::CHAT, refusal.as_bytes());
    }
    let clients = &world.shared.clients;
    let Some(client) = clients.get(speaker) else { return };
    let (before, after) = match circle {
        Circle::Everybody => ("", ": "),
        Circle::Team if client.is_spectator => ("[SPEC] ", ": "),
        Circle::Team => ("(", "): "),
    };
    let mut line = [before.as_bytes(), &client.name, after.as_bytes(), words].concat();
    // A second line could pass for somebody else's.
    line.retain(|&byte| byte != b'\n' && byte != b'\r');
    line.push(b'\n');
    let hears = |other: &Client| {
        circle == Circle::Everybody
            || other.is_spectator == client.is_spectator
                && (client.is_spectator || other.info.get("team") == client.info.get("team"))
    };
    let listeners: Vec<_> = clients.iter().filter(|(_, c)| hears(c)).map(|(e, _)| e).collect();
    world.shared.log.print(&line);
    listeners.into_iter().for_each(|listener| world.print_to(listener, PrintLevel::CHAT, &line));
}
