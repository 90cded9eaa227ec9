//! The parts of a level's world, in a saved game.

use glam::Affine3;
use qs_collision::{Bounds, BoxId};
use qs_network::protocol::{Dialect, Encoded, Svc};
use qs_runner::Outbox;
use quakec_vm::{Entity, Function, Machine, Pointer, Thread, Variant};

use super::{Problem, Result, ensure, format};
use crate::stored::Bytes;
use crate::world::{
    Entities, Foothold, Models, Motion, Names, Pending, Quarry, Route, Routes, Signon, Skeleton,
    Skeletons, Sleeper, Slot, Space, StatSource, Stats, Threads, Tuning, Waypoints, World,
};

fn bounds_image(bounds: Bounds) -> format::Bounds {
    [bounds.mins.into(), bounds.maxs.into()]
}

fn bounds([mins, maxs]: format::Bounds) -> Bounds {
    Bounds::new(mins.into(), maxs.into())
}

/// The entity with a saved number, which must exist.
fn entity(world: &World, number: u32) -> Result<Entity> {
    ensure((number as usize) < world.entities.slots.len(), "entities").map(|()| Entity::new(number))
}

pub(crate) fn entities_image(entities: &Entities, space: &Space) -> format::Entities {
    let Entities { slots, leaves, player_slots, reusable, resting, awake: _ } = entities;
    let slots = slots.iter().zip(leaves).map(|(&Slot { live, version, generation }, foothold)| {
        format::Slot { live, version, generation, foothold: foothold.bounds.map(bounds_image) }
    });
    format::Entities {
        slots: slots.collect(),
        player_slots: *player_slots,
        reusable: reusable.ones().map(|index| index as u32).collect(),
        resting: resting.iter().map(|(freed, entity)| (*freed, entity.number())).collect(),
        boxes: space.boxes.boxes().into_iter().map(|(id, at)| (id.0, bounds_image(at))).collect(),
    }
}

pub(crate) fn restore_entities(
    image: format::Entities,
    machine: &Machine,
    world: &mut World,
) -> Result<()> {
    let count = machine.entity_count();
    ensure(count <= Entities::MAX && image.slots.len() == count as usize, "entities")?;
    let slots =
        image.slots.into_iter().map(|format::Slot { live, version, generation, foothold }| {
            (Slot { live, version, generation }, Foothold::at(foothold.map(bounds)))
        });
    (world.entities.slots, world.entities.leaves) = slots.unzip();
    world.entities.player_slots = image.player_slots;
    for number in image.reusable {
        let free = entity(world, number)?;
        world.entities.reusable.insert(free.index());
    }
    for (freed, number) in image.resting {
        let free = entity(world, number)?;
        world.entities.resting.push_back((freed, free));
    }
    for (number, at) in image.boxes {
        entity(world, number)?;
        world.space.boxes.link(BoxId(number), bounds(at));
    }
    Ok(())
}

pub(crate) fn motion_image(Motion { frame, ran_in, quarry, pushed: _ }: &Motion) -> format::Motion {
    let &Quarry { player, eye, since } = quarry;
    format::Motion {
        frame: *frame,
        ran_in: ran_in.clone(),
        quarry: (player.number(), eye.into(), since),
    }
}

pub(crate) fn restore_motion(image: format::Motion, world: &mut World) -> Result<()> {
    let format::Motion { frame, ran_in, quarry: (player, eye, since) } = image;
    let quarry = Quarry { player: entity(world, player)?, eye: eye.into(), since };
    world.motion = Motion { frame, ran_in, quarry, pushed: Vec::new() };
    Ok(())
}

/// The quirks are read from variables for each command.
pub(crate) fn tuning_image(tuning: &Tuning) -> format::Tuning {
    let &Tuning {
        stop_speed,
        spectator_speed,
        accelerate,
        water_accelerate,
        friction,
        water_friction,
        fly_friction,
        edge_friction,
        sink_speed,
        step_height,
        quirks: _,
    } = tuning;
    format::Tuning {
        stop_speed,
        spectator_speed,
        accelerate,
        water_accelerate,
        friction,
        water_friction,
        fly_friction,
        edge_friction,
        sink_speed,
        step_height,
    }
}

