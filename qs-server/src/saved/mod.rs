//! The console's `save` and `load` of a whole game.
//!
//! Each `image` function destructures its subject, so that state added later cannot be left out
//! unnoticed. Loading builds everything beside the running game, which a refusal leaves untouched.

mod envelope;
mod files;
mod level;
mod shared;
pub(crate) mod v1;
mod world;

use bstr::BString;
use qs_runner::{Change, LoadedGame, Text, WholeGame};

pub(crate) use envelope::{MAGIC, open};
pub(crate) use shared::LoadedShared;

use crate::world::Shared;
use crate::{Cause, Game, LevelSave};

/// Why a game cannot be saved or loaded.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error("a name has 1 to 64 letters, digits, hyphens and underscores")]
    BadName,
    #[error("the level is about to change")]
    Leaving,
    #[error("there is no such save")]
    Missing,
    #[error("it is not a saved game of qs")]
    NotASave,
    #[error("it has version {0}, and this qs reads version {ours}", ours = v1::VERSION)]
    Version(u32),
    #[error("it is cut short")]
    CutShort,
    #[error("it is damaged (bad {0})")]
    Damaged(&'static str),
    #[error("it was saved with another {0}")]
    OtherMap(BString),
    #[error("{files}: {error}")]
    Machine { files: BString, error: quakec_vm::Error },
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Server(crate::Error),
}

macro_rules! from_server {
    ($($error:ty),+) => {$(
        impl From<$error> for Problem {
            fn from(error: $error) -> Self {
                Self::Server(error.into())
            }
        }
    )+};
}

from_server!(crate::Error, quakec_vm::Error, qs_assets::Error, crate::console::Error);

type Result<T, E = Problem> = std::result::Result<T, E>;

fn ensure(possible: bool, what: &'static str) -> Result<()> {
    if possible { Ok(()) } else { Err(Problem::Damaged(what)) }
}

fn file_name(name: &[u8]) -> Result<BString> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
    if !(1..=64).contains(&name.len()) || !name.iter().all(is_plain) {
        return Err(Problem::BadName);
    }
    Ok([b"saves/", &name.to_ascii_lowercase()[..], b".qsav"].concat().into())
}

pub(crate) fn save(name: &[u8], game: &mut WholeGame<'_, Game>) -> crate::Result<()> {
    write(name, game).map_err(|problem| {
        Cause::CannotSave { name: name.into(), problem: problem.to_string() }.into()
    })
}

/// `running` is only read: for its files, and as the base of the loaded game's console.
pub(crate) fn load(
    name: &[u8],
    running: &Shared,
) -> crate::Result<(LoadedGame<Game>, LoadedShared)> {
    read(name, running).map_err(|problem| {
        Cause::CannotLoad { name: name.into(), problem: problem.to_string() }.into()
    })
}

fn write(name: &[u8], game: &mut WholeGame<'_, Game>) -> Result<()> {
    let (file, current) = (file_name(name)?, &mut *game.level);
    // Queued console text is not saved, so the change would never come.
    if current.world.leaving {
        return Err(Problem::Leaving);
    }
    current.world.flush_writes();
    current.world.note_restored(&current.vm);
    let shared = &current.world.shared;
    let saves = game.saves.iter().map(|(map, LevelSave { variables, time, text, start })| {
        let variables = variables.clone().map(Vec::from);
        (map.to_vec(), v1::LevelSave { variables, time: *time, text: text.to_vec(), start: *start })
    });
    let bytes = envelope::seal(&v1::Game {
        level: level::image(current, shared)?,
        landmark: game.entered_by.landmark.as_ref().map(|landmark| landmark.to_vec()),
        kept: game.kept.values().map(|kept| level::image(kept, shared)).collect::<Result<_>>()?,
        saves: saves.collect(),
        shared: shared::image(shared),
    })?;
    let Shared { files, outside, .. } = &mut current.world.shared;
    Ok(outside.ask(|| files.put_saved_game(file, bytes))?)
}

fn read(name: &[u8], running: &Shared) -> Result<(LoadedGame<Game>, LoadedShared)> {
    let file = file_name(name)?;
    let bytes = running.outside.ask(|| running.files.saved_game(&file))?.ok_or(Problem::Missing)?;
    let v1::Game { level, landmark, kept, saves, shared } = envelope::open(&bytes)?;
    let mut loaded = shared::restore(shared, running)?;
    let level = level::restore(level, &mut loaded.0)?;
    let has_slot = |(entity, _)| level.world.entities.is_player_slot(entity);
    ensure(loaded.0.clients.iter().all(has_slot), "clients")?;

    let change = Change::next_level(&level.world.name[..]);
    let change = landmark.iter().fold(change, |change, landmark| change.through(&landmark[..]));
    let mut game = LoadedGame::<Game>::new(level, change);
    for kept in kept {
        game.kept.insert(Text::new(&kept.map), level::restore(kept, &mut loaded.0)?);
    }
    for (map, v1::LevelSave { variables, time, text, start }) in saves {
        ensure(time.is_finite(), "clock")?;
        let save =
            LevelSave { variables: variables.map(BString::from), time, text: text.into(), start };
        game.saves.insert(Text::new(map), save);
    }
    // The levels' autocvars have their saved values already.
    while loaded.0.console.vars.pop_changed().is_some() {}
    Ok((game, loaded))
}
