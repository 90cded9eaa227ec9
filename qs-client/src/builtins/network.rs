//! Reading the server's messages, and sending it requests.

use bstr::ByteSlice;
use qs_network::protocol::{Argument, DecodeError, Reader, Writer};
use qs_server::client::Datum;
use qs_server::{Builtins, World};
use quakec_vm::{Double, Entity, Error, Pointer, Rest, Result, Str, Type, Value};

use crate::host::{Vm, get, host};
use crate::incoming::Incoming;

type Form<T> = fn(&mut Reader<'_>) -> Result<T, DecodeError>;

pub(super) fn register(table: &mut Builtins) {
    add(table, (360, "readbyte", Datum::Byte), -1.0, |it| it.byte().map(f32::from));
    add(table, (361, "readchar", Datum::Char), -1.0, |it| Ok(f32::from(it.byte()? as i8)));
    add(table, (362, "readshort", Datum::Short), -1.0, |it| Ok(f32::from(it.short()? as i16)));
    add(table, (363, "readlong", Datum::Long), -1.0, |it| Ok(it.long()? as i32 as f32));
    add(table, (364, "readcoord", Datum::Coord), -1.0, |it| it.coord());
    add(table, (365, "readangle", Datum::Angle), -1.0, |it| it.angle());
    add(table, (367, "readfloat", Datum::Float), -1.0, |it| it.float());
    add(table, (368, "readentitynum", Datum::Entity), -1.0, |it| Ok(it.entity()? as f32));
    add(table, (0, "readint", Datum::Int), -1, |it| Ok(it.long()? as i32));
    add(table, (0, "readdouble", Datum::Double), Double(-1.0), |it| it.double().map(Double));
    add(table, (0, "readuint64", Datum::UInt64), u64::MAX, |it| it.varint());
    add(table, (0, "readint64", Datum::Int64), -1, |it| {
        it.varint().map(|bits| (bits >> 1) as i64 ^ -((bits & 1) as i64))
    });
    table.add(366, "readstring", |vm: &mut Vm, world: &mut World| {
        let text = incoming(world)?.read(vm, ("readstring", Datum::String), Reader::string);
        vm.new_string(text.unwrap_or_default())
    });
    table.add(501, "ReadPicture", |vm: &mut Vm, world: &mut World| {
        let name = incoming(world)?.read(vm, ("ReadPicture", Datum::Picture), |input| {
            let (name, length) = (input.string()?, input.short()?);
            input.bytes(length.into()).map(|_| name)
        });
        vm.new_string(name.unwrap_or_default())
    });
    table.add(359, "sendevent", sendevent);
}

/// Past the end it gives `none`, and the client then leaves.
fn add<T: Value + Send + Sync + 'static>(
    table: &mut Builtins,
    (number, name, datum): (u32, &'static str, Datum),
    none: T,
    form: Form<T>,
) {
    table.add(number, name, move |vm: &mut Vm, world: &mut World| {
        Result::Ok(incoming(world)?.read(vm, (name, datum), form).unwrap_or(none))
    });
}

fn incoming(world: &mut World) -> Result<&mut Incoming> {
    host(world).level.incoming.as_mut().ok_or_else(|| Error::refused("no message is being read"))
}

/// `types` has a letter for each value. A pointer's length is the value before it.
fn sendevent(vm: &mut Vm, world: &mut World, name: Str, types: Str, values: Rest) -> Result<()> {
    const MAX_WAITING: usize = 1024;
    const MAX_BYTES: usize = 8000;
    let host = host(world);
    if host.requests.len() == MAX_WAITING {
        return Err(Error::limit("requests in a frame", MAX_WAITING));
    }
    let text = |string| match vm.text(string).as_bytes() {
        long if long.len() > MAX_BYTES => Err(Error::limit("bytes in a request", MAX_BYTES)),
        text => Ok(text.to_vec()),
    };
    let other = |kind: Type, write: &dyn Fn(&mut Writer<'_>)| {
        let mut bytes = Vec::new();
        write(&mut Writer::new(qs_network::protocol::Dialect::FTE, &mut bytes));
        Argument::Other(kind.number() as u8, bytes)
    };
    let mut arguments = Vec::new();
    for (letter, at) in vm.text(types).bytes().zip(values.indices()) {
        arguments.push(match letter {
            b's' => Argument::String(text(vm.argument(at))?),
            b'f' => Argument::Float(vm.argument(at)),
            b'v' => Argument::Vector(vm.argument(at)),
            b'i' => Argument::Integer(vm.argument(at)),
            b'e' => Argument::Entity(get(vm, vm.argument::<Entity>(at), host.level.fields.entnum) as u32),
            b'u' => other(Type::Uint, &|out| _ = out.long(vm.argument(at))),
            b'F' => other(Type::Double, &|out| _ = out.double(vm.argument::<Double>(at).0)),
            b'U' => other(Type::Uint64, &|out| _ = out.varint(vm.argument(at))),
            b'I' => other(Type::Int64, &|out| {
                let value: i64 = vm.argument(at);
                out.varint((value << 1 ^ value >> 63) as u64);
            }),
            b'p' if !arguments.is_empty() => {
                let length = vm.argument::<u32>(at - 1) as usize;
                if length > MAX_BYTES {
                    return Err(Error::limit("bytes in a request", MAX_BYTES));
                }
                let mut bytes = vec![0; length];
                vm.read_bytes(vm.argument::<Pointer>(at), 0, &mut bytes)?;
                Argument::Other(Type::Pointer.number() as u8, bytes)
            }
            _ => return Err(Error::refused(format_args!("`{}` is no type", letter.escape_ascii()))),
        });
    }
    host.requests.push((text(name)?.into(), arguments));
    Ok(())
}
