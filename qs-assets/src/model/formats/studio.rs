//! Half-Life's studio models: bones, controllers, hitboxes, attachments and sequences.
//!
//! A sequence's tracks are in the model's own file, or in that of its sequence group.

use bstr::ByteSlice;
use nom::Parser;
use nom::bytes::complete::take;
use nom::number::complete::{le_f32, le_i32, le_u32};
use qs_collision::{Bounds, Hitbox};

use super::parts::{Table, array, expect_version, name, skeleton};
use crate::binary::{next, vec3};
use crate::error::{at_most, check_size};
use crate::limits::model::{
    MAX_ANIMATIONS, MAX_BLENDS, MAX_CONTROLLERS, MAX_EVENTS, MAX_HITBOXES, MAX_SEQUENCE_FRAMES,
    MAX_SEQUENCE_GROUPS, MAX_SIZE, MAX_TAGS,
};
use crate::model::poses::{Controller, Poses, Sequence, TrackedBone, Tracks};
use crate::{AnimatedModel, Animation, Bone, Cause, Event, Files, ModelFormat};

const VERSION: u32 = 10;
const BONE_SIZE: usize = 112;

pub(in crate::model) fn parse(file: &[u8], files: &Files) -> Result<AnimatedModel, Cause> {
    let header = &mut &*file;
    let table = || (le_u32, le_u32).map(Table::new);
    let (_magic, version) = next(header, "header", (le_u32, le_u32))?;
    expect_version("Half-Life model", version, &[VERSION])?;
    let (_name_and_boxes, bones, controllers, hitboxes, sequences, groups) =
        next(header, "header", (take(132_usize), table(), table(), table(), table(), table()))?;
    let (textures, _skins, bodies, attachments) =
        next(header, "header", (table(), take(16_usize), table(), table()))?;

    let skeleton = skeleton(bones, file, BONE_SIZE, (name::<32>, le_i32))?;
    let bone = (take(40_usize), array(le_i32), array(le_f32), array(le_f32))
        .map(|(_, controllers, rest, steps)| TrackedBone { controllers, rest, steps });
    let controller = (le_u32, le_u32, le_f32, le_f32, le_u32, le_u32)
        .map(|(_bone, kind, start, end, _rest, input)| Controller { kind, start, end, input });
    let controllers = controllers.at_most("controllers", MAX_CONTROLLERS)?;
    let other_parts = [sequences, textures, bodies].map(|table| table.offset as usize);
    let (animations, sequences) = read_sequences(file, sequences)?;
    let mut tracks = Tracks {
        bones: bones.read(file, "bones", BONE_SIZE, bone)?,
        controllers: controllers.read(file, "controllers", 24, controller)?,
        sequences,
        groups: Vec::new(),
    };
    read_groups(file, groups, other_parts, files, &mut tracks)?;
    tracks.check_runs(&animations)?;

    // FTE gives these models no size.
    let mut model = AnimatedModel::new(ModelFormat::Studio, Bounds::POINT, animations)
        .with_bones(skeleton, Poses::Tracks(tracks));
    read_attachments(file, attachments, &mut model)?;
    read_hitboxes(file, hitboxes, &mut model)?;
    Ok(model)
}

fn read_sequences(file: &[u8], table: Table) -> Result<(Vec<Animation>, Vec<Sequence>), Cause> {
    let table = table.at_most("sequences", MAX_ANIMATIONS)?;
    let timing = (name::<32>, le_f32, le_u32, le_i32, le_i32, array(le_u32));
    let record = (timing, take(60_usize), array(le_u32), take(28_usize), le_u32);
    let (mut animations, mut sequences, mut event_total) = (Vec::new(), Vec::new(), 0);
    for (timing, _, [blends, offset], _, group) in table.read(file, "sequences", 176, record)? {
        let (label, rate, flags, action, weight, [event_count, events_at, pose_count]) = timing;
        event_total += u64::from(event_count);
        at_most("events", event_total, MAX_EVENTS)?;
        at_most("blends", blends, MAX_BLENDS)?;
        at_most("frames", pose_count, MAX_SEQUENCE_FRAMES)?;
        let event = (le_i32, le_i32, le_i32, name::<64>).map(|(pose, code, _, text)| Event {
            time: pose as f32 / rate,
            code,
            text: text.into(),
        });
        animations.push(Animation {
            duration: (pose_count as f32 - 1.0) / rate,
            action,
            action_weight: weight as f32,
            events: Table::new((event_count, events_at)).read(file, "events", 76, event)?,
            ..Animation::new(label, 0, pose_count, rate, flags != 0)
        });
        sequences.push(Sequence { blends, group: group as usize, offset: offset as usize });
    }
    Ok((animations, sequences))
}

