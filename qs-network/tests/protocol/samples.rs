//! Random messages of every kind, with values that a dialect carries exactly.

use glam::Vec3;
use qs_network::EntityId;
use qs_network::protocol::*;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

pub struct Dice {
    pub dialect: Dialect,
    pub rng: Pcg32,
}

impl Dice {
    /// Zero, small and wide numbers are all common, since they choose between layouts.
    pub fn long(&mut self) -> u32 {
        self.rng.next_u32()
            & [0, 1, 7, 0xff, 0x7ff, 0xffff, !0, !0][self.rng.next_u32() as usize % 8]
    }

    fn short(&mut self) -> u16 {
        self.long() as u16
    }

    fn byte(&mut self) -> u8 {
        self.long() as u8
    }

    fn flag(&mut self) -> bool {
        self.rng.next_u32().is_multiple_of(2)
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.rng.next_u32().is_multiple_of(4) { Some(make(self)) } else { None }
    }

    fn three<T>(&mut self, make: fn(&mut Self) -> T) -> [T; 3] {
        std::array::from_fn(|_| make(self))
    }

    fn shorts(&mut self) -> [i16; 3] {
        self.three(|it| it.short() as i16)
    }

    fn float(&mut self) -> f32 {
        self.long() as i32 as f32 / 7.0
    }

    fn has_floats(&self) -> bool {
        self.dialect.pext.contains(Pext::FLOATCOORDS)
    }

    fn coord(&mut self) -> f32 {
        if self.has_floats() { self.float() } else { f32::from(self.short() as i16) / 8.0 }
    }

    fn point(&mut self) -> Vec3 {
        if self.flag() { self.three(Self::coord).into() } else { Vec3::ZERO }
    }

    fn angle(&mut self) -> u16 {
        self.short() & if self.has_floats() { !0 } else { 0xff00 }
    }

    fn angles(&mut self) -> Vec3 {
        self.three(Self::angle).map(short_to_angle).into()
    }

    fn is_netquake(&self) -> bool {
        self.dialect.protocol != Protocol::QuakeWorld
    }

    fn entity(&mut self) -> u32 {
        self.long()
            % if self.is_netquake() || self.dialect.is_classic() { 1 << 16 } else { 1 << 23 }
    }

    fn id(&mut self) -> EntityId {
        EntityId::new(self.long() % 32_769).unwrap_or(EntityId::MAX)
    }

    pub fn text(&mut self) -> Vec<u8> {
        (0..self.byte() % 20).map(|_| self.byte().max(1)).collect()
    }

    pub fn state(&mut self) -> EntityState {
        let mut it = EntityState::default();
        macro_rules! sometimes {
            ($($place:expr => $value:expr;)+) => { $(if self.flag() { $place = $value; })+ };
        }
        sometimes! {
            it.origin => self.point(); it.angles => self.three(Self::angle);
            it.model => self.short(); it.second_model => self.short(); it.frame => self.short();
            it.skin => self.short() as i16; it.colormap => self.byte(); it.effects => self.long();
            it.flags => RenderFlags::from_bits_retain(self.byte());
            it.alpha => self.byte(); it.scale => self.byte(); it.fatness => self.byte() as i8;
            it.colormod => self.three(Self::byte); it.glowmod => self.three(Self::byte);
            it.glow_size => self.byte(); it.glow_colour => self.byte();
            it.tag_entity => self.short() / 2; it.tag_index => self.byte();
            it.light_colour => self.three(Self::short); it.light_radius => self.short();
            it.light_style => self.byte(); it.light_flags => self.byte();
            it.trail_effect => self.short() / 4; it.emit_effect => self.short() / 4;
            it.solid => Solid::of_box(Vec3::new(-16.0, -16.0, -24.0), Vec3::splat(40.0));
            it.solid => Solid::MODEL;
            it.draw_flags => self.byte(); it.gravity_dir => [self.byte(), self.byte()];
        }
        if it.has_abs_light() {
            it.abs_light = self.byte();
        }
        if self.dialect.pext2.contains(Pext2::NEWSIZEENCODING) {
            sometimes! { it.base_bone => self.byte(); it.base_frame => self.short(); }
        }
        if self.flag() {
            let info = &mut it.pred_info;
            sometimes! {
                info.movetype => self.byte() % 64; info.msec => self.byte();
                info.on_ground => true; info.jump_held => true;
                info.movement => self.shorts(); info.velocity => self.shorts();
            }
        }
        it
    }

