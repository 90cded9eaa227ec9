//! Building a scene: entities, lights and polygons.

use glam::Vec3;
use qs_network::protocol::short_to_angle;
use qs_server::{Builtins, World};
use quakec_vm::{Entity, Function, Rest, Result, Str, to_int};

use super::check_numbers;
use crate::host::{Host, Vm, get, host, set, store};
use crate::screen::{SceneEntity, Screen, View, note};

/// The bit of `addentities` for the server's ordinary entities.
const MASK_ENGINE: i32 = 1;
const MAX_LIGHTS: u16 = 4096;

pub(super) fn register(table: &mut Builtins) {
    table.add(300, "clearscene", |_: &mut Vm, world: &mut World| {
        let Host { level, view_angles, .. } = host(world);
        level.view = View { origin: level.eye, angles: *view_angles };
        _ = (level.scene.clear(), level.lights.clear(), level.properties.clear());
    });
    table.add(301, "addentities", addentities).add(302, "addentity", addentity);
    table.add(0, "addentity_lighting", |vm: &mut Vm, world: &mut World, entity, _light: Rest| {
        addentity(vm, world, entity);
    });
    table.add(0, "removeentity", |vm: &mut Vm, world: &mut World, entity: Entity| {
        let scene = &mut host(world).level.scene;
        vm.spend(scene.len());
        scene.retain(|it| it.entity != Some(entity));
    });
    table.add(304, "renderscene", |vm: &mut Vm, world: &mut World| {
        let Host { level, drawing, .. } = host(world);
        vm.spend(level.scene.len() + level.lights.len());
        drawing.view.get_or_insert(level.view);
        drawing.scene.extend(level.scene.iter().take(Screen::MAX - drawing.scene.len()).cloned());
        drawing.lights.extend(level.lights.iter().take(Screen::MAX - drawing.lights.len()));
    });

    table.add(305, "dynamiclight_add", |vm: &mut Vm, world: &mut World, origin: Vec3, _: Rest| {
        check_numbers(vm, "dynamiclight_add", &[origin]);
        let level = &mut host(world).level;
        note(&mut level.lights, || origin);
        f32::from(level.static_lights) + level.lights.len() as f32 - 1.0
    });
    table.add(0, "dynamiclight_spawnstatic", |_: &mut Vm, world: &mut World, _: Rest| {
        let count = &mut host(world).level.static_lights;
        *count = MAX_LIGHTS.min(*count + 1);
        f32::from(*count - 1)
    });
    table.add(372, "dynamiclight_get", |_: &mut Vm, world: &mut World, light: f32, field: f32| {
        host(world).level.light_fields.get(&(light as u16, field as u8)).copied()
    });
    table.add(
        373,
        "dynamiclight_set",
        |_: &mut Vm, world: &mut World, light: f32, field: f32, to| {
            if light < f32::from(2 * MAX_LIGHTS) && field < 32.0 {
                host(world).level.light_fields.insert((light as u16, field as u8), to);
            }
        },
    );

    table.add(306, "R_BeginPolygon", |_: &mut Vm, world: &mut World, _texture: Str, _: Rest| {
        host(world).level.polygon = Some((Vec3::ZERO, 0));
    });
    table.add(307, "R_PolygonVertex", |vm: &mut Vm, world: &mut World, place: Vec3, _: Rest| {
        check_numbers(vm, "R_PolygonVertex", &[place]);
        match &mut host(world).level.polygon {
            Some((sum, count)) => (*sum, *count) = (*sum + place, count.saturating_add(1)),
            None => vm.warn("R_PolygonVertex has no R_BeginPolygon before it"),
        }
    });
    table.add(308, "R_EndPolygon", end_polygon).add(0, "R_EndPolygonRibbon", end_polygon);
    table.add(0, "addtrisoup_simple", |_: &mut Vm, world: &mut World, _: Rest| {
        note(&mut host(world).drawing.polygons, || Vec3::ZERO);
    });
    table.add(
        375,
        "adddecal",
        |vm: &mut Vm, world: &mut World, _shader: Str, at: Vec3, _: Rest| {
            check_numbers(vm, "adddecal", &[at]);
            note(&mut host(world).drawing.polygons, || at);
        },
    );

    table.add(238, "shaderforname", |vm: &mut Vm, world: &mut World, name: Str, _text: Rest| {
        host(world).level.shaders.add(vm.text(name), "shaders").map(|it| it as f32)
    });
    table.add(0, "remapshader", |_old: Str, _new: Str, _: Rest| ());
    table.add(377, "loadcustomskin", |_: &mut Vm, world: &mut World, _: Rest| {
        let count = &mut host(world).level.skins;
        *count = count.saturating_add(1);
        *count as f32
    });
    table.add(376, "setcustomskin", |_entity: Entity, _skin: Rest| ());
    table.add(378, "applycustomskin", |vm: &mut Vm, world: &mut World, _: Entity, skin: f32| {
        check_skin(vm, world, skin);
    });
    table.add(379, "releasecustomskin", check_skin);
}

