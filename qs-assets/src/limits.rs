//! Every limit on what is read. Released maps have reached 480 MB and 818,760 leaves.

/// Bytes of one file, after inflation.
pub(crate) const MAX_FILE_SIZE: u64 = 2 << 30;
pub(crate) const MAX_NAME_LENGTH: usize = 1024;
/// Bytes of a manifest, a `pak.lst`, or a text file beside a model.
pub(crate) const MAX_TEXT_SIZE: u64 = 8 << 20;

#[cfg(feature = "disk")]
pub(crate) mod disk {
    /// Game folders that a manifest names.
    pub(crate) const MAX_GAME_FOLDERS: usize = 64;
    /// Bytes of one archive's directory.
    pub(crate) const MAX_DIRECTORY_SIZE: u64 = 64 << 20;
    /// Files of an archive may share bytes until together they take this many times its length.
    pub(crate) const MAX_OVERLAP: u64 = 16;
}

pub(crate) mod entities {
    pub(crate) const MAX_ENTITIES: usize = 1 << 20;
    pub(crate) const MAX_KEYS: usize = 1 << 16;
    /// FTE cuts a longer key or value to this many bytes.
    pub(crate) const MAX_TOKEN_LENGTH: usize = 1023;
}

pub(crate) mod map {
    /// Bytes of a map's file, whose offsets reach no further.
    pub(crate) const MAX_SIZE: u64 = 2 << 30;
    /// Bytes of the lumps that are unpacked, together. Lumps may overlap.
    pub(crate) const MAX_LUMPS_SIZE: u64 = MAX_SIZE;
    /// Bytes of the entities lump, or of the file that replaces it.
    pub(crate) const MAX_ENTITIES_SIZE: u64 = 64 << 20;
    pub(crate) const MAX_MODELS: usize = 1 << 16;
    pub(crate) const MAX_TEXTURES: usize = 1 << 16;
    pub(crate) const MAX_FACES: usize = 1 << 23;
    /// Brushes and faces that the leaves and models of a Quake 3 map list, with repeats.
    pub(crate) const MAX_LISTED_PARTS: usize = 1 << 24;
    /// Vertices and triangles of one face.
    pub(crate) const MAX_FACE_SIZE: usize = 1 << 20;
    /// Vertices and triangles of all the faces, and of all that the models list.
    pub(crate) const MAX_MESH_SIZE: usize = 1 << 26;
    /// Maps whose names are compared with one that was mistyped.
    pub(crate) const MAX_SUGGESTIONS: usize = 1 << 14;
}

pub(crate) mod model {
    /// Bytes of a model's file, and of the sequence groups, simpler models or `.md5anim` that
    /// go with it.
    pub(crate) const MAX_SIZE: u64 = 512 << 20;
    pub(crate) const MAX_ANIMATIONS: usize = 1 << 16;
    pub(crate) const MAX_EVENTS: usize = 1 << 14;
    pub(crate) const MAX_BONES: usize = 256;
    /// Tags other than bones.
    pub(crate) const MAX_TAGS: usize = 256;

    pub(crate) const MAX_MESH_TRIANGLES: usize = 1 << 21;
    /// Vertices times poses, or weights.
    pub(crate) const MAX_MESH_POINTS: usize = 1 << 24;

    pub(crate) const MAX_MD3_SURFACES: usize = 4096;
    pub(crate) const MAX_IQM_EXTENSIONS: usize = 256;
    pub(crate) const MAX_IQM_ARRAYS: usize = 256;

    pub(crate) const MAX_CONTROLLERS: usize = 32;
    pub(crate) const MAX_HITBOXES: usize = 1024;
    pub(crate) const MAX_SEQUENCE_GROUPS: usize = 256;
    pub(crate) const MAX_BLENDS: usize = 256;
    pub(crate) const MAX_SEQUENCE_FRAMES: usize = 1 << 16;
    /// Runs that posing one blend of a sequence goes through. Its 16-bit offsets reach half as
    /// many, unless tracks share them.
    pub(crate) const MAX_RUNS_OF_A_BLEND: usize = 1 << 15;
    /// Tracks and their runs, over every blend of every sequence.
    pub(crate) const MAX_TRACKS_AND_RUNS: usize = 1 << 24;
}
