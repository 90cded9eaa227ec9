//! `qs-cli completions`.

use anyhow::Result;
use clap_complete::Shell;

use crate::output::report;

pub(crate) const HELP: &str = "\
Examples:
  qs-cli completions bash > ~/.local/share/bash-completion/completions/qs-cli
  qs-cli completions zsh > \"${fpath[1]}/_qs-cli\"
  qs-cli completions fish > ~/.config/fish/completions/qs-cli.fish";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell to write for
    shell: Shell,
}

pub(crate) fn completions(args: &Args, mut command: clap::Command) -> Result<()> {
    // The generator panics if it cannot write.
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(args.shell, &mut command, name, &mut script);
    report::write(|out| out.write_all(&script))
}
