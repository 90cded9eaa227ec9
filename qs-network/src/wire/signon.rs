//! What a client is told of a level before it comes in.

use std::sync::Arc;

use super::classic::{Baselines, Limits};
use super::translate::Translator;
use crate::EntityId;
use crate::protocol::{
    CsqcFile, Dialect, Encoded, EntityState, Item, List, MoveVars, Pext, Pext2, PrintLevel,
    Protocol, ServerData, Svc, Writer,
};
use crate::wire::connectionless::Pairs;
use crate::wire::netchan::Queue;

/// The length at which a list goes on in another message.
const PART: usize = 800;
/// What id's clients hold of the server's keys, and in protocol 15 of the names of models and sounds.
const CLASSIC_INFO: usize = 511;
const NETQUAKE_LISTS: usize = 7800;
/// The longest info key and value that a client reads.
const MAX_KEY: usize = 255;
const MAX_VALUE: usize = 2047;

/// A level, for a client to load. Start from the default.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Signon {
    /// A number that no earlier level had.
    pub level: u32,
    /// The game's folder.
    pub game: Vec<u8>,
    /// How many player slots there are.
    pub slots: u8,
    /// The level's title.
    pub title: Vec<u8>,
    /// What the client predicts its player by.
    pub movevars: MoveVars,
    /// The server's info keys.
    pub info: Pairs,
    /// The music's track.
    pub track: u8,
    /// The sounds, from number 1.
    pub sounds: Vec<Vec<u8>>,
    /// The models, from number 1, which is the map.
    pub models: Vec<Vec<u8>>,
    /// Whether its coordinates are 16-bit eighths, as with `sv_bigcoords 0`, and not floats.
    pub has_small_coords: bool,
    /// The messages to send once the client has those, such as static entities. They are in
    /// [`Dialect::FTE`], with the level's coordinates.
    pub messages: Vec<Arc<[u8]>>,
    /// For a DarkPlaces client alone: messages in its own dialect, which go before those.
    pub written: Vec<Arc<[u8]>>,
    /// For that client alone: lines for its console, to run before it loads anything.
    pub stuffed: Vec<u8>,
    /// For that client alone: the CSQC that it must run. Any other reads of that in `info`.
    pub csqc: Option<CsqcFile>,
    /// Whether particle effects are numbered by `effectinfo.txt`. If not, that client gets none.
    pub has_effect_info: bool,
    /// What a client may give as its map's checksum. With none, or if it gives 0, any map will do.
    pub checksums: Vec<u32>,
    /// The models of the weapons that players are seen to hold, from number 0.
    #[doc(alias = "vwep")]
    pub held_weapons: Vec<Vec<u8>>,

    /// For a classic client: whether it only watches.
    pub is_spectator: bool,
    /// For that client: what entities are like as a rule, in rising order, to send only what differs.
    pub baselines: Arc<[(EntityId, EntityState)]>,
    /// For that client: whether the map reaches past 4,096, where small coordinates end.
    pub is_large: bool,
    /// For a NetQuake client: the dialect that it gets, whatever it has named.
    #[doc(alias = "sv_protocol_nq")]
    pub netquake_dialect: Option<Dialect>,
    /// For that client: whether the weapon in use goes as the number of its bit, as in the mission packs.
    #[doc(alias = "standard_quake")]
    pub numbers_weapons: bool,
}

/// ZQuake's extensions, all of which a classic client gets.
const Z_EXTENSIONS: &[u8] = b"511";

impl Signon {
    /// What a client that has asked for `wanted` is sent this level in.
    pub(super) fn dialect_for(&self, wanted: Dialect) -> Dialect {
        let has_floats = !self.has_small_coords && wanted.pext.contains(Pext::FLOATCOORDS);
        match (wanted.protocol, self.netquake_dialect) {
            (Protocol::QuakeWorld | Protocol::DarkPlaces, _) => {
                wanted.with_float_coords(has_floats)
            }
            (_, Some(chosen)) => Dialect { is_proquake: wanted.is_proquake, ..chosen },
            // It has named no protocol, so it may know only the first.
            (Protocol::NetQuake, _) if wanted.pext.contains(Pext::FLOATCOORDS) => {
                let plain = wanted.with_float_coords(false);
                let is_far = has_floats && self.is_large;
                match is_far || self.counts_past(plain).next().is_some() {
                    true => Dialect {
                        protocol: Protocol::FitzQuake,
                        ..wanted.with_float_coords(is_far)
                    },
                    false => plain,
                }
            }
            _ => wanted.with_float_coords(has_floats),
        }
    }

    fn statics(&self) -> usize {
        let engines = Dialect::FTE.with_float_coords(!self.has_small_coords);
        let messages = self.messages.iter().flat_map(|it| Encoded::new(engines, it).values());
        messages.filter(|it| it.static_entity().is_some()).count()
    }

