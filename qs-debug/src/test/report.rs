//! How a test went, as text, JSON and JUnit's XML.

use std::fmt::{self, Display, Formatter};

use qs_server::printable;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;

/// How one test went.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The test's name.
    pub file: String,
    /// The game's seed.
    pub seed: u64,
    /// How far the game came.
    pub seconds: f64,
    /// How many times an expectation was met.
    pub expectations: u64,
    /// Why it failed, if it did.
    pub failure: Option<Failure>,
    /// The end of the game's console text and warnings.
    pub output: String,
    /// If it failed, the game's recording up to there.
    #[serde(skip)]
    pub recording: Vec<u8>,
}

/// Why a test failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// The test's line. `None` if the game or a client failed.
    pub line: Option<usize>,
    /// What went wrong.
    pub message: String,
    /// The parts of the expectation, each with its value.
    pub values: Vec<(String, String)>,
}

impl Display for Outcome {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { file, seed, seconds, expectations, .. } = self;
        let Some(Failure { line, message, values }) = &self.failure else {
            let plural = if *expectations == 1 { "" } else { "s" };
            return writeln!(
                f,
                "{}: ok, {expectations} expectation{plural} in {seconds:.3} s",
                printable(file)
            );
        };
        let line = line.map(|it| format!(":{it}")).unwrap_or_default();
        let mut text = format!("{file}{line}: FAILED at {seconds:.3} s, seed {seed}: {message}\n");
        text.extend(values.iter().map(|(part, value)| format!("  {part} = {value}\n")));
        text.lines().try_for_each(|line| writeln!(f, "{}", printable(line)))
    }
}

/// JUnit's XML, with a case for each outcome.
pub fn junit(outcomes: &[Outcome]) -> String {
    let case = |outcome: &Outcome| {
        let mut status = TestCaseStatus::success();
        if let Some(failure) = &outcome.failure {
            let kind = if failure.line.is_some() {
                NonSuccessKind::Failure
            } else {
                NonSuccessKind::Error
            };
            status = TestCaseStatus::non_success(kind);
            status.set_message(failure.message.lines().next().unwrap_or_default());
            status.set_description(outcome.to_string());
        }
        let mut case = TestCase::new(outcome.file.as_str(), status);
        case.set_classname("qs").set_assertions(outcome.expectations as usize);
        case.set_system_out(outcome.output.as_str());
        case
    };
    let (mut report, mut suite) = (Report::new("qs"), TestSuite::new("qs"));
    suite.add_test_cases(outcomes.iter().map(case));
    // Nothing can fail in writing to memory.
    report.add_test_suite(suite).to_string().unwrap_or_default()
}
