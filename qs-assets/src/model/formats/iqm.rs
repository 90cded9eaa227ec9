//! Inter-Quake Models, versions 1 and 2, with the events of FTE's extension.

use glam::{Affine3, Vec3};
use nom::Parser;
use nom::number::complete::{le_f32, le_i32, le_u8, le_u16, le_u32};
use qs_collision::Contents;

use super::parts::{Table, after_magic, around, array, expect_version};
use crate::binary::{Parsed, next, records, until_nul, vec3};
use crate::error::at_most;
use crate::limits::model::{
    MAX_ANIMATIONS, MAX_BONES, MAX_EVENTS, MAX_IQM_ARRAYS, MAX_IQM_EXTENSIONS,
};
use crate::model::mesh::Weight;
use crate::model::poses::{Channels, Joint, Poses};
use crate::{AnimatedModel, Animation, Bone, Cause, Event, Mesh, ModelFormat};

const LOOPS: u32 = 1;
const POSITIONS: u32 = 0;
const BONE_NUMBERS: u32 = 4;
const BONE_SHARES: u32 = 5;
const BYTE: u32 = 1;
const SHORT: u32 = 3;
const INT: u32 = 4;
const UNSIGNED: u32 = 5;
const FLOAT: u32 = 7;
/// Longer names and texts are cut.
const MAX_NAME: usize = 127;
const MAX_EVENT_TEXT: usize = 1023;
/// The place of a rotation's last number among a bone's ten, which version 1 leaves out.
const W: usize = 6;

struct Reader<'a> {
    file: &'a [u8],
    strings: &'a [u8],
    implied_w: bool,
}

pub(in crate::model) fn parse(file: &[u8]) -> Result<AnimatedModel, Cause> {
    let header = &mut after_magic(file, b"INTERQUAKEMODEL\0")?;
    let table = || (le_u32, le_u32).map(Table::new);
    let [version, size, _flags] = next(header, "header", array(le_u32))?;
    expect_version("IQM", version, &[1, 2])?;
    if size as usize > file.len() {
        return Err(Cause::damaged("header", "cut short"));
    }
    let (strings, meshes) = next(header, "header", (table(), table()))?;
    let [array_count, vertex_count, arrays_at, _, _, _] = next(header, "header", array(le_u32))?;
    let (bones, joints, animations) = next(header, "header", (table(), table(), table()))?;
    let [frame_count, _, frames_at, bounds_at, _, _] = next(header, "header", array(le_u32))?;
    let extensions = next(header, "header", table())?;

    let reader = Reader { file, strings: strings.bytes(file, "text", 1)?, implied_w: version == 1 };
    let (mut bones, rest) = reader.bones(bones)?;
    let channels = reader.channels(joints, Table::new((frame_count, frames_at)), rest)?;
    if bones.is_empty() {
        // A file of animations alone, for another model's skeleton.
        bones.resize(channels.joints.len(), Bone { name: "".into(), parent: None });
    }
    let mut animations = reader.animations(animations, frame_count)?;
    reader.events(extensions, &mut animations)?;
    if animations.is_empty() && meshes.count > 0 && !bones.is_empty() {
        animations.push(Animation::new(b"base", 0, 1, 10.0, true).or_at_rest(0));
    }
    let bounds = if bounds_at != 0 && frame_count > 0 {
        let boxes = Table::new((frame_count, bounds_at)).read(file, "bounds", 32, (vec3, vec3))?;
        around(boxes.into_iter().flat_map(<[Vec3; 2]>::from))
    } else {
        around(reader.positions(Table::new((array_count, arrays_at)), vertex_count)?)
    };
    let model = AnimatedModel::new(ModelFormat::Iqm, bounds, animations);
    Ok(model.with_bones(bones, Poses::Channels(channels)))
}

