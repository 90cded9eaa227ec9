//! The operator's commands for bans and other penalties, and the file that keeps those over a restart.

use std::io;
use std::net::IpAddr;

use bstr::{BString, ByteSlice};
use ipnet::IpNet;
use quakec_vm::Entity;

use crate::console::{self, Command, ENGINE, quote};
use crate::outside::Question;
use crate::world::{Filter, FilterChange, Filters, Penalties, Shared, World, parse_range};
use crate::{Cause, Result};

/// In the data folder, where no program can write.
const FILE: &str = "bans.txt";
/// The format and its version. Each further line has the words that follow an `addip`.
const HEADER: &str = "qs bans 1";
/// A smaller number is no date that anybody means.
const FIRST_DATE: u64 = 1_000_000_000;
const UNITS: [(char, u64); 4] = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400)];

type Outcome<T = ()> = std::result::Result<T, String>;

/// `addip RANGE [PENALTIES] [TIME] [REASON]`.
pub(super) fn add(shared: &mut Shared, command: &Command) -> Outcome {
    let mut filter = filter(command, 1, shared.date())?;
    if filter.penalties.is_empty() {
        let bans = shared.console.vars[ENGINE.filterban].is_on();
        filter.penalties = if bans { Penalties::BAN } else { Penalties::SAFE };
    }
    change(shared, FilterChange::Add(filter))
}

/// `removeip RANGE [PENALTIES]`, of which only those `among` these count.
pub(super) fn remove(shared: &mut Shared, command: &Command, among: Penalties) -> Outcome {
    let is_all = command.word(1).eq_ignore_ascii_case(b"all");
    let range = if is_all { None } else { Some(range(command.word(1))?) };
    let named = Some(penalties(command.word(2))?).filter(|it| !it.is_empty());
    change(shared, FilterChange::Lift(range, named.unwrap_or(among) & among))
}

pub(super) fn list(shared: &mut Shared, among: Penalties) {
    let date = shared.date();
    let row = |it: &Filter| {
        let time = time_left(it.until, date);
        format!("{} {}{time} {}", shown(it.range), it.penalties, it.reason.escape_ascii())
            .trim_end()
            .to_owned()
            + "\n"
    };
    let rows: Vec<_> =
        shared.filters.iter().filter(|it| it.penalties.intersects(among)).map(row).collect();
    shared.log.print(format!("{}{} in all\n", rows.concat(), rows.len()));
}

pub(super) fn write_config(shared: &mut Shared) -> Outcome {
    let text = lines(&shared.filters, "addip ");
    shared.files.put_saved_game("listip.cfg".into(), text).map_err(|error| error.to_string())?;
    shared.log.print("Wrote listip.cfg\n");
    Ok(())
}

/// `ban RANGE [TIME] [REASON]`.
pub(super) fn ban_range(shared: &mut Shared, command: &Command) -> Outcome {
    let (range, (until, reason)) = (range(command.word(1))?, terms(command, 2, shared.date())?);
    change(shared, FilterChange::Add(Filter { range, penalties: Penalties::BAN, until, reason }))
}

/// Gives the players' addresses a penalty, or lifts it from those that have it.
pub(super) fn toggle(
    world: &mut World,
    players: &[Entity],
    penalties: Penalties,
    command: &Command,
) -> Outcome {
    let (shared, mut done) = (&mut *world.shared, Vec::new());
    for &player in players {
        let Some(client) = shared.clients.get(player) else { continue };
        let name = client.name.clone();
        let Some(range) = client.address.map(|it| household(it.ip())) else {
            shared.log.print(format!("{name} has no address\n"));
            continue;
        };
        if done.contains(&range) {
            continue;
        }
        done.push(range);
        let lifts = penalties != Penalties::BAN
            && shared.filters.of_range(range).any(|it| it.penalties.contains(penalties));
        let (until, reason) = terms(command, 2, shared.date())?;
        let filter = Filter { range, penalties, until, reason };
        change(
            shared,
            if lifts {
                FilterChange::Lift(Some(range), penalties)
            } else {
                FilterChange::Add(filter)
            },
        )?;
        let verb = if lifts { "no longer has" } else { "now has" };
        let time = time_left(until, shared.date());
        shared.log.print(format!("{name} ({}) {verb}: {penalties}{time}\n", shown(range)));
    }
    Ok(())
}

/// Takes up the filters of earlier runs.
pub(super) fn recall(shared: &mut Shared) -> Result<()> {
    if !shared.files.lasts() {
        return Ok(());
    }
    let read = || Ok(((), shared.files.saved_game(&FILE.into())?.unwrap_or_default()));
    let text = shared.outside.read(Question::Bans, b"", read).map_err(|error| error.to_string());
    let kept = text.and_then(|(_, text)| parse(&text));
    shared.filters = kept.map_err(|problem| Cause::Unguarded(format!("{FILE}: {problem}")))?;
    Ok(())
}

/// Makes the latest changes to the file as it is now, since other servers may share it.
#[inline]
pub(super) fn store(shared: &mut Shared) {
    if shared.filters.unstored.is_empty() {
        return;
    }
    let (changes, date) = (std::mem::take(&mut shared.filters.unstored), shared.date());
    let mut store = || {
        let text = shared.files.saved_game(&FILE.into())?.unwrap_or_default();
        let mut kept = parse(&text).map_err(io::Error::other)?;
        changes.iter().for_each(|change| _ = kept.apply(change));
        kept.expire(date);
        shared
            .files
            .put_saved_game(FILE.into(), [HEADER.as_bytes(), b"\n", &lines(&kept, "")].concat())
    };
    if let Err(error) = store() {
        shared.log.warn_of_loss(format_args!("{FILE} is not changed: {error}"));
    }
}

