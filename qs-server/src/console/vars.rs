//! The table of console variables, and the server info that mirrors some of them.

use bstr::{BStr, BString, ByteSlice};
use glam::Vec3;
use quakec_vm::Answer;
use rustc_hash::FxHashMap;

use super::error::{Error, excerpt};
use super::journal::{Journal, Texts};
use super::name::{Caseless, Name, NameMap, selects};
use super::{Cvars, Info, VarFlags, VarId, number};
use crate::surface::{DEFINITIONS, ENGINE, Entry, Kind, darkplaces};

pub(super) const MAX_NAME: usize = 255;
const MAX_BYTES: usize = 32 << 20;

/// One variable.
#[derive(Clone, Debug, Default)]
pub struct Var {
    value: f32,
    integer: i32,
    flags: VarFlags,
    exists: bool,
    listed_as_changed: bool,
    is_unsupported: bool,
    name: BString,
    text: BString,
    default: BString,
    description: BString,
}

impl Var {
    /// The name, in the case in which it was first written.
    pub fn name(&self) -> &BStr {
        self.name.as_bstr()
    }

    /// The text.
    pub fn text(&self) -> &BStr {
        self.text.as_bstr()
    }

    /// The number that the text starts with, or 0.
    #[inline]
    pub fn value(&self) -> f32 {
        self.value
    }

    /// The whole part of that number.
    #[inline]
    pub fn integer(&self) -> i32 {
        self.integer
    }

    /// Whether the whole part is other than 0.
    #[inline]
    pub(crate) fn is_on(&self) -> bool {
        self.integer != 0
    }

    /// Whether, as a password, it keeps anybody out.
    pub(crate) fn is_password(&self) -> bool {
        !self.text.is_empty() && !self.text.eq_ignore_ascii_case(b"none")
    }

    /// The first three words as numbers, with 0 for those that are missing.
    pub(crate) fn vector(&self) -> Vec3 {
        let mut words = self.text.fields_with(|c| c <= ' ').map(number::leading_float);
        Vec3::from_array([(); 3].map(|()| words.next().unwrap_or(0.0) as f32))
    }

    /// The text that `cvarreset` restores.
    pub fn default_text(&self) -> &BStr {
        self.default.as_bstr()
    }

    /// What the variable is for. It may be empty.
    pub fn description(&self) -> &BStr {
        self.description.as_bstr()
    }

    /// The flags.
    #[inline]
    pub(crate) fn flags(&self) -> VarFlags {
        self.flags
    }

    /// The result of QuakeC's `cvar_type`.
    pub(crate) fn type_bits(&self) -> u8 {
        let has = |flag| self.flags.contains(flag);
        let facts = [
            self.exists,
            has(VarFlags::ARCHIVE),
            has(VarFlags::PRIVATE),
            has(VarFlags::ENGINE),
            !self.description.is_empty(),
            has(VarFlags::READ_ONLY),
        ];
        facts.into_iter().enumerate().map(|(bit, fact)| u8::from(fact) << bit).sum()
    }

    fn read_number(&mut self, is_darkplaces: bool) {
        let read = if is_darkplaces { number::darkplaces_value } else { number::variable_value };
        let number = read(&self.text);
        (self.value, self.integer) = (number as f32, number as i64 as i32);
    }

    fn bytes(&self) -> usize {
        self.text.len() + self.default.len() + self.description.len()
    }
}

/// Every variable. Index it with a [`VarId`]: `vars[ENGINE.sv_gravity].value()`.
#[derive(Clone, Debug)]
pub(crate) struct Vars {
    /// The keys that describe the server to its clients.
    pub serverinfo: Info,
    pub(super) journal: Journal,
    /// The host's copy, which follows each change.
    pub table: Option<Cvars>,
    /// For a recording of version 1, whose server published no `needpass`.
    pub omits_needpass: bool,
    /// Whether what is set now is set by the game.
    pub is_games_turn: bool,
    slots: Vec<Var>,
    /// Each number that a game may read, or else NaN. They are packed to stay in the cache.
    public_values: Vec<f32>,
    answers: Answers,
    names: NameMap<VarId>,
    changed: Vec<VarId>,
    /// The unsupported ones that have been set since they were last taken.
    unsupported: Vec<VarId>,
    bytes: usize,
    latched: bool,
    is_darkplaces: bool,
}