    fn classic_state(&mut self) -> ClassicState {
        let mut state = self.state();
        (state.model, state.frame, state.skin) =
            (state.model & 255, state.frame & 255, state.skin & 127);
        ClassicState::of(&state, self.dialect)
    }

    fn update(&mut self) -> EntityUpdate<'static> {
        let fields = Fields::from_bits_truncate(self.rng.next_u32());
        match self.byte() % 4 {
            0 => EntityUpdate::Delta(
                self.id(),
                EntityDelta::new(self.dialect, &self.state(), fields),
            ),
            1 => EntityUpdate::Remove(self.id()),
            _ => EntityUpdate::Clear,
        }
    }

    fn frame_entry(&mut self) -> FrameEntry {
        let (entity, mut state) = (self.id().min(FrameEntry::LAST), self.state());
        (state.skin, state.emit_effect) = (state.skin & 255, 0);
        state.light_colour = state.light_colour.map(|part| part & !3);
        let fields = Fields::from_bits_truncate(self.rng.next_u32());
        match self.flag() {
            true => {
                FrameEntry::Delta(entity, EntityDelta::new(Dialect::DARKPLACES, &state, fields))
            }
            false => FrameEntry::Remove(entity),
        }
    }

    fn sound(&mut self) -> Sound {
        let mut it = Sound::default();
        (it.entity, it.channel, it.sample) = (self.entity(), self.byte(), self.short());
        (it.origin, it.flags) = (self.point(), self.maybe(Self::byte).unwrap_or(0) & !1);
        [it.volume, it.attenuation, it.pitch] = self.three(|dice| dice.maybe(Self::byte));
        (it.offset, it.velocity) =
            (self.maybe(|dice| dice.short() as i16), self.maybe(Self::shorts));
        it
    }

    pub fn temp_entities(&mut self) -> Vec<TempEntity> {
        use TempEntity::*;
        let ([origin, start, end], [mins, maxs, velocity]) =
            (self.three(Self::point), self.three(Self::point));
        let (entity, [count, colour, life], many) =
            (self.entity(), self.three(Self::byte), self.short());
        let (rgb, speed) = (self.three(Self::byte), self.coord());
        vec![
            Spike { origin },
            SuperSpike { origin },
            Gunshot { origin },
            QwGunshot { count, origin },
            Explosion { origin },
            QwExplosion { origin },
            Explosion2 { origin, colour, colours: count },
            TarExplosion { origin },
            Lightning1 { entity, start, end },
            Lightning2 { entity, start, end },
            Lightning3 { entity, start, end },
            Beam { entity, start, end },
            WizSpike { origin },
            KnightSpike { origin },
            LavaSplash { origin },
            Teleport { origin },
            Blood { count, origin },
            LightningBlood { origin },
            Spark { origin, velocity: rgb.map(u8::cast_signed), count },
            BloodShower { mins, maxs, speed, count: many },
            ExplosionRgb { origin, colour: rgb },
            ParticleCube {
                mins,
                maxs,
                velocity,
                count: many,
                colour,
                falls: self.flag(),
                jitter: speed,
            },
            Rain { mins, maxs, velocity, count: many, colour },
            Snow { mins, maxs, velocity, count: many, colour },
            GunshotQuad { origin },
            SpikeQuad { origin },
            SuperSpikeQuad { origin },
            ExplosionQuad { origin },
            SmallFlash { origin },
            CustomFlash { origin, radius: count, life, colour: rgb },
            FlameJet { origin, velocity, count },
            PlasmaBurn { origin },
            FlyingBlood { origin, velocity: rgb.map(u8::cast_signed), count },
            Rail { start, end, angles: origin },
            Smoke { origin, velocity, count },
            BigExplosion { origin },
            PlasmaHit { origin, velocity, count },
        ]
    }

    /// Gives `visit` a server message of each kind.
    pub fn server_messages(&mut self, visit: impl FnMut(Svc<'_>)) {
        let (dialect, texts, [a, b, c]) =
            (self.dialect, self.three(Self::text), &mut [const { Vec::new() }; 3]);
        let [text, name, value] = texts.each_ref().map(Vec::as_slice);
        let names = List::pack(dialect, [text, name].into_iter().filter(|it| !it.is_empty()), a);
        let updates = List::pack(dialect, (0..self.byte() % 9).map(|_| self.update()), b);
        let (sequence, time, framerate, animtime) =
            (self.float(), self.float(), f64::from(self.long()) / 3.0, 0.1);
        let states = List::pack(
            dialect,
            self.maybe(|it| (it.id(), AnimationState { sequence, time, framerate, animtime })),
            c,
        );
        let ([slot, index, count], [short, other, third]) =
            (self.three(Self::byte), self.three(Self::short));
        let ([origin, start, end], angles, entity) =
            (self.three(Self::point), self.angles(), self.entity());
        let (is_netquake, flag, mut movevars) =
            (self.is_netquake(), self.flag(), MoveVars::default());
        (movevars.gravity, movevars.water_friction) = (sequence, time);
        let slots =
            if dialect.pext2.contains(Pext2::MAXPLAYERS) { count } else { ServerData::PLAIN_SLOTS };
        let data = ServerData {
            dialect,
            level: self.long(),
            game: name,
            slots,
            slot: if dialect.is_mvd {
                0
            } else if dialect.is_classic() {
                slot % 128
            } else {
                slot
            },
            is_spectator: flag && dialect.is_classic() && !dialect.is_mvd,
            demo_time: if dialect.is_mvd { time } else { 0.0 },
            title: text,
            movevars,
            entity_gravity: time,
        };
        let is_chunked = dialect.pext.contains(Pext::CHUNKEDDOWNLOADS);
        let steps = [
            Download::Start { name, size: self.long() / 2 },
            Download::Chunk { index: self.long() / 2, data: &[7; Download::CHUNK] },
            Download::Part { percent: count, data: text },
            Download::Refused {
                name: if is_chunked { name } else { b"" },
                why: if is_chunked && flag { Refusal::Forbidden } else { Refusal::Missing },
            },
        ];
        let kind = [Precache::Model, Precache::Particle, Precache::Sound][usize::from(count % 3)];
        let (buffer, mut client_data) = (&mut Vec::new(), ClientData::default());
        let entries = List::pack(
            Dialect::DARKPLACES,
            (0..self.byte() % 9).map(|_| self.frame_entry()),
            buffer,
        );
        (client_data.velocity, client_data.punch_vector, client_data.punch_angle) =
            (origin, end, angles);
        (client_data.ideal_pitch, client_data.on_ground, client_data.in_water) =
            (count as i8, flag, self.flag());
        let (state, packed) = (self.classic_state(), &mut Vec::new());
        let delta = ClassicDelta::between(1 + short % 511, &ClassicState::default(), &state);
        let changes = [PacketEntry::Delta(delta), PacketEntry::Remove(1 + other % 511)];
        let changes = List::pack(dialect, changes.into_iter().filter(|_| !is_netquake), packed);
        let mut base = state;
        (base.effects, base.steps) = (0, false);
        let (mut player, mut actor, mut stats) =
            (PlayerState::default(), MvdPlayer::default(), BarStats::default());
        (player.slot, player.origin, player.frame, player.velocity) =
            (slot, origin, count, self.shorts());
        (player.msec, player.model, player.move_code) =
            (self.maybe(Self::byte), self.maybe(Self::byte), index % 8);
        (actor.delta.entity, actor.delta.frame, actor.delta.origin) =
            (slot.into(), Some(count.into()), delta.origin);
        (actor.weapon_frame, stats[0], stats[3]) =
            (self.maybe(Self::byte), self.shorts()[0].into(), count.into());
        let messages = [
            Svc::LevelInfo {
                slots: count,
                is_deathmatch: flag,
                title: text,
                models: names,
                sounds: names,
            },
            Svc::SignonNum { stage: count },
            Svc::DownloadData { offset: entity, data: text },
            Svc::Time { time },
            Svc::ClientData { data: client_data },
            Svc::Entities { frame: self.long(), sequence: self.long(), entries },
            Svc::Nop,
            Svc::Disconnect,
            Svc::ServerData { data },
            Svc::ModelList { skip: slot, names, next: count },
            Svc::ModelListShort { skip: short, names, next: count },
            Svc::SoundList { skip: slot, names, next: count },
            Svc::SoundListShort { skip: short, names, next: count },
            Svc::Precache { kind, index: short, name },
            Svc::ChokeCount { count },
            Svc::ServerInfo { key: name, value },
            Svc::SetPause { paused: flag },
            Svc::Print { level: if is_netquake { PrintLevel::HIGH.0 } else { count }, text },
            Svc::CenterPrint { text },
            Svc::StuffText { text },
            if is_netquake {
                Svc::Intermission { origin: Vec3::ZERO, angles: Vec3::ZERO }
            } else {
                Svc::Intermission { origin, angles }
            },
            Svc::Finale { text },
            Svc::Cutscene { text },
            Svc::SellScreen,
            Svc::CdTrack { track: index, loop_track: if is_netquake { count } else { index } },
            Svc::UpdateUserInfo { slot, user_id: self.long(), info: text },
            Svc::SetInfo { slot, key: name, value },
            Svc::UpdateName { slot, name },
            Svc::UpdateColors { slot, colours: count },
            Svc::UpdateFrags { slot, frags: short as i16 },
            Svc::UpdatePing { slot, milliseconds: short },
            Svc::UpdatePacketLoss { slot, percent: count },
            Svc::UpdateEnterTime { slot, seconds: time },
            Svc::UpdateStatByte { index, value: count },
            Svc::UpdateStatLong { index, value: self.long() as i32 },
            Svc::UpdateStatFloat { index, value: time },
            Svc::UpdateStatString { index, value },
            Svc::KilledMonster,
            Svc::FoundSecret,
            Svc::MaxSpeed { speed: time },
            Svc::EntGravity { scale: time },
            Svc::SetView { entity },
            Svc::SetAngle { angles },
            Svc::SetAngleDelta { angles },
            Svc::Damage { armour: index, blood: count, from: origin },
            Svc::SmallKick,
            Svc::BigKick,
            Svc::UpdateEntities { time, updates },
            Svc::FastUpdate { delta },
            Svc::SpawnBaseline { entity: delta.entity, state: base },
            Svc::ClassicStatic { state: base },
            Svc::PacketEntities { entries: changes },
            Svc::DeltaPacketEntities { from: count, entries: changes },
            Svc::PlayerInfo { player },
            Svc::MvdPlayerInfo { player: actor },
            Svc::MvdSetAngle { slot, angles },
            Svc::NetQuakeData { data: ClientData::default(), stats },
            Svc::CsqcEntities { rest: text },
            Svc::CsqcEntitiesSized { rest: text },
            Svc::Animation { states },
            Svc::CgamePacket { rest: text },
            Svc::CgamePacketSized { data: text },
            Svc::SpawnStatic {
                model: short,
                frame: slot,
                colormap: index,
                skin: count,
                origin,
                angles,
            },
            Svc::spawn_static(&self.state()),
            Svc::SpawnBaseline2 {
                entity: short.into(),
                delta: EntityDelta::new(
                    Dialect::QUAKEWORLD,
                    &EntityState::default(),
                    Fields::RESET,
                ),
            },
            Svc::SpawnStaticSound { origin, sample: short, volume: index, attenuation: count },
            Svc::LightStyle { style: index, pattern: text },
            Svc::LightStyleColour { style: short, colour: self.shorts(), pattern: text },
            Svc::SetPortalState { portal: short, areas: [other, third], open: flag },
            Svc::Sound { sound: self.sound() },
            Svc::StopSound { entity: entity % 8192, channel: count % 8 },
            Svc::TempEntitySized { netquake: flag, data: text },
            Svc::MuzzleFlash { entity },
            Svc::Particle { origin, direction: [slot as i8, -1, 1], count, colour: index },
            Svc::Effect { origin, model: short, first_frame: other, frames: count, rate: index },
            Svc::TrailParticles { entity, effect: short, start, end },
            Svc::PointParticles { effect: short, origin, velocity: end, count: other },
            Svc::ShowLmp { label: name, picture: text, x: index, y: count },
            Svc::HideLmp { label: name },
            Svc::ShowPic { zone: index, label: name, picture: text, x: short as i16, y: -1 },
            Svc::HidePic { label: name },
            Svc::MovePic { label: name, zone: index, x: -1, y: other as i16 },
            Svc::UpdatePic { label: name, picture: text },
            Svc::VoiceChat { slot, generation: index, sequence: count, data: text },
            Svc::SetInfoBlob { owner: slot, key: name, offset: entity, is_last: flag, data: text },
            Svc::Skybox { name },
            Svc::Achievement { name },
            Svc::Opaque { bytes: &[127, count] },
        ];
        let effects = self.temp_entities().into_iter().map(|effect| Svc::TempEntity { effect });
        messages
            .into_iter()
            .chain(effects)
            .chain(steps.map(|step| Svc::Download { step }))
            .for_each(visit);
    }

    fn command(&mut self) -> UserCommand {
        let mut it = UserCommand::default();
        (it.angles, it.movement) = (self.angles(), self.shorts().map(f32::from).into());
        (it.buttons, it.impulse, it.msec) = (self.byte().into(), self.byte().into(), self.byte());
        it
    }

    fn timed_command(&mut self) -> TimedCommand {
        let mut it =
            TimedCommand { time: self.long(), command: self.command(), ..Default::default() };
        (it.command.msec, it.command.cursor.impact) = (0, self.point());
        (it.controls.weapon, it.controls.devices[1].angles) = (self.long(), self.angles());
        let buffer = &mut Vec::new();
        assert_eq!(TimedCommands::pack([it; 2], buffer).iter().collect::<Vec<_>>(), [it; 2]);
        it
    }

    /// Gives `visit` a client message of each kind that can be decoded.
    pub fn client_messages(&mut self, visit: impl FnMut(Clc<'_>)) {
        let (text, [start, impact, origin], entity) =
            (&self.text()[..], self.three(Self::point), self.entity());
        let values = [
            Argument::String(text),
            Argument::Float(self.float()),
            Argument::Vector(start),
            Argument::Entity(entity),
            Argument::Integer(text.len() as i32),
            Argument::Other(7, text),
            Argument::Other(10, &[0xc0, 1, 2]),
            Argument::Other(12, &[1; 8]),
        ];
        let (arguments, [x, y, _]) =
            (Arguments::new(&values[..usize::from(self.byte() % 9)]).unwrap(), self.shorts());
        let (timed, buffer) = (self.three(Self::timed_command), &mut Vec::new());
        let mut command = self.command();
        (command.sequence, command.time, command.msec) = (self.long(), Some(self.float()), 0);
        (command.buttons, command.cursor.impact, command.cursor.entity) =
            (self.long(), impact, entity);
        let mut plain = self.command();
        (plain.time, plain.msec) = (command.time, 0);
        let messages = [
            Clc::NetQuakeMove { command: plain },
            Clc::DarkPlacesMove { command },
            Clc::AckFrame { frame: self.long() },
            Clc::AckDownloadData { offset: self.long(), length: self.short() },
            Clc::Disconnect,
            Clc::Nop,
            Clc::Move {
                checksum: self.byte(),
                loss: self.byte(),
                commands: self.three(Self::command),
            },
            Clc::StringCmd { text },
            Clc::Delta { sequence: self.byte() },
            Clc::TMove { origin },
            Clc::QcRequest { arguments, name: text },
            Clc::PrydonCursor { x, y, start, impact, entity },
            Clc::VoiceChat { generation: self.byte(), sequence: self.byte(), data: text },
            Clc::TimedMove { loss: self.byte(), commands: TimedCommands::pack(timed, buffer) },
        ];
        messages.into_iter().for_each(visit);
    }
}
