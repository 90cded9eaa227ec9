//! Finding or downloading a level's CSQC, starting it, and ending it.

use std::sync::Arc;

use bstr::{BString, ByteSlice};
use qs_network::protocol::{Protocol, Refusal, download_crc};
use qs_network::wire::ClientState;
use qs_server::client::block_checksum;
use quakec_vm::library::parse_int;
use quakec_vm::{Entity, Function, Machine};

use super::{Level, Session};
use crate::builtins::{self, entity_tokens};
use crate::host::{Fields, Globals, LevelState, store};
use crate::{Error, Result};

/// All that a client keeps of what it downloads.
const MAX_DOWNLOADED: usize = 512 << 20;
const MAX_FILES: usize = 4096;
/// Globals for devices that this client lacks.
const UNSENT: [&str; 5] = [
    "input_weapon",
    "input_lightlevel",
    "input_head_status",
    "input_left_status",
    "input_right_status",
];

macro_rules! entry_points {
    ($($field:ident = $name:literal,)+) => {
        /// The functions that a client calls.
        pub(crate) const ENTRY_POINTS: &[&str] = &[$($name),+];

        #[derive(Clone, Copy, Default)]
        pub(super) struct EntryPoints {
            $(pub $field: Function,)+
        }

        impl EntryPoints {
            fn find(machine: &Machine) -> Self {
                Self { $($field: machine.function($name).unwrap_or_default(),)+ }
            }
        }
    };
}

entry_points! {
    start_frame = "StartFrame",
    end_frame = "EndFrame",
    first = "init",
    first_with_entities = "initents",
    init = "CSQC_Init",
    renderer_restarted = "CSQC_RendererRestarted",
    world_loaded = "CSQC_WorldLoaded",
    shutdown = "CSQC_Shutdown",
    update_view = "CSQC_UpdateView",
    update_view_loading = "CSQC_UpdateViewLoading",
    draw_hud = "CSQC_DrawHud",
    draw_scores = "CSQC_DrawScores",
    input_frame = "CSQC_Input_Frame",
    input_event = "CSQC_InputEvent",
    console_command = "CSQC_ConsoleCommand",
    game_command = "GameCommand",
    stuff_cmd = "CSQC_Parse_StuffCmd",
    center_print = "CSQC_Parse_CenterPrint",
    print = "CSQC_Parse_Print",
    event = "CSQC_Parse_Event",
    temp_entity = "CSQC_Parse_TempEntity",
    damage = "CSQC_Parse_Damage",
    set_angles = "CSQC_Parse_SetAngles",
    sound = "CSQC_Event_Sound",
    server_sound = "CSQC_ServerSound",
    player_info_changed = "CSQC_PlayerInfoChanged",
    server_info_changed = "CSQC_ServerInfoChanged",
    ent_spawn = "CSQC_Ent_Spawn",
    ent_update = "CSQC_Ent_Update",
    ent_remove = "CSQC_Ent_Remove",
}

/// The program that a server asks for.
#[derive(Clone, Default)]
struct Wanted {
    name: BString,
    size: Option<usize>,
    checksum: Option<u32>,
}

#[derive(Clone, Default)]
pub(crate) struct Downloads {
    /// Whether the game's own `csprogs.dat` will do, whatever the server asks for.
    pub takes_any_program: bool,
    /// What a DarkPlaces server has said of the next level's.
    announced: Wanted,
    wanted: Option<Wanted>,
    /// The last that was downloaded.
    program: Vec<u8>,
    bytes: usize,
    files: usize,
}

impl Downloads {
    /// Gives whether a stuffed line is one of those by which DarkPlaces names its CSQC.
    pub(super) fn note_line(&mut self, line: &[u8]) -> bool {
        let Some(words) = line.starts_with(b"csqc_prog").then(|| qs_server::console::words(line))
        else {
            return false;
        };
        let number = |text: &[u8]| u32::try_from(parse_int(text)).ok();
        match &words[..] {
            [name, file] if name == "csqc_progname" => self.announced.name = file.clone(),
            [name, size] if name == "csqc_progsize" => {
                self.announced.size = number(size).map(|it| it as usize);
            }
            [name, crc] if name == "csqc_progcrc" => self.announced.checksum = number(crc),
            _ => return false,
        }
        true
    }
}

fn info_number(text: &[u8]) -> Option<u32> {
    let text = text.to_str().ok()?;
    text.strip_prefix("0x").map_or(text.parse(), |digits| u32::from_str_radix(digits, 16)).ok()
}

impl Session {
    fn is_on(&self, variable: &str) -> bool {
        self.engine.console().variable(variable).is_some_and(|it| it.value() != 0.0)
    }

    fn is_wanted(&self, wanted: &Wanted, bytes: &[u8]) -> bool {
        let checksum = || match self.dialect.protocol {
            Protocol::DarkPlaces => download_crc(bytes).into(),
            _ => block_checksum(bytes),
        };
        !bytes.is_empty()
            && wanted.size.is_none_or(|size| size == bytes.len())
            && wanted.checksum == Some(checksum())
    }

    fn copy_of(&self, wanted: &Wanted) -> Option<Vec<u8>> {
        let own = self.engine.files().read(&wanted.name).ok();
        let own = own.filter(|it| self.downloads.takes_any_program || self.is_wanted(wanted, it));
        let downloaded = &self.downloads.program;
        own.or_else(|| self.is_wanted(wanted, downloaded).then(|| downloaded.clone()))
    }

