//! What the JIT works out as a program is loaded.

use fixedbitset::FixedBitSet;

use super::decode::MAX_STATEMENTS;
use super::tiers::{Stage, Tier, Tiers};
use super::{Notes, State, compiler};
use crate::exec::{Core, Intrinsic, Loaded};
use crate::progs::RESERVED;
use crate::{Config, Jit};

impl Core {
    pub(crate) fn start_jit(&mut self, config: &Config, intrinsics: Vec<Option<Intrinsic>>) {
        let is_wanted = config.optimise && config.jit != Jit::Off;
        let Some(target) = is_wanted.then(|| compiler::target(config.jit == Jit::Early)).flatten()
        else {
            return;
        };
        self.mark_constants();
        self.jit.tiers = Some(Box::new(Tiers::new(config.jit, target, intrinsics)));
        self.introduce_to_jit();
        self.set_pause_mask();
    }

    /// Takes over what was compiled for the main program, none of which is in use.
    pub(in crate::exec) fn inherit_jit(&mut self, mut earlier: State) {
        self.jit.tiers = earlier.tiers.take();
        self.jit.tiers.iter_mut().for_each(|tiers| tiers.keep_main(self.routines.len()));
    }

    /// Whether its compiled code suits these builtins, and there is room for more.
    pub(crate) fn can_keep_code(&self, intrinsics: &[Option<Intrinsic>]) -> bool {
        self.jit.tiers.as_ref().is_none_or(|it| it.intrinsics == intrinsics && !it.is_half_full())
    }

    /// The main program's words that some statement reads and none writes. The string table counts
    /// too, so that compiled code never writes it.
    fn mark_constants(&mut self) {
        let Loaded { progs, placement, homes, .. } = &self.main;
        let mut written = progs.written.clone();
        written.insert_range(1..RESERVED as usize);
        for (function, home) in progs.functions().iter().zip(homes) {
            // Locals that have moved are read in their new place.
            if home.start != function.locals.start {
                written.extend(function.locals.clone().map(|word| word as usize));
            }
        }
        let first = placement.globals.start;
        self.memory.marks.freeze(0..first);
        for word in progs.read.difference(&written).map(|word| first + word as u32) {
            self.memory.marks.freeze(word..word + 1);
        }
    }

    /// Tells the JIT of the program that was loaded last.
    pub(in crate::exec) fn introduce_to_jit(&mut self) {
        let Some(tiers) = &mut self.jit.tiers else { return };
        let program = self.added.last_mut().unwrap_or(&mut self.main);
        let mut bodies = vec![0..0; program.progs.functions().len()];
        for body in
            program.progs.bodies().into_iter().filter(|it| it.statements.len() <= MAX_STATEMENTS)
        {
            bodies[body.function] = body.statements;
        }
        // One more, for the instruction past the end.
        let none = FixedBitSet::with_capacity(program.progs.statements.len() + 1);
        let mut notes = Notes { bodies, has_run: none.clone(), is_irregular: none };
        tiers.tiers.resize(self.routines.len(), Tier::default());
        if tiers.mode == Jit::Always {
            for (function, body) in notes.bodies.iter().enumerate().filter(|(_, it)| !it.is_empty())
            {
                notes.has_run.insert_range(body.clone());
                program.patch(body.clone(), false);
                program.patch_entry(function, true);
                tiers.tiers[program.first_routine as usize + function].stage = Stage::Warm;
            }
        }
        tiers.notes.push(notes);
    }
}
