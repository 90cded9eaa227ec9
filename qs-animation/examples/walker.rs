//! A soldier walks, breaks into a run and stops. Prints what a client is sent and what it shows.

use qs_animation::{Animated, Animation, EntityId, Pose};

const PLAYER: EntityId = EntityId::new(1);
const SOLDIER: EntityId = EntityId::new(2);
const FRAME: f32 = 0.125;

struct Soldier(Pose);

impl Animated for Soldier {
    fn poses(&self, mut visit: impl FnMut(EntityId, Pose)) {
        visit(SOLDIER, self.0);
    }
}

fn main() {
    let mut soldier = Soldier(Pose::new(0.0, 0.0));
    let mut animation = Animation::new();
    let mut client = None;
    let mut now = 1.0;
    for (sequence, speed) in [(0.0, 1.0), (1.0, 2.0), (1.0, 0.0)] {
        if soldier.0.sequence != sequence {
            soldier.0 = Pose::new(sequence, 0.0);
        }
        for _ in 0..5 {
            now += f64::from(FRAME);
            soldier.0.time += speed * FRAME;
            animation.sample(&soldier, now);
            for (_, state) in animation.take(PLAYER, [SOLDIER]) {
                println!("{now:.3} sent  {state:?}");
                client = Some(*state);
            }
            if let Some(state) = client {
                println!("{now:.3} shows sequence {} at {:.3}", state.sequence, state.time_at(now));
            }
        }
    }
}
