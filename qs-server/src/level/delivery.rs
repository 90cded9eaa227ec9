//! The level as delivery and animation see it.

use glam::Vec3;
use qs_animation::{Animated, Pose};
use qs_network::{
    Changes, Effects, EntityId, Facts, Leaves, Program, PvsFlags, SendFlags, Sight, ViewerId,
    Viewpoint,
};
use quakec_vm::to_int;

use super::{Call, Level, Moment};
use crate::world::{ClientData, PacketEntities, entity_of, network_id};
use crate::{Error, Result};

impl Level {
    #[inline(never)]
    fn report_changes(&mut self, changes: &mut Changes) {
        while let Some(written) = self.vm.take_written(self.world.watches.facts) {
            network_id(written).into_iter().for_each(|id| changes.facts(id));
        }
        while let Some(written) = self.vm.take_written(self.world.watches.send_flags) {
            network_id(written).into_iter().for_each(|id| changes.send_flags(id));
        }
        // While the server is empty these can wait, which spares working out any mover's leaves.
        if self.world.shared.clients.iter().next().is_some() {
            changes.append(&mut self.world.changes);
        }
    }
}

impl Program for Level {
    type Error = Error;

    fn last_entity(&self) -> Option<EntityId> {
        EntityId::new(self.vm.entity_count() - 1)
    }

    #[inline(always)]
    fn drain_changes(&mut self, changes: &mut Changes) {
        let Self { vm, world, .. } = self;
        let written = |watch| vm.written(watch).len();
        if written(world.watches.facts) | written(world.watches.send_flags) != 0
            || !world.changes.is_empty()
        {
            self.report_changes(changes);
        }
    }

    fn facts(&self, id: EntityId) -> Facts {
        let (vm, fields, entity) = (&self.vm, &self.world.fields, entity_of(id));
        let bits = |field| to_int(vm.get(entity, field)) as u32;
        let other = |field| network_id(vm.get(entity, field));
        let mut facts = Facts::LIVE;
        facts.live = self.world.entities.is_live(entity);
        facts.sends = !vm.get(entity, fields.send_entity).is_null();
        facts.customizes = !vm.get(entity, fields.customize).is_null();
        facts.is_drawn = facts.sends
            || self.sources.as_ref().is_some_and(|(it, _)| it.may_show(vm, &self.world, entity));
        // A door would be seen to vanish.
        facts.is_traced =
            self.world.line_of_sight.is_on(self.world.entities.is_player_slot(entity))
                && self.world.inline_brush_model(vm.get(entity, fields.modelindex)).is_none();
        facts.pvs_flags = PvsFlags::from_bits_truncate(bits(fields.pvsflags) as u8);
        facts.effects = Effects::from_bits_truncate(bits(fields.effects));
        facts.view_model_for = other(fields.viewmodelforclient);
        facts.tag_entity = other(fields.tag_entity);
        facts.no_draw_to = other(fields.nodrawtoclient);
        facts.draw_only_to = other(fields.drawonlytoclient);
        facts.dimension_see = self.world.dimension_see(vm, entity) as u32;
        facts.dimension_ghost = bits(fields.dimension_ghost);
        if fields.has_dimension_seen {
            facts.dimension_seen = bits(fields.dimension_seen);
        }
        facts
    }

    #[inline]
    fn send_flags(&self, id: EntityId) -> Option<SendFlags> {
        SendFlags::from_field(self.vm.get(entity_of(id), self.world.fields.send_flags))
    }

    #[inline]
    fn clear_send_flags(&mut self, id: EntityId) {
        let watch = self.world.watches.send_flags;
        let known = self.vm.written(watch).len();
        self.vm.set(entity_of(id), self.world.fields.send_flags, 0.0);
        // Delivery need not hear of its own write.
        if self.vm.written(watch).len() > known {
            self.vm.take_written(watch);
        }
    }

    #[inline]
    fn version_changed(&self, id: EntityId) -> bool {
        let version = to_int(self.vm.get(entity_of(id), self.world.fields.version));
        self.world.entities.version(entity_of(id)).is_some_and(|count| count != version)
    }

    fn adopt_version(&mut self, id: EntityId) {
        let version = to_int(self.vm.get(entity_of(id), self.world.fields.version));
        self.world.entities.set_version(entity_of(id), version);
        self.vm.set(entity_of(id), self.world.fields.send_flags, -1.0);
    }

