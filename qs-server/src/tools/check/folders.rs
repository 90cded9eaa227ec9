//! What is wrong with the game's folders themselves, and what is linked into them from outside.

use qs_assets::{Cause, Error, Files};

use super::{FindingKind, Findings, Severity};

pub(super) fn read(files: &Files, findings: &mut Findings) {
    for error in files.passed_over() {
        // Packages link to others that are optional. Whatever needs the file has its own finding.
        let is_link = matches!(error.cause(), Cause::DanglingLink { .. });
        bad_file(findings, if is_link { Severity::Warning } else { Severity::Error }, error);
    }
    for link in files.links_out() {
        match link {
            Ok(link) => {
                let (path, target) = (link.path.display().to_string(), link.target.display());
                let message = format!("{path} is a link out of the game's folders, to {target}");
                findings.add(Severity::Warning, FindingKind::OutsideLink, &path, message);
            }
            Err(error) => bad_file(findings, Severity::Warning, &error),
        }
    }
}

fn bad_file(findings: &mut Findings, severity: Severity, error: &Error) {
    findings.add(severity, FindingKind::BadFile, error.file(), error);
}
