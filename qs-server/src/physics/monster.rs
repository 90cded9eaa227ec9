//! How monsters get about: whole steps that are taken or refused, and the search for one.

use std::f64::consts::PI;

use glam::{Vec3, vec3};
use qs_collision::{Bounds, Contents, Sweep};
use quakec_vm::library::{angle_vectors, anglemod, normalize, vector_angles};
use quakec_vm::{Entity, Machine, Result, to_int};

use super::forces::{down, step_height};
use crate::console::ENGINE;
use crate::world::{Flags, Hit, MoveKind, Vm, World, cost};

/// The surface that a monster walks on, which `gravitydir` may tilt. Yaw runs from `x` to `y`.
#[derive(Clone, Copy)]
struct Ground {
    x: Vec3,
    y: Vec3,
    up: Vec3,
}

impl Ground {
    const LEVEL: Self = Self { x: Vec3::X, y: Vec3::Y, up: Vec3::Z };

    fn tilted(machine: &Machine, world: &World, monster: Entity) -> Option<Self> {
        let own = Some(machine.get(monster, world.fields.gravitydir)).filter(|&d| d != Vec3::ZERO);
        let up = normalize(-own?);
        let furthest_axis = Vec3::AXES[up.abs().min_position()];
        let x = normalize(furthest_axis - up * up.dot(furthest_axis));
        Some(Self { x, y: normalize(up.cross(x)), up })
    }

    fn of(machine: &Machine, world: &World, monster: Entity) -> Self {
        Self::tilted(machine, world, monster).unwrap_or(Self::LEVEL)
    }

    fn stride(self, yaw: f32, distance: f32) -> Vec3 {
        let radians = (f64::from(yaw) * PI * 2.0 / 360.0) as f32;
        let (sin, cos) = libm::sincos(radians.into());
        let [x, y] = [cos, sin].map(|part| (part * f64::from(distance)) as f32);
        self.x * x + self.y * y
    }
}

/// One monster, for the length of a builtin.
pub(crate) struct Monster<'a> {
    vm: &'a mut Vm,
    world: &'a mut World,
    entity: Entity,
    ground: Ground,
    /// Whether each trace sets the `trace_` globals.
    reports: bool,
}

/// How a step ended.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Refused,
    Taken,
    /// It had lost its footing, and has stepped into the air.
    Fell,
}

impl<'a> Monster<'a> {
    /// The entity in `self`, unless it is falling.
    pub(crate) fn this(vm: &'a mut Vm, world: &'a mut World) -> Option<Self> {
        let entity = vm.load(world.globals.this);
        let ground = Ground::of(vm, world, entity);
        let can_move =
            world.flags(vm, entity).intersects(Flags::ON_GROUND | Flags::FLY | Flags::SWIM);
        can_move.then_some(Self { vm, world, entity, ground, reports: false })
    }

    /// `walkmove`: one step in a direction, whichever way the monster faces.
    pub(crate) fn walk(mut self, yaw: f32, distance: f32, reports: bool) -> Result<bool> {
        self.reports = reports;
        let step = self.step(self.ground.stride(yaw, distance))?;
        if step != Step::Refused {
            self.world.link_and_touch(self.vm, self.entity)?;
        }
        if step == Step::Fell {
            self.world.set_flags(self.vm, self.entity, Flags::ON_GROUND, false);
        }
        Ok(step != Step::Refused)
    }

    /// `movetogoal`: one step onwards, or in a new direction.
    #[doc(alias = "SV_MoveToGoal")]
    pub(crate) fn chase(mut self, distance: f32) -> Result<()> {
        let (f, entity) = (&self.world.fields, self.entity);
        let goal = self.vm.get(entity, f.goalentity);
        let within_a_step = self.world.reach(self.vm, entity).grown(distance);
        if !self.vm.get(entity, f.enemy).is_world()
            && within_a_step.touches(self.world.reach(self.vm, goal))
        {
            return Ok(());
        }
        let onwards = self.vm.get(entity, f.ideal_yaw);
        if self.vm.random_bits() & 3 == 1 || !self.head(onwards, distance)? {
            self.find_way(goal, distance)?;
        }
        Ok(())
    }

