//! [`Handler`]: what a client leaves to its user.

use std::sync::Arc;

use super::ClientState;
use crate::EntityId;
use crate::protocol::{DecodeError, Reader, Refusal, Svc};

/// What a [`Client`](super::Client) leaves to its user: files, the console, and all that CSQC does.
/// `()` has no CSQC, and wants no file.
///
/// A game's own messages have no length. A method that gets a [`Reader`] must take just what the game
/// wrote, and its error ends the connection.
///
/// The state is shared so that a machine's builtins can hold it for a call. To keep it longer makes
/// the client copy it.
#[allow(unused_variables, clippy::missing_errors_doc, reason = "the defaults ignore all")]
pub trait Handler {
    /// Sees each message before the client acts on it.
    fn message(&mut self, state: &Arc<ClientState>, message: &Svc<'_>) {}

    /// Whether it runs stuffed text. If not, the client answers a line that starts with `cmd` itself.
    fn has_console(&self) -> bool {
        false
    }

    /// Gets each line of stuffed text that is not the protocol's own, without its end.
    #[doc(alias = "CSQC_Parse_StuffCmd")]
    fn stuffed(&mut self, state: &Arc<ClientState>, line: &[u8]) {}

    /// The files to download before it enters a level, whose lists and info keys it now has.
    fn missing_files(&mut self, state: &Arc<ClientState>) -> Vec<Vec<u8>> {
        Vec::new()
    }

    /// Gets a file, under the name that it was asked for by.
    fn downloaded(&mut self, name: &[u8], file: Result<Vec<u8>, Refusal>) {}

    /// The checksum of its map, for a QuakeWorld server to compare with its own. With 0 qs does not.
    fn map_checksum(&mut self, state: &Arc<ClientState>) -> u32 {
        0
    }

    /// Whether it runs CSQC on the level that has just loaded. It then holds none of its entities.
    /// Without CSQC every entity is an ordinary one.
    #[doc(alias = "CSQC_Init")]
    fn start_csqc(&mut self, state: &Arc<ClientState>) -> bool {
        false
    }

    /// Reads what an entity's `SendEntity` wrote.
    #[doc(alias = "CSQC_Ent_Update")]
    fn update_entity(
        &mut self,
        state: &Arc<ClientState>,
        entity: EntityId,
        is_new: bool,
        input: &mut Reader<'_>,
    ) -> Result<(), DecodeError> {
        Err(DecodeError::Unsupported("an entity for CSQC"))
    }

    /// Forgets an entity that it holds.
    #[doc(alias = "CSQC_Ent_Remove")]
    fn remove_entity(&mut self, state: &Arc<ClientState>, entity: EntityId) {}

    /// Reads one of the game's events.
    #[doc(alias = "CSQC_Parse_Event")]
    fn event(
        &mut self,
        state: &Arc<ClientState>,
        input: &mut Reader<'_>,
    ) -> Result<(), DecodeError> {
        Err(DecodeError::Unsupported("an event for CSQC"))
    }

    /// Reads a temporary entity from its number on, and gives whether it was one of the game's own.
    /// If not, what it has read is read again as the engine's.
    #[doc(alias = "CSQC_Parse_TempEntity")]
    fn temp_entity(&mut self, state: &Arc<ClientState>, input: &mut Reader<'_>) -> bool {
        false
    }
}

impl Handler for () {}