fn check_skin(vm: &mut Vm, world: &mut World, skin: f32) {
    if !(0.0..=host(world).level.skins as f32).contains(&skin) {
        vm.warn(format_args!("there is no skin {skin}"));
    }
}

/// FTE lets the next polygon follow with no `R_BeginPolygon`.
fn end_polygon(vm: &mut Vm, world: &mut World, _: Rest) {
    let Host { level, drawing, .. } = host(world);
    match level.polygon.as_mut().map(std::mem::take) {
        Some((_, 0)) => {}
        Some((sum, count)) => note(&mut drawing.polygons, || sum / count as f32),
        None => vm.warn("R_EndPolygon has no R_BeginPolygon before it"),
    }
}

fn addentity(vm: &mut Vm, world: &mut World, entity: Entity) {
    if !world.is_live(entity) {
        return vm.warn("addentity on a free entity");
    }
    vm.spend(8);
    let fields = host(world).level.fields;
    let [origin, angles] = [fields.origin, fields.angles].map(|it| get(vm, entity, it));
    let model = world.model_name(get(vm, entity, fields.modelindex)).unwrap_or_default().to_owned();
    if !model.is_empty() {
        check_numbers(vm, "addentity", &[origin, angles]);
    }
    let (entnum, frame) = (get(vm, entity, fields.entnum) as u32, get(vm, entity, fields.frame));
    let added = SceneEntity { entnum, entity: Some(entity), model, origin, angles, frame };
    note(&mut host(world).level.scene, || added);
}

/// In DarkPlaces this is where entities think, and `predraw` runs whatever their masks.
fn addentities(vm: &mut Vm, world: &mut World, mask: f32) -> Result<()> {
    let (mask, own) = (to_int(mask), host(world));
    let (fields, globals, time) = (own.level.fields, own.level.globals, own.time);
    let is_darkplaces = own.level.is_darkplaces;
    if mask & MASK_ENGINE != 0 {
        vm.spend(own.state.entities.len() + own.state.static_entities.len());
        add_ordinary(own);
    }
    let this = globals.this.map(|it| vm.load(it)).unwrap_or_default();
    let call = |vm: &mut Vm, world: &mut World, entity, function: Function| {
        store(vm, globals.this, entity);
        if function.is_null() { Ok(false) } else { vm.call(world, function, ()).map(|()| true) }
    };
    let is_wanted = |vm: &Vm, entity| to_int(get(vm, entity, fields.drawmask)) & mask != 0;
    vm.spend(vm.entity_count() as usize / 4);
    for entity in (1..vm.entity_count()).map(Entity::new) {
        if !world.is_live(entity) || !is_darkplaces && !is_wanted(vm, entity) {
            continue;
        }
        let due = get(vm, entity, fields.nextthink);
        if is_darkplaces && due != 0.0 && due <= time && !get(vm, entity, fields.think).is_null() {
            set(vm, entity, fields.nextthink, 0.0);
            call(vm, world, entity, get(vm, entity, fields.think))?;
        }
        let has_run =
            world.is_live(entity) && call(vm, world, entity, get(vm, entity, fields.predraw))?;
        let is_added = match is_darkplaces {
            true => is_wanted(vm, entity),
            false => !has_run || vm.returned::<f32>() == 0.0,
        };
        if is_added && world.is_live(entity) {
            addentity(vm, world, entity);
        }
    }
    store(vm, globals.this, this);
    Ok(())
}

fn add_ordinary(Host { state, level, .. }: &mut Host) {
    let numbered = state.entities.iter().map(|(&id, it)| (u32::from(id), it));
    let all = numbered.chain(state.static_entities.iter().map(|it| (0, it)));
    for (entnum, it) in all.filter(|(entnum, _)| !level.taken.contains(entnum)) {
        let Some(model) = state.models.get(&it.model) else { continue };
        note(&mut level.scene, || SceneEntity {
            entnum,
            entity: None,
            model: crate::screen::cut(model).into(),
            origin: it.origin,
            angles: it.angles.map(short_to_angle).into(),
            frame: it.frame.into(),
        });
    }
}
