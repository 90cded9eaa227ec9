//! Skeleton objects: making them, building animations into them, and reading and moving bones.

use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3, Vec3};
use qs_assets::{AnimatedModel, ModelFormat, Posture};
use quakec_vm::library::angle_vectors;
use quakec_vm::{Entity, Error, Pointer, Rest, Result, Str, to_int};

use super::models::{find_tag, give_place};
use crate::builtins::Builtins;
use crate::world::{BLANK_BONE, Skeleton, Vm, World, bone_index, bone_number, cost, place};

const MAX_BLENDS: usize = 1024;

pub(super) fn register(table: &mut Builtins) {
    table.add(263, "skel_create", skel_create);
    table.add(264, "skel_build", skel_build);
    table.add(0, "skel_build_ptr", skel_build_ptr);
    table.add(265, "skel_get_numbones", |vm: &mut Vm, world: &mut World, number: f32| {
        world.skeletons.get(vm, number).map(|skeleton| skeleton.bones.len() as f32)
    });
    table.add(266, "skel_get_bonename", skel_get_bonename);
    table.add(267, "skel_get_boneparent", skel_get_boneparent);
    table.add(268, "skel_find_bone", skel_find_bone);
    table.add(269, "skel_get_bonerel", skel_get_bonerel);
    table.add(270, "skel_get_boneabs", skel_get_boneabs);
    table.add(271, "skel_set_bone", change_bone(|_, given| given));
    table.add(272, "skel_premul_bone", change_bone(|bone, given| given * bone));
    table.add(0, "skel_postmul_bone", change_bone(|bone, given| bone * given));
    table.add(273, "skel_premul_bones", skel_premul_bones);
    table.add(274, "skel_copybones", skel_copybones);
    table.add(275, "skel_delete", |vm: &mut Vm, world: &mut World, number: f32| {
        world.skeletons.delete(vm, number);
    });
    // Without rigid bodies, FTE leaves the skeleton alone and reports failure.
    table.add(281, "skel_ragupdate", |_entity: Entity, _command: Str, _animated: f32| false);
    table.add(282, "skel_mmap", |vm: &mut Vm, world: &mut World, number: f32| {
        world.skeletons.get(vm, number).map(|skeleton| skeleton.map(vm))
    });
    table.add(283, "skel_set_bone_world", skel_set_bone_world);
}

fn create(vm: &mut Vm, world: &mut World, modelindex: f32, bones: usize, is_absolute: bool) -> f32 {
    if bones == 0 {
        return 0.0;
    }
    vm.spend(cost::CHORE + bones / 8);
    let number = world.skeletons.create(modelindex, bones, is_absolute);
    if number == 0.0 {
        vm.warn("every skeleton object is in use");
    }
    number
}

fn skel_create(
    vm: &mut Vm,
    world: &mut World,
    modelindex: f32,
    absolute: Option<f32>,
) -> Option<f32> {
    let model = world.animated_model(modelindex)?;
    let is_absolute = absolute.is_some_and(|absolute| to_int(absolute) != 0);
    let bones = if is_absolute { model.tags() } else { model.bones() };
    Some(create(vm, world, modelindex, bones.len(), is_absolute))
}

/// The model that a skeleton was made for.
fn model_of(vm: &Vm, world: &mut World, number: f32) -> Option<Arc<AnimatedModel>> {
    let modelindex = world.skeletons.get(vm, number)?.modelindex;
    world.animated_model(modelindex)
}

fn parent_of(model: Option<&AnimatedModel>, bone: usize) -> Option<usize> {
    model?.tags().get(bone)?.parent
}

/// The bones from `first` to just before `end`, of `count`. A negative end is the last.
fn span(first: i32, end: i32, count: usize) -> Range<usize> {
    let end = usize::try_from(end).map_or(count, |end| end.min(count));
    usize::try_from(first).unwrap_or(0).min(end)..end
}

/// Adds a share of a pose to what is retained of a skeleton's bones.
struct Blend<'a> {
    model: Option<&'a AnimatedModel>,
    posture: Posture,
    bones: Range<usize>,
    retain: f32,
    add: f32,
}

