//! What is in a saved game, as far as can be told without its program.

use serde_json::Value;

use super::sheet::{Sheet, number, text};
use crate::saved_form as format;

pub(super) fn describe(game: &format::Game, version: Option<u32>) -> Sheet {
    let (level, shared) = (&game.level, &game.shared);
    let entities = |level: &format::Level| level.entities.slots.iter().filter(|it| it.live).count();
    let mut sheet = Sheet::new("saved game");
    sheet.fact("version", version).fact("map", text(&level.map));
    sheet.fact("title", text(&level.title)).fact("time", number(level.time as f32));
    sheet.fact("programs", Value::from_iter(level.program_files.iter().map(text)));
    sheet.fact("entities", entities(level)).fact("serverflags", number(shared.serverflags));

    let rows = shared.clients.iter().zip(0..).filter_map(|(client, slot)| {
        let client = client.as_ref()?;
        Some([slot.into(), text(&client.name), client.frags.into(), client.is_bot.into()])
    });
    sheet.list("players", ["slot", "name", "frags", "bot"], rows).show();

    let kept = game.kept.iter().map(|it| (&it.map, it.time, Some(entities(it))));
    let saved = game.saves.iter().map(|(map, save)| (map, save.time, None));
    let rows =
        kept.chain(saved).map(|(map, time, all)| [text(map), number(time as f32), all.into()]);
    sheet.list("other_levels", ["map", "time", "entities"], rows).show();

    let rows = shared.variables.iter().map(|(name, value, _)| [text(name), text(value)]);
    sheet.list("variables", ["name", "value"], rows);
    let written = shared.files.iter().filter_map(|(name, file)| match file {
        format::File::InMemory(bytes, _) | format::File::OnDisk(bytes, _) => Some((name, bytes)),
        format::File::Removed => None,
    });
    sheet.list("files", ["bytes", "name"], written.map(|(name, it)| [it.len().into(), text(name)]));
    let rows = level.resources.models.iter().zip(1..).map(|((it, _), at)| [at.into(), text(it)]);
    sheet.list("models", ["index", "name"], rows);
    let rows = level.resources.sounds.iter().zip(1..).map(|(it, at)| [at.into(), text(it)]);
    sheet.list("sounds", ["index", "name"], rows);
    sheet
}
