//! A game in plain Rust: two players stand at the ends of a corridor of rooms, and a guard walks
//! between them with a torch. Each player is sent only what is in its own room or the next.

use std::convert::Infallible;

use qs_network::glam::Vec3;
use qs_network::{
    Changes, EntityId, Facts, Leaves, Network, Program, SendFlags, Sight, Update, Verdict, View,
    ViewerId,
};

const LAST_ROOM: u32 = 4;
const MOVED: SendFlags = SendFlags::from_bits(1);
const GUARD: EntityId = EntityId::new(3).unwrap();

struct Thing {
    name: &'static str,
    room: u32,
    carried_by: Option<EntityId>,
    changed: Option<SendFlags>,
}

struct Corridor {
    /// Entity 1 first.
    things: Vec<Thing>,
    changes: Changes,
    pvs: [u64; 1],
}

impl Corridor {
    fn thing(&self, entity: EntityId) -> &Thing {
        &self.things[entity.index() - 1]
    }

    fn walk(&mut self, entity: EntityId, room: u32) {
        let thing = &mut self.things[entity.index() - 1];
        (thing.room, thing.changed) = (room, Some(MOVED));
        self.changes.entity(entity);
    }
}

impl Program for Corridor {
    type Error = Infallible;

    fn last_entity(&self) -> Option<EntityId> {
        EntityId::new(self.things.len() as u32)
    }

    fn drain_changes(&mut self, changes: &mut Changes) {
        changes.append(&mut self.changes);
    }

    fn facts(&self, entity: EntityId) -> Facts {
        let mut facts = Facts::LIVE;
        facts.sends = entity >= GUARD;
        facts.tag_entity = self.thing(entity).carried_by;
        facts
    }

    fn send_flags(&self, entity: EntityId) -> Option<SendFlags> {
        self.thing(entity).changed
    }

    fn clear_send_flags(&mut self, entity: EntityId) {
        self.things[entity.index() - 1].changed = None;
    }

    fn send(
        &mut self,
        entity: EntityId,
        _: ViewerId,
        changed: SendFlags,
        out: &mut Vec<u8>,
    ) -> Result<bool, Infallible> {
        let thing = self.thing(entity);
        if changed == SendFlags::ALL {
            out.extend(thing.name.bytes());
        }
        if changed.intersects(MOVED) && thing.carried_by.is_none() {
            out.extend(format!(" in room {}", thing.room).bytes());
        }
        Ok(true)
    }
}

/// Each room is one leaf, and one unit wide.
impl Sight for Corridor {
    fn origin(&self, entity: EntityId) -> Vec3 {
        Vec3::X * self.thing(entity).room as f32
    }

    fn leaves(&self, entity: EntityId) -> Leaves<'_> {
        Leaves::Touching(std::slice::from_ref(&self.thing(entity).room))
    }

    fn fat_pvs(&mut self, eye: Vec3) -> &[u64] {
        self.pvs = [0b111 << eye.x as u32 >> 1];
        &self.pvs
    }
}

fn main() -> Result<(), Infallible> {
    let thing = |name, room, carried_by| Thing { name, room, carried_by, changed: None };
    let things = vec![
        thing("west", 0, None),
        thing("east", LAST_ROOM, None),
        thing("guard", 0, None),
        thing("torch", 0, Some(GUARD)),
    ];
    let mut game = Corridor { things, changes: Changes::new(), pvs: [0] };
    let players = [1, 2].map(|number| ViewerId::new(number).unwrap());
    let mut network = Network::new();
    players.into_iter().for_each(|player| network.watch(player));

    for room in 0..=LAST_ROOM {
        println!("the guard is in room {room}");
        game.walk(GUARD, room);
        network.frame(&mut game, players)?;
        for player in players {
            let name = game.thing(player.entity()).name;
            let view = View::new(&mut game, player);
            for update in network.updates(player) {
                match update {
                    Update::Send { entity, data } => {
                        println!("  {name} is sent {entity}: {}", data.trim_ascii().escape_ascii());
                    }
                    Update::Remove { entity } => match view.verdict(&mut game, entity) {
                        Verdict::Hidden(reason) => println!("  {name} loses {entity}: {reason}"),
                        Verdict::Seen => println!("  {name} loses {entity}"),
                    },
                }
            }
        }
    }
    Ok(())
}
