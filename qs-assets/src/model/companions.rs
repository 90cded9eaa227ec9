//! The text files beside a model: `NAME.framegroups` makes new animations of its poses, and
//! `NAME.events` adds events.

use bstr::ByteSlice;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while, take_while1};
use nom::combinator::{iterator, not, opt};
use nom::sequence::{delimited, preceded};
use serde_json::Value;

use super::formats::at_most;
use super::poses::Poses;
use super::{MAX_ANIMATIONS, MAX_EVENTS};
use crate::binary::Parsed;
use crate::{AnimatedModel, Animation, Cause, Event, Files, ModelFormat, Result};

const MAX_TEXT: usize = 4 << 20;
const MAX_LISTED_POSES: usize = 256;

/// An animation as the file states it. If it lists its poses, it starts at pose 0.
struct Group {
    animation: Animation,
    listed: Vec<u32>,
}

pub(super) fn apply(model: &mut AnimatedModel, name: &[u8], files: &Files) -> Result<()> {
    if !matches!(model.format, ModelFormat::Studio | ModelFormat::Zym) {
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
    let Some(size) = files.size(&name) else { return Ok(()) };
    at_most("bytes", size, MAX_TEXT).map_err(|cause| cause.in_file(&name))?;
    let text = files.read(&name)?;
    read(&name, text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text))
        .map_err(|cause| cause.in_file(&name))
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

impl Group {
    fn new(mut animation: Animation, listed: Vec<u32>) -> Self {
        if !listed.is_empty() {
            (animation.first_pose, animation.pose_count) = (Some(0), listed.len() as u32);
        }
        Self { animation, listed }
    }

    /// Cuts the group to the model's poses, which FTE does in another way for each format.
    fn fit(self, format: ModelFormat, poses: u32) -> Animation {
        let Self { mut animation, listed } = self;
        let first = animation.first_pose.unwrap_or(0);
        let exists = |pose: &&u32| **pose < poses;
        let count = match (format, listed.is_empty()) {
            (ModelFormat::Iqm, _) => return animation.or_at_rest(poses),
            (ModelFormat::Quake, true) => poses.saturating_sub(first),
            (ModelFormat::Quake, false) => listed.iter().take_while(exists).count() as u32,
            (ModelFormat::Md3, false) => listed.iter().filter(exists).count() as u32,
            _ => poses - *animation.first_pose.insert(first.min(poses - 1)),
        };
        let count = count.min(animation.pose_count);
        animation.with_pose_count(count)
    }
}

/// Each line is `FIRST COUNT RATE [LOOPS [NAME [ACTION [WEIGHT]]]]`, and `FIRST` may be a list.
fn line_groups(text: &[u8]) -> Result<Vec<Group>, Cause> {
    let mut groups = Vec::new();
    for line in text.lines() {
        let [first, count, rate, loops, name, action, weight] = words(line);
        let first = first.unwrap_or_default();
        let listed =
            first.split_str(",").take_while(|pose| first.contains(&b',') && !pose.is_empty());
        let listed = listed.take(MAX_LISTED_POSES).map(|pose| integer(Some(pose)) as u32).collect();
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

fn json_groups(file: &[u8], text: &[u8]) -> Result<Vec<Group>, Cause> {
    fn items(list: &Value) -> &[Value] {
        list.as_array().map_or(&[], Vec::as_slice)
    }
    fn number(value: &Value) -> Option<f64> {
        value.as_f64().or(value.as_bool().map(f64::from))
    }
    let root: Value =
        serde_json::from_slice(text).map_err(|error| Cause::damaged("JSON", error))?;
    let groups = items(&root["framegroups"]);
    at_most("groups", groups.len(), MAX_ANIMATIONS)?;
    at_most(
        "events",
        groups.iter().map(|group| items(&group["events"]).len()).sum::<usize>(),
        MAX_EVENTS,
    )?;
    let group = |(index, group): (usize, &Value)| {
        let get = |key: &str, default: f64| number(&group[key]).unwrap_or(default);
        let rate = Some(get("fps", 20.0) as f32).filter(|&rate| rate > 0.0).unwrap_or(10.0);
        let event = |event: &Value| {
            let of_pose = number(&event["pose"]).unwrap_or(0.0) / f64::from(rate);
            Event {
                time: number(&event["timestamp"]).unwrap_or(of_pose) as f32,
                code: number(&event["code"]).unwrap_or(0.0) as i32,
                text: event["value"].as_str().unwrap_or_default().into(),
            }
        };
        let unnamed = || format!("{}[{index}]", file.as_bstr());
        let name = group["name"].as_str().map_or_else(unnamed, String::from);
        let (first, count) = (get("firstpose", 0.0) as u32, get("numposes", 1.0) as u32);
        let mut animation = Animation {
            action: get("action", -1.0) as i32,
            action_weight: get("actionweight", 0.0) as f32,
            events: items(&group["events"]).iter().map(event).collect(),
            ..Animation::new(name.as_bytes(), first, count, rate, get("loop", 0.0) != 0.0)
        };
        animation.sort_events();
        let listed = items(&group["poses"]).iter().take(MAX_LISTED_POSES);
        Group::new(animation, listed.map(|pose| number(pose).unwrap_or(0.0) as u32).collect())
    };
    Ok(groups.iter().enumerate().map(group).collect())
}

/// Each line is `ANIMATION POSE CODE TEXT`. One for an animation that does not exist is passed over.
fn add_events(model: &mut AnimatedModel, text: &[u8]) -> Result<(), Cause> {
    let lines = text.lines().map(words).filter(|words| words[0].is_some());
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

/// The first words of a line, up to a comment. Quotes keep spaces.
fn words<const N: usize>(line: &[u8]) -> [Option<&[u8]>; N] {
    fn word(input: &[u8]) -> Parsed<'_, &[u8]> {
        let quoted = delimited(tag("\""), take_till(|byte| byte == b'"'), opt(tag("\"")));
        let bare = take_while1(|byte| byte > b' ');
        preceded((take_while(|byte| byte <= b' '), not(tag("//"))), alt((quoted, bare)))
            .parse(input)
    }
    let mut words = iterator(line, word).fuse();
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