    /// The map, and for CSQC its program and the models. Nothing here would play a sound.
    pub(super) fn files_to_download(&mut self, state: &ClientState) -> Vec<Vec<u8>> {
        let key = |key: &str| state.serverinfo.get(key.as_bytes());
        let mut wanted = match self.dialect.protocol {
            Protocol::DarkPlaces => std::mem::take(&mut self.downloads.announced),
            _ => Wanted {
                name: key("*csprogsname").cloned().unwrap_or_default().into(),
                size: key("*csprogssize").and_then(|it| Some(info_number(it)? as usize)),
                checksum: key("*csprogs").and_then(|it| info_number(it)),
            },
        };
        if wanted.name.is_empty() {
            wanted.name = "csprogs.dat".into();
        }
        let runs =
            wanted.checksum.is_some() && !self.dialect.is_classic() && !self.is_on("cl_nocsqc");
        let program = (runs && self.copy_of(&wanted).is_none()).then(|| wanted.name.to_vec());
        self.downloads.wanted = runs.then_some(wanted);
        let models = state.models.values().take(if runs { MAX_FILES } else { 1 });
        let lacks = |name: &&Vec<u8>| {
            !name.starts_with(b"*") && name.contains(&b'.') && !self.engine.files().contains(name)
        };
        let files = program.into_iter().chain(models.filter(lacks).cloned());
        if self.is_on("cl_downloads") { files.collect() } else { Vec::new() }
    }

    pub(super) fn keep_download(&mut self, name: &[u8], file: Result<Vec<u8>, Refusal>) {
        // Whatever needs a file that did not come will say so.
        let Ok(bytes) = file else { return };
        let downloads = &mut self.downloads;
        if downloads.wanted.as_ref().is_some_and(|it| it.name == name) {
            downloads.program = bytes;
        } else if downloads.bytes + bytes.len() > MAX_DOWNLOADED || downloads.files == MAX_FILES {
            let (name, most) = (name.as_bstr(), MAX_DOWNLOADED >> 20);
            self.engine.warn(format_args!(
                "{name} is not kept: downloads can be {MAX_FILES} files of {most} MiB in all"
            ));
        } else {
            (downloads.bytes, downloads.files) =
                (downloads.bytes + bytes.len(), downloads.files + 1);
            self.engine.add_file(name, bytes);
        }
    }

    /// Gives whether the level has CSQC.
    pub(super) fn start_program(&mut self, state: &Arc<ClientState>) -> bool {
        let Some(wanted) = self.downloads.wanted.take() else { return false };
        let opened = self.open(state, wanted);
        if self.or_fail(opened).is_none() {
            return false;
        }
        let entry = self.level.entry;
        self.call(state, entry.first, (-1.0_f32,));
        self.call(state, entry.first_with_entities, (-1.0_f32,));
        let name = self.string(b"qs");
        self.call(state, entry.init, (1.0_f32, name, 1.0_f32));
        self.call_with_text(state, entry.renderer_restarted, b"Headless");
        self.call(state, entry.world_loaded, ());
        self.host().level.tokens = Vec::new();
        self.machine().into_iter().for_each(|machine| machine.protect(Entity::WORLD, true));
        self.failure.is_none()
    }

    fn open(&mut self, state: &Arc<ClientState>, wanted: Wanted) -> Result<()> {
        let Some(bytes) = self.copy_of(&wanted) else {
            let problem = match self.downloads.program.is_empty() {
                true => "the server's copy is not here, and could not be downloaded",
                false => "the copy that was downloaded is not the one that the server named",
            };
            return Err(Error::Program { file: wanted.name, problem });
        };
        let is_darkplaces = self.dialect.protocol == Protocol::DarkPlaces;
        let table = builtins::table(is_darkplaces);
        let level = self.engine.open_level((&wanted.name, &bytes), table, state, self.dialect)?;
        let (vm, world) = level.parts();
        for (&style, pattern) in &state.lightstyles {
            world.set_lightstyle(style, pattern, state.lightstyle_colours.get(&style).copied());
        }
        let (fields, globals) = (Fields::find(vm), Globals::find(vm));
        let deathmatch = state.serverinfo.get(&b"deathmatch"[..]).map_or(1, parse_int);
        for (global, value) in [
            (globals.maxclients, state.slots.into()),
            (globals.numclientseats, 1.0),
            (globals.deathmatch, deathmatch as f32),
            (globals.coop, f32::from(deathmatch == 0 && state.slots > 1)),
        ] {
            store(vm, global, value);
        }
        let tokens = entity_tokens(world.map().entity_text());
        let unsent = UNSENT
            .into_iter()
            .filter_map(|name| Some((name, vm.global::<quakec_vm::Variant>(name)?.cast())));
        self.level.unsent = unsent.collect();
        self.level.entry = EntryPoints::find(vm);
        self.host().level =
            LevelState { is_darkplaces, fields, globals, tokens, ..Default::default() };
        Ok(())
    }

    /// Runs `CSQC_Shutdown`, and forgets the level.
    pub(crate) fn end_level(&mut self, state: &Arc<ClientState>) {
        self.call(state, self.level.entry.shutdown, ());
        // After an error the level stays, to be looked at.
        if self.failure.is_none() {
            self.engine.close_level();
            let host = self.host();
            (host.level, host.time) = Default::default();
            host.commands.sent.clear();
            self.level = Level { began: host.clock, ..Level::default() };
        }
    }
}