    fn begin_packet(&mut self, viewer: ViewerId) -> Result<()> {
        let (Self { vm, world, sources, .. }, player) = (&mut *self, entity_of(viewer));
        world.charge_to(Some((player, crate::world::Work::Packets)));
        let (entities, data) =
            sources.get_or_insert_with(|| (PacketEntities::new(vm, world), ClientData::find(vm)));
        world.send_placed_effects(vm);
        data.follow_camera(vm, world, player);
        entities.begin(vm, world, player);
        self.tell(Moment::PacketBegins(viewer));
        Ok(())
    }

    fn end_packet(&mut self, _: ViewerId) {
        self.tell(Moment::PacketEnds);
        self.world.charge_to(None);
    }

    #[inline]
    fn prefetch(&self, id: EntityId) {
        let fields = &self.world.fields;
        self.vm.prefetch(entity_of(id), fields.send_entity);
        self.vm.prefetch(entity_of(id), fields.customize);
        self.vm.prefetch(entity_of(id), fields.origin);
    }

    #[inline]
    fn show(&mut self, id: EntityId, viewer: ViewerId) {
        let Self { vm, world, sources: Some((entities, _)), .. } = self else { return };
        match entities.state(vm, world, entity_of(id), entity_of(viewer)) {
            Some(state) if state.pose != 0 => {
                let pose = world.pose(vm, entity_of(id));
                world.outbox.show_posed(viewer, id, state, pose);
            }
            Some(state) => world.outbox.show(viewer, id, state),
            None => {}
        }
    }

    #[inline(always)]
    fn customize(&mut self, id: EntityId, viewer: ViewerId) -> Result<bool> {
        self.tell(Moment::Customizing(id));
        let Self { vm, world, .. } = self;
        vm.store(world.globals.other, entity_of(viewer));
        world.call_as(vm, entity_of(id), vm.get(entity_of(id), world.fields.customize))?;
        let agreed = vm.returned::<f32>() != 0.0;
        self.tell(Moment::Customized(id, agreed));
        Ok(agreed)
    }

    #[inline(always)]
    fn send(
        &mut self,
        id: EntityId,
        viewer: ViewerId,
        changed: SendFlags,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        self.tell(Moment::Sending);
        let Self { vm, world, .. } = self;
        let function = vm.get(entity_of(id), world.fields.send_entity);
        let pieces = Vec3::from(changed.pieces().map(|piece| piece as f32));
        vm.store(world.globals.this, entity_of(id));
        world.messages.set_updating(true, out);
        let outcome = vm.call(world, function, (entity_of(viewer), pieces));
        world.messages.set_updating(false, out);
        outcome?;
        let agreed = vm.returned::<u32>() != 0;
        self.tell(Moment::Sent(id, Call { changed, agreed, bytes: out.len() }));
        Ok(agreed)
    }
}

impl Sight for Level {
    fn origin(&self, id: EntityId) -> Vec3 {
        self.vm.get(entity_of(id), self.world.fields.origin)
    }

    fn viewpoint(&self, viewer: ViewerId) -> Viewpoint {
        let (fields, viewer) = (&self.world.fields, entity_of(viewer));
        Viewpoint::new(
            self.vm.get(viewer, fields.view_ofs),
            network_id(self.vm.get(viewer, fields.view2))
                .or(network_id(self.world.cameras.of(viewer))),
        )
    }

    fn leaves(&self, id: EntityId) -> Leaves<'_> {
        match self.world.entities.link(entity_of(id)) {
            Some(link) => link
                .leaves(self.world.map.visibility())
                .clusters()
                .map_or(Leaves::Everywhere, Leaves::Touching),
            None => Leaves::Touching(&[]),
        }
    }

    fn fat_pvs(&mut self, eye: Vec3) -> &[u64] {
        let visibility = self.world.map.visibility_mut();
        match self.sources.as_mut().and_then(|(entities, _)| entities.eye()) {
            Some(last) => visibility.fat_pvs_of(last, eye).words(),
            None => visibility.fat_pvs(eye).words(),
        }
    }

    fn has_line_of_sight(&mut self, viewer: ViewerId, id: EntityId) -> bool {
        self.world.has_line_of_sight(&self.vm, entity_of(viewer), entity_of(id))
    }

    fn can_hear(&mut self, listener: Vec3, source: Vec3) -> bool {
        self.world.map.visibility_mut().can_hear(listener, source)
    }
}

impl Animated for Level {
    fn poses(&self, mut visit: impl FnMut(qs_animation::EntityId, Pose)) {
        let Self { vm, world, .. } = self;
        let Some(time) = world.fields.animation_time else { return };
        for entity in world.senders(vm) {
            let pose = Pose::new(vm.get(entity, world.fields.frame), vm.get(entity, time));
            let id = qs_animation::EntityId::new(entity.number() as u16);
            visit(id, pose.with_generation(world.entities.generation(entity)));
        }
    }
}
