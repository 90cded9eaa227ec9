//! The optimisations and the JIT on generated programs.

use proptest::prelude::*;

use crate::generator::compare;
use crate::seeded;

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_optimisations_cannot_be_observed(bytes in prop::collection::vec(any::<u8>(), 200..800)) {
        compare(&bytes);
    }
}
