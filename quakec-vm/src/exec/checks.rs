//! With the `checked` feature, tests each access that otherwise rests on a proof.

use super::{Core, Instr};

/// Without it, each check here compiles to nothing.
pub(super) const IS_CHECKED: bool = cfg!(feature = "checked");

impl Core {
    /// Checks that some bytes lie in memory: invariants 1 and 4, and the bounds of fields, pointers
    /// and the stack.
    #[inline(always)]
    pub(super) fn check_bytes(&self, first: *const u8, bytes: usize) {
        if IS_CHECKED {
            self.assert_bytes(first.addr(), bytes);
        }
    }

    /// Checks that a pointer leads to an instruction: invariants 2, 3 and 5.
    #[inline(always)]
    pub(super) fn check_instr(&self, ip: *const Instr) {
        if IS_CHECKED {
            self.assert_instr(ip);
        }
    }

    #[inline(always)]
    pub(super) fn check_routine(&self, index: u32) {
        if IS_CHECKED {
            assert!((index as usize) < self.routines.len(), "there is no routine {index}");
        }
    }

    #[inline(never)]
    fn assert_bytes(&self, first: usize, bytes: usize) {
        let memory = self.memory.addresses();
        assert!(
            memory.start <= first && first.saturating_add(bytes) <= memory.end,
            "the interpreter has reached outside memory: {bytes} bytes at offset {}",
            first.wrapping_sub(memory.start),
        );
    }

    #[inline(never)]
    fn assert_instr(&self, ip: *const Instr) {
        let is_instr = self.locate(ip).is_some_and(|(_, it, index)| it.code.at(index) == ip);
        assert!(is_instr, "the interpreter has left its instructions");
    }
}

#[cfg(all(test, feature = "checked"))]
mod tests {
    use super::Instr;
    use crate::{Builtins, Config, Entity, Jit, Progs, Vm};

    /// Runs a function whose translation is wrong. `spoil` gets its first instruction, its entry and
    /// the size of memory.
    fn run_spoiled(jit: Jit, spoil: fn(&mut Instr, &mut Instr, u32)) {
        let progs = Progs::parse(include_bytes!("../../examples/blast.dat")).unwrap();
        let config = Config::default().jit(jit).max_entities(1).max_heap_bytes(0);
        let mut vm = Vm::new(progs, Builtins::<()>::new(), &config).unwrap();
        let blast = vm.function("blast").unwrap();
        let first = vm.function_info(blast).unwrap().first_statement as usize;
        let size = vm.core.memory.addresses().len() as u32;
        let main = &mut vm.core.main;
        let entry = main.code.index(main.entry(blast.index())).unwrap();
        let [first, entry] = main.code.instrs.get_disjoint_mut([first, entry]).unwrap();
        spoil(first, entry, size);
        _ = vm.call(&mut (), blast, (Entity::WORLD, 3.0, 4.0));
    }

    #[test]
    #[should_panic = "the interpreter has reached outside memory"]
    fn an_operand_that_ends_outside_memory_panics() {
        run_spoiled(Jit::Off, |first, _, size| first.a = size - 8);
    }

    #[test]
    #[should_panic = "the interpreter has reached outside memory"]
    fn parameters_that_end_outside_memory_panic() {
        run_spoiled(Jit::Off, |_, entry, size| entry.a = size - 8);
    }

    #[test]
    #[should_panic = "the interpreter has left its instructions"]
    fn a_jump_into_the_middle_of_an_instruction_panics() {
        run_spoiled(Jit::Off, |_, entry, _| entry.b -= 8);
    }

    #[test]
    #[should_panic = "there is no routine 9999"]
    fn an_entry_to_no_routine_panics() {
        run_spoiled(Jit::Off, |_, entry, _| entry.d = 9999);
    }

    /// Nothing unwinds through compiled code, so the test runs itself in a process of its own.
    #[test]
    #[cfg(all(feature = "jit", any(target_arch = "x86_64", target_arch = "aarch64")))]
    fn compiled_code_that_reaches_outside_memory_aborts() {
        const IS_CHILD: &str = "QUAKEC_VM_TEST_CHILD";
        if std::env::var_os(IS_CHILD).is_some() {
            return run_spoiled(Jit::Always, |first, _, size| first.a = size);
        }
        let child = std::process::Command::new(std::env::current_exe().unwrap())
            .args(["--nocapture", "compiled_code_that_reaches_outside_memory_aborts"])
            .env(IS_CHILD, "1")
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&child.stderr);
        assert!(errors.contains("compiled code has reached outside"), "{errors}");
        assert!(!child.status.success());
    }
}
