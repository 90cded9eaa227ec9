//! Cranelift, the memory that holds its code, and the thread that runs it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use cranelift_codegen::Context;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Signature};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, ModuleError, default_libcall_names};

use super::abi::MAX_EXITS;
use super::checks;
use super::emit::{emit, signature};
use super::flow::Flow;
use super::pages::Staggered;
use super::unit::{Exit, Unit};
use crate::exec::checks::IS_CHECKED;

/// Bounds the time and memory that one unit can take.
const MAX_INSTRUCTIONS: usize = 1 << 17;

/// A unit's machine code.
pub(super) struct Compiled {
    pub serial: u16,
    pub address: usize,
    pub exits: Vec<Exit>,
}

/// This processor, if Cranelift has a back end for it. With `verifies`, it checks what it is given.
pub(super) fn target(verifies: bool) -> Option<OwnedTargetIsa> {
    let mut flags = settings::builder();
    for (name, value) in [
        // The emitter has done what matters, and compiling is a cost that a real game must earn back.
        ("opt_level", "none"),
        ("enable_verifier", if verifies { "true" } else { "false" }),
        ("unwind_info", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    let is_known = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
    cranelift_native::builder().ok().filter(|_| is_known)?.finish(settings::Flags::new(flags)).ok()
}

/// Dropping it leaks the code.
pub(super) struct Compiler {
    module: JITModule,
    context: Context,
    builder: FunctionBuilderContext,
    /// The code that calls a function of the core, and keeps every register.
    detour: usize,
}

impl Compiler {
    /// `None` if the system allows no new code.
    fn new(target: OwnedTargetIsa) -> Option<Self> {
        let mut builder = JITBuilder::with_isa(target, default_libcall_names());
        builder.memory_provider(Box::new(Staggered::default()));
        let module = JITModule::new(builder);
        let (context, builder) = (module.make_context(), FunctionBuilderContext::new());
        let mut compiler = Self { module, context, builder, detour: 0 };
        let callee = signature(compiler.module.isa().default_call_conv(), &[I64], &[]);
        let own = signature(CallConv::PreserveAll, &[I64, I64], &[]);
        let (id, ()) = compiler.define(own, |b| {
            let block = b.create_block();
            b.append_block_params_for_function_params(block);
            b.switch_to_block(block);
            let (parameters, callee) = (b.block_params(block).to_vec(), b.import_signature(callee));
            b.ins().call_indirect(callee, parameters[1], &parameters[..1]);
            b.ins().return_(&[]);
            b.seal_all_blocks();
        })?;
        compiler.module.finalize_definitions().ok()?;
        compiler.detour = compiler.module.get_finalized_function(id).expose_provenance();
        Some(compiler)
    }

    /// Frees all the code.
    ///
    /// # Safety
    ///
    /// None of that code is running, or will run.
    pub(super) unsafe fn free(self) {
        // SAFETY: the caller's promise.
        unsafe { self.module.free_memory() }
    }

    fn define<T>(
        &mut self,
        signature: Signature,
        write: impl FnOnce(&mut FunctionBuilder<'_>) -> T,
    ) -> Option<(FuncId, T)> {
        let id = self.module.declare_anonymous_function(&signature).ok()?;
        self.module.clear_context(&mut self.context);
        self.context.func.signature = signature;
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder);
        let written = write(&mut builder);
        builder.finalize(self.module.target_config());
        if self.context.func.dfg.num_insts() > MAX_INSTRUCTIONS {
            return None;
        }
        if IS_CHECKED {
            checks::insert(&mut self.context.func);
        }
        match self.module.define_function(id, &mut self.context) {
            Err(ModuleError::Compilation(cranelift_codegen::CodegenError::Verifier(errors))) => {
                panic!("{errors}\n{}", self.context.func)
            }
            outcome => outcome.ok().map(|()| (id, written)),
        }
    }

    /// Compiles units into the same pages. One that fails is left out.
    fn compile(&mut self, units: impl Iterator<Item = Unit>) -> Vec<Compiled> {
        let (convention, detour) = (self.module.isa().default_call_conv(), self.detour);
        let defined: Vec<_> = units
            .filter_map(|mut unit| {
                let flow = Flow::new(&mut unit)?;
                let own = signature(convention, &[I64, I64, I32], &[I32]);
                let (id, exits) =
                    self.define(own, |builder| emit(builder, &unit, &flow, detour))?;
                (exits.len() <= MAX_EXITS).then_some((id, unit.serial, exits))
            })
            .collect();
        if self.module.finalize_definitions().is_err() {
            return Vec::new();
        }
        let compiled = |(id, serial, exits)| {
            let address = self.module.get_finalized_function(id).expose_provenance();
            Compiled { serial, address, exits }
        };
        defined.into_iter().map(compiled).collect()
    }
}

/// Takes units, and gives their code at once or later.
pub(super) enum Worker {
    Inline(Box<Compiler>, Vec<Compiled>),
    Thread {
        units: Sender<Unit>,
        compiled: Receiver<Compiled>,
        is_dismissed: Arc<AtomicBool>,
        thread: JoinHandle<Option<Compiler>>,
    },
}

impl Worker {
    pub(super) fn inline(target: OwnedTargetIsa) -> Option<Self> {
        Some(Self::Inline(Box::new(Compiler::new(target)?), Vec::new()))
    }

    pub(super) fn spawn(target: OwnedTargetIsa) -> Option<Self> {
        /// Bounds how long finished code waits for the rest of its pages.
        const MAX_BATCH: usize = 8;
        let ((units, queue), (done, compiled)) = (channel::<Unit>(), channel());
        let is_dismissed = Arc::new(AtomicBool::new(false));
        let must_stop = Arc::clone(&is_dismissed);
        let work = move || {
            let mut compiler = Compiler::new(target)?;
            for first in &queue {
                let batch = [first].into_iter().chain(queue.try_iter()).take(MAX_BATCH);
                let batch = batch.take_while(|_| !must_stop.load(Ordering::Relaxed));
                compiler.compile(batch).into_iter().for_each(|code| _ = done.send(code));
            }
            Some(compiler)
        };
        let thread = std::thread::Builder::new().name("quakec-jit".into()).spawn(work).ok()?;
        Some(Self::Thread { units, compiled, is_dismissed, thread })
    }

    pub(super) fn submit(&mut self, unit: Unit) {
        match self {
            Self::Inline(compiler, done) => done.extend(compiler.compile([unit].into_iter())),
            Self::Thread { units, .. } => _ = units.send(unit),
        }
    }

    /// Never waits.
    pub(super) fn take(&mut self) -> Option<Compiled> {
        match self {
            Self::Inline(_, done) => done.pop(),
            Self::Thread { compiled, .. } => compiled.try_recv().ok(),
        }
    }

    /// Ends its thread, which finishes the unit that it is on and drops the rest.
    pub(super) fn dismiss(self) -> Option<Compiler> {
        match self {
            Self::Inline(compiler, _) => Some(*compiler),
            Self::Thread { units, is_dismissed, thread, .. } => {
                is_dismissed.store(true, Ordering::Relaxed);
                drop(units);
                thread.join().ok()?
            }
        }
    }
}
