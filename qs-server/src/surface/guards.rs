//! The unsupported settings that restrict who may join, command or download. A served game that
//! asks for one does not start, since it would be more open than its operator believes.

use super::Entry;

/// Each with the values that ask for no such thing, beside those that are harmless anyway.
const GUARDS: [(&str, &[&str]); 16] = [
    ("aliaslevel", &[]),
    ("cmd_gamecodelevel", &[]),
    ("crypto_aeslevel", &["2"]),
    ("net_enable_dtls", &["1", "2"]),
    ("net_enabled", &[]),
    ("net_ice_relayonly", &[]),
    ("rank_needlogin", &[]),
    ("rcon_level", &["29", "30", "50"]),
    ("restrict", &[]),
    ("sv_banproxies", &[]),
    ("sv_getrealip", &["1"]),
    ("sv_login", &[]),
    ("sv_maxping", &[]),
    ("sv_protocol", &[]),
    ("sv_pure", &[]),
    ("sv_realip_kick", &[]),
];

pub(crate) fn guards() -> impl Iterator<Item = &'static str> {
    GUARDS.into_iter().map(|(name, _)| name)
}

impl Entry {
    /// Whether it asks for such a guard with this value.
    pub(crate) fn restricts(&self, text: &[u8]) -> bool {
        let mut own = GUARDS.iter().filter(|(name, _)| *name == self.name);
        !self.row.is_harmless(text)
            && own.any(|(_, lenient)| lenient.iter().all(|it| it.as_bytes() != text))
    }
}

#[test]
fn each_guard_is_unsupported() {
    use super::Kind::{Command, Variable};
    let is_known = |name: &&str| {
        [Command, Variable].iter().any(|kind| kind.unsupported(name.as_bytes()).is_some())
    };
    assert_eq!(guards().find(|name| !is_known(name)), None);
}
