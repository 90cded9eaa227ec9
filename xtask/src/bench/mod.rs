//! Times servers on the programs of `bench/`, and prints one table.

mod scene;
mod suites;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use suites::{Benchmark, Suite};

/// A shorter time is lost in the noise of starting up.
const RESOLUTION: Duration = Duration::from_millis(1);

#[derive(clap::Args)]
pub struct Options {
    /// The suites to run. Without any, all of them.
    suites: Vec<Suite>,
    /// Another server to compare with, as a shell command.
    #[arg(long, value_name = "COMMAND")]
    peer: Option<String>,
    /// Measure this command in place of a fresh release build.
    #[arg(long, value_name = "COMMAND")]
    server: Option<String>,
    /// Run only the benchmarks whose name holds this text.
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    only: String,
    /// How many runs to take the fastest of.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

pub fn run(options: &Options) -> Result<()> {
    let chosen = if options.suites.is_empty() { Suite::value_variants() } else { &options.suites };
    let mut suites = Vec::new();
    for suite in chosen {
        let mut benchmarks = suite.benchmarks()?;
        benchmarks.retain(|benchmark| benchmark.name.contains(&options.only));
        suites.push((benchmarks, options.peer.as_deref().filter(|_| suite.takes_a_peer())));
    }
    ensure!(
        suites.iter().any(|suite| !suite.0.is_empty()),
        "no benchmark's name holds `{}`",
        options.only
    );
    let server = options.server.clone().map_or_else(build_server, Ok)?;

    println!("| Benchmark | qs | Peer | Ratio | Work |\n| --- | ---: | ---: | ---: | --- |");
    for (benchmarks, peer) in suites {
        let servers: Vec<_> = [server.as_str()].into_iter().chain(peer).collect();
        let mut ratios = Vec::new();
        for benchmark in benchmarks {
            let (times, work) = measure(&benchmark, &servers, options.runs)?;
            let ratio = times.get(1).map(|peer| peer.div_duration_f64(times[0]));
            println!(
                "| {} | {} | {} | {} | {work} |",
                benchmark.name,
                benchmark.show(times[0]),
                times.get(1).map(|&time| benchmark.show(time)).unwrap_or_default(),
                ratio.map(|ratio| format!("{ratio:.2}")).unwrap_or_default(),
            );
            ratios.extend(ratio);
        }
        if ratios.len() > 1 {
            let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
            println!("| geometric mean | | | {mean:.2} | |");
        }
    }
    Ok(())
}

/// Builds `qs-cli`, and gives the shell command that runs it.
fn build_server() -> Result<String> {
    let shell = Shell::new()?;
    shell.change_dir(crate::root());
    let cargo = env!("CARGO");
    let build =
        cmd!(shell, "{cargo} build --release -p qs-cli --message-format=json-render-diagnostics");
    let messages = build.read()?;
    let program = messages.lines().find_map(|line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        Some(message["executable"].as_str()?.replace('\'', r"'\''"))
    });
    Ok(format!("'{}' run", program.context("cargo built no program")?))
}

/// Each server's net time, and what the first one reported of its work.
fn measure(benchmark: &Benchmark, servers: &[&str], runs: u32) -> Result<(Vec<Duration>, String)> {
    let mut fastest = vec![(Duration::MAX, Duration::MAX); servers.len()];
    let mut work = String::new();
    let mut order: Vec<_> = servers.iter().enumerate().collect();
    for _ in 0..runs {
        for &(column, server) in &order {
            let context = || format!("{} on `{server}`", benchmark.name);
            let (idle, _) = benchmark.idle.play(server).with_context(context)?;
            let (busy, output) = benchmark.busy.play(server).with_context(context)?;
            let report = (benchmark.verify)(&output).with_context(context)?;
            fastest[column] = (fastest[column].0.min(busy), fastest[column].1.min(idle));
            if column == 0 {
                work = report;
            }
        }
        // Neither server always gets the caches that the other has warmed.
        order.reverse();
    }
    let net = fastest.into_iter().map(|(busy, idle)| busy.saturating_sub(idle).max(RESOLUTION));
    Ok((net.collect(), work))
}
