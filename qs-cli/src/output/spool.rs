//! A stream that a thread writes, so that a reader who stops holds nobody up.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// The bytes that may wait for a reader.
const CAPACITY: usize = 8 << 20;
/// A pipe takes this much in one piece, so two streams that share it do not cut each other's lines.
const PIECE: usize = 4096;
/// A reader that only trickles is not waited for without end.
const MAX_WAITS: u32 = 10;

#[derive(Default)]
pub(super) struct Spool {
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    /// Bytes stay here until they have been written.
    bytes: VecDeque<u8>,
    /// How many found no room, and have yet to be reported.
    dropped: usize,
}

impl Spool {
    /// Starts the thread. Once the reader has caught up, `report` is told how many bytes it missed.
    pub(super) fn start(
        mut write: impl FnMut(&[u8]) + Send + 'static,
        report: impl Fn(usize) + Send + 'static,
    ) -> Arc<Self> {
        let spool = Arc::new(Self::default());
        let own = Arc::clone(&spool);
        std::thread::spawn(move || {
            loop {
                let piece = own.next_piece();
                write(&piece);
                // Before the piece leaves the queue, so that `finish` waits for the report too.
                if let Some(dropped) = own.take_dropped(piece.len()) {
                    report(dropped);
                }
                own.queue.lock().bytes.drain(..piece.len());
                own.changed.notify_all();
            }
        });
        spool
    }

    /// Queues all of `text`, or drops all of it. Dropping goes on until the reader has caught up,
    /// so that it finds one gap, where the report is.
    pub(super) fn push(&self, text: &[u8]) {
        let mut queue = self.queue.lock();
        if queue.dropped > 0 || queue.bytes.len() >= CAPACITY {
            queue.dropped += text.len();
        } else {
            queue.bytes.extend(text);
            self.changed.notify_all();
        }
    }

    /// Waits for the reader until it takes nothing for so long, and gives how many bytes it has
    /// missed with no report.
    pub(super) fn finish(&self, patience: Duration) -> usize {
        let mut queue = self.queue.lock();
        for _ in 0..MAX_WAITS {
            let before = queue.bytes.len();
            self.changed.wait_while_for(&mut queue, |queue| !queue.bytes.is_empty(), patience);
            if queue.bytes.len() >= before {
                break;
            }
        }
        queue.bytes.len() + std::mem::take(&mut queue.dropped)
    }

    fn next_piece(&self) -> Vec<u8> {
        let mut queue = self.queue.lock();
        self.changed.wait_while(&mut queue, |queue| queue.bytes.is_empty());
        let mut piece: Vec<_> = queue.bytes.iter().copied().take(PIECE).collect();
        piece.truncate(piece.iter().rposition(|&byte| byte == b'\n').map_or(PIECE, |at| at + 1));
        piece
    }

    /// The count of dropped bytes, if there are any and only the `written` ones are queued.
    fn take_dropped(&self, written: usize) -> Option<usize> {
        let mut queue = self.queue.lock();
        let is_due = queue.dropped > 0 && queue.bytes.len() == written;
        is_due.then(|| std::mem::take(&mut queue.dropped))
    }
}

#[test]
fn what_finds_no_room_is_dropped_whole_and_reported_when_the_reader_catches_up() {
    let seen = Arc::new(Mutex::new(Vec::<u8>::new()));
    let (out, log) = (Arc::clone(&seen), Arc::clone(&seen));
    let stalled = seen.lock();
    let spool = Spool::start(
        move |piece| out.lock().extend(piece),
        move |dropped| log.lock().extend(format!("<{dropped}>").bytes()),
    );
    let line = [&[b'x'; 1023][..], b"\n"].concat();
    (0..CAPACITY / 1024 + 3).for_each(|_| spool.push(&line));
    drop(stalled);
    assert_eq!(spool.finish(Duration::from_secs(600)), 0);
    spool.push(b"more");
    assert_eq!(spool.finish(Duration::from_secs(600)), 0);
    assert!(*seen.lock() == [&line.repeat(CAPACITY / 1024)[..], b"<3072>more"].concat());
}
