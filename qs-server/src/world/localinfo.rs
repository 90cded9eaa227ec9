//! Tells a program what the console has changed in the localinfo.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use quakec_vm::{Entity, Result};

use crate::console::ENGINE;
use crate::world::{Vm, World};

impl World {
    /// Call before console text runs.
    pub(crate) fn watch_localinfo(&mut self) {
        if !self.hooks.localinfo_changed.is_null() {
            self.old_localinfo.get_or_insert_with(|| self.shared.console.localinfo.clone());
        }
    }

    /// Calls `localinfoChanged` for each key that has changed since it was last called.
    pub(crate) fn tell_of_localinfo(&mut self, vm: &mut Vm) -> Result<()> {
        let Some(old) = self.old_localinfo.take() else { return Ok(()) };
        let new = &self.shared.console.localinfo;
        if new.revision() == old.revision() || self.var(ENGINE.pr_imitatemvdsv).value() < 0.0 {
            return Ok(());
        }
        let new = new.clone();
        let keys: BTreeSet<_> = old.iter().chain(new.iter()).map(|(key, _)| key).collect();
        for key in keys.into_iter().filter(|&key| old.get(key) != new.get(key)) {
            let texts = [key, old.get(key), new.get(key)].map(|text| text.as_bytes());
            self.call_with_texts(vm, Entity::WORLD, self.hooks.localinfo_changed, texts)?;
        }
        Ok(())
    }
}