/// The public values that compiled code reads.
#[derive(Debug, Default)]
struct Answers(FxHashMap<VarId, Answer>);

impl Clone for Answers {
    /// A copy of the table must not change what the running program reads.
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl std::ops::Index<VarId> for Vars {
    type Output = Var;

    #[inline]
    fn index(&self, id: VarId) -> &Var {
        &self.slots[id.index()]
    }
}

impl Default for Vars {
    /// The engine's variables, at their defaults.
    fn default() -> Self {
        let mut vars = Self {
            serverinfo: Info::default(),
            journal: Journal::default(),
            table: None,
            omits_needpass: false,
            is_games_turn: false,
            slots: Vec::new(),
            public_values: Vec::new(),
            answers: Answers::default(),
            names: NameMap::default(),
            changed: Vec::new(),
            unsupported: Vec::new(),
            bytes: 0,
            latched: false,
            is_darkplaces: false,
        };
        for known in DEFINITIONS {
            let flags = known.flags | VarFlags::ENGINE;
            let id = vars
                .define(known.name, known.default, flags, known.description.trim_start())
                .expect("the engine's variables are valid");
            vars.names.extend(known.other_name.map(|name| (Name(name.as_bytes().into()), id)));
        }
        // These keep their defaults for the engine, and are not there for a game.
        for known in darkplaces::DEFINITIONS {
            let id =
                vars.define(known.name, known.default, VarFlags::empty(), "").expect("it is valid");
            vars.slots[id.index()].exists = false;
            vars.publish(id);
        }
        vars
    }
}

impl Vars {
    /// Adds DarkPlaces' variables, and reads numbers as it does.
    pub(crate) fn become_darkplaces(&mut self) -> Result<(), Error> {
        self.is_darkplaces = true;
        for known in darkplaces::DEFINITIONS {
            self.define(
                known.name,
                known.default,
                known.flags | VarFlags::ENGINE,
                known.description.trim_start(),
            )?;
        }
        self.names
            .extend(darkplaces::OTHER_NAMES.map(|(name, id)| (Name(name.as_bytes().into()), id)));
        Ok(())
    }

    pub(crate) fn is_darkplaces(&self) -> bool {
        self.is_darkplaces
    }

    /// A handle on a name that no variable has yet, whose [public value](Self::public_value) is 0.
    pub(crate) fn reserve(&mut self, name: &[u8]) -> Option<VarId> {
        let id = match self.names.get(&Caseless(name)) {
            Some(&id) => id,
            None => {
                let id = self.define(name, "", VarFlags::empty(), "").ok()?;
                self.slots[id.index()].exists = false;
                self.publish(id);
                id
            }
        };
        if !self[id].exists {
            self.set_public_value(id, 0.0);
        }
        Some(id)
    }

    /// Finds a variable by either of its names, in any case. It allocates nothing.
    #[inline]
    pub(crate) fn find(&self, name: impl AsRef<[u8]>) -> Option<VarId> {
        let found = self.names.get(&Caseless(name.as_ref())).copied();
        found.inspect(|&id| self.journal.note_found(id, &self[id])).filter(|&id| self[id].exists)
    }

    pub(crate) fn show_in(&mut self, table: Option<Cvars>) {
        if let Some(table) = &table {
            self.slots.iter().for_each(|var| table.show(var, var.exists));
        }
        self.table = table;
    }

    /// Whether a variable has not been unset.
    pub(crate) fn exists(&self, id: VarId) -> bool {
        self[id].exists
    }

    /// The number of a variable that exists and is not private.
    #[inline]
    pub(crate) fn public_value(&self, id: VarId) -> Option<f32> {
        self.public_values.get(id.index()).copied().filter(|value| !value.is_nan())
    }

