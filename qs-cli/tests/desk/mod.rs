//! The real program, run in a folder of its own.

#![allow(dead_code, unreachable_pub, reason = "each test file uses a part")]

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A folder to run commands in.
pub struct Desk(pub TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_qs-cli"));
        self.prepare(command.args(args.split_whitespace()));
        command
    }

    /// Has a command run here, with `home` as the user's folders.
    pub fn prepare(&self, command: &mut Command) {
        let home = ["HOME", "XDG_DATA_HOME"].map(|name| (name, self.0.path().join("home")));
        command.current_dir(&self.0).envs(home).env_remove("FTEHOME");
    }

    /// The exit status, stdout and stderr.
    pub fn run(&self, args: &str) -> (i32, String, String) {
        let output = self.command(args).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        (output.status.code().unwrap(), out, err)
    }

    #[track_caller]
    pub fn text(&self, args: &str) -> String {
        let (status, out, err) = self.run(args);
        assert_eq!(status, 0, "{err}");
        out
    }

    #[track_caller]
    pub fn json(&self, args: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{args} --json"))).unwrap()
    }

    pub fn json_of_failure(&self, args: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{args} --json")).1).unwrap()
    }

    pub fn failure(&self, args: &str) -> String {
        let (status, _, err) = self.run(args);
        format!("{status} {}", err.lines().next().unwrap())
    }

    pub fn write(&self, name: &str, bytes: &[u8]) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// Makes `base/id1` a game of the demo's maps and this program of `qs-server`.
    pub fn install(&self, program: &str) {
        let read =
            |name| fs::read(format!("{}/../qs-server/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        self.write("base/id1/progs.dat", &read(program));
        self.write("base/id1/maps/atrium.bsp", &read("demo/maps/atrium.bsp"));
        self.write("base/id1/maps/vault.bsp", &read("demo/maps/vault.bsp"));
    }
}
