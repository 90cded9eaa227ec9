//! The pairs of operations that share one handler, and so one dispatch.
//!
//! Each costs compile time, so operations are paired only within the families in which Nexuiz,
//! Nuclide and loops of arithmetic use them.

use std::any::TypeId;

use super::Handler;
use super::cursor::handler;
use super::ops::*;

pub(super) type Pair = (TypeId, TypeId, Handler);

type A<O> = Fed<O, true, false>;
type B<O> = Fed<O, false, true>;
type Unless<T> = Branch<T, false>;

/// Each of the first list, followed by each of that list or the second.
macro_rules! family {
    ($($both:ty),+; $($second:ty),+) => { family!(@rows [$($both),+] [$($both,)+ $($second),+]) };
    (@rows [$($first:ty),+] $seconds:tt) => { &[$(family!(@row $first $seconds)),+] };
    (@row $first:ty [$($second:ty),+]) => {
        &[$((TypeId::of::<$first>(), TypeId::of::<$second>(), handler::<Then<$first, $second>>)),+]
    };
}

pub(super) static FAMILIES: &[&[&[Pair]]] = &[
    // Game logic.
    family! {
        Move, MoveV, LoadField<1>, LoadField<3>, AddressAndStore<1>, AddressAndStore<3>, Address,
        StoreField<1>, StorePointer<1>, If<true>, If<false>, Unless<EqF>, Unless<LtF>, Unless<LeF>,
        A<Unless<EqF>>, A<Unless<LtF>>, B<Unless<LtF>>, A<Unless<LeF>>, B<Unless<LeF>>;
        AddF, SubF, MulF, BitAndF, Unless<NeF>, Unless<AndF>, Unless<OrF>, IfFloat<false>, Set<EqF>,
        Set<LtF>, Call<0>, Call<1>, Call<2>, Return, Jump, FarJump
    },
    // Floats.
    family! {
        LoadField<1>, AddF, A<AddF>, B<AddF>, SubF, A<SubF>, B<SubF>, MulF, A<MulF>, B<MulF>, DivF,
        A<DivF>, B<DivF>, BitAndF, A<BitAndF>, Dot, Fed<Dot, true, true>;
        Move, AddressAndStore<1>, StoreField<1>, If<false>, Unless<LtF>, A<Unless<EqF>>,
        A<Unless<LtF>>, B<Unless<LtF>>, A<Unless<LeF>>, B<Unless<LeF>>, B<MulVF>, Call<0>, Return,
        FarJump
    },
    // Vectors.
    family! {
        LoadField<3>, AddV, A<AddV>, B<AddV>, SubV, A<SubV>, B<SubV>, MulVF, A<MulVF>, B<MulVF>;
        Dot, B<Dot>, Fed<Dot, true, true>, AddressAndStore<3>, LoadField<1>, MoveV, Call<0>
    },
    // Ints, pointers and arrays.
    family! {
        Move, AddI, SubI, MulI, BitAndI, BitXorI, ShiftRightI, ShiftLeftI, AddWords, LoadPointer<1>,
        StoreIndexed<1>, CheckBound, LoadArray<1>, GlobalAddress, If<false>, Unless<LtI>;
        StorePointer<1>, Call<0>, Call<2>, Return, FarJump
    },
];