    /// What follows a variable's [public value](Self::public_value) from now on.
    pub(crate) fn answer(&mut self, id: VarId) -> Answer {
        let value = self.public_values[id.index()];
        self.answers.0.entry(id).or_insert_with(|| Answer::new(value)).clone()
    }

    /// Finds a variable or makes it, as QuakeC's `cvar` and `cvar_set` do.
    #[inline]
    pub(crate) fn find_or_create(&mut self, name: impl AsRef<[u8]>) -> Result<VarId, Error> {
        let name = name.as_ref();
        if let Some(id) = self.find(name) {
            return Ok(id);
        }
        // Games written for DarkPlaces count on these two.
        let default = match name {
            b"sv_maxairspeed" => "30",
            b"sv_jumpvelocity" => "270",
            _ => "",
        };
        self.define(name, default, VarFlags::empty(), "")
    }

    /// Makes a variable. One that exists already is left as it is.
    pub(crate) fn define(
        &mut self,
        name: impl AsRef<[u8]>,
        default: impl AsRef<[u8]>,
        flags: VarFlags,
        description: impl AsRef<[u8]>,
    ) -> Result<VarId, Error> {
        let (name, default, description) = (name.as_ref(), default.as_ref(), description.as_ref());
        if let Some(id) = self.find(name) {
            return Ok(id);
        }
        if name.is_empty() || name.len() > MAX_NAME || name.find_byteset("\"^$ \t\r\n;").is_some() {
            return Err(Error::BadName(excerpt(name)));
        }
        // A variable that was unset gets its old handle back.
        let old = self.names.get(&Caseless(name)).copied();
        let slot = if old.is_some() { 0 } else { size_of::<Var>() + 2 * name.len() };
        let bytes = within_limit(name, self.bytes + slot + 2 * default.len() + description.len())?;
        if flags.contains(VarFlags::SERVERINFO) {
            self.serverinfo.set(name, default)?;
        }
        self.bytes = bytes;
        let id = old.unwrap_or(VarId(self.slots.len() as u32));
        if old.is_none() {
            let is_unsupported = Kind::Variable.unsupported(name).is_some();
            self.slots.push(Var { name: name.into(), is_unsupported, ..Var::default() });
            self.public_values.push(f32::NAN);
            self.names.insert(Name(name.into()), id);
        }
        let var = &mut self.slots[id.index()];
        (var.exists, var.flags) = (true, flags);
        (var.text, var.default) = (default.into(), default.into());
        var.description = description.into();
        var.read_number(self.is_darkplaces);
        self.publish(id);
        if old.is_some() {
            self.note_change(id);
        }
        self.journal.note_found(id, &self[id]);
        Ok(id)
    }

    /// Sets a variable's text, unless it is read-only.
    pub(crate) fn set(&mut self, id: VarId, text: impl AsRef<[u8]>) -> Result<(), Error> {
        if self[id].flags.contains(VarFlags::READ_ONLY) {
            return Err(Error::ReadOnly(self[id].name.clone()));
        } else if self.is_games_turn
            && self[id].flags.contains(VarFlags::OPERATORS)
            && self[id].text != text.as_ref()
        {
            let cause = "only the operator may change it".into();
            return Err(Error::Command { command: self[id].name.clone(), cause });
        }
        self.store(id, text.as_ref(), self.latched && self[id].flags.contains(VarFlags::LATCHED))
    }

    /// Sets a variable to a number, written with at most six decimals.
    pub(crate) fn set_value(&mut self, id: VarId, value: f32) -> Result<(), Error> {
        self.set(id, number::fixed(value))
    }

    /// Sets a variable for the engine: at once, and even if it is read-only.
    pub(crate) fn force(&mut self, id: VarId, text: impl AsRef<[u8]>) -> Result<(), Error> {
        self.store(id, text.as_ref(), false)
    }

