//! Prints a program's listing, and on stderr its counts, its defects and its load time.
//!
//! ```sh
//! cargo run --release -p quakec-vm --example disassemble -- progs.dat
//! ```

use std::error::Error;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use quakec_vm::{Builtins, Config, Progs, Vm};

fn main() -> ExitCode {
    let Some(path) = std::env::args_os().nth(1) else {
        eprintln!("usage: disassemble PROGS.DAT");
        return ExitCode::from(2);
    };
    match disassemble(path.as_ref()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{}: {error}", path.display());
            ExitCode::FAILURE
        }
    }
}

fn disassemble(path: &Path) -> Result<(), Box<dyn Error>> {
    let file = std::fs::read(path)?;
    let lines = std::fs::read(path.with_extension("lno")).unwrap_or_default();
    let start = Instant::now();
    let progs = Progs::parse(&file)?.with_line_numbers(&lines);
    let vm = Vm::<()>::new(progs, Builtins::new(), &Config::default())?;
    let load_time = start.elapsed();

    let progs = vm.progs();
    eprintln!(
        "version {}, CRC {}: {} statements, {} functions, {} named globals, {} fields",
        progs.version(),
        progs.crc(),
        progs.statement_count(),
        progs.functions().len(),
        progs.globals().len(),
        progs.fields().len(),
    );
    let defects = progs.defects().inspect(|defect| eprintln!("{defect}")).count();
    eprintln!("{defects} defects; ready to run in {load_time:.1?}");

    let mut out = BufWriter::new(std::io::stdout().lock());
    write!(out, "{}", progs.disassemble())?;
    Ok(out.flush()?)
}
