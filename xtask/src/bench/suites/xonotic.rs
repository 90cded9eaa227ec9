//! A Xonotic deathmatch of bots, from a folder that the user has.

use std::path::Path;

use anyhow::{Context, Result};

use super::nexuiz::{BOTS, SECONDS, verify};
use super::{Benchmark, Figure, Scene};

pub fn benchmarks(folder: Option<&Path>) -> Result<Vec<Benchmark>> {
    let Some(folder) = folder else {
        eprintln!("leaving out the Xonotic match: give its folder with --xonotic");
        return Ok(Vec::new());
    };
    let folder = folder.canonicalize().with_context(|| folder.display().to_string())?;
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&folder).follow_links(true) {
        let path = entry?.into_path();
        let name = path.strip_prefix(&folder)?.to_string_lossy().into_owned();
        files.extend(path.is_file().then_some((path, name)));
    }
    let scene = |bots: usize, quit_after: u32| Scene {
        map: "aggressor",
        files: files.clone(),
        switch: Some("-xonotic"),
        before: format!(
            "{}set bot_number {bots}; set timelimit_override {}\n",
            include_str!("../../../../bench/xonotic/match.cfg"),
            f64::from(SECONDS) / 60.0
        ),
        after: format!("defer {quit_after} quit\n"),
        is_darkplaces: true,
        ..Scene::default()
    };
    Ok(vec![Benchmark {
        figures: vec![Figure::Total, Figure::Loading, Figure::Memory],
        ..Benchmark::new("xonotic".into(), scene(BOTS, 2 * SECONDS), scene(0, 1), verify)
    }])
}
