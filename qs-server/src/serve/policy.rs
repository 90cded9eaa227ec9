//! What a QuakeC game's variables make of its server, and the recording of that server.

use std::net::SocketAddr;
use std::time::Duration;

use bstr::ByteSlice;
use qs_network::Terms;
use qs_network::protocol::{Pext2, Refusal};
use qs_network::wire::{ConnectRequest, Connection, Endpoint, Rates, Rcon, Status};
use qs_runner::serve::{Moment, Policy, Warning};
use qs_runner::{Input, LevelId, Message, PlayerId, Runner, Text};
use quakec_vm::library::parse_int;
use tracing::{info, warn};

use super::downloads::{self, Downloads};
use super::{admission, horizon, queries};
use crate::console::{DARKPLACES, ENGINE};
use crate::recording::Recorder;
use crate::world::{World, entity_of};
use crate::{Game, Level};

/// The rate of a client that names none.
const USUAL_RATE: u32 = 30_000;

#[derive(Default)]
pub(super) struct GamePolicy {
    downloads: Downloads,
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

    fn status(&self, now: Duration, level: &Level, endpoint: &Endpoint) -> Status {
        queries::status(now, level, endpoint)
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
        let vars = &shared.console.vars;
        let is_barred = vars.is_darkplaces()
            && vars[DARKPLACES.rcon_secure].integer() > 0
            && !order.is_secure();
        let is_allowed = !is_barred && endpoint.authorize(now, order, &password, date);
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

    fn file_size(&self, level: &Level, name: &[u8]) -> Result<u64, Refusal> {
        downloads::size(&level.world.shared, name)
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
                runner.level().into_iter().for_each(|it| configure(endpoint, &it.world))
            }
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
        self.recorder.iter_mut().for_each(|recorder| recorder.sent(datagram));
    }
}

impl GamePolicy {
    fn follow_step(&mut self, runner: &mut Runner<Game>, endpoint: &mut Endpoint) {
        if let Some(kept) = &mut self.kept {
            kept.extend(runner.messages().map(|(player, message)| (player, message.clone())));
        }
        let is_new = runner.level_id() != self.level;
        let Some(Level { world, .. }) = runner.level_mut() else { return };
        configure(endpoint, world);
        endpoint.connections_mut().for_each(|connection| self.follow_client(world, connection));
        if is_new {
            self.downloads.forget();
            info!(map = %world.name.escape_ascii(), "level started");
        }
    }

    /// Tells the game of the client's link, and the connection its rates.
    fn follow_client(&mut self, world: &mut World, connection: &mut Connection) {
        let most = [ENGINE.sv_maxrate, ENGINE.sv_maxdrate].map(|id| world.var(id).integer());
        let player = connection.player();
        let Some(client) = world.shared.clients.get_mut(entity_of(player)) else { return };
        (client.address, client.ping) = (Some(connection.address()), connection.ping());
        client.blobs.are_on = connection.dialect().pext2.contains(Pext2::INFOBLOBS);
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
}

/// Sets whom the endpoint takes, and what it offers.
fn configure(endpoint: &mut Endpoint, world: &World) {
    let optional =
        [(ENGINE._pext_infoblobs, Pext2::INFOBLOBS), (ENGINE._pext_vrinputs, Pext2::VRINPUTS)];
    endpoint
        .offer(optional.into_iter().filter(|it| world.var(it.0).is_on()).map(|it| it.1).collect());
    endpoint.take_darkplaces(world.var(ENGINE.sv_listen_dp).is_on());
    endpoint.pass_on_unknown(!world.hooks.parse_connectionless.is_null());
}

fn record(recorder: &mut Recorder, moment: Moment<'_>, runner: &mut Runner<Game>) {
    match moment {
        Moment::Received(now, from, datagram) => recorder.received(now, from, datagram),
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
