//! Finding entities by a field's value, or by distance.

use glam::Vec3;
use quakec_vm::{Entity, Error, Field, Machine, Pointer, Result, Str, Type, Variant, to_int};

use super::Builtins;
use crate::console::ENGINE;
use crate::world::{Solid, Vm, World};

/// In `flags`: `findradius` finds the entity even if it is not solid.
const FINDABLE: i32 = 16384;

pub(super) fn register(table: &mut Builtins) {
    table.add(18, "find", find);
    table.add(22, "findradius", findradius);
    table.add(98, "findfloat", findfloat);
    table.add(402, "findchain", findchain);
    table.add(403, "findchainfloat", findchainfloat);
    table.add(449, "findflags", findflags);
    table.add(450, "findchainflags", findchainflags);
    table.add(0, "find_list", find_list);
    table.add(0, "findradius_list", findradius_list);
}

fn checked<T>(machine: &Machine, field: Field<T>) -> Result<Field<T>> {
    let exists = (field.offset() as usize) < machine.entity_words(Entity::WORLD).len();
    exists.then_some(field).ok_or_else(|| Error::refused("there is no such field"))
}

/// Charges the runaway budget for looking at this many slots.
fn spend(machine: &Machine, slots: u32) {
    const SLOTS_PER_TURN: usize = 16;
    machine.spend(slots as usize / SLOTS_PER_TURN);
}

/// The first entity past `after` that passes `test`.
fn first(
    machine: &Machine,
    world: &World,
    after: Entity,
    mut test: impl FnMut(Entity) -> bool,
) -> Option<Entity> {
    let found = world.entities.after(after).find(|&entity| test(entity));
    spend(
        machine,
        found.map_or(machine.entity_count(), Entity::number).saturating_sub(after.number()),
    );
    found
}

/// Compares strings with one text. Entities of a class mostly share their string, so its value
/// alone often gives the answer.
struct TextMatcher {
    wanted: Str,
    differs: Option<Str>,
}

impl TextMatcher {
    fn new(wanted: Str) -> Self {
        Self { wanted, differs: None }
    }

    /// `text` is the wanted string's. Null never matches.
    #[inline]
    fn matches(&mut self, machine: &Machine, text: &[u8], string: Str) -> bool {
        if string.is_null() || self.differs == Some(string) {
            return false;
        }
        let same = string == self.wanted || machine.text(string) == text;
        if !same {
            self.differs = Some(string);
        }
        same
    }
}

fn find(
    vm: &mut Vm,
    world: &mut World,
    after: Entity,
    field: Field<Str>,
    wanted: Str,
) -> Result<Option<Entity>> {
    let (field, text, mut matcher) =
        (checked(vm, field)?, vm.text(wanted), TextMatcher::new(wanted));
    Ok(first(vm, world, after, |entity| match vm.get(entity, field) {
        Str::NULL => text.is_empty(),
        string => matcher.matches(vm, text, string),
    }))
}

/// Compares bits, so it serves for entities and integers too.
fn findfloat(
    vm: &mut Vm,
    world: &mut World,
    after: Entity,
    field: Field<u32>,
    wanted: Variant,
) -> Result<Option<Entity>> {
    let field = checked(vm, field)?;
    Ok(first(vm, world, after, |entity| vm.get(entity, field) == wanted.0[0]))
}

fn findflags(
    vm: &mut Vm,
    world: &mut World,
    after: Entity,
    field: Field<f32>,
    bits: f32,
) -> Result<Option<Entity>> {
    let (field, bits) = (checked(vm, field)?, to_int(bits));
    Ok(first(vm, world, after, |entity| to_int(vm.get(entity, field)) & bits != 0))
}

/// Links each entity that passes `test` to the one before it, and gives the last.
fn chain(
    machine: &mut Machine,
    world: &World,
    link: Option<Field<Entity>>,
    mut test: impl FnMut(&Machine, Entity) -> bool,
) -> Result<Entity> {
    let link = checked(machine, link.unwrap_or(world.fields.chain))?;
    spend(machine, machine.entity_count());
    let mut last = Entity::WORLD;
    for entity in world.entities.after(Entity::WORLD) {
        if test(machine, entity) {
            machine.set(entity, link, std::mem::replace(&mut last, entity));
        }
    }
    Ok(last)
}

fn findchain(
    vm: &mut Vm,
    world: &mut World,
    field: Field<Str>,
    wanted: Str,
    link: Option<Field<Entity>>,
) -> Result<Entity> {
    let (field, mut matcher) = (checked(vm, field)?, TextMatcher::new(wanted));
    let length = vm.text(wanted).len();
    chain(vm, world, link, |machine, entity| {
        let string = machine.get(entity, field);
        // The wanted text cannot be held while links are written, so it is read only if need be.
        !string.is_null()
            && matcher.differs != Some(string)
            && (string == wanted || machine.text(string).len() == length)
            && matcher.matches(machine, machine.text(wanted), string)
    })
}

