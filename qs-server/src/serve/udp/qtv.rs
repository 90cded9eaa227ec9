//! QTV: the game as a live demo over TCP, for a proxy or a viewer. Nothing here waits for a socket.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use qs_runner::serve::{random_secret, tcp_listener};
use tracing::info;

use super::qtv_request::{Verdict, judge, values};
use crate::console::ENGINE;
use crate::world::{Shared, Sink};

/// How often callers are attended to.
const BEAT: Duration = Duration::from_millis(50);
const MAX_CALLERS: usize = 64;
/// Of one address. A caller that is refused keeps its place, which slows guessing.
const MAX_NEIGHBOURS: usize = 4;
const PATIENCE: Duration = Duration::from_secs(5);
const MAX_REQUEST: usize = 4096;
/// While `qtv_maxstreams` is empty.
const MAX_STREAMS: usize = 64;
/// A viewer that falls this many bytes behind is dropped.
const MAX_UNSENT: usize = 2 << 20;

#[derive(Default)]
pub(super) struct Qtv {
    listeners: Vec<TcpListener>,
    callers: Vec<Caller>,
    /// Each viewer holds a clone.
    viewers: Arc<()>,
    attended_at: Option<Instant>,
}

struct Caller {
    /// `None` once it has been refused.
    stream: Option<TcpStream>,
    address: SocketAddr,
    since: Instant,
    request: Vec<u8>,
    challenge: String,
}

impl Qtv {
    pub(super) fn listen(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        self.listeners.push_mut(tcp_listener(address)?).local_addr()
    }

    pub(super) fn attend(&mut self, shared: &mut Shared) {
        if self.listeners.is_empty() || self.attended_at.is_some_and(|then| then.elapsed() < BEAT) {
            return;
        }
        let since = *self.attended_at.insert(Instant::now());
        let Self { listeners, callers, viewers, .. } = self;
        for (stream, address) in listeners
            .iter()
            .flat_map(|it| std::iter::from_fn(|| it.accept().ok()).take(MAX_CALLERS))
        {
            let neighbours = callers.iter().filter(|it| it.address.ip() == address.ip()).count();
            if callers.len() < MAX_CALLERS
                && neighbours < MAX_NEIGHBOURS
                && !shared.is_barred(address.ip())
                && stream.set_nonblocking(true).is_ok()
            {
                let challenge = format!("{:032x}", random_secret());
                callers.push(Caller {
                    stream: Some(stream),
                    address,
                    since,
                    request: Vec::new(),
                    challenge,
                });
            }
        }
        callers.retain_mut(|caller| {
            caller.since.elapsed() < PATIENCE && !caller.attend(shared, viewers)
        });
    }
}

impl Caller {
    /// Gives whether it has become a viewer.
    fn attend(&mut self, shared: &mut Shared, viewers: &Arc<()>) -> bool {
        let Some(mut stream) = self.stream.take() else { return false };
        _ = (&stream)
            .take((MAX_REQUEST - self.request.len()) as u64)
            .read_to_end(&mut self.request);
        self.request.retain(|&byte| byte != b'\r');
        let Some(end) = self.request.find("\n\n") else {
            self.stream = Some(stream);
            return false;
        };
        let (request, vars): (Vec<_>, _) =
            (self.request.drain(..end + 2).collect(), &shared.console.vars);
        let most = Some(&vars[ENGINE.qtv_maxstreams])
            .filter(|it| !it.text().is_empty())
            .map(|it| it.value() as usize);
        let verdict = match Arc::strong_count(viewers) > most.unwrap_or(MAX_STREAMS) {
            true => Verdict::Refuse("This server has as many streams as qtv_maxstreams allows."),
            false => judge(
                &request,
                &self.challenge,
                vars[ENGINE.qtv_password].text(),
                self.address.ip().is_loopback(),
            ),
        };
        let reply = match verdict {
            Verdict::Begin if values(&request, "RAW").any(|it| it != b"0") => String::new(),
            Verdict::Begin => "QTVSV 1\nBEGIN\n\n".into(),
            Verdict::Challenge(method) => {
                format!("QTVSV 1\nAUTH: {method}\nCHALLENGE: {}\n\n", self.challenge)
            }
            Verdict::Refuse(reason) => format!("QTVSV 1\nPERROR: {reason}\n\n"),
        };
        _ = stream.write_all(reply.as_bytes());
        match verdict {
            Verdict::Begin => {
                info!(address = %self.address, "QTV stream started");
                _ = stream.set_nodelay(true);
                let viewer =
                    Viewer { stream, unsent: VecDeque::new(), _count: Arc::clone(viewers) };
                shared.demos.sinks.push(Sink::new(viewer, None));
            }
            Verdict::Challenge(_) => self.stream = Some(stream),
            Verdict::Refuse(reason) => info!(address = %self.address, reason, "QTV refused"),
        }
        verdict == Verdict::Begin
    }
}

struct Viewer {
    stream: TcpStream,
    unsent: VecDeque<u8>,
    _count: Arc<()>,
}

impl Write for Viewer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unsent.len() > MAX_UNSENT {
            Err(ErrorKind::TimedOut.into())
        } else {
            self.unsent.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        // A proxy tells of its own viewers, and would stall if nobody read that.
        if self.stream.read(&mut [0; MAX_REQUEST]).is_ok_and(|length| length == 0) {
            return Err(ErrorKind::ConnectionAborted.into());
        }
        match self.stream.write(self.unsent.make_contiguous()) {
            Ok(length) => _ = self.unsent.drain(..length),
            Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
            Err(_) => {}
        }
        Ok(())
    }
}
