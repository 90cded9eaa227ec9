//! Finding, listing and reading.

use std::io;
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use qs_assets::Files;

use super::{Held, Kind, Store, Written, key, tidy};
use crate::outside::{Outside, Question};
use crate::world::cost;
use crate::world::files::disk::{Extent, Found, Source, Version, is_data};

/// Why a file gives no bytes.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unreadable {
    /// No write can replace it either, so the game may go on without it.
    #[error("{0}")]
    Barred(String),
    #[error("{0}")]
    Damaged(String),
}

/// Some of a file's bytes.
#[derive(Default)]
pub(crate) struct Piece {
    pub start: usize,
    pub bytes: Arc<Vec<u8>>,
    /// Of the whole file.
    pub size: usize,
}

impl Piece {
    fn whole(bytes: Arc<Vec<u8>>) -> Self {
        Self { start: 0, size: bytes.len(), bytes }
    }
}

/// Whether a file may be another by the time of a replay: games write some, and an operator's
/// configs are not handed on with a recording.
fn can_change(name: &[u8]) -> bool {
    let name = key(name);
    let is_config = name.ends_with(b".cfg") || name.ends_with(b".rc");
    (is_data(&name) || name.starts_with(b"saves/") || is_config) && Store::is_allowed(&name)
}

impl Store {
    /// The least that is read of a large file at a time.
    const PIECE: usize = 1 << 20;

    pub(super) fn find_on_disk(&self, name: &[u8]) -> Option<Found> {
        let name = tidy(name);
        self.outside.look(Question::Find, &name, || Ok(self.disk.find(&name))).ok()?
    }

    pub(super) fn version_on_disk(&self, name: &[u8]) -> Option<Version> {
        self.find_on_disk(name)?.version
    }

    pub(super) fn counts(&self, held: &Held) -> bool {
        held.over.is_none_or(|version| version == self.version_on_disk(&held.name))
    }

    pub(super) fn held(&self, name: &[u8]) -> Option<&Held> {
        self.held.get(&key(name)).filter(|held| self.counts(held))
    }

    pub(crate) fn contains(&self, name: impl AsRef<[u8]>) -> bool {
        let name = name.as_ref();
        match self.held(name) {
            Some(held) => held.kind != Kind::Removed,
            None if can_change(name) => self.find_on_disk(name).is_some(),
            None => self.game.contains(name),
        }
    }

    pub(crate) fn size(&self, name: &[u8]) -> Option<u64> {
        let on_disk = || self.find_on_disk(name)?.size;
        match self.held(name).map(|held| (held.kind, held.bytes.len() as u64)) {
            Some((Kind::Whole, size)) => Some(size),
            Some((Kind::Tail, size)) => Some(on_disk().unwrap_or(0).saturating_add(size)),
            Some((Kind::Removed, _)) => None,
            None if can_change(name) => on_disk(),
            None => self.game.size(name),
        }
    }

    /// The archive that holds a file, which is empty for a loose one. With `full`, the game
    /// folder's name comes first.
    pub(crate) fn package(&self, name: &[u8], full: bool) -> Option<BString> {
        let join = |game: &[u8], archive: Option<&[u8]>| {
            bstr::join("/", full.then_some(game).into_iter().chain(archive)).into()
        };
        match self.held(name) {
            Some(held) => (held.kind != Kind::Removed).then(|| join(self.game.game(), None)),
            None if can_change(name) => {
                self.find_on_disk(name).map(|found| join(&found.game, found.archive.as_deref()))
            }
            None => {
                self.game.origin(name).map(|it| join(it.game, it.archive.map(|it| it.as_bytes())))
            }
        }
    }

    /// Whether a file is one that a program may rename or remove: written, or loose.
    pub(crate) fn is_loose(&self, name: &[u8]) -> bool {
        self.package(name, false).is_some_and(|archive| archive.is_empty())
    }

    /// The files that fit a pattern, as [`Files::list`] gives them.
    pub(crate) fn list(&self, pattern: impl AsRef<[u8]>) -> Vec<BString> {
        let pattern = pattern.as_ref();
        let on_disk = self.outside.look(Question::List, pattern, || Ok(self.disk.list(pattern)));
        let mut names: Vec<_> = on_disk.into_iter().flatten().map(BString::from).collect();
        names.retain(|name| self.held(name).is_none());
        let (mut held, present) = (Files::new(), self.held.values());
        let present = present.filter(|held| held.kind != Kind::Removed && self.counts(held));
        held.add_memory(present.map(|held| (&held.name, Vec::new())));
        names.extend(held.list(pattern));
        names.sort_by_cached_key(|name| name.to_ascii_lowercase());
        names.dedup_by(|one, other| one.eq_ignore_ascii_case(other));
        names
    }

