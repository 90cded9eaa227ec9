//! The test game's CSQC, which also keeps what its client is told.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use qs_network::EntityId;
use qs_network::protocol::{DecodeError, Download, EntityUpdate, Reader, Refusal, Svc};
use qs_network::wire::{ClientState, Handler};

/// The number of the game's own temporary entity, which has one byte.
pub const SPARKLE: u8 = 99;

#[derive(Default)]
pub struct Csqc {
    /// The files that each level needs.
    pub lacks: Vec<Vec<u8>>,
    /// Each entity's identity and two values.
    pub entities: BTreeMap<u32, [u32; 3]>,
    /// The byte of each of the game's events and temporary entities.
    pub events: Vec<u8>,
    pub prints: Vec<String>,
    /// All stuffed text, and the lines of it that the client passed on.
    pub stuffed: Vec<String>,
    pub lines: Vec<String>,
    pub choked: u32,
    pub chunks: BTreeSet<u32>,
    pub files: Vec<Result<Vec<u8>, Refusal>>,
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

impl Handler for Csqc {
    fn message(&mut self, _: &Arc<ClientState>, message: &Svc<'_>) {
        match *message {
            Svc::Print { text: it, .. } => self.prints.push(text(it)),
            Svc::StuffText { text: it } => self.stuffed.push(text(it)),
            Svc::ChokeCount { count } => self.choked += u32::from(count),
            Svc::Download { step: Download::Chunk { index, .. } } => _ = self.chunks.insert(index),
            Svc::UpdateEntities { updates, .. } => {
                let numbers = updates.iter().map(|update| match update {
                    EntityUpdate::Delta(entity, _) | EntityUpdate::Remove(entity) => entity.get(),
                    _ => 0,
                });
                assert!(numbers.is_sorted_by(|a, b| a < b), "FTE's client needs entries that rise");
            }
            _ => {}
        }
    }

    fn stuffed(&mut self, _: &Arc<ClientState>, line: &[u8]) {
        self.lines.push(text(line));
    }

    fn missing_files(&mut self, _: &Arc<ClientState>) -> Vec<Vec<u8>> {
        self.lacks.clone()
    }

    fn downloaded(&mut self, _: &[u8], file: Result<Vec<u8>, Refusal>) {
        self.files.push(file);
    }

    fn start_csqc(&mut self, _: &Arc<ClientState>) -> bool {
        self.entities.clear();
        true
    }

    fn update_entity(
        &mut self,
        _: &Arc<ClientState>,
        entity: EntityId,
        is_new: bool,
        input: &mut Reader<'_>,
    ) -> Result<(), DecodeError> {
        assert_eq!(is_new, !self.entities.contains_key(&entity.get()));
        let (bits, values) = (input.byte()?, self.entities.entry(entity.get()).or_default());
        for index in (0..3).filter(|index| bits >> index & 1 != 0) {
            values[index] = input.long()?;
        }
        let padding = input.short()?;
        input.bytes(padding.into()).map(drop)
    }

    fn remove_entity(&mut self, _: &Arc<ClientState>, entity: EntityId) {
        assert!(self.entities.remove(&entity.get()).is_some());
    }

    fn event(&mut self, _: &Arc<ClientState>, input: &mut Reader<'_>) -> Result<(), DecodeError> {
        input.byte().map(|byte| self.events.push(byte))
    }

    fn temp_entity(&mut self, state: &Arc<ClientState>, input: &mut Reader<'_>) -> bool {
        input.byte() == Ok(SPARKLE) && self.event(state, input).is_ok()
    }
}
