//! The globals in which a program reads how a trace ended.

use qs_assets::ModelFile;
use quakec_vm::{Entity, Global, Machine, Result, Str, Value};

use super::contents::to_darkplaces;
use super::hitmodel::is_triangle;
use crate::console::ENGINE;
use crate::world::{Globals, Hit, World};

/// What they need beside the plain ones among the [`Globals`].
#[derive(Clone)]
pub(crate) struct TraceGlobals {
    contents: Bits,
    surface_flags: Bits,
    /// The names of the map's textures that have been hit, by number.
    texture_names: Vec<Option<Str>>,
}

/// A set of bits, which a program may read as a float, as an integer or as both.
#[derive(Clone)]
struct Bits {
    float: Option<Global<f32>>,
    integer: Option<Global<i32>>,
}

impl Bits {
    /// The names end in `f` and `i`. Without those, the bare name serves, of either type.
    fn find(machine: &Machine, name: &str) -> Self {
        match (machine.global(format!("{name}f")), machine.global(format!("{name}i"))) {
            (None, None) => Self { float: machine.global(name), integer: machine.global(name) },
            (float, integer) => Self { float, integer },
        }
    }

    #[inline]
    fn store(&self, machine: &mut Machine, bits: u32) {
        store(machine, self.float, || bits as f32);
        store(machine, self.integer, || bits as i32);
    }
}

#[inline]
fn store<T: Value>(machine: &mut Machine, global: Option<Global<T>>, value: impl FnOnce() -> T) {
    if let Some(global) = global {
        machine.store(global, value());
    }
}

impl TraceGlobals {
    pub(crate) fn find(machine: &Machine) -> Self {
        Self {
            contents: Bits::find(machine, "trace_endcontents"),
            surface_flags: Bits::find(machine, "trace_surfaceflags"),
            texture_names: Vec::new(),
        }
    }
}

impl World {
    /// Sets the `trace_` globals.
    pub(crate) fn report(&mut self, machine: &mut Machine, hit: &Hit) -> Result<()> {
        let globals = &self.globals;
        let hidden = hit.start_solid && !self.var(ENGINE.sv_gameplayfix_honest_tracelines).is_on();
        machine.store(globals.trace_allsolid, hit.all_solid.into());
        machine.store(globals.trace_startsolid, hit.start_solid.into());
        machine.store(globals.trace_fraction, if hidden { 1.0 } else { hit.fraction });
        machine.store(globals.trace_inwater, hit.in_water.into());
        machine.store(globals.trace_inopen, hit.in_open.into());
        machine.store(globals.trace_endpos, hit.end);
        machine.store(globals.trace_plane_normal, hit.plane.normal);
        machine.store(globals.trace_plane_dist, hit.plane.dist);
        machine.store(globals.trace_ent, hit.entity.unwrap_or(Entity::WORLD));
        self.trace_globals.contents.store(machine, hit.contents.bits());
        let numbers = hit.hitbox.map_or([0; 4], |met| {
            let side = met.side.map_or(0, |side| i32::from(side) + 1);
            [i32::from(met.index) + 1, side, met.group, i32::from(met.bone) + 1]
        });
        let Globals { trace_brush_id, trace_brush_faceid, trace_surface_id, trace_bone_id, .. } =
            *globals;
        let hitbox = [trace_brush_id, trace_brush_faceid, trace_surface_id, trace_bone_id];
        for (global, number) in hitbox.into_iter().zip(numbers) {
            store(machine, global, || number);
        }
        store(machine, globals.trace_triangle_id, || 0);
        // FTE does not work out what a trace started in.
        store(machine, globals.trace_dpstartcontents, || 0.0);
        store(machine, globals.trace_dphitcontents, || to_darkplaces(hit.contents) as f32);
        let flags = hit.surface.map_or(0, |surface| surface.flags);
        self.trace_globals.surface_flags.store(machine, flags);
        store(machine, globals.trace_dphitq3surfaceflags, || flags as i32 as f32);
        let texture = [globals.trace_surfacename, globals.trace_dphittexturename];
        if is_triangle(hit) {
            self.report_triangle(machine, hit)?;
        } else if texture.iter().any(Option::is_some) {
            let name = self.texture_name(machine, hit)?.unwrap_or_default();
            texture.into_iter().for_each(|it| store(machine, it, || name));
        }
        self.network_solids.report(machine);
        self.settle_groups(machine);
        for (entity, next) in self.space.take_chain() {
            machine.set(entity, self.fields.chain, next);
        }
        Ok(())
    }

    #[cold]
    fn report_triangle(&mut self, machine: &mut Machine, hit: &Hit) -> Result<()> {
        let Some(met) = self.triangle_met(machine, hit) else { return Ok(()) };
        let globals = &self.globals;
        store(machine, globals.trace_surface_id, || met.part);
        store(machine, globals.trace_bone_id, || met.bone);
        store(machine, globals.trace_triangle_id, || met.triangle);
        for global in
            [globals.trace_surfacename, globals.trace_dphittexturename].into_iter().flatten()
        {
            let name = machine.intern(&met.name)?;
            machine.store(global, name);
        }
        Ok(())
    }

    #[inline]
    fn texture_name(&mut self, machine: &mut Machine, hit: &Hit) -> Result<Option<Str>> {
        let (Some(surface), Some(entity)) = (hit.surface, hit.entity) else { return Ok(None) };
        let modelindex = machine.get(entity, self.fields.modelindex);
        if self.inline_brush_model(modelindex).is_none()
            && let Some(number) = self.models.number(modelindex)
            && let Some(ModelFile::Brush(other)) = self.model_file(number)
        {
            return other.texture_of(surface).map(|name| machine.intern(name)).transpose();
        }
        let (names, index) = (&mut self.trace_globals.texture_names, surface.texture as usize);
        if let Some(&Some(known)) = names.get(index) {
            return Ok(Some(known));
        }
        let Some(name) = self.map.texture_of(surface) else { return Ok(None) };
        names.resize(names.len().max(index + 1), None);
        names[index] = Some(machine.intern(name)?);
        Ok(names[index])
    }
}
