//! Bytes as FTE has them, which a round trip alone could not tell from any others.

use glam::vec3;
use qs_network::EntityId;
use qs_network::protocol::{
    Clc, Dialect, EntityDelta, EntityState, EntityUpdate, Fields, List, MoveVars, Reader,
    RenderFlags, ServerData, Svc,
};

#[test]
fn the_rarer_fields_of_an_entity_go_in_the_order_that_a_client_reads() {
    let mut it = EntityState::default();
    (it.pred_info.movetype, it.pred_info.on_ground) = (3, true);
    it.flags = RenderFlags::STEP | RenderFlags::TWO_COLOURS;
    (it.tag_entity, it.tag_index) = (1, 2);
    (it.light_colour, it.light_radius) = ([3, 4, 5], 6);
    (it.light_style, it.light_flags) = (7, 8);
    (it.trail_effect, it.emit_effect) = (9, 10);
    (it.glow_size, it.glow_colour, it.glowmod) = (11, 12, [13, 14, 15]);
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
    assert_eq!(Svc::spawn_static(&it).to_bytes(Dialect::FTE), parts.concat());
}

#[test]
fn server_data_has_its_extensions_first_and_the_movevars_in_quakeworlds_order() {
    let mut it = MoveVars::default();
    (it.gravity, it.stop_speed, it.max_speed, it.spectator_max_speed) = (1.0, 2.0, 3.0, 4.0);
    (it.accelerate, it.air_accelerate, it.water_accelerate) = (5.0, 6.0, 7.0);
    (it.friction, it.water_friction) = (8.0, 9.0);
    let (dialect, game, title) = (Dialect::FTE, &b"id1"[..], &b"Hub"[..]);
    let data = ServerData {
        dialect,
        level: 3,
        game,
        slots: 16,
        slot: 2,
        is_spectator: false,
        demo_time: 0.0,
        title,
        movevars: it,
        entity_gravity: 10.0,
    };
    let mut expected =
        b"\x0bFTEX\x05\x84\0\x60FTE2\x7f\0\0\0\x1c\0\0\0\x03\0\0\0id1\0\x10\x01\x02Hub\0".to_vec();
    expected.extend((1..=10_u8).flat_map(|it| f32::from(it).to_le_bytes()));
    assert_eq!(Svc::ServerData { data }.to_bytes(dialect), expected);
}

#[test]
fn a_list_goes_in_the_dialect_of_its_message() {
    let (mut state, buffer) = (EntityState::default(), &mut Vec::new());
    state.origin = vec3(0.0, 0.0, 2.0);
    let delta = EntityDelta::new(Dialect::FTE, &state, Fields::ORIGIN_Z);
    let updates = List::pack(Dialect::FTE, [EntityUpdate::Delta(EntityId::MAX, delta)], buffer);
    let bytes = Svc::UpdateEntities { time: 0.0, updates }.to_bytes(Dialect::QUAKEWORLD);
    assert_eq!(bytes, [86, 0, 0, 0, 0, 0, 0x40, 2, 4, 16, 0, 0, 0]);
}

#[test]
fn animation_is_a_message_only_with_its_extension() {
    let name = |dialect| Svc::decode_all(dialect, &[120, 0, 0]).next().unwrap().name();
    assert_eq!([Dialect::QS, Dialect::FTE].map(name), ["svcqs_animation", "opaque"]);
}

#[test]
fn bytes_read_as_these_lines() {
    let point = &[8, 0, 16, 0, 0xe8, 0xff][..];
    let parts: &[&[u8]] = &[
        &[3, 0, 100, 38, 15, 255, 255, 255, 255, 79, 4, 0, 0, 0, 0x3f],
        b"\x4e\x20text\0\x0c\x01az\0\x39\x2c\xc7\x01\0\x04\0\x02\0\0m\0",
        b"\x2d\0a.bsp\0b.mdl\0\0\0\x4d\x03\x80c.wav\0",
        &[10, 0, 64, 0, 44, 2, 36, 1, 50, 0, 53, 1, 9, 32, 4, 24, 1, 62, 0xe1, 7, 0, 0],
        &[6, 0x2a, 0x80, 128, 9],
        point,
        &[55, 0x84, 2, 50, 0x2a, 0, 9],
        point,
        &[23, 2, 5],
        point,
        &[
            86, 0, 0, 0x80, 0x3f, 0, 0x80, 5, 0, 0xa5, 0x87, 0x80, 0x20, 44, 1, 8, 0, 1, 0, 1, 0,
            3, 0,
        ],
        &[6, 0x80, 0, 0],
        b"\x29\xff\xff\xff\xff\xfe\xff\xff\xffa.cfg\0\x17\x63\x01",
    ];
    let bytes = parts.concat();
    let messages = Svc::decode_all(Dialect::FTE.with_float_coords(false), &bytes);
    insta::assert_snapshot!(messages.map(|it| format!("{it}\n")).collect::<String>(), @r#"
    svc_updatestat index=0 value=100
    svc_updatestatlong index=15 value=-1
    svcfte_updatestatfloat index=4 value=0.5
    svcfte_updatestatstring index=32 value="text"
    svc_lightstyle style=1 pattern="az"
    svcfte_lightstylecol style=300 colour='1024 512 0' pattern="m"
    svc_modellist skip=0 names=["a.bsp", "b.mdl"] next=0
    svcfte_precache kind=Sound index=3 name="c.wav"
    svc_setangle angles='0 90 0'
    svc_chokecount count=2
    svc_updateping slot=1 milliseconds=50
    svc_updatepl slot=1 percent=9
    svc_cdtrack track=4 loop_track=4
    svc_setpause paused=true
    svc_setportalstate portal=7 areas='0 0' open=true
    svc_sound entity=5 channel=2 sample=9 origin='1 2 -3' volume=128 flags=0
    svc_sound entity=5 channel=2 sample=9 origin='1 2 -3' pitch=50 flags=2
    svc_temp_entity TE_QWGUNSHOT count=5 origin='1 2 -3'
    svcfte_updateentities time=1 updates=[clear, 5 reset frame=300 origin[2]=1 effects=65537 model=3, 6 remove]
    svc_download step=refused "a.cfg" Forbidden
    opaque bytes="\x17c\x01"
    "#);

    let request =
        Clc::decode(&mut Reader::new(Dialect::FTE, b"\x51\x01axe\0\xc8\x04\x05\0\0buy\0"));
    assert_eq!(
        request.unwrap().to_string(),
        r#"clcfte_qcrequest arguments=["axe", entity 5] name="buy""#
    );
}
