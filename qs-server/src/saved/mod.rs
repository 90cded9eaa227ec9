//! The console's `save` and `load` of a whole game.
//!
//! Each part of the world has an `image` function that destructures it, so that state added later
//! cannot be left out unnoticed. Loading builds everything beside the running game, which a refusal leaves untouched.

mod envelope;
mod level;
mod problem;
mod shared;
#[cfg(test)]
mod tests;
mod text;
mod validate;

use bstr::BString;
use qs_runner::{Change, Levels, LoadedGame, WholeGame};

pub(crate) use envelope::{MAGIC, open, reseal, version};
use problem::{Problem, Result, ensure};
use shared::LoadedShared;
use text::TextSave;

use crate::level::{Level, LevelSave, short_name};
use crate::saved_form as format;
use crate::stored::Bytes;
use crate::world::Shared;

/// A game of this server's levels.
pub(crate) trait Saveable: Levels<Level = Level, Save = LevelSave> {}

impl<G: Levels<Level = Level, Save = LevelSave>> Saveable for G {}

fn file_name(name: &[u8]) -> Result<BString> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
    if !(1..=64).contains(&name.len()) || !name.iter().all(is_plain) {
        return Err(Problem::BadName);
    }
    Ok([b"saves/", &name.to_ascii_lowercase()[..], b".qsav"].concat().into())
}

/// Saves the game, and tells its console how that went.
pub(crate) fn save(name: &[u8], game: &mut WholeGame<'_, impl Saveable>) {
    let outcome = write(name, game);
    if outcome.is_ok() {
        game.level.world.course.set_saved_as(name);
    }
    let Shared { log, files, .. } = &mut *game.level.world.shared;
    match outcome {
        Ok(()) => {
            let note =
                if files.lasts() { "" } else { " With no data folder, it lasts for this run." };
            log.print([b"Saved the game as ", name, b".", note.as_bytes(), b"\n"].concat());
        }
        Err(problem @ (Problem::BadName | Problem::Leaving)) => log.warn(problem.saving(name)),
        Err(problem) => log.warn_of_loss(problem.saving(name)),
    }
}

/// What a loaded game has yet to do, once the running level has ended.
pub(crate) enum Loaded {
    Whole(Box<LoadedShared>),
    Text(Box<TextSave>),
}

/// `running` gives the files, and the base of the loaded game's console.
pub(crate) fn load<G: Saveable>(
    name: &[u8],
    running: &mut Shared,
) -> crate::Result<(LoadedGame<G>, Loaded)> {
    find_and_read(name, running).map_err(|problem| problem.loading(name))
}

fn find_and_read<G: Saveable>(
    name: &[u8],
    running: &mut Shared,
) -> Result<(LoadedGame<G>, Loaded)> {
    let stem = name.strip_suffix(b".sav").unwrap_or(name);
    let (own, text) = (file_name(stem)?, [stem, b".sav"].concat().into());
    let find = || match if stem == name { running.files.saved_game(&own)? } else { None } {
        None => running.files.saved_game(&text),
        found => Ok(found),
    };
    let bytes = running.outside.ask(find)?.ok_or(Problem::Missing)?;
    if !text::is_text(&bytes) {
        return read(name, bytes, running).map(|(game, it)| (game, Loaded::Whole(Box::new(it))));
    }
    let save = TextSave::parse(name, &bytes)?;
    let level = save.open(running)?;
    let change = Change::next_level(short_name(&running.files, level.world.course.opened_as()));
    Ok((LoadedGame::new(level, change), Loaded::Text(Box::new(save))))
}

pub(crate) fn put(name: &[u8], bytes: Vec<u8>, shared: Option<&mut Shared>) -> crate::Result<()> {
    let stored = file_name(name)
        .and_then(|file| Ok(shared.ok_or(Problem::Running)?.files.put_saved_game(file, bytes)?));
    stored.map_err(|problem| problem.saving(name))
}

pub(crate) fn get(name: &[u8], shared: Option<&Shared>) -> crate::Result<Option<Vec<u8>>> {
    let found = file_name(name)
        .and_then(|file| Ok(shared.ok_or(Problem::Running)?.files.saved_game(&file)?));
    found.map_err(|problem| problem.loading(name))
}

fn write(name: &[u8], game: &mut WholeGame<'_, impl Saveable>) -> Result<()> {
    let (file, current) = (file_name(name)?, &mut *game.level);
    // Queued console text is not saved, so the change would never come.
    if current.world.course.is_leaving() {
        return Err(Problem::Leaving);
    }
    current.world.flush_writes();
    current.world.note_restored(&current.vm);
    let shared = &current.world.shared;
    let saves = game.saves.iter().map(|(map, LevelSave { variables, time, text, start })| {
        let variables = variables.each_ref().map(Bytes::of);
        (
            Bytes::of(map),
            format::LevelSave { variables, time: *time, text: Bytes::of(&text[..]), start: *start },
        )
    });
    let bytes = envelope::seal(&format::Game {
        level: level::image(current, shared)?,
        landmark: game.entered_by.landmark.as_ref().map(Bytes::of),
        kept: game.kept.values().map(|kept| level::image(kept, shared)).collect::<Result<_>>()?,
        saves: saves.collect(),
        shared: shared::image(shared)?,
    })?;
    let Shared { files, outside, .. } = &mut *current.world.shared;
    Ok(outside.ask(|| files.put_saved_game(file, bytes))?)
}

fn read<G: Saveable>(
    name: &[u8],
    bytes: Vec<u8>,
    running: &Shared,
) -> Result<(LoadedGame<G>, LoadedShared)> {
    let format::Game { level, landmark, kept, saves, shared } = envelope::open(&bytes)?;
    drop(bytes);
    let mut loaded = shared::restore(shared, running)?;
    let mut programs = level::Programs::new();
    let mut level = level::restore(level, &mut loaded.0, &mut programs)?;
    level.world.course.set_saved_as(name);

    // A save may name a map as it was typed.
    let short = |map: &[u8]| short_name(&running.files, map);
    let change = Change::next_level(short(level.world.course.opened_as()));
    let change = landmark.iter().fold(change, |change, landmark| change.through(&landmark[..]));
    let mut game = LoadedGame::<G>::new(level, change);
    for kept in kept {
        game.kept.insert(short(&kept.map), level::restore(kept, &mut loaded.0, &mut programs)?);
    }
    for (map, format::LevelSave { variables, time, text, start }) in saves {
        let save = LevelSave {
            variables: variables.map(|it| it.0.into()),
            time,
            text: text.0.into(),
            start,
        };
        game.saves.insert(short(&map), save);
    }
    // The levels' autocvars have their saved values already.
    while loaded.0.console.vars.pop_changed().is_some() {}
    Ok((game, loaded))
}
