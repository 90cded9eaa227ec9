//! Builtins on hash tables.

use super::limits::with_scratch;
use crate::kept::Kept;
use crate::kept::storage::Allowance;
use crate::kept::table::{Entry, Place, Table};
use crate::text::check_size;
use crate::{Builtins, Error, Machine, Result, Str, Type, Variant, to_int};

const REPLACE: i32 = 256;
const KEEP_OTHERS: i32 = 512;

pub(super) fn register<H>(table: &mut Builtins<H>) {
    table
        .add(287, "hash_createtab", hash_createtab)
        .add(288, "hash_destroytab", hash_destroytab)
        .add(289, "hash_add", hash_add)
        .add(290, "hash_get", hash_get)
        .add(291, "hash_delete", hash_delete)
        .add(292, "hash_getkey", hash_getkey);
}

/// Hash table 0, in which a program keeps values from one level to the next.
#[derive(Clone, Debug, Default)]
pub struct GameState(Table);

impl GameState {
    /// A copy of a machine's table 0.
    pub fn of(machine: &Machine) -> Self {
        Self(machine.kept.game_state.clone())
    }

    /// Replaces a machine's table 0.
    ///
    /// # Errors
    ///
    /// If the machine's buffers and other tables leave no room.
    pub fn restore(self, machine: &mut Machine) -> Result<()> {
        let state = &mut machine.kept;
        state.stored.resize(&mut state.game_state.bytes, self.0.bytes)?;
        state.game_state = self.0;
        Ok(())
    }
}

fn find(state: &mut Kept, handle: f32) -> Result<(&mut Table, &mut Allowance)> {
    let table = if to_int(handle) == 0 {
        Some(&mut state.game_state)
    } else {
        state.tables.get_mut(handle)
    };
    let table = table.ok_or_else(|| Error::refused(format_args!("there is no table {handle}")))?;
    Ok((table, &mut state.stored))
}

/// Runs `work` with a key's text held apart from the machine.
fn with_key<T>(
    machine: &mut Machine,
    key: Str,
    work: impl FnOnce(&mut Machine, &[u8]) -> Result<T>,
) -> Result<T> {
    with_scratch(machine, |machine, text| {
        let key = machine.text(key);
        machine.spend_bytes(check_size(key.len())?);
        text.extend_from_slice(key);
        work(machine, text)
    })
}

fn value(machine: &mut Machine, entry: Entry) -> Result<Variant> {
    entry.text.map_or(Ok(entry.words), |text| machine.new_string(text).map(Variant::of))
}

fn hash_createtab(machine: &mut Machine, size: f32, kind: Option<f32>) -> Result<f32> {
    let buckets = if to_int(size) < 4 { 64 } else { size as u32 };
    let kind = kind.map(to_int).filter(|&kind| kind != 0);
    let default_kind = kind.unwrap_or(Type::Vector.number() as i32);
    machine.kept.tables.add("hash tables", Table::new(buckets, default_kind))
}

/// Table 0 cannot be destroyed.
fn hash_destroytab(machine: &mut Machine, handle: f32) -> Result<()> {
    let state = &mut machine.kept;
    find(state, handle)?;
    if let Some(table) = state.tables.remove(handle) {
        state.stored.release_all(table.bytes);
    }
    Ok(())
}

/// The low byte of `flags` is the value's type. An empty key adds nothing.
fn hash_add(
    machine: &mut Machine,
    handle: f32,
    key: Str,
    words: Variant,
    flags: Option<f32>,
) -> Result<()> {
    let flags = flags.map_or(0, to_int);
    with_key(machine, key, |machine, key| {
        let (table, _) = find(&mut machine.kept, handle)?;
        if key.is_empty() {
            return Ok(());
        }
        let kind = if flags & 0xff == 0 { table.default_kind } else { flags & 0xff };
        let mut entry = Entry { place: table.next_place(key), kind, words, text: None };
        if Type::from_number(kind as u32) == Type::String {
            let text = machine.text(machine.interpret(words));
            check_size(text.len())?;
            entry.text = Some(text.to_vec().into());
            entry.words = Variant::default();
        }
        machine.spend_bytes(entry.bytes(key));
        let (table, stored) = find(&mut machine.kept, handle)?;
        if flags & KEEP_OTHERS == 0 || flags & REPLACE != 0 {
            table.remove(stored, key);
        }
        table.add(stored, key, entry)
    })
}

/// Gives the key's `index`th newest value, among those of type `kind` unless that is 0.
fn hash_get(
    machine: &mut Machine,
    handle: f32,
    key: Str,
    fallback: Option<Variant>,
    kind: Option<f32>,
    index: Option<f32>,
) -> Result<Variant> {
    let [kind, index] = [kind, index].map(|number| number.map_or(0, to_int));
    let Machine { kept, core, .. } = machine;
    let (key, (table, _)) = (core.memory.text(key), find(kept, handle)?);
    let mut work = key.len();
    let found = (table.get(key))
        .inspect(|_| work += size_of::<Variant>())
        .filter(|entry| kind == 0 || entry.kind == kind)
        .nth(index.max(0) as usize);
    let value = match found {
        Some(Entry { text: Some(text), .. }) => Variant::of(core.memory.add_temporary(text)?),
        Some(entry) => entry.words,
        None => fallback.unwrap_or_default(),
    };
    machine.spend_bytes(work);
    Ok(value)
}

fn hash_delete(machine: &mut Machine, handle: f32, key: Str) -> Result<Option<Variant>> {
    with_key(machine, key, |machine, key| {
        let (table, stored) = find(&mut machine.kept, handle)?;
        table.remove(stored, key).map(|entry| value(machine, entry)).transpose()
    })
}

fn hash_getkey(machine: &mut Machine, handle: f32, index: f32) -> Result<Str> {
    with_scratch(machine, |machine, text| {
        let (table, _) = find(&mut machine.kept, handle)?;
        let Some((key, steps)) = table.key_at(to_int(index) as usize) else { return Ok(Str::NULL) };
        text.extend_from_slice(key);
        machine.spend_bytes(steps * size_of::<Place>());
        machine.new_string(text)
    })
}
