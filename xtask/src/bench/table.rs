//! The table of results, in Markdown.

use std::time::Duration;

use super::scene::{Cost, Mode};
use super::suites::{Benchmark, Figure};

/// A shorter time is lost in the noise of starting up.
const RESOLUTION: Duration = Duration::from_millis(1);

/// What one server took for one benchmark.
#[derive(Clone)]
pub struct Measured {
    pub busy: Cost,
    pub idle: Cost,
    /// What the server reported that it did.
    pub work: String,
}

/// A benchmark with a result for each of its modes, and then for each peer that took part.
pub type Results<'a> = (&'a Benchmark, Vec<Option<Measured>>);

impl Figure {
    fn of(self, measured: &Measured) -> f64 {
        let net = measured.busy.cpu.saturating_sub(measured.idle.cpu).max(RESOLUTION).as_secs_f64();
        match self {
            Self::Time => net,
            Self::Frame(frames) => net * 1e6 / f64::from(frames),
            Self::GameSecond(seconds) | Self::ClientSecond(seconds) => {
                net * 1e3 / f64::from(seconds)
            }
            Self::Loading => measured.idle.cpu.as_secs_f64(),
            Self::Total | Self::PerCore => measured.busy.cpu.as_secs_f64(),
            Self::SlowFrame => measured.busy.frames[0].as_secs_f64() * 1e3,
            Self::LongestFrame => measured.busy.frames[1].as_secs_f64() * 1e3,
            Self::Gap => measured.busy.gap.as_secs_f64() * 1e3,
            Self::Memory => measured.busy.peak_bytes as f64 / f64::from(1 << 20),
        }
    }

    fn show(self, value: f64) -> String {
        match self {
            Self::Time | Self::Loading | Self::Total => format!("{value:.3} s"),
            Self::Frame(_) => format!("{value:.0} µs"),
            Self::GameSecond(_) | Self::ClientSecond(_) => format!("{value:.1} ms"),
            Self::SlowFrame | Self::LongestFrame | Self::Gap => format!("{value:.1} ms"),
            Self::PerCore => format!("{:.0}", 1.0 / value),
            Self::Memory => format!("{value:.0} MB"),
        }
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::Time => "",
            Self::Frame(_) => ", a frame",
            Self::GameSecond(_) => ", a game second",
            Self::ClientSecond(_) => ", a second of each",
            Self::Loading => ", loading",
            Self::Memory => ", peak memory",
            Self::Total => ", with loading",
            Self::SlowFrame => ", a frame's 99th percentile",
            Self::LongestFrame => ", the longest frame",
            Self::Gap => ", the longest gap",
            Self::PerCore => ", servers that a core holds",
        }
    }
}

impl Mode {
    fn suffix(self) -> &'static str {
        match self {
            Self::Run | Self::Client => "",
            Self::Interpreter => " `--no-jit`",
            Self::Serve => " `serve`",
        }
    }
}

pub struct Table {
    peers: Vec<String>,
}

impl Table {
    pub fn new(peers: Vec<String>) -> Self {
        Self { peers }
    }

    pub fn peers(&self) -> &[String] {
        &self.peers
    }

    pub fn head(&self) -> String {
        let peers: String = self
            .peers
            .iter()
            .map(|name| format!(" {} | Ratio |", name.replace('|', r"\|")))
            .collect();
        let rules = " ---: |".repeat(1 + 2 * self.peers.len());
        format!("| Benchmark | qs |{peers} Notes |\n| --- |{rules} --- |")
    }