impl Blend<'_> {
    /// False if the skeleton is absolute and some of it would remain.
    fn apply(&self, vm: &mut Vm, skeleton: &mut Skeleton) -> Result<bool> {
        let whole = 0..skeleton.bones.len();
        if skeleton.is_absolute && (self.bones != whole || self.retain != 0.0) {
            vm.warn("an absolute skeleton can only be built whole");
            return Ok(false);
        }
        skeleton.is_absolute = false;
        let replaces = self.retain == 0.0 && self.add == 1.0;
        // FTE replaces every bone from a Half-Life model, whichever were asked for.
        let is_studio = self.model.is_some_and(|model| model.format() == ModelFormat::Studio);
        let bones = if replaces && is_studio { whole } else { self.bones.clone() };
        let posed = self.model.filter(|_| self.add != 0.0).map(|model| model.posed(&self.posture));
        vm.spend(cost::LOOKUP + cost::posing(bones.len()));
        for index in bones {
            let (bone, new) =
                (&mut skeleton.bones[index], posed.as_ref().and_then(|p| p.bone(index)));
            if replaces {
                *bone = new.unwrap_or(*bone);
                continue;
            }
            let (old, new) =
                (if self.retain == 0.0 { BLANK_BONE } else { *bone }, new.unwrap_or(BLANK_BONE));
            bone.matrix3 = old.matrix3 * self.retain + new.matrix3 * self.add;
            bone.translation = old.translation * self.retain + new.translation * self.add;
        }
        skeleton.write_mapped(vm).map(|()| true)
    }
}

#[expect(clippy::too_many_arguments, reason = "QuakeC's own")]
fn skel_build(
    vm: &mut Vm,
    world: &mut World,
    mut number: f32,
    entity: Entity,
    modelindex: f32,
    retain: f32,
    first: f32,
    end: f32,
    add: Option<f32>,
) -> Result<f32> {
    let model = world.animated_model(modelindex);
    if model.is_none() && !world.has_model(modelindex) {
        return Ok(0.0);
    }
    if to_int(number) == 0 {
        // As in FTE, a skeleton made here belongs to no model: its bones have no names or parents.
        number =
            create(vm, world, 0.0, model.as_ref().map_or(0, |model| model.bones().len()), false);
    }
    let posture = world.posture(vm, entity);
    let Some(skeleton) = world.skeletons.get(vm, number) else { return Ok(0.0) };
    let bones = span(to_int(first - 1.0), to_int(end - 1.0), skeleton.bones.len());
    let blend =
        Blend { model: model.as_deref(), posture, bones, retain, add: add.unwrap_or(1.0 - retain) };
    Ok(if blend.apply(vm, skeleton)? { number.trunc() } else { 0.0 })
}

/// A program's `skelblend_t`.
struct BlendRecord {
    modelindex: i32,
    source_skeleton: i32,
    first: i32,
    end: i32,
    retain: f32,
    adds: bool,
    posture: Posture,
}

impl BlendRecord {
    const SIZE: i32 = 96;

    fn read(vm: &Vm, records: Pointer, offset: i32) -> Result<Self> {
        let mut words = [[0; 4]; Self::SIZE as usize / 4];
        vm.read_bytes(records, offset, words.as_flattened_mut())?;
        let (int, float) =
            (|at: usize| i32::from_le_bytes(words[at]), |at: usize| f32::from_le_bytes(words[at]));
        let layers =
            std::array::from_fn(|layer| (int(9 + layer), float(13 + layer), float(5 + layer)));
        Ok(Self {
            modelindex: int(0),
            source_skeleton: int(1),
            first: int(2).saturating_sub(1),
            end: int(3).saturating_sub(1),
            retain: float(4),
            adds: layers.iter().any(|&(_, _, weight)| weight != 0.0),
            posture: Posture::mixed(layers)
                .with_blend([float(17), float(18)])
                .with_controllers(std::array::from_fn(|index| float(19 + index))),
        })
    }
}

