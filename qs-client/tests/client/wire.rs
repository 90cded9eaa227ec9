//! The wire cases: this client prints what FTE's printed against FTE's server.

use qs_network::wire::Link;
use qs_server::Files;

use crate::table::{Table, path, read};

fn add_folder(files: &mut Files, folder: &str) {
    files.add_folder(path(folder)).unwrap();
}

/// Plays each case that `is_wanted` by its `// KEY: VALUE` lines, and gives how many.
fn play_all(link: Link, is_wanted: impl Fn(&[(&str, &str)]) -> bool) -> usize {
    let sources = std::fs::read_dir(path("conformance/wire")).unwrap().map(|it| it.unwrap().path());
    let mut played = 0;
    for source in sources.filter(|it| it.extension().is_some_and(|it| it == "qc")) {
        let (name, text) = (source.file_stem().unwrap().display(), std::fs::read(&source).unwrap());
        let text = String::from_utf8_lossy(&text);
        let settings: Vec<_> =
            text.lines().filter_map(|it| it.strip_prefix("// ")?.split_once(": ")).collect();
        let values = |key| settings.iter().filter(move |it| it.0 == key).map(|it| it.1);
        if values("needs").next().is_some() || !is_wanted(&settings) {
            continue;
        }
        let mut files = Files::new();
        add_folder(&mut files, "conformance");
        values("data").for_each(|folder| add_folder(&mut files, folder));
        let own = |suffix| read(&format!("conformance/wire/{name}.{suffix}"));
        files.add_memory(["progs.dat", "csprogs.dat"].map(|program| (program, own(program))));
        let lines = |key| values(key).flat_map(|line| [line, "\n"]).collect::<String>();
        let map = values("map").next().unwrap_or("rooms");
        let server = format!("deathmatch 1; maxclients 8\n{}map {map}", lines("cfg"));
        let client = format!("name visitor\n{}", lines("client"));
        let mut table =
            Table::of(files, &server, vec![(Files::new(), &client)], None).with_link(link);

        let mut printed = String::new();
        while !printed.contains("T end\n")
            && table.party.elapsed().as_secs() < 120
            && table.play(0.1)
        {
            printed += &table.said.take();
        }
        let lines: String =
            printed.split_inclusive('\n').filter(|it| it.starts_with("T ")).collect();
        assert_eq!(
            lines,
            String::from_utf8_lossy(&own("expected")),
            "{name}: {:?}",
            table.client()
        );
        assert_eq!(table.client().findings().mismatches, [], "{name}");
        played += 1;
    }
    played
}

#[test]
fn every_case_prints_what_ftes_client_did() {
    assert!(play_all(Link::default(), |_| true) >= 18);
}

#[test]
fn those_that_converge_print_the_same_when_datagrams_are_lost_doubled_and_reordered() {
    assert!(play_all(Link::faulty(20), |settings| settings.contains(&("converges", "yes"))) >= 9);
}
