//! Finds a map by the name that a person typed, and the files that override parts of it.

use bstr::{BString, ByteSlice};

use super::bsp::Map;
use super::format::MapFormat;
use crate::limits::map::{MAX_ENTITIES_SIZE, MAX_SIZE, MAX_SUGGESTIONS};
use crate::{Cause, Files, Result, decode_text};

/// Loads maps as the `map` command does.
#[derive(Clone, Debug)]
pub struct MapLoader<'a> {
    files: &'a Files,
    entity_files: bool,
    entity_folder: BString,
    vis_patches: bool,
}

impl<'a> MapLoader<'a> {
    /// A loader that looks for entity files and `.vis` patches beside the map.
    pub fn new(files: &'a Files) -> Self {
        Self { files, entity_files: true, entity_folder: BString::default(), vis_patches: true }
    }

    /// Whether entity files are used at all: FTE's `sv_loadentfiles`.
    #[must_use]
    pub fn entity_files(self, entity_files: bool) -> Self {
        Self { entity_files, ..self }
    }

    /// A folder in `maps` to search for entity files first: FTE's `sv_loadentfiles_dir`.
    #[must_use]
    pub fn entity_folder(self, folder: impl AsRef<[u8]>) -> Self {
        Self { entity_folder: folder.as_ref().into(), ..self }
    }

    /// Whether `.vis` patches are used: FTE's `mod_external_vis`.
    #[must_use]
    pub fn vis_patches(self, vis_patches: bool) -> Self {
        Self { vis_patches, ..self }
    }

    /// The file of a map, without reading it.
    ///
    /// `e1m1`, `e1m1.bsp` and `maps/e1m1.bsp` name one map. So does `e1m1#night`, whose entities
    /// come from `maps/e1m1#night.ent`.
    ///
    /// # Errors
    /// If there is no such map. The error suggests the nearest name.
    pub fn find(&self, name: impl AsRef<[u8]>) -> Result<BString> {
        Ok(self.resolve(name.as_ref())?.0)
    }

    /// Finds and reads a map. A `.vis` patch that does not fit it is [passed over](Map::passed_over).
    ///
    /// # Errors
    /// If the map is missing, damaged or past a limit, or its entity file cannot be read.
    pub fn load(&self, name: impl AsRef<[u8]>) -> Result<Map> {
        let (file, variant) = self.resolve(name.as_ref())?;
        let map = self.read(&file)?;
        let Some(entity_file) = self.entity_file(&file, variant) else { return Ok(map) };
        let text = self.files.read_within(&entity_file, MAX_ENTITIES_SIZE)?;
        Ok(map.with_entities(entity_file, decode_text(&text).into_owned()))
    }

    fn read(&self, file: &[u8]) -> Result<Map> {
        let bytes = self.files.read_within(file, MAX_SIZE)?;
        let Some(name) = self.vis_patch(file, &bytes) else { return Map::parse(file, &bytes) };
        (self.files.read_within(&name, MAX_SIZE))
            .and_then(|patch| {
                Map::patched(file, &bytes, Some(&patch)).map_err(|it| it.in_file(&name))
            })
            // If the fault is the map's own, this says so.
            .or_else(|error| Ok(Map::parse(file, &bytes)?.passing_over(&error)))
    }

    /// A patch in another game's folder is for that game's map of the same name.
    fn vis_patch(&self, map_file: &[u8], bytes: &[u8]) -> Option<Vec<u8>> {
        if !self.vis_patches || MapFormat::of(bytes)?.is_like_quake3() {
            return None;
        }
        let name = [without_extension(map_file), b".vis"].concat();
        (self.files.origin(&name)?.game == self.files.origin(map_file)?.game).then_some(name)
    }

    fn resolve<'n>(&self, name: &'n [u8]) -> Result<(BString, &'n [u8])> {
        let splits = [Some(name.len()), name.find_byte(b'#')].into_iter().flatten();
        splits
            .map(|at| name.split_at(at))
            .find_map(|(name, variant)| Some((self.file(name)?, variant)))
            .ok_or_else(|| Cause::NoSuchMap { nearest: self.nearest(name) }.in_file(name))
    }

    fn file(&self, name: &[u8]) -> Option<BString> {
        [("", ""), ("maps/", ""), ("maps/", ".bsp")]
            .map(|(folder, extension)| [folder.as_bytes(), name, extension.as_bytes()].concat())
            .into_iter()
            .filter_map(|file| Some((self.files.origin(&file)?.depth, file)))
            .min_by_key(|(depth, _)| *depth)
            .map(|(_, file)| file.into())
    }

    fn entity_file(&self, map_file: &[u8], variant: &[u8]) -> Option<BString> {
        if !self.entity_files {
            return None;
        }
        let stem = without_extension(map_file);
        let in_folder = stem.strip_prefix(b"maps/").filter(|_| !self.entity_folder.is_empty());
        in_folder
            .map(|name| [b"maps/", &self.entity_folder[..], b"/", name, variant, b".ent"].concat())
            .into_iter()
            .chain([b".ent", b".edo"].map(|extension| [stem, variant, extension].concat()))
            .find(|file| self.files.contains(file))
            .map(BString::from)
    }

    fn nearest(&self, name: &[u8]) -> Option<String> {
        const LONGEST_COMPARED: usize = 64;
        let bare = |file: &[u8]| {
            let name = without_extension(file.rsplit_str("/").next().unwrap_or(file));
            name[..name.len().min(LONGEST_COMPARED)]
                .to_ascii_lowercase()
                .to_str_lossy()
                .into_owned()
        };
        let (wanted, maps) = (bare(name), self.files.list("maps/*.bsp"));
        maps.iter()
            .filter(|file| !file.ends_with(b"/"))
            .take(MAX_SUGGESTIONS)
            .map(|file| bare(file))
            .min_by_key(|name| strsim::osa_distance(name, &wanted))
    }
}

fn without_extension(file: &[u8]) -> &[u8] {
    match file.rfind_byteset("./") {
        Some(at) if file[at] == b'.' => &file[..at],
        _ => file,
    }
}
