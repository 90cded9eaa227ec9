//! What the words of a machine's memory mean.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use glam::Vec3;
use sealed::Moment;

/// The type of a definition, or of a builtin's parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// No value.
    Void,
    /// A [`Str`].
    String,
    /// An `f32`.
    Float,
    /// A [`Vec3`].
    Vector,
    /// An [`Entity`].
    Entity,
    /// A [`Field`].
    Field,
    /// A [`Function`].
    Function,
    /// A [`Pointer`].
    Pointer,
    /// An `i32`.
    Int,
    /// A `u32`.
    Uint,
    /// An `i64`.
    Int64,
    /// A `u64`.
    Uint64,
    /// A [`Double`].
    Double,
    /// A [`Variant`].
    Variant,
    /// A type that only the compiler understands, such as a struct.
    Opaque,
}

impl Type {
    const NUMBERED: [Self; 14] = [
        Self::Void,
        Self::String,
        Self::Float,
        Self::Vector,
        Self::Entity,
        Self::Field,
        Self::Function,
        Self::Pointer,
        Self::Int,
        Self::Uint,
        Self::Int64,
        Self::Uint64,
        Self::Double,
        Self::Variant,
    ];

    /// The type that files and QuakeC's `EV_` constants give this number.
    #[inline]
    pub fn from_number(number: u32) -> Self {
        Self::NUMBERED.get(number as usize).copied().unwrap_or(Self::Opaque)
    }

    /// The type's number in files and in QuakeC's `EV_` constants.
    #[inline]
    pub fn number(self) -> u32 {
        self as u32
    }

    /// How many words a value takes.
    #[inline]
    pub const fn words(self) -> u32 {
        match self {
            Self::Vector | Self::Variant => 3,
            Self::Int64 | Self::Uint64 | Self::Double => 2,
            _ => 1,
        }
    }

    /// Whether a definition of this type can be used as a `wanted`.
    #[inline]
    pub(crate) fn serves_as(self, wanted: Self) -> bool {
        self == wanted
            || matches!((self, wanted), (Self::Int, Self::Uint) | (Self::Uint, Self::Int))
    }
}

/// The type's name in QuakeC.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Void => "void",
            Self::String => "string",
            Self::Float => "float",
            Self::Vector => "vector",
            Self::Entity => "entity",
            Self::Field => ".__variant",
            Self::Function => "void()",
            Self::Pointer => "void*",
            Self::Int => "int",
            Self::Uint => "__uint",
            Self::Int64 => "__int64",
            Self::Uint64 => "__uint64",
            Self::Double => "__double",
            Self::Variant | Self::Opaque => "__variant",
        })
    }
}

#[expect(unnameable_types, reason = "it seals a trait")]
pub(crate) mod sealed {
    /// What a machine knows as a value is read from it.
    #[derive(Clone, Copy, Debug)]
    pub struct Moment {
        /// How many entities exist.
        pub entities: u32,
        /// How often strings have been collected.
        pub collections: u32,
    }

    /// A value's form in memory. Each slice is exactly as long as the type.
    pub trait Words: Sized {
        fn decode(words: &[u32], moment: Moment) -> Self;
        fn encode(self, words: &mut [u32]);

        #[inline(always)]
        fn as_string(&self) -> Option<super::Str> {
            None
        }
    }
}

/// A Rust type that stands for a QuakeC type. Its default is all zero bits. The trait is sealed.
pub trait Value: Copy + Default + sealed::Words + 'static {
    /// The QuakeC type.
    const TYPE: Type;
}

macro_rules! value {
    ($rust:ty, $kind:ident, |$words:ident| $decode:expr, |$value:ident| $encode:expr) => {
        impl Value for $rust {
            const TYPE: Type = Type::$kind;
        }

        impl sealed::Words for $rust {
            #[inline]
            fn decode($words: &[u32], _: Moment) -> Self {
                $decode
            }

            #[inline]
            fn encode(self, words: &mut [u32]) {
                let $value = self;
                words.copy_from_slice(&$encode);
            }
        }
    };
}

