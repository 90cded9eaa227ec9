//! The front page of `qs-network` shows it with `qs-visibility`, which it cannot depend on. So that
//! example runs here.

use qs_network::glam::Vec3;
use qs_network::{Changes, EntityId, Leaves, Sight};
use qs_visibility::{TouchedLeaves, Visibility};

struct Game {
    map: Visibility,
    /// By entity number: where it is, and which leaves it touches.
    places: Vec<(Vec3, TouchedLeaves)>,
    changes: Changes,
}

impl Game {
    fn put(&mut self, entity: EntityId, origin: Vec3) {
        let place = &mut self.places[entity.index()];
        place.0 = origin;
        self.map.link(origin - 16.0, origin + 16.0, &mut place.1);
        self.changes.linked(entity);
    }
}

impl Sight for Game {
    fn origin(&self, entity: EntityId) -> Vec3 {
        self.places[entity.index()].0
    }
    fn leaves(&self, entity: EntityId) -> Leaves<'_> {
        self.places[entity.index()].1.clusters().into()
    }
    fn fat_pvs(&mut self, eye: Vec3) -> &[u64] {
        self.map.fat_pvs(eye).words()
    }
}

impl qs_network::Program for Game {
    type Error = ();

    fn last_entity(&self) -> Option<EntityId> {
        EntityId::new(2)
    }

    fn drain_changes(&mut self, changes: &mut Changes) {
        changes.append(&mut self.changes);
    }

    fn facts(&self, entity: EntityId) -> qs_network::Facts {
        if entity.get() == 2 { qs_network::Facts::SENDER } else { qs_network::Facts::LIVE }
    }

    fn send(
        &mut self,
        _: EntityId,
        _: qs_network::ViewerId,
        _: qs_network::SendFlags,
        out: &mut Vec<u8>,
    ) -> Result<bool, ()> {
        out.push(7);
        Ok(true)
    }
}

#[test]
fn the_code_on_the_page_is_the_code_here() {
    let page = std::fs::read_to_string("../qs-network/README.md").unwrap();
    let shown = page.split_once("```rust,ignore\n").unwrap().1.split_once("```").unwrap().0;
    assert!(shown.contains("impl Sight") && include_str!("front_page.rs").contains(shown));
}

#[test]
fn an_entity_is_sent_as_it_comes_into_view_and_removed_as_it_goes_out() {
    use qs_network::{Network, Update, ViewerId};
    use qs_visibility::{Child, Leaf, LeafId, LeafRows, Node, Plane};

    // Two rooms on either side of x = 0, each of which sees only itself.
    let planes = [Plane { normal: Vec3::X, dist: 0.0 }];
    let nodes = [Node { plane: 0, children: [1, 2].map(|leaf| Child::Leaf(LeafId(leaf))) }];
    let leaves = [None, Some(0), Some(1)].map(|row| Leaf { solid: row.is_none(), row });
    let rows = LeafRows { visible_leaves: 2, bytes: &[0b01, 0b10] };
    let map = Visibility::from_leaves(&planes, &nodes, &leaves, rows).unwrap();

    let (player, entity) = (ViewerId::new(1).unwrap(), EntityId::new(2).unwrap());
    let (mut game, mut network) = (
        Game { map, places: vec![Default::default(); 3], changes: Changes::new() },
        Network::new(),
    );
    game.put(player.entity(), Vec3::X * 100.0);
    network.watch(player);
    let (sent, removed) = (Update::Send { entity, data: &[7] }, Update::Remove { entity });
    for (x, expected) in [(-100.0, None), (100.0, Some(sent)), (-100.0, Some(removed))] {
        game.put(entity, Vec3::X * x);
        network.frame(&mut game, [player]).unwrap();
        assert!(network.updates(player).eq(expected), "{x}");
    }
}
