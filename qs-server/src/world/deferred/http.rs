//! A program's HTTP requests. Each runs on a thread of its own, and is answered between frames.

use std::io;
use std::sync::{Arc, mpsc};

use quakec_vm::Result;

use crate::world::{Vm, World};

/// How many requests may be under way, those of earlier levels included.
const MAX_REQUESTS: usize = 32;

/// What the program's callback gets: the request's id, its status and its body.
type Answer = (f32, i32, Vec<u8>);

#[cfg_attr(not(feature = "http"), expect(dead_code, reason = "nothing sends it"))]
pub(crate) struct Request {
    pub id: f32,
    pub url: String,
    /// The content's type, and the content.
    pub post: Option<(String, Vec<u8>)>,
}

impl Request {
    /// The part of an address that may be logged. Any other may hold a key.
    pub(crate) fn host(url: &str) -> &str {
        let authority = url.split_once("://").map_or(url, |it| it.1).split(['/', '?', '#']).next();
        authority.and_then(|it| it.rsplit('@').next()).unwrap_or_default()
    }
}

#[derive(Clone)]
pub(crate) struct Http {
    waiting: usize,
    answers: (mpsc::Sender<Answer>, std::sync::Arc<parking_lot::Mutex<mpsc::Receiver<Answer>>>),
}

impl Default for Http {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel();
        Self { waiting: 0, answers: (sender, std::sync::Arc::new(receiver.into())) }
    }
}

impl World {
    /// Starts a request. A replay starts none, and takes the recorded answer.
    pub(crate) fn request(&mut self, request: Request) -> io::Result<()> {
        let (under_way, sender) = (&self.shared.requests, self.http.answers.0.clone());
        self.shared.outside.ask(|| {
            if !cfg!(feature = "http") {
                return Err(io::Error::other("this server was built without the feature `http`"));
            } else if Arc::strong_count(under_way) > MAX_REQUESTS {
                return Err(io::Error::other(format!("{MAX_REQUESTS} requests are under way")));
            }
            let counted = Arc::clone(under_way);
            let run = move || {
                let (status, body) =
                    std::panic::catch_unwind(|| fetch(&request)).unwrap_or((FAILED, Vec::new()));
                drop(counted);
                _ = sender.send((request.id, status, body));
            };
            std::thread::Builder::new().name("http".into()).spawn(run).map(drop)
        })?;
        self.http.waiting += 1;
        Ok(())
    }

    /// Gives `URI_Get_Callback` the answers that have come.
    #[inline]
    pub(crate) fn hand_over_answers(&mut self, vm: &mut Vm) -> Result<()> {
        if self.http.waiting == 0 {
            return Ok(());
        }
        let come = || Ok(self.http.answers.1.lock().try_iter().collect::<Vec<Answer>>());
        for (id, status, body) in self.shared.outside.ask(come).unwrap_or_default() {
            self.http.waiting = self.http.waiting.saturating_sub(1);
            let text = vm.new_string(body.split(|&byte| byte == 0).next().unwrap_or_default())?;
            self.set_time(vm, self.clock.time);
            vm.call(self, self.hooks.uri_get_callback, (id, status as f32, text))?;
        }
        Ok(())
    }
}

/// DarkPlaces' status for a request that got no answer. Success is 0, and any other is HTTP's own.
const FAILED: i32 = -1;

#[cfg(feature = "http")]
fn fetch(Request { url, post, .. }: &Request) -> (i32, Vec<u8>) {
    const MAX_BODY: u64 = 1 << 20;
    let provider = Arc::new(rustls_graviola::default_provider());
    let tls = ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build();
    let agent = (ureq::Agent::config_builder().tls_config(tls).http_status_as_error(false))
        .timeout_global(Some(std::time::Duration::from_secs(30)))
        .user_agent(crate::ENGINE_NAME)
        .build()
        .new_agent();
    let response = match post {
        Some((kind, content)) => agent.post(url).content_type(kind).send(content),
        None => agent.get(url).call(),
    };
    let read = response.and_then(|mut response| {
        let status = if response.status().is_success() { 0 } else { response.status().as_u16() };
        Ok((status.into(), response.body_mut().with_config().limit(MAX_BODY).read_to_vec()?))
    });
    read.unwrap_or_else(|error| {
        tracing::warn!(host = Request::host(url), %error, "an HTTP request failed");
        (FAILED, Vec::new())
    })
}

#[cfg(not(feature = "http"))]
fn fetch(_: &Request) -> (i32, Vec<u8>) {
    (FAILED, Vec::new())
}