value!(f32, Float, |w| f32::from_bits(w[0]), |x| [x.to_bits()]);
value!(i32, Int, |w| w[0] as i32, |x| [x as u32]);
value!(u32, Uint, |w| w[0], |x| [x]);
value!(i64, Int64, |w| bytemuck::cast([w[0], w[1]]), |x| bytemuck::cast::<_, [u32; 2]>(x));
value!(u64, Uint64, |w| bytemuck::cast([w[0], w[1]]), |x| bytemuck::cast::<_, [u32; 2]>(x));
value!(
    Double,
    Double,
    |w| Double(bytemuck::cast([w[0], w[1]])),
    |x| bytemuck::cast::<_, [u32; 2]>(x.0)
);
value!(
    Vec3,
    Vector,
    |w| Vec3::new(f32::from_bits(w[0]), f32::from_bits(w[1]), f32::from_bits(w[2])),
    |v| [v.x.to_bits(), v.y.to_bits(), v.z.to_bits()]
);
value!(Variant, Variant, |w| Variant([w[0], w[1], w[2]]), |v| v.0);

/// QuakeC's `__double`. A bare `f64` is no [`Value`], so a literal such as `3.0` is always a `float`.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Double(pub f64);

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $kind:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// The null value.
            pub const NULL: Self = Self(0);

            /// The value that a word of memory stands for.
            #[inline]
            pub const fn from_bits(bits: u32) -> Self {
                Self(bits)
            }

            /// The word that stands for this value in memory.
            #[inline]
            pub const fn to_bits(self) -> u32 {
                self.0
            }
        }

        value!($name, $kind, |w| $name(w[0]), |x| [x.0]);
    };
}

/// A string. [`Machine::text`](crate::Machine::text) gives its bytes.
///
/// A temporary string lasts while a word of the machine's memory holds it. Once it has been
/// collected, using this value is [an error](crate::Cause::CollectedString). To keep a string,
/// store it in the machine, [intern](crate::Machine::intern) it or copy its text.
#[derive(Clone, Copy, Default)]
#[doc(alias = "string_t")]
pub struct Str(
    pub(crate) u32,
    /// How many collections there had been when the host got it.
    pub(crate) u32,
);

impl Value for Str {
    const TYPE: Type = Type::String;
}

impl sealed::Words for Str {
    #[inline]
    fn decode(words: &[u32], moment: Moment) -> Self {
        Self(words[0], moment.collections)
    }

    #[inline]
    fn encode(self, words: &mut [u32]) {
        words[0] = self.0;
    }

    #[inline(always)]
    fn as_string(&self) -> Option<Str> {
        Some(*self)
    }
}

impl PartialEq for Str {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Str {}

impl PartialOrd for Str {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Str {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl Hash for Str {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl fmt::Debug for Str {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Str").field(&self.0).finish()
    }
}

handle! {
    /// A function or builtin: its index, with its program's number in the top byte.
    #[doc(alias = "func_t")]
    Function, Function
}

handle! {
    /// A byte offset in the machine's memory, or a temporary string used as a buffer.
    Pointer, Pointer
}

impl Str {
    /// The null value.
    pub const NULL: Self = Self::from_bits(0);

    /// Whatever string this word names at the time when it is used.
    #[inline]
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits, u32::MAX)
    }

    /// The word that stands for this value in memory.
    #[inline]
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// Whether this is the null string, which is not the same as an empty one.
    #[inline]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }
}

impl Pointer {
    /// Whether this is the null pointer.
    #[inline]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }
}

impl Function {
    /// Whether this is the null function of any program.
    #[inline]
    pub const fn is_null(self) -> bool {
        self.index() == 0
    }

    /// The program that it belongs to.
    #[inline]
    pub const fn program(self) -> Program {
        Program((self.0 >> 24) as u8)
    }

    /// Its place in its program's [`functions`](crate::Progs::functions).
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize & 0x00ff_ffff
    }

    #[inline]
    pub(crate) const fn of(program: Program, index: u32) -> Self {
        Self((program.0 as u32) << 24 | index)
    }
}

/// One of a machine's programs. They are numbered in the order of loading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Program(pub(crate) u8);

