//! MVDSV's builtins. They have its numbers, which are others' too, under `pr_imitatemvdsv`.

use bstr::ByteSlice;
use quakec_vm::{Pointer, Rest, Result, Str, to_int};

use crate::builtins::Builtins;
use crate::world::{Vm, World, cost};

/// Each with its number, and the builtin that does the same.
const NUMBERED: [(u32, &str, &str); 17] = [
    (83, "executecommand", "executecommand"),
    (84, "mvdtokenize", "tokenize_console"),
    (85, "mvdargc", "argc"),
    (86, "mvdargv", "argv"),
    (88, "substr", "substring"),
    (89, "mvdstrcat", "strcat"),
    (90, "mvdstrlen", "strlen"),
    (91, "str2byte", "str2byte"),
    (92, "str2short", "str2short"),
    (93, "mvdnewstr", "mvdnewstr"),
    (94, "mvdfreestr", "mvdfreestr"),
    (95, "conprint", "print"),
    (96, "readcmd", "readcmd"),
    (97, "mvdstrcpy", "mvdstrcpy"),
    (98, "strstr", "instr"),
    (99, "mvdstrncpy", "mvdstrncpy"),
    (102, "mvdcalltimeofday", "calltimeofday"),
];
/// These are for demos and logs, which qs lacks.
const UNBOUND: [u32; 3] = [87, 100, 103];

pub(super) fn register(table: &mut Builtins) {
    table.add(0, "str2byte", |vm: &mut Vm, _: &mut World, text: Str| {
        f32::from(start(vm, text)[0] as i8)
    });
    table.add(0, "str2short", |vm: &mut Vm, _: &mut World, text: Str| {
        f32::from(i16::from_le_bytes(start(vm, text)))
    });
    table.add(0, "mvdnewstr", newstr).add(206, "instr", instr);
    table
        .add(0, "mvdfreestr", |vm: &mut Vm, _: &mut World, text: Str| _ = vm.free(memory_of(text)));
    table.add(0, "mvdstrcpy", |vm: &mut Vm, _: &mut World, to: Str, from: Str| {
        copy(vm, to, from, vm.text(from).len() + 1)
    });
    table.add(0, "mvdstrncpy", |vm: &mut Vm, _: &mut World, to: Str, from: Str, size: f32| {
        copy(vm, to, from, to_int(size).max(0) as usize)
    });
}

/// Call it last, since it names other builtins.
pub(crate) fn name(table: &mut Builtins, with_numbers: bool) {
    for (number, name, same) in NUMBERED {
        table.alias(if with_numbers { number } else { 0 }, name, same);
    }
    if with_numbers {
        UNBOUND.into_iter().for_each(|number| _ = table.unbind(number));
    }
}

fn start(vm: &Vm, text: Str) -> [u8; 2] {
    [0, 1].map(|at| vm.text(text).get(at).copied().unwrap_or(0))
}

fn memory_of(text: Str) -> Pointer {
    Pointer::from_bits(text.to_bits())
}

/// A copy that can be written to, with room for `size` bytes.
fn newstr(vm: &mut Vm, _: &mut World, text: Str, size: Option<f32>) -> Result<Str> {
    let text = vm.text(text).to_vec();
    let size = (text.len() + 1).max(size.map_or(0, to_int).max(0) as usize);
    vm.spend(cost::LOOKUP + cost::copying(size));
    let block = vm.allocate(size)?;
    vm.write_bytes(block, 0, &text)?;
    Ok(Str::from_bits(block.to_bits()))
}

/// Writes `size` bytes, with zeros after the text.
fn copy(vm: &mut Vm, to: Str, from: Str, size: usize) -> Result<()> {
    let mut bytes = vm.text(from).to_vec();
    // A size that is past all memory fails here, before it is made.
    vm.write_bytes(memory_of(to), size.saturating_sub(1) as i32, &[0][..size.min(1)])?;
    bytes.resize(size, 0);
    vm.write_bytes(memory_of(to), 0, &bytes)
}

/// The rest of a text from where another first occurs in it, or null.
fn instr(vm: &mut Vm, _: &mut World, text: Str, wanted: Rest) -> Result<Str> {
    let (wanted, text) = (wanted.text(vm)?, vm.text(text));
    let rest = text.find(&wanted).map(|start| text[start..].to_vec());
    rest.map_or(Ok(Str::NULL), |rest| vm.new_string(rest))
}

#[test]
fn each_name_has_a_builtin() {
    let table = crate::builtins::table(crate::world::Compat::NETQUAKE);
    assert_eq!(NUMBERED.iter().find(|it| table.named(it.1).is_none()), None);
}
