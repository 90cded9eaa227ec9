//! Narrows a search of the entities to a few that may match.
//!
//! A field that is searched often gets a sieve. A watch tells which entities to read again, so a
//! search costs what was written since the last, and a step for each 64 entities.

mod sieve;
mod signature;

use glam::Vec3;
use quakec_vm::{Entity, Field, Machine, Result, Str, Watch, to_int};

use crate::world::{Entities, Fields, Flags, Solid};
use sieve::{Mesh, Sieve, ones};

/// A field gets a sieve at this search of it.
const SEARCHES_TO_INDEX: u8 = 4;
/// A write to one field has all of its kind read again, so their number is limited.
const MAX_SIEVES: usize = 24;

/// What a search looks for.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    Text(Field<Str>, Str),
    /// The same bits, or the same float.
    Word(Field<u32>, u32),
    /// Any of these flags.
    Flags(Field<f32>, i32),
    /// A box that comes within a radius of a point.
    Near(Vec3, f32),
    /// The same, if it [can be found](is_findable). Most of a large game's entities are only data,
    /// and lie at the origin.
    FindableNear(Vec3, f32),
}

pub(crate) fn is_findable(machine: &Machine, fields: &Fields, entity: Entity) -> bool {
    machine.get(entity, fields.solid) != f32::from(Solid::Not)
        || to_int(machine.get(entity, fields.flags)) & Flags::FINDABLE_NONSOLID.bits() != 0
}

/// What is [`Wanted`], in the terms of an index that is up to date.
#[derive(Clone, Copy)]
pub(crate) struct Filter {
    kind: usize,
    sieve: Option<usize>,
    mesh: Mesh,
}

/// The sieves for one kind of search.
#[derive(Clone)]
struct Family {
    watch: Watch,
    fields: Vec<Field<u32>>,
    sieves: Vec<Sieve>,
    /// By a field's offset, how often it was searched with no sieve.
    searches: Vec<u8>,
}

#[derive(Clone)]
pub(crate) struct Index {
    families: [Family; 4],
    text_epoch: u64,
}

impl Index {
    pub(crate) fn new(machine: &mut Machine) -> Result<Self> {
        let mut family = || {
            let (fields, sieves, searches) = Default::default();
            machine.watch().map(|watch| Family { watch, fields, sieves, searches })
        };
        Ok(Self { families: [family()?, family()?, family()?, family()?], text_epoch: 0 })
    }

    /// Catches up with what was written. The field must exist.
    #[inline(always)]
    pub(crate) fn prepare(
        &mut self,
        machine: &mut Machine,
        fields: &Fields,
        wanted: Wanted,
    ) -> Filter {
        let [texts, words, flags, places] = &mut self.families;
        let (kind, sieve, mesh) = match wanted {
            Wanted::Text(field, string) => {
                let sign = |machine: &mut Machine, entity, field: Field<u32>| {
                    signature::of_string(machine, machine.get(entity, field.cast()))
                };
                if std::mem::replace(&mut self.text_epoch, machine.text_epoch()) != self.text_epoch
                {
                    texts.read_all(machine, 0, sign);
                }
                let sieve = texts.prepare(machine, field.cast(), |_, _| {}, sign);
                (0, sieve, signature::halves(signature::of_text(machine.text(string))))
            }
            Wanted::Word(field, word) => {
                let sieve = words.prepare(
                    machine,
                    field,
                    |_, _| {},
                    |machine, entity, field| signature::of_word(machine.get(entity, field)),
                );
                (1, sieve, signature::halves(signature::of_word(word)))
            }
            Wanted::Flags(field, bits) => {
                let sieve = flags.prepare(
                    machine,
                    field.cast(),
                    |_, _| {},
                    |machine, entity, field| {
                        (to_int(machine.get(entity, field.cast())) as u32).into()
                    },
                );
                (2, sieve, Mesh([(bits as u32).into(); 2]))
            }
            Wanted::Near(point, radius) | Wanted::FindableNear(point, radius) => {
                let (shape, solid) = ([fields.origin, fields.mins, fields.maxs], fields.solid);
                let watch = |machine: &mut Machine, watch| {
                    shape.into_iter().for_each(|field| machine.watch_field(watch, field));
                    if let Wanted::FindableNear(..) = wanted {
                        machine.watch_field(watch, fields.flags);
                    }
                };
                let key =
                    if let Wanted::Near(..) = wanted { shape[0].cast() } else { solid.cast() };
                let sieve = places.prepare(machine, key, watch, |machine, entity, key| {
                    if key.offset() == solid.offset() && !is_findable(machine, fields, entity) {
                        return 0;
                    }
                    let [origin, mins, maxs] = shape.map(|field| machine.get(entity, field));
                    signature::of_box(origin, mins, maxs)
                });
                let reach = Vec3::splat(radius);
                (3, sieve, signature::halves(signature::of_box(point, -reach, reach)))
            }
        };
        Filter { kind, sieve, mesh }
    }

