//! Precached names, and what the models among them hold.

mod effect_info;
mod faces;
mod localization;
mod precache;
mod skeletons;
mod tags;

pub(crate) use faces::FaceCache;
pub(crate) use localization::Localization;
pub(crate) use precache::{Models, Names};
pub(crate) use skeletons::{BLANK_BONE, Skeleton, Skeletons};
pub(crate) use tags::{bone_index, bone_number, place};
