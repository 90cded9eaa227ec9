//! What is in a map, a model or an archive.

use std::collections::BTreeMap;
use std::path::Path;

use bstr::ByteSlice;
use qs_assets::{AnimatedModel, Entity, Files, Map, ModelFile, ModelFormat, Result};
use qs_collision::Bounds;
use serde_json::Value;

use super::sheet::{Sheet, number, text, vector};
use crate::level::is_cut_short;
use crate::tools::text::decode;

fn add_bounds(sheet: &mut Sheet, bounds: Bounds) {
    sheet.fact("mins", vector(bounds.mins)).fact("maxs", vector(bounds.maxs));
}

pub(super) fn map(map: &Map) -> Result<Sheet> {
    let (mut entities, mut cut) = (Vec::new(), None);
    for entity in map.entities() {
        match entity {
            Err(error) if is_cut_short(&error) => cut = Some(error),
            entity => entities.push(entity?),
        }
    }
    let mut sheet = Sheet::new("map");
    sheet.fact("format", map.format().to_string());
    sheet.fact("title", entities.first().and_then(|world| world.get("message")).map(text));
    add_bounds(&mut sheet, map.world().bounds());
    sheet.fact("clusters", map.visibility().cluster_count());
    sheet.fact("entity_file", text(map.entity_file()));
    if let Some(error) = cut {
        sheet.fact("warning", error.to_string());
    }

    let class = |entity: &Entity<'_>| decode(entity.get("classname").unwrap_or_default());
    let mut classes = BTreeMap::new();
    entities.iter().for_each(|entity| *classes.entry(class(entity)).or_insert(0) += 1);
    let rows = classes.into_iter().map(|(class, count)| [class.into(), count.into()]);
    sheet.list("classes", ["class", "entities"], rows).show();

    let rows = entities.iter().enumerate().map(|(index, entity)| {
        let others = entity.pairs().filter(|(key, _)| *key != "classname");
        let keys = others.map(|(key, value)| (decode(key), text(value))).collect();
        [index.into(), entity.line().into(), class(entity).into(), Value::Object(keys)]
    });
    sheet.list("entities", ["number", "line", "class", "keys"], rows);

    let rows = map.models().iter().enumerate().skip(1).map(|(index, model)| {
        [format!("*{index}").into(), vector(model.bounds().mins), vector(model.bounds().maxs)]
    });
    sheet.list("models", ["name", "mins", "maxs"], rows);
    Ok(sheet)
}

pub(super) fn model(model: &ModelFile) -> Sheet {
    let mut sheet = Sheet::new("model");
    match model {
        ModelFile::Animated(model) => animated(&mut sheet, model),
        ModelFile::Sprite(sprite) => {
            sheet.fact("format", "sprite").fact("frames", sprite.frame_count());
        }
        _ => {}
    }
    add_bounds(&mut sheet, model.bounds());
    sheet
}

fn animated(sheet: &mut Sheet, model: &AnimatedModel) {
    let format = match model.format() {
        ModelFormat::Quake => "Quake MDL".into(),
        ModelFormat::Studio => "Half-Life MDL".into(),
        other => format!("{other:?}").to_uppercase(),
    };
    sheet.fact("format", format).fact("hitboxes", model.hitboxes().len());

    let animations = || model.animations().iter().enumerate();
    let rows = animations().map(|(frame, it)| {
        let (poses, loops) = (it.pose_count().into(), it.loops().into());
        [frame.into(), text(it.name()), poses, number(it.rate()), number(it.duration()), loops]
    });
    sheet.list("animations", ["frame", "name", "poses", "rate", "seconds", "loops"], rows).show();

    let rows = animations().flat_map(|(frame, animation)| {
        let events = animation.events().iter();
        events.map(move |it| [frame.into(), number(it.time), it.code.into(), text(&it.text)])
    });
    sheet.list("events", ["frame", "time", "code", "text"], rows);

    // QuakeC counts tags from 1.
    let rows = model.tags().iter().enumerate().map(|(index, tag)| {
        let (parent, is_bone) = (tag.parent.map(|it| it + 1), index < model.bones().len());
        [(index + 1).into(), text(&tag.name), parent.into(), is_bone.into()]
    });
    sheet.list("tags", ["index", "name", "parent", "bone"], rows);
}

pub(super) fn archive(path: &Path) -> Result<Sheet> {
    let mut files = Files::new();
    files.add_archive(path)?;
    let sized: Vec<_> =
        files.archived().map(|name| (name, files.size(name).unwrap_or(0))).collect();
    let mut types = BTreeMap::new();
    let mut total = 0_u64;
    for &(name, size) in &sized {
        let last = name.rsplit_str("/").next().unwrap_or_default();
        let extension = last.rsplit_once_str(".").map_or(&[][..], |(_, extension)| extension);
        let (count, bytes) = types.entry(extension.to_ascii_lowercase()).or_insert((0, 0_u64));
        (*count, *bytes) = (*count + 1, bytes.saturating_add(size));
        total = total.saturating_add(size);
    }

    let mut sheet = Sheet::new("archive");
    sheet.fact("unpacked_bytes", total);
    let rows = types.into_iter().map(|(it, (count, bytes))| [text(it), count.into(), bytes.into()]);
    sheet.list("types", ["extension", "files", "bytes"], rows).show();
    sheet.list("files", ["bytes", "name"], sized.iter().map(|&(it, size)| [size.into(), text(it)]));
    Ok(sheet)
}
