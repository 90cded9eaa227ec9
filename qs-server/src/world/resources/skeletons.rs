//! Skeleton objects: sets of bones that a program poses for itself.

use glam::{Affine3, Mat3, Quat, Vec3};
use qs_network::protocol::Pose;
use quakec_vm::{Entity, Machine, Pointer, Result, to_int};

use crate::saved_form as format;
use crate::world::World;

/// A bone that nothing has been built into.
pub(crate) const BLANK_BONE: Affine3 = Affine3 { matrix3: Mat3::ZERO, translation: Vec3::ZERO };

/// In a program's memory, a bone is three rows of four floats.
const BONE_SIZE: usize = 48;

#[derive(Clone, Debug)]
pub(crate) struct Skeleton {
    /// The model that gives the bones their names and parents, or 0.
    pub modelindex: f32,
    /// Whether bones are in the model's axes, and not in their parents'.
    pub is_absolute: bool,
    pub bones: Vec<Affine3>,
    /// Once the program has mapped the bones, this block of its memory has the true ones.
    mapped: Option<Pointer>,
}

impl Skeleton {
    fn read_mapped(&mut self, machine: &Machine) {
        let Some(block) = self.mapped else { return };
        machine.spend(self.bones.len());
        for (index, bone) in self.bones.iter_mut().enumerate() {
            let mut bytes = [[0; 4]; 12];
            if machine
                .read_bytes(block, (index * BONE_SIZE) as i32, bytes.as_flattened_mut())
                .is_ok()
            {
                let columns =
                    std::array::from_fn(|at| f32::from_le_bytes(bytes[at % 3 * 4 + at / 3]));
                *bone = Affine3::from_cols_array(&columns);
            }
        }
    }

    /// Lets the program see a change, if it has mapped the bones.
    pub(crate) fn write_mapped(&self, machine: &mut Machine) -> Result<()> {
        let Some(block) = self.mapped else { return Ok(()) };
        machine.spend(self.bones.len());
        self.bones.iter().enumerate().try_for_each(|(index, bone)| {
            let columns = bone.to_cols_array();
            let rows: [_; 12] =
                std::array::from_fn(|at| columns[at % 4 * 3 + at / 4].to_le_bytes());
            machine.write_bytes(block, (index * BONE_SIZE) as i32, rows.as_flattened())
        })
    }

    /// The bones' place in the program's memory, which they are given at the first call.
    pub(crate) fn map(&mut self, machine: &mut Machine) -> Result<Pointer> {
        if let Some(block) = self.mapped {
            return Ok(block);
        }
        let block = *self.mapped.insert(machine.allocate(self.bones.len() * BONE_SIZE)?);
        self.write_mapped(machine).map(|()| block)
    }
}

/// A level's skeletons. Programs number them from 1.
#[derive(Clone, Default)]
pub(crate) struct Skeletons {
    slots: Vec<Option<Skeleton>>,
}

impl Skeletons {
    const MAX: usize = 1024;

    pub(crate) fn image(&self) -> Vec<Option<format::Skeleton>> {
        let image = |Skeleton { modelindex, is_absolute, bones, mapped }: &_| format::Skeleton {
            modelindex: *modelindex,
            is_absolute: *is_absolute,
            bones: bones.iter().map(Affine3::to_cols_array).collect(),
            mapped: mapped.map(Pointer::to_bits),
        };
        self.slots.iter().map(|slot| slot.as_ref().map(image)).collect()
    }

    pub(crate) fn restore(images: Vec<Option<format::Skeleton>>) -> Self {
        let skeleton = |format::Skeleton { modelindex, is_absolute, bones, mapped }| Skeleton {
            modelindex,
            is_absolute,
            bones: bones.iter().map(Affine3::from_cols_array).collect(),
            mapped: mapped.map(Pointer::from_bits),
        };
        Self { slots: images.into_iter().map(|image| image.map(skeleton)).collect() }
    }

    /// The number of a new skeleton, or 0 if there is no room. FTE's server never gives a number
    /// twice, so a deleted one is used again only when all have been given.
    pub(crate) fn create(&mut self, modelindex: f32, bones: usize, is_absolute: bool) -> f32 {
        let slot = if self.slots.len() < Self::MAX {
            self.slots.push(None);
            Some(self.slots.len() - 1)
        } else {
            self.slots.iter().position(Option::is_none)
        };
        let Some(slot) = slot else { return 0.0 };
        let bones = vec![BLANK_BONE; bones];
        self.slots[slot] = Some(Skeleton { modelindex, is_absolute, bones, mapped: None });
        (slot + 1) as f32
    }

    fn slot(&mut self, number: f32) -> Option<&mut Option<Skeleton>> {
        self.slots.get_mut(usize::try_from(to_int(number)).ok()?.checked_sub(1)?)
    }

    /// Call [`Skeleton::write_mapped`] after changing it.
    pub(crate) fn get(&mut self, machine: &Machine, number: f32) -> Option<&mut Skeleton> {
        let skeleton = self.slot(number)?.as_mut()?;
        skeleton.read_mapped(machine);
        Some(skeleton)
    }

    pub(crate) fn delete(&mut self, machine: &mut Machine, number: f32) {
        if let Some(block) = self.slot(number).and_then(|slot| slot.take()?.mapped) {
            machine.free(block);
        }
    }
}

impl World {
    /// The bones that clients are sent of an entity whose `basebone` is negative.
    #[cold]
    pub(crate) fn pose(&mut self, machine: &Machine, entity: Entity) -> Pose {
        let skeleton = self.skeletons.get(machine, machine.get(entity, self.fields.skeletonindex));
        let bones = skeleton.filter(|it| !it.is_absolute).map_or(&[][..], |it| &it.bones);
        Pose::new(bones.iter().map(|bone| (bone.translation, Quat::from_mat3(&bone.matrix3))))
    }
}