fn skel_build_ptr(
    vm: &mut Vm,
    world: &mut World,
    number: f32,
    count: i32,
    records: Pointer,
    record_size: i32,
) -> Result<f32> {
    if world.skeletons.get(vm, number).is_none() || record_size < BlendRecord::SIZE {
        return Ok(0.0);
    } else if count > MAX_BLENDS as i32 {
        return Err(Error::limit("blends in one call", MAX_BLENDS));
    }
    for index in 0..count {
        vm.spend(cost::LOOKUP);
        let record = BlendRecord::read(vm, records, index.saturating_mul(record_size))?;
        // As in FTE, a source skeleton gives its model and not its bones.
        let model = match (record.source_skeleton, record.modelindex) {
            (0, 0) => model_of(vm, world, number),
            (0, modelindex) => world.animated_model(modelindex as f32),
            (source, _) => model_of(vm, world, source as f32),
        };
        let model = model
            .filter(|model| !model.bones().is_empty() && (record.adds || record.retain != 1.0));
        let (Some(model), Some(skeleton)) = (model, world.skeletons.get(vm, number)) else {
            continue;
        };
        let mut bones =
            span(record.first, record.end, model.bones().len().min(skeleton.bones.len()));
        if !record.adds && record.retain == 0.0 && !skeleton.is_absolute {
            // FTE wipes only the first.
            bones.end = bones.end.min(bones.start + 1);
        }
        let BlendRecord { posture, retain, adds, .. } = record;
        if !(Blend { model: Some(&model), posture, bones, retain, add: adds.into() })
            .apply(vm, skeleton)?
        {
            return Ok(0.0);
        }
    }
    Ok(number.trunc())
}

fn skel_get_bonename(vm: &mut Vm, world: &mut World, number: f32, bone: f32) -> Result<Str> {
    let model = model_of(vm, world, number).filter(|model| model.format() != ModelFormat::Md3);
    let Some((model, index)) = model.zip(bone_index(bone)) else { return Ok(Str::NULL) };
    match model.tags().get(index) {
        None => Ok(Str::NULL),
        Some(tag) if tag.name.is_empty() && index >= model.bones().len() => {
            vm.new_string("Unnamed Attachment")
        }
        Some(tag) => vm.new_string(&tag.name),
    }
}

fn skel_get_boneparent(vm: &mut Vm, world: &mut World, number: f32, bone: f32) -> f32 {
    let model = model_of(vm, world, number);
    bone_number(bone_index(bone).and_then(|bone| parent_of(model.as_deref(), bone)))
}

fn skel_find_bone(vm: &mut Vm, world: &mut World, number: f32, name: Str) -> f32 {
    bone_number(model_of(vm, world, number).and_then(|model| find_tag(vm, &model, name)))
}

/// Gives what `read` makes of a bone, or the model's own axes if there is no such bone.
fn give_bone(
    vm: &mut Vm,
    world: &mut World,
    [number, bone]: [f32; 2],
    read: impl FnOnce(&Skeleton, Option<&AnimatedModel>, usize) -> Option<Affine3>,
) -> Vec3 {
    let model = model_of(vm, world, number);
    let found = world.skeletons.get(vm, number).and_then(|skeleton| {
        let bone = bone_index(bone).filter(|&bone| bone < skeleton.bones.len())?;
        vm.spend(1 + bone / 8);
        read(skeleton, model.as_deref(), bone)
    });
    give_place(vm, world, found.unwrap_or_default())
}

fn skel_get_bonerel(vm: &mut Vm, world: &mut World, number: f32, bone: f32) -> Vec3 {
    give_bone(vm, world, [number, bone], |Skeleton { bones, is_absolute, .. }, model, bone| {
        // This order undoes the parent only if the two turn about one axis, but it is FTE's.
        let parent = parent_of(model, bone).filter(|_| *is_absolute);
        Some(parent.map_or(bones[bone], |parent| bones[bone] * bones[parent].inverse()))
    })
}

fn skel_get_boneabs(vm: &mut Vm, world: &mut World, number: f32, bone: f32) -> Vec3 {
    give_bone(vm, world, [number, bone], |Skeleton { bones, is_absolute, .. }, model, bone| {
        let Some(model) = model.filter(|_| !is_absolute) else { return Some(bones[bone]) };
        model.through_parents(Some(bone), Affine3::IDENTITY, |bone| bones.get(bone).copied())
    })
}

