//! What a player does, and what its client must then know. Each check goes on from the last.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use glam::Vec3;

use super::console::{Console, numbers};
use super::{LATENCY, Match};

/// The game's weapon numbers, which are also their impulses.
const SHOTGUN: f32 = 2.0;
const NEX: f32 = 7.0;

pub(super) fn run(game: &mut Match<'_>) -> Result<()> {
    let report = |name: &str, outcome: Result<String>| {
        outcome.map(|detail| println!("ok   {name}: {detail}")).context(name.to_owned())
    };
    let first = &mut game.add_player("first")?;
    report("connect", connect(first))?;
    report("spawn", spawn(first))?;
    report("fire", fire(first))?;
    report("change weapon", choose(first, SHOTGUN, "h_shotgun"))?;
    report("scoreboard", scoreboard(first))?;
    report("ping", ping(game, first))?;
    let mut path = [Vec3::ZERO; 2];
    report("run", run_forward(first, &mut path))?;
    report("predict", predict(first))?;
    report("hit another", hit_another(game, first, path))?;
    report("change level", change_level(game, first))
}

fn connect(client: &mut Console) -> Result<String> {
    client.wait_for("CSQC never ran", |it| Ok(it.number("player_localentnum")? > 0.0))?;
    ensure!(
        client.log()?.contains("Downloaded \"dlcache/csprogs.dat"),
        "it did not download the CSQC"
    );
    client.wait_for("it is no observer", |it| Ok(it.number("spectatee_status")? == -1.0))?;
    Ok("it has downloaded the CSQC, and observes".into())
}

fn spawn(client: &mut Console) -> Result<String> {
    client.wait_for("a jump did not make it a player", |it| {
        it.press("jump", 300)?;
        Ok(it.number("spectatee_status")? == 0.0)
    })?;
    let own = client.number("player_localentnum")?;
    client.until("it has no player's model", |it| {
        Ok(Some(it.body(own)?.0.model).filter(|it| it.starts_with("models/player/")))
    })
}

fn fire(client: &mut Console) -> Result<String> {
    choose(client, NEX, "h_nex")?;
    let before = client.stat('c')?;
    let after = client.until("its cells do not go down", |it| {
        it.press("attack", 200)?;
        Ok(Some(it.stat('c')?).filter(|&after| after < before))
    })?;
    Ok(format!("cells went from {before} to {after}"))
}

fn choose(client: &mut Console, weapon: f32, model: &str) -> Result<String> {
    client.wait_for("the weapon's stat did not change", |it| {
        it.ask(&format!("impulse {weapon}"))?;
        Ok(it.number("activeweapon")? == weapon)
    })?;
    client.wait_for("the weapon's model did not change", |it| {
        Ok(it.ask("entities")?.contains(model))
    })?;
    Ok(format!("it holds {model}"))
}

fn scoreboard(client: &mut Console) -> Result<String> {
    client.wait_for("it does not list everyone", |it| {
        let users = it.ask("users")?;
        Ok(users.contains("first") && users.matches("[BOT]").count() == 2)
    })?;
    client.wait_for("its CSQC lacks somebody's score", |it| {
        Ok(it.ask("prvm_edicts client")?.matches("\ngotscores").count() == 3)
    })?;
    Ok("three names, each with its scores".into())
}

/// The client prints no ping, but its demo holds what it was told.
fn ping(game: &Match<'_>, client: &mut Console) -> Result<String> {
    let slot = client.number("player_localentnum")? as usize - 1;
    let ping = client.until("`pings` gets no answer", |it| {
        it.ask("pings")?;
        let files = walkdir::WalkDir::new(game.base.join("first")).into_iter().flatten();
        let demo = files.into_iter().find(|it| it.file_name() == "join.dem").context("no demo")?;
        let demo = std::fs::read(demo.path())?;
        let line = demo.rsplit_once_str("pingplreport").and_then(|it| it.1.lines().next());
        // It is 0 until a move has arrived.
        let ping = line.and_then(|line| numbers(&line.to_str_lossy()).nth(2 * slot));
        Ok(ping.filter(|&ping| ping > 0.0))
    })?;
    let least = 2.0 * LATENCY.as_millis() as f32;
    ensure!((0.8 * least..1000.0).contains(&ping), "{ping} ms, on a link that takes {least}");
    Ok(format!("{ping} ms, on a link that takes {least}"))
}

