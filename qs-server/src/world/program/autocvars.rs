//! Keeps the machine in step with console variables: a global `autocvar_NAME` follows `NAME`.

use bstr::ByteSlice;
use glam::Vec3;
use quakec_vm::library::{Dialect, set_dialect};
use quakec_vm::{Global, Machine, Program, Result, Str, Type, Variant};

use crate::console::{ENGINE, Var, VarFlags, VarId, general};
use crate::world::World;

/// The globals that follow variables, sorted by variable.
#[derive(Clone, Default)]
pub(crate) struct Autocvars(Vec<(VarId, Type, Global<Variant>)>);

impl World {
    /// Binds a program's autocvars. A variable that is missing starts with the global's value.
    pub(crate) fn bind_autocvars(&mut self, machine: &mut Machine, program: Program) -> Result<()> {
        self.find_autocvars(machine, program);
        self.refresh_autocvars(machine)
    }

    /// As [`bind_autocvars`](Self::bind_autocvars), but leaves the globals as they are.
    pub(crate) fn find_autocvars(&mut self, machine: &Machine, program: Program) {
        let progs = machine.programs().nth(program.number().into()).map(|(_, progs)| progs.clone());
        let shared = &mut *self.shared;
        let (vars, log) = (&mut shared.console.vars, &mut shared.log);
        for definition in progs.iter().flat_map(|progs| progs.globals()) {
            let Some(name) = definition.name.strip_prefix(b"autocvar_") else { continue };
            let Some(global) = machine.global_in::<Variant>(program, &definition.name) else {
                continue;
            };
            let first = match definition.kind {
                // A vector's components have names too.
                Type::Float if matches!(name, [.., b'_', b'x'..=b'z']) => continue,
                Type::Float => general(machine.load(global.cast())).into(),
                Type::Int => machine.load::<i32>(global.cast()).to_string().into(),
                Type::Vector => {
                    machine.load::<Vec3>(global.cast()).to_array().map(general).join(" ").into()
                }
                Type::String => machine.text(machine.load(global.cast())).to_owned(),
                _ => continue,
            };
            match vars.define(name, first, VarFlags::empty(), "") {
                Ok(id) if vars[id].flags().contains(VarFlags::PRIVATE) => {}
                Ok(id) => self.autocvars.0.push((id, definition.kind, global)),
                Err(error) => log.warn(format_args!("{}: {error}", name.as_bstr())),
            }
        }
        self.autocvars.0.sort_by_key(|&(id, ..)| id);
    }

    /// Sets every autocvar, as a level must that was not current while variables changed.
    pub(crate) fn refresh_autocvars(&mut self, machine: &mut Machine) -> Result<()> {
        self.set_dialect(machine);
        let mut all = self.autocvars.0.iter();
        all.try_for_each(|&(id, kind, global)| store(machine, kind, global, self.var(id)))
    }

    /// Passes on the changes since the last call.
    #[inline]
    pub(crate) fn follow_variables(&mut self, machine: &mut Machine) -> Result<()> {
        while let Some(id) = self.shared.console.vars.pop_changed() {
            let followers = &self.autocvars.0[self.autocvars.0.partition_point(|row| row.0 < id)..];
            for &(_, kind, global) in followers.iter().take_while(|row| row.0 == id) {
                store(machine, kind, global, self.var(id))?;
            }
            self.set_dialect(machine);
        }
        Ok(())
    }

    pub(crate) fn set_dialect(&self, machine: &mut Machine) {
        let switch =
            if self.compat.darkplaces_builtins { ENGINE.utf8_enable } else { ENGINE.com_parseutf8 };
        let is_utf8 = self.var(switch).integer() > 0;
        let signs = self.mesh_angles(Vec3::ONE);
        let dialect = Dialect::default()
            .darkplaces_quotes(self.var(ENGINE.dpcompat_console).is_on())
            .utf8(is_utf8)
            .counts_characters(is_utf8 && self.var(ENGINE.utf8_enable).is_on())
            .mesh_pitch_is_down(signs.x > 0.0)
            .mesh_roll_is_reversed(signs.z < 0.0);
        set_dialect(machine, dialect);
    }
}

fn store(machine: &mut Machine, kind: Type, global: Global<Variant>, var: &Var) -> Result<()> {
    match kind {
        Type::Float => machine.store(global.cast(), var.value()),
        Type::Int => machine.store(global.cast(), var.integer()),
        Type::Vector => machine.store(global.cast(), var.vector()),
        _ if var.text().is_empty() => machine.store(global.cast(), Str::NULL),
        _ => {
            let text = machine.new_string(var.text())?;
            machine.store(global.cast(), text);
        }
    }
    Ok(())
}