pub(crate) fn restore_tuning(image: format::Tuning, world: &mut World) {
    let format::Tuning {
        stop_speed,
        spectator_speed,
        accelerate,
        water_accelerate,
        friction,
        water_friction,
        fly_friction,
        edge_friction,
        sink_speed,
        step_height,
    } = image;
    world.tuning = Tuning {
        stop_speed,
        spectator_speed,
        accelerate,
        water_accelerate,
        friction,
        water_friction,
        fly_friction,
        edge_friction,
        sink_speed,
        step_height,
        quirks: Default::default(),
    };
}

pub(crate) fn resources_image(
    models: &Models,
    [sounds, effects, held_weapons]: [&Names; 3],
    outbox: &Outbox,
) -> format::Resources {
    let numbered = models.names.iter().zip(1..);
    let styles = (0..=u16::MAX).filter_map(|style| outbox.lightstyle(style));
    format::Resources {
        models: numbered.map(|(name, number)| (Bytes::of(name), models.was_read(number))).collect(),
        sounds: sounds.iter().map(Bytes::of).collect(),
        effects: effects.iter().map(Bytes::of).collect(),
        held_weapons: held_weapons.iter().map(Bytes::of).collect(),
        lightstyles: (styles
            .map(|it| (it.style, Bytes::of(&it.pattern[..]), it.colour.map(Into::into))))
        .collect(),
    }
}

pub(crate) fn restore_resources(image: format::Resources, world: &mut World) -> Result<()> {
    world.models.list_map(&world.map);
    for (name, was_read) in image.models {
        let number = world.models.names.add(&name)?;
        if was_read {
            world.model_file(number.get().into());
        }
    }
    image.sounds.iter().try_for_each(|name| world.sounds.add(name).map(drop))?;
    image.effects.iter().try_for_each(|name| world.effects.add(name).map(drop))?;
    image.held_weapons.iter().try_for_each(|name| world.held_weapons.add(name).map(drop))?;
    for (style, pattern, colour) in image.lightstyles {
        world.outbox.set_lightstyle(style, &pattern, colour.map(Into::into));
    }
    Ok(())
}

/// The rest of `pending` holds something only during a call, or follows from who is connected.
pub(crate) fn messages_image(
    Signon { written, is_translated, entities, sounds }: &Signon,
    pending: &Pending,
) -> format::Messages {
    let message = |state| Bytes(Svc::spawn_static(state).to_bytes(Dialect::FTE));
    format::Messages {
        signon: Bytes::of(written),
        static_entities: entities.iter().map(message).collect(),
        static_sounds: sounds.iter().map(Bytes::of).collect(),
        form: match (pending.big_coords, is_translated) {
            (false, _) => format::Form::SmallCoords,
            (true, true) => format::Form::BigCoords,
            (true, false) => format::Form::Untranslated,
        },
        multicast: Bytes::of(&pending.multicast),
        models_told: pending.models_told,
    }
}

pub(crate) fn restore_messages(image: format::Messages, world: &mut World) -> Result<()> {
    let World { signon, messages, .. } = world;
    (messages.multicast, messages.models_told) = (image.multicast.0, image.models_told);
    messages.big_coords = image.form != format::Form::SmallCoords;
    (signon.written, signon.is_translated) =
        (image.signon.0, image.form == format::Form::BigCoords);
    for bytes in &image.static_entities {
        // Version 1 has `svc_spawnstatic`, with the level's coordinates.
        let own = Svc::decode_all(messages.dialect(), bytes).next();
        let short = own.filter(|it| matches!(it, Svc::SpawnStatic { .. }));
        let message = short.or_else(|| Svc::decode_all(Dialect::FTE, bytes).next());
        let state = message.and_then(|it| it.static_entity());
        signon.entities.push(state.ok_or(Problem::Damaged("static entities"))?);
    }
    for bytes in &image.static_sounds {
        signon.sounds.push(Encoded::new(messages.dialect(), bytes));
    }
    Ok(())
}