/// A running player's predicted place is ahead of the server's word by about a round trip.
fn run_forward(client: &mut Console, path: &mut [Vec3; 2]) -> Result<String> {
    let own = client.number("player_localentnum")?;
    client.until("it never ran 150 level units ahead of the server's word", |it| {
        // It may face a wall.
        it.press("left", 400)?;
        let (start, deadline) = (it.body(own)?.0, Instant::now() + Duration::from_secs(2));
        let (mut end, mut lead) = (start.origin, 0.0_f32);
        it.ask("+forward")?;
        while (end - start.origin).dot(start.ahead) < 150.0 && Instant::now() < deadline {
            let (body, predicted) = it.body(own)?;
            (end, lead) = (body.origin, lead.max((predicted - body.origin).dot(start.ahead)));
        }
        it.ask("-forward")?;
        let gone = (end - start.origin).dot(start.ahead);
        // The client rounds places, so one that touches a wall would be in it.
        *path = [20.0, 140.0].map(|along| start.origin + start.ahead * along);
        let is_straight = gone >= 150.0 && (start.origin + start.ahead * gone).distance(end) < 8.0;
        Ok(Some(format!("{gone:.0} units, predicted up to {lead:.0} ahead"))
            .filter(|_| is_straight && (10.0..200.0).contains(&lead)))
    })
}

fn predict(client: &mut Console) -> Result<String> {
    let (own, sent) = (client.number("player_localentnum")?, client.number("clientcommandframe")?);
    client.wait_for("its moves are not acknowledged", |it| {
        Ok(it.number("servercommandframe")? >= sent)
    })?;
    client.wait_for("its predicted place is not the server's", |it| {
        it.body(own).map(|(body, predicted)| body.origin.distance(predicted) < 2.0)
    })?;
    Ok(format!("move {sent} was acknowledged, and both agree on the place"))
}

/// They stand at the ends of the path that the first has run, and face each other.
fn hit_another(game: &mut Match<'_>, first: &mut Console, path: [Vec3; 2]) -> Result<String> {
    let second = &mut game.add_player("second")?;
    connect(second)?;
    spawn(second)?;
    let mut clients = [first, second];
    let mut players = [0.0; 2];
    for (own, client) in clients.iter_mut().enumerate() {
        choose(client, NEX, "h_nex")?;
        players[own] = client.number("player_localentnum")?;
    }
    let mut losses = Vec::new();
    for (own, other) in [(0, 1), (1, 0)] {
        let before = clients[other].stat('h')?;
        // A shot throws its target back, so each starts from the same places.
        for (at, to) in [(own, other), (other, own)] {
            let Vec3 { x, y, z } = path[at] + Vec3::Z;
            let yaw = (path[to] - path[at]).truncate().to_angle().to_degrees();
            let place = format!("origin='{x} {y} {z}'");
            let fields = ["fixangle=1", &format!("angles='0 {yaw} 0'"), &place, "velocity='0 0 0'"];
            game.server
                .ask(&fields.map(|it| format!("poke_ssqc {}.{it}", players[at])).join("; "))?;
        }
        clients[own].wait_for("they do not see each other", |it| {
            Ok(it.body(players[other])?.0.origin.distance(path[other]) < 32.0)
        })?;
        ensure!(clients[other].stat('h')? == before, "its health changes with no shot");
        if game.options.keep.is_some() {
            clients[own].ask("r_render 1; wait; wait; wait; screenshot; r_render 0")?;
        }
        let [shooter, target] = clients.get_disjoint_mut([own, other])?;
        losses.push(target.until("the shot did not hurt", |it| {
            shooter.press("attack", 200)?;
            Ok(Some(before - it.stat('h')?).filter(|&loss| loss > 40))
        })?);
    }
    clients[1].ask("disconnect")?;
    Ok(format!("they took {losses:?} of each other's health"))
}

fn change_level(game: &mut Match<'_>, client: &mut Console) -> Result<String> {
    game.server.ask("changelevel evilspace")?;
    client.wait_for("it is not on the next level", |it| {
        Ok(it.ask("cl_worldbasename")?.contains("evilspace"))
    })?;
    client.wait_for("it is no observer", |it| Ok(it.number("spectatee_status")? == -1.0))?;
    spawn(client)?;
    fire(client)
}
