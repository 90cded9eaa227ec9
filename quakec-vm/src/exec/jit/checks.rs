//! With the `checked` feature, puts a test of the address before every load and store of compiled
//! code. It works on the finished function, so it cannot miss one.

use std::ops::Range;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Function, Inst, InstBuilder, InstructionData, Opcode, Value};

use super::emit::signature;
use crate::exec::Core;

/// The function's first parameter is the core.
pub(super) fn insert(function: &mut Function) {
    let Some(start) = function.layout.entry_block() else { return };
    let core = function.dfg.block_params(start)[0];
    let convention = function.signature.call_conv;
    let signature = function.import_signature(signature(convention, &[I64; 3], &[]));
    let mut cursor = FuncCursor::new(function);
    while cursor.next_block().is_some() {
        while let Some(instruction) = cursor.next_inst() {
            let Some((base, offset, bytes)) = access(cursor.func, instruction) else { continue };
            let [offset, bytes, check] = [offset, bytes.into(), check as *const () as i64]
                .map(|number| cursor.ins().iconst(I64, number));
            let address = cursor.ins().iadd(base, offset);
            cursor.ins().call_indirect(signature, check, &[core, address, bytes]);
        }
    }
}

/// The base, offset and size of what an instruction loads or stores.
fn access(function: &Function, instruction: Inst) -> Option<(Value, i64, u32)> {
    let data = &function.dfg.insts[instruction];
    if !data.opcode().can_load() && !data.opcode().can_store() {
        return None;
    }
    let bytes = function.dfg.ctrl_typevar(instruction).bytes();
    Some(match *data {
        InstructionData::Load { opcode: Opcode::Uload16, arg, offset, .. } => {
            (arg, offset.into(), 2)
        }
        InstructionData::Load { opcode: Opcode::Load, arg, offset, .. } => {
            (arg, offset.into(), bytes)
        }
        InstructionData::Store { opcode: Opcode::Store, args, offset, .. } => {
            (args[1], offset.into(), bytes)
        }
        InstructionData::LoadNoOffset { opcode: Opcode::AtomicLoad, arg, .. } => (arg, 0, bytes),
        _ => unreachable!("{} has no check", data.opcode()),
    })
}

fn addresses<T: ?Sized>(value: &T) -> Range<usize> {
    let start = std::ptr::from_ref(value).addr();
    start..start + size_of_val(value)
}

/// Its panic aborts the process, since nothing unwinds through compiled code.
pub(super) extern "C" fn check(core: &Core, first: usize, bytes: usize) {
    let [entity_masks, field_masks] = core.memory.entities.tables();
    let tables = [
        core.memory.addresses(),
        addresses(core),
        addresses(&*core.frames),
        addresses(&core.routines[..]),
        addresses(entity_masks),
        addresses(field_masks),
        addresses(core.memory.marks.table()),
        core.jit.tiers.as_ref().map_or(0..0, |tiers| addresses(&*tiers.targets)),
        core.clock.as_deref().map_or(0..0, addresses),
    ];
    let answers = core.answers.values().map(|answer| addresses(&*answer.0));
    let holds =
        |table: Range<usize>| table.start <= first && first.saturating_add(bytes) <= table.end;
    assert!(
        tables.into_iter().chain(answers).any(holds),
        "compiled code has reached outside memory and its tables: {bytes} bytes at {first:#x}",
    );
}
