//! A client's info keys: what the engine makes of them, and who is told of them.

use bstr::{BString, ByteSlice};
use quakec_vm::library::parse_int;
use quakec_vm::{Entity, Error, Machine, Result, Str};

use super::name::tidy_name;
use crate::console::{Info, is_password};
use crate::surface::Kind;
use crate::world::{PrintLevel, Svc, World, cost, slot_of};

/// Every player is sent every other's info as it joins.
const MAX_INFO: usize = 1 << 18;
/// The palette's later rows are lit, and would make a player glow.
const LAST_COLOUR: i32 = 13;

/// Whether other players must not learn a key.
fn is_private(key: &[u8]) -> bool {
    matches!(key, [b'_', ..] | b"spectator" | b"prx" | b"*ip") || is_password(key)
}

/// The length of an info's keys and values, with their backslashes.
pub(crate) fn info_bytes(info: &Info) -> usize {
    info.iter().map(|(key, value)| key.len() + value.len() + 2).sum()
}

impl World {
    /// Sets one of a client's keys, acts on it, and tells every player.
    pub(crate) fn set_client_info(
        &mut self,
        machine: &mut Machine,
        player: Entity,
        key: &[u8],
        value: &[u8],
    ) -> Result<()> {
        machine.spend(cost::CHORE + 2 * self.cost_of_telling_all(key.len() + value.len()));
        self.shared.log.warn_if_unsupported(Kind::InfoKey, key);
        let name = (key == b"name").then(|| self.fitting_name(player, value));
        let value = name.as_ref().map_or(value, |name| name);
        let Some(client) = self.shared.clients.get_mut(player) else { return Ok(()) };
        let changed = client.info.get(key) != value;
        client.info.set(key, value).map_err(Error::refused)?;
        let bytes = info_bytes(&client.info);
        machine.spend(cost::scanning(bytes));
        if bytes > MAX_INFO {
            return Err(Error::limit("bytes in a player's info", MAX_INFO));
        }
        match key {
            b"name" => {
                client.name = value.into();
                let netname = machine.new_string(value)?;
                machine.set(player, self.fields.netname, netname);
            }
            b"topcolor" | b"bottomcolor" => {
                let last = if self.compat.darkplaces_clients { 15 } else { LAST_COLOUR };
                let row = |key| (parse_int(client.info.get(key)) & 15).min(last) as u8;
                client.colours = row("topcolor") * 16 + row("bottomcolor");
                machine.set(player, self.fields.clientcolors, client.colours.into());
            }
            b"msg" => client.print_level = parse_int(value),
            b"*spectator" => client.is_spectator = parse_int(value) != 0,
            _ => {}
        }
        if changed && !is_private(key) {
            self.tell_of_key(player, key, value);
        }
        if key == b"bottomcolor" && self.compat.trousers_make_teams {
            let team = format!("t{}", parse_int(value));
            self.set_client_info(machine, player, b"team", team.as_bytes())?;
        }
        Ok(())
    }

    /// Sets both colours from `shirt * 16 + trousers`.
    pub(crate) fn set_colours(
        &mut self,
        machine: &mut Machine,
        player: Entity,
        both: i32,
    ) -> Result<()> {
        for (key, row) in [("topcolor", both >> 4), ("bottomcolor", both & 15)] {
            self.set_client_info(machine, player, key.as_bytes(), row.to_string().as_bytes())?;
        }
        Ok(())
    }

    /// Changes a client's name, and says so if it had one in the game.
    pub(crate) fn rename(
        &mut self,
        machine: &mut Machine,
        player: Entity,
        wanted: &[u8],
    ) -> Result<()> {
        let old = self.client_name(player);
        self.set_client_info(machine, player, b"name", wanted)?;
        let new = self.client_name(player);
        let plays = self.shared.clients.get(player).is_some_and(|c| c.in_game() && !c.is_spectator);
        if plays && !old.is_empty() && old != new {
            let news = [&old[..], b" changed their name to ", &new, b"\n"].concat();
            self.print_to_all(PrintLevel::HIGH, &news);
        }
        Ok(())
    }

    pub(crate) fn client_name(&self, player: Entity) -> BString {
        self.shared.clients.get(player).map(|client| client.name.clone()).unwrap_or_default()
    }

    /// The nearest name to `wanted` that a client may have. A program may call its bots anything.
    fn fitting_name(&self, player: Entity, wanted: &[u8]) -> BString {
        let is_darkplaces = self.compat.darkplaces_clients;
        let (clients, name) = (&self.shared.clients, tidy_name(wanted, is_darkplaces));
        if clients.is_bot(player) {
            return name;
        }
        let plain: Vec<u8> = name.iter().map(|byte| (byte & 127).to_ascii_lowercase()).collect();
        let name =
            if name.is_empty() || plain.contains_str("console") { "unnamed".into() } else { name };
        let is_free = |name: &BString| {
            clients.iter().all(|(other, c)| other == player || !c.name.eq_ignore_ascii_case(name))
        };
        let numbered =
            (1..).map(|n| tidy_name(&[format!("({n})").as_bytes(), &name].concat(), is_darkplaces));
        [name.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
    }

    /// Copies a client's model and skin to the fields that DarkPlaces games read.
    pub(super) fn mirror_appearance(&self, machine: &mut Machine, player: Entity) -> Result<()> {
        let client = self.shared.clients.get(player).filter(|_| self.compat.mirrors_client_fields);
        let Some(client) = client else { return Ok(()) };
        let address = match client.address {
            Some(address) if self.compat.darkplaces_clients => {
                address.ip().to_canonical().to_string()
            }
            Some(address) => address.to_string(),
            None => if client.is_bot { "null/botclient" } else { "local" }.into(),
        };
        for (field, text) in [
            ("playermodel", client.info.get("model").as_bytes()),
            ("playerskin", client.info.get("skin").as_bytes()),
            ("netaddress", address.as_bytes()),
        ] {
            if let Some(field) = machine.field::<Str>(field) {
                let text = machine.new_string(text)?;
                machine.set(player, field, text);
            }
        }
        Ok(())
    }

    /// The message that tells of a player slot's info. An empty slot has user 0 and no keys.
    pub(crate) fn user_info_message(&self, slot: Entity) -> Vec<u8> {
        let client = self.shared.clients.get(slot);
        let mut public = Info::default();
        for (key, value) in client.iter().flat_map(|client| client.info.iter()) {
            if !is_private(key) {
                public.set(key, value).expect("part of an info fits in one");
            }
        }
        let user_id = client.map_or(0, |client| client.user_id);
        Svc::UpdateUserInfo { slot: slot_of(slot), user_id, info: &public.to_bytes() }
            .to_bytes(self.messages.dialect())
    }
}