/// A position with the three directions that follow it, or else with those of the last `makevectors`.
fn given_place(vm: &Vm, world: &World, origin: Vec3, directions: Rest) -> Affine3 {
    let mut given = directions.values(vm);
    if let (Some(forward), Some(right), Some(up)) = (given.next(), given.next(), given.next()) {
        return place(origin, (forward, right, up));
    }
    let globals = &world.globals;
    place(origin, (vm.load(globals.v_forward), vm.load(globals.v_right), vm.load(globals.v_up)))
}

/// A builtin that replaces one bone by what `change` makes of it and of the place given.
fn change_bone(
    change: fn(Affine3, Affine3) -> Affine3,
) -> impl Fn(&mut Vm, &mut World, f32, f32, Vec3, Rest) -> Result<()> {
    move |vm, world, number, bone, origin, directions| {
        let given = given_place(vm, world, origin, directions);
        let Some(skeleton) = world.skeletons.get(vm, number) else { return Ok(()) };
        if let Some(bone) = bone_index(bone).and_then(|bone| skeleton.bones.get_mut(bone)) {
            *bone = change(*bone, given);
        }
        skeleton.write_mapped(vm)
    }
}

fn skel_premul_bones(
    vm: &mut Vm,
    world: &mut World,
    number: f32,
    first: f32,
    end: f32,
    origin: Vec3,
    directions: Rest,
) -> Result<()> {
    let given = given_place(vm, world, origin, directions);
    let Some(skeleton) = world.skeletons.get(vm, number) else { return Ok(()) };
    let bones = span(to_int(first - 1.0), to_int(end - 1.0), skeleton.bones.len());
    vm.spend(bones.len() / 2);
    skeleton.bones[bones].iter_mut().for_each(|bone| *bone = given * *bone);
    skeleton.write_mapped(vm)
}

fn skel_copybones(
    vm: &mut Vm,
    world: &mut World,
    to: f32,
    from: f32,
    first: f32,
    end: f32,
) -> Result<()> {
    // FTE's server has no parents at hand for a Half-Life model.
    let model = model_of(vm, world, from).filter(|model| model.format() != ModelFormat::Studio);
    let mut copied = std::mem::take(&mut world.scratch.bones);
    let source_is_absolute = world.skeletons.get(vm, from).map(|source| {
        copied.extend(&source.bones);
        source.is_absolute
    });
    if let Some(target) = world.skeletons.get(vm, to) {
        let bones =
            span(to_int(first - 1.0), to_int(end - 1.0), copied.len().min(target.bones.len()));
        if source_is_absolute == Some(target.is_absolute) {
            target.bones[bones.clone()].copy_from_slice(&copied[bones]);
        } else if target.is_absolute && model.is_some() {
            for bone in bones {
                let parent = parent_of(model.as_deref(), bone).map(|parent| target.bones[parent]);
                target.bones[bone] = parent.map_or(copied[bone], |parent| parent * copied[bone]);
            }
        }
        target.write_mapped(vm)?;
    }
    vm.spend(copied.len() / 2);
    copied.clear();
    world.scratch.bones = copied;
    Ok(())
}

/// Puts a bone of an entity's skeleton at a place in the world. One vector after it is its angles.
fn skel_set_bone_world(
    vm: &mut Vm,
    world: &mut World,
    entity: Entity,
    bone: f32,
    origin: Vec3,
    directions: Rest,
) -> Result<()> {
    let wanted = if directions.indices().len() == 1 {
        let angles: Vec3 = vm.argument(directions.indices().start);
        place(origin, angle_vectors(world.mesh_angles(angles).with_z(angles.z)))
    } else {
        given_place(vm, world, origin, directions)
    };
    let Some(bone) = bone_index(bone) else { return Ok(()) };
    let number = vm.get(entity, world.fields.skeletonindex);
    let model = model_of(vm, world, number);
    let parent =
        model.and_then(|model| world.posed_tag(vm, entity, &model, parent_of(Some(&model), bone)?));
    let axes = world.entity_axes(vm, entity);
    let Some(skeleton) = world.skeletons.get(vm, number) else { return Ok(()) };
    let parent = parent.filter(|_| !skeleton.is_absolute).map_or(axes, |parent| axes * parent);
    if let Some(bone) = skeleton.bones.get_mut(bone) {
        *bone = parent.inverse() * wanted;
    }
    skeleton.write_mapped(vm)
}
