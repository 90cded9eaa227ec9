//! Where a client looks for a sound or a picture, whose name need not say its format.

use bstr::{BString, ByteSlice};

use super::Files;

impl Files {
    /// The file that a client would play for a game's name of a sound.
    pub fn find_sound(&self, name: impl AsRef<[u8]>) -> Option<BString> {
        let name = name.as_ref();
        let (name, folders) = match name.strip_prefix(b"../") {
            Some(path) => (path, &[""][..]),
            None => (name, &["sound/", ""][..]),
        };
        self.find_media(folders, name, &[".wav", ".opus", ".ogg"])
    }

    /// The file that a client would draw for a game's name of a picture.
    pub fn find_picture(&self, name: impl AsRef<[u8]>) -> Option<BString> {
        let endings = [".tga", ".png", ".jpg", ".dds", ".ktx", ".bmp", ".pcx", ".lmp"];
        let name = name.as_ref();
        self.find_media(
            &["", "gfx/", "textures/", "dds/"],
            name.strip_prefix(b"/").unwrap_or(name),
            &endings,
        )
    }

    fn find_media(&self, folders: &[&str], name: &[u8], endings: &[&str]) -> Option<BString> {
        let dot = name.rfind_byteset("./").filter(|&at| name[at] == b'.');
        let (stem, own) = name.split_at(dot.unwrap_or(name.len()));
        let endings = || [own].into_iter().chain(endings.iter().map(|it| it.as_bytes()));
        let files = folders.iter().flat_map(|folder| {
            endings().map(move |ending| BString::from([folder.as_bytes(), stem, ending].concat()))
        });
        files.into_iter().find(|file| self.contains(file))
    }
}
