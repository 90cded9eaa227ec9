//! The models, sounds and particle effects that a level gives numbers to.

use std::num::NonZeroU16;

use bstr::{BStr, BString, ByteSlice};
use indexmap::IndexSet;
use qs_assets::{Files, Map, ModelFile};
use qs_collision::{Bounds, Model};
use quakec_vm::{Error, Result, to_int};
use rustc_hash::FxBuildHasher;

use crate::saved_form as format;
use crate::stored::Bytes;
use crate::world::{Kept, Shared, World};

/// A precache list. Its numbers start at 1.
#[derive(Clone)]
pub(crate) struct Names {
    names: IndexSet<BString, FxBuildHasher>,
    what: &'static str,
}

impl Names {
    /// A precache message has 14 bits for the number.
    pub(crate) const MAX: usize = (1 << 14) - 1;
    const MAX_NAME: usize = 255;

    pub(crate) fn new(what: &'static str) -> Self {
        Self { names: IndexSet::default(), what }
    }

    pub(crate) fn find(&self, name: &[u8]) -> Option<NonZeroU16> {
        NonZeroU16::new(self.names.get_index_of(name.as_bstr())? as u16 + 1)
    }

    /// The name's number, which is new if it had none.
    pub(crate) fn add(&mut self, name: &[u8]) -> Result<NonZeroU16> {
        if let Some(number) = self.find(name) {
            return Ok(number);
        } else if self.names.len() == Self::MAX {
            return Err(Error::limit(self.what, Self::MAX));
        } else if name.len() > Self::MAX_NAME {
            return Err(Error::limit("bytes in a precached name", Self::MAX_NAME));
        }
        Ok(NonZeroU16::MIN.saturating_add(self.names.insert_full(name.into()).0 as u16))
    }

    pub(crate) fn name(&self, number: usize) -> Option<&BStr> {
        self.names.get_index(number.checked_sub(1)?).map(|name| name.as_bstr())
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.names.iter().map(|name| name.as_slice())
    }
}

/// What the engine has of a model's file.
#[derive(Clone)]
struct Read {
    /// As first read. Of most models it needs no more.
    bounds: Option<Bounds>,
    /// `None` until it is needed.
    whole: Option<Option<ModelFile>>,
}

/// The model list: the map, its own models, then the files that the program names.
#[derive(Clone)]
pub(crate) struct Models {
    names: Names,
    /// How many are the map's, which is none while `init` runs.
    in_map: usize,
    /// By number. A file is read when the engine first needs it.
    files: Vec<Option<Read>>,
    bytes_read: u64,
    /// On a client: the number that each `modelindex` of the server's has here, and the reverse.
    by_modelindex: Vec<u16>,
    modelindices: Vec<u16>,
}

impl Models {
    const MAX_BYTES: u64 = 4 << 30;

    pub(crate) fn new() -> Self {
        let (in_map, files, bytes_read, by_modelindex, modelindices) = Default::default();
        let names = Names::new("precached models");
        Self { names, in_map, files, bytes_read, by_modelindex, modelindices }
    }

    /// The number in this list that a `modelindex` stands for. On a server the two are the same. On a
    /// client a positive one is the server's, and a negative one CSQC's own.
    #[inline]
    pub(crate) fn number(&self, modelindex: f32) -> Option<usize> {
        match to_int(modelindex) {
            index if self.by_modelindex.is_empty() => index.try_into().ok(),
            index @ 0.. => self.by_modelindex.get(index as usize).map(|&number| number.into()),
            own => Some(own.unsigned_abs() as usize),
        }
    }

    /// The reverse of [`number`](Self::number).
    pub(crate) fn modelindex(&self, number: usize) -> f32 {
        match self.modelindices.get(number) {
            _ if self.by_modelindex.is_empty() || number == 0 => number as f32,
            Some(&index @ 1..) => index.into(),
            _ => -(number as f32),
        }
    }