fn findchainfloat(
    vm: &mut Vm,
    world: &mut World,
    field: Field<f32>,
    wanted: f32,
    link: Option<Field<Entity>>,
) -> Result<Entity> {
    let field = checked(vm, field)?;
    chain(vm, world, link, |machine, entity| machine.get(entity, field) == wanted)
}

fn findchainflags(
    vm: &mut Vm,
    world: &mut World,
    field: Field<f32>,
    bits: f32,
    link: Option<Field<Entity>>,
) -> Result<Entity> {
    let (field, bits) = (checked(vm, field)?, to_int(bits));
    chain(vm, world, link, |machine, entity| to_int(machine.get(entity, field)) & bits != 0)
}

fn is_findable(machine: &Machine, world: &World, entity: Entity) -> bool {
    machine.get(entity, world.fields.solid) != f32::from(Solid::Not)
        || to_int(machine.get(entity, world.fields.flags)) & FINDABLE != 0
}

/// From the nearest point of an entity's box to `point`.
fn offset_from_box(machine: &Machine, world: &World, entity: Entity, point: Vec3) -> Vec3 {
    let offset = point - machine.get(entity, world.fields.origin);
    let [mins, maxs] = [world.fields.mins, world.fields.maxs].map(|f| machine.get(entity, f));
    offset - Vec3::select(offset.cmplt(mins), mins, offset.min(maxs))
}

fn offset_from_centre(machine: &Machine, world: &World, entity: Entity, point: Vec3) -> Vec3 {
    let f = &world.fields;
    let [origin, mins, maxs] = [f.origin, f.mins, f.maxs].map(|field| machine.get(entity, field));
    (point.as_dvec3() - (origin.as_dvec3() + (mins + maxs).as_dvec3() * 0.5)).as_vec3()
}

/// A distance that is not a number is not beyond anything.
fn is_beyond(offset: Vec3, radius: f32) -> bool {
    offset.length_squared() > radius * radius
}

fn findradius(
    vm: &mut Vm,
    world: &mut World,
    centre: Vec3,
    radius: f32,
    link: Option<Field<Entity>>,
) -> Result<Entity> {
    let finds_all = world.var(ENGINE.sv_gameplayfix_blowupfallenzombies).value() != 0.0;
    let to_box = world.var(ENGINE.sv_gameplayfix_findradiusdistancetobox).is_on();
    chain(vm, world, link, |machine, entity| {
        let offset = || match to_box {
            true => offset_from_box(machine, world, entity, centre),
            false => offset_from_centre(machine, world, entity, centre),
        };
        (finds_all || is_findable(machine, world, entity)) && !is_beyond(offset(), radius)
    })
}

/// Gives a temporary array that ends with the world, and its length in the argument `count`.
fn list(
    machine: &mut Machine,
    world: &World,
    count: usize,
    mut test: impl FnMut(&Machine, Entity) -> bool,
) -> Result<Pointer> {
    spend(machine, machine.entity_count());
    let mut found = 0;
    let array = machine.build_string(|machine, bytes| {
        for entity in world.entities.after(Entity::WORLD).filter(|&entity| test(machine, entity)) {
            bytes.extend(entity.number().to_le_bytes());
            found += 1;
        }
        bytes.extend(Entity::WORLD.number().to_le_bytes());
    })?;
    machine.set_argument(count, found);
    Ok(Pointer::from_bits(array.to_bits()))
}

fn find_list(
    vm: &mut Vm,
    world: &mut World,
    field: Field<Variant>,
    wanted: Variant,
    kind: i32,
    _count: i32,
) -> Result<Pointer> {
    let kind = Type::from_number(kind as u32);
    if matches!(kind, Type::Variant | Type::Opaque)
        || checked(vm, field.skip::<u32>(kind.words() - 1)).is_err()
    {
        vm.set_argument(3, 0);
        return Ok(Pointer::NULL);
    }
    let mut matcher = TextMatcher::new(vm.interpret(wanted));
    list(vm, world, 3, |machine, entity| match kind {
        Type::String => {
            let text = machine.text(matcher.wanted);
            !machine.is_protected(entity)
                && matcher.matches(machine, text, machine.get(entity, field.cast()))
        }
        Type::Float => machine.get::<f32>(entity, field.cast()) == machine.interpret::<f32>(wanted),
        Type::Double => {
            machine.get::<f64>(entity, field.cast()) == machine.interpret::<f64>(wanted)
        }
        Type::Vector => machine.get::<Vec3>(entity, field.cast()) == machine.interpret(wanted),
        _ => (0..kind.words())
            .zip(wanted.0)
            .all(|(index, word)| machine.get::<u32>(entity, field.skip(index)) == word),
    })
}

fn findradius_list(
    vm: &mut Vm,
    world: &mut World,
    centre: Vec3,
    radius: f32,
    _count: i32,
    _sort: Option<i32>,
) -> Result<Pointer> {
    list(vm, world, 2, |machine, entity| {
        is_findable(machine, world, entity)
            && !is_beyond(offset_from_box(machine, world, entity, centre), radius)
    })
}
