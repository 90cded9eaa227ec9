//! MD5 models, which are text: a mesh with its joints at rest, or an animation.

mod anim;
mod tokens;

use bstr::ByteSlice;
use glam::Affine3;
use qs_collision::Bounds;

use super::parts::expect_version;
use crate::limits::model::{MAX_BONES, MAX_SIZE};
use crate::model::poses::{Components, Poses};
use crate::{AnimatedModel, Animation, Cause, Files, ModelFormat, Result, decode_text};
use tokens::Tokens;

/// FTE cuts the name of an animation to this many bytes.
const MAX_NAME: usize = 63;

/// Eight bytes of UTF-16 hold no more of `MD5Version` than this.
pub(in crate::model) fn recognises(start: &[u8]) -> bool {
    Tokens::new(&decode_text(start)).next().is_some_and(|word| word.starts_with(b"MD5"))
}

/// Reads an animation, or a mesh with the animation that has its name.
pub(in crate::model) fn load(bytes: &[u8], file: &[u8], files: &Files) -> Result<AnimatedModel> {
    let (text, named) = (decode_text(bytes), |cause: Cause| cause.in_file(file));
    let tokens = &mut after_version(&text).map_err(named)?;
    if tokens.accept("numFrames") {
        return anim::parse(tokens).map_err(named);
    }
    let mesh = mesh(tokens).map_err(named)?;

    let folder = file.rfind_byteset("/\\").map_or(0, |slash| slash + 1);
    let stem = file[folder..].find_byte(b'.').map_or(file, |dot| &file[..folder + dot]);
    let name = [stem, b".md5anim"].concat();
    if !files.contains(&name) {
        return Ok(mesh);
    }
    let bytes = files.read_within(&name, MAX_SIZE)?;
    animate(mesh, &name, &decode_text(&bytes)).map_err(|cause| cause.in_file(name))
}

fn after_version(text: &[u8]) -> Result<Tokens<'_>, Cause> {
    let mut tokens = Tokens::new(text);
    tokens.expect("MD5Version")?;
    expect_version("MD5", tokens.integer()? as u32, &[10])?;
    if tokens.accept("commandline") {
        tokens.word()?;
    }
    Ok(tokens)
}

/// FTE's dedicated server keeps no vertices, so a mesh has no size.
fn mesh(tokens: &mut Tokens) -> Result<AnimatedModel, Cause> {
    tokens.expect("numJoints")?;
    let joint_count = tokens.count("joints", MAX_BONES)?;
    tokens.expect("numMeshes")?;
    tokens.integer()?;
    let joints = tokens.list("joints", joint_count, |tokens, index| {
        Ok((tokens.bone(index)?, Components::matrix(tokens.two_vectors()?)))
    })?;
    // Exporters leave out meshes that they have counted, so the count is not held to.
    while { *tokens }.next().is_some() {
        tokens.enter("mesh")?;
        tokens.expect("{")?;
        while tokens.word()? != b"}" {}
    }

    // The file has each joint in the model's axes.
    let (bones, places): (Vec<_>, Vec<Affine3>) = joints.into_iter().unzip();
    let relative = (bones.iter().zip(&places))
        .map(|(bone, &place)| bone.parent.map_or(place, |parent| places[parent].inverse() * place));
    let poses = Poses::Matrices(relative.collect());
    let base = Animation::new(b"base", 0, 1, 1.0, false);
    Ok(AnimatedModel::new(ModelFormat::Md5, Bounds::POINT, vec![base]).with_bones(bones, poses))
}

/// Makes an animation of each frame, so that the mesh can stand in for a Quake model.
fn animate(mesh: AnimatedModel, file: &[u8], text: &[u8]) -> Result<AnimatedModel, Cause> {
    let tokens = &mut after_version(text)?;
    tokens.expect("numFrames")?;
    let model = anim::parse(tokens)?;
    let [own, wanted] = [&model, &mesh].map(AnimatedModel::bones);
    if let Some(joint) = (0..own.len().max(wanted.len())).find(|&n| own.get(n) != wanted.get(n)) {
        return Err(Cause::damaged("hierarchy", format!("joint {joint} differs from the mesh's")));
    }
    let frame = |number| {
        let name = [file, format!("_{number}").as_bytes()].concat();
        Animation::new(&name[..name.len().min(MAX_NAME)], number, 1, 10.0, false)
    };
    let animations: Vec<_> = (0..model.animations[0].pose_count).map(frame).collect();
    Ok(if animations.is_empty() { mesh } else { AnimatedModel { animations, ..model } })
}
