//! The remote console's two kinds of proof: the password itself, or a signature made with it.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use md4::Md4;
use sha1::{Digest, Sha1};
use subtle::ConstantTimeEq;

use super::words::{number, words};

/// How far a signature's date may be from ours, and so how long a used one must be remembered.
const MAX_SKEW: Duration = Duration::from_secs(1800);
/// More than one address may use in twice that time.
const MAX_USED: usize = 1 << 17;

/// Which proofs of the password the remote console takes. The default takes all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "sv_crypt_rcon", alias = "rcon_secure")]
pub struct RconRules {
    /// The password itself.
    pub takes_plain: bool,
    /// A signature that covers a date.
    pub takes_dated: bool,
    /// How far that date may be from the server's. More than half an hour counts as that.
    pub max_skew: Duration,
}

impl Default for RconRules {
    fn default() -> Self {
        Self { takes_plain: true, takes_dated: true, max_skew: MAX_SKEW }
    }
}

/// What shows that a command's sender knows the password.
pub(in crate::wire) enum Proof {
    Password,
    Signature(Signature),
}

/// It covers the date, in whole seconds, and the command.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::wire) struct Signature {
    date: u64,
    digest: [u8; 20],
}

/// The signatures that have been accepted.
#[derive(Clone, Default)]
pub(in crate::wire) struct UsedSignatures {
    used: BTreeSet<Signature>,
    /// Those dated earlier may have been used and forgotten.
    known_from: u64,
    /// Those dated earlier may have been used before this run. `None` stands for its start.
    pub(in crate::wire) first_date: Option<u64>,
}

impl UsedSignatures {
    /// Notes a signature, and gives whether this is surely its first use. This run of the server
    /// `started` at that date.
    pub(in crate::wire) fn spend(
        &mut self,
        signature: Signature,
        started: Duration,
        date: Duration,
    ) -> bool {
        let expired = date.saturating_sub(MAX_SKEW).as_secs();
        while let Some(&oldest) = self.used.first()
            && (oldest.date < expired || self.used.len() >= MAX_USED)
        {
            self.used.pop_first();
            self.known_from = self.known_from.max(oldest.date + 1);
        }
        let first_date = self.first_date.unwrap_or(started.as_secs());
        signature.date >= self.known_from.max(first_date) && self.used.insert(signature)
    }

    /// A date that is later than that of any used signature.
    pub(in crate::wire) fn horizon(&self) -> u64 {
        let after_last = self.used.last().map_or(0, |last| last.date + 1);
        after_last.max(self.known_from).max(self.first_date.unwrap_or(0))
    }
}

/// A command for the console, from somebody who has yet to be believed.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rcon {
    /// Where it claims to come from.
    pub address: SocketAddr,
    /// The command.
    pub command: Vec<u8>,
    pub(super) proof: Vec<u8>,
    /// What a DarkPlaces client has signed: the date or a challenge, and the command.
    pub(super) signed: Option<Vec<u8>>,
    /// That challenge.
    pub(in crate::wire) challenge: Option<u32>,
}

impl Rcon {
    /// What follows `srcon HMAC-MD4 `: its kind, 16 bytes, the date or a challenge, and the command.
    pub(super) fn of_darkplaces(address: SocketAddr, text: &[u8]) -> Option<Self> {
        let dated = text.strip_prefix(b"TIME ");
        let (proof, signed) = dated.or(text.strip_prefix(b"CHALLENGE "))?.split_at_checked(16)?;
        let signed = signed.strip_prefix(b" ")?.split(|&byte| byte == 0).next()?;
        let command = signed.splitn(2, |&byte| byte == b' ').nth(1)?.trim_ascii().into();
        let challenge =
            if dated.is_some() { None } else { Some(words(signed).next().and_then(number)?) };
        Some(Self { address, command, proof: proof.into(), signed: Some(signed.into()), challenge })
    }

    fn darkplaces_signature(
        &self,
        signed: &[u8],
        password: &[u8],
        date: Duration,
    ) -> Option<Signature> {
        let seconds = signed.split(|byte| !byte.is_ascii_digit()).next()?;
        let seconds = self
            .challenge
            .map_or(str::from_utf8(seconds).ok()?.parse().ok(), |_| Some(date.as_secs()))?;
        let mut key =
            if password.len() > 64 { Md4::digest(password).to_vec() } else { password.into() };
        key.resize(64, 0);
        let keyed = |pad: u8, text: &[u8]| {
            Md4::new_with_prefix(key.iter().map(|byte| byte ^ pad).collect::<Vec<_>>())
                .chain_update(text)
                .finalize()
        };
        let expected = keyed(0x5c, &keyed(0x36, signed));
        let signature = Signature { date: seconds, digest: Sha1::digest(expected).into() };
        bool::from(expected.ct_eq(&self.proof)).then_some(signature)
    }

    /// It takes as long for a guess that is nearly right as for any other.
    pub(in crate::wire) fn prove(
        &self,
        password: &[u8],
        date: Duration,
        rules: RconRules,
    ) -> Option<Proof> {
        let signature = match &self.signed {
            _ if password.is_empty() => return None,
            Some(signed) => self.darkplaces_signature(signed, password, date)?,
            None if Sha1::digest(&self.proof).ct_eq(&Sha1::digest(password)).into() => {
                return rules.takes_plain.then_some(Proof::Password);
            }
            None => self.signature(password)?,
        };
        let skew = Duration::from_secs(date.as_secs().abs_diff(signature.date));
        let is_timely = rules.takes_dated && skew <= rules.max_skew.min(MAX_SKEW);
        (is_timely || self.challenge.is_some()).then_some(Proof::Signature(signature))
    }

    /// What FTE's client sends by default: in hexadecimal, a SHA-1 and then the date that it covers.
    fn signature(&self, password: &[u8]) -> Option<Signature> {
        let (signature, stamp) = self.proof.split_at_checked(40)?;
        let padded = format!("{:0<16}", str::from_utf8(stamp).ok()?);
        let signed_at = Duration::from_secs(u64::from_str_radix(&padded, 16).ok()?.swap_bytes());
        let mut hasher = Sha1::new_with_prefix([b"rcon ", password, stamp, b" "].concat());
        words(&self.command).for_each(|word| hasher.update([word, b" "].concat()));
        let digest: [u8; 20] = hasher.finalize().into();
        let expected: String = digest.iter().map(|byte| format!("{byte:02X}")).collect();
        let matches = bool::from(expected.as_bytes().ct_eq(&signature.to_ascii_uppercase()));
        if matches { Some(Signature { date: signed_at.as_secs(), digest }) } else { None }
    }
}

/// The proof is left out, so that no log holds it.
impl std::fmt::Debug for Rcon {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let command = self.command.escape_ascii();
        write!(f, "Rcon({}: {command})", self.address)
    }
}

#[test]
fn a_signature_that_is_forgotten_for_want_of_room_stays_refused() {
    let nth = |n: usize| {
        let mut digest = [0; 20];
        digest[..8].copy_from_slice(&(n as u64).to_be_bytes());
        Signature { date: n as u64 / 100, digest }
    };
    let mut used = UsedSignatures::default();
    let mut spend = |n| used.spend(nth(n), Duration::ZERO, MAX_SKEW);
    assert!((0..MAX_USED + 500).all(&mut spend));
    assert!(![0, 499, 500, MAX_USED].into_iter().any(spend));
    assert!(used.used.len() <= MAX_USED);
}
