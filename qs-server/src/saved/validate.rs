//! What a saved game's contents must satisfy, whatever its checksum says. What takes the game's
//! files to judge is left for restoring.

use super::{Problem, Result, ensure, format};
use crate::world::files::{Sandboxed, Store, is_private};

const MAX_OTHER_LEVELS: usize = 256;
/// No running game comes near these, and nothing overflows below them.
const MAX_SECONDS: f64 = 1e12;
const MAX_COUNT: u64 = u64::MAX / 2;
const MAX_TABLE: usize = 1 << 19;
const MAX_LIST: usize = 1 << 16;
const MAX_PROGRAMS: usize = 256;
const MAX_PLAYERS: usize = 255;
const MAX_PATTERN: usize = 1024;
const MAX_MESSAGE_BYTES: usize = 16 << 20;
const MAX_MAPPED_BYTES: u32 = 512 << 20;

pub(super) fn validate(game: &format::Game) -> Result<()> {
    let format::Game { level: current, kept, saves, shared, landmark: _ } = game;
    if kept.len() + saves.len() > MAX_OTHER_LEVELS {
        return Err(Problem::Limit { what: "other levels", limit: MAX_OTHER_LEVELS });
    }
    [current].into_iter().chain(kept).try_for_each(level)?;
    let is_sound = |save: &format::LevelSave| is_time(save.time) && is_offset(save.start);
    ensure(saves.iter().all(|(_, save)| is_sound(save)), "saved levels")?;

    ensure(shared.levels_started <= MAX_COUNT && shared.last_user_id <= u32::MAX / 2, "counts")?;
    ensure(shared.variables.len() <= MAX_TABLE, "variables")?;
    let is_own = |(name, file): &(format::Bytes, _)| {
        matches!(file, format::File::Removed) || may_write(name)
    };
    ensure(shared.files.len() <= MAX_TABLE && shared.files.iter().all(is_own), "written files")?;
    let slots = 1..=current.entities.player_slots as usize;
    let mut clients = shared.clients.iter().enumerate();
    ensure(clients.all(|(slot, client)| client.is_none() || slots.contains(&slot)), "clients")
}

fn level(level: &format::Level) -> Result<()> {
    let format::Level { resources, messages, motion, files, .. } = level;
    ensure((1..=MAX_PROGRAMS).contains(&level.program_files.len()), "programs")?;
    ensure(is_time(level.time) && is_time(level.host_time) && motion.frame <= MAX_COUNT, "clock")?;
    entities(&level.entities)?;

    let lengths = [resources.models.len(), resources.sounds.len(), resources.lightstyles.len()];
    let mut patterns = resources.lightstyles.iter().map(|(_, pattern, _)| pattern.len());
    ensure(lengths.iter().all(|&length| length <= MAX_LIST), "precaches")?;
    ensure(patterns.all(|length| length <= MAX_PATTERN), "light styles")?;

    let statics = [&messages.static_entities, &messages.static_sounds];
    let all = statics.into_iter().flatten().chain([&messages.signon, &messages.multicast]);
    let fits = all.map(|message| message.len()).sum::<usize>() <= MAX_MESSAGE_BYTES
        && statics.iter().all(|list| list.len() <= MAX_LIST)
        && messages.models_told.is_none_or(|count| count <= MAX_LIST);
    ensure(fits, "messages")?;
    ensure(files.open.iter().flatten().all(may_be_open), "open files")
}

fn entities(
    format::Entities { slots, player_slots, reusable, resting, .. }: &format::Entities,
) -> Result<()> {
    let players = *player_slots as usize;
    let fixed = slots.get(..=players).filter(|_| (1..=MAX_PLAYERS).contains(&players));
    ensure(fixed.is_some_and(|slots| slots.iter().all(|slot| slot.live)), "player slots")?;
    let mut free = reusable.iter().chain(resting.iter().map(|(_, number)| number));
    let is_free = |&number: &u32| slots.get(number as usize).is_some_and(|slot| !slot.live);
    ensure(reusable.len() + resting.len() <= slots.len() && free.all(is_free), "free entities")
}

fn is_time(seconds: f64) -> bool {
    seconds.abs() <= MAX_SECONDS
}

fn is_offset(offset: usize) -> bool {
    offset as u64 <= MAX_COUNT
}

/// A save must not hand its program a file that the program could not have opened.
fn may_be_open(file: &format::OpenFile) -> bool {
    let name = &file.name;
    is_offset(file.offset)
        && match file.mode {
            format::Mode::Unread => Sandboxed::new(name).is_some() && !is_private(name),
            format::Mode::Write | format::Mode::Append => may_write(name),
            format::Mode::Mapped { writable: true, size, .. } => {
                may_write(name) && size <= MAX_MAPPED_BYTES
            }
            // These have their bytes with them, and store nothing.
            format::Mode::Read | format::Mode::Whole | format::Mode::Mapped { .. } => true,
        }
}

fn may_write(name: &[u8]) -> bool {
    name.starts_with(b"data/") && Store::is_allowed(name)
        || name.starts_with(b"saves/") && name.ends_with(b".lvc")
}