    /// Notes a server's `modelindex` for a name.
    pub(crate) fn number_as(&mut self, modelindex: u16, name: &[u8]) -> Result<()> {
        let number = if modelindex == 1 { 1 } else { self.add(name)?.get() };
        for (list, at, value) in [
            (&mut self.by_modelindex, modelindex, number),
            (&mut self.modelindices, number, modelindex),
        ] {
            list.resize(list.len().max(usize::from(at) + 1), 0);
            list[usize::from(at)] = value;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn names(&self) -> &Names {
        &self.names
    }

    /// The model's number, which is new if it had none.
    pub(crate) fn add(&mut self, name: &[u8]) -> Result<NonZeroU16> {
        self.names.add(name)
    }

    /// Counts a file that is about to be read and kept. One file can go by many names.
    fn admit(bytes_read: &mut u64, size: u64) -> Result<()> {
        if bytes_read.saturating_add(size) > Self::MAX_BYTES {
            return Err(Error::limit("bytes in a level's models", Self::MAX_BYTES as usize));
        }
        *bytes_read += size;
        Ok(())
    }

    /// Gives the first numbers to the map's models. As in FTE, they replace what `init` put there.
    pub(crate) fn list_map(&mut self, map: &Map) {
        self.in_map = map.models().len().min(Names::MAX);
        let inline = (1..self.in_map).map(|index| format!("*{index}").into());
        let own = [map.file().to_owned()].into_iter().chain(inline);
        let early = std::mem::replace(&mut self.names.names, own.collect());
        let mut files = std::mem::take(&mut self.files);
        self.files.resize_with(self.in_map + 1, || None);
        for (name, number) in early.into_iter().zip(1..).skip(self.in_map) {
            if self.names.names.insert(name) {
                self.files.push(files.get_mut(number).and_then(Option::take));
            }
        }
    }

    /// Whether the engine has tried to read this model's file.
    pub(crate) fn was_read(&self, number: usize) -> bool {
        self.files.get(number).is_some_and(Option::is_some)
    }
}

impl World {
    pub(crate) fn resources_image(&self) -> format::Resources {
        let Self { models, sounds, effects, held_weapons, outbox, .. } = self;
        let numbered = models.names.iter().zip(1..);
        let styles = (0..=u16::MAX).filter_map(|style| outbox.lightstyle(style));
        let styles =
            styles.map(|it| (it.style, Bytes::of(&it.pattern[..]), it.colour.map(Into::into)));
        format::Resources {
            models: numbered.map(|(name, at)| (Bytes::of(name), models.was_read(at))).collect(),
            sounds: sounds.iter().map(Bytes::of).collect(),
            effects: effects.iter().map(Bytes::of).collect(),
            held_weapons: held_weapons.iter().map(Bytes::of).collect(),
            lightstyles: styles.collect(),
        }
    }

    pub(crate) fn restore_resources(&mut self, image: format::Resources) -> Result<()> {
        self.models.list_map(&self.map);
        for (name, was_read) in image.models {
            let number = self.models.add(&name)?;
            if was_read {
                self.model_bounds(number.get().into());
            }
        }
        image.sounds.iter().try_for_each(|name| self.sounds.add(name).map(drop))?;
        image.effects.iter().try_for_each(|name| self.effects.add(name).map(drop))?;
        image.held_weapons.iter().try_for_each(|name| self.held_weapons.add(name).map(drop))?;
        for (style, pattern, colour) in image.lightstyles {
            self.outbox.set_lightstyle(style, &pattern, colour.map(Into::into));
        }
        Ok(())
    }

    /// The name of the model with this `modelindex`.
    pub fn model_name(&self, modelindex: f32) -> Option<&BStr> {
        self.models.names.name(self.models.number(modelindex)?)
    }

    /// The map's own model with this number.
    #[inline]
    fn inline_model(&self, number: usize) -> Option<&Model> {
        self.map.models()[..self.models.in_map].get(number.checked_sub(1)?)
    }

    /// The solid shape of a `modelindex`, if that is one of the map's own.
    #[inline]
    pub(crate) fn inline_brush_model(&self, modelindex: f32) -> Option<&Model> {
        self.inline_model(usize::try_from(to_int(modelindex)).ok()?)
    }

    /// The file of the model with this number, unless it is missing or one of the map's own.
    pub(crate) fn model_file(&mut self, number: usize) -> Option<&ModelFile> {
        if self.inline_model(number).is_some() {
            return None;
        }
        self.models.names.name(number)?;
        if !matches!(self.models.files.get(number), Some(Some(Read { whole: Some(_), .. }))) {
            self.read_whole(number);
        }
        self.models.files[number].as_ref()?.whole.as_ref()?.as_ref()
    }

    #[cold]
    fn read_whole(&mut self, number: usize) {
        let first = self.models.files.get(number).and_then(|it| it.as_ref()?.bounds);
        // A file counts towards the limit once.
        let counted = first.map(|_| std::mem::take(&mut self.models.bytes_read));
        self.read_cached(number, |kept, files, name| {
            let file = kept.models.get(files, name, |files| ModelFile::load(files, name))?;
            Ok(Read { bounds: Some(file.bounds()), whole: Some(Some(file)) })
        });
        self.models.bytes_read = counted.unwrap_or(self.models.bytes_read);
        self.models.files[number].iter_mut().for_each(|read| read.bounds = first.or(read.bounds));
    }

    #[cold]
    fn read_cached(
        &mut self,
        number: usize,
        read: impl FnOnce(&mut Kept, &Files, &BStr) -> qs_assets::Result<Read>,
    ) {
        let mut kept = std::mem::take(&mut self.shared.kept);
        let read = self.read_model(number, |files, name| read(&mut kept, files, name));
        self.shared.kept = kept;
        let files = &mut self.models.files;
        files.resize_with(files.len().max(number + 1), || None);
        files[number] = Some(read.unwrap_or(Read { bounds: None, whole: Some(None) }));
    }

    /// What `read` makes of a model's file. If that fails, or there is no room, it warns.
    #[cold]
    pub(crate) fn read_model<T>(
        &mut self,
        number: usize,
        read: impl FnOnce(&Files, &BStr) -> qs_assets::Result<T>,
    ) -> Option<T> {
        let (Models { names, bytes_read, .. }, Shared { files, log, .. }) =
            (&mut self.models, &mut *self.shared);
        // Games number other things by listing them as models whose names start with a star.
        let name = names.name(number).filter(|name| !name.starts_with(b"*"))?;
        // DarkPlaces has this one built in, with nothing to draw.
        if name == "null" && !Files::contains(files, name) {
            return None;
        }
        let room = Models::admit(bytes_read, Files::size(files, name).unwrap_or(0));
        room.map_err(|error| log.warn(format_args!("{name}: {error}"))).ok()?;
        read(files, name).map_err(|error| log.warn(error)).ok()
    }

    pub(crate) fn model_bounds(&mut self, number: usize) -> Option<Bounds> {
        if let Some(model) = self.inline_model(number) {
            return Some(model.bounds());
        }
        self.models.names.name(number)?;
        if !self.models.was_read(number) {
            self.read_cached(number, |kept, files, name| {
                let read = |files: &Files| ModelFile::load(files, name).map(|it| it.bounds());
                Ok(Read { bounds: Some(kept.model_bounds.get(files, name, read)?), whole: None })
            });
        }
        self.models.files[number].as_ref()?.bounds
    }

    /// The solid shape of a `modelindex`, if it has one.
    pub(crate) fn brush_model(&mut self, modelindex: f32) -> Option<&Model> {
        let number = self.models.number(modelindex)?;
        if self.inline_model(number).is_some() {
            return self.inline_model(number);
        }
        match self.model_file(number)? {
            ModelFile::Brush(map) => Some(map.world()),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_that_does_not_fit_is_refused_and_leaves_room_for_a_smaller_one() {
        let mut read = Models::MAX_BYTES - 10;
        let refusal = Models::admit(&mut read, 11).unwrap_err().to_string();
        assert_eq!(refusal, "too many bytes in a level's models: the limit is 4294967296");
        assert!(Models::admit(&mut read, u64::MAX).is_err());
        assert!(Models::admit(&mut read, 10).is_ok());
        assert_eq!(read, Models::MAX_BYTES);
    }
}