    /// Tries the ways towards the goal, then the old way, then any, and last of all the way back.
    fn find_way(&mut self, goal: Entity, distance: f32) -> Result<()> {
        const NEAR: f32 = 10.0;
        let ideal_yaw = self.world.fields.ideal_yaw;
        let old = to_int(self.vm.get(self.entity, ideal_yaw) / 45.0).wrapping_mul(45);
        let old = anglemod(old as f32);
        let back = anglemod(old - 180.0);
        let towards = self.vm.get(goal, self.world.fields.origin) - self.origin();
        let (x, y) = (towards.dot(self.ground.x), towards.dot(self.ground.y));
        let along_x = (x.abs() > NEAR).then_some(if x > 0.0 { 0.0 } else { 180.0 });
        let along_y = (y.abs() > NEAR).then_some(if y > 0.0 { 90.0 } else { 270.0 });
        let diagonal = along_x.and(along_y).map(|_| match (x > 0.0, y > 0.0) {
            (true, true) => 45.0,
            (true, false) => 315.0,
            (false, true) => 135.0,
            (false, false) => 215.0, // Not 225: id's slip, which every monster has kept.
        });
        if self.head_any(diagonal, back, distance)? {
            return Ok(());
        }
        let y_first = self.vm.random_bits() & 1 == 1 || y.abs() > x.abs();
        let straight = if y_first { [along_y, along_x] } else { [along_x, along_y] };
        if self.head_any(straight.into_iter().flatten(), back, distance)?
            || self.head(old, distance)?
        {
            return Ok(());
        }
        let rising = self.vm.random_bits() & 1 == 1;
        let compass =
            (0..8u8).map(|point| f32::from(if rising { point } else { 7 - point }) * 45.0);
        if self.head_any(compass, back, distance)? || self.head(back, distance)? {
            return Ok(());
        }

        self.vm.set(self.entity, ideal_yaw, old);
        // The floor may have been pulled from under it.
        if !has_footing(self.vm, self.world, self.entity, self.ground.up) {
            self.world.set_flags(self.vm, self.entity, Flags::PARTIAL_GROUND, true);
        }
        Ok(())
    }

