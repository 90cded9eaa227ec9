//! The search path, on folders and archives that each test writes.

use std::io::{Cursor, Write};
use std::path::PathBuf;

use insta::assert_snapshot;
use qs_assets::{Cause, Files, MapLoader, ModelFile};
use zip::write::SimpleFileOptions;

const TOO_MUCH_DIRECTORY: &str =
    "bytes in the directories of all archives: more than the limit of 67108864";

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

    /// The error of opening the game and then reading `a`, without the base folder's path.
    fn error(&self, games: &[&str]) -> String {
        let error =
            Files::open(self.0.path(), games).and_then(|files| files.read("a")).unwrap_err();
        error.to_string().replace(self.0.path().to_str().unwrap(), "")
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
        Some("pk3") => base.put(place, pk3(&[("a", place)])),
        _ => base.put(place, place),
    };
    for (path, place) in places.iter().map(put).collect::<Vec<_>>().into_iter().zip(places) {
        assert_eq!(text(&base.open(games), "a"), *place);
        std::fs::remove_file(path).unwrap();
    }
}

#[test]
fn loose_files_win_then_named_archives_then_numbered_ones() {
    let places = ["a", "x.pk3dir/a", "Z.pk3", "b.pk3", "z.pak", "pak3.pak", "a.pak"];
    let places = [&places[..], &["pak0.pk3", "PAK1.PAK", "pak0.pak"]].concat();
    let places: Vec<_> = places.iter().map(|place| format!("id1/{place}")).collect();
    assert_order(&Base::new(), &[], &places.iter().map(String::as_str).collect::<Vec<_>>());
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
    assert!(files.manifest().before_configs().starts_with(b"set dpcompat_set 1;"));

    base.put("lq1/quake.rc", "");
    assert_eq!(base.open(&[]).game(), "lq1");

    base.put("id1/quake.rc", "");
    let files = base.open(&[]);
    assert_eq!(files.game(), "id1");
    assert_eq!(files.manifest().before_configs(), "");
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
    for game in ["..", "id1/maps", "/etc", ""] {
        assert_eq!(
            base.error(&[game]),
            format!("{game}: a game must be one folder in the base folder")
        );
    }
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
fn a_listing_stops_when_it_has_compared_too_much() {
    let mut files = Files::new();
    for numbers in [0..600, 600..1200] {
        files.add_memory(numbers.map(|number| (format!("{number:01024}"), vec![])));
    }
    assert_eq!(files.list("*").len(), 1200);
    assert_eq!(files.list("?".repeat(1024)).len(), 1024);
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
fn small_files_of_a_pk3_read_the_same_again() {
    let base = Base::new();
    let names: Vec<_> = (0..300).map(|number| number.to_string()).collect();
    base.put("id1/a.pk3", pk3(&names.iter().map(|name| (&**name, &**name)).collect::<Vec<_>>()));
    let files = base.open(&[]);
    for name in names.iter().chain(names.iter().rev()) {
        assert_eq!(text(&files, name), *name);
    }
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

#[cfg(unix)]
#[test]
fn only_an_archive_may_be_a_link_out_of_the_folder() {
    let base = Base::new();
    base.put("id1/real", "inside");
    let link =
        |to: PathBuf, name| std::os::unix::fs::symlink(to, base.0.path().join(name)).unwrap();
    link(base.put("elsewhere/x.pk3", pk3(&[("b", "linked")])), "id1/x.pk3");
    link(base.put("elsewhere/secret", ""), "id1/a");
    link("../elsewhere".into(), "id1/out");
    link("real".into(), "id1/alias");
    let files = base.open(&[]);
    assert_eq!([text(&files, "b"), text(&files, "alias")], ["linked", "inside"]);
    assert_eq!(base.error(&[]), "/id1/a: a path led outside of the filesystem");
    assert!(files.read("out/secret").is_err() && files.list("*/*").is_empty());
}

#[test]
fn a_damaged_pak_names_itself_and_the_part() {
    let whole = pak(&[("a", "text")]);
    let with = |at: usize, n: u32| [&whole[..at], &n.to_le_bytes(), &whole[at + 4..]].concat();
    for (bytes, error) in [
        (whole[..9].to_vec(), "header: cut short"),
        (whole[..40].to_vec(), "directory: runs past the end of the file"),
        (with(8, 63), "directory: 63 bytes is not a whole number of 64-byte records"),
        (with(8, u32::MAX), TOO_MUCH_DIRECTORY),
        (with(whole.len() - 4, u32::MAX), "a: runs past the end of the file"),
    ] {
        let base = Base::new();
        base.put("id1/pak0.pak", bytes);
        assert_eq!(base.error(&[]), format!("/id1/pak0.pak: {error}"));
    }
}

#[test]
fn a_damaged_pk3_names_itself_and_the_part() {
    let whole = pk3(&[("a", &"text".repeat(1000))]);
    let entry = whole.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    let with = |at: usize, n: u32| [&whole[..at], &n.to_le_bytes(), &whole[at + 4..]].concat();
    let (checksum, size) = (entry + 16, entry + 24);
    for (bytes, error) in [
        (whole[..40].to_vec(), "directory: not a pak file, and invalid Zip archive"),
        (with(checksum, 1), "a: Invalid checksum"),
        (with(size, 10), "a: "),
        (with(size, 5000), "a: "),
        (with(size, 1 << 30), "a: larger than the limit of 512 MiB"),
    ] {
        let base = Base::new();
        base.put("id1/x.pk3", bytes);
        let found = base.error(&[]);
        assert!(found.starts_with(&format!("/id1/x.pk3: {error}")), "{found}");
    }
}

#[test]
fn a_loose_file_past_the_limit_is_refused() {
    let base = Base::new();
    base.put_padded("id1/a", b"", Files::MAX_FILE_SIZE + 1);
    assert_eq!(base.error(&[]), "/id1/a: larger than the limit of 512 MiB");
}

#[test]
fn each_kind_of_file_has_its_own_limit() {
    let base = Base::new();
    base.put_padded("id1/maps/a.bsp", b"", (256 << 20) + 1);
    base.put_padded("id1/a.mdl", b"IDPO", (128 << 20) + 1);
    let files = base.open(&[]);
    let map = MapLoader::new(&files).load("a").unwrap_err();
    assert_snapshot!(map.cause(), @"larger than the limit of 256 MiB");
    assert_snapshot!(ModelFile::load(&files, "a.mdl").unwrap_err(), @"a.mdl: larger than the limit of 128 MiB");
    base.put_padded("id1/pak.lst", b"", 2 << 20);
    assert_snapshot!(base.error(&[]), @"/id1: pak.lst: larger than the limit of 1 MiB");
    base.put_padded("default.fmf", b"", 2 << 20);
    assert_snapshot!(base.error(&[]), @"/default.fmf: larger than the limit of 1 MiB");
}

#[test]
fn too_many_folders_or_archives_are_refused() {
    let base = Base::new();
    (0..=4096).for_each(|number| _ = base.put(&format!("id1/{number}.pak"), ""));
    assert_snapshot!(base.error(&[]), @"/id1: archives: more than the limit of 4096");
    base.put("default.fmf", "gamedir a\n".repeat(65));
    assert_snapshot!(base.error(&[]), @"/default.fmf: game folders: more than the limit of 64");
}

#[test]
fn files_of_an_archive_may_share_bytes_but_not_without_end() {
    let text = "a".repeat(10_000);
    let shared_pak = |count: usize| {
        let mut bytes = pak(&[("a", &text)]);
        bytes[8..12].copy_from_slice(&(64 * count as u32).to_le_bytes());
        [&bytes[..10_012], &bytes[10_012..].repeat(count)].concat()
    };
    let shared_pk3 = |count: usize| {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let stored =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        zip.start_file("a", stored).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
        (1..count).for_each(|number| zip.shallow_copy_file("a", &number.to_string()).unwrap());
        zip.finish().unwrap().into_inner()
    };
    for shared in [&shared_pak as &dyn Fn(usize) -> Vec<u8>, &shared_pk3] {
        let base = Base::new();
        base.put("id1/x.pk3", shared(8));
        assert_eq!(base.open(&[]).read("a").unwrap(), text.as_bytes());
        base.put("id1/x.pk3", shared(32));
        let error = "/id1/x.pk3: directory: its files overlap, to more than 16 times its length";
        assert_eq!(base.error(&[]), error);
    }
}

#[test]
fn the_directories_of_all_archives_share_one_limit() {
    let base = Base::new();
    let nearly_all = (64 << 20) - 64_u32;
    let header = [*b"PACK", 12_u32.to_le_bytes(), nearly_all.to_le_bytes()].concat();
    base.put_padded("id1/pak0.pak", &header, 12 + u64::from(nearly_all));
    let files = base.open(&[]);
    let names: Vec<_> = (0..200).map(|number| format!("{number:1000}")).collect();
    let many: Vec<_> = names.iter().map(|name| (&**name, "")).collect();
    let two = [("a", ""), ("b", "")];
    for archive in [pak(&two), pk3(&two), pk3(&many)] {
        let error = files.clone().add_archive(base.put("more", archive)).unwrap_err();
        assert_eq!(error.cause().to_string(), TOO_MUCH_DIRECTORY);
    }
    assert!(files.clone().add_archive(base.put("more", pak(&two[..1]))).is_ok());
}

#[test]
fn the_count_in_a_zip64_record_makes_no_room() {
    const START: u64 = 1 << 30;
    let error = |record_at: u64| {
        let count = (START / 46).to_le_bytes();
        let record = [
            &b"PK\x06\x06"[..],
            &44_u64.to_le_bytes(),
            &[0; 12],
            &count,
            &count,
            &START.to_le_bytes(),
            &[0; 8],
        ];
        let locator = [&b"PK\x06\x07"[..], &[0; 4], &record_at.to_le_bytes(), &[1, 0, 0, 0]];
        let end = [&b"PK\x05\x06"[..], &[0; 4], &[0xff; 12], &[0; 2]];
        let base = Base::new();
        let path = base.put_padded("id1/x.pk3", b"", START);
        let mut file = std::fs::File::options().append(true).open(path).unwrap();
        file.write_all(&[record.concat(), locator.concat(), end.concat()].concat()).unwrap();
        base.error(&[])
    };
    assert_eq!(error(START), format!("/id1/x.pk3: {TOO_MUCH_DIRECTORY}"));
    assert_snapshot!(error(0), @"/id1/x.pk3: directory: its ZIP64 record is not at its end");
}

#[cfg(unix)]
#[test]
fn a_search_through_links_that_lead_in_circles_ends() {
    let base = Base::new();
    let folder = base.put("id1/file", "").with_file_name("");
    (0..400).for_each(|it| std::os::unix::fs::symlink(".", folder.join(it.to_string())).unwrap());
    let files = base.open(&[]);
    assert_eq!(files.list("*/file").len(), 400);
    assert_eq!(files.list("*/".repeat(30) + "file").len(), 0);
}

#[cfg(unix)]
#[test]
fn an_archive_or_a_manifest_must_be_a_plain_file() {
    let base = Base::new();
    base.put("id1/a", "");
    for name in ["id1/pak0.pak", "default.fmf"] {
        std::os::unix::fs::symlink("/dev/null", base.0.path().join(name)).unwrap();
        assert_eq!(base.error(&[]), format!("/{name}: not a plain file"));
    }
}
