//! The routes that a program asks for. Each is found at once, and handed over in the next frame.

mod waypoints;

use bstr::ByteSlice;
use glam::Vec3;
use qs_collision::{Contents, Placement, Sweep};
use quakec_vm::{Entity, Error, Function, Result};

use waypoints::Waypoints;

use crate::saved_form::{self as format, Damaged};
use crate::stored::Bytes;
use crate::world::{Entities, Vm, World, cost};

/// Marks the node that is the goal.
const DESTINATION: i32 = i32::MIN;
/// The radius of the two ends of a route that was found.
const END_RADIUS: f32 = 32.0;
/// A position, link flags and a radius.
const NODE_BYTES: usize = 20;
const MAX_WAITING_BYTES: usize = 16 << 20;

#[derive(Clone)]
struct Route {
    entity: Entity,
    goal: Vec3,
    callback: Function,
    /// As the program reads them: from the goal back to the start.
    nodes: Vec<u8>,
}

#[derive(Clone, Default)]
pub(crate) struct Routes {
    /// Read for the first route, and again after `route_reload`.
    waypoints: Option<Waypoints>,
    waiting: Vec<Route>,
    waiting_bytes: usize,
}

impl Routes {
    /// The next route reads the waypoints again.
    pub(crate) fn reload(&mut self) {
        self.waypoints = None;
    }

    /// The text of the waypoint file, if it has been read, and the routes that wait.
    pub(crate) fn image(&self) -> (Option<Bytes>, Vec<format::Route>) {
        let Self { waypoints, waiting, waiting_bytes: _ } = self;
        let image = |Route { entity, goal, callback, nodes }: &_| format::Route {
            entity: entity.number(),
            goal: goal.to_array(),
            callback: callback.to_bits(),
            nodes: Bytes::of(nodes),
        };
        (waypoints.as_ref().map(|it| Bytes::of(&it.text)), waiting.iter().map(image).collect())
    }

    pub(crate) fn restore(
        (waypoints, images): (Option<Bytes>, Vec<format::Route>),
        entities: &Entities,
    ) -> Result<Self, Damaged> {
        let waypoints = waypoints.map(|text| Waypoints::parse(text.0)).transpose();
        let waypoints = waypoints.map_err(|_| Damaged("waypoints"))?;
        let mut routes = Self { waypoints, ..Self::default() };
        for format::Route { entity, goal, callback, nodes } in images {
            let (entity, callback) = (entities.saved(entity)?, Function::from_bits(callback));
            let route = Route { entity, goal: goal.into(), callback, nodes: nodes.0 };
            routes.add(route).map_err(|_| Damaged("routes"))?;
        }
        Ok(routes)
    }

    fn add(&mut self, route: Route) -> Result<()> {
        self.waiting_bytes += route.nodes.len();
        if self.waiting_bytes > MAX_WAITING_BYTES {
            return Err(Error::limit("bytes in a frame's routes", MAX_WAITING_BYTES));
        }
        self.waiting.push(route);
        Ok(())
    }
}

fn node(origin: Vec3, flags: i32, radius: f32) -> impl Iterator<Item = u8> {
    let [x, y, z] = origin.to_array().map(f32::to_bits);
    [x, y, z, flags as u32, radius.to_bits()].into_iter().flat_map(u32::to_le_bytes)
}

impl World {
    /// Finds a way for `entity`. With none, the route has only the two ends.
    pub(crate) fn find_route(
        &mut self,
        vm: &mut Vm,
        entity: Entity,
        goal: Vec3,
        denied: i32,
        callback: Function,
    ) -> Result<()> {
        let waypoints = self.routes.waypoints.take().unwrap_or_else(|| self.read_waypoints());
        let waypoints = &*self.routes.waypoints.insert(waypoints);
        let start = vm.get(entity, self.fields.origin);
        let ends = [start, goal].map(|point| {
            waypoints.nearest(point, |waypoint| {
                vm.spend(cost::TRACE);
                let line = Sweep::line(point, waypoint).with_mask(Contents::STOPS_WORLD);
                self.map.world().trace(&line, &Placement::default()).fraction >= 1.0
            })
        });
        let (path, steps) = match ends {
            [Some(first), Some(last)] => waypoints.path([first, last], goal, denied)?,
            _ => Default::default(),
        };
        vm.spend(cost::CHORE + steps + cost::LOOKUP * waypoints.len());

        let radius = if path.is_empty() { 0.0 } else { END_RADIUS };
        let between = path.iter().flat_map(|(at, flags)| node(at.origin, *flags, at.radius));
        let nodes = node(goal, DESTINATION, radius).chain(between).chain(node(start, 0, radius));
        let route = Route { entity, goal, callback, nodes: nodes.collect() };
        if callback.is_null() { Ok(()) } else { self.routes.add(route) }
    }

    /// Calls back with each route that waits, in a block that the program is to free.
    #[inline]
    pub(crate) fn hand_over_routes(&mut self, vm: &mut Vm) -> Result<()> {
        if self.course.is_loading() {
            return Ok(());
        }
        self.routes.waiting_bytes = 0;
        for Route { entity, goal, callback, nodes } in std::mem::take(&mut self.routes.waiting) {
            let block = vm.allocate(nodes.len())?;
            vm.write_bytes(block, 0, &nodes)?;
            // As in FTE, the int's bits go even to a parameter that is declared a float.
            let count = quakec_vm::Variant::of((nodes.len() / NODE_BYTES) as i32);
            vm.call(self, callback, (entity, goal, count, block))?;
        }
        Ok(())
    }

    /// Reads `data/MAP.way`, or else `maps/MAP.bsp.way`.
    fn read_waypoints(&mut self) -> Waypoints {
        let (map, shared) = (self.map.file(), &mut *self.shared);
        let name = map.strip_prefix(b"maps/").unwrap_or(map);
        let name = name.rsplit_once_str(".").map_or(name, |(stem, _)| stem);
        let files = [[b"data/", name, b".way"].concat(), [map.as_bytes(), b".way"].concat()];
        let Some(file) = files.iter().find(|file| shared.files.contains(file)) else {
            return Waypoints::default();
        };
        let text = shared.files.contents(file).map_err(|error| error.to_string());
        let text = text.map(|file| file.unwrap_or_default().bytes.to_vec());
        text.and_then(Waypoints::parse).unwrap_or_else(|problem| {
            shared.log.warn(format_args!("cannot route by {}: {problem}", file.as_bstr()));
            Waypoints::default()
        })
    }
}
