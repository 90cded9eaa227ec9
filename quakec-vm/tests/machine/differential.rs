//! The optimisations and the JIT on generated programs.

use proptest::prelude::*;

use crate::generator::{compare, compare_values};
use crate::seeded;

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_optimisations_cannot_be_observed(bytes in prop::collection::vec(any::<u8>(), 200..800)) {
        compare(&bytes);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn an_error_shows_the_same_values_with_the_jit(bytes in prop::collection::vec(any::<u8>(), 200..800)) {
        compare_values(&bytes);
    }
}