pub(in crate::model) fn mesh(file: &[u8], model: &AnimatedModel) -> Result<Mesh, Cause> {
    let header: [u32; 27] =
        next(&mut after_magic(file, b"INTERQUAKEMODEL\0")?, "header", array(le_u32))?;
    let [strings, parts, extensions] =
        [3, 5, 25].map(|at| Table::new((header[at], header[at + 1])));
    let [array_count, vertex_count, arrays_at, triangle_count, triangles_at] =
        [7, 8, 9, 10, 11].map(|at| header[at]);
    let reader = Reader { file, strings: strings.bytes(file, "text", 1)?, implied_w: false };

    let (mut mesh, triangles) = (Mesh::default(), Table::new((triangle_count, triangles_at)));
    let triangles: Vec<[u32; 3]> = triangles.read(file, "triangles", 12, array(le_u32))?;
    for [name, _, _, _, first, count] in parts.read(file, "meshes", 24, array(le_u32))? {
        let own = triangles.get(first as usize..first.saturating_add(count) as usize);
        let own = own.ok_or_else(|| Cause::damaged("meshes", "one goes past the last triangle"))?;
        mesh.add_part(Some(reader.string(name, MAX_NAME)), 0..vertex_count, own.into())?;
    }
    let settings = reader.extension(extensions, b"FTE_MESH")?;
    let settings = records(settings, "FTE_MESH", 28, array(le_u32))?;
    for (part, [contents, flags, id]) in mesh.parts.iter_mut().zip(settings) {
        (part.contents, part.flags, part.id) =
            (Contents::from_bits_retain(contents), flags, id as i32);
    }

    let arrays = Table::new((array_count, arrays_at));
    let points = reader.positions(arrays, vertex_count)?;
    let [bones, shares] =
        [BONE_NUMBERS, BONE_SHARES].map(|it| reader.fours(arrays, vertex_count, it));
    let (bones, shares) = (bones?, shares?);
    let Poses::Channels(channels) = &model.poses else { return Ok(mesh) };
    let at_rest = |bone| channels.bone(None, bone);
    let undo: Vec<_> = (0..model.bone_count)
        .map_while(|bone| model.through_parents(Some(bone), Affine3::IDENTITY, at_rest))
        .map(|bone| bone.inverse())
        .collect();
    for (vertex, ((&point, bones), shares)) in (0..).zip(points.iter().zip(bones).zip(shares)) {
        let whole: f32 = shares.iter().sum();
        for (bone, share) in bones.into_iter().zip(shares).filter(|it| it.1 > 0.0) {
            let Some(undo) = undo.get(bone as usize) else { continue };
            let (bone, share) = (bone as u32, share / whole);
            mesh.weights.push(Weight {
                vertex,
                bone,
                share,
                point: undo.transform_point3(point) * share,
            });
        }
    }
    if mesh.weights.is_empty() {
        mesh.points = points;
    }
    Ok(mesh)
}

