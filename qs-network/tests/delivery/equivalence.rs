//! The packed, incremental delivery does exactly what the plain reading does.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use qs_network::{EntityId, Network, Terms, Verdict, View, ViewerId};

use crate::game::{Edit, Game, Script};
use crate::grid::Grid;
use crate::plain::{Cameras, Plain, packet_of};

/// Few, so that they meet often, and on both sides of the edges of a bitset's words.
const ENTITIES: [u32; 9] = [1, 2, 3, 4, 5, 63, 64, 65, 128];
const VIEWERS: u32 = 3;

#[derive(Debug, Clone)]
enum Step {
    Edit(EntityId, Edit),
    OnBegin(Option<Script>),
    Watch(ViewerId),
    Unwatch(ViewerId),
    /// Makes a viewer remote, with this much room and with or without CSQC.
    Link(ViewerId, usize, bool),
    /// Acknowledges the packet of this many frames ago.
    Acknowledge(ViewerId, u32),
    Frame(Vec<ViewerId>),
}

fn entity() -> impl Strategy<Value = EntityId> {
    select(&ENTITIES[..]).prop_map(|number| EntityId::new(number).unwrap())
}

fn viewer() -> impl Strategy<Value = ViewerId> {
    (1..=VIEWERS).prop_map(|number| ViewerId::new(number).unwrap())
}

fn simple_edit() -> BoxedStrategy<Edit> {
    let named = || option::of(entity());
    prop_oneof![
        8 => (0..5u32).prop_map(Edit::Put),
        1 => (0..5u32).prop_map(Edit::Shift),
        1 => select(&[0, 2, 3, 4, 5, 32, 33, 34][..]).prop_map(Edit::Stretch),
        1 => (0..3u32).prop_map(Edit::Lean),
        1 => named().prop_map(Edit::View2),
        8 => select(&[0.0, 0.5, 1.0, 2.0, 4.0, 3e7, -1.0][..]).prop_map(Edit::Flag),
        1 => (1..4).prop_map(Edit::Version),
        3 => (select(&[0, 8, 1 << 70][..]), option::of(viewer())).prop_map(|(bits, to)| Edit::Needed(bits, to)),
        2 => select(vec![None, Script::doing([]), Script::refusing()]).prop_map(Edit::OnSend),
        2 => select(vec![None, None, Script::refusing()]).prop_map(Edit::OnCustomize),
        4 => select(&[0, 1, 2, 3, 128, 128, 130][..]).prop_map(Edit::Pvs),
        1 => select(&[0, 8, 8192][..]).prop_map(Edit::Effects),
        1 => named().prop_map(Edit::ViewModelFor),
        2 => named().prop_map(Edit::Tag),
        1 => named().prop_map(Edit::NoDrawTo),
        1 => named().prop_map(Edit::DrawOnlyTo),
        2 => select(&[0, 1, 2, 3, 256][..]).prop_map(Edit::See),
        1 => (0..4u32).prop_map(Edit::Seen),
        1 => (0..4u32).prop_map(Edit::Ghost),
        1 => select(&[0, 0, 9, Terms::MAX_UPDATE][..]).prop_map(Edit::Pad),
        2 => Just(Edit::Free),
        4 => Just(Edit::Spawn),
    ]
    .boxed()
}

/// Edits to one entity. Some free it and fill its slot again, in sight and with bits.
fn edits() -> impl Strategy<Value = Vec<(EntityId, Edit)>> {
    let refill = vec![Edit::Free, Edit::Spawn, Edit::Put(1), Edit::Flag(16.0)];
    let edits = prop_oneof![8 => vec(simple_edit(), 1..3), 1 => Just(refill)];
    (entity(), edits).prop_map(|(entity, edits)| edits.into_iter().map(|it| (entity, it)).collect())
}

fn script() -> impl Strategy<Value = Option<Script>> {
    (vec(edits(), 0..3), prop_oneof![3 => Just(0), 1 => any::<u8>()])
        .prop_map(|(edits, refuses)| Some(Script { edits: edits.concat(), refuses, fails: false }))
}

fn step() -> impl Strategy<Value = Step> {
    let everyone: Vec<_> = (1..=VIEWERS).filter_map(ViewerId::new).collect();
    prop_oneof![
        40 => (entity(), simple_edit()).prop_map(|(entity, edit)| Step::Edit(entity, edit)),
        6 => (entity(), script()).prop_map(|(it, script)| Step::Edit(it, Edit::OnSend(script))),
        5 => (entity(), script()).prop_map(|(it, script)| Step::Edit(it, Edit::OnCustomize(script))),
        6 => (viewer(), option::of(entity())).prop_map(|(it, to)| Step::Edit(it.entity(), Edit::View2(to))),
        1 => script().prop_map(Step::OnBegin),
        6 => viewer().prop_map(Step::Watch),
        1 => viewer().prop_map(Step::Unwatch),
        14 => Just(Step::Frame(everyone)),
        8 => vec(viewer(), 0..4).prop_map(Step::Frame),
    ]
}

fn remote_step() -> impl Strategy<Value = Step> {
    let terms = (viewer(), select(&[0, 10, 16, 1000][..]), prop::bool::weighted(0.9));
    prop_oneof![
        20 => step(),
        1 => terms.prop_map(|(viewer, room, program)| Step::Link(viewer, room, program)),
        4 => (viewer(), 0..3u32).prop_map(|(viewer, age)| Step::Acknowledge(viewer, age)),
    ]
}

