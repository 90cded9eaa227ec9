//! Notes the first entity that a global holds at a call, a return or the turn of a loop.

use glam::Vec3;

use super::{Core, Instr};
use crate::{Entity, Result};

#[derive(Clone, Copy)]
pub(crate) struct Lookout {
    pub word: u32,
    pub ignored: Entity,
}

impl Core {
    /// Runs from `ip` with a stop at every call, until there is a sighting or the handlers stop.
    /// Gives where to go on.
    #[cold]
    pub(super) fn run_on_lookout(
        &mut self,
        mut ip: *const Instr,
        result: Vec3,
    ) -> Result<*const Instr> {
        let floor = std::mem::replace(&mut self.native_floor, usize::MAX);
        while let Some(Lookout { word, ignored }) = self.lookout {
            let entity: Entity = self.memory.get(word);
            if !entity.is_world() && entity != ignored {
                (self.lookout, self.sighting) = (None, Some(entity));
            } else if ip.is_null() {
                break;
            } else {
                ip = self.turn(ip, result)?;
                #[cfg(feature = "jit")]
                while ip.is_null() && self.stop == super::Stop::Attend {
                    ip = self.interpret_attended();
                }
            }
        }
        self.native_floor = floor;
        Ok(ip)
    }
}