    /// The live entities past `after` that may be what is wanted, in order.
    #[inline]
    pub(crate) fn candidates(
        &self,
        entities: &Entities,
        filter: Filter,
        after: Entity,
    ) -> impl Iterator<Item = Entity> {
        let sieve = filter.sieve.map(|sieve| &self.families[filter.kind].sieves[sieve]);
        let first = after.index() + 1;
        let groups = (first / 64..entities.count().div_ceil(64)).flat_map(move |group| {
            let passed = sieve.map_or(!0, |sieve| sieve.sift(group, filter.mesh));
            let passed = passed & !0 << first.saturating_sub(group * 64);
            ones(passed).map(move |bit| Entity::new((group * 64 + bit) as u32))
        });
        groups.filter(|&entity| entities.is_live(entity))
    }
}

impl Family {
    /// Gives the place of the field's sieve, if it has earned one. `sign` reads the field, and
    /// any that `also` adds to the watch.
    #[inline]
    fn prepare(
        &mut self,
        machine: &mut Machine,
        field: Field<u32>,
        also: impl FnOnce(&mut Machine, Watch),
        sign: impl Fn(&mut Machine, Entity, Field<u32>) -> u64,
    ) -> Option<usize> {
        let known = self.fields.iter().position(|known| known.offset() == field.offset());
        let place = known.or_else(|| self.add(machine, field, also, &sign))?;
        while let Some(entity) = machine.take_written(self.watch) {
            machine.spend(self.fields.len() / 4);
            for (&field, sieve) in self.fields.iter().zip(&mut self.sieves) {
                sieve.set(entity, sign(machine, entity, field));
            }
        }
        Some(place)
    }

    #[cold]
    fn add(
        &mut self,
        machine: &mut Machine,
        field: Field<u32>,
        also: impl FnOnce(&mut Machine, Watch),
        sign: impl Fn(&mut Machine, Entity, Field<u32>) -> u64,
    ) -> Option<usize> {
        let (offset, place) = (field.offset() as usize, self.fields.len());
        self.searches.resize(self.searches.len().max(offset + 1), 0);
        self.searches[offset] = self.searches[offset].saturating_add(1);
        if self.searches[offset] < SEARCHES_TO_INDEX || place == MAX_SIEVES {
            return None;
        }
        machine.watch_field(self.watch, field);
        also(machine, self.watch);
        self.fields.push(field);
        self.sieves.push(Sieve::default());
        self.read_all(machine, place, sign);
        Some(place)
    }

    /// Reads every entity into the sieves from `first` on.
    #[cold]
    fn read_all(
        &mut self,
        machine: &mut Machine,
        first: usize,
        sign: impl Fn(&mut Machine, Entity, Field<u32>) -> u64,
    ) {
        for (&field, sieve) in self.fields.iter().zip(&mut self.sieves).skip(first) {
            machine.spend(machine.entity_count() as usize / 4);
            for entity in (0..machine.entity_count()).map(Entity::new) {
                sieve.set(entity, sign(machine, entity, field));
            }
        }
    }
}
