//! What a QuakeC game's variables make of its server, and the recording of that server.

use std::net::SocketAddr;
use std::time::Duration;

use bstr::ByteSlice;
use qs_network::Terms;
use qs_network::protocol::{Dialect, Pext2, Protocol, Refusal};
use qs_network::wire::{
    ConnectRequest, Connection, Endpoint, Rates, Rcon, RconRules, Signon, Status,
};
use qs_runner::serve::{Moment, Policy, Warning};
use qs_runner::{Input, LevelId, Message, PlayerId, Runner, Text};
use quakec_vm::library::parse_int;
use tracing::{info, warn};

use super::downloads::Downloads;
use super::masters::Masters;
use super::{admission, horizon, queries};
use crate::console::{DARKPLACES, ENGINE, Vars};
use crate::level::checksums;
use crate::recording::Recorder;
use crate::world::{Penalties, Shared, World, entity_of};
use crate::{Game, Level};

/// The rate of a client that names none.
const USUAL_RATE: u32 = 30_000;
/// The folders for which NetQuake's clients read the weapon in use otherwise.
const MISSION_PACKS: [&str; 3] = ["hipnotic", "quoth", "rogue"];
const PENALTY_LAG: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct GamePolicy {
    downloads: Downloads,
    pub masters: Masters,
    /// The UDP port, where that is not `sv_port`.
    pub port: Option<u16>,
    /// Of the current map, once a client has needed them.
    checksums: Option<Vec<u32>>,
    /// By player: its `rate` and `drate`, and the revision of its info that they are from.
    rates: Vec<Option<([u32; 2], u64)>>,
    /// The level as the runner's step began.
    level: Option<LevelId>,
    knows_horizon: bool,
    is_obeying: bool,
    pub recorder: Option<Box<Recorder>>,
    /// For a replay: the messages of every step of the runner, until they are cleared.
    pub kept: Option<Vec<(PlayerId, Message)>>,
}

impl Policy<Game> for GamePolicy {
    fn admit(
        &mut self,
        level: &mut Level,
        endpoint: &Endpoint,
        request: &ConnectRequest,
    ) -> Result<PlayerId, Text> {
        let player = admission::admit(level, endpoint, request)?;
        let (address, name) = (request.address, level.world.client_name(entity_of(player)));
        info!(%address, slot = player.get(), name = %name.escape_ascii(), "player connected");
        self.rates.resize(self.rates.len().max(player.index() + 1), None);
        self.rates[player.index()] = None;
        Ok(player)
    }

    fn connectionless(&mut self, level: &mut Level, from: SocketAddr, text: &[u8]) {
        let Level { vm, world, failure, .. } = level;
        let sender = world.shared.clients.iter().find(|(_, client)| client.address == Some(from));
        let (sender, address) = (sender.map(|it| it.0).unwrap_or_default(), from.to_string());
        world.steps.reset();
        let hook = world.hooks.parse_connectionless;
        if let Err(error) = world.call_with_texts(vm, sender, hook, [address.as_bytes(), text]) {
            failure.get_or_insert(error);
        }
    }

    fn is_barred(&self, level: &Level, address: SocketAddr) -> bool {
        level.world.shared.is_barred(address.ip())
    }

    fn describe(&mut self, level: &Level, to: &Connection, signon: &mut Signon) {
        let (world, dialect) = (&level.world, to.dialect());
        if dialect.protocol == Protocol::QuakeWorld && world.var(ENGINE.sv_mapcheck).is_on() {
            let find = || checksums::of_map(world.shared.files.unpinned(), &world.map);
            signon.checksums.clone_from(self.checksums.get_or_insert_with(find));
        }
        signon.held_weapons = world.held_weapons.iter().map(Vec::from).collect();
        if dialect.is_classic() {
            level.describe_classic(signon);
            let is_pack = |game: &[u8]| {
                MISSION_PACKS.iter().any(|it| game.eq_ignore_ascii_case(it.as_bytes()))
            };
            signon.numbers_weapons = world.shared.files.places().any(|it| is_pack(it.game));
            signon.is_spectator = world.shared.clients.is_spectator(entity_of(to.player()));
            signon.netquake_dialect =
                Dialect::of_netquake_version(world.var(ENGINE.sv_protocol_nq).integer() as u32);
        }
    }

    fn status(
        &self,
        now: Duration,
        level: &Level,
        endpoint: &Endpoint,
        asker: SocketAddr,
    ) -> Option<Status> {
        let answers = level.world.var(ENGINE.sv_public).integer() >= 0;
        answers.then(|| queries::status(now, level, endpoint, self.masters.is_dpmaster(asker)))
    }