/// Keeps the bytes of each group from its first track to the next of the file's `other_parts`.
fn read_groups(
    file: &[u8],
    table: Table,
    other_parts: [usize; 3],
    files: &Files,
    tracks: &mut Tracks,
) -> Result<(), Cause> {
    const PART: &str = "sequence groups";
    let record = (take(32_usize), name::<64>, le_u32, le_u32);
    let groups = table.at_most(PART, MAX_SEQUENCE_GROUPS)?.read(file, PART, 104, record)?;
    if let Some(lost) = tracks.sequences.iter().find(|sequence| sequence.group >= groups.len()) {
        return Err(Cause::damaged("sequences", format!("group {} does not exist", lost.group)));
    }
    let mut read = 0;
    for (group, (_label, name, _cache, base)) in groups.into_iter().enumerate() {
        let mut members: Vec<_> =
            tracks.sequences.iter_mut().filter(|s| s.group == group).collect();
        let name = name.replace(b"\\", b"/");
        if members.is_empty() || !name.is_empty() && !files.contains(&name) {
            tracks.groups.push(Vec::new());
            continue;
        }
        let offsets = members.iter().map(|sequence| sequence.offset);
        let (first, last) = (offsets.clone().min().unwrap_or(0), offsets.max().unwrap_or(0));
        let bytes = if name.is_empty() {
            let base = base as usize;
            let end =
                other_parts.into_iter().filter(|&start| start > base.saturating_add(last)).min();
            let end = end.unwrap_or(file.len()).min(file.len());
            file.get(base.saturating_add(first)..end).unwrap_or_default().to_vec()
        } else {
            let mut bytes = group_file(files, &name)?;
            bytes.drain(..first.min(bytes.len()));
            bytes
        };
        for sequence in &mut members {
            sequence.offset -= first;
            let entries = sequence.blends.max(1) as usize * tracks.bones.len();
            if sequence.offset.saturating_add(entries * Tracks::ENTRY_SIZE) > bytes.len() {
                return Err(Cause::damaged(format!("sequence group {group}"), "cut short"));
            }
        }
        read += (bytes.len() + if name.is_empty() { 0 } else { first }) as u64;
        check_size(read, MAX_SIZE).map_err(|cause| Cause::damaged(PART, cause))?;
        tracks.groups.push(bytes);
    }
    Ok(())
}

fn group_file(files: &Files, name: &[u8]) -> Result<Vec<u8>, Cause> {
    let bytes = files
        .read_within(name, MAX_SIZE)
        .map_err(|error| Cause::damaged("sequence groups", error))?;
    if !bytes.starts_with(&[*b"IDSQ", VERSION.to_le_bytes()].concat()) {
        return Err(Cause::damaged("sequence groups", format!("{} is not one", name.as_bstr())));
    }
    Ok(bytes)
}

fn existing_bone(model: &AnimatedModel, part: &str, bone: u32) -> Result<usize, Cause> {
    (Some(bone as usize).filter(|&bone| bone < model.bone_count))
        .ok_or_else(|| Cause::damaged(part, format!("bone {bone} does not exist")))
}

fn read_attachments(file: &[u8], table: Table, model: &mut AnimatedModel) -> Result<(), Cause> {
    let table = table.at_most("attachments", MAX_TAGS)?;
    let record = (name::<32>, le_u32, le_u32, vec3);
    for (name, _kind, bone, offset) in table.read(file, "attachments", 88, record)? {
        let parent = Some(existing_bone(model, "attachments", bone)?);
        model.tags.push(Bone { name: name.into(), parent });
        model.attachments.push(offset);
    }
    Ok(())
}

fn read_hitboxes(file: &[u8], table: Table, model: &mut AnimatedModel) -> Result<(), Cause> {
    let table = table.at_most("hitboxes", MAX_HITBOXES)?;
    for (bone, group, mins, maxs) in
        table.read(file, "hitboxes", 32, (le_u32, le_i32, vec3, vec3))?
    {
        let bone = existing_bone(model, "hitboxes", bone)?;
        model.hitboxes.push(Hitbox::new(bone as u16, group, Bounds::new(mins, maxs)));
    }
    Ok(())
}