    /// How much of this level a classic client is told.
    pub(super) fn limits(&self, dialect: Dialect) -> Limits {
        let mut limits = Limits::of(dialect);
        limits.slots = limits.slots.min(self.slots);
        limits.models = self.models.len().min(limits.models.into()) as u16;
        limits.sounds = self.sounds.len().min(limits.sounds.into()) as u16;
        if dialect.protocol == Protocol::NetQuake {
            // Both lists go in one message.
            let mut room = NETQUAKE_LISTS;
            let mut fits = |name: &&Vec<u8>| {
                room.checked_sub(name.len() + 1).map(|left| room = left).is_some()
            };
            limits.models =
                self.models.iter().take(limits.models.into()).take_while(&mut fits).count() as u16;
            limits.sounds =
                self.sounds.iter().take(limits.sounds.into()).take_while(&mut fits).count() as u16;
        }
        let numbered = (1..=limits.models).zip(&self.models);
        limits.player_model = { numbered }.find(|it| it.1 == b"progs/player.mdl").map(|it| it.0);
        limits
    }

    /// The models and the sounds that a client is told of.
    pub(super) fn names(&self, dialect: Dialect) -> [&[Vec<u8>]; 2] {
        if !dialect.is_classic() {
            return [&self.models, &self.sounds];
        }
        let limits = self.limits(dialect);
        [&self.models[..limits.models.into()], &self.sounds[..limits.sounds.into()]]
    }

    /// Queues what a client with a translator gets once it has loaded the level.
    #[doc(alias = "SV_PreSpawn_f")]
    pub(super) fn prespawn(&self, translator: &mut Translator, queue: &mut Queue) -> Baselines {
        let mut baselines = Baselines::default();
        let written = self.written.iter().map(|it| Encoded::new(Dialect::DARKPLACES, it));
        let engines = Dialect::FTE.with_float_coords(!self.has_small_coords);
        translator.statics = 0;
        for message in written.chain(self.messages.iter().map(|it| Encoded::new(engines, it))) {
            translator.translate(message, &mut |bytes| queue.push(bytes));
        }
        let Some(limits) = translator.limits else { return baselines };
        for (entity, state) in
            self.baselines.iter().filter(|it| it.0.get() <= limits.entities.into())
        {
            let (entity, state) = (entity.get() as u16, limits.reduce_base(state));
            let message = Svc::SpawnBaseline { entity, state }.to_bytes(limits.dialect);
            if !message.is_empty() {
                baselines.set(entity, state);
                queue.push(&message);
            }
        }
        if let Some(text) = self.excess(limits.dialect) {
            translator.put(
                Svc::Print { level: PrintLevel::HIGH.0, text: text.as_bytes() },
                &mut |bytes| queue.push(bytes),
            );
        }
        baselines
    }

    /// What the level has too many of for a classic client, how many, and how many it is told of.
    fn counts_past(&self, dialect: Dialect) -> impl Iterator<Item = (&'static str, usize, usize)> {
        let limits = self.limits(dialect);
        let counts = [
            ("models", self.models.len(), limits.models.into()),
            ("sounds", self.sounds.len(), limits.sounds.into()),
            (
                "entities",
                self.baselines.last().map_or(0, |it| it.0.index()),
                limits.entities.into(),
            ),
            ("static entities", self.statics(), limits.statics),
        ];
        counts.into_iter().filter(|(_, count, most)| count > most)
    }

    /// What that client is told of it.
    fn excess(&self, dialect: Dialect) -> Option<String> {
        let past = self.counts_past(dialect);
        let mut parts: Vec<_> = past
            .map(|(what, count, most)| format!("{count} {what} (the limit is {most})"))
            .collect();
        if self.is_large && !dialect.pext.contains(Pext::FLOATCOORDS) {
            parts.push("places past 4096".into());
        }
        let (version, list) = (dialect.version(), parts.join(", "));
        (!parts.is_empty()).then(|| {
            format!(
                "This level exceeds protocol {version} as your client speaks it. It has {list}.\n"
            )
        })
    }