impl Program {
    /// The program that the machine was made for.
    pub const MAIN: Self = Self(0);

    /// The program with this number, which may not exist.
    #[inline]
    pub const fn new(number: u8) -> Self {
        Self(number)
    }

    /// The number by which QuakeC knows it.
    #[inline]
    pub const fn number(self) -> u8 {
        self.0
    }

    #[inline]
    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }
}

/// An entity's number. One read from a machine always exists: a bad number reads as the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[doc(alias = "edict_t")]
pub struct Entity(pub(crate) u32);

impl Entity {
    /// Entity 0.
    pub const WORLD: Self = Self(0);

    /// The entity with this number.
    #[inline]
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// The entity's number.
    #[inline]
    pub const fn number(self) -> u32 {
        self.0
    }

    /// The entity's number, for indexing the host's tables.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether this is the world, which QuakeC also uses for "no entity".
    #[inline]
    pub const fn is_world(self) -> bool {
        self.0 == 0
    }
}

impl From<u32> for Entity {
    #[inline]
    fn from(number: u32) -> Self {
        Self(number)
    }
}

impl From<Entity> for u32 {
    #[inline]
    fn from(entity: Entity) -> Self {
        entity.0
    }
}

impl Value for Entity {
    const TYPE: Type = Type::Entity;
}

impl sealed::Words for Entity {
    #[inline]
    fn decode(words: &[u32], moment: Moment) -> Self {
        if words[0] < moment.entities { Self(words[0]) } else { Self::WORLD }
    }

    #[inline]
    fn encode(self, words: &mut [u32]) {
        words[0] = self.0;
    }
}

/// The three words of a parameter or result, whatever they hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "eval_t")]
pub struct Variant(pub [u32; 3]);

impl Variant {
    /// The words of `value`, padded with zeros.
    #[inline]
    pub fn of<T: Value>(value: T) -> Self {
        let mut words = [0; 3];
        value.encode(&mut words[..T::TYPE.words() as usize]);
        Self(words)
    }
}

macro_rules! place {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        pub struct $name<T>(pub(crate) u32, PhantomData<fn() -> T>);

        impl<T> $name<T> {
            #[inline]
            pub(crate) const fn at(word: u32) -> Self {
                Self(word, PhantomData)
            }

            /// The same words, read as another type.
            #[inline]
            pub const fn cast<U>(self) -> $name<U> {
                $name::at(self.0)
            }

            /// The place that starts `words` further on, such as a vector's component.
            #[inline]
            pub const fn skip<U>(self, words: u32) -> $name<U> {
                $name::at(self.0.saturating_add(words))
            }
        }

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}

        impl<T> PartialEq for $name<T> {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl<T> Eq for $name<T> {}

        impl<T> Hash for $name<T> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.0.hash(state);
            }
        }

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.0).finish()
            }
        }
    };
}

place! {
    /// Where each entity holds a `T`.
    Field
}

place! {
    /// Where a machine holds a global `T`.
    Global
}

impl<T> Field<T> {
    /// The field's offset within an entity, in words.
    #[inline]
    pub const fn offset(self) -> u32 {
        self.0
    }
}

impl<T> Global<T> {
    /// The pointer through which QuakeC reaches this global.
    #[inline]
    pub const fn pointer(self) -> Pointer {
        Pointer(self.0.wrapping_mul(4))
    }
}

impl<T> Default for Field<T> {
    fn default() -> Self {
        Self::at(0)
    }
}

impl<T: 'static> Value for Field<T> {
    const TYPE: Type = Type::Field;
}

impl<T> sealed::Words for Field<T> {
    #[inline]
    fn decode(words: &[u32], _: Moment) -> Self {
        Self::at(words[0])
    }

    #[inline]
    fn encode(self, words: &mut [u32]) {
        words[0] = self.0;
    }
}

/// Truncates as x86 does: a NaN, or a float too large for an int, gives `i32::MIN`.
#[inline]
pub fn to_int(x: f32) -> i32 {
    if x.abs() < 2_147_483_648.0 { x as i32 } else { i32::MIN }
}
