//! What is in a file. Its first bytes say what it is, whatever its name.

mod assets;
mod program;
mod recording;
mod save;
mod sheet;

use std::fmt::{self, Display, Formatter};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use bstr::ByteSlice;
use qs_assets::{Files, MapLoader, ModelFile};
use quakec_vm::Progs;
use serde::ser::{Serialize, SerializeMap, Serializer};

use self::sheet::Sheet;
use super::text::{decode, printable};
use crate::recording::Recording;
use crate::saved;

/// The contents of a program, a map, a model, an archive, a saved game or a recording. It displays
/// as a summary, and serialises with every list.
///
/// ```
/// use qs_server::{demo, tools::Inspection};
///
/// let mut program = Inspection::of_game_file(&demo::files(), "progs.dat")?;
/// program.disassemble(&["ghost_is_seen"])?;
/// assert!(program.to_string().contains("other, embers"));
/// # Ok::<(), qs_server::tools::InspectError>(())
/// ```
#[derive(Debug)]
pub struct Inspection {
    file: String,
    sheet: Sheet,
    progs: Option<Progs>,
    disassembly: Option<String>,
}

/// Why a file cannot be inspected.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InspectError {
    /// A map, a model or an archive is missing or damaged.
    #[error(transparent)]
    Asset(#[from] qs_assets::Error),
    /// A file cannot be read, or is of no kind that qs knows.
    #[error("{file}: {problem}")]
    #[non_exhaustive]
    Unreadable {
        /// Its name.
        file: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A list was asked for that the file does not have.
    #[error("{file} has no list `{name}`; it has {}", lists.join(", "))]
    #[non_exhaustive]
    NoList {
        /// The file's name.
        file: String,
        /// The list that was asked for.
        name: String,
        /// Those that it has.
        lists: Vec<&'static str>,
    },
    /// A function was asked for that the program does not have.
    #[error("{file} has no function `{name}` with a body")]
    #[non_exhaustive]
    NoFunction {
        /// The program's name.
        file: String,
        /// The function that was asked for.
        name: String,
    },
    /// Only a program can be disassembled.
    #[error("{file} is not a program, so it cannot be disassembled")]
    #[non_exhaustive]
    NotAProgram {
        /// The file's name.
        file: String,
    },
}

type Result<T, E = InspectError> = std::result::Result<T, E>;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Archive,
    Program,
    Save,
    Recording,
    MapOrModel,
}

impl Kind {
    /// How many bytes tell.
    const MAGIC: u64 = 8;

    fn of(file: &str, start: &[u8]) -> Result<Self> {
        Ok(match start {
            [b'P', b'A', b'C', b'K', ..] | [b'P', b'K', 3 | 5, ..] => Self::Archive,
            [6 | 7, 0, 0, 0, ..] => Self::Program,
            _ if start.starts_with(saved::MAGIC) => Self::Save,
            _ if Recording::has_signature(start) => Self::Recording,
            _ if ModelFile::recognises(start) => Self::MapOrModel,
            [] => return Err(unreadable(file, "it is empty")),
            _ => {
                let kinds = "a program, map, model, archive, saved game or recording that qs reads";
                return Err(unreadable(file, format_args!("it is not {kinds}")));
            }
        })
    }
}

fn unreadable(file: &str, problem: impl Display) -> InspectError {
    InspectError::Unreadable { file: file.to_owned(), problem: problem.to_string() }
}

/// Reads the rest of a file into `bytes`, unless it is past the limit.
fn read_rest(file: File, bytes: &mut Vec<u8>) -> io::Result<()> {
    if file.metadata()?.len() > Files::MAX_FILE_SIZE {
        return Err(io::Error::other(qs_assets::Cause::TooLarge { limit: Files::MAX_FILE_SIZE }));
    }
    file.take(Files::MAX_FILE_SIZE).read_to_end(bytes).map(drop)
}

impl Inspection {
    /// Reads a file on disk, with the line numbers, entities or animations that lie beside it.
    ///
    /// # Errors
    /// If it is missing, damaged, too large, or of no kind that qs reads.
    pub fn of_path(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let shown = path.display().to_string();
        let refused = |error| unreadable(&shown, error);
        let (mut file, mut bytes) = (File::open(path).map_err(refused)?, Vec::new());
        file.by_ref().take(Kind::MAGIC).read_to_end(&mut bytes).map_err(refused)?;
        if Kind::of(&shown, &bytes)? == Kind::Archive {
            return Ok(Self::new(shown, assets::archive(path)?));
        }
        read_rest(file, &mut bytes).map_err(refused)?;

        // A game's names cannot hold all that a disk's can.
        let name = path.file_name().unwrap_or_default().to_string_lossy().replace([':', '\\'], "_");
        let name = Path::new(name.trim_start_matches(['.', ' ']));
        let beside = |path: &Path| {
            let own = ["lno", "ent", "vis", "md5anim"].map(|it| path.with_extension(it));
            own.into_iter().chain(["framegroups", "events"].map(|it| path.with_added_extension(it)))
        };
        let mut found = vec![(name.to_owned(), bytes)];
        for (name, path) in beside(name).zip(beside(path)).filter(|(_, path)| path.is_file()) {
            let mut bytes = Vec::new();
            let read = File::open(&path).and_then(|file| read_rest(file, &mut bytes));
            read.map_err(|error| unreadable(&path.display().to_string(), error))?;
            found.push((name, bytes));
        }
        let mut files = Files::new();
        files.add_memory(found.into_iter().map(|(name, it)| (name.display().to_string(), it)));
        Ok(Self { file: shown, ..Self::of_game_file(&files, name.display().to_string())? })
    }