/// The two readings, each with its own copy of the game.
struct Pair {
    network: Network,
    game: Game,
    plain: Plain,
    plain_game: Game,
    links: BTreeMap<ViewerId, Terms>,
    frames: u32,
}

impl Pair {
    fn new(tracks: bool) -> Self {
        let mut game = Game::new(tracks);
        // The last is left for a step or a callback to spawn, so that the game grows.
        for (entity, room) in ENTITIES[..8].iter().zip([0, 1, 3, 0, 1, 2, 1, 4]) {
            game.edit(EntityId::new(*entity).unwrap(), Edit::Spawn);
            game.edit(EntityId::new(*entity).unwrap(), Edit::Put(room));
        }
        let (network, plain, links) = (Network::new(), Plain::new(), BTreeMap::new());
        Self { network, plain, plain_game: game.clone(), game, links, frames: 0 }
    }

    fn step(&mut self, step: Step) {
        match step {
            Step::Edit(entity, edit) => {
                self.game.edit(entity, edit.clone());
                self.plain_game.edit(entity, edit);
            }
            Step::OnBegin(script) => {
                (self.game.on_begin, self.plain_game.on_begin) = (script.clone(), script);
            }
            Step::Watch(viewer) => {
                self.network.watch(viewer);
                self.plain.watch(viewer);
            }
            Step::Unwatch(viewer) => {
                self.network.unwatch(viewer);
                self.plain.unwatch(viewer);
            }
            Step::Link(viewer, room, runs_csqc) => {
                let mut terms = Terms::new(0, room);
                terms.runs_csqc = runs_csqc;
                self.links.insert(viewer, terms);
            }
            Step::Acknowledge(viewer, age) => {
                self.network.acknowledge(viewer, self.frames.saturating_sub(age));
                self.plain.acknowledge(viewer, self.frames.saturating_sub(age));
            }
            Step::Frame(sending) => self.frame(&sending),
        }
    }

    fn frame(&mut self, sending: &[ViewerId]) {
        self.frames += 1;
        for (&viewer, terms) in &mut self.links {
            terms.sequence = self.frames;
            self.network.set_terms(viewer, *terms);
            self.plain.set_terms(viewer, *terms);
        }
        self.network.frame(&mut self.game, sending.iter().copied()).unwrap();
        let packets = self.plain.frame(&mut self.plain_game, sending).unwrap();
        assert_eq!(self.game.calls, self.plain_game.calls);
        self.game.calls.clear();
        self.plain_game.calls.clear();

        for viewer in (1..=VIEWERS).filter_map(ViewerId::new) {
            let packet = packets.iter().find(|it| it.0 == viewer).map(|it| it.1.clone());
            assert_eq!(packet_of(self.network.updates(viewer)), packet.unwrap_or_default());
            assert_eq!(self.network.held(viewer).collect::<Vec<_>>(), self.plain.held(viewer));
        }
        let marks = |game: &Game| -> Vec<_> {
            game.entities.iter().map(|it| (it.send_flags, it.version, it.count)).collect()
        };
        assert_eq!(marks(&self.game), marks(&self.plain_game));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1996),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_game_that_reports_its_changes_gets_the_plain_result(steps in vec(step(), 0..160)) {
        let mut pair = Pair::new(true);
        steps.into_iter().for_each(|step| pair.step(step));
    }

    #[test]
    fn remote_viewers_get_the_plain_result(steps in vec(remote_step(), 0..240)) {
        let mut pair = Pair::new(true);
        steps.into_iter().for_each(|step| pair.step(step));
    }

    #[test]
    fn a_game_that_tracks_nothing_gets_the_plain_result(steps in vec(remote_step(), 0..160)) {
        let mut pair = Pair::new(false);
        steps.into_iter().for_each(|step| pair.step(step));
    }

    #[test]
    fn a_view_gives_the_plain_verdict(changes in vec(edits(), 0..30), viewer in viewer()) {
        let mut game = Pair::new(true).game;
        game.edit(EntityId::new(128).unwrap(), Edit::Spawn);
        changes.concat().into_iter().for_each(|(entity, edit)| game.edit(entity, edit));
        let (view, cameras) = (View::new(&mut game, viewer), Cameras::of(&mut game, viewer));
        for entity in ENTITIES.into_iter().filter_map(EntityId::new) {
            let seen = view.verdict(&mut game, entity) == Verdict::Seen;
            prop_assert_eq!(seen, cameras.may_see(&mut game, entity), "entity {}", entity);
        }
    }
}

#[test]
fn a_crowd_on_the_move_gets_the_plain_result() {
    let (mut game, mut plain_game) = (Grid::new(4, 900), Grid::new(4, 900));
    let (mut network, mut plain) = (Network::new(), Plain::new());
    let viewers = game.viewers();
    for &viewer in &viewers {
        network.watch(viewer);
        plain.watch(viewer);
    }
    let mut removals = 0;
    for frame in 0..100 {
        let sending = &viewers[frame % 3..];
        game.step();
        plain_game.step();
        network.frame(&mut game, sending.iter().copied()).unwrap();
        for (viewer, packet) in plain.frame(&mut plain_game, sending).unwrap() {
            assert_eq!(packet_of(network.updates(viewer)), packet, "frame {frame}");
            removals += packet.iter().filter(|(_, data)| data.is_none()).count();
        }
    }
    assert!(removals > 50, "only {removals} entities left anyone's sight");
}
