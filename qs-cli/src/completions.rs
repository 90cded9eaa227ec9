//! `qs-cli completions`.

use anyhow::Result;
use clap_complete::Shell;

pub const HELP: &str = "\
Examples:
  qs-cli completions bash > ~/.local/share/bash-completion/completions/qs-cli
  qs-cli completions zsh > \"${fpath[1]}/_qs-cli\"
  qs-cli completions fish > ~/.config/fish/completions/qs-cli.fish";

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write for
    shell: Shell,
}

pub fn completions(args: &Args, mut command: clap::Command) -> Result<()> {
    // The generator panics if it cannot write.
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(args.shell, &mut command, name, &mut script);
    crate::report::write(|out| out.write_all(&script))
}