    fn head_any(
        &mut self,
        yaws: impl IntoIterator<Item = f32>,
        except: f32,
        distance: f32,
    ) -> Result<bool> {
        for yaw in yaws {
            if yaw != except && self.head(yaw, distance)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Turns towards `yaw`, and steps that way if it then nearly faces it. False if that way is barred.
    fn head(&mut self, yaw: f32, distance: f32) -> Result<bool> {
        self.vm.set(self.entity, self.world.fields.ideal_yaw, yaw);
        let left_to_turn = anglemod(change_yaw(self.vm, self.world, self.entity));
        let before = self.origin();
        let step = self.step(self.ground.stride(yaw, distance))?;
        if step == Step::Fell {
            self.world.set_flags(self.vm, self.entity, Flags::ON_GROUND, false);
        }
        if left_to_turn > 45.0 && left_to_turn < 315.0 {
            self.put(before);
        }
        self.world.link_and_touch(self.vm, self.entity)?;
        Ok(step != Step::Refused)
    }

    /// Moves by `stride`, and up or down a stair if need be. It is not linked.
    #[doc(alias = "SV_movestep")]
    fn step(&mut self, stride: Vec3) -> Result<Step> {
        let flags = self.world.flags(self.vm, self.entity);
        if flags.intersects(Flags::FLY | Flags::SWIM) {
            return self.glide(stride, flags.contains(Flags::SWIM));
        }
        let (before, stair) = (self.origin(), self.ground.up * step_height(self.world));
        let above = before + stride + stair;
        let below = above - stair * 2.0;
        let mut hit = self.trace(above, below)?;
        if hit.start_solid && !hit.all_solid {
            hit = self.trace(above - stair, below)?;
        }
        let is_slipping = flags.contains(Flags::PARTIAL_GROUND);
        if hit.start_solid || hit.all_solid || hit.fraction == 1.0 && !is_slipping {
            return Ok(Step::Refused);
        } else if hit.fraction == 1.0 {
            self.put(before + stride);
            return Ok(Step::Fell);
        }
        self.put(hit.end);
        if has_footing(self.vm, self.world, self.entity, self.ground.up) {
            if is_slipping {
                self.world.set_flags(self.vm, self.entity, Flags::PARTIAL_GROUND, false);
            }
            let ground = hit.entity.unwrap_or(Entity::WORLD);
            self.vm.set(self.entity, self.world.fields.groundentity, ground);
        } else if !is_slipping {
            self.put(before);
            return Ok(Step::Refused);
        }
        Ok(Step::Taken)
    }

    /// A flyer or swimmer makes for a height just above its enemy's, or failing that, stays level.
    fn glide(&mut self, stride: Vec3, swims: bool) -> Result<Step> {
        let (before, up) = (self.origin(), self.ground.up);
        let enemy = self.vm.get(self.entity, self.world.fields.enemy);
        let hunting = (!enemy.is_world()).then(|| {
            match (before - self.vm.get(enemy, self.world.fields.origin)).dot(up) {
                height if height > 40.0 => before + stride - up * 8.0,
                height if height < 30.0 => before + stride + up * 8.0,
                _ => before + stride,
            }
        });
        for end in hunting.into_iter().chain([before + stride]) {
            let hit = self.trace(before, end)?;
            if hit.fraction == 1.0
                && (!swims || self.world.map_contents(hit.end).intersects(Contents::FLUID))
            {
                self.put(hit.end);
                return Ok(Step::Taken);
            }
        }
        Ok(Step::Refused)
    }

    fn trace(&mut self, start: Vec3, end: Vec3) -> Result<Hit> {
        let hit = self.world.trace_entity(self.vm, self.entity, [start, end], MoveKind::NORMAL);
        if self.reports {
            self.world.report(self.vm, &hit)?;
        }
        Ok(hit)
    }

    fn origin(&self) -> Vec3 {
        self.vm.get(self.entity, self.world.fields.origin)
    }

    fn put(&mut self, origin: Vec3) {
        self.vm.set(self.entity, self.world.fields.origin, origin);
    }
}

/// `checkbottom`: whether no corner of an entity hangs over a drop of more than a stair.
#[doc(alias = "SV_CheckBottom")]
pub(crate) fn has_footing(machine: &Machine, world: &mut World, entity: Entity, up: Vec3) -> bool {
    machine.spend(cost::TRACE);
    let slope = up.abs();
    let [a, b, vertical] = match () {
        () if slope.z > slope.x && slope.z > slope.y => [0, 1, 2],
        () if slope.y > slope.x => [0, 2, 1],
        () => [1, 2, 0],
    };
    let body = footprint(machine, world, entity);
    let (sign, sole) = if up[vertical] > 0.0 { (1.0, body.mins) } else { (-1.0, body.maxs) };
    let at = |along_a: f32, along_b: f32, height: f32| {
        let mut point = Vec3::splat(height);
        (point[a], point[b]) = (along_a, along_b);
        point
    };
    let (low, high, sole) = (body.mins, body.maxs, sole[vertical]);
    let corners = [(low[a], low[b]), (low[a], high[b]), (high[a], low[b]), (high[a], high[b])];

    let beneath = if sign > 0.0 { sole - 1.0 } else { sole };
    if corners.iter().all(|&(x, y)| world.map_contents(at(x, y, beneath)).contains(Contents::SOLID))
    {
        return true;
    }
    let stair = step_height(world) * sign;
    let deepest = sole - 2.0 * stair;
    let mut sound = |(x, y)| {
        let (path, kind) =
            ([at(x, y, sole), at(x, y, deepest)], MoveKind::NO_MONSTERS | MoveKind::IGNORE_HULL);
        Some(world.trace_box(machine, entity, path, Bounds::POINT, kind))
            .filter(|hit| hit.fraction != 1.0)
    };
    let Some(middle) = sound(((low[a] + high[a]) * 0.5, (low[b] + high[b]) * 0.5)) else {
        return false;
    };
    let furthest = (middle.end.z - sole - stair) / (deepest - sole);
    corners.into_iter().all(|corner| sound(corner).is_some_and(|hit| hit.fraction <= furthest))
}

/// Where an entity's box is to the map, which may know it only by the nearest of its hulls.
fn footprint(machine: &Machine, world: &World, entity: Entity) -> Bounds {
    let (origin, size) = (machine.get(entity, world.fields.origin), world.size(machine, entity));
    let own = usize::try_from(to_int(machine.get(entity, world.fields.hull))).ok();
    let body = Sweep::of_box(origin, origin, size).with_hull(own.and_then(|n| n.checked_sub(1)));
    let placed = size.moved(origin);
    match world.map.world().hull_size_for(&body) {
        Some(hull) => Bounds::new(placed.mins, placed.mins - hull.mins + hull.maxs),
        None => placed,
    }
}

/// Lowers an entity on to what is beneath it. False if that is too far, or if it is stuck.
pub(crate) fn drop_to_floor(machine: &mut Machine, world: &mut World, entity: Entity) -> bool {
    let depth = match world.var(ENGINE.pr_droptofloorunits).value() {
        256.0 if world.compat.darkplaces_physics && world.map.format().is_like_quake3() => {
            Some(4096.0)
        }
        units => Some(units).filter(|&units| units > 0.0),
    };
    if world.has_fix(crate::console::DARKPLACES.sv_gameplayfix_droptofloorstartsolid_nudgetocorrect)
    {
        super::nudge_out_of_solid(machine, world, entity);
    }
    let (start, down) = (machine.get(entity, world.fields.origin), down(machine, world, entity));
    let path = [start, start + down * depth.unwrap_or(256.0)];
    let mut hit = world.trace_entity(machine, entity, path, MoveKind::NORMAL);
    if hit.all_solid {
        if down.z != -1.0 || !world.var(ENGINE.sv_gameplayfix_droptofloorstartsolid).is_on() {
            return false;
        }
        let size = world.size(machine, entity);
        let sole = ((size.mins + size.maxs) * 0.5).with_z(size.mins.z);
        let path = path.map(|point| point + sole);
        hit = world.trace_box(machine, entity, path, Bounds::POINT, MoveKind::NORMAL);
        hit.trace.end -= sole;
    }
    if hit.fraction == 1.0 {
        return false;
    }
    machine.set(entity, world.fields.origin, hit.end);
    world.link(machine, entity);
    world.land(machine, entity, hit.entity.unwrap_or(Entity::WORLD));
    true
}

/// An angle after turning the short way towards `ideal`, by `speed` at most.
pub(crate) fn turned(angle: f32, ideal: f32, speed: f32) -> f32 {
    let current = anglemod(angle);
    if current == ideal {
        return angle;
    }
    let turn = match ideal - current {
        turn if turn >= 180.0 => turn - 360.0,
        turn if turn <= -180.0 => turn + 360.0,
        turn => turn,
    };
    anglemod(current + if turn > 0.0 { turn.min(speed) } else { turn.max(-speed) })
}

/// Turns an entity towards its `ideal_yaw`, and gives what is left to turn.
pub(crate) fn change_yaw(machine: &mut Machine, world: &World, entity: Entity) -> f32 {
    let f = &world.fields;
    let (ideal, speed) = (machine.get(entity, f.ideal_yaw), machine.get(entity, f.yaw_speed));
    let angles = machine.get(entity, f.angles);
    let Some(ground) = Ground::tilted(machine, world, entity) else {
        let yaw = turned(angles.y, ideal, speed);
        machine.set(entity, f.angles, angles.with_y(yaw));
        return ideal - yaw;
    };
    let (forward, _, up) = quakec_vm::library::angle_vectors(world.mesh_angles(angles));
    let on_ground = |v: Vec3| vec3(v.dot(ground.x), v.dot(ground.y), v.dot(ground.up));
    let yaw = turned(vector_angles(on_ground(forward), Some(on_ground(up))).y, ideal, speed);
    let (heading, ..) = angle_vectors(vec3(0.0, yaw, 0.0));
    let forward = ground.x * heading.x + ground.y * heading.y;
    machine.set(entity, f.angles, vector_angles(forward, Some(ground.up)).map(anglemod));
    ideal - yaw
}
