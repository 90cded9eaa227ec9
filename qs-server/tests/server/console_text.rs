//! What a terminal or a log is shown of a game's text.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use qs_server::ConsoleText;

fn shown<'a>(is_coloured: bool, prints: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut text = ConsoleText::new(is_coloured);
    prints.into_iter().map(|print| text.push(print)).collect::<String>() + &text.finish()
}

#[test]
fn plain_text_has_no_markup_and_ascii_for_quakes_font() {
    let cases: [(&[u8], &str); 10] = [
        (b"^1a^7b^xF80c^&E-d^be&cf00f&r\n", "abcdef\n"),
        (b"2 ^ 3, ^^1, ^z, ^", "2 ^ 3, ^1, ^z, ^"),
        (b"^[label\\url\\there^]. ^[open\n^]", "label. ^[open\n]"),
        (b"^U00e9^{41}^Ue012 caf\xc3\xa9\t\r\n", "éA0 café\t\n"),
        (b"\xc8\xe9\xc9\xa0\x90\x93\x91\x9d\x9e\x9f\x80\xff", "HiI [1]----<"),
        (b"\x01chat\x01", "chat#"),
        (b"\x1b[2J\x07\x08\rx", "9[2J## x"),
        (b"\xc2\x9b2J", "?2J"),
        (b"^U001b^U000a^{9b}^{d800}", "????"),
        (b"", ""),
    ];
    for (print, expected) in cases {
        assert_eq!(shown(false, [print]), expected);
    }
}

#[test]
fn a_colour_lasts_to_the_end_of_its_print_and_never_past_a_line_on_the_terminal() {
    let prints: [&[u8]; 3] = [b"a^1b^s^2c^rd\ne", b"f^", b"4g^7h\n"];
    let text = shown(true, prints).replace("\x1b[0;", "<").replace('m', ">");
    assert_eq!(text, "a<91>b<92>c<91>d<0>\n<91>e<0>f<94>g<0>h\n");
}

#[test]
fn a_line_with_no_end_is_shown_as_it_grows_with_its_codes_whole() {
    let (mut text, line) = (ConsoleText::new(false), "^xF80é".repeat(5000));
    let early: String = line.as_bytes().chunks(1).map(|byte| text.push(byte)).collect();
    assert!(early.chars().count() > 4000);
    assert_eq!(early + &text.finish(), "é".repeat(5000));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_text_steers_a_terminal(prints in prop::collection::vec(
        prop::collection::vec(prop_oneof![any::<u8>(), prop::sample::select(&b"^^^[]\\{}U01b9\n\xc2"[..])], 0..40),
        0..6,
    )) {
        let [plain, coloured] = [false, true].map(|it| shown(it, prints.iter().map(Vec::as_slice)));
        prop_assert!(plain.chars().all(|it| !it.is_control() || "\n\t".contains(it)));
        let mut pieces = coloured.split("\x1b[0;");
        let first = pieces.next().unwrap().to_owned();
        prop_assert_eq!(pieces.fold(first, |all, it| all + it.split_once('m').unwrap().1), plain);
    }
}