    fn authorize(
        &mut self,
        now: Duration,
        level: &mut Level,
        endpoint: &mut Endpoint,
        order: &Rcon,
    ) -> bool {
        let shared = &mut level.world.shared;
        let password = shared.console.vars[ENGINE.rcon_password].text().to_owned();
        let date = shared.start_date.saturating_add(now);
        if !password.is_empty() && !std::mem::replace(&mut self.knows_horizon, true) {
            horizon::recall(&mut shared.files, endpoint);
        }
        endpoint.set_rcon_rules(rcon_rules(&shared.console.vars));
        let is_allowed = endpoint.authorize(now, order, &password, date);
        if is_allowed {
            horizon::keep(&mut shared.files, endpoint);
            // The rest of the line may set a password.
            let command = order.command.fields_with(char::is_whitespace).next().unwrap_or_default();
            info!(address = %order.address, command = %command.escape_ascii(), "rcon");
        } else if !password.is_empty() {
            warn!(address = %order.address, "rcon refused");
        }
        is_allowed
    }

    fn download(&mut self, now: Duration, level: &mut Level, to: &mut Connection, name: &[u8]) {
        self.downloads.answer(now, &mut level.world, to, name);
    }

    fn file_size(&mut self, level: &Level, name: &[u8]) -> Result<u64, Refusal> {
        self.downloads.size(&level.world.shared, name)
    }

    fn hears(&self, level: &Level, listener: PlayerId, speaker: PlayerId) -> bool {
        level.world.hears_voice(entity_of(listener), entity_of(speaker))
    }

    /// Bots count as players.
    fn is_idle(&self, level: &Level, _: &Endpoint) -> bool {
        level.world.shared.clients.iter().next().is_none()
    }

    fn warn(&mut self, Level { vm, world, .. }: &mut Level, warning: Warning) {
        let Warning::Oversized(id) = warning else { return world.shared.log.warn(warning) };
        let class = vm.text(vm.get(entity_of(id), world.fields.classname));
        world.shared.log.warn(format_args!(
            "entity {id} ({class}) is not sent: its SendEntity wrote more than {} bytes",
            Terms::MAX_UPDATE
        ));
    }

    fn note(&mut self, moment: Moment<'_>, runner: &mut Runner<Game>, endpoint: &mut Endpoint) {
        if let Some(recorder) = &mut self.recorder {
            record(recorder, moment, runner);
        }
        match moment {
            Moment::Opening => {
                runner.level().into_iter().for_each(|it| self.configure(endpoint, &it.world))
            }
            Moment::Stepping(now) => {
                Game::shared_of(runner).hosting.now = now;
                self.downloads.demo_readers.retain(|&it| endpoint.connection(it).is_some());
            }
            Moment::Closing => self.masters.part(endpoint),
            Moment::Running(inputs) => {
                self.level = runner.level_id();
                let shared = Game::shared_of(runner);
                let seconds = shared.console.vars[ENGINE.timeout].value().max(1.0);
                endpoint.set_timeout(Duration::try_from_secs_f32(seconds).unwrap_or(Duration::MAX));
                // An operator who repeats a mistake must hear of it again.
                if matches!(inputs, [Input::Console(_)]) && !self.is_obeying {
                    shared.log.report_repeats();
                }
            }
            Moment::Ran => self.follow_step(runner, endpoint),
            Moment::Obeying(_) => {
                self.is_obeying = true;
                Game::shared_of(runner).log.start_copy();
            }
            Moment::Obeyed(order) => {
                self.is_obeying = false;
                endpoint.answer_rcon(order, &Game::shared_of(runner).log.take_copy());
            }
            _ => {}
        }
    }

    fn sent(&mut self, datagram: &[u8]) {
        let is_unsummed = !self.downloads.demo_readers.is_empty();
        self.recorder.iter_mut().for_each(|recorder| recorder.sent(datagram, is_unsummed));
    }
}

impl GamePolicy {
    fn follow_step(&mut self, runner: &mut Runner<Game>, endpoint: &mut Endpoint) {
        if let Some(kept) = &mut self.kept {
            kept.extend(runner.messages().map(|(player, message)| (player, message.clone())));
        }
        let is_new = runner.level_id() != self.level;
        let Some(Level { world, .. }) = runner.level_mut() else { return };
        self.configure(endpoint, world);
        endpoint.connections_mut().for_each(|connection| self.follow_client(world, connection));
        if is_new {
            self.downloads.forget();
            self.checksums = None;
            info!(map = %world.name.escape_ascii(), "level started");
        }
    }

