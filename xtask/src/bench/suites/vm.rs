//! The programs of `bench/vm`, each of which prints a checksum.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use super::{Benchmark, Mode, Outcome, Scene, number_after};

pub fn benchmarks() -> Result<Vec<Benchmark>> {
    let files = Shell::new()?.read_dir(crate::root().join("bench/vm"))?;
    let is_result = |file: &PathBuf| file.extension().is_some_and(|it| it == "expected");
    files.into_iter().filter(is_result).map(benchmark).collect()
}

fn benchmark(result: PathBuf) -> Result<Benchmark> {
    let shell = Shell::new()?;
    let expected: f64 =
        shell.read_file(&result)?.trim().parse().with_context(|| format!("{result:?}"))?;
    let tolerance = number_after("// tolerance:", &shell.read_file(result.with_extension("qc"))?);
    let tolerance = tolerance.unwrap_or(0.0);
    let verify = move |run: &Outcome| {
        let checksum = number_after("checksum", &run.output)?;
        let is_right = (checksum - expected).abs() <= tolerance * expected;
        ensure!(is_right, "the checksum is {checksum}, not {expected}");
        Ok(format!("checksum {checksum}"))
    };
    let name = format!("vm {}", result.file_stem().unwrap_or_default().display());
    let [busy, idle] = [result.with_extension("dat"), result.with_file_name("empty.dat")]
        .map(|program| Scene::of(program, "rooms"));
    Ok(Benchmark {
        modes: &[Mode::Run, Mode::Interpreter],
        mean: Some("vm"),
        ..Benchmark::new(name, busy, idle, verify)
    })
}

#[cfg(test)]
mod tests {
    use super::super::printing;
    use super::*;

    #[test]
    fn a_checksum_must_be_right_to_within_its_tolerance() -> Result<()> {
        for (name, accepts_one_more) in [("maths", true), ("search", false)] {
            let result = crate::root().join(format!("bench/vm/{name}.expected"));
            let right: u32 = std::fs::read_to_string(&result)?.trim().parse()?;
            let verify = benchmark(result)?.verify;
            let accepts = |sum: u32| verify(&printing(&format!("checksum {sum}\n"))).is_ok();
            assert_eq!([right, right + 1, right * 2].map(accepts), [true, accepts_one_more, false]);
            assert!(verify(&printing("SV_Error")).is_err());
        }
        Ok(())
    }
}