    /// What [`list`](Self::list) takes from the runaway budget, whatever it finds.
    pub(crate) fn cost_of_listing(&self) -> usize {
        cost::FILE_LOOKUP + self.game.archived().count() / 2 + cost::LOOKUP * self.held.len()
    }

    /// A file of the game's own may have to be inflated.
    pub(crate) fn cost_of_reading(&self, name: &[u8], bytes: usize) -> usize {
        cost::FILE_LOOKUP + if is_data(name) { cost::copying(bytes) } else { cost::scanning(bytes) }
    }

    /// A whole file, with its entity table.
    pub(crate) fn contents(&self, name: &[u8]) -> Result<Option<Written>, Unreadable> {
        let bytes = match self.is_fixed(name) {
            true => self.game.read_if_present(name).map_err(damaged)?.map(Arc::new),
            false => self.whole(name, &self.outside, Question::Whole)?,
        };
        let name = tidy(name);
        Ok(bytes.map(|bytes| Written { table: self.tables.of(&name, &bytes), name, bytes }))
    }

    /// A file for `exec`. A recording holds the effects of the operator's, and not their text.
    pub(crate) fn config(&self, name: &[u8], is_operators: bool) -> io::Result<Option<Vec<u8>>> {
        Files::new().read_if_present(name).map_err(io::Error::other)?;
        let outside = if is_operators { &Outside::default() } else { &self.outside };
        let bytes = self.whole(name, outside, Question::Config).map_err(io::Error::other)?;
        Ok(bytes.map(Arc::unwrap_or_clone))
    }

    /// Whether no program and no operator is expected to change a file.
    pub(crate) fn is_fixed(&self, name: &[u8]) -> bool {
        !can_change(name) && self.held(name).is_none()
    }

    /// Whether a file has to be read whole, to see if its entity table still fits it.
    pub(crate) fn has_table(&self, name: &[u8]) -> bool {
        self.tables.end(&tidy(name)).is_some_and(|end| end <= Self::MAX_FILE_BYTES)
    }

    /// A piece that holds `count` bytes from `offset` on, as far as the file goes. There is a
    /// `source` once a piece has been read.
    pub(crate) fn piece(
        &self,
        name: &[u8],
        (offset, count): (usize, usize),
        source: &mut Option<Source>,
    ) -> Result<Option<Piece>, Unreadable> {
        if source.is_none() && (self.is_fixed(name) || self.held(name).is_some()) {
            return Ok(self.contents(name)?.map(|file| Piece::whole(file.bytes)));
        }
        let source = source.get_or_insert_default();
        let range = (offset as u64, count.max(Self::PIECE) as u64);
        let read = self.read_disk(name, &self.outside, Question::Part(range.0), range, source)?;
        Ok(read.map(|(size, bytes)| Piece { start: offset, bytes: bytes.into(), size }))
    }

    fn whole(
        &self,
        name: &[u8],
        outside: &Outside,
        question: Question,
    ) -> Result<Option<Arc<Vec<u8>>>, Unreadable> {
        let on_disk = || self.read_disk(name, outside, question, (0, u64::MAX), &mut None);
        Ok(match self.held(name) {
            Some(Held { kind: Kind::Whole, bytes, .. }) => Some(Arc::clone(bytes)),
            Some(Held { kind: Kind::Removed, .. }) => None,
            Some(Held { kind: Kind::Tail, bytes: tail, .. }) => {
                let (_, mut bytes) = on_disk()?.unwrap_or_default();
                bytes.extend_from_slice(tail);
                Some(bytes.into())
            }
            None => on_disk()?.map(|(_, bytes)| bytes.into()),
        })
    }

    /// Gives the file's size too.
    fn read_disk(
        &self,
        name: &[u8],
        outside: &Outside,
        question: Question,
        range: (u64, u64),
        source: &mut Source,
    ) -> Result<Option<(usize, Vec<u8>)>, Unreadable> {
        let name = tidy(name);
        match outside.read(question, &name, || self.disk.read(&name, range, source)) {
            Ok((Extent::Missing, _)) => Ok(None),
            Ok((Extent::Size(size), bytes)) => Ok(Some((size as usize, bytes))),
            Ok((Extent::Barred(cause), _)) => Err(Unreadable::Barred(format!("{name}: {cause}"))),
            Err(error) => Err(Unreadable::Damaged(error.to_string())),
        }
    }
}

fn damaged(error: qs_assets::Error) -> Unreadable {
    Unreadable::Damaged(error.to_string())
}
