//! The drawn faces of brush models, read from their files when a program first asks.

use qs_assets::{Faces, ModelFile};
use quakec_vm::{Entity, Machine};

use crate::world::World;

/// By model number, with the map's own models under the map's. A file that failed is not read again.
#[derive(Clone, Default)]
pub(crate) struct FaceCache(Vec<Option<Option<Box<Faces>>>>);

impl World {
    /// The faces in the file of an entity's brush model, and the model's number among them.
    pub(crate) fn faces(&mut self, machine: &Machine, entity: Entity) -> Option<(&Faces, usize)> {
        let number = self.models.number(machine.get(entity, self.fields.modelindex))?;
        let (file, model) = match number.checked_sub(1)? {
            inline if inline < self.map.models().len() => (1, inline),
            _ if matches!(self.model_file(number)?, ModelFile::Brush(_)) => (number, 0),
            _ => return None,
        };
        let cache = &mut self.faces.0;
        cache.resize_with(cache.len().max(file + 1), || None);
        if cache[file].is_none() {
            self.models.names().name(file)?;
            let faces = self.read_model(file, |files, name| Faces::parse(name, &files.read(name)?));
            self.faces.0[file] = Some(faces.map(Box::new));
        }
        Some((self.faces.0[file].as_ref()?.as_ref()?, model))
    }
}
