//! The drawn faces of brush models, read from their files when a program first asks.

use qs_assets::{Faces, ModelFile};
use quakec_vm::{Entity, Machine, to_int};

use crate::world::World;

/// By model number, with the map's own models under the map's. A file that failed is not read again.
#[derive(Default)]
pub(crate) struct FaceCache(Vec<Option<Option<Box<Faces>>>>);

impl World {
    /// The faces in the file of an entity's brush model, and the model's number among them.
    pub(crate) fn faces(&mut self, machine: &Machine, entity: Entity) -> Option<(&Faces, usize)> {
        let number = usize::try_from(to_int(machine.get(entity, self.fields.modelindex))).ok()?;
        let (file, model) = match number.checked_sub(1)? {
            inline if inline < self.map.models().len() => (1, inline),
            _ if matches!(self.model_file(number)?, ModelFile::Brush(_)) => (number, 0),
            _ => return None,
        };
        let (name, FaceCache(cache)) = (self.models.names.name(file)?, &mut self.faces);
        cache.resize_with(cache.len().max(file + 1), || None);
        let read = || {
            let faces = self.shared.files.read(name).and_then(|bytes| Faces::parse(name, &bytes));
            faces.map_err(|error| self.shared.log.warn(error)).ok().map(Box::new)
        };
        Some((cache[file].get_or_insert_with(read).as_ref()?, model))
    }
}
