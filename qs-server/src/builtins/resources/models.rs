//! Questions about a model: its animations, events and tags.

use glam::{Affine3, Vec3};
use qs_assets::{AnimatedModel, Animation, Event, ModelFormat};
use quakec_vm::{Entity, Error, Function, Rest, Result, Str, library, to_int};

use crate::builtins::Builtins;
use crate::world::{Vm, World, bone_number};

/// How many events one call may go through, counting each time round a loop.
const MAX_EVENT_STEPS: usize = 1 << 16;

pub(super) fn register(table: &mut Builtins) {
    table.add(276, "frameforname", frameforname);
    table.add(277, "frameduration", frameduration);
    table.add(284, "frametoname", frametoname);
    table.add(0, "frameforaction", frameforaction);
    table.add(0, "modelframecount", modelframecount);
    table.add(0, "processmodelevents", processmodelevents);
    table.add(0, "getnextmodelevent", getnextmodelevent);
    table.add(0, "getmodeleventidx", getmodeleventidx);
    // FTE's dedicated server reads no skins, so every model has none.
    table.add(237, "skinforname", |_model: f32, _name: Str| -1.0_f32);
    table.add(285, "skintoname", |_model: f32, _skin: f32| Str::NULL);
    table.add(443, "setattachment", setattachment);
    table.add(451, "gettagindex", gettagindex);
    table.add(452, "gettaginfo", gettaginfo);
}

fn frame_number(index: Option<usize>) -> f32 {
    index.map_or(-1.0, |index| index as f32)
}

fn frameforname(
    vm: &mut Vm,
    world: &mut World,
    modelindex: f32,
    name: Str,
    more: Rest,
) -> Result<f32> {
    let Some(model) = world.animated_model(modelindex) else {
        // A map or a sprite has frame 0, by any name.
        return Ok(frame_number(world.has_model(modelindex).then_some(0)));
    };
    vm.spend(model.animations().len() / 8);
    Ok(frame_number(if more.indices().is_empty() {
        model.find_animation(vm.text(name))
    } else {
        model.find_animation(bstr::concat([vm.text(name).to_owned(), more.text(vm)?]))
    }))
}

fn frameduration(_: &mut Vm, world: &mut World, modelindex: f32, frame: f32) -> Option<f32> {
    world.animated_model(modelindex)?.animation(to_int(frame)).map(Animation::duration)
}

fn frametoname(vm: &mut Vm, world: &mut World, modelindex: f32, frame: f32) -> Result<Str> {
    let model = world.animated_model(modelindex);
    let animation = model.as_ref().and_then(|model| model.animation(to_int(frame)));
    animation.map_or(Ok(Str::NULL), |animation| vm.new_string(animation.name()))
}

fn frameforaction(vm: &mut Vm, world: &mut World, modelindex: f32, action: i32) -> f32 {
    let model = world.animated_model(modelindex);
    vm.spend(model.as_ref().map_or(0, |model| model.animations().len() / 8));
    frame_number(model.and_then(|model| model.choose_animation(action, library::random(vm))))
}

fn modelframecount(_: &mut Vm, world: &mut World, modelindex: f32) -> f32 {
    match world.animated_model(modelindex) {
        Some(model) => model.animations().len() as f32,
        // A map's textures have a usual and an alternate animation.
        None if world.brush_model(modelindex).is_some() => 2.0,
        None => 0.0,
    }
}

fn with_events(model: &AnimatedModel, frame: f32) -> Option<&Animation> {
    let animation = model.animations().get(usize::try_from(to_int(frame)).ok()?)?;
    Some(animation).filter(|animation| !animation.events().is_empty())
}

/// An animation's events and their times, from the start of the loop that `since` is in.
fn timeline(
    model: &AnimatedModel,
    frame: f32,
    since: f32,
) -> impl Iterator<Item = Result<(f32, &Event)>> {
    let animation = with_events(model, frame);
    let events = animation.map_or(&[][..], Animation::events);
    let period = match animation.filter(|animation| animation.loops()) {
        None => 0.0,
        Some(animation) if model.format() == ModelFormat::Studio => animation.duration(),
        // FTE multiplies where it should divide, so these events all but never come round again.
        Some(animation) => animation.rate() * animation.pose_count() as f32,
    };
    let repeats = period > 0.0 && period.is_finite();
    let first = if repeats { period * ((since / period) as u32) as f32 } else { 0.0 };
    std::iter::successors(Some(first), move |start| repeats.then_some(start + period))
        .flat_map(move |start| events.iter().map(move |event| (start + event.time, event)))
        .enumerate()
        .map(|(step, timed)| match step {
            ..MAX_EVENT_STEPS => Ok(timed),
            _ => Err(Error::limit("model events in one call", MAX_EVENT_STEPS)),
        })
}

