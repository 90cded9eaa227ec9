//! `checkextension`.

use quakec_vm::{Entity, Str};

use crate::builtins::Builtins;
use crate::surface::{Kind, Status};
use crate::world::{Vm, World, cost};

/// The re-release has other uses for their builtins' numbers or their bits of `effects`.
const TAKEN_BY_RERELEASE: &str = "DP_EF_ADDITIVE DP_EF_BLUE DP_EF_NODRAW DP_EF_RED \
    DP_QC_RANDOMVEC DP_QC_TRACEBOX FTE_QC_INFOKEY QW_ENGINE";

pub(super) fn register(table: &mut Builtins) {
    table.add(99, "checkextension", checkextension);
}

pub(crate) fn offers(table: &Builtins, extension: &[u8]) -> bool {
    Kind::Extension.find(extension).is_some_and(|it| {
        it.row.status == Status::Implemented
            && it.row.note.split_whitespace().all(|builtin| table.named(builtin).is_some())
    })
}

/// An operator can hide one by setting `pr_ext_` and its name to 0.
fn checkextension(vm: &mut Vm, world: &mut World, name: Str, _player: Option<Entity>) -> bool {
    has_extension(vm, world, vm.text(name))
}

pub(crate) fn has_extension(vm: &Vm, world: &World, wanted: &[u8]) -> bool {
    vm.spend(cost::CHORE);
    let vars = &world.shared.console.vars;
    let is_hidden = || {
        let switch = vars.find([b"pr_ext_", wanted].concat()).map(|id| &vars[id]);
        switch.is_some_and(|switch| !switch.text().is_empty() && !switch.is_on())
    };
    let is_taken = world.compat.rerelease_builtins
        && TAKEN_BY_RERELEASE.split(' ').any(|name| wanted.eq_ignore_ascii_case(name.as_bytes()));
    let is_barred = !world.shared.may_reach_network
        && ["DP_QC_URI_GET", "DP_QC_URI_POST"]
            .iter()
            .any(|name| wanted.eq_ignore_ascii_case(name.as_bytes()));
    offers(vm.builtins(), wanted) && !is_barred && !is_taken && !is_hidden()
}

#[test]
fn an_extension_is_offered_exactly_if_its_row_is_implemented() {
    let table = crate::builtins::table(crate::world::Compat::NETQUAKE);
    for it in Kind::Extension.entries() {
        let name = it.name.to_ascii_lowercase();
        assert_eq!(offers(&table, name.as_bytes()), it.row.status == Status::Implemented, "{name}");
    }
    assert!(!offers(&Builtins::new(), b"DP_QC_ETOS"));
}
