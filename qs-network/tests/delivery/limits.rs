//! The edges: the highest numbers, the longest frame, odd floats, and references to slots that do not exist.

use qs_network::glam::Vec3;
use qs_network::{
    EntityId, Facts, Leaves, Network, Program, Reason, SendFlags, Sight, Verdict, View, ViewerId,
};

use crate::game::Edit::*;
use crate::game::Game;
use crate::scene::{P1, Scene};

#[test]
fn numbers_out_of_range_name_no_entity_and_no_viewer() {
    let entities = [0, 1, 32_768, 32_769, 65_537].map(|it| EntityId::new(it).map(EntityId::get));
    assert_eq!(entities, [None, Some(1), Some(32_768), None, None]);
    let viewers = [0, 1, 255, 256, 257].map(|it| ViewerId::new(it).map(ViewerId::get));
    assert_eq!(viewers, [None, Some(1), Some(255), None, None]);
}

#[test]
fn the_last_entity_reaches_all_255_viewers() {
    let mut scene = Scene::new(255);
    scene.edit(EntityId::MAX, [Spawn, Put(0)]);
    scene.frame("new");
    scene.edit(EntityId::MAX, [Flag(2.0)]);
    scene.frame("changed");
    assert_eq!(scene.transcript().matches(": 32768=2 -> +32768").count(), 255);
    assert_eq!(scene.held(ViewerId::MAX), [32_768]);
}

#[test]
fn floats_with_no_low_bits_are_flagged_but_send_nothing() {
    for value in [0.5, -0.5, 2f32.powi(72), f32::MAX, f32::MIN, f32::INFINITY, f32::NAN] {
        assert_eq!(SendFlags::from_field(value), Some(SendFlags::NONE), "{value}");
    }
    assert_eq!([0.0, -0.0].map(SendFlags::from_field), [None; 2]);
}

#[test]
fn a_viewer_with_no_slot_sees_nothing_and_is_never_asked_about() {
    let (mut game, mut network) = (Game::new(true), Network::new());
    network.watch(ViewerId::MAX);
    network.frame(&mut game, [ViewerId::MAX]).unwrap();
    [Spawn, Put(0), Pvs(2)].into_iter().for_each(|edit| game.edit(P1.entity(), edit));
    network.frame(&mut game, [ViewerId::MAX]).unwrap();
    assert_eq!(network.held(ViewerId::MAX).count(), 0);
}

#[test]
fn a_slot_past_the_last_is_free() {
    let mut scene = Scene::new(1);
    let view = View::new(&mut scene.game, P1);
    assert_eq!(view.verdict(&mut scene.game, EntityId::MAX), Verdict::Hidden(Reason::Free));
}

#[test]
fn a_network_can_move_to_another_thread() {
    let mut scene = Scene::new(1);
    scene.spawn(0, []);
    scene.frame("new");
    let network = scene.network;
    assert_eq!(std::thread::spawn(move || network.held(P1).count()).join().unwrap(), 1);
}

/// Five entities in plain sight, each of whose updates is this.
struct Bulky(Vec<u8>);

impl Program for Bulky {
    type Error = ();

    fn last_entity(&self) -> Option<EntityId> {
        EntityId::new(5)
    }

    fn drain_changes(&mut self, _: &mut qs_network::Changes) {}

    fn facts(&self, _: EntityId) -> Facts {
        Facts::SENDER
    }

    fn send(
        &mut self,
        _: EntityId,
        _: ViewerId,
        _: SendFlags,
        out: &mut Vec<u8>,
    ) -> Result<bool, ()> {
        out.extend_from_slice(&self.0);
        Ok(true)
    }
}

impl Sight for Bulky {
    fn origin(&self, _: EntityId) -> Vec3 {
        Vec3::ZERO
    }

    fn leaves(&self, _: EntityId) -> Leaves<'_> {
        Leaves::Everywhere
    }

    fn fat_pvs(&mut self, _: Vec3) -> &[u64] {
        &[]
    }
}

#[test]
fn updates_past_128_mib_in_a_frame_wait_for_the_next() {
    let (mut game, mut network) = (Bulky(vec![0; 32 << 20]), Network::new());
    network.watch(P1);
    for _ in ["new", "flagged"] {
        (1..=5).filter_map(EntityId::new).for_each(|it| network.flag(it, SendFlags::ALL));
        let sent = [(); 3].map(|()| {
            network.frame(&mut game, [P1]).unwrap();
            network.updates(P1).len()
        });
        assert_eq!(sent, [4, 1, 0]);
    }
}

#[test]
fn a_game_that_reports_nothing_has_each_slot_read_only_a_few_times() {
    use qs_network::{Facts, Leaves, Program, SendFlags, Sight, glam::Vec3};

    #[derive(Default)]
    struct Counting(std::cell::Cell<u32>);

    impl Program for Counting {
        type Error = ();

        fn last_entity(&self) -> Option<EntityId> {
            EntityId::new(1000)
        }

        fn facts(&self, _: EntityId) -> Facts {
            self.0.update(|reads| reads + 1);
            Facts::SENDER
        }

        fn send(
            &mut self,
            _: EntityId,
            _: ViewerId,
            _: SendFlags,
            _: &mut Vec<u8>,
        ) -> Result<bool, ()> {
            Ok(true)
        }
    }

    impl Sight for Counting {
        fn origin(&self, _: EntityId) -> Vec3 {
            Vec3::ZERO
        }

        fn leaves(&self, _: EntityId) -> Leaves<'_> {
            Leaves::Everywhere
        }

        fn fat_pvs(&mut self, _: Vec3) -> &[u64] {
            &[]
        }
    }

    let (mut game, mut network, viewer) =
        (Counting::default(), Network::new(), ViewerId::new(1).unwrap());
    network.watch(viewer);
    network.frame(&mut game, [viewer]).unwrap();
    assert_eq!(network.updates(viewer).len(), 1000);
    assert!(game.0.get() < 10_000, "{}", game.0.get());
}