    /// One suite's rows, with those of the same mode and figure together.
    pub fn rows(&self, results: &[Results<'_>]) -> String {
        let mut kinds = Vec::new();
        for (benchmark, _) in results {
            for &mode in benchmark.modes {
                for kind in benchmark.figures.iter().map(|&figure| (mode, figure)) {
                    kinds.extend((!kinds.contains(&kind)).then_some(kind));
                }
            }
        }
        kinds.into_iter().map(|(mode, figure)| self.section(results, mode, figure)).collect()
    }

    fn section(&self, results: &[Results<'_>], mode: Mode, figure: Figure) -> String {
        let own = |(benchmark, measured): &Results<'_>| {
            let at = benchmark.modes.iter().position(|&it| it == mode)?;
            measured[at].clone().filter(|_| benchmark.figures.contains(&figure))
        };
        let suffix = [mode.suffix(), figure.suffix()].concat();
        let (mut text, mut averaged) = (String::new(), None);
        let mut ratios = vec![Vec::new(); self.peers.len()];
        for (result, measured) in results.iter().filter_map(|it| Some((it, own(it)?))) {
            let (benchmark, value) = (result.0, figure.of(&measured));
            text += &format!("| {}{suffix} | {} |", benchmark.name, figure.show(value));
            for (peer, ratios) in result.1[benchmark.modes.len()..].iter().zip(&mut ratios) {
                let theirs = peer.as_ref().map(|peer| figure.of(peer));
                let cells = theirs.map(|it| format!(" {} | {:.2} |", figure.show(it), it / value));
                text += cells.as_deref().unwrap_or(" | |");
                ratios.extend(benchmark.mean.and(theirs).map(|theirs| theirs / value));
            }
            let base = results.iter().find(|it| Some(&it.0.name) == benchmark.base.as_ref());
            text += &match base.and_then(own) {
                Some(base) => format!(" {:.1} times the first |\n", value / figure.of(&base)),
                None if figure == benchmark.figures[0] => format!(" {} |\n", measured.work),
                None => " |\n".into(),
            };
            averaged = averaged.or(benchmark.mean);
        }
        if let Some(name) = averaged.filter(|_| ratios.iter().any(|it| it.len() > 1)) {
            let cells = ratios.iter().map(|ratios| match ratios.len() as f64 {
                0.0 => " | |".into(),
                count => {
                    format!(" | **{:.2}** |", ratios.iter().product::<f64>().powf(1.0 / count))
                }
            });
            text += &format!(
                "| **{name}{suffix}: geometric mean** | |{} |\n",
                String::from_iter(cells)
            );
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::scene::Scene;

    #[test]
    fn a_ratio_is_the_peers_net_time_over_ours() {
        let took = |milliseconds: u64| {
            let cost = |it| Cost { cpu: Duration::from_millis(it), ..Cost::default() };
            Some(Measured { busy: cost(milliseconds + 50), idle: cost(50), work: "done".into() })
        };
        let benchmark = |name: &str, base: Option<&str>| Benchmark {
            modes: &[Mode::Run, Mode::Interpreter],
            mean: Some("all"),
            base: base.map(String::from),
            ..Benchmark::new(name.into(), Scene::default(), Scene::default(), |_| Ok("".into()))
        };
        let (a, b) = (benchmark("a", None), benchmark("b", Some("a")));
        let results = [
            (&a, vec![took(100), took(200), None, took(200)]),
            (&b, vec![took(300), took(300), None, took(2400)]),
        ];
        let table = Table::new(vec!["X".into(), "Y".into()]);
        insta::assert_snapshot!(table.head() + "\n" + &table.rows(&results), @r"
        | Benchmark | qs | X | Ratio | Y | Ratio | Notes |
        | --- | ---: | ---: | ---: | ---: | ---: | --- |
        | a | 0.100 s | | | 0.200 s | 2.00 | done |
        | b | 0.300 s | | | 2.400 s | 8.00 | 3.0 times the first |
        | **all: geometric mean** | | | | | **4.00** | |
        | a `--no-jit` | 0.200 s | | | 0.200 s | 1.00 | done |
        | b `--no-jit` | 0.300 s | | | 2.400 s | 8.00 | 1.5 times the first |
        | **all `--no-jit`: geometric mean** | | | | | **2.83** | |
        ");
    }
}
