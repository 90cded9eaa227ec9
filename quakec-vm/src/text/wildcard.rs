//! Matches text against a pattern of `*` and `?`.

use crate::{Error, Result};

const MAX_STEPS: usize = 1 << 26;

/// A pattern that ignores case. `?` is any byte, and `*` is any run that holds no slash.
pub(crate) struct Matcher<'a> {
    pattern: &'a [u8],
    /// The places in the pattern that the text so far can reach, in order.
    reached: Vec<usize>,
    previous: Vec<usize>,
    steps: usize,
}

impl<'a> Matcher<'a> {
    pub(crate) fn new(pattern: &'a [u8]) -> Self {
        Self { pattern, reached: Vec::new(), previous: Vec::new(), steps: 0 }
    }

    /// The work done by all matches so far.
    pub(crate) fn steps(&self) -> usize {
        self.steps
    }

    pub(crate) fn matches(&mut self, text: &[u8]) -> Result<bool> {
        self.reached.clear();
        self.reach(0)?;
        for byte in text {
            std::mem::swap(&mut self.reached, &mut self.previous);
            self.reached.clear();
            for index in 0..self.previous.len() {
                let place = self.previous[index];
                match self.pattern.get(place) {
                    Some(b'*') if matches!(byte, b'/' | b'\\') => {}
                    Some(b'*') => self.reach(place)?,
                    Some(wanted) if *wanted == b'?' || wanted.eq_ignore_ascii_case(byte) => {
                        self.reach(place + 1)?;
                    }
                    _ => {}
                }
            }
            if self.reached.is_empty() {
                break;
            }
        }
        Ok(self.reached.last() == Some(&self.pattern.len()))
    }

    /// Adds a place, and those after it that an empty `*` leads to.
    fn reach(&mut self, first: usize) -> Result<()> {
        if self.reached.last().is_none_or(|&last| last < first) {
            let stars = self.pattern[first..].iter().take_while(|&&byte| byte == b'*').count();
            self.reached.extend(first..=first + stars);
            self.steps += stars + 1;
        }
        if self.steps > MAX_STEPS {
            return Err(Error::limit("steps in matching a pattern", MAX_STEPS));
        }
        Ok(())
    }
}