    /// Tells the game of the client's link, and the connection its rates.
    fn follow_client(&mut self, world: &mut World, connection: &mut Connection) {
        let most = [ENGINE.sv_maxrate, ENGINE.sv_maxdrate].map(|id| world.var(id).integer());
        let player = connection.player();
        let Shared { clients, filters, .. } = &mut *world.shared;
        let Some(client) = clients.get_mut(entity_of(player)) else { return };
        if client.address.is_none() {
            // It has come out of a saved game.
            (client.penalties, filters.has_changed) =
                (filters.penalties(connection.address().ip()) - Penalties::BAN, true);
        }
        (client.address, client.ping) = (Some(connection.address()), connection.ping());
        client.blobs.are_on = connection.dialect().pext2.contains(Pext2::INFOBLOBS);
        client.dialect = Some(connection.dialect());
        connection.set_lag(if client.penalties.contains(Penalties::LAG) {
            PENALTY_LAG
        } else {
            Duration::ZERO
        });
        (client.loss, client.runs_csqc) = (connection.loss(), connection.runs_csqc());
        let (known, revision) = (&mut self.rates[player.index()], client.info.revision());
        known.take_if(|known| known.1 != revision);
        let wanted = |key| u32::try_from(parse_int(client.info.get(key))).ok().filter(|&it| it > 0);
        let (rates, _) = known.get_or_insert_with(|| {
            ([wanted("rate").unwrap_or(USUAL_RATE), wanted("drate").unwrap_or(u32::MAX)], revision)
        });
        let held =
            |at: usize| if most[at] > 0 { rates[at].min(most[at] as u32) } else { rates[at] };
        connection.set_rates(Rates::new(held(0), held(1)));
    }

    /// Sets whom the endpoint takes, and what it offers.
    fn configure(&self, endpoint: &mut Endpoint, world: &World) {
        let optional =
            [(ENGINE._pext_infoblobs, Pext2::INFOBLOBS), (ENGINE._pext_vrinputs, Pext2::VRINPUTS)];
        endpoint.offer(
            optional.into_iter().filter(|it| world.var(it.0).is_on()).map(|it| it.1).collect(),
        );
        endpoint.take_quakeworld(world.var(ENGINE.sv_listen_qw).is_on());
        endpoint.take_darkplaces(world.var(ENGINE.sv_listen_dp).is_on());
        let port = self.port.unwrap_or(world.var(ENGINE.sv_port).integer() as u16);
        endpoint.take_netquake(world.var(ENGINE.sv_listen_nq).is_on().then_some(port));
        endpoint.pass_on_unknown(!world.hooks.parse_connectionless.is_null());
    }
}

fn rcon_rules(vars: &Vars) -> RconRules {
    let (mut rules, crypt) = (RconRules::default(), &vars[ENGINE.sv_crypt_rcon]);
    let secure = if vars.is_darkplaces() { vars[DARKPLACES.rcon_secure].integer() } else { 0 };
    rules.takes_plain = !crypt.is_on() && secure < 1;
    rules.takes_dated = (crypt.is_on() || crypt.text().is_empty()) && secure < 2;
    let limits = [ENGINE.sv_timestamplen]
        .into_iter()
        .chain((secure > 0).then_some(DARKPLACES.rcon_secure_maxdiff));
    let seconds = limits.map(|id| vars[id].value() as u64).filter(|&seconds| seconds > 0);
    rules.max_skew = seconds.min().map_or(rules.max_skew, Duration::from_secs);
    rules
}

fn record(recorder: &mut Recorder, moment: Moment<'_>, runner: &mut Runner<Game>) {
    match moment {
        Moment::Received(now, from, datagram) => recorder.received(now, from, datagram, false),
        Moment::Joined(now, from, datagram) => recorder.received(now, from, datagram, true),
        Moment::HungUp(now, from) => recorder.hung_up(now, from),
        // A replay works the other inputs out from the datagrams.
        Moment::Running(inputs) => {
            recorder.inputs(inputs.iter().filter(|it| matches!(it, Input::Console(_))));
        }
        Moment::Ran => recorder.stepped(runner),
        Moment::Stepped(now) => recorder.end_frame(now, runner),
        Moment::Closing => recorder.close(),
        _ => {}
    }
}

#[cfg(feature = "tools")]
impl GamePolicy {
    pub(super) fn copy(&self) -> Self {
        Self {
            downloads: self.downloads.clone(),
            masters: self.masters.clone(),
            checksums: self.checksums.clone(),
            rates: self.rates.clone(),
            recorder: None,
            kept: self.kept.clone(),
            ..*self
        }
    }
}
