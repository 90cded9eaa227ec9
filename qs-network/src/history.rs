//! What a viewer's unacknowledged packets carried.

use std::collections::VecDeque;

/// How many packets may wait for an acknowledgement. An older one counts as lost.
const MAX_PACKETS: usize = 64;

#[derive(Debug, Clone)]
pub(crate) struct History<T> {
    /// Each packet's sequence and how many items it carried, oldest first.
    packets: VecDeque<(u32, usize)>,
    items: VecDeque<T>,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        Self { packets: VecDeque::new(), items: VecDeque::new() }
    }
}

impl<T> History<T> {
    /// Starts the record of a packet. `lost` gets the items of one that this pushes out.
    pub(crate) fn begin(&mut self, sequence: u32, lost: impl FnMut(T)) {
        if self.packets.len() == MAX_PACKETS
            && let Some((_, count)) = self.packets.pop_front()
        {
            self.items.drain(..count).for_each(lost);
        }
        self.packets.push_back((sequence, 0));
    }

    /// Adds to the packet that was last begun.
    #[inline]
    pub(crate) fn record(&mut self, item: T) {
        if let Some((_, count)) = self.packets.back_mut() {
            *count += 1;
            self.items.push_back(item);
        }
    }

    /// Forgets every packet but the one that was last begun.
    #[cfg(feature = "wire")]
    pub(crate) fn forget_all_but_last(&mut self) {
        let older = self.packets.drain(..self.packets.len().saturating_sub(1));
        self.items.drain(..older.map(|(_, count)| count).sum::<usize>());
    }

    /// A client names only the latest packet that it has, so `lost` gets all that came before.
    pub(crate) fn acknowledge(&mut self, sequence: u32, mut lost: impl FnMut(T)) {
        while let Some((sent, count)) = self.packets.pop_front_if(|(sent, _)| *sent <= sequence) {
            let items = self.items.drain(..count);
            if sent != sequence {
                items.for_each(&mut lost);
            }
        }
    }
}
