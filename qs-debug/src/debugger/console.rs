//! Shows a game's text once, when the debugger first passes it.

/// Each text is kept with how many statements of its frame had begun.
#[derive(Default)]
pub(super) struct Console {
    /// The furthest frame that has been played, what it printed, and how many of those have been shown.
    frame: u64,
    texts: Vec<(u64, String)>,
    shown: usize,
    pub ready: String,
}

const MAX_READY: usize = 1 << 20;

impl Console {
    pub(super) fn note(&mut self, frame: u64, texts: Vec<(u64, String)>) {
        if frame > self.frame {
            self.show_until(frame, 0);
            (self.frame, self.shown) = (frame, 0);
        }
        if frame == self.frame {
            self.texts = texts;
        }
    }

    pub(super) fn show_until(&mut self, frame: u64, statement: u64) {
        let is_past = |it: &&(u64, String)| (self.frame, it.0) < (frame, statement);
        let past = Vec::from_iter(self.texts.iter().skip(self.shown).take_while(is_past));
        self.shown += past.len();
        self.ready.extend(past.into_iter().map(|it| &it.1[..]));
        if self.ready.len() > MAX_READY {
            self.ready.replace_range(..self.ready.ceil_char_boundary(MAX_READY / 2), "[...]");
        }
    }
}
