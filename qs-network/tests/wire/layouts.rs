//! Where each value stands in the messages that the test client only skips.

use qs_network::wire::{Looks, RenderFlags};

use crate::client::address;
use crate::scene::Scene;

#[test]
fn the_rarer_looks_go_in_the_order_that_a_client_reads() {
    let mut looks = Looks::default();
    (looks.motion.movetype, looks.motion.on_ground) = (3, true);
    looks.flags = RenderFlags::STEP | RenderFlags::TWO_COLOURS;
    (looks.tag_entity, looks.tag_index) = (1, 2);
    (looks.light_colour, looks.light_radius) = ([3, 4, 5], 6);
    (looks.light_style, looks.light_flags) = (7, 8);
    (looks.trail_effect, looks.emit_effect) = (9, 10);
    (looks.glow_size, looks.glow_colour, looks.glowmod) = (11, 12, [13, 14, 15]);
    let parts: [&[u8]; 8] = [
        &[21, 0xc6, 0xc1, 0xf0, 0x02],
        &[0; 12],
        &[8, 128 + 3],
        &[33],
        &[1, 0, 2],
        &[3, 0, 4, 0, 5, 0, 6, 0, 7, 8],
        &[9, 0x80, 10, 0],
        &[11, 12, 13, 14, 15],
    ];
    assert_eq!(looks.static_message(), parts.concat());
}

#[test]
fn the_movement_variables_go_in_quakeworlds_order() {
    let mut scene = Scene::new(1, 1);
    let it = &mut scene.signon.movement;
    (it.gravity, it.stop_speed, it.max_speed, it.spectator_max_speed) = (1.0, 2.0, 3.0, 4.0);
    (it.accelerate, it.air_accelerate, it.water_accelerate) = (5.0, 6.0, 7.0);
    (it.friction, it.water_friction) = (8.0, 9.0);
    scene.run(2);
    let packet = scene.clients[0].packet(&[]);
    scene.inject(address(1), &packet);
    scene.endpoint.flush(scene.now);
    let expected: Vec<_> = (1..=9_u8).flat_map(|it| f32::from(it).to_le_bytes()).collect();
    assert!(scene.endpoint.poll_transmit().unwrap().1.windows(36).any(|it| it == expected));
}