pub(crate) fn threads_image(Threads { waiting, spare: _ }: &Threads) -> Vec<format::Sleeper> {
    let images = waiting.iter().map(|&Sleeper { thread, wakes_at, entities }| format::Sleeper {
        thread: thread.to_bits(),
        wakes_at,
        entities: entities.map(|(entity, id)| (entity.number(), id)),
    });
    images.collect()
}

pub(crate) fn routes_image(routes: &Routes) -> Vec<format::Route> {
    let image = |Route { entity, goal, callback, nodes }: &Route| format::Route {
        entity: entity.number(),
        goal: goal.to_array(),
        callback: callback.to_bits(),
        nodes: Bytes::of(nodes),
    };
    routes.waiting().iter().map(image).collect()
}

pub(crate) fn restore_routes(
    waypoints: Option<Bytes>,
    images: Vec<format::Route>,
    world: &mut World,
) -> Result<()> {
    let waypoints = waypoints.map(|text| Waypoints::parse(text.0)).transpose();
    ensure(waypoints.is_ok(), "waypoints")?;
    world.routes.waypoints = waypoints.unwrap_or_default();
    for format::Route { entity: number, goal, callback, nodes } in images {
        let (entity, callback) = (entity(world, number)?, Function::from_bits(callback));
        world.routes.add(Route { entity, goal: goal.into(), callback, nodes: nodes.0 })?;
    }
    Ok(())
}

pub(crate) fn restore_threads(images: Vec<format::Sleeper>, world: &mut World) -> Result<()> {
    for format::Sleeper { thread, wakes_at, entities: [this, other] } in images {
        let entities = [(entity(world, this.0)?, this.1), (entity(world, other.0)?, other.1)];
        world.threads.waiting.push(Sleeper {
            thread: Thread::from_bits(thread),
            wakes_at,
            entities,
        });
    }
    Ok(())
}

pub(crate) fn stats_image(Stats { sources }: &Stats) -> Vec<format::Stat> {
    let images = sources.iter().map(|(&(number, _), &(kind, source))| {
        let (is_field, source) = match source {
            StatSource::Field(field) => (true, field.offset()),
            StatSource::Memory(pointer) => (false, pointer.to_bits()),
        };
        format::Stat { number, kind: kind.number(), is_field, source }
    });
    images.collect()
}

pub(crate) fn restore_stats(
    images: Vec<format::Stat>,
    machine: &Machine,
    world: &mut World,
) -> Result<()> {
    images.into_iter().try_for_each(|format::Stat { number, kind, is_field, source }| {
        let source = match is_field {
            true => StatSource::Field(machine.interpret(Variant::of(source))),
            false => StatSource::Memory(Pointer::from_bits(source)),
        };
        let defined = world.stats.define(machine, number.into(), kind as i32, source);
        defined.map_err(|_| Problem::Damaged("stats"))
    })
}

pub(crate) fn skeletons_image(
    Skeletons { slots, scratch: _ }: &Skeletons,
) -> Vec<Option<format::Skeleton>> {
    let image = |Skeleton { modelindex, is_absolute, bones, mapped }: &Skeleton| format::Skeleton {
        modelindex: *modelindex,
        is_absolute: *is_absolute,
        bones: bones.iter().map(Affine3::to_cols_array).collect(),
        mapped: mapped.map(Pointer::to_bits),
    };
    slots.iter().map(|slot| slot.as_ref().map(image)).collect()
}

pub(crate) fn restore_skeletons(images: Vec<Option<format::Skeleton>>, world: &mut World) {
    let skeleton = |format::Skeleton { modelindex, is_absolute, bones, mapped }| Skeleton {
        modelindex,
        is_absolute,
        bones: bones.iter().map(Affine3::from_cols_array).collect(),
        mapped: mapped.map(Pointer::from_bits),
    };
    world.skeletons.slots = images.into_iter().map(|image| image.map(skeleton)).collect();
}
