//! The servers that qs is compared with.

use std::str::FromStr;

use clap::ValueEnum;

use super::suites::Suite;

/// One `--peer`.
#[derive(Clone)]
pub struct Peer {
    name: String,
    /// The only suite that the command is for.
    suite: Option<Suite>,
    command: String,
}

impl FromStr for Peer {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = text.split_once('=').filter(|(label, _)| !label.contains([' ', '/']));
        let (label, command) = named.unwrap_or(("Peer", text));
        let (name, suite) = match label.split_once('@') {
            Some((name, suite)) => (name, Some(Suite::from_str(suite, true)?)),
            None => (label, None),
        };
        if name.is_empty() || command.trim().is_empty() {
            return Err("a peer needs a name and a command".into());
        } else if suite == Some(Suite::Csqc) {
            return Err("that suite takes no peer".into());
        }
        // With no name, each command is a peer of its own.
        let name = if named.is_some() { name } else { command };
        Ok(Self { name: name.into(), suite, command: command.into() })
    }
}

/// Each name once, in the order given.
pub fn names(peers: &[Peer]) -> Vec<String> {
    let is_first = |at: usize| peers[..at].iter().all(|earlier| earlier.name != peers[at].name);
    (0..peers.len()).filter(|&at| is_first(at)).map(|at| peers[at].name.clone()).collect()
}

/// The command with which a peer takes part in a suite, if it does.
pub fn command<'a>(peers: &'a [Peer], name: &str, suite: Suite) -> Option<&'a str> {
    let given_for = |suite| peers.iter().rfind(|peer| peer.name == name && peer.suite == suite);
    let general = given_for(None).filter(|_| suite.takes_any_peer());
    given_for(Some(suite)).or(general).map(|peer| peer.command.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_for_one_suite_replaces_the_general_one_there() {
        let given = ["A@nexuiz=env B=c a", "A=a", "env D=e f", "G@vm=g"];
        let peers = given.map(|text| text.parse::<Peer>().unwrap());
        assert_eq!(names(&peers), ["A", "env D=e f", "G"]);
        let commands = |suite| ["A", "env D=e f", "G"].map(|name| command(&peers, name, suite));
        assert_eq!(commands(Suite::Vm), [Some("a"), Some("env D=e f"), Some("g")]);
        assert_eq!(commands(Suite::Nexuiz), [Some("env B=c a"), Some("env D=e f"), None]);
        assert_eq!(commands(Suite::Scaling), [None; 3]);
        for bad in ["A=", "=a", "A@nothing=a", "A@csqc=a"] {
            assert!(bad.parse::<Peer>().is_err(), "{bad}");
        }
    }
}
