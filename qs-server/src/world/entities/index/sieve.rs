//! A signature of 64 bits for each entity, stored so that 64 entities are tested at once.

use quakec_vm::Entity;

/// Lets through the signatures that share a bit with each of two masks.
#[derive(Clone, Copy)]
pub(super) struct Mesh(pub [u64; 2]);

/// How many words of a bit's plane lie together, in one cache line.
const LINE: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Sieve {
    signatures: Vec<u64>,
    /// For each 512 entities and each bit of a signature, the entities that have it.
    planes: Vec<[[u64; LINE]; 64]>,
}

/// The places of a word's bits, lowest first.
#[inline]
pub(super) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(place)
    })
}

impl Sieve {
    #[inline]
    pub(crate) fn set(&mut self, entity: Entity, signature: u64) {
        let (index, group) = (entity.index(), entity.index() / 64);
        if index >= self.signatures.len() {
            self.planes.resize(group / LINE + 1, [[0; LINE]; 64]);
            self.signatures.resize(self.planes.len() * LINE * 64, 0);
        }
        for bit in ones(std::mem::replace(&mut self.signatures[index], signature) ^ signature) {
            self.planes[group / LINE][bit][group % LINE] ^= 1 << (index % 64);
        }
    }

    /// Which of the 64 entities from `group * 64` on pass.
    #[inline]
    pub(crate) fn sift(&self, group: usize, Mesh([first, second]): Mesh) -> u64 {
        let Some(planes) = self.planes.get(group / LINE) else { return 0 };
        let any = |mask| ones(mask).fold(0, |all, bit| all | planes[bit][group % LINE]);
        any(first) & any(second)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_signatures_that_meet_both_masks_pass() {
        let mut sieve = Sieve::default();
        let signatures = [(3, 0b101), (4, 0b001), (70, 0b110), (700, !0), (5, 0b101), (5, 0b100)];
        signatures.into_iter().for_each(|(number, bits)| sieve.set(Entity::new(number), bits));
        let passed = (0..20).flat_map(|group| {
            ones(sieve.sift(group, Mesh([0b011, 0b100]))).map(move |bit| group * 64 + bit)
        });
        assert_eq!(passed.collect::<Vec<_>>(), [3, 70, 700]);
    }
}
