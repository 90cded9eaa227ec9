//! The programs that the engine adds to a game's own: `fteadd.dat`, and `addon0` to `addon15`.

use bstr::BString;
use quakec_vm::{Entity, Result};

use crate::surface::hooks::ADD_ADDON;
use crate::world::{Shared, Vm, World};

const ALWAYS: &str = "fteadd.dat";
const VARIABLES: usize = 16;

pub(super) fn names(shared: &Shared) -> Vec<BString> {
    let vars = &shared.console.vars;
    let named = (0..VARIABLES).filter_map(|number| vars.find(format!("addon{number}")));
    let named = named.map(|id| vars[id].text().to_owned()).filter(|name| !name.is_empty());
    let always = shared.files.unpinned().contains(ALWAYS) && shared.files.contains(ALWAYS);
    always.then(|| ALWAYS.into()).into_iter().chain(named).collect()
}

/// Each one's `init` gets the number of the program before it.
pub(super) fn add(vm: &mut Vm, world: &mut World) -> Result<()> {
    let (hook, mut before) = (vm.function(ADD_ADDON).unwrap_or_default(), 0.0_f32);
    for name in names(&world.shared) {
        if world.course.program_files().contains(&name)
            || name != ALWAYS && world.call_with_texts(vm, Entity::WORLD, hook, [&name])?
        {
            continue;
        }
        let Some(program) = world.add_program(vm, name)? else { continue };
        if let Some(init) = vm.function_in(program, "init") {
            vm.call(world, init, (before,))?;
        }
        before = program.number().into();
    }
    Ok(())
}
