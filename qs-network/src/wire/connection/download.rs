//! Sends a client a file: in chunks that it asks for one by one, or else through the reliable block.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crate::protocol::{Dialect, Download, Pext, Refusal, Svc};
use crate::wire::allowance::Allowance;
use crate::wire::netchan::Queue;

const CHUNK: usize = Download::CHUNK;
const PLAIN_PART: usize = 768;
/// How many requests for chunks may wait. The client asks again for the rest.
const MAX_WANTED: usize = 128;
const MAX_NAME: usize = 255;
/// How fast a client can make the server read files, in bytes a second.
const READ_RATE: u32 = 8 << 20;

#[derive(Clone, Debug)]
pub(super) struct Upload {
    dialect: Dialect,
    /// The name that was last asked for, until the server is told of it.
    asked: Option<Vec<u8>>,
    reading: Allowance,
    file: Option<Arc<[u8]>>,
    /// How much has gone the plain way.
    sent: usize,
    /// Chunks, each with the client's number for the file.
    wanted: VecDeque<(u32, u32)>,
}

impl Upload {
    pub(super) fn new(dialect: Dialect) -> Self {
        let (reading, wanted) = Default::default();
        Self { dialect, asked: None, reading, file: None, sent: 0, wanted }
    }

    fn is_chunked(&self) -> bool {
        self.dialect.pext.contains(Pext::CHUNKEDDOWNLOADS)
    }

    pub(super) fn is_active(&self) -> bool {
        self.file.is_some()
    }

    pub(super) fn stop(&mut self) {
        (self.asked, self.file) = (None, None);
        self.wanted.clear();
    }

    pub(super) fn ask(&mut self, name: &[u8]) {
        self.stop();
        self.asked = Some(name[..name.len().min(MAX_NAME)].into());
    }

    /// The name to ask the server for, once the last file has been paid for.
    pub(super) fn take_request(&mut self, now: Duration) -> Option<Vec<u8>> {
        self.asked.take_if(|_| self.reading.debt(now).is_zero())
    }

    pub(super) fn pay_for(&mut self, now: Duration, file: &[u8]) {
        self.reading.spend(now, file.len(), READ_RATE);
    }

    pub(super) fn offer(&mut self, name: &[u8], file: Arc<[u8]>, queue: &mut Queue) {
        let Ok(size) = i32::try_from(file.len()) else {
            return self.refuse(name, Refusal::Forbidden, queue);
        };
        (self.file, self.sent) = (Some(file), 0);
        // These were chunks of another file.
        self.wanted.clear();
        if self.is_chunked() {
            self.queue(Download::Start { name, size: size as u32 }, queue);
        } else {
            self.send_plainly(queue);
        }
    }

    pub(super) fn refuse(&mut self, name: &[u8], why: Refusal, queue: &mut Queue) {
        self.queue(Download::Refused { name, why }, queue);
    }

    /// Gives whether the client can be told.
    pub(super) fn redirect(&mut self, name: &[u8], queue: &mut Queue) -> bool {
        self.is_chunked().then(|| self.queue(Download::Redirect { name }, queue)).is_some()
    }

    /// `nextdl CHUNK PERCENT FILE`.
    pub(super) fn next(&mut self, chunk: Option<i64>, number: Option<i64>, queue: &mut Queue) {
        let Some(file) = &self.file else { return };
        if !self.is_chunked() {
            return self.send_plainly(queue);
        }
        match chunk.and_then(|chunk| u32::try_from(chunk).ok()) {
            Some(chunk) if chunk as usize > file.len() / CHUNK => {}
            Some(_) if self.wanted.len() == MAX_WANTED => {}
            Some(chunk) => self.wanted.push_back((chunk, number.unwrap_or(0) as u32)),
            None => self.stop(),
        }
    }

    /// The client's number for the file of the next chunk.
    pub(super) fn next_number(&self) -> Option<u32> {
        self.wanted.front().map(|&(_, number)| number)
    }

    pub(super) fn write_chunk(&mut self, out: &mut Vec<u8>) {
        if let (Some(file), Some((chunk, _))) = (&self.file, self.wanted.pop_front()) {
            let rest = &file[chunk as usize * CHUNK..];
            let step = Download::Chunk { index: chunk, data: &rest[..rest.len().min(CHUNK)] };
            Svc::Download { step }.encode(self.dialect, out);
        }
    }

    /// Forgets the requests that there was no room for.
    pub(super) fn forget_wanted(&mut self) {
        self.wanted.clear();
    }

    fn send_plainly(&mut self, queue: &mut Queue) {
        let Some(file) = &self.file else { return };
        let part = &file[self.sent..file.len().min(self.sent + PLAIN_PART)];
        self.sent += part.len();
        let percent = (self.sent as u64 * 100).checked_div(file.len() as u64).unwrap_or(100);
        self.queue(Download::Part { percent: percent as u8, data: part }, queue);
        if percent == 100 {
            self.stop();
        }
    }

    fn queue(&self, step: Download<'_>, queue: &mut Queue) {
        queue.push(&Svc::Download { step }.to_bytes(self.dialect));
    }
}
