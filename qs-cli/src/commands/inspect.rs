//! `qs-cli inspect`.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueHint;
use qs_server::tools::Inspection;

use crate::args::{QuakeArgs, game};
use crate::output::report;
use crate::output::streams::remark;

pub(crate) const HELP: &str = "\
Quake's arguments:
  -basedir DIR       Take FILE from the games in this folder, and their archives
  -game DIR          A game folder to search before the base game; repeatable

Examples:
  qs-cli inspect mymod/progs.dat --list builtins
      Sum up a program, and list its builtins.
  qs-cli inspect mymod/progs.dat --function door_touch
      Disassemble one function.
  qs-cli inspect -basedir ~/quake maps/e1m1.bsp --list entities
      List the entities of a map that is in a pak.
  qs-cli inspect id1/pak0.pak --json | jq -r '.files[].name'
      List an archive.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file on disk; or with -basedir, -game or --demo, its name in the game
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,

    /// Show these lists, which the summary names, or `all`
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    list: Vec<String>,

    /// Disassemble the whole program
    #[arg(long, conflicts_with = "function")]
    disassemble: bool,

    /// Disassemble these functions
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    function: Vec<String>,

    /// Write the summary and every list as JSON
    #[arg(long)]
    json: bool,

    /// Take FILE from the built-in demo
    #[arg(long)]
    demo: bool,
}

pub(crate) fn inspect(args: &Args, quake: &QuakeArgs) -> Result<()> {
    let mut inspection = if args.demo || quake.names_folder() {
        let files = game::named_files(quake, args.demo)?;
        files.passed_over().for_each(|error| remark(format_args!("warning: passed over {error}")));
        Inspection::of_game_file(&files, args.file.as_os_str().as_encoded_bytes())?
    } else {
        Inspection::of_path(&args.file)?
    };
    if !args.list.is_empty() {
        inspection.show(&Vec::from_iter(args.list.iter().map(String::as_str)))?;
    }
    if args.disassemble || !args.function.is_empty() {
        inspection.disassemble(&Vec::from_iter(args.function.iter().map(String::as_str)))?;
    }
    report::print(args.json, &inspection, &inspection)
}
