//! Finding entities by a field's value, or by distance.

use glam::Vec3;
use quakec_vm::{Entity, Error, Field, Machine, Pointer, Result, Str, Type, Variant, to_int};

use crate::builtins::Builtins;
use crate::console::ENGINE;
use crate::world::{Vm, Wanted, World, is_findable};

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

/// The field that a program has named for a chain, or else `chain`.
pub(crate) fn chain_field(
    machine: &Machine,
    world: &World,
    link: Option<Field<Entity>>,
) -> Result<Field<Entity>> {
    checked(machine, link.unwrap_or(world.fields.chain))
}

/// Charges the runaway budget for a search that passed over `slots`, and read `tested` of them.
#[inline]
fn spend(machine: &Machine, slots: u32, tested: usize) {
    machine.spend(1 + slots as usize / 64 + tested / 4);
}

/// The first entity past `after` that passes `test`, which only what is `wanted` may.
#[inline(always)]
fn first(
    machine: &mut Machine,
    world: &mut World,
    after: Entity,
    wanted: Wanted,
    test: impl Fn(&Machine, Entity) -> bool,
) -> Option<Entity> {
    let filter = world.index.prepare(machine, &world.fields, wanted);
    let mut candidates = world.index.candidates(&world.entities, filter, after);
    let mut tested = 0;
    let found = candidates.find(|&entity| {
        tested += 1;
        test(machine, entity)
    });
    let end = found.map_or(machine.entity_count(), Entity::number);
    spend(machine, end.saturating_sub(after.number()), tested);
    found
}

/// Null is the empty string here, and nowhere else.
fn find(
    vm: &mut Vm,
    world: &mut World,
    after: Entity,
    field: Field<Str>,
    text: Str,
) -> Result<Option<Entity>> {
    let wanted = Wanted::Text(checked(vm, field)?, text);
    Ok(first(vm, world, after, wanted, |machine, entity| {
        machine.same_text(machine.get(entity, field), text)
    }))
}

fn holds_text(machine: &Machine, entity: Entity, field: Field<Str>, text: Str) -> bool {
    let string = machine.get(entity, field);
    !string.is_null() && machine.same_text(string, text)
}

/// Compares bits, so it serves for entities and integers too.
fn findfloat(
    vm: &mut Vm,
    world: &mut World,
    after: Entity,
    field: Field<u32>,
    value: Variant,
) -> Result<Option<Entity>> {
    let wanted = Wanted::Word(checked(vm, field)?, value.0[0]);
    Ok(first(vm, world, after, wanted, |machine, entity| machine.get(entity, field) == value.0[0]))
}

fn has_flags(machine: &Machine, entity: Entity, field: Field<f32>, bits: f32) -> bool {
    to_int(machine.get(entity, field)) & to_int(bits) != 0
}

fn findflags(
    vm: &mut Vm,
    world: &mut World,
    after: Entity,
    field: Field<f32>,
    bits: f32,
) -> Result<Option<Entity>> {
    let wanted = Wanted::Flags(checked(vm, field)?, to_int(bits));
    Ok(first(vm, world, after, wanted, |machine, entity| has_flags(machine, entity, field, bits)))
}

/// Links each entity that passes `test` to the one before it, and gives the last.
#[inline(always)]
fn chain(
    machine: &mut Machine,
    world: &mut World,
    link: Option<Field<Entity>>,
    wanted: Wanted,
    test: impl Fn(&Machine, &World, Entity) -> bool,
) -> Result<Entity> {
    let link = chain_field(machine, world, link)?;
    let filter = world.index.prepare(machine, &world.fields, wanted);
    let (mut last, mut tested) = (Entity::WORLD, 0);
    world.index.candidates(&world.entities, filter, Entity::WORLD).for_each(|entity| {
        tested += 1;
        if test(machine, world, entity) {
            machine.set(entity, link, std::mem::replace(&mut last, entity));
        }
    });
    spend(machine, machine.entity_count(), tested);
    Ok(last)
}

