//! Console text as a terminal or a log file shows it: without markup, and in ordinary characters.

use bstr::ByteSlice;
use quakec_vm::library::{escaped_character, skip_style};

/// A line that grows longer is shown without waiting for its end.
const MAX_LINE: usize = 4096;
/// The longest link. So much of such a line still waits, in case a code is not yet whole.
const MAX_CODE: usize = 1024;
/// How many colours `^s` can put by.
const MAX_STORED: usize = 4;

/// A colour, as the parameter of the sequence that sets it on a terminal.
type Colour = u8;
const PLAIN: Colour = 0;
/// `^0` to `^9`. Black is reversed and white is plain, so that they show on any background.
const DIGITS: [Colour; 10] = [7, 91, 92, 93, 94, 96, 95, PLAIN, PLAIN, 90];
/// The sixteen of `^&`.
const PALETTE: [Colour; 16] = [7, 34, 32, 36, 31, 35, 33, 90, 90, 94, 92, 96, 91, 95, 93, PLAIN];
/// What stands for the first 32 pictures of Quake's font, and for those of its red half.
const PICTURES: [&[u8; 32]; 2] =
    [b".####.#### #  ..[]0123456789.---", b"---#@.@@@@ # >..[]0123456789.---"];

/// Turns what a game [prints](crate::Output::print) into UTF-8 that cannot steer a terminal.
///
/// Colour codes such as `^1` become a terminal's colours, or are left out. Quake's red letters and
/// pictures become ASCII. Text comes out by whole lines, so a code may be split between two prints.
///
/// ```
/// let mut text = qs_server::ConsoleText::new(false);
/// assert_eq!(text.push(b"^1Ranger^"), "");
/// assert_eq!(text.push(b"7 is \xe4\xe5\xe1\xe4\n"), "Ranger is dead\n");
/// ```
#[derive(Clone, Debug, Default)]
pub struct ConsoleText {
    is_coloured: bool,
    waiting: Vec<u8>,
    /// Where each print starts in `waiting`.
    starts: Vec<usize>,
    style: Style,
}

/// What lasts to the end of a print.
#[derive(Clone, Debug, Default)]
struct Style {
    colour: Colour,
    stored: Vec<Colour>,
    /// The colour from before the link that is being shown.
    link: Option<Colour>,
    /// After a byte that is not UTF-8, the rest is taken to be in Quake's characters.
    is_quake_text: bool,
}

impl ConsoleText {
    /// For a terminal if `is_coloured`, and otherwise for plain text.
    pub fn new(is_coloured: bool) -> Self {
        Self { is_coloured, ..Self::default() }
    }

    /// Takes one print, and gives the lines that it completes.
    #[must_use]
    pub fn push(&mut self, print: &[u8]) -> String {
        let start = self.waiting.len();
        self.starts.extend((!print.is_empty()).then_some(start));
        self.waiting.extend_from_slice(print);
        let lines = print.rfind_byte(b'\n').map_or(0, |at| start + at + 1);
        let is_long = self.waiting.len() - lines > MAX_LINE;
        self.show(if is_long { self.waiting.len() - MAX_CODE } else { lines })
    }

    /// Gives the last line, if it has no end.
    #[must_use]
    pub fn finish(&mut self) -> String {
        self.show(self.waiting.len())
    }

    /// Takes out what starts before `end`.
    fn show(&mut self, end: usize) -> String {
        let (mut out, mut shown, mut at) = (String::new(), PLAIN, 0);
        let mut starts = self.starts.iter().copied().peekable();
        while at < end {
            while starts.next_if(|&start| start < at).is_some() {}
            if starts.next_if_eq(&at).is_some() {
                self.style = Style::default();
                // A first byte of 1 or 2 asks for the font's red half.
                if matches!(self.waiting[at], 1 | 2) {
                    at += 1;
                    continue;
                }
            }
            let (character, rest) = self.style.read(&self.waiting[at..]);
            at = self.waiting.len() - rest.len();
            let Some(character) = character else { continue };
            let is_plain = character == '\n' || !self.is_coloured;
            paint(&mut out, &mut shown, if is_plain { PLAIN } else { self.style.colour });
            out.push(character);
        }
        paint(&mut out, &mut shown, PLAIN);
        if at > 0 {
            self.waiting.drain(..at);
            self.starts.retain_mut(|start| start.checked_sub(at).map(|it| *start = it).is_some());
        }
        out
    }
}

fn paint(out: &mut String, shown: &mut Colour, colour: Colour) {
    if std::mem::replace(shown, colour) != colour {
        out.push_str(&format!("\x1b[0;{colour}m"));
    }
}

impl Style {
    /// Reads one code or character of `text`, which is not empty.
    fn read<'a>(&mut self, text: &'a [u8]) -> (Option<char>, &'a [u8]) {
        if let Some(rest) = skip_style(text) {
            self.obey(&text[..text.len() - rest.len()]);
            return (None, rest);
        }
        match (text, self.link) {
            ([b'^', b'[', rest @ ..], None) if link_end(rest).is_some() => {
                self.link = Some(self.colour);
                return (None, rest);
            }
            // A link shows its label, and hides the info string after it.
            ([b'\\', ..] | [b'^', b']', ..], Some(colour)) if let Some(rest) = link_end(text) => {
                (self.colour, self.link) = (colour, None);
                return (None, rest);
            }
            ([b'\r', b'\n', rest @ ..], _) => return (Some('\n'), rest),
            _ => {}
        }
        if let Some((code, rest)) = escaped_character(text) {
            return (Some(visible(code)), rest);
        }
        match bstr::decode_utf8(text) {
            (Some(character @ ('\n' | '\t')), size) => (Some(character), &text[size..]),
            (Some(character @ '\u{80}'..), size) if !self.is_quake_text => {
                (Some(visible(character.into())), &text[size..])
            }
            _ => {
                self.is_quake_text |= !text[0].is_ascii();
                (Some(quake_character(text[0])), &text[1..])
            }
        }
    }

    fn obey(&mut self, code: &[u8]) {
        match *code {
            [b'^', digit @ b'0'..=b'9'] => self.colour = DIGITS[usize::from(digit - b'0')],
            [b'^', b'&', fore, _] => {
                self.colour =
                    char::from(fore).to_digit(16).map_or(PLAIN, |it| PALETTE[it as usize]);
            }
            [b'^', b's'] if self.stored.len() < MAX_STORED => self.stored.push(self.colour),
            [b'^', b'r'] => self.colour = self.stored.pop().unwrap_or(self.colour),
            // FTE shows a mixed colour as plain too.
            [b'^', b'd'] | [b'^', b'x', _, _, _] | [b'&', ..] => self.colour = PLAIN,
            _ => {}
        }
    }
}

/// What follows the `^]` of a link, if that is on this line.
fn link_end(text: &[u8]) -> Option<&[u8]> {
    let near = &text[..text.len().min(MAX_CODE)];
    let end = near.find("^]").filter(|&end| !near[..end].contains(&b'\n'))?;
    Some(&text[end + 2..])
}

fn visible(code: u32) -> char {
    match char::from_u32(code) {
        // Where Unicode's private area holds Quake's font.
        Some('\u{e000}'..='\u{e0ff}') => quake_character(code as u8),
        Some(character) if !character.is_control() => character,
        _ => '?',
    }
}

fn quake_character(byte: u8) -> char {
    match byte & 0x7f {
        picture @ ..b' ' => PICTURES[usize::from(byte >> 7)][usize::from(picture)].into(),
        0x7f => '<',
        letter => letter.into(),
    }
}
