//! Info keys that are long or binary, which go in pieces under `_pext_infoblobs`.

use bstr::BString;
use qs_network::protocol::Svc;
use quakec_vm::Entity;
use quakec_vm::library::parse_int;

use super::commands::MOST_INFO;
use crate::console::{Command, Info};
use crate::world::{World, slot_of};

/// A client's part in that.
#[derive(Clone, Debug, Default)]
pub(crate) struct Blobs {
    pub are_on: bool,
    /// The key that it is sending, and the value so far.
    partial: (BString, BString),
}

impl Blobs {
    /// Takes `setinfo KEY PIECE OFFSET`, where a `+` after the offset announces more. Gives the key
    /// and its value once that is whole.
    pub(super) fn receive(&mut self, command: &Command) -> Option<(BString, BString)> {
        let [key, piece] = [1, 2].map(|at| Info::decode(command.word(at)));
        let offset = usize::try_from(parse_int(command.word(3))).ok()?;
        if offset == 0 {
            self.partial = (key.clone().into(), BString::default());
        }
        let (known, value) = &mut self.partial;
        if *known != key || value.len() != offset || offset > MOST_INFO {
            return None;
        }
        value.extend(piece);
        (!command.word(3).ends_with(b"+")).then(|| std::mem::take(&mut self.partial))
    }
}

impl World {
    /// Tells every player of one key of a client's.
    pub(super) fn tell_of_key(&mut self, owner: Entity, key: &[u8], value: &[u8]) {
        let plain = Svc::SetInfo { slot: slot_of(owner), key, value };
        if Svc::is_plain_info(key, value) {
            return self.tell_all(plain);
        }
        let name = Info::encode(key);
        for reader in self.shared.clients.slots() {
            if self.shared.clients.get(reader).is_some_and(|it| it.blobs.are_on) {
                let pieces = Svc::info_blob(owner.number() as u8, &name, value);
                pieces.for_each(|piece| self.tell(reader, piece));
            } else {
                self.tell(reader, plain);
            }
        }
    }
}