/// Calls `callback` for each event from `since` to just before `until`, and moves `since` on.
fn processmodelevents(
    vm: &mut Vm,
    world: &mut World,
    modelindex: f32,
    frame: f32,
    since: f32,
    until: f32,
    callback: Function,
) -> Result<()> {
    if let Some(model) = world.animated_model(modelindex).filter(|_| since != until) {
        for timed in timeline(&model, frame, since) {
            vm.spend(1);
            let (time, event) = timed?;
            if time >= until {
                break;
            } else if time >= since {
                let text = vm.new_string(&event.text)?;
                vm.call(world, callback, (time, quakec_vm::Variant::of(event.code), text))?;
            }
        }
    }
    vm.set_argument(2, until);
    Ok(())
}

/// Moves `since` on to the first event after it, or to `until` if that comes sooner.
#[expect(clippy::too_many_arguments, reason = "QuakeC's own")]
fn getnextmodelevent(
    vm: &mut Vm,
    world: &mut World,
    modelindex: f32,
    frame: f32,
    since: f32,
    until: f32,
    _code: i32,
    _text: Str,
) -> Result<bool> {
    let model = world.animated_model(modelindex);
    let timeline = model.iter().flat_map(|model| timeline(model, frame, since));
    let next = timeline
        .inspect(|_| vm.spend(1))
        .find(|timed| timed.as_ref().map_or(true, |&(time, _)| time > since.min(until)));
    let next = next.transpose()?.filter(|&(time, _)| time <= until);
    vm.set_argument(2, next.map_or(until, |(time, _)| time));
    give_event(vm, next.map(|(_, event)| event))
}

#[expect(clippy::too_many_arguments, reason = "QuakeC's own")]
fn getmodeleventidx(
    vm: &mut Vm,
    world: &mut World,
    modelindex: f32,
    frame: f32,
    index: i32,
    _time: f32,
    _code: i32,
    _text: Str,
) -> Result<bool> {
    let model = world.animated_model(modelindex);
    let event = model.as_ref().and_then(|model| {
        let index = if model.format() == ModelFormat::Studio { index } else { index.max(0) };
        with_events(model, frame)?.events().get(usize::try_from(index).ok()?)
    });
    vm.set_argument(3, event.map_or(0.0, |event| event.time));
    give_event(vm, event)
}

/// Fills the last two `__out` parameters.
fn give_event(vm: &mut Vm, event: Option<&Event>) -> Result<bool> {
    let text = event.map_or(Ok(Str::NULL), |event| vm.new_string(&event.text))?;
    vm.set_argument(4, event.map_or(0, |event| event.code));
    vm.set_argument(5, text);
    Ok(event.is_some())
}

fn gettagindex(vm: &mut Vm, world: &mut World, entity: Entity, name: Str) -> f32 {
    if vm.text(name).is_empty() {
        return 0.0;
    }
    let model = world.animated_model(vm.get(entity, world.fields.modelindex));
    bone_number(model.and_then(|model| find_tag(vm, &model, name)))
}

pub(super) fn find_tag(vm: &Vm, model: &AnimatedModel, name: Str) -> Option<usize> {
    vm.spend(model.tags().len() / 8);
    model.find_tag(vm.text(name))
}

fn setattachment(vm: &mut Vm, world: &mut World, entity: Entity, parent: Entity, name: Str) {
    let tag = gettagindex(vm, world, parent, name);
    vm.set(entity, world.fields.tag_entity, parent);
    vm.set(entity, world.fields.tag_index, tag);
}

fn gettaginfo(vm: &mut Vm, world: &mut World, entity: Entity, tag: f32) -> Vec3 {
    let place = world.tag_in_world(vm, entity, tag);
    give_place(vm, world, place)
}

/// Leaves a place's directions in `v_forward`, `v_right` and `v_up`, and gives its position.
pub(in crate::builtins) fn give_place(vm: &mut Vm, world: &World, place: Affine3) -> Vec3 {
    vm.store(world.globals.v_forward, place.matrix3.x_axis);
    vm.store(world.globals.v_right, -place.matrix3.y_axis);
    vm.store(world.globals.v_up, place.matrix3.z_axis);
    place.translation
}
