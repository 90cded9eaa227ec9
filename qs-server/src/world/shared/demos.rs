//! The demos and streams that are being written. Nothing of them bears on the game.

use std::io::{self, Write};
use std::sync::Arc;

use bstr::BString;
use glam::Vec3;
use parking_lot::Mutex;
use qs_network::protocol::{Dialect, Encoded, Svc};
use qs_network::wire::mvd::{Audience, Mvd};

use crate::console::Info;
use crate::output::Log;

#[derive(Clone, Default)]
pub(crate) struct Demos {
    pub sinks: Vec<Sink>,
    /// The file that the game knows to be under way, which a replay does not write.
    pub recording: Option<BString>,
    /// Whether `sv_demoAutoRecord` has had its turn in this match, and whether that file is its.
    pub has_auto_run: bool,
    pub is_auto: bool,
}

/// One demo or stream.
#[derive(Clone)]
pub(crate) struct Sink {
    out: Arc<Mutex<dyn Write + Send>>,
    /// A file ends with its level. Any other goes on into the next.
    pub file: Option<BString>,
    /// `None` until its first frame of a level.
    pub take: Option<Take>,
}

/// What a sink has been told of the current level.
#[derive(Clone)]
pub(crate) struct Take {
    pub mvd: Mvd,
    /// By slot: the user id, the revision of its info, and its score.
    pub players: Vec<Option<(u32, u64, i32)>>,
    pub serverinfo: Info,
    pub styles: Vec<Vec<u8>>,
    pub pinged_at: f64,
}

impl Sink {
    pub(crate) fn new(out: impl Write + Send + 'static, file: Option<BString>) -> Self {
        Self { out: Arc::new(Mutex::new(out)), file, take: None }
    }

    /// Gives whether it can go on. A stream that fails has lost its viewer, which is no loss.
    pub(crate) fn write(&mut self, bytes: &[u8], log: &mut Log) -> bool {
        let mut out = self.out.lock();
        let outcome: io::Result<()> = out.write_all(bytes).and_then(|()| out.flush());
        if let (Err(error), Some(file)) = (&outcome, &self.file) {
            log.warn_of_loss(format_args!("the demo {file} ends here: {error}"));
        }
        outcome.is_ok()
    }
}

impl Demos {
    #[inline]
    pub(crate) fn are_on(&self) -> bool {
        !self.sinks.is_empty()
    }

    /// Adds messages to each one's next frame, but for those that would steer whoever watches.
    #[inline]
    pub(crate) fn send(&mut self, to: Audience, messages: Encoded<'_>) {
        if !self.are_on() {
            return;
        }
        for (message, bytes) in messages.parse() {
            use Svc::{Disconnect, SetAngle, SetPause, SetView, StuffText};
            if !matches!(
                message,
                Ok(StuffText { .. }
                    | SetAngle { .. }
                    | SetView { .. }
                    | SetPause { .. }
                    | Disconnect)
            ) {
                self.takes().for_each(|take| take.mvd.send(to, messages.with_bytes(bytes)));
            }
        }
    }

    #[inline]
    pub(crate) fn send_svc(&mut self, to: Audience, message: Svc<'_>) {
        if self.are_on() {
            self.send(to, Encoded::new(Dialect::FTE, &message.to_bytes(Dialect::FTE)));
        }
    }

    pub(crate) fn set_view(&mut self, slot: u8, angles: Vec3) {
        self.takes().for_each(|take| take.mvd.set_view(slot, angles));
    }

    /// Ends those that `is_over`.
    pub(crate) fn end(&mut self, log: &mut Log, is_over: impl Fn(&Sink) -> bool) {
        let mut last = Vec::new();
        Mvd::end(&mut last);
        self.sinks.extract_if(.., |it| is_over(it)).for_each(|mut it| _ = it.write(&last, log));
    }

    fn takes(&mut self) -> impl Iterator<Item = &mut Take> {
        self.sinks.iter_mut().filter_map(|sink| sink.take.as_mut())
    }
}