    /// Call as each level starts: latched variables take their new numbers and keep them.
    pub(crate) fn latch(&mut self) {
        self.latched = true;
        for id in self.ids() {
            if self[id].flags.contains(VarFlags::LATCHED) {
                self.slots[id.index()].read_number(self.is_darkplaces);
                self.publish(id);
                self.note_change(id);
            }
        }
    }

    /// Call as the server ends: until the next level, latched variables follow their text at once.
    pub(crate) fn unlatch(&mut self) {
        self.latch();
        self.latched = false;
    }

    /// Takes one of the variables that have changed since they were last taken.
    #[inline]
    pub(crate) fn pop_changed(&mut self) -> Option<VarId> {
        let id = self.changed.pop()?;
        self.slots[id.index()].listed_as_changed = false;
        Some(id)
    }

    /// Takes the variables that have been set, and now ask for something unsupported.
    pub(crate) fn take_unsupported(&mut self) -> impl Iterator<Item = Entry> {
        self.unsupported.drain(..).filter_map(|id| {
            let var = &self.slots[id.index()];
            Kind::Variable.unsupported(&var.name).filter(|it| !it.row.is_harmless(&var.text))
        })
    }

    /// The variables that `pattern` selects and `except` does not, sorted, as for `buf_cvarlist`.
    ///
    /// Each is a prefix, or a whole name with `*` and `?`. An empty `except` leaves nothing out.
    pub(crate) fn list(&self, pattern: &[u8], except: &[u8]) -> Vec<VarId> {
        let wanted = |var: &Var| {
            var.exists
                && selects(pattern, &var.name)
                && (except.is_empty() || !selects(except, &var.name))
        };
        let mut ids: Vec<_> = self.ids().filter(|&id| wanted(&self[id])).collect();
        ids.sort_by_key(|&id| self[id].name());
        ids
    }

    /// The size of the whole table.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Adds flags, as `set` and its kin do. Like FTE's, they take a variable from the engine.
    pub(super) fn adopt(&mut self, id: VarId, flags: VarFlags) {
        let var = &mut self.slots[id.index()];
        var.flags = (var.flags | flags) - VarFlags::ENGINE;
        if var.flags.contains(VarFlags::PRIVATE) {
            var.flags -= VarFlags::SERVERINFO;
        }
        self.publish(id);
    }

    /// Makes each variable's present text its default.
    pub(super) fn lock_defaults(&mut self) -> Result<(), Error> {
        for id in self.ids() {
            let var = &mut self.slots[id.index()];
            self.bytes = within_limit(&var.name, self.bytes - var.default.len() + var.text.len())?;
            if var.default != var.text {
                var.default.clone_from(&var.text);
                self.journal.note_change(id, var);
            }
        }
        Ok(())
    }

    /// Removes a variable that is not the engine's. Its handle then reads as empty.
    pub(super) fn remove(&mut self, id: VarId) -> Result<(), Error> {
        if id.index() < DEFINITIONS.len() {
            let cause = format!("`{}` is the engine's variable", self[id].name);
            return Err(Error::Command { command: "unset".into(), cause });
        }
        self.set(id, "")?;
        let var = &mut self.slots[id.index()];
        self.bytes -= var.bytes();
        (var.exists, var.flags) = (false, VarFlags::empty());
        (var.default, var.description) = Default::default();
        self.publish(id);
        Ok(())
    }

    /// Makes a variable what a recording says that the operator made it.
    pub(super) fn install(
        &mut self,
        name: &[u8],
        flags: VarFlags,
        texts: &Texts,
    ) -> Result<(), Error> {
        let [text, default, description] = texts;
        let id = self.define(name, default, VarFlags::empty(), description)?;
        let var = &mut self.slots[id.index()];
        self.bytes = within_limit(name, self.bytes - var.default.len() + default.len())?;
        (var.flags, var.default) = (flags, default[..].into());
        self.store(id, text, self.latched && flags.contains(VarFlags::LATCHED))
    }

    fn ids(&self) -> impl Iterator<Item = VarId> + use<> {
        (0..self.slots.len() as u32).map(VarId)
    }

