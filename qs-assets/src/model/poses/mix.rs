//! A few things with weights, kept without the heap.

/// At most `N` things, each with a weight.
#[derive(Clone, Copy, Debug)]
pub(in crate::model) struct Mix<T, const N: usize> {
    parts: [(T, f32); N],
    count: usize,
}

impl<T: Copy + Default, const N: usize> Mix<T, N> {
    pub(in crate::model) fn new() -> Self {
        Self { parts: [Default::default(); N], count: 0 }
    }

    pub(in crate::model) fn add(&mut self, part: T, weight: f32) {
        if weight > 0.0 {
            self.parts[self.count] = (part, weight);
            self.count += 1;
        }
    }

    pub(in crate::model) fn scale(&mut self, factor: f32) {
        self.parts.iter_mut().for_each(|(_, weight)| *weight *= factor);
    }

    pub(in crate::model) fn parts(&self) -> &[(T, f32)] {
        &self.parts[..self.count]
    }
}