    /// The answer to `new`, for the client in a slot, or for a demo that starts at a time.
    #[doc(alias = "SV_New_f")]
    pub(super) fn describe_to(
        &self,
        dialect: Dialect,
        (slot, demo_time): (u8, f32),
        queue: &mut Queue,
    ) {
        let data = ServerData {
            dialect,
            level: self.level,
            game: &self.game,
            slots: self.slots,
            slot,
            is_spectator: self.is_spectator && dialect.is_classic(),
            demo_time,
            title: &self.title[..self.title.len().min(PART)],
            movevars: self.movevars,
            entity_gravity: 1.0,
        };
        queue.push(&Svc::ServerData { data }.to_bytes(dialect));

        // The client's console reads this one, so only harmless text goes in it.
        let (mut command, mut others) = (b"fullserverinfo \"".to_vec(), Queue::default());
        let most = if dialect.is_classic() { command.len() + CLASSIC_INFO } else { PART };
        let mut keys: Vec<_> = self.info.iter().collect();
        // A classic client has no room for more, so those that it acts on go first.
        keys.sort_by_key(|(key, _)| dialect.is_classic() && !is_rule(key));
        for (key, value) in keys {
            let value = if dialect.is_classic() && key == b"*z_ext" { Z_EXTENSIONS } else { value };
            let is_plain = Svc::is_plain_text(key) && Svc::is_plain_text(value);
            let length =
                command.len() + key.len() + value.len() + usize::from(dialect.is_classic());
            if is_plain && length < most {
                command.extend([b"\\", &key[..], b"\\", value].concat());
            } else if !dialect.is_classic() {
                info_messages(dialect, key, value)
                    .for_each(|it| others.push(&it.to_bytes(dialect)));
            }
        }
        command.push(b'"');
        queue.push(&stuffed(dialect, &command));
        queue.append(&mut others);
        let music = Svc::CdTrack { track: self.track, loop_track: self.track };
        queue.push(
            &[music, Svc::SetPause { paused: false }].map(|it| it.to_bytes(dialect)).concat(),
        );
    }

    pub(super) fn list_sounds(&self, dialect: Dialect, queue: &mut Queue) {
        list(dialect, self.names(dialect)[1], queue, |skip, names, next| {
            match u8::try_from(skip) {
                Ok(skip) => Svc::SoundList { skip, names, next },
                Err(_) => Svc::SoundListShort { skip: skip as u16, names, next },
            }
        });
    }

    pub(super) fn list_models(&self, dialect: Dialect, queue: &mut Queue) {
        let is_word = |name: &Vec<u8>| Svc::is_plain_text(name) && !name.contains(&b' ');
        let line = [&b"//vwep "[..], &self.held_weapons.join(&b' ')].concat();
        if !self.held_weapons.is_empty()
            && self.held_weapons.iter().all(is_word)
            && line.len() < PART
        {
            queue.push(&stuffed(dialect, &line));
        }
        list(dialect, self.names(dialect)[0], queue, |skip, names, next| {
            match u8::try_from(skip) {
                Ok(skip) => Svc::ModelList { skip, names, next },
                Err(_) => Svc::ModelListShort { skip: skip as u16, names, next },
            }
        });
    }
}

/// Whether a client moves, draws or keeps score by this key of the server's.
fn is_rule(key: &[u8]) -> bool {
    const RULES: &str = "allow_skybox deathmatch fbskins fpd fraglimit map maxclients maxfps maxpitch minpitch status teamplay timelimit watervis";
    key.starts_with(b"*")
        || key.starts_with(b"pm_")
        || RULES.split(' ').any(|it| it.as_bytes() == key)
}

/// A line for the client's console.
pub(super) fn stuffed(dialect: Dialect, line: &[u8]) -> Vec<u8> {
    Svc::StuffText { text: &[line, b"\n"].concat() }.to_bytes(dialect)
}

/// One of the server's info keys, unless it is longer than a client reads.
pub(super) fn info_messages<'a>(
    dialect: Dialect,
    key: &'a [u8],
    value: &'a [u8],
) -> impl Iterator<Item = Svc<'a>> {
    let is_blob = dialect.pext2.contains(Pext2::INFOBLOBS)
        && Svc::is_plain_text(key)
        && !Svc::is_plain_info(key, value);
    let whole = (!is_blob && value.len() <= MAX_VALUE).then_some(Svc::ServerInfo { key, value });
    let pieces = Svc::info_blob(0, key, value).take_while(move |_| is_blob);
    whole.into_iter().chain(pieces).filter(|_| key.len() <= MAX_KEY)
}

fn list(
    dialect: Dialect,
    names: &[Vec<u8>],
    queue: &mut Queue,
    message: impl for<'a> Fn(usize, List<'a, &'a [u8]>, u8) -> Svc<'a>,
) {
    let mut sent = 0;
    loop {
        let (skip, mut part) = (sent, Vec::new());
        let header = if skip < 256 { 2 } else { 3 };
        while let Some(name) = names.get(sent).filter(|_| header + part.len() < PART) {
            name.as_slice().write(&mut Writer::new(dialect, &mut part));
            sent += 1;
        }
        let next = if sent < names.len() { (sent as u8).max(1) } else { 0 };
        queue.push(&message(skip, List::of_written(dialect, &part), next).to_bytes(dialect));
        if next == 0 {
            return;
        }
    }
}
