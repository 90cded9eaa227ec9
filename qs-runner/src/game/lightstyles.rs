//! A level's light styles, and which of them a player lacks.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::value::LightStyle;

#[derive(Clone, Debug, Default)]
pub(crate) struct LightStyles {
    /// Each style, with the revision that last changed it.
    styles: BTreeMap<u16, (LightStyle, u64)>,
    revision: u64,
}

impl LightStyles {
    pub(crate) fn get(&self, style: u16) -> Option<&LightStyle> {
        self.styles.get(&style).map(|(style, _)| style)
    }

    pub(crate) fn set(&mut self, style: u16, pattern: &[u8], colour: Option<Vec3>) {
        if self.get(style).is_some_and(|old| *old.pattern == *pattern && old.colour == colour) {
            return;
        }
        self.revision += 1;
        let new = LightStyle { style, pattern: pattern.into(), colour };
        self.styles.insert(style, (new, self.revision));
    }

    /// Adds to `out` the styles changed since revision `known`, and moves that up to date.
    pub(crate) fn take_since(&self, known: &mut u64, out: &mut Vec<LightStyle>) {
        if *known != self.revision {
            let changed = self.styles.values().filter(|(_, revision)| revision > known);
            out.extend(changed.map(|(style, _)| style.clone()));
            *known = self.revision;
        }
    }
}
