//! The builtins with which a program writes messages of its own.

use glam::Vec3;
use qs_network::protocol::Writer;
use quakec_vm::{Entity, Error, Result, Str, Value, to_int};

use crate::builtins::Builtins;
use crate::world::{Audience, Datum, Destination, Vm, World};

const MSG_ENTITY: i32 = 5;

pub(super) fn register(table: &mut Builtins) {
    add(table, (52, "WriteByte", Datum::Byte), |w, _, x: f32| _ = w.byte(to_int(x) as u8));
    add(table, (53, "WriteChar", Datum::Char), |w, _, x: f32| _ = w.byte(to_int(x) as u8));
    add(table, (54, "WriteShort", Datum::Short), |w, _, x: f32| _ = w.short(to_int(x) as u16));
    add(table, (55, "WriteLong", Datum::Long), |w, _, x: f32| _ = w.long(to_int(x) as u32));
    add(table, (56, "WriteCoord", Datum::Coord), |w, _, x: f32| _ = w.coord(x));
    add(table, (57, "WriteAngle", Datum::Angle), |w, _, x: f32| _ = w.angle(x));
    add(table, (58, "WriteString", Datum::String), |w, vm, s: Str| _ = w.string(vm.text(s)));
    add(table, (59, "WriteEntity", Datum::Entity), |w, _, e: Entity| _ = w.entity(e.number()));
    add(table, (280, "WriteFloat", Datum::Float), |w, _, x: f32| _ = w.float(x));
    add(table, (456, "WriteUnterminatedString", Datum::UnterminatedString), |w, vm, s: Str| {
        _ = w.bytes(vm.text(s))
    });
    add(table, (0, "WriteInt", Datum::Int), |w, _, i: i32| _ = w.long(i as u32));
    add(table, (0, "WriteUInt", Datum::UInt), |w, _, i: u32| _ = w.long(i));
    add(table, (0, "WriteDouble", Datum::Double), |w, _, x: quakec_vm::Double| _ = w.double(x.0));
    add(table, (0, "WriteUInt64", Datum::UInt64), |w, _, i: u64| _ = w.varint(i));
    // The sign goes in the lowest bit, so that small negative numbers are short too.
    add(table, (0, "WriteInt64", Datum::Int64), |w, _, i: i64| {
        _ = w.varint((i << 1 ^ i >> 63) as u64)
    });
    // As in FTE, the picture goes by name with no bytes, and the client fetches it.
    table.add(501, "WritePicture", write_picture);
    table.add(82, "multicast", multicast);
}

/// Adds a builtin that takes a destination and one value.
fn add<T: Value>(
    table: &mut Builtins,
    (number, name, datum): (u32, &'static str, Datum),
    write: impl Fn(&mut Writer<'_>, &Vm, T) + Send + Sync + 'static,
) {
    table.add(number, name, move |vm: &mut Vm, world: &mut World, to: f32, value: T| {
        write_to(vm, world, (to, datum), |writer, vm| write(writer, vm, value))
    });
}

#[inline(always)]
fn write_to(
    vm: &mut Vm,
    world: &mut World,
    (to, datum): (f32, Datum),
    write: impl Fn(&mut Writer<'_>, &Vm),
) -> Result<()> {
    if world.messages.noted_writes().is_some() {
        note_write(vm, world, to);
    }
    if world.write_log.is_some() {
        log_write(vm, world, (to, datum), &write)?;
    }
    if to == MSG_ENTITY as f32
        && let Some(mut writer) = world.update_writer()
    {
        write(&mut writer, vm);
        return check_length(&writer);
    }
    let mut writer = writer(vm, world, to)?;
    write(&mut writer, vm);
    check_length(&writer)
}

#[inline]
fn check_length(writer: &Writer<'_>) -> Result<()> {
    /// The longest message that a program can write in one go.
    const MAX: usize = 1 << 18;
    if writer.written().len() > MAX { Err(Error::limit("bytes in a message", MAX)) } else { Ok(()) }
}

/// Only the name is sent, so the size to shrink the picture to means nothing.
fn write_picture(
    vm: &mut Vm,
    world: &mut World,
    to: f32,
    name: Str,
    _size: Option<f32>,
) -> Result<()> {
    write_to(vm, world, (to, Datum::Picture), |writer, vm| {
        _ = writer.string(vm.text(name)).short(0)
    })
}

#[inline(never)]
fn writer<'a>(vm: &Vm, world: &'a mut World, to: f32) -> Result<Writer<'a>> {
    let to = destination(vm, world, to)?;
    world.writer(vm, to)
}

fn destination(vm: &Vm, world: &World, to: f32) -> Result<Destination> {
    Ok(match to_int(to) {
        0 => Destination::Broadcast,
        1 => Destination::One(vm.load(world.globals.msg_entity)),
        2 => Destination::All,
        3 => Destination::Init,
        4 => Destination::Multicast,
        MSG_ENTITY => Destination::Entity,
        other => return Err(Error::refused(format_args!("there is no destination {other}"))),
    })
}

#[cold]
fn log_write(
    vm: &Vm,
    world: &mut World,
    (to, datum): (f32, Datum),
    write: &dyn Fn(&mut Writer<'_>, &Vm),
) -> Result<()> {
    let (to, mut bytes) = (destination(vm, world, to)?, Vec::new());
    write(&mut Writer::new(world.messages.dialect(), &mut bytes), vm);
    world.write_log.iter().for_each(|log| log.write(vm, to, datum, &bytes));
    Ok(())
}

#[cold]
fn note_write(vm: &Vm, world: &mut World, to: f32) {
    const MAX_WRITES: usize = 4096;
    const MAX_CALLERS: usize = 8;
    let writes = world.messages.noted_writes().filter(|it| it.len() < MAX_WRITES);
    if let Some(writes) = writes.filter(|_| to_int(to) == MSG_ENTITY) {
        writes.push((vm.load(world.globals.this), vm.stack().take(MAX_CALLERS).collect()));
    }
}

/// Sends what was written to `MSG_MULTICAST`.
fn multicast(vm: &mut Vm, world: &mut World, origin: Vec3, to: f32) -> Result<()> {
    let one = Audience::One(vm.load(world.globals.msg_entity));
    let (audience, reliable) = match to_int(to) {
        to @ 0..=5 => (
            [Audience::All, Audience::Phs(origin), Audience::Pvs(origin)][to as usize % 3],
            to >= 3,
        ),
        6 | 9 => (one, false),
        7 | 10 => (one, true),
        8 => (Audience::All, true),
        other => return Err(Error::refused(format_args!("there is no audience {other}"))),
    };
    world.write_log.iter().for_each(|log| log.end(Destination::Multicast));
    world.multicast_written(vm, audience, reliable, to_int(to) == 8)
}
