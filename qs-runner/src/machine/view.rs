//! What the server has done to a player's view since its last packet.

use glam::Vec3;

use crate::value::SetAngle;

#[derive(Clone, Debug, Default)]
pub(super) struct View {
    /// The angles of the last command, or before any those that `begin` set.
    angles: Vec3,
    /// The last turn since then. Each counts from those angles, so a later one replaces it.
    turned: f32,
    unsent: Option<SetAngle>,
}

impl View {
    pub(super) fn follow_client(&mut self, angles: Vec3) {
        (self.angles, self.turned) = (angles, 0.0);
    }

    pub(super) fn set(&mut self, angles: Vec3) -> SetAngle {
        self.turned = shorter_way(angles.y - self.angles.y);
        *self.unsent.insert(SetAngle::To(angles))
    }

    /// Gives the turn from the last command's view to `yaw`.
    pub(super) fn turn_to(&mut self, yaw: f32) -> SetAngle {
        let turn = shorter_way(yaw - self.angles.y);
        let more = turn - std::mem::replace(&mut self.turned, turn);
        self.unsent = Some(match self.unsent {
            None => SetAngle::Turn(shorter_way(more)),
            Some(SetAngle::Turn(earlier)) => SetAngle::Turn(shorter_way(earlier + more)),
            Some(SetAngle::To(angles)) => SetAngle::To(angles.with_y(yaw)),
        });
        SetAngle::Turn(turn)
    }

    pub(super) fn take(&mut self) -> Option<SetAngle> {
        self.unsent.take()
    }
}

/// The same turn, of at most half a circle.
fn shorter_way(degrees: f32) -> f32 {
    let turn = degrees % 360.0;
    if turn.abs() > 180.0 { turn - 360.0_f32.copysign(turn) } else { turn }
}

#[test]
fn turns_between_two_packets_add_up_across_commands_but_not_within_one() {
    let mut view = View::default();
    view.follow_client(Vec3::Y * 90.0);
    assert_eq!([100.0, 120.0].map(|yaw| view.turn_to(yaw)), [10.0, 30.0].map(SetAngle::Turn));
    view.follow_client(Vec3::Y * 95.0);
    view.turn_to(100.0);
    assert_eq!([view.take(), view.take()], [Some(SetAngle::Turn(35.0)), None]);
    view.set(Vec3::new(1.0, 2.0, 3.0));
    view.turn_to(50.0);
    assert_eq!(view.take(), Some(SetAngle::To(Vec3::new(1.0, 50.0, 3.0))));
}
