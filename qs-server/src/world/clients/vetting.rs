//! Asks the program whether a client may come in.

use bstr::BString;
use qs_network::protocol::{Dialect, Pext, Pext2, Protocol};
use quakec_vm::{Entity, Result, Str};

use crate::world::{Entities, Names, Vm, World};

/// What a client can do, as `SV_CheckRejectConnection` is told it.
fn features(dialect: Dialect) -> String {
    let Dialect { pext, pext2, .. } = dialect;
    let protocol = match dialect.protocol {
        Protocol::QuakeWorld => "qw",
        Protocol::DarkPlaces => "dp7",
        Protocol::FitzQuake => "fitz666",
        _ => "nq",
    };
    let [sounds, models, entities, visible] = qs_network::wire::classic_limits(dialect)
        .unwrap_or([Names::MAX, Names::MAX, Entities::MAX as usize, Entities::MAX as usize]);
    let mut text = format!(
        "\\basicprotocol\\{protocol}\\maxsounds\\{sounds}\\maxmodels\\{models}\\maxentities\\{entities}\\maxvisentities\\{visible}"
    );
    let named = [Pext::LIGHTSTYLECOL, Pext::CSQC, Pext::FLOATCOORDS].into_iter().collect::<Pext>();
    text.extend((pext & named).iter_names().map(|(name, _)| format!("\\PEXT_{name}\\1")));
    let pext2 = pext2 - Pext2::SETANGLEDELTA;
    text.extend(pext2.iter_names().map(|(name, _)| format!("\\PEXT2_{name}\\1")));
    text
}

impl World {
    /// The program's reason to refuse a client, if it has one.
    pub(crate) fn vet(
        &mut self,
        vm: &mut Vm,
        address: &str,
        userinfo: &[u8],
        dialect: Dialect,
    ) -> Result<Option<BString>> {
        let texts = [address.as_bytes(), userinfo, &features(dialect).into_bytes()];
        let is_asked = self.call_with_texts(vm, Entity::WORLD, self.hooks.check_reject, texts)?;
        let reason = is_asked.then(|| vm.text(vm.returned::<Str>()).to_owned());
        Ok(reason.filter(|reason| !reason.is_empty()))
    }
}
