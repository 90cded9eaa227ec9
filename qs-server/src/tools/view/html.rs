//! Joins the page's files and a timeline into one file.
//!
//! The timeline goes in compressed and as Base64, so none of a game's text is ever markup.

use std::io::{self, BufWriter};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::Timeline;

const PAGE: &str = include_str!("../../../page/src/index.html");
const STYLE: &str = include_str!("../../../page/src/style.css");
/// Each after those that it imports. They become one module, so an import must be one line.
const MODULES: [&str; 11] = [
    include_str!("../../../page/src/dom.js"),
    include_str!("../../../page/src/game.js"),
    include_str!("../../../page/src/floors.js"),
    include_str!("../../../page/src/labels.js"),
    include_str!("../../../page/src/map.js"),
    include_str!("../../../page/src/traffic.js"),
    include_str!("../../../page/src/chart.js"),
    include_str!("../../../page/src/panel.js"),
    include_str!("../../../page/src/address.js"),
    include_str!("../../../page/src/keys.js"),
    include_str!("../../../page/src/main.js"),
];

pub(super) fn page(timeline: &Timeline) -> String {
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
    let data = compress(timeline).expect("a timeline has no map to refuse, and memory takes all");
    PAGE.replacen("/* style */", STYLE, 1).replacen("/* script */", &script, 1).replacen(
        "/* timeline */",
        &STANDARD.encode(data),
        1,
    )
}

fn compress(timeline: &Timeline) -> io::Result<Vec<u8>> {
    let mut out = BufWriter::new(GzEncoder::new(Vec::new(), Compression::default()));
    serde_json::to_writer(&mut out, timeline)?;
    out.into_inner()?.finish()
}
