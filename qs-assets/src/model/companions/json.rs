//! Frame groups written as JSON.

use bstr::ByteSlice;
use serde_json::Value;

use super::group::Group;
use crate::Cause;
use crate::error::at_most;
use crate::limits::model::{MAX_ANIMATIONS, MAX_EVENTS};
use crate::model::animation::{Animation, Event};

pub(super) fn groups(file: &[u8], text: &[u8]) -> Result<Vec<Group>, Cause> {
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
        let listed = items(&group["poses"]).iter();
        Group::new(animation, listed.map(|pose| number(pose).unwrap_or(0.0) as u32).collect())
    };
    Ok(groups.iter().enumerate().map(group).collect())
}
