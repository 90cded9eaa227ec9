//! The server's builtins and physics, with their parsers of messages, entity keys and waypoints.

use qs_server::headless::Script;

use crate::fixtures::{self, DIVIDER, parts};
use crate::play::{self, shown};
use crate::{Target, calls};

/// The input is a list of calls, the map's waypoints, and its entity text.
pub const TARGET: Target = Target { run, seeds };

fn run(input: &[u8]) {
    let [list, waypoints, entities] = parts(input);
    let mut files = play::files(calls::program(list, false));
    let entities = if entities.is_empty() { b"{ classname worldspawn }" } else { entities };
    files.add_memory([("data/rooms.way", waypoints.to_vec()), ("maps/rooms.ent", entities.to_vec())]);
    shown(play::steps(play::game(files, "map rooms"), Script::default(), 4));
}

const OPENING: &str = "spawn\nprecache_model\tprogs/probe.mdl\nsetmodel\t$0\tprogs/probe.mdl\n\
    setorigin\t$0\t128 128 40\n";
const ROUTE: &[u8] = b"spawn\nroute_calculate\t$0\t200 128 24\t0\t:think";
const WAYPOINTS: &[u8] = b"2\n64 128 24 8 1\n1 10 0\n192 128 24 8 1\n0 10 2\n";
const MESSAGE: &[u8] = b":StartFrame\nWriteByte\t0\t23\nWriteByte\t0\t2\nWriteCoord\t0\t1\n\
    WriteCoord\t0\t2\nWriteCoord\t0\t3\nWriteByte\t2\t26\nWriteString\t2\thello";
const BLOCKS: &[u8] = b"fopen\tlevel.txt\t2\nfputs\t$0\t{ \"a\" \"}\" }\\n\nfclose\t$0\n\
    fopen\tlevel.txt\t0\nfgets\t$0";

fn seeds() -> Vec<Vec<u8>> {
    let suites = ["console", "delivery", "formats", "levels", "physics", "q3", "spawn"];
    let folders = suites.map(|suite| format!("conformance/{suite}"));
    let folders: Vec<_> = folders.iter().map(|it| &it[..]).chain(["qs-server/tests"]).collect();
    let mut seeds = calls::seeds(&folders, OPENING);
    let entities = fixtures::all(&["conformance/spawn"], "ent");
    seeds.extend(entities.iter().map(|text| [b"", &b""[..], text].join(DIVIDER)));
    seeds.extend([[ROUTE, WAYPOINTS].join(DIVIDER), MESSAGE.into(), BLOCKS.into()]);
    seeds
}

#[test]
fn a_list_of_calls_reaches_the_builtins() {
    let list = b"strcat\tone \t$s0\nsprintf\t%s%g\t$s0\t2\n:StartFrame\nerror\t$s0";
    let game = play::game(play::files(calls::program(list, false)), "map rooms");
    let error = play::steps(game, Script::default(), 4).unwrap_err().to_string();
    assert!(error.contains("one 2") && error.contains("StartFrame"), "{error}");
}