    fn store(&mut self, id: VarId, text: &[u8], keep_number: bool) -> Result<(), Error> {
        let var = &mut self.slots[id.index()];
        let bytes = within_limit(&var.name, self.bytes - var.text.len() + text.len())?;
        if var.flags.contains(VarFlags::SERVERINFO) {
            self.serverinfo.set(&var.name, text)?;
        }
        if var.is_unsupported && !self.unsupported.contains(&id) {
            self.unsupported.push(id);
        }
        let changed = var.text != text;
        if changed {
            (self.bytes, var.exists) = (bytes, true);
            var.text.clear();
            var.text.shrink_to(text.len().max(16));
            var.text.extend_from_slice(text);
        }
        if !keep_number {
            var.read_number(self.is_darkplaces);
        }
        if changed {
            self.note_change(id);
        }
        self.publish(id);
        if changed { self.derive_info(id) } else { Ok(()) }
    }

    /// Sets what follows from a variable: a key for clients, or other variables.
    fn derive_info(&mut self, id: VarId) -> Result<(), Error> {
        let passwords = [ENGINE.password, ENGINE.spectator_password];
        if passwords.contains(&id) && !self.omits_needpass {
            let [play, watch] = passwords.map(|id| usize::from(self[id].is_password()));
            self.serverinfo.set("needpass", ["", "1", "2", "3"][play + 2 * watch])?;
        } else if id == darkplaces::DARKPLACES.sys_ticrate && self.is_darkplaces {
            let text = self[id].text.clone();
            [ENGINE.sv_mintic, ENGINE.sv_maxtic]
                .into_iter()
                .try_for_each(|id| self.force(id, &text))?;
        } else if id == ENGINE.sv_gamespeed {
            let percent = Some(self.game_speed()).filter(|&speed| speed != 1.0);
            let percent = percent.map(|speed| number::general(speed * 100.0));
            self.serverinfo.set("*gamespeed", percent.unwrap_or_default())?;
        }
        Ok(())
    }

    /// The seconds of the game to each of the clock.
    #[inline]
    pub(crate) fn game_speed(&self) -> f32 {
        const FASTEST: f32 = 100.0;
        let speed = self[ENGINE.sv_gamespeed].value;
        if speed >= 0.1 { speed.min(FASTEST) } else { 1.0 }
    }

    /// Follows any change in a variable's number, flags or existence.
    fn publish(&mut self, id: VarId) {
        let var = &self[id];
        self.journal.note_change(id, var);
        self.table.iter().for_each(|table| table.show(var, var.exists));
        let is_public = var.exists && !var.flags.contains(VarFlags::PRIVATE);
        self.set_public_value(id, if is_public { var.value } else { f32::NAN });
    }

    fn set_public_value(&mut self, id: VarId, value: f32) {
        self.public_values[id.index()] = value;
        self.answers.0.get(&id).inspect(|answer| answer.set(value));
    }

    fn note_change(&mut self, id: VarId) {
        if !std::mem::replace(&mut self.slots[id.index()].listed_as_changed, true) {
            self.changed.push(id);
        }
    }
}

fn within_limit(name: &[u8], bytes: usize) -> Result<usize, Error> {
    if bytes > MAX_BYTES {
        return Err(Error::full(name, "the variable table", MAX_BYTES));
    }
    Ok(bytes)
}

#[test]
fn an_answer_follows_its_variable_and_not_a_copy_of_the_table() {
    let mut vars = Vars::default();
    let id = vars.reserve(b"mine").unwrap();
    let answer = vars.answer(id);
    assert_eq!(answer.get(), 0.0);
    vars.define("mine", "3", VarFlags::empty(), "").unwrap();
    assert_eq!(answer.get(), 3.0);
    vars.clone().set(id, "4").unwrap();
    assert_eq!(answer.get(), 3.0);
    vars.set(id, "5").unwrap();
    assert_eq!(answer.get(), 5.0);
    vars.adopt(id, VarFlags::PRIVATE);
    assert!(answer.get().is_nan());
}
