//! What a model is playing.

pub(in crate::model) const LAYERS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::model) struct Layer {
    pub(in crate::model) animation: i32,
    pub(in crate::model) seconds: f32,
    pub(in crate::model) weight: f32,
}

/// The animations that a model is playing, and how far each has gone.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Posture {
    pub(in crate::model) layers: [Layer; LAYERS],
    pub(in crate::model) base_bones: usize,
    pub(in crate::model) base_animation: i32,
    pub(in crate::model) blend: [f32; 2],
    pub(in crate::model) controllers: [f32; 5],
}

impl Posture {
    /// One animation, `seconds` after its start. A number that the model lacks plays its first.
    pub fn new(animation: i32, seconds: f32) -> Self {
        Self::mixed([(animation, seconds, 1.0), (0, 0.0, 0.0), (0, 0.0, 0.0), (0, 0.0, 0.0)])
    }

    /// A sum of animations, each a number, its seconds and its weight. A Half-Life model plays only
    /// the first.
    pub fn mixed(layers: [(i32, f32, f32); 4]) -> Self {
        let layers =
            layers.map(|(animation, seconds, weight)| Layer { animation, seconds, weight });
        Self { layers, ..Self::default() }
    }

    /// Plays another animation on the first `bones` bones, such as the legs.
    #[must_use]
    pub fn with_base(self, bones: usize, animation: i32) -> Self {
        Self { base_bones: bones, base_animation: animation, ..self }
    }

    /// Chooses among the blends of a Half-Life sequence, from −1 to 1 along each of two axes.
    #[must_use]
    pub fn with_blend(self, blend: [f32; 2]) -> Self {
        Self { blend, ..self }
    }

    /// Sets a Half-Life model's controllers, in degrees or units.
    #[must_use]
    pub fn with_controllers(self, controllers: [f32; 5]) -> Self {
        Self { controllers, ..self }
    }
}
