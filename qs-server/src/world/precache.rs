//! The models, sounds and particle effects that a level gives numbers to.

use std::num::NonZeroU16;

use bstr::{BStr, BString, ByteSlice};
use indexmap::IndexSet;
use qs_assets::{Map, ModelFile};
use qs_collision::{Bounds, Model};
use quakec_vm::{Error, Result, to_int};
use rustc_hash::FxBuildHasher;

use super::World;

/// A precache list. Its numbers start at 1.
pub(crate) struct Names {
    names: IndexSet<BString, FxBuildHasher>,
    what: &'static str,
}

impl Names {
    /// A precache message has 14 bits for the number.
    const MAX: usize = (1 << 14) - 1;
    const MAX_NAME: usize = 255;

    pub fn new(what: &'static str) -> Self {
        Self { names: IndexSet::default(), what }
    }

    pub fn find(&self, name: &[u8]) -> Option<NonZeroU16> {
        NonZeroU16::new(self.names.get_index_of(name.as_bstr())? as u16 + 1)
    }

    /// The name's number, which is new if it had none.
    pub fn add(&mut self, name: &[u8]) -> Result<NonZeroU16> {
        if let Some(number) = self.find(name) {
            return Ok(number);
        } else if self.names.len() == Self::MAX {
            return Err(Error::limit(self.what, Self::MAX));
        } else if name.len() > Self::MAX_NAME {
            return Err(Error::limit("bytes in a precached name", Self::MAX_NAME));
        }
        Ok(NonZeroU16::MIN.saturating_add(self.names.insert_full(name.into()).0 as u16))
    }

    pub fn name(&self, number: usize) -> Option<&BStr> {
        self.names.get_index(number.checked_sub(1)?).map(|name| name.as_bstr())
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.names.iter().map(|name| name.as_slice())
    }
}

/// The model list: the map, its own models, then the files that the program names.
pub(crate) struct Models {
    pub names: Names,
    /// By number. A file is read when the engine first needs it, and may be missing.
    files: Vec<Option<Option<ModelFile>>>,
}

impl Models {
    pub fn new(map: &Map) -> Self {
        let mut names = Names::new("precached models");
        let inline =
            (1..map.models().len().min(Names::MAX)).map(|index| format!("*{index}").into());
        names.names.extend([map.file().to_owned()].into_iter().chain(inline));
        Self { names, files: Vec::new() }
    }

    /// Whether the engine has tried to read this model's file.
    pub fn was_read(&self, number: usize) -> bool {
        self.files.get(number).is_some_and(Option::is_some)
    }
}

impl World {
    /// The map's own model with this number.
    fn inline_model(&self, number: usize) -> Option<&Model> {
        self.map.models().get(number.checked_sub(1)?)
    }

    /// The file of the model with this number, unless it is missing or one of the map's own.
    pub fn model_file(&mut self, number: usize) -> Option<&ModelFile> {
        if self.inline_model(number).is_some() {
            return None;
        }
        let Models { names, files } = &mut self.models;
        let name = names.name(number)?;
        files.resize_with(files.len().max(number + 1), || None);
        let read =
            || ModelFile::load(&self.shared.files, name).map_err(|e| self.shared.log.warn(e)).ok();
        files[number].get_or_insert_with(read).as_ref()
    }

    pub fn model_bounds(&mut self, number: usize) -> Option<Bounds> {
        let inline = self.inline_model(number).map(Model::bounds);
        inline.or_else(|| self.model_file(number).map(ModelFile::bounds))
    }

    /// The solid shape of a `modelindex`, if it has one.
    pub fn brush_model(&mut self, modelindex: f32) -> Option<&Model> {
        let number = usize::try_from(to_int(modelindex)).ok()?;
        if self.inline_model(number).is_some() {
            return self.inline_model(number);
        }
        match self.model_file(number)? {
            ModelFile::Brush(map) => Some(map.world()),
            _ => None,
        }
    }
}
