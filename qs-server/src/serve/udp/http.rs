//! Just enough HTTP for a scraper: one short request on each connection, answered by one thread.
//!
//! The ready-made small servers spend a thread on each client and read a line of any length.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Token, Waker};
use tracing::warn;

/// How many clients may be yet to finish their requests. One more pushes out the oldest.
const MAX_CLIENTS: usize = 64;
const MAX_REQUEST: usize = 8192;
const MAX_HEADERS: usize = 64;
/// How long a client may take over its request.
const MAX_WAIT: Duration = Duration::from_secs(5);
/// How often to look for clients that are late, and to try again after a failure to accept.
const BEAT: Duration = Duration::from_secs(1);

/// A status, such as `200 OK`, and a body.
pub(super) type Page = (&'static str, String);

/// A thread that answers HTTP. Dropping this ends it, and closes all of its sockets.
pub(super) struct Site {
    stop: Arc<AtomicBool>,
    waker: Waker,
    thread: Option<JoinHandle<()>>,
}

impl Site {
    /// Answers each path with its `page`. Gives the address with the port filled in.
    pub(super) fn open(
        address: SocketAddr,
        page: impl Fn(&str) -> Page + Send + 'static,
    ) -> io::Result<(Self, SocketAddr)> {
        let (poll, mut listener) = (Poll::new()?, TcpListener::bind(address)?);
        // There are so few sockets that any event has them all tried, so none needs its own token.
        poll.registry().register(&mut listener, Token(0), Interest::READABLE)?;
        let (waker, bound) = (Waker::new(poll.registry(), Token(0))?, listener.local_addr()?);
        let stop = Arc::new(AtomicBool::new(false));
        let is_stopped = Arc::clone(&stop);
        let thread = thread::Builder::new().name("qs-metrics".into()).spawn(move || {
            if let Err(error) = serve(poll, &listener, &is_stopped, &page) {
                warn!(address = %bound, %error, "metrics have stopped");
            }
        })?;
        Ok((Self { stop, waker, thread: Some(thread) }, bound))
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::SeqCst);
        // If this fails, the thread wakes at its next beat.
        _ = self.waker.wake();
        _ = self.thread.take().map(JoinHandle::join);
    }
}

fn serve(
    mut poll: Poll,
    listener: &TcpListener,
    stop: &AtomicBool,
    page: &impl Fn(&str) -> Page,
) -> io::Result<()> {
    let (mut events, mut clients) = (Events::with_capacity(MAX_CLIENTS), VecDeque::new());
    while !stop.load(Ordering::SeqCst) {
        let newcomer = listener.accept().ok();
        let sleep = if newcomer.is_some() { Duration::ZERO } else { BEAT };
        if let Some((mut stream, _)) = newcomer
            && poll.registry().register(&mut stream, Token(0), Interest::READABLE).is_ok()
        {
            clients.push_back(Client { stream, request: Vec::new(), since: Instant::now() });
        }
        clients.retain_mut(|client| client.attend(page));
        clients.drain(..clients.len().saturating_sub(MAX_CLIENTS));
        match poll.poll(&mut events, Some(sleep)) {
            Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

struct Client {
    stream: TcpStream,
    request: Vec<u8>,
    since: Instant,
}

impl Client {
    /// Reads what has come, and answers if it can. Gives whether there is more to wait for.
    fn attend(&mut self, page: &impl Fn(&str) -> Page) -> bool {
        let room = MAX_REQUEST - self.request.len();
        let read = (&self.stream).take(room as u64).read_to_end(&mut self.request);
        let may_send_more = read.is_err_and(|error| error.kind() == ErrorKind::WouldBlock);

        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        let (status, body) = match request.parse(&self.request) {
            Ok(head) if head.is_complete() => page(request.path.unwrap_or_default()),
            Ok(_) if may_send_more && self.since.elapsed() < MAX_WAIT => return true,
            Ok(_) if may_send_more => {
                ("408 Request Timeout", format!("the limit is {} seconds\n", MAX_WAIT.as_secs()))
            }
            _ => {
                let limits = format!("{MAX_REQUEST} bytes and {MAX_HEADERS} headers");
                ("400 Bad Request", format!("that is not an HTTP request of at most {limits}\n"))
            }
        };
        let reply = format!(
            "HTTP/1.0 {status}\r\nContent-Type: text/plain; version=0.0.4\r\n\
             Content-Length: {}\r\nConnection: close\r\n\r\n{}",
            body.len(),
            if request.method == Some("HEAD") { "" } else { &body },
        );
        // A page fits in a socket's buffer, and a scraper that has gone away will come back.
        _ = self.stream.write_all(reply.as_bytes());
        false
    }
}
