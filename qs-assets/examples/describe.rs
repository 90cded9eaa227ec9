//! Describes each map of a game: `describe BASEDIR [GAME...]`.

use qs_assets::{Files, MapLoader};

fn main() -> std::process::ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some((base, games)) = arguments.split_first() else {
        eprintln!("usage: describe BASEDIR [GAME...]");
        return 2.into();
    };
    let files = Files::open(base, games).inspect_err(|error| eprintln!("{error}"));
    let Ok(files) = files else { return 1.into() };
    for file in files.list("maps/*.bsp") {
        println!("{}", describe(&files, &file).unwrap_or_else(|error| error.to_string()));
    }
    0.into()
}

fn describe(files: &Files, file: &[u8]) -> qs_assets::Result<String> {
    let map = MapLoader::new(files).load(file)?;
    let entities = map.entities().collect::<Result<Vec<_>, _>>()?.len();
    let (models, size) = (map.models().len(), map.world().bounds().size());
    Ok(format!("{}: {}, {entities} entities, {models} models, {size}", map.file(), map.format()))
}
