//! The text files beside a model: `NAME.framegroups` makes new animations of its poses, and
//! `NAME.events` adds events.

mod group;
#[cfg(feature = "json")]
mod json;

use bstr::ByteSlice;
use nom::Parser;
use nom::bytes::complete::tag;
use nom::sequence::preceded;

use super::animated::{AnimatedModel, ModelFormat};
use super::animation::{Animation, Event};
use super::poses::Poses;
use crate::error::at_most;
use crate::limits::MAX_TEXT_SIZE;
use crate::limits::model::{MAX_ANIMATIONS, MAX_EVENTS};
use crate::text::{self, decode_text};
use crate::{Cause, Files, Result};
use group::Group;
#[cfg(feature = "json")]
use json::groups as json_groups;

pub(super) fn apply(model: &mut AnimatedModel, name: &[u8], files: &Files) -> Result<()> {
    if !matches!(model.format, ModelFormat::Studio | ModelFormat::Zym | ModelFormat::Md5) {
        with_text(files, name, ".framegroups", |file, text| regroup(model, file, text))?;
    }
    if model.format != ModelFormat::Studio {
        with_text(files, name, ".events", |_, text| add_events(model, text))?;
    }
    Ok(())
}

fn with_text(
    files: &Files,
    model: &[u8],
    suffix: &str,
    read: impl FnOnce(&[u8], &[u8]) -> Result<(), Cause>,
) -> Result<()> {
    let name = [model, suffix.as_bytes()].concat();
    if files.size(&name).is_none() && !files.has(&name) {
        return Ok(());
    }
    let text = files.read_within(&name, MAX_TEXT_SIZE)?;
    read(&name, &decode_text(&text)).map_err(|cause| cause.in_file(&name))
}

fn regroup(model: &mut AnimatedModel, file: &[u8], text: &[u8]) -> Result<(), Cause> {
    let groups = if text.trim_ascii_start().starts_with(b"{") {
        json_groups(file, text)?
    } else {
        line_groups(text)?
    };
    let poses = match &model.poses {
        Poses::Channels(channels) => channels.frame_count,
        _ => model.animations.iter().map(Animation::pose_count).sum(),
    };
    if !groups.is_empty() && (poses > 0 || model.format == ModelFormat::Iqm) {
        model.animations = groups.into_iter().map(|group| group.fit(model.format, poses)).collect();
    }
    Ok(())
}

#[cfg(not(feature = "json"))]
fn json_groups(_file: &[u8], _text: &[u8]) -> Result<Vec<Group>, Cause> {
    Err(Cause::Unsupported("frame groups in JSON need the feature `json` of qs-assets".into()))
}

/// Each line is `FIRST COUNT RATE [LOOPS [NAME [ACTION [WEIGHT]]]]`, and `FIRST` may be a list.
fn line_groups(text: &[u8]) -> Result<Vec<Group>, Cause> {
    let mut groups = Vec::new();
    for line in text::lines(text) {
        let [first, count, rate, loops, name, action, weight] = words(line);
        let first = first.unwrap_or_default();
        let listed =
            first.split_str(",").take_while(|pose| first.contains(&b',') && !pose.is_empty());
        let listed = listed.map(|pose| integer(Some(pose)) as u32).collect();
        let loops = matches!(loops, Some(b"true" | b"yes" | b"on")) || integer(loops) != 0;
        let unnamed = format!("groupified_{}_anim", groups.len());
        let name = name.unwrap_or(unnamed.as_bytes());
        let (first, count) = (integer(Some(first)) as u32, integer(count) as u32);
        let animation = Animation {
            action: if action.is_some() { integer(action) } else { -1 },
            action_weight: integer(weight) as f32,
            ..Animation::new(name, first, count, number(rate), loops)
        };
        let group = Group::new(animation, listed);
        if group.animation.pose_count > 0 && group.animation.rate != 0.0 {
            groups.push(group);
            at_most("groups", groups.len(), MAX_ANIMATIONS)?;
        }
    }
    Ok(groups)
}

/// Each line is `ANIMATION POSE CODE TEXT`. One for an animation that does not exist is passed over.
fn add_events(model: &mut AnimatedModel, text: &[u8]) -> Result<(), Cause> {
    let lines = text::lines(text).map(words).filter(|words| words[0].is_some());
    for (index, [animation, pose, code, text]) in lines.enumerate() {
        at_most("events", index + 1, MAX_EVENTS)?;
        if let Some(animation) = model.animations.get_mut(c_integer(animation) as usize) {
            let (time, code) = (number(pose) / animation.rate, c_integer(code));
            animation.events.push(Event { time, code, text: text.unwrap_or_default().into() });
        }
    }
    model.animations.iter_mut().for_each(Animation::sort_events);
    Ok(())
}

/// The first words of a line.
fn words<const N: usize>(line: &[u8]) -> [Option<&[u8]>; N] {
    let mut words = text::words(line);
    std::array::from_fn(|_| words.next())
}

/// The number that a word starts with, or 0.
fn number(word: Option<&[u8]>) -> f32 {
    nom::number::complete::float::<_, ()>(word.unwrap_or_default()).map_or(0.0, |(_, value)| value)
}

fn integer(word: Option<&[u8]>) -> i32 {
    nom::character::complete::i32::<_, ()>(word.unwrap_or_default()).map_or(0, |(_, value)| value)
}

/// An integer that may be in hexadecimal.
fn c_integer(word: Option<&[u8]>) -> i32 {
    let hexadecimal = preceded(tag("0x"), nom::number::complete::hex_u32::<_, ()>)
        .parse(word.unwrap_or_default());
    hexadecimal.map_or_else(|_| integer(word), |(_, value)| value as i32)
}
