//! Viewers at the far end of a link that loses packets and limits their size.

use super::Network;
use super::link::{Link, Terms};
use super::viewer::Viewer;
use crate::game::{EntityId, ViewerId};

impl Network {
    /// Sets the terms of a watching viewer's next packet. From the first call on it is *remote*:
    ///
    /// - what does not fit in a packet is put off, and the next packet starts with it;
    /// - what a packet carried is sent again unless it is [acknowledged](Self::acknowledge);
    /// - it is [shown ordinary entities](Self::show_ordinary_entities).
    pub fn set_terms(&mut self, viewer: ViewerId, terms: Terms) {
        let Ok(index) = self.find(viewer) else { return };
        if self.viewers[index].runs_csqc() != terms.runs_csqc {
            self.viewers[index] = Viewer::new(viewer, &self.table.judged);
        }
        self.start_showing(index);
        let viewer = &mut self.viewers[index];
        viewer.link.get_or_insert_with(|| Link::new(terms)).terms = terms;
    }

    /// Notes that packet `sequence` has reached a remote viewer. Earlier packets that were not
    /// acknowledged count as lost, as does any that is 64 packets old: their bits and removals are
    /// sent again.
    pub fn acknowledge(&mut self, viewer: ViewerId, sequence: u32) {
        let Ok(index) = self.find(viewer) else { return };
        let viewer = &mut self.viewers[index];
        if let Some(mut link) = viewer.link.take() {
            link.history.acknowledge(sequence, |lost| viewer.make_up_for(lost));
            viewer.link = Some(link);
        }
    }

    /// Whether a remote viewer's last packet put anything off for lack of room.
    pub fn overflowed(&self, viewer: ViewerId) -> bool {
        self.viewer(viewer).and_then(|viewer| viewer.link.as_ref()?.put_off).is_some()
    }

    /// The entities whose update for a remote viewer's last packet was longer than
    /// [`Terms::MAX_UPDATE`], each with that length. They count as having refused.
    pub fn oversized(&self, viewer: ViewerId) -> impl Iterator<Item = (EntityId, usize)> {
        let link = self.viewer(viewer).and_then(|viewer| viewer.link.as_ref());
        link.into_iter().flat_map(|link| link.oversized.iter().copied())
    }
}
