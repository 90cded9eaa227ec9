//! A game on disk, with the links and the broken files that operators leave there.

use std::path::{Path, PathBuf};

use insta::assert_snapshot;
use qs_runner::{Input, VirtualClock};
use qs_server::tools::Check;
use qs_server::{Files, Game};

use crate::scene::{Scene, files};

/// A base folder whose game is `game`.
pub struct Site(tempfile::TempDir);

impl Site {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A path whose folder exists.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().canonicalize().unwrap().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    pub fn link(&self, name: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    /// The game, with a program of `tests/programs` and the map `rooms`.
    pub fn files(&self, program: &str) -> Files {
        for name in ["progs.dat", "maps/rooms.bsp"] {
            self.put(&format!("game/{name}"), files(program).read(name).unwrap());
        }
        let mut files = Files::new();
        files.add_folder(self.path("game")).unwrap();
        files
    }

    fn shown(&self, text: impl ToString) -> String {
        text.to_string().replace(self.path("").to_str().unwrap(), "")
    }

    /// The error that stops the game at its start or in its first step.
    fn stop(&self, console: &str) -> Option<String> {
        let mut game = Game::new(self.files("console"));
        game.queue(console);
        let error = game.boot(0).map_or_else(Some, |options| {
            let mut clock = VirtualClock::new(game, options.unwrap(), 0);
            clock.step();
            clock.finish().1
        });
        error.map(|error| self.shown(error))
    }
}

#[test]
fn a_start_up_config_that_cannot_be_read_stops_the_start() {
    let faults: [fn(&Site); 5] = [
        |site| site.link("game/server.cfg", "nowhere"),
        |site| site.link("game/server.cfg", "/dev/zero"),
        |site| _ = site.put("game/server.cfg", vec![b' '; 9 << 20]),
        |site| _ = site.path("game/server.cfg/inside"),
        |site| {
            site.put("game/server.cfg", "map rooms\nexec private/passwords");
            site.link("game/private", "unmounted");
        },
    ];
    let errors = faults.map(|make| {
        let site = Site::new();
        make(&site);
        site.stop("map rooms").unwrap()
    });
    assert_snapshot!(errors.join("\n"), @"
    cannot start without server.cfg: game/server.cfg: a link to nowhere, which does not exist
    cannot start without server.cfg: game/server.cfg: not a plain file
    cannot start without server.cfg: the file is larger than 8388608 bytes
    cannot start without server.cfg: game/server.cfg: it is a folder
    cannot start without private/passwords: game/private: a link to unmounted, which does not exist
    ");
}

#[test]
fn exec_on_the_command_line_stops_the_start_wherever_it_stands_and_later_only_warns() {
    let site = Site::new();
    site.link("game/own.cfg", "/dev/zero");
    for console in [
        "exec own; map rooms",
        "map rooms; exec own",
        "exec /etc/own.cfg; map rooms",
        "exec ../own.cfg",
    ] {
        assert!(site.stop(console).unwrap().starts_with("cannot start without "), "{console}");
    }
    assert_eq!(site.stop("exec absent.cfg; map rooms"), None);
    let mut scene = Scene::boot(site.files("console"), "map rooms", 0);
    scene.step([]);
    let text = scene.step([Input::Console("exec own; echo on".into())]);
    assert_eq!(site.shown(text), "warning: exec: own: game/own.cfg: not a plain file\non\n");
}

#[test]
fn what_is_passed_over_or_cut_short_is_a_warning_and_a_finding() {
    let site = Site::new();
    site.put("game/unfinished.pk3", "");
    site.link("game/server.cfg", site.put("elsewhere/server.cfg", "set rounds 4"));
    site.link("game/sound/gone.wav", "nowhere");
    let entities = "\u{feff}{\r\nclassname worldspawn\r\n".encode_utf16();
    site.put("game/maps/rooms.ent", Vec::from_iter(entities.flat_map(u16::to_le_bytes)));
    assert_snapshot!(site.shown(Scene::boot(site.files("console"), "map rooms", 0).step([])), @"
    warning: passed over game/unfinished.pk3: the archive is empty
    execing server.cfg
    spawned rooms, skill 0, rounds 4
    warning: maps/rooms.ent: line 1: the text ends before this entity's closing `}`
    ");
    let findings = Check::new(site.files("console")).run().findings;
    let lines =
        findings.iter().map(|it| format!("{:?} {}: {}", it.severity, it.kind.name(), it.message));
    assert_snapshot!(site.shown(Vec::from_iter(lines).join("\n")), @"
    Error bad-file: game/unfinished.pk3: the archive is empty
    Warning bad-file: game/sound/gone.wav: a link to nowhere, which does not exist
    Warning server-warning: maps/rooms.ent: line 1: the text ends before this entity's closing `}`
    Warning outside-link: game/server.cfg is a link out of the game's folders, to elsewhere/server.cfg
    ");
}

#[test]
fn fs_restart_finds_the_archives_that_have_come_and_gone() {
    let (site, pak) = (Site::new(), crate::inspecting::pak);
    let old = site.put("game/pak0.pak", pak(&[("old.txt", "")]));
    let mut files = site.files("hooked");
    files.add_memory([("own.txt", Vec::new())]);
    let mut scene = Scene::boot(files, "map rooms", 0);
    scene.step([]);
    site.put("game/new.pak", pak(&[("new.txt", ""), ("own.txt", "")]));
    std::fs::remove_file(old).unwrap();
    let text =
        "dir *.txt; fs_restart; path; dir *.txt; which new.txt; which own.txt; which old.txt";
    assert_snapshot!(scene.step([Input::Console(text.into())]), @r"
    old.txt
    own.txt
    (memory)
    game
    game/new.pak
    new.txt
    own.txt
    new.txt is in game/new.pak
    own.txt is in (memory)
    old.txt is not there
    ");
}
