//! Tells a DarkPlaces client from which web server to fetch the archives that a level needs.

use bstr::ByteSlice;

use crate::console::{DARKPLACES, ENGINE, plain_text, selects};
use crate::world::{Svc, World};

impl World {
    /// Lines for the client's console, or nothing if no archive has an address.
    #[doc(alias = "Curl_SendRequirements")]
    pub(super) fn curl_commands(&self) -> Vec<u8> {
        let (files, text) = (&self.shared.files, |id| self.var(id).text().as_bytes());
        let table =
            plain_text(&files.read_if_present("curl_urls.txt").ok().flatten().unwrap_or_default());
        let speed = Some(self.var(DARKPLACES.sv_curl_maxspeed).value()).filter(|&it| it > 0.0);
        let speed = speed.map_or(String::new(), |it| format!(" --maxspeed={it:.1}"));
        let needed = [self.map.file().as_bytes(), text(ENGINE.sv_csqc_progname)];
        let mut lines = Vec::new();
        for file in needed
            .into_iter()
            .chain(text(DARKPLACES.sv_curl_serverpackages).fields_with(|it| it <= ' '))
        {
            let archive = files.origin(file).and_then(|origin| origin.archive);
            let Some(archive) = archive.map(|it| it.as_bytes()).filter(|it| !it.ends_with(b"dir"))
            else {
                continue;
            };
            let url = address_of(&table, archive).unwrap_or(text(DARKPLACES.sv_curl_defaulturl));
            let is_word =
                |word: &&[u8]| Svc::is_plain_text(word) && word.iter().all(|byte| *byte > b' ');
            if !matches!(url, b"" | b"-") && [file, archive, url].iter().all(is_word) {
                let start = &b"curl --pak --forthismap --as "[..];
                lines.extend(
                    [start, archive, speed.as_bytes(), b" --for ", file, b" ", url, archive, b"\n"]
                        .concat(),
                );
            }
        }
        if lines.is_empty() {
            return lines;
        }
        [&b"curl --clear_autodownload\n"[..], &lines, b"curl --finish_autodownload\n"].concat()
    }
}

/// Each line of `curl_urls.txt` is a pattern and an address. The first that fits counts.
fn address_of<'a>(table: &'a [u8], archive: &[u8]) -> Option<&'a [u8]> {
    table.lines().find_map(|line| {
        let mut words = line.fields_with(|it| it <= ' ');
        let (pattern, url) = (words.next()?, words.next()?);
        let is_wild = pattern.find_byteset("*?").is_some();
        Some(url).filter(|_| {
            if is_wild { selects(pattern, archive) } else { pattern.eq_ignore_ascii_case(archive) }
        })
    })
}
