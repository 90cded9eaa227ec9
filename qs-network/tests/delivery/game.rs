//! A game that tests script: a corridor of rooms, each of which sees the next and hears two along.

use glam::Vec3;
use qs_network::{
    Changes, Effects, EntityId, Facts, Leaves, Program, PvsFlags, SendFlags, Sight, ViewerId,
    Viewpoint,
};

use crate::plain::{Needed, PlainGame};

const ROOM_WIDTH: f32 = 256.0;

/// Rooms lie far apart in a PVS row, so that its words, and delivery's index of it, are exercised.
fn leaf_of(room: u32) -> u32 {
    room * 341
}

fn room_at(point: Vec3) -> u32 {
    (point.x / ROOM_WIDTH) as u32
}

/// One change to an entity.
#[derive(Debug, Clone)]
pub enum Edit {
    /// Moves it to a room and links it there.
    Put(u32),
    /// Moves its origin to a room, with no link.
    Shift(u32),
    /// Links it into this many rooms, from its origin on.
    Stretch(u32),
    /// Its `view_ofs`, in rooms.
    Lean(u32),
    View2(Option<EntityId>),
    /// Lengthens its updates by this many bytes.
    Pad(usize),
    Flag(f32),
    Version(i32),
    Needed(u128, Option<ViewerId>),
    OnSend(Option<Script>),
    OnCustomize(Option<Script>),
    Pvs(u8),
    Effects(u32),
    ViewModelFor(Option<EntityId>),
    Tag(Option<EntityId>),
    NoDrawTo(Option<EntityId>),
    DrawOnlyTo(Option<EntityId>),
    See(u32),
    Seen(u32),
    Ghost(u32),
    Free,
    /// Fills the slot, if it is free, with a sender that was never linked.
    Spawn,
}

/// What a callback does.
#[derive(Debug, Clone, Default)]
pub struct Script {
    pub edits: Vec<(EntityId, Edit)>,
    /// Bit `n % 8` makes it return false for viewer `n`.
    pub refuses: u8,
    pub fails: bool,
}

impl Script {
    pub fn refusing() -> Option<Self> {
        Some(Self { refuses: !0, ..Self::default() })
    }

