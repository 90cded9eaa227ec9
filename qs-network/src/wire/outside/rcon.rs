//! The remote console's two kinds of proof: the password itself, or a signature made with it.

use std::net::SocketAddr;
use std::time::Duration;

use sha1::{Digest, Sha1};
use subtle::ConstantTimeEq;

use super::words::words;

/// How far a signature's date may be from ours. It bounds the time in which one can be replayed.
const MAX_SKEW: Duration = Duration::from_secs(1800);

/// A command for the console, from somebody who has yet to be believed.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rcon {
    /// Where it claims to come from.
    pub address: SocketAddr,
    /// The command.
    pub command: Vec<u8>,
    pub(super) proof: Vec<u8>,
}

impl Rcon {
    /// It takes as long for a guess that is nearly right as for any other.
    pub(in crate::wire) fn is_proved(&self, password: &[u8], date: Duration) -> bool {
        let is_password = Sha1::digest(&self.proof).ct_eq(&Sha1::digest(password)).into();
        !password.is_empty() && (is_password || self.is_signed(password, date).unwrap_or(false))
    }

    /// What FTE's client sends by default: in hexadecimal, a SHA-1 and then the date that it covers.
    fn is_signed(&self, password: &[u8], date: Duration) -> Option<bool> {
        let (signature, stamp) = self.proof.split_at_checked(40)?;
        let padded = format!("{:0<16}", str::from_utf8(stamp).ok()?);
        let signed_at = Duration::from_secs(u64::from_str_radix(&padded, 16).ok()?.swap_bytes());
        let mut hasher = Sha1::new_with_prefix([b"rcon ", password, stamp, b" "].concat());
        words(&self.command).for_each(|word| hasher.update([word, b" "].concat()));
        let expected: String = hasher.finalize().iter().map(|byte| format!("{byte:02X}")).collect();
        let matches = bool::from(expected.as_bytes().ct_eq(&signature.to_ascii_uppercase()));
        Some(matches && date.abs_diff(signed_at) <= MAX_SKEW)
    }
}

/// The proof is left out, so that no log holds it.
impl std::fmt::Debug for Rcon {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let command = self.command.escape_ascii();
        write!(f, "Rcon({}: {command})", self.address)
    }
}
