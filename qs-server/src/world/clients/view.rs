//! Keeps the roll of a view that waits under `fixangle`, while the engine leans the body.

use glam::Vec3;
use quakec_vm::{Entity, Machine};

use crate::world::{Svc, World};

/// A body whose roll the engine replaced while its `fixangle` was set.
#[derive(Clone)]
pub(crate) struct Lean {
    player: Entity,
    /// `angles` as the engine left it.
    left: Vec3,
    replaced_roll: f32,
}

impl World {
    /// Sets a player's `angles`, whose roll is the lean of its movement.
    pub(crate) fn lean_body(&mut self, machine: &mut Machine, player: Entity, angles: Vec3) {
        let replaced_roll = self.view_to_fix(player, machine.get(player, self.fields.angles)).z;
        self.leans.retain(|lean| lean.player != player);
        if machine.get(player, self.fields.fixangle) != 0.0 {
            self.leans.push(Lean { player, left: angles, replaced_roll });
        }
        machine.set(player, self.fields.angles, angles);
    }

    /// A player's `angles`, with the roll that the program gave them for `fixangle`.
    #[inline]
    pub(crate) fn view_to_fix(&self, player: Entity, angles: Vec3) -> Vec3 {
        let lean = self.leans.iter().find(|lean| lean.player == player && lean.left == angles);
        lean.map_or(angles, |lean| angles.with_z(lean.replaced_roll))
    }

    /// Turns a player's view, and its client's by as much from wherever that has come to point.
    pub(crate) fn turn_view(&mut self, machine: &mut Machine, player: Entity, view: Vec3) {
        let Some(client) = self.shared.clients.get_mut(player) else { return };
        let angles = view - std::mem::replace(&mut client.command.angles, view);
        machine.set(player, self.fields.v_angle, view);
        self.tell(player, Svc::SetAngleDelta { angles });
    }

    pub(crate) fn clear_fixangle(&mut self, machine: &mut Machine, player: Entity) {
        self.leans.retain(|lean| lean.player != player);
        machine.set(player, self.fields.fixangle, 0.0);
    }
}
