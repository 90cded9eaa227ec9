//! Moves an entity the shortest way out of the map's solids, as DarkPlaces can.

use glam::{Vec3, vec3};
use quakec_vm::{Entity, Machine};

use crate::world::{MoveKind, World};

/// Gives whether the entity is now clear of the map and its brush models. It is not linked.
#[doc(alias = "PHYS_NudgeOutOfSolid")]
pub(crate) fn nudge_out_of_solid(machine: &mut Machine, world: &mut World, entity: Entity) -> bool {
    let (origin, size) = (machine.get(entity, world.fields.origin), world.size(machine, entity));
    let mut trace = |from: Vec3, to: Vec3| {
        world.trace_entity(machine, entity, [from, to], MoveKind::NO_MONSTERS)
    };
    if !trace(origin, origin).start_solid {
        return true;
    }
    // Straight up is tried first, and then the other ways by how many axes they take.
    const SIGNS: [f32; 3] = [0.0, 1.0, -1.0];
    let all = SIGNS
        .into_iter()
        .flat_map(|x| SIGNS.into_iter().flat_map(move |y| SIGNS.map(|z| vec3(x, y, z))));
    let mut ways: Vec<_> = all.skip(1).collect();
    ways.sort_by_key(|way| way.length_squared() as u8);
    // No further than its own size, or it could come out on the other side of a wall.
    let reach = size.size().max_element().clamp(2.0, 128.0);
    let distances = std::iter::successors(Some(0.125_f32), |it| Some(it * 2.0));
    for distance in distances.take_while(|it| *it < 2.0 * reach).map(|it| it.min(reach)) {
        let places = ways.iter().map(|way| origin + *way * distance);
        let back =
            places.filter_map(|place| Some(trace(place, origin)).filter(|it| !it.start_solid));
        if let Some(nearest) =
            back.map(|it| it.end).min_by(|a, b| a.distance(origin).total_cmp(&b.distance(origin)))
        {
            machine.set(entity, world.fields.origin, nearest);
            return true;
        }
    }
    false
}