fn findchain(
    vm: &mut Vm,
    world: &mut World,
    field: Field<Str>,
    text: Str,
    link: Option<Field<Entity>>,
) -> Result<Entity> {
    let wanted = Wanted::Text(checked(vm, field)?, text);
    chain(vm, world, link, wanted, |machine, _, entity| holds_text(machine, entity, field, text))
}

fn findchainfloat(
    vm: &mut Vm,
    world: &mut World,
    field: Field<f32>,
    value: f32,
    link: Option<Field<Entity>>,
) -> Result<Entity> {
    let wanted = Wanted::Word(checked(vm, field)?.cast(), value.to_bits());
    chain(vm, world, link, wanted, |machine, _, entity| machine.get(entity, field) == value)
}

fn findchainflags(
    vm: &mut Vm,
    world: &mut World,
    field: Field<f32>,
    bits: f32,
    link: Option<Field<Entity>>,
) -> Result<Entity> {
    let wanted = Wanted::Flags(checked(vm, field)?, to_int(bits));
    chain(vm, world, link, wanted, |machine, _, entity| has_flags(machine, entity, field, bits))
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
    // DarkPlaces looks only among those that are linked.
    let finds_all = world.var(ENGINE.sv_gameplayfix_blowupfallenzombies).value() != 0.0
        && (!world.compat.darkplaces_builtins
            || world.var(ENGINE.sv_gameplayfix_nolinknonsolid).is_on());
    let to_box = world.var(ENGINE.sv_gameplayfix_findradiusdistancetobox).is_on();
    let wanted = if finds_all { Wanted::Near } else { Wanted::FindableNear };
    chain(vm, world, link, wanted(centre, radius), |machine, world, entity| {
        let offset = || match to_box {
            true => offset_from_box(machine, world, entity, centre),
            false => offset_from_centre(machine, world, entity, centre),
        };
        (finds_all || is_findable(machine, &world.fields, entity)) && !is_beyond(offset(), radius)
    })
}

/// Gives a temporary array that ends with the world, and its length in the argument `count`.
fn list(
    machine: &mut Machine,
    world: &mut World,
    count: usize,
    wanted: Wanted,
    test: impl Fn(&Machine, &World, Entity) -> bool,
) -> Result<Pointer> {
    let filter = world.index.prepare(machine, &world.fields, wanted);
    let candidates = world.index.candidates(&world.entities, filter, Entity::WORLD);
    let (mut found, mut tested) = (0, 0);
    let array = machine.build_string(|machine, bytes| {
        for entity in
            candidates.inspect(|_| tested += 1).filter(|&entity| test(machine, world, entity))
        {
            bytes.extend(entity.number().to_le_bytes());
            found += 1;
        }
        bytes.extend(Entity::WORLD.number().to_le_bytes());
    })?;
    spend(machine, machine.entity_count(), tested);
    machine.set_argument(count, found);
    Ok(Pointer::from_bits(array.to_bits()))
}

fn find_list(
    vm: &mut Vm,
    world: &mut World,
    field: Field<Variant>,
    value: Variant,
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
    let text = vm.interpret(value);
    let wanted = match kind {
        Type::String => Wanted::Text(field.cast(), text),
        _ => Wanted::Word(field.cast(), value.0[0]),
    };
    list(vm, world, 3, wanted, |machine, _, entity| match kind {
        Type::String => {
            !machine.is_protected(entity) && holds_text(machine, entity, field.cast(), text)
        }
        Type::Float => machine.get::<f32>(entity, field.cast()) == machine.interpret::<f32>(value),
        Type::Double => {
            machine.get::<quakec_vm::Double>(entity, field.cast()) == machine.interpret(value)
        }
        Type::Vector => machine.get::<Vec3>(entity, field.cast()) == machine.interpret(value),
        _ => (0..kind.words())
            .zip(value.0)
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
    list(vm, world, 2, Wanted::FindableNear(centre, radius), |machine, world, entity| {
        is_findable(machine, &world.fields, entity)
            && !is_beyond(offset_from_box(machine, world, entity, centre), radius)
    })
}
