//! The console's commands that are for CSQC, for the keys, or for the connection.

use std::sync::Arc;

use bstr::ByteSlice;
use qs_network::wire::ClientState;
use qs_server::client::Statement;

use super::{Session, is_taken};
use crate::builtins::note_sound;
use crate::keys;

/// A real client has these for its window, its sound card, its menu or its disk.
const FOR_DEVICES: &str = "bf cd cl_particles_reloadeffects clear fog fov_restore in_bind \
    in_bindmap in_releaseall in_unbind loadfont loadsky menu_cmd menu_restart menu_sync \
    messagemode messagemode2 music pingplreport r_part r_partredirect r_reloadshaders r_restart \
    saveconfig skins sky snd_restart startdemos stopdemo stopsound stopul stuffcmds togglemenu \
    toggleconsole v_cshift vid_reload vid_restart vwep +mlook -mlook +showscores -showscores -speed \
    -strafe";
/// How the names of variables for a window, a renderer or a sound card begin.
const DEVICE_PREFIXES: &str = "vid_ r_ gl_ snd_ s_ in_ m_ joy scr_ con_";
/// A real client has many of these too, but so has a game: its user is told of a name that is unknown.
const CLIENT_PREFIXES: &str = "cl_ v_ net_ sys_";

impl Session {
    /// `now` is in seconds.
    pub(crate) fn run_console(&mut self, state: &Arc<ClientState>, now: f64) {
        while let Some(statement) = self.engine.next_statement(now, &mut self.input) {
            if !self.obey(state, &statement) {
                self.offer(state, &statement);
            }
        }
    }

    /// Gives whether the command is the engine's.
    fn obey(&mut self, state: &Arc<ClientState>, statement: &Statement) -> bool {
        let key = keys::number(statement.word(1));
        match (statement.name(), key) {
            (b"connect" | b"connectqw", _) if statement.is_users() && state.slots == 0 => {
                self.address = Some(statement.word(1).into());
            }
            (
                b"connect" | b"connectqw" | b"connectnq" | b"qtvplay" | b"packet" | b"rcon"
                | b"curl",
                _,
            ) => {
                let name = statement.word(0);
                self.engine
                    .warn(format_args!("`{name}` is refused: a client speaks to one server"));
            }
            (b"disconnect" | b"quit", _) => self.is_leaving = true,
            (b"bind", Some(key)) if statement.count() > 2 => {
                let command =
                    if statement.count() == 3 { statement.word(2) } else { statement.rest(2) };
                self.host().bindings.set(key, command);
            }
            (b"unbind", Some(key)) => _ = self.host().bindings.set(key, b""),
            (b"unbindall", _) => self.host().bindings = Default::default(),
            // Its keyboard has no such key.
            (b"bind" | b"unbind", _) => {}
            (name @ (b"keydown" | b"keyup"), Some(key)) => {
                self.press(state, key, name == b"keydown")
            }
            (b"keydown" | b"keyup", None) => {
                self.engine.warn(format_args!("there is no key `{}`", statement.word(1)));
            }
            (b"cl_cmd", _) => {
                self.call_with_text(state, self.level.entry.game_command, statement.rest(1));
            }
            (b"play" | b"play2" | b"playvol", _) => note_sound(self.host(), statement.word(1), 1.0),
            (name @ (b"+showscores" | b"-showscores"), _) => {
                self.shows_scores = name[0] == b'+';
                return false;
            }
            (b"screenshot", _) if !statement.is_users() => {
                self.engine.warn("`screenshot` is refused: only the client's user can take one");
            }
            (b"screenshot", _) => {
                let screen = self.screen.to_string();
                self.engine.print(screen.replace('^', "^^"));
            }
            _ => return false,
        }
        true
    }

    fn offer(&mut self, state: &Arc<ClientState>, statement: &Statement) {
        let (name, function) = (statement.name(), self.level.entry.console_command);
        let answer = self.call_with_text(state, function, statement.rest(0));
        let has_prefix = |list: &str| list.split(' ').any(|it| name.starts_with_str(it));
        let is_known = is_taken(answer)
            || answer.is_some() && self.engine.is_registered(name)
            || FOR_DEVICES.split(' ').any(|it| it.as_bytes() == name)
            || has_prefix(DEVICE_PREFIXES)
            || has_prefix(CLIENT_PREFIXES) && !statement.is_users();
        if !is_known && self.engine.warns_of_commands() {
            self.engine.warn(format_args!("unknown command `{}`", name.as_bstr()));
        }
    }

    /// CSQC sees a key first. If that leaves it, what is bound to it runs.
    #[doc(alias = "Key_Event")]
    fn press(&mut self, state: &Arc<ClientState>, key: u16, is_down: bool) {
        let character = if (32..127).contains(&key) { key } else { 0 };
        let event = (f32::from(!is_down), f32::from(key), f32::from(character), 0.0_f32);
        if is_taken(self.call(state, self.level.entry.input_event, event)) && is_down {
            return;
        }
        let line = match (self.host().bindings.get(key), is_down) {
            (bound, true) => [bound, b"\n"].concat(),
            ([b'+', button @ ..], false) => [b"-", button, b"\n"].concat(),
            _ => return,
        };
        // The server may have bound it.
        self.engine.stuff(&line);
    }
}
