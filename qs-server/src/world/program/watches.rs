//! The sets of fields whose writes the machine records for us.

use quakec_vm::{Machine, Watch};

use crate::surface::Fields;

#[derive(Clone)]
pub(crate) struct Watches {
    /// What the rules of sight read.
    pub facts: Watch,
    pub send_flags: Watch,
    /// What can give an idle entity something to do in a physics frame.
    pub wakers: Watch,
    pub solid: Watch,
    pub senders: Watch,
    /// Every field, once a client across the network has been shown anything.
    pub entity_state: Watch,
    /// Has no fields until a recording needs checksums.
    pub audit: Watch,
}

impl Fields {
    pub(crate) fn watch(&self, machine: &mut Machine, watches: &Watches) {
        macro_rules! watch {
            ($watch:ident: $($field:ident),+) => { $(machine.watch_field(watches.$watch, self.$field);)+ };
        }
        watch!(facts: send_entity, customize, pvsflags, effects, viewmodelforclient, tag_entity);
        watch!(facts: nodrawtoclient, drawonlytoclient);
        watch!(facts: dimension_see, dimension_seen, dimension_ghost);
        watch!(send_flags: send_flags, version);
        watch!(solid: solid);
        watch!(senders: send_entity);
        watch!(wakers: movetype, nextthink, customphysics);
    }
}