    pub fn doing(edits: impl IntoIterator<Item = (EntityId, Edit)>) -> Option<Self> {
        Some(Self { edits: edits.into_iter().collect(), ..Self::default() })
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Call {
    Begin(ViewerId),
    Customize(EntityId, ViewerId),
    Show(EntityId, ViewerId),
    Send(EntityId, ViewerId, SendFlags),
}

#[derive(Debug, Clone)]
pub struct Entity {
    facts: Facts,
    origin: Vec3,
    viewpoint: Viewpoint,
    leaves: Vec<u32>,
    pub send_flags: f32,
    pub version: i32,
    pub count: i32,
    births: u32,
    padding: usize,
    on_send: Option<Script>,
    on_customize: Option<Script>,
}

impl Entity {
    fn free() -> Self {
        Self {
            facts: Facts::FREE,
            origin: Vec3::ZERO,
            viewpoint: Viewpoint::default(),
            leaves: Vec::new(),
            send_flags: 0.0,
            version: 1,
            count: 1,
            births: 0,
            padding: 0,
            on_send: None,
            on_customize: None,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Game {
    /// By number.
    pub entities: Vec<Entity>,
    pub calls: Vec<Call>,
    pub on_begin: Option<Script>,
    pub has_phs: bool,
    /// Whether it reports what changed, or leaves that to the default.
    tracks: bool,
    pub changes: Changes,
    needed: Vec<Needed>,
    /// A game that tracks nothing cannot report a slot freed and filled in one packet, so this
    /// one lets such slots rest, as Quake does.
    resting: Vec<EntityId>,
    row: Vec<u64>,
}

impl Game {
    pub fn new(tracks: bool) -> Self {
        Self {
            entities: vec![Entity::free()],
            calls: Vec::new(),
            on_begin: None,
            has_phs: true,
            tracks,
            changes: Changes::new(),
            needed: Vec::new(),
            resting: Vec::new(),
            row: Vec::new(),
        }
    }

    pub fn edit(&mut self, id: EntityId, edit: Edit) {
        let named = match edit {
            Edit::View2(Some(other)) | Edit::Tag(Some(other)) => id.max(other),
            _ => id,
        };
        self.entities.resize(self.entities.len().max(named.index() + 1), Entity::free());
        match edit {
            Edit::Shift(_) | Edit::Lean(_) | Edit::View2(_) | Edit::Needed(..) | Edit::Spawn => {}
            Edit::Pad(_) => {}
            Edit::Put(_) | Edit::Stretch(_) => self.changes.linked(id),
            Edit::Flag(_) | Edit::Version(_) => self.changes.send_flags(id),
            Edit::Free => self.changes.entity(id),
            _ => self.changes.facts(id),
        }
        let entity = &mut self.entities[id.index()];
        let middle = |room| Vec3::X * (room as f32 + 0.5) * ROOM_WIDTH;
        match edit {
            Edit::Put(room) => (entity.origin, entity.leaves) = (middle(room), vec![leaf_of(room)]),
            Edit::Shift(room) => entity.origin = middle(room),
            Edit::Stretch(rooms) => {
                entity.leaves =
                    (room_at(entity.origin)..).take(rooms as usize).map(leaf_of).collect();
            }
            Edit::Lean(rooms) => entity.viewpoint.view_offset = Vec3::X * rooms as f32 * ROOM_WIDTH,
            Edit::View2(camera) => entity.viewpoint.view2 = camera,
            Edit::Pad(bytes) => entity.padding = bytes,
            Edit::Flag(flags) => entity.send_flags = flags,
            Edit::Version(version) => entity.version = version,
            Edit::Needed(bits, only) => self.needed.push((id, SendFlags::from_bits(bits), only)),
            Edit::OnSend(script) => entity.on_send = script,
            Edit::OnCustomize(script) => entity.on_customize = script,
            Edit::Pvs(bits) => entity.facts.pvs_flags = PvsFlags::from_bits_retain(bits),
            Edit::Effects(bits) => entity.facts.effects = Effects::from_bits_retain(bits),
            Edit::ViewModelFor(owner) => entity.facts.view_model_for = owner,
            Edit::Tag(parent) => entity.facts.tag_entity = parent,
            Edit::NoDrawTo(viewer) => entity.facts.no_draw_to = viewer,
            Edit::DrawOnlyTo(viewer) => entity.facts.draw_only_to = viewer,
            Edit::See(bits) => entity.facts.dimension_see = bits,
            Edit::Seen(bits) => entity.facts.dimension_seen = bits,
            Edit::Ghost(bits) => entity.facts.dimension_ghost = bits,
            Edit::Free if entity.facts.live => {
                (entity.facts.live, entity.facts.pvs_flags) = (false, PvsFlags::empty());
                entity.on_send = None;
                entity.count += 1;
                self.resting.extend((!self.tracks).then_some(id));
            }
            Edit::Spawn if !entity.facts.live && !self.resting.contains(&id) => {
                *entity = Entity {
                    facts: Facts::LIVE,
                    version: entity.count,
                    count: entity.count,
                    births: entity.births + 1,
                    on_send: Script::doing([]),
                    ..Entity::free()
                };
                self.changes.spawned_unflagged(id);
            }
            Edit::Free | Edit::Spawn => {}
        }
    }

    fn run(&mut self, call: Call, script: Option<Script>, viewer: ViewerId) -> Result<bool, Call> {
        self.calls.push(call);
        if matches!(call, Call::Begin(_)) {
            self.resting.clear();
        }
        let script = script.expect("a callback that the entity lacks was run");
        for (entity, edit) in script.edits {
            self.edit(entity, edit);
        }
        if script.fails { Err(call) } else { Ok(script.refuses >> (viewer.get() % 8) & 1 == 0) }
    }
}

/// Lends the default of `drain_changes`.
struct Silent;

impl Program for Silent {
    type Error = ();

    fn last_entity(&self) -> Option<EntityId> {
        None
    }

    fn facts(&self, _: EntityId) -> Facts {
        Facts::LIVE
    }

    fn send(
        &mut self,
        _: EntityId,
        _: ViewerId,
        _: SendFlags,
        _: &mut Vec<u8>,
    ) -> Result<bool, ()> {
        Ok(false)
    }
}

impl Program for Game {
    /// The call that failed.
    type Error = Call;

    fn last_entity(&self) -> Option<EntityId> {
        EntityId::new(self.entities.len() as u32 - 1)
    }

    fn drain_changes(&mut self, changes: &mut Changes) {
        for (entity, flags, only) in self.needed.drain(..) {
            changes.send_needed(entity, flags, only);
        }
        if self.tracks { changes.append(&mut self.changes) } else { Silent.drain_changes(changes) }
    }

    fn facts(&self, entity: EntityId) -> Facts {
        let entity = &self.entities[entity.index()];
        let mut facts = entity.facts;
        (facts.sends, facts.customizes) = (entity.on_send.is_some(), entity.on_customize.is_some());
        facts
    }

    fn send_flags(&self, entity: EntityId) -> Option<SendFlags> {
        SendFlags::from_field(self.entities[entity.index()].send_flags)
    }

    fn clear_send_flags(&mut self, entity: EntityId) {
        self.entities[entity.index()].send_flags = 0.0;
    }

    fn version_changed(&self, entity: EntityId) -> bool {
        self.entities[entity.index()].version != self.entities[entity.index()].count
    }

    fn adopt_version(&mut self, entity: EntityId) {
        let entity = &mut self.entities[entity.index()];
        (entity.count, entity.send_flags) = (entity.version, -1.0);
    }

    fn begin_packet(&mut self, viewer: ViewerId) -> Result<(), Call> {
        let script = self.on_begin.clone().unwrap_or_default();
        self.run(Call::Begin(viewer), Some(script), viewer).map(drop)
    }

    fn customize(&mut self, entity: EntityId, viewer: ViewerId) -> Result<bool, Call> {
        let script = self.entities[entity.index()].on_customize.clone();
        self.run(Call::Customize(entity, viewer), script, viewer)
    }

    fn show(&mut self, entity: EntityId, viewer: ViewerId) {
        self.calls.push(Call::Show(entity, viewer));
    }

    /// Writes the entity's room, the low byte of the number of calls so far, and its padding.
    fn send(
        &mut self,
        entity: EntityId,
        viewer: ViewerId,
        changed: SendFlags,
        out: &mut Vec<u8>,
    ) -> Result<bool, Call> {
        out.extend([room_at(self.origin(entity)) as u8, self.calls.len() as u8]);
        out.resize(out.len() + self.entities[entity.index()].padding, 0);
        let script = self.entities[entity.index()].on_send.clone();
        self.run(Call::Send(entity, viewer, changed), script, viewer)
    }
}

impl Sight for Game {
    fn origin(&self, entity: EntityId) -> Vec3 {
        self.entities[entity.index()].origin
    }

    fn viewpoint(&self, viewer: ViewerId) -> Viewpoint {
        self.entities[viewer.index()].viewpoint
    }

    fn leaves(&self, entity: EntityId) -> Leaves<'_> {
        match &self.entities[entity.index()].leaves[..] {
            leaves if leaves.len() > 33 => Leaves::Everywhere,
            leaves => Leaves::Touching(leaves),
        }
    }

    fn fat_pvs(&mut self, eye: Vec3) -> &[u64] {
        let room = room_at(eye);
        self.row = vec![0; leaf_of(room + 1) as usize / 64 + 1];
        for leaf in (room.saturating_sub(1)..=room + 1).map(leaf_of) {
            self.row[leaf as usize / 64] |= 1 << (leaf % 64);
        }
        &self.row
    }

    fn can_hear(&mut self, listener: Vec3, source: Vec3) -> bool {
        !self.has_phs || room_at(listener).abs_diff(room_at(source)) <= 2
    }
}

impl PlainGame for Game {
    fn births(&self, entity: EntityId) -> u32 {
        self.entities[entity.index()].births
    }

    fn take_needed(&mut self) -> Vec<Needed> {
        std::mem::take(&mut self.needed)
    }
}