    /// Reads one of a game's files, from wherever the server would.
    ///
    /// # Errors
    /// As for [`of_path`](Self::of_path).
    pub fn of_game_file(files: &Files, name: impl AsRef<[u8]>) -> Result<Self> {
        let (name, file) = (name.as_ref(), decode(&name));
        let loose = files.origin(name).filter(|it| it.archive.is_none()).and_then(|it| it.path);
        // An archive can be larger than any file that is read whole.
        let is_archive =
            [".pak", ".pk3", ".pk4", ".kpf"].iter().any(|it| file.to_lowercase().ends_with(it));
        if let Some(folder) = loose.filter(|_| is_archive && files.size(name).is_some()) {
            return Ok(Self { file, ..Self::of_path(folder.join(name.to_path_lossy()))? });
        }
        let bytes = files.read(name)?;
        let size = bytes.len();
        let (mut sheet, progs) = match Kind::of(&file, &bytes)? {
            Kind::Archive => return Err(unreadable(&file, "an archive must be given by its path")),
            Kind::Program => {
                let stem = name.rsplit_once_str(".").map_or(name, |(stem, _)| stem);
                let lines = files.read_if_present([stem, b".lno"].concat())?.unwrap_or_default();
                let progs = Progs::parse(&bytes).map_err(|error| unreadable(&file, error))?;
                let progs = progs.with_line_numbers(&lines);
                (program::describe(&progs), Some(progs))
            }
            Kind::Save => {
                let game = saved::open(&bytes).map_err(|error| unreadable(&file, error))?;
                (save::describe(&game, saved::version(&bytes)), None)
            }
            Kind::Recording => {
                let read = Recording::scan(file.clone(), bytes.into());
                (recording::describe(&read.map_err(|error| unreadable(&file, error))?), None)
            }
            Kind::MapOrModel => match ModelFile::load(files, name)? {
                ModelFile::Brush(_) => (assets::map(&MapLoader::new(files).load(name)?)?, None),
                model => (assets::model(&model), None),
            },
        };
        sheet.fact("bytes", size);
        if let Some(origin) = files.origin(name).and_then(|origin| origin.path) {
            sheet.fact("found_in", origin.display().to_string());
        }
        Ok(Self { progs, ..Self::new(file, sheet) })
    }

    fn new(file: String, sheet: Sheet) -> Self {
        Self { file, sheet, progs: None, disassembly: None }
    }

    /// Displays these lists in full, in place of the usual ones. `all` stands for every list.
    ///
    /// # Errors
    /// If the file has no list of one of the names.
    pub fn show(&mut self, names: &[&str]) -> Result<()> {
        let lists: Vec<_> = self.sheet.lists.iter().map(|list| list.name).collect();
        if let Some(name) = names.iter().find(|&&name| name != "all" && !lists.contains(&name)) {
            let (file, name) = (self.file.clone(), name.to_string());
            return Err(InspectError::NoList { file, name, lists });
        }
        for list in &mut self.sheet.lists {
            list.is_shown = names.contains(&"all") || names.contains(&list.name);
        }
        Ok(())
    }

    /// Adds a listing of these functions, or with none named, of every function.
    ///
    /// # Errors
    /// If the file is no program, or lacks one of them.
    pub fn disassemble(&mut self, functions: &[&str]) -> Result<()> {
        let file = || self.file.clone();
        let progs =
            self.progs.as_ref().ok_or_else(|| InspectError::NotAProgram { file: file() })?;
        let one = |name: &str| match progs.disassemble_function(name) {
            Some(listing) => Ok(listing.to_string()),
            None => Err(InspectError::NoFunction { file: file(), name: name.to_owned() }),
        };
        self.disassembly = Some(match functions {
            [] => progs.disassemble().to_string(),
            named => named.iter().map(|name| one(name)).collect::<Result<_>>()?,
        });
        Ok(())
    }
}

impl Display for Inspection {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}\n{}", printable(&self.file), self.sheet.kind, self.sheet)?;
        let Some(listing) = &self.disassembly else { return Ok(()) };
        writeln!(f)?;
        listing.lines().try_for_each(|line| writeln!(f, "{}", printable(line)))
    }
}

impl Serialize for Inspection {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("file", &self.file)?;
        self.sheet.serialize_into(&mut map)?;
        self.disassembly.iter().try_for_each(|it| map.serialize_entry("disassembly", it))?;
        map.end()
    }
}