/// What a config adds as the server starts is not kept, so that it goes when its line does. Nor is it
/// when that config runs again.
fn change(shared: &mut Shared, change: FilterChange) -> Outcome {
    if let FilterChange::Add(new) = &change {
        let is_barred = |it: &Filter| {
            new.penalties.contains(Penalties::BAN) && it.penalties.contains(Penalties::SAFE)
        };
        if shared.filters.of_range(new.range).any(|it| it == new) {
            return Ok(());
        } else if shared.filters.of_range(new.range).any(is_barred) && !shared.console.is_starting()
        {
            return Err(format!("{0} is safe; `removeip {0} safe` ends that", shown(new.range)));
        }
    }
    let is_done = shared.filters.apply(&change);
    let problem = match change {
        FilterChange::Add(_) => format!("the limit is {} filters", Filters::MAX),
        FilterChange::Lift(..) => "there is no such filter".into(),
    };
    if is_done && !shared.console.is_starting() {
        shared.filters.unstored.push(change);
    }
    if is_done { Ok(()) } else { Err(problem) }
}

fn parse(text: &[u8]) -> Outcome<Filters> {
    let (text, mut filters) = (console::plain_text(text), Filters::default());
    let commands = text.lines().map(Command::plain).zip(1..);
    let mut commands = commands.filter(|(command, _)| command.count() > 0);
    if commands.next().is_some_and(|(first, _)| first.joined(0) != HEADER) {
        return Err(format!("its first line is not `{HEADER}`"));
    }
    for (command, number) in commands {
        let mut filter =
            filter(&command, 0, 0).map_err(|problem| format!("line {number}: {problem}"))?;
        filter.penalties =
            if filter.penalties.is_empty() { Penalties::BAN } else { filter.penalties };
        if !filters.apply(&FilterChange::Add(filter)) {
            return Err(format!("the limit is {} filters", Filters::MAX));
        }
    }
    Ok(filters)
}

fn lines(filters: &Filters, start: &str) -> Vec<u8> {
    let line = |it: &Filter| {
        let words = format!("{start}{} {} {} ", shown(it.range), it.penalties, it.until);
        [words.as_bytes(), &quote(&it.reason), b"\n"].concat()
    };
    filters.iter().flat_map(line).collect()
}

fn filter(command: &Command, first: usize, date: u64) -> Outcome<Filter> {
    let (until, reason) = terms(command, first + 2, date)?;
    Ok(Filter {
        range: range(command.word(first))?,
        penalties: penalties(command.word(first + 1))?,
        until,
        reason,
    })
}

fn range(word: &[u8]) -> Outcome<IpNet> {
    parse_range(word)
        .ok_or_else(|| format!("`{}` is not an address or a range of them", word.escape_ascii()))
}

fn penalties(word: &[u8]) -> Outcome<Penalties> {
    Penalties::parse(word)
        .map_err(|it| format!("`{}` is not among {}", it.escape_ascii(), Penalties::all()))
}

/// When a penalty ends, and why it is given. The time may be left out.
fn terms(command: &Command, first: usize, date: u64) -> Outcome<(u64, BString)> {
    let word = command.word(first).to_str_lossy();
    let has_time = word.starts_with(|it: char| it == '+' || it.is_ascii_digit());
    let no_time = || format!("`{word}` is not a time such as +90, +1:30, 30m, 12h or 7d");
    let until = if has_time { end(&word, date).ok_or_else(no_time)? } else { 0 };
    let mut reason = command.joined(first + usize::from(has_time));
    reason.retain(|&byte| byte >= b' ');
    reason.truncate(256);
    Ok((until, reason))
}

fn end(time: &str, date: u64) -> Option<u64> {
    let unit =
        UNITS.into_iter().find_map(|(letter, seconds)| Some((time.strip_suffix(letter)?, seconds)));
    let (number, seconds) = unit.unwrap_or((time, 1));
    let mut parts = number.split(':').map(str::parse::<u64>);
    let count = parts.try_fold(0_u64, |sum, part| sum.checked_mul(60)?.checked_add(part.ok()?))?;
    match unit.is_some() || time.starts_with('+') {
        true => Some(date.saturating_add(count.saturating_mul(seconds))),
        false => Some(count).filter(|&it| it == 0 || it >= FIRST_DATE.min(date)),
    }
}

fn time_left(until: u64, date: u64) -> String {
    let left = until.saturating_sub(date);
    if until == 0 { String::new() } else { format!(" +{}:{:02}", left / 60, left % 60) }
}

/// One IPv4 address, or the 64 bits within which an IPv6 machine chooses its own.
fn household(address: IpAddr) -> IpNet {
    let address = address.to_canonical();
    IpNet::new_assert(address, if address.is_ipv4() { 32 } else { 64 }).trunc()
}

fn shown(range: IpNet) -> String {
    if parse_range(range.addr().to_string().as_bytes()) == Some(range)
        && range.prefix_len() == range.max_prefix_len()
    {
        range.addr().to_string()
    } else {
        range.to_string()
    }
}