impl<'a> Reader<'a> {
    fn string(&self, offset: u32, limit: usize) -> &'a [u8] {
        let rest = self.strings.get(offset as usize..).unwrap_or_default();
        until_nul(&rest[..rest.len().min(limit)])
    }

    fn numbers_size(&self) -> usize {
        if self.implied_w { 36 } else { 40 }
    }

    /// A bone's position, rotation and scale.
    fn numbers(&self, input: &'a [u8]) -> Parsed<'a, [f32; 10]> {
        if !self.implied_w {
            return array(le_f32).parse(input);
        }
        let widen = |[x, y, z, i, j, k, a, b, c]: [f32; 9]| [x, y, z, i, j, k, 0.0, a, b, c];
        array(le_f32).map(widen).parse(input)
    }

    fn bones(&self, table: Table) -> Result<(Vec<Bone>, Vec<[f32; 10]>), Cause> {
        let table = table.at_most("joints", MAX_BONES)?;
        let record = (le_u32, le_u32, |input| self.numbers(input));
        let bones = table.read(self.file, "joints", 8 + self.numbers_size(), record)?;
        let bones = bones.into_iter().enumerate().map(|(index, (name, parent, rest))| {
            let parent = Some(parent as usize).filter(|&parent| parent < index);
            (Bone { name: self.string(name, MAX_NAME).into(), parent }, rest)
        });
        Ok(bones.unzip())
    }

    fn channels(
        &self,
        table: Table,
        frames: Table,
        rest: Vec<[f32; 10]>,
    ) -> Result<Channels, Cause> {
        let table = table.at_most("poses", MAX_BONES)?;
        let differs = table.count > 0 && !rest.is_empty() && table.count as usize != rest.len();
        if differs || table.count == 0 && frames.count > 0 {
            return Err(Cause::damaged("poses", "there must be one for each joint"));
        }
        let numbers = |input| self.numbers(input);
        let mut frame_length = 0;
        let joint = (le_u32, le_u32, numbers, numbers).map(|(_parent, mask, offsets, steps)| {
            let widened = mask & ((1 << W) - 1) | mask >> W << (W + 1);
            let changing = if self.implied_w { widened } else { mask } & 0x3ff;
            let start = frame_length;
            frame_length += changing.count_ones() as usize;
            Joint { changing, start, offsets, steps }
        });
        let joints = table.read(self.file, "poses", 8 + 2 * self.numbers_size(), joint)?;
        let bytes = frames.bytes(self.file, "frames", 2 * frame_length)?;
        Ok(Channels {
            rest,
            joints,
            frame_count: frames.count,
            frame_length,
            frames: bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect(),
            implied_w: self.implied_w,
        })
    }

    fn animations(&self, table: Table, frame_count: u32) -> Result<Vec<Animation>, Cause> {
        let record = (array(le_u32), le_f32, le_u32).map(|([name, first, count], rate, flags)| {
            Animation::new(self.string(name, MAX_NAME), first, count, rate, flags & LOOPS != 0)
                .or_at_rest(frame_count)
        });
        table.at_most("animations", MAX_ANIMATIONS)?.read(self.file, "animations", 20, record)
    }

    /// Extensions form a chain: each says where the next one is.
    fn extension(&self, chain: Table, wanted: &[u8]) -> Result<&'a [u8], Cause> {
        let mut offset = chain.offset;
        for _ in 0..chain.at_most("extensions", MAX_IQM_EXTENSIONS)?.count {
            let link = &mut Table::new((1, offset)).bytes(self.file, "extensions", 16)?;
            let [name, size, data_at, following] = next(link, "extensions", array(le_u32))?;
            if self.string(name, MAX_NAME).eq_ignore_ascii_case(wanted) {
                return Table::new((size, data_at)).bytes(self.file, "extensions", 1);
            }
            offset = following;
        }
        Ok(&[])
    }

    fn events(&self, extensions: Table, animations: &mut [Animation]) -> Result<(), Cause> {
        let table = self.extension(extensions, b"FTE_EVENT")?;
        at_most("events", table.len() / 16, MAX_EVENTS)?;
        let events = records(table, "events", 16, (le_u32, le_f32, le_i32, le_u32))?;
        for (number, time, code, text) in events {
            let missing = || Cause::damaged("events", format!("animation {number} does not exist"));
            let animation = animations.get_mut(number as usize).ok_or_else(missing)?;
            animation.events.push(Event {
                time,
                code,
                text: self.string(text, MAX_EVENT_TEXT).into(),
            });
        }
        animations.iter_mut().for_each(Animation::sort_events);
        Ok(())
    }

    /// The format, the width and the place of the vertex array of this kind.
    fn vertex_array(&self, arrays: Table, kind: u32) -> Result<Option<[u32; 3]>, Cause> {
        let arrays = arrays.at_most("vertex arrays", MAX_IQM_ARRAYS)?;
        let arrays: Vec<[u32; 5]> = arrays.read(self.file, "vertex arrays", 20, array(le_u32))?;
        Ok(arrays.iter().rfind(|array| array[0] == kind).map(|&[_, _, rest @ ..]| rest))
    }

    /// Up to four numbers for each vertex.
    fn fours(&self, arrays: Table, vertex_count: u32, kind: u32) -> Result<Vec<[f32; 4]>, Cause> {
        let Some([format, width, offset]) = self.vertex_array(arrays, kind)? else {
            return Ok(Vec::new());
        };
        type Number = fn(&[u8]) -> Parsed<'_, f32>;
        let (size, number): (usize, Number) = match (format, width) {
            (BYTE, 1..=4) => (1, |it| le_u8.map(f32::from).parse(it)),
            (SHORT, 1..=4) => (2, |it| le_u16.map(f32::from).parse(it)),
            (INT | UNSIGNED, 1..=4) => (4, |it| le_u32.map(|it| it as f32).parse(it)),
            (FLOAT, 1..=4) => (4, |it| le_f32(it)),
            _ => return Err(Cause::Unsupported("unsupported IQM weights".into())),
        };
        let numbers = Table::new((vertex_count.saturating_mul(width), offset));
        let numbers = numbers.read(self.file, "weights", size, number)?;
        let four = |own: &[f32]| std::array::from_fn(|at| own.get(at).copied().unwrap_or(0.0));
        Ok(numbers.chunks_exact(width as usize).map(four).collect())
    }

    fn positions(&self, arrays: Table, vertex_count: u32) -> Result<Vec<Vec3>, Cause> {
        match self.vertex_array(arrays, POSITIONS)? {
            None => Ok(Vec::new()),
            Some([FLOAT, width @ 3..=4, offset]) => Table::new((vertex_count, offset)).read(
                self.file,
                "vertices",
                4 * width as usize,
                vec3,
            ),
            Some(_) => {
                Err(Cause::Unsupported("unsupported IQM positions: they must be floats".into()))
            }
        }
    }
}
