//! The protocol's decoders, and a client whose server sends what it likes.

use std::sync::Arc;
use std::net::SocketAddr;
use std::time::Duration;

use bstr::ByteSlice;
use qs_network::EntityId;
use qs_network::protocol::{Clc, DecodeError, Dialect, Protocol, Reader, Svc};
use qs_network::wire::{Client, ClientOptions, ClientState, Handler, Harness, Host, Phase};
use qs_server::demo;
use qs_server::serve::Server;

use crate::fixtures::DIVIDER;
use crate::{Target, play};

/// The input is a list of datagrams. The first byte of each says whether the rest is a whole one, or
/// the payload of the next packet. Whatever decodes must then keep its bytes, and the
/// client must play on or say why not.
pub const TARGET: Target = Target { run, seeds };

const WHOLE: u8 = b'd';
const PAYLOAD: u8 = b'p';
const SERVER: SocketAddr = Harness::<Tap, Csqc>::SERVER;
const TICK: Duration = Duration::from_millis(100);

/// It reads the demo's updates.
struct Csqc;

impl Handler for Csqc {
    fn missing_files(&mut self, _: &Arc<ClientState>) -> Vec<Vec<u8>> {
        vec!["sound/demo/ember.wav".into()]
    }

    fn start_csqc(&mut self, _: &Arc<ClientState>) -> bool {
        true
    }

    fn update_entity(
        &mut self,
        _: &Arc<ClientState>,
        _: EntityId,
        _: bool,
        input: &mut Reader<'_>,
    ) -> Result<(), DecodeError> {
        let flags = usize::from(input.byte()?);
        let lengths = [1, 12, 2, 2].into_iter().enumerate();
        input.bytes(lengths.map(|(bit, length)| (flags >> bit & 1) * length).sum()).map(drop)
    }

    fn event(&mut self, _: &Arc<ClientState>, input: &mut Reader<'_>) -> Result<(), DecodeError> {
        input.string().map(drop)
    }
}

const DIALECTS: [Dialect; 6] =
    [Dialect::QS, Dialect::DARKPLACES, Dialect::QUAKEWORLD, Dialect::EZQUAKE, Dialect::NETQUAKE, Dialect::RMQ];

fn options(dialect: Dialect) -> ClientOptions {
    let mut options = ClientOptions::new(1, r"\name\fuzz");
    (options.dialect, options.fragments) = (dialect, !dialect.is_classic());
    options
}

fn run(input: &[u8]) {
    DIALECTS.into_iter().for_each(|dialect| feed(dialect, input));
    input.split_str(DIVIDER).filter_map(|it| it.get(1..)).for_each(decode);
}

fn feed(dialect: Dialect, input: &[u8]) {
    let (mut client, mut now) = (Client::new(SERVER, options(dialect), Csqc), Duration::ZERO);
    let mut sequence = 1_u32 << 16;
    for (&kind, bytes) in input.split_str(DIVIDER).filter_map(<[u8]>::split_first) {
        now += TICK;
        client.send_packet(now);
        while client.poll_transmit().is_some() {}
        if kind == WHOLE {
            client.handle(now, SERVER, bytes);
        } else if dialect.protocol != Protocol::QuakeWorld {
            sequence += 1;
            client.handle(now, SERVER, &unreliable(sequence, bytes));
        } else {
            let header = [client.received() + 1, client.sent()].map(u32::to_le_bytes);
            let offset = &[0; 2][..if dialect.is_classic() { 0 } else { 2 }];
            client.handle(now, SERVER, &[header.as_flattened(), offset, bytes].concat());
        }
        assert_eq!(client.phase() == Phase::Disconnected, client.error().is_some());
    }
}

/// A packet of NetQuake's channel.
pub(super) fn unreliable(sequence: u32, payload: &[u8]) -> Vec<u8> {
    let header = [1 << 20 | (payload.len() + 8) as u32 & 0xffff, sequence].map(u32::to_be_bytes);
    [header.as_flattened(), payload].concat()
}

/// Compares bytes, in which NaN equals itself.
fn decode(bytes: &[u8]) {
    for dialect in DIALECTS.into_iter().chain([Dialect::MVD, Dialect::FITZQUAKE]) {
        let mut input = Reader::new(dialect, bytes);
        while let (dialect, Ok(message)) = (input.dialect(), Svc::decode(&mut input)) {
            let first = message.to_bytes(dialect);
            let second = Svc::decode(&mut Reader::new(dialect, &first));
            assert_eq!(second.map(|it| it.to_bytes(dialect)), Ok(first.clone()), "{message}");
            assert!(!message.to_string().contains('\n'));
        }
        let mut input = Reader::new(dialect, bytes);
        while let Ok(message) = Clc::decode(&mut input) {
            let (mut first, mut second) = (Vec::new(), Vec::new());
            message.encode(dialect, &mut first);
            Clc::decode(&mut Reader::new(dialect, &first)).unwrap().encode(dialect, &mut second);
            assert_eq!(first, second, "{message}");
        }
    }
}

/// A server that notes what it sends.
struct Tap(Server, Vec<Vec<u8>>, Dialect);

impl Host for Tap {
    fn handle(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        self.0.handle(now, from, datagram);
    }

    fn step(&mut self, now: Duration) {
        self.0.step(now);
    }

    fn poll_transmit(&mut self) -> Option<(SocketAddr, &[u8])> {
        let is_netquake = self.2.protocol != Protocol::QuakeWorld;
        self.0.poll_transmit().inspect(|(_, datagram)| {
            self.1.push(match datagram {
                [255, 255, 255, 255, ..] => [&[WHOLE], *datagram].concat(),
                [0, 16, _, _, _, _, _, _, rest @ ..] if is_netquake => [&[PAYLOAD], rest].concat(),
                _ if is_netquake => [&[WHOLE], *datagram].concat(),
                _ => [&[PAYLOAD], &datagram[if self.2.is_classic() { 8 } else { 10 }..]].concat(),
            });
        })
    }
}

/// The demo as a client gets it, up to each of its first frames.
fn seeds() -> Vec<Vec<u8>> {
    DIALECTS.into_iter().flat_map(seeds_in).collect()
}

fn seeds_in(dialect: Dialect) -> Vec<Vec<u8>> {
    let game = play::game(demo::files(), "allow_download 1; sv_listen_dp 1; sv_listen_nq 1; map atrium");
    let mut harness = Harness::new(Tap(Server::new(game, 7).unwrap().unwrap(), Vec::new(), dialect), 0);
    harness.tick = TICK;
    harness.add(options(dialect), Csqc);
    harness.run(40);
    assert_eq!(harness.peers[0].client.phase(), Phase::Active);
    let datagrams = harness.server.1;
    (3..datagrams.len()).step_by(3).map(|count| datagrams[..count].join(DIVIDER)).collect()
}
