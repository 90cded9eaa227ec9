//! The two ends of a player's channel of messages, which holds only so much.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;
use std::{fmt, iter};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, TrySendError, bounded};

use crate::value::{Info, Message, Names, Packet, Text};

/// How many messages a subscriber may leave unread, and about how many bytes.
const MAX_UNREAD: usize = 1024;
const MAX_UNREAD_BYTES: usize = 16 << 20;

/// Why a [`Subscription`] gives no message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RecvError {
    /// None came in the time allowed. One may still come.
    #[error("no message has come yet")]
    Empty,
    /// None will come: the player was dropped or subscribed again, or the runner is gone.
    #[error("the subscription is over")]
    Closed,
    /// None will come, because too many were left unread. The player stays in the game.
    #[error("the subscriber left {MAX_UNREAD} messages or {MAX_UNREAD_BYTES} bytes unread")]
    Lagged,
}

#[derive(Default)]
struct Backlog {
    bytes: AtomicUsize,
    has_lagged: AtomicBool,
}

/// One player's messages from a [`RunnerThread`](crate::RunnerThread), in order and with none
/// left out.
///
/// The runner never waits for a subscriber. One that leaves 1,024 messages or 16 MiB unread is cut
/// off: it can read those, and then gets [`RecvError::Lagged`]. Its player stays in the game, as it
/// does when this is dropped, and subscribing again starts its delivery afresh.
pub struct Subscription {
    /// Each with its share of the backlog's bytes.
    messages: Receiver<(Message, usize)>,
    backlog: Arc<Backlog>,
}

impl Subscription {
    /// Waits for the next message.
    ///
    /// # Errors
    ///
    /// The subscription is over, and all of its messages have been read.
    pub fn recv(&self) -> Result<Message, RecvError> {
        self.recv_timeout(Duration::MAX)
    }

    /// The next message, without waiting.
    ///
    /// # Errors
    ///
    /// There is none yet, or the subscription is over.
    pub fn try_recv(&self) -> Result<Message, RecvError> {
        self.recv_timeout(Duration::ZERO)
    }

    /// Waits for the next message, for at most `timeout`.
    ///
    /// # Errors
    ///
    /// None came in that time, or the subscription is over.
    pub fn recv_timeout(&self, timeout: Duration) -> Result<Message, RecvError> {
        let (message, bytes) =
            self.messages.recv_timeout(timeout).map_err(|error| match error {
                RecvTimeoutError::Timeout => RecvError::Empty,
                _ if self.backlog.has_lagged.load(SeqCst) => RecvError::Lagged,
                _ => RecvError::Closed,
            })?;
        self.backlog.bytes.fetch_sub(bytes, SeqCst);
        Ok(message)
    }

    /// Every message, waiting for each, until the subscription is over.
    pub fn iter(&self) -> impl Iterator<Item = Message> {
        iter::from_fn(|| self.recv().ok())
    }

    /// The messages that have come, without waiting for more.
    pub fn try_iter(&self) -> impl Iterator<Item = Message> {
        iter::from_fn(|| self.try_recv().ok())
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").field("unread", &self.messages.len()).finish_non_exhaustive()
    }
}

/// The runner's end of a subscription.
pub(super) struct Feed {
    messages: Sender<(Message, usize)>,
    backlog: Arc<Backlog>,
    /// Those of the last message. Messages share them, so they count only when they change.
    models: Names,
    info: Info,
}

pub(super) fn channel() -> (Feed, Subscription) {
    let ((sender, messages), backlog) = (bounded(MAX_UNREAD), Arc::<Backlog>::default());
    let (models, info) = Default::default();
    let feed = Feed { messages: sender, backlog: Arc::clone(&backlog), models, info };
    (feed, Subscription { messages, backlog })
}

impl Feed {
    /// Never waits. After an error, the feed is to be dropped.
    pub(super) fn send(&mut self, message: &Message) -> Result<(), RecvError> {
        let bytes = self.weigh(message);
        // Only what came before counts, so that one message of any size gets through.
        if self.backlog.bytes.fetch_add(bytes, SeqCst) < MAX_UNREAD_BYTES {
            match self.messages.try_send((message.clone(), bytes)) {
                Ok(()) => return Ok(()),
                Err(TrySendError::Disconnected(_)) => return Err(RecvError::Closed),
                Err(TrySendError::Full(_)) => {}
            }
        }
        self.backlog.has_lagged.store(true, SeqCst);
        Err(RecvError::Lagged)
    }

    /// About how much memory a message keeps from being freed.
    fn weigh(&mut self, message: &Message) -> usize {
        let (models, info, mut bytes) = match message {
            Message::ServerData(data) => {
                let own = data.signon.bytes()
                    + size_of_val(&*data.static_entities)
                    + data.levelname.len()
                    + weigh(&*data.sound_names);
                (&data.model_names, &data.serverinfo, own)
            }
            Message::Snapshot(snapshot) => {
                let styles = weigh(snapshot.lightstyles.iter().map(|style| &style.pattern));
                let packets: usize = snapshot.packets.iter().map(Packet::bytes).sum();
                (&snapshot.model_names, &snapshot.serverinfo, styles + packets)
            }
            _ => return 0,
        };
        if !Arc::ptr_eq(&self.models, models) {
            bytes += weigh(&**models);
            self.models = Arc::clone(models);
        }
        if !Arc::ptr_eq(&self.info, info) {
            bytes += weigh(info.keys().chain(info.values()));
            self.info = Arc::clone(info);
        }
        bytes
    }
}

fn weigh<'a>(texts: impl IntoIterator<Item = &'a Text>) -> usize {
    texts.into_iter().map(|text| size_of::<Text>() + text.len()).sum()
}
