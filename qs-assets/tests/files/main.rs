//! The search path, on folders and archives that each test writes.

mod archives;
#[cfg(unix)]
mod links;

use std::io::{Cursor, Write};
use std::path::PathBuf;

use insta::assert_snapshot;
use qs_assets::{Cause, Files, MapLoader, ModelFile};
use zip::write::SimpleFileOptions;

struct Base(tempfile::TempDir);

impl Base {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn put(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    /// A file of `size` bytes that starts with `start`, and takes no room on the disk.
    fn put_padded(&self, name: &str, start: &[u8], size: u64) -> PathBuf {
        let path = self.put(name, start);
        std::fs::File::options().write(true).open(&path).unwrap().set_len(size).unwrap();
        path
    }

    fn open(&self, games: &[&str]) -> Files {
        Files::open(self.0.path(), games).unwrap()
    }

    /// The first problem in opening the game and then reading `a`.
    fn error(&self, games: &[&str]) -> String {
        match Files::open(self.0.path(), games) {
            Ok(files) => match files.passed_over().next() {
                Some(error) => self.shown(error),
                None => self.shown(files.read("a").unwrap_err()),
            },
            Err(error) => self.shown(error),
        }
    }

    /// A message without the base folder's path.
    fn shown(&self, message: impl ToString) -> String {
        message.to_string().replace(self.0.path().to_str().unwrap(), "")
    }
}

fn pak(files: &[(&str, &str)]) -> Vec<u8> {
    let (mut data, mut directory) = (Vec::new(), Vec::new());
    for (name, text) in files {
        directory.extend(format!("{name:\0<56}").bytes());
        directory.extend([12 + data.len(), text.len()].map(|n| (n as u32).to_le_bytes()).concat());
        data.extend(text.bytes());
    }
    let span = [12 + data.len(), directory.len()].map(|n| (n as u32).to_le_bytes()).concat();
    [b"PACK".to_vec(), span, data, directory].concat()
}

fn pk3(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn text(files: &Files, name: &str) -> String {
    String::from_utf8(files.read(name).unwrap()).unwrap()
}

/// Puts a file `a` in each place, and checks that each wins once those before it are gone.
fn assert_order(base: &Base, games: &[&str], places: &[&str]) {
    let put = |&place: &&str| match place.to_lowercase().rsplit('.').next() {
        Some("pak") => base.put(place, pak(&[("a", place)])),
        Some("pk3" | "pk4" | "kpf") => base.put(place, pk3(&[("a", place)])),
        _ => base.put(place, place),
    };
    for (path, place) in places.iter().map(put).collect::<Vec<_>>().into_iter().zip(places) {
        assert_eq!(text(&base.open(games), "a"), *place);
        std::fs::remove_file(path).unwrap();
    }
}

#[test]
fn loose_files_win_then_named_archives_then_numbered_ones() {
    let places =
        ["a", "x.pk3dir/a", "a.kpf", "a.PK4", "Z.pk3", "b.pk3", "z.pak", "pak3.pak", "a.pak"];
    let places =
        [&places[..], &["pak0.kpf", "pak0.pk4", "pak0.pk3", "PAK1.PAK", "pak0.pak"]].concat();
    let places: Vec<_> = places.iter().map(|place| format!("id1/{place}")).collect();
    assert_order(&Base::new(), &[], &places.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn the_rereleases_archive_in_the_base_folder_comes_last() {
    let base = Base::new();
    base.put("other.kpf", pk3(&[("a", "not read")]));
    assert_order(&base, &[], &["id1/pak0.pak", "quakeex.kpf"]);
    assert_eq!(base.error(&[]), "a: not found");
    base.put("QuakeEX.kpf", "");
    assert_eq!(base.error(&[]), "/QuakeEX.kpf: the archive is empty");
    assert_eq!(base.open(&[]).game(), "id1");
}

#[test]
fn archives_in_pak_lst_come_below_the_rest_in_its_order() {
    let base = Base::new();
    base.put("id1/pak.lst", "\u{feff}z.pk3 // first\rmissing.pak \"Y.PAK\"");
    assert_order(&base, &[], &["id1/pak0.pak", "id1/y.pak", "id1/z.pk3"]);
}

#[test]
fn a_later_game_wins_over_an_earlier_one_and_the_base() {
    let places = ["two/pak0.pak", "One/a", "qw/a", "ID1/a"];
    assert_order(&Base::new(), &["one", "two", "id1"], &places);
}

#[test]
fn with_no_manifest_the_folders_show_the_kind_of_game() {
    let base = Base::new();
    base.put("Data/default.cfg", "");
    let files = base.open(&[]);
    assert_eq!(files.game(), "Data");
    assert_eq!(files.manifest().engine(), qs_assets::Engine::DarkPlaces);

    base.put("lq1/quake.rc", "");
    assert_eq!(base.open(&[]).game(), "lq1");

    base.put("id1/quake.rc", "");
    let files = base.open(&[]);
    assert_eq!(files.game(), "id1");
    assert_eq!(files.manifest().engine(), qs_assets::Engine::Fte);
}

#[test]
fn a_manifest_replaces_the_base_games_and_holds_settings() {
    let base = Base::new();
    base.put("id1/b", "");
    base.put(
        "default.fmf",
        "\u{feff}FTEManifestVer 1\r\n// basegame id1\rGAME demo\nname \"A Demo\"\r\n\
         protocolname Demo\r\n\tbasegame data // main\r\nbasegame \"*own\"\r\nbasegame absent\r\n\
         -set a 1\r\nset b \"2 3\"\r\nicon x.png\r\n+exec c.cfg",
    );
    assert_order(&base, &["mod"], &["mod/a", "own/a", "data/a"]);
    let files = base.open(&["data"]);
    assert!(!files.contains("b"));
    assert_eq!(files.game(), "data");
    assert_eq!(files.game_path(), Some(base.0.path().join("own").as_path()));
    let manifest = files.manifest();
    assert_eq!(
        [manifest.game(), manifest.name(), manifest.protocol_name()],
        ["demo", "A Demo", "Demo"]
    );
    assert_eq!(manifest.before_configs(), "set a 1\n");
    assert_eq!(manifest.after_configs(), "set b \"2 3\"\nexec c.cfg\n");
}

#[test]
fn a_missing_or_misnamed_game_is_an_error() {
    let base = Base::new();
    assert_eq!(base.error(&[]), "/id1: not found");
    base.put("id1/b", "");
    assert_eq!(base.error(&[]), "a: not found");
    assert_eq!(base.error(&["typo"]), "/typo: not found");
    for game in ["..", "id1/maps", "/etc", "", "./", "../id1/"] {
        assert_eq!(
            base.error(&[game]),
            format!("{game}: a game must be one folder in the base folder")
        );
    }
}

#[test]
fn a_game_may_be_named_as_a_shell_completes_it() {
    let base = Base::new();
    base.put("mod/a", "here");
    for game in ["mod/", "./mod", "./mod//", "mod\\", ".\\MOD\\"] {
        let files = base.open(&[game]);
        assert_eq!((text(&files, "a"), files.game()), ("here".into(), "mod".into()), "{game}");
    }
}

#[test]
fn a_manifest_and_a_pak_lst_may_be_in_utf_16() {
    let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let base = Base::new();
    base.put("default.fmf", wide("\u{feff}basegame own\r\n"));
    base.put("own/pak.lst", wide("\u{feff}z.pk3\r\n"));
    assert_order(&base, &[], &["own/b.pk3", "own/z.pk3"]);
}

#[test]
fn a_search_gives_all_that_fits_however_much_it_compares() {
    let mut files = Files::new();
    files.add_memory((0..1200).map(|number| (format!("{number:01024}"), vec![])));
    assert_eq!(files.list("?".repeat(1024)).len(), 1200);
}

#[test]
fn a_listing_that_is_kept_gives_way_when_its_folder_changes() {
    let base = Base::new();
    base.put("id1/data/Old", "");
    // A folder that has only just changed is always listed again.
    std::thread::sleep(std::time::Duration::from_millis(30));
    let files = base.open(&[]);
    assert!(files.contains("DATA/old") && !files.contains("data/new"));
    base.put("id1/data/New", "");
    assert!(files.contains("data/new"));
    assert_eq!(files.list("DATA/new"), ["data/New"]);
}

#[test]
fn case_and_the_kind_of_slash_do_not_matter() {
    let base = Base::new();
    base.put("id1/MAPS/Loose.BSP", "loose");
    base.put("id1/maps/other.bsp", "");
    base.put("id1/pak0.pak", pak(&[("Maps\\InPak.bsp", "pak"), ("maps/inpak.bsp", "second")]));
    base.put("id1/x.pk3", pk3(&[("MAPS/InZip.bsp", "zip")]));
    let files = base.open(&[]);
    let names = ["maps/loose.bsp", "MAPS//INPAK.BSP", "maps\\inzip.bsp"];
    assert_eq!(names.map(|name| text(&files, name)), ["loose", "pak", "zip"]);
    assert_eq!(names.map(|name| files.size(name)), [5, 3, 3].map(Some));
    assert_eq!((files.contains("maps"), files.size("maps")), (false, None));
}

#[test]
fn a_file_knows_its_game_and_its_archive() {
    let base = Base::new();
    base.put("id1/pak0.pak", pak(&[("a", "")]));
    base.put("mod/b", "");
    let mut files = base.open(&["mod"]);
    files.add_memory([("c", vec![])]);
    let origin = |name| files.origin(name).map(|o| (o.game, o.archive, o.depth));
    assert_eq!(origin("a"), Some(("id1".into(), Some("pak0.pak".into()), 3)));
    assert_eq!(origin("b"), Some(("mod".into(), None, 1)));
    assert_eq!(origin("c"), Some(("".into(), None, 0)));
    assert_eq!(origin("d"), None);
}

#[test]
fn a_listing_is_sorted_has_each_name_once_and_stops_stars_at_slashes() {
    let base = Base::new();
    for name in ["maps/B.bsp", "maps/.hidden.bsp", "maps/deep/e.bsp", "other/f"] {
        base.put(&format!("id1/{name}"), "");
    }
    let packed = ["maps/c.bsp", "maps/b.bsp", "maps/aa.bsp", "maps/deep/d.bsp", "maps/dir.bsp/"];
    base.put("id1/x.pk3", pk3(&packed.map(|name| (name, ""))));
    let files = base.open(&[]);
    assert_eq!(files.list("MAPS/*.bsp"), ["maps/aa.bsp", "maps/B.bsp", "maps/c.bsp"]);
    assert_eq!(files.list("m*/?.*sp*"), ["maps/B.bsp", "maps/c.bsp"]);
    assert_eq!(files.list("*/*/*.bsp"), ["maps/deep/d.bsp", "maps/deep/e.bsp"]);
    assert_eq!(files.list("*"), ["maps/", "other/", "x.pk3"]);
    assert!(files.list("../*/*").is_empty());
}

#[test]
fn a_pattern_of_many_stars_is_matched_without_a_search() {
    let mut files = Files::new();
    files.add_memory([("a".repeat(200), vec![])]);
    assert_eq!(files.list("*a".repeat(100)).len(), 1);
    assert_eq!(files.list("*a".repeat(100) + "b").len(), 0);
}

#[test]
fn a_file_written_later_is_seen() {
    let base = Base::new();
    base.put("id1/a", "");
    let files = base.open(&[]);
    assert_eq!(files.read_if_present("data/new").unwrap(), None);
    base.put("id1/Data/new", "here");
    assert_eq!(std::thread::spawn(move || text(&files, "data/new")).join().unwrap(), "here");
}

#[test]
fn remembered_listings_hide_only_the_other_spellings_of_a_new_file() {
    let base = Base::new();
    let old = base.put("id1/data/Old", "");
    let files = base.open(&[]);
    files.remember_listings();
    let seen = || ["data/old", "data/New", "data/new"].map(|name| files.contains(name));
    assert_eq!(seen(), [true, false, false]);
    base.put("id1/data/New", "");
    std::fs::remove_file(old).unwrap();
    assert_eq!(seen(), [false, true, false]);
    files.remember_listings();
    assert_eq!(seen(), [false, true, true]);
}

#[test]
fn no_name_leaves_the_games_folders() {
    let base = Base::new();
    let secret = base.put("secret", "");
    base.put("id1/.hidden", "");
    let files = base.open(&[]);
    let names = ["../secret", "a\\..\\..\\secret", " ../secret", ".hidden", "c:a", "a\0b", ""];
    for name in names.into_iter().chain([secret.to_str().unwrap(), &"a".repeat(1025)]) {
        assert!(matches!(files.read(name).unwrap_err().cause(), Cause::BadName(_)), "{name}");
    }
}

#[test]
fn a_loose_file_past_the_limit_is_refused() {
    let base = Base::new();
    base.put_padded("id1/a", b"", Files::MAX_FILE_SIZE + 1);
    assert_eq!(base.error(&[]), "/id1/a: larger than the limit of 2048 MiB");
}

#[test]
fn each_kind_of_file_has_its_own_limit() {
    let base = Base::new();
    base.put_padded("id1/maps/a.bsp", b"", (2 << 30) + 1);
    base.put_padded("id1/a.mdl", b"IDPO", (512 << 20) + 1);
    let files = base.open(&[]);
    let map = MapLoader::new(&files).load("a").unwrap_err();
    assert_snapshot!(map.cause(), @"larger than the limit of 2048 MiB");
    assert_snapshot!(ModelFile::load(&files, "a.mdl").unwrap_err(), @"a.mdl: larger than the limit of 512 MiB");
    base.put_padded("id1/pak.lst", b"", 9 << 20);
    assert_snapshot!(base.error(&[]), @"/id1/pak.lst: larger than the limit of 8 MiB");
    base.put_padded("default.fmf", b"", 9 << 20);
    assert_snapshot!(base.error(&[]), @"/default.fmf: larger than the limit of 8 MiB");
}

#[test]
fn too_many_game_folders_are_refused() {
    let base = Base::new();
    base.put("default.fmf", "gamedir a\n".repeat(65));
    assert_snapshot!(base.error(&[]), @"/default.fmf: game folders: more than the limit of 64");
}
