//! The datagrams that wait to be sent.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::ops::Range;

/// Starts a datagram that belongs to no netchan.
pub const CONNECTIONLESS: &[u8] = &[255; 4];

#[derive(Clone, Debug, Default)]
pub(super) struct Datagrams {
    bytes: Vec<u8>,
    waiting: VecDeque<(SocketAddr, Range<usize>)>,
}

impl Datagrams {
    /// Queues the datagram that `parts` make, and gives its length.
    pub(super) fn push(&mut self, to: SocketAddr, parts: &[&[u8]]) -> usize {
        if self.waiting.is_empty() {
            self.bytes.clear();
        }
        let start = self.bytes.len();
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.waiting.push_back((to, start..self.bytes.len()));
        self.bytes.len() - start
    }

    pub(super) fn len(&self) -> usize {
        self.waiting.len()
    }

    /// Takes back those that were queued after the first `count`.
    pub(super) fn take_after(&mut self, count: usize) -> impl Iterator<Item = (SocketAddr, &[u8])> {
        self.waiting.drain(count..).map(|(to, part)| (to, &self.bytes[part]))
    }

    pub(super) fn pop(&mut self) -> Option<(SocketAddr, &[u8])> {
        self.waiting.pop_front().map(|(to, part)| (to, &self.bytes[part]))
    }
}
