//! Times servers on the programs of `bench/`, and prints one table.

mod crowd;
mod hosting;
mod meter;
mod netchan;
mod peer;
mod scene;
mod suites;
mod table;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::server::ServerChoice;
use hosting::Hosting;
use peer::Peer;
use scene::Server;
use suites::{Benchmark, Suite};
use table::{Measured, Table};

#[derive(clap::Args)]
pub struct Options {
    /// The suites to run. Without any, all of them.
    suites: Vec<Suite>,
    /// Another server to compare with, as a shell command; repeatable. With @SUITE, the command
    /// is for that suite alone.
    #[arg(long, value_name = "[NAME[@SUITE]=]COMMAND")]
    peer: Vec<Peer>,
    #[command(flatten)]
    server: ServerChoice,
    /// Xonotic's `data` folder, with its compiled programs and the map `aggressor`.
    #[arg(long, value_name = "FOLDER")]
    xonotic: Option<PathBuf>,
    /// Run only the benchmarks whose name holds this text.
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,
    /// How many runs to take the fastest of. A served game has one.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

pub fn run(options: &Options) -> Result<()> {
    let chosen = if options.suites.is_empty() { Suite::value_variants() } else { &options.suites };
    let mut suites = Vec::new();
    for &suite in chosen {
        let mut benchmarks = suite.benchmarks(options.xonotic.as_deref())?;
        benchmarks.retain(|benchmark| benchmark.name.contains(&options.only));
        suites.push((suite, benchmarks));
    }
    ensure!(
        suites.iter().any(|(_, benchmarks)| !benchmarks.is_empty()),
        "no benchmark's name holds `{}`",
        options.only
    );
    let program = options.server.program()?;
    let program = program.to_string_lossy().replace('\'', r"'\''");

    let table = Table::new(peer::names(&options.peer));
    println!("{}", table.head());
    for (suite, benchmarks) in suites {
        let peers: Vec<_> = (table.peers().iter())
            .map(|name| peer::command(&options.peer, name, suite))
            .map(|command| command.map(|command| Server::peer(&program, command)))
            .collect();
        let mut results = Vec::new();
        for benchmark in &benchmarks {
            let own = benchmark.modes.iter().map(|&mode| Some(Server::own(&program, mode)));
            let servers: Vec<_> = own
                .chain(peers.iter().map(|it| it.clone().filter(|_| benchmark.takes_peers)))
                .collect();
            results.push((benchmark, measure(benchmark, &servers, options.runs)?));
        }
        print!("{}", table.rows(&results));
    }
    Ok(())
}

/// The least that each server took in any run.
fn measure(
    benchmark: &Benchmark,
    servers: &[Option<Server>],
    runs: u32,
) -> Result<Vec<Option<Measured>>> {
    let mut results: Vec<Option<Measured>> = vec![None; servers.len()];
    let mut order: Vec<_> =
        (0..).zip(servers).flat_map(|(at, it)| Some((at, it.as_ref()?))).collect();
    let play = |&(column, server): &(usize, &Server)| -> Result<_> {
        let context = || format!("{} on `{}`", benchmark.name, server.command);
        let idle = benchmark.idle.play(server).with_context(context)?.cost;
        let busy = benchmark.busy.play(server).with_context(context)?;
        let work = (benchmark.verify)(&busy).with_context(context)?;
        Ok((column, Measured { busy: busy.cost, idle, work }))
    };
    for _ in 0..if benchmark.busy.hosting.is_some() { 1 } else { runs } {
        let run: Vec<_> = match benchmark.busy.hosting {
            Some(Hosting::Match { .. }) => std::thread::scope(|scope| {
                let threads = Vec::from_iter(order.iter().map(|it| scope.spawn(|| play(it))));
                threads.into_iter().map(|it| it.join().expect("it has said why")).collect()
            }),
            _ => order.iter().map(play).collect(),
        };
        for result in run {
            let (column, new) = result?;
            let least = results[column].get_or_insert(new.clone());
            (least.busy, least.idle) = (least.busy.min(new.busy), least.idle.min(new.idle));
        }
        // No server always gets the caches that another has warmed.
        order.reverse();
    }
    Ok(results)
}
