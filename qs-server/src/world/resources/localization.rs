//! The texts of Quake's re-release: `$key` stands for one, and `{0}` in it for an argument.

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashMap;

use crate::console::plain_text;
use crate::world::World;

/// A longer result is cut.
const MAX_TEXT: usize = 1 << 16;

/// The code in a player's `lang`, and the name in `localization/loc_NAME.txt`.
const LANGUAGES: [(&str, &str); 6] = [
    ("en", "english"),
    ("de", "german"),
    ("es", "spanish"),
    ("fr", "french"),
    ("it", "italian"),
    ("ru", "russian"),
];

type Texts = FxHashMap<BString, BString>;

/// Each language's texts, read when they are first needed.
#[derive(Clone, Default)]
pub(crate) struct Localization([Option<Texts>; LANGUAGES.len()]);

/// Each line is `key = "text"`. Any other is a comment.
fn parse(file: &[u8]) -> Texts {
    let entry = |line: &[u8]| {
        let (key, rest) = line.split_once_str("=")?;
        let mut rest = rest.trim_ascii_start().strip_prefix(b"\"")?.iter().copied();
        let mut text = BString::default();
        loop {
            text.push(match rest.next()? {
                b'"' => return Some((key.trim_ascii().into(), text)),
                b'\\' => match rest.next()? {
                    b'n' => b'\n',
                    b't' => b'\t',
                    other => other,
                },
                other => other,
            });
        }
    };
    plain_text(file).lines().filter_map(entry).collect()
}

/// `{}` is the argument after the last, `{1,4}` at most 4 bytes of the second, and `{{` a brace.
fn fill(mut format: &[u8], arguments: &[&[u8]]) -> BString {
    let (mut out, mut next) = (BString::default(), 0_usize);
    while let Some(&byte) = format.split_off_first().filter(|_| out.len() < MAX_TEXT) {
        if matches!(byte, b'{' | b'}') && format.first() == Some(&byte) {
            format = &format[1..];
        } else if byte == b'{' {
            let Some((inside, rest)) = format.split_once_str("}") else { break };
            let place = inside.split_str(":").next().unwrap_or_default();
            let mut numbers =
                place.split_str(",").map(|it| it.to_str().ok()?.parse::<isize>().ok());
            let index = numbers.next().flatten().map_or(next, isize::cast_unsigned);
            let most = numbers.next().flatten().filter(|&it| it != 0);
            let argument = arguments.get(index).copied().unwrap_or_default();
            out.extend(argument.iter().take(most.map_or(MAX_TEXT, isize::unsigned_abs)));
            (format, next) = (rest, index.saturating_add(1));
            continue;
        }
        out.push(byte);
    }
    out
}

impl World {
    /// A format and its arguments as a reader of `language` gets them. English stands in for a
    /// language that the game lacks, and a key that has no text stays as it is.
    #[doc(alias = "TL_Reformat")]
    pub(crate) fn localize(&mut self, language: &[u8], pieces: &[BString]) -> BString {
        let own = LANGUAGES.iter().position(|(code, _)| language.starts_with(code.as_bytes()));
        let languages = [own.unwrap_or(0), 0];
        if pieces.iter().any(|piece| piece.starts_with(b"$")) {
            languages.into_iter().for_each(|language| self.read_texts(language));
        }
        let texts = languages.map(|language| self.localization.0[language].as_ref());
        let mut pieces = pieces.iter().map(|piece| {
            let key = piece.strip_prefix(b"$").map(ByteSlice::as_bstr);
            &texts.iter().find_map(|texts| (*texts)?.get(key?)).unwrap_or(piece)[..]
        });
        fill(pieces.next().unwrap_or_default(), &pieces.collect::<Vec<_>>())
    }

    fn read_texts(&mut self, language: usize) {
        let shared = &mut *self.shared;
        self.localization.0[language].get_or_insert_with(|| {
            let name = format!("localization/loc_{}.txt", LANGUAGES[language].1);
            let file = shared.files.read_if_present(name).map_err(|error| shared.log.warn(error));
            parse(&file.ok().flatten().unwrap_or_default())
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_take_arguments_by_number_or_in_turn() {
        for (format, filled) in [
            ("{1} {0} {}", "two one two"),
            ("{} {} {}.", "one two ."),
            ("{{0}} {0,2} {1,-1:x} }", "{0} on t }"),
            ("cut {0", "cut "),
            ("{-1}{99999999999999999999}", ""),
        ] {
            assert_eq!(fill(format.as_bytes(), &[b"one", b"two"]), filled, "{format}");
        }
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean =
            "// Keys\nqc_key = \"Say \\\"\u{e9}\\\"\\n\"\nunfinished = \"\nlast=\"a = b\" // Note";
        let wanted = [("qc_key", "Say \"\u{e9}\"\n"), ("last", "a = b")];
        let wanted: Texts =
            wanted.into_iter().map(|(key, text)| (key.into(), text.into())).collect();
        let wide = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let marked = format!("\u{feff}{}", &clean["// Keys\n".len()..]);
        let texts = [clean.into(), clean.replace('\n', "\r\n"), clean.replace('\n', "\r"), marked];
        for file in texts.map(String::into_bytes).into_iter().chain([wide]) {
            assert_eq!(parse(&file), wanted, "{}", file.as_bstr());
        }
    }
}
