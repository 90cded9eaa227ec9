//! Paks and pk3s: many, damaged, and replaced.

use std::io::{Cursor, Write};

use insta::assert_snapshot;
use zip::write::SimpleFileOptions;

use crate::{Base, pak, pk3, text};

const TOO_MUCH_DIRECTORY: &str = "directory: larger than the limit of 64 MiB";

#[test]
fn an_empty_or_cut_archive_is_passed_over_by_name_and_the_rest_are_read() {
    let base = Base::new();
    let (pak, pk3) = (pak(&[("a", "pak")]), pk3(&[("a", "pk3")]));
    base.put("id1/pak0.pak", &pak);
    base.put("id1/cut.pak", &pak[..20]);
    base.put("id1/cut.pk3", &pk3[..pk3.len() - 30]);
    base.put("id1/empty.pk3", "");
    let files = base.open(&[]);
    assert_eq!(text(&files, "a"), "pak");
    assert_snapshot!(Vec::from_iter(files.passed_over().map(|it| base.shown(it))).join("\n"), @"
    /id1/cut.pak: directory: runs past the end of the file
    /id1/cut.pk3: directory: not a pak file, and invalid Zip archive: Could not find EOCD
    /id1/empty.pk3: the archive is empty
    ");
}

#[test]
fn a_damaged_member_leaves_the_others_readable() {
    let (mut bytes, base) = (pk3(&[("a", "first"), ("b", "second")]), Base::new());
    bytes[..4].fill(0);
    base.put("id1/x.pk3", bytes);
    let files = base.open(&[]);
    assert_eq!((text(&files, "b"), files.passed_over().count()), ("second".into(), 0));
    assert!(base.error(&[]).starts_with("/id1/x.pk3: a: "));
}

#[cfg(target_os = "linux")]
#[test]
fn thousands_of_archives_keep_no_file_open() {
    let base = Base::new();
    for name in (0..4200).map(|number| number.to_string()) {
        base.put(&format!("id1/{name:0>4}.pak"), pak(&[(&name, &name), ("all", &name)]));
    }
    let files = base.open(&[]);
    assert_eq!(["7", "4100", "all"].map(|name| text(&files, name)), ["7", "4100", "4199"]);
    let open = std::fs::read_dir("/proc/self/fd").unwrap().flatten();
    let open = open.filter_map(|it| it.path().read_link().ok());
    assert_eq!(open.filter(|path| path.starts_with(base.0.path())).count(), 0);
}

#[test]
fn a_replaced_archive_is_read_by_its_new_directory() {
    for pack in [pak, pk3] {
        let base = Base::new();
        let path = base.put("id1/x.pk3", pack(&[("a", "one"), ("b", "four"), ("c", "")]));
        // An archive that has only just been written is always read again.
        std::thread::sleep(std::time::Duration::from_millis(30));
        let files = base.open(&[]);
        assert_eq!(text(&files, "a"), "one");
        base.put("id1/x.pk3", pack(&[("b", "two"), ("a", "five"), ("d", "")]));
        assert_eq!((files.size("a"), text(&files, "a")), (Some(4), "five".into()));
        let error = || base.shown(files.read("c").unwrap_err());
        assert_eq!(error(), "/id1/x.pk3: c: the archive was replaced by one without it");
        std::fs::remove_file(path).unwrap();
        assert!(error().starts_with("/id1/x.pk3: "));
    }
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
fn a_damaged_pak_names_itself_and_the_part() {
    let whole = pak(&[("a", "text")]);
    let with = |at: usize, n: u32| [&whole[..at], &n.to_le_bytes(), &whole[at + 4..]].concat();
    for (bytes, error) in [
        (whole[..9].to_vec(), "header: cut short"),
        (whole[..40].to_vec(), "directory: runs past the end of the file"),
        (with(8, 63), "directory: 63 bytes is not a whole number of 64-byte records"),
        (with(8, u32::MAX), "directory: runs past the end of the file"),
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
        (with(size, 3 << 30), "a: larger than the limit of 2048 MiB"),
    ] {
        let base = Base::new();
        base.put("id1/x.pk3", bytes);
        let found = base.error(&[]);
        assert!(found.starts_with(&format!("/id1/x.pk3: {error}")), "{found}");
    }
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
fn a_directory_past_the_limit_is_refused_unread() {
    let (base, length) = (Base::new(), 65_u32 << 20);
    let header = [*b"PACK", 12_u32.to_le_bytes(), length.to_le_bytes()].concat();
    base.put_padded("id1/pak0.pak", &header, 12 + u64::from(length));
    assert_eq!(base.error(&[]), format!("/id1/pak0.pak: {TOO_MUCH_DIRECTORY}"));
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

#[test]
fn a_link_in_a_pk3_leads_only_to_an_archived_file_of_its_own_kind() {
    let (mut zip, base) = (zip::ZipWriter::new(Cursor::new(Vec::new())), Base::new());
    let links = [
        ("gfx/near.tga", "../real.tga"),
        ("gfx/far.tga", "./near.tga"),
        ("config.tga", "server.cfg"),
        ("loose.tga", "own.tga"),
        ("outside.tga", "../../real.tga"),
        ("round.tga", "round.tga"),
    ];
    for (name, target) in links {
        zip.add_symlink(name, target, SimpleFileOptions::default()).unwrap();
    }
    base.put("id1/links.pk3", zip.finish().unwrap().into_inner());
    base.put("id1/data.pk3", pk3(&[("real.tga", "picture"), ("server.cfg", "secret")]));
    base.put("id1/own.tga", "private");
    let files = base.open(&[]);
    let read =
        |(name, _)| files.read(name).map_or_else(|it| base.shown(&it), |_| text(&files, name));
    assert_snapshot!(links.map(read).join("\n"), @r"
    picture
    picture
    config.tga: link: it leads to server.cfg, which is no such file in an archive
    loose.tga: link: it leads to own.tga, which is no such file in an archive
    outside.tga: link: it leads to ../../real.tga, which is no such file in an archive
    round.tga: link: it leads round in a circle
    ");
    assert_eq!(links.map(|it| files.size(it.0)), [Some(7), Some(7), None, None, None, None]);
}

#[test]
fn a_cache_reads_again_only_when_something_that_it_looked_at_may_have_changed() {
    let base = Base::new();
    let settled = |name, bytes| {
        base.put(name, bytes);
        std::thread::sleep(std::time::Duration::from_millis(30));
    };
    settled("id1/x.pk3", pk3(&[("a", "one")]));
    let (mut files, mut cache) = (base.open(&[]), qs_assets::Cache::default());
    let get = |cache: &mut qs_assets::Cache<String>, files: &qs_assets::Files| {
        let mut how = "kept";
        let value = cache.get(files, b"a", |files| {
            how = "read";
            let beside = files.read_if_present("a.skin")?.unwrap_or_default();
            Ok::<_, qs_assets::Error>(text(files, "a") + &String::from_utf8_lossy(&beside))
        });
        format!("{how} {}", value.unwrap())
    };
    assert_eq!([(); 2].map(|()| get(&mut cache, &files)), ["read one", "kept one"]);
    settled("id1/x.pk3", pk3(&[("a", "two")]));
    assert_eq!([(); 2].map(|()| get(&mut cache, &files)), ["read two", "kept two"]);

    let loose = base.put("id1/a.skin", "!");
    assert_eq!([(); 2].map(|()| get(&mut cache, &files)), ["read two!", "read two!"]);
    std::fs::remove_file(loose).unwrap();
    assert_eq!(get(&mut cache, &files), "read two");

    cache.forget_unused();
    assert_eq!(get(&mut cache, &files), "kept two");
    cache.forget_unused();
    cache.forget_unused();
    assert_eq!(get(&mut cache, &files), "read two");
    files.set_witness(|_, _, _| {});
    assert_eq!(get(&mut cache, &files), "read two");
}
