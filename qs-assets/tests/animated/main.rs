//! Animated models of each format, written by the tests.

mod companions;
mod damage;
mod formats;
mod md5;
mod write;

use std::sync::Arc;

use qs_assets::{AnimatedModel, Files, ModelFile};

/// Loads the first of some files.
fn try_load(all: &[(&str, Vec<u8>)]) -> Result<Arc<AnimatedModel>, String> {
    let mut files = Files::new();
    files.add_memory(all.iter().cloned());
    match ModelFile::load(&files, all[0].0).map_err(|error| error.to_string())? {
        ModelFile::Animated(model) => Ok(model),
        _ => Err("not animated".into()),
    }
}

fn load(bytes: Vec<u8>) -> Arc<AnimatedModel> {
    try_load(&[("a", bytes)]).unwrap()
}

/// Each animation's name, length in poses and seconds, and events.
fn outline(model: &AnimatedModel) -> Vec<String> {
    let line = |a: &qs_assets::Animation| {
        let events = a.events().iter().map(|e| format!(", {} {} at {}", e.code, e.text, e.time));
        let (loops, events) = (if a.loops() { " loops" } else { "" }, events.collect::<String>());
        format!("{} {} {}s{loops}{events}", a.name(), a.pose_count(), a.duration())
    };
    model.animations().iter().map(line).collect()
}
