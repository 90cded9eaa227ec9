//! What a client does with its server's packets.

use std::net::SocketAddr;
use std::time::Duration;

use super::{Client, ClientError, ClientState, Handler, Phase, State};
use crate::EntityId;
use crate::protocol::{
    Dialect, Download, EntityUpdate, Entry, List, Pext, Reader, Svc, angle_to_short, short_to_angle,
};
use crate::wire::connectionless::{Extensions, Reply, words};
use crate::wire::datagrams::CONNECTIONLESS;
use crate::wire::netchan::Netchan;

/// The longest line of stuffed text.
const MAX_STUFFED: usize = 1 << 18;

impl<H: Handler> Client<H> {
    /// Takes a datagram, whatever it holds. One that is not from its server is ignored.
    #[doc(alias = "CL_ReadPackets")]
    pub fn handle(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        if from != self.server || self.phase == Phase::Disconnected {
            return;
        }
        let outcome = match datagram.strip_prefix(CONNECTIONLESS) {
            Some(text) => Reply::parse(text).map_or(Ok(()), |it| self.handle_reply(now, it)),
            None if self.phase < Phase::Connected => self.handle_control(now, datagram),
            None if self.is_netquake() => self.handle_netquake(now, datagram),
            None => self.handle_packet(now, datagram),
        };
        if let Err(error) = outcome {
            self.fail(error);
        }
    }

    /// `CL_ConnectionlessPacket`.
    fn handle_reply(&mut self, now: Duration, reply: Reply<'_>) -> Result<(), ClientError> {
        match (self.phase, reply) {
            (Phase::Challenging | Phase::Connecting, _) if self.is_netquake() => match reply {
                Reply::DarkPlacesChallenge(text) => {
                    self.netquake.challenge = text.into();
                    if std::mem::replace(&mut self.phase, Phase::Connecting) != Phase::Connecting {
                        self.asked_at = None;
                    }
                }
                Reply::Accept => (self.phase, self.heard_at) = (Phase::Connected, Some(now)),
                Reply::Reject(reason) => return Err(ClientError::Refused(reason.into())),
                _ => {}
            },
            (Phase::Challenging, Reply::Challenge(challenge, offer)) => {
                let wanted = self.options.dialect;
                // These are never offered.
                let dialect =
                    Dialect { pext_qs: wanted.pext_qs, ..offer.dialect.shared_with(wanted) };
                let fragment = offer.fragment.filter(|_| self.options.fragments);
                (self.challenge, self.extensions) = (challenge, Extensions { dialect, fragment });
                (self.phase, self.asked_at) = (Phase::Connecting, None);
            }
            (Phase::Connecting, Reply::Accepted) => {
                let mut early = std::mem::take(&mut self.netchan.queue);
                self.netchan = Netchan::new(self.extensions, Some(self.options.qport));
                (self.phase, self.heard_at) = (Phase::Connected, Some(now));
                self.send_line("new");
                self.netchan.queue.append(&mut early);
            }
            (Phase::Connecting, _) if reply == Reply::BAD_CHALLENGE => {
                self.phase = Phase::Challenging
            }
            (Phase::Connecting, Reply::Print(text)) => {
                let text = text.strip_suffix(b"\0").unwrap_or(text);
                return Err(ClientError::Refused(text.trim_ascii().into()));
            }
            (_, Reply::Chunk(file, bytes)) if self.downloads.is_current(file) => {
                let message = Svc::decode(&mut Reader::new(self.dialect(), bytes));
                if let Ok(message @ Svc::Download { .. }) = message {
                    self.handler.message(&self.state.0, &message);
                    return self.obey(message);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn handle_packet(&mut self, now: Duration, datagram: &[u8]) -> Result<(), ClientError> {
        let mut fragments = std::mem::take(&mut self.fragments);
        if let Some(packet) = self.netchan.receive(datagram, &mut fragments) {
            self.heard_at = Some(now);
            self.state.acknowledged = self.netchan.received;
            let gap = packet.gap.min(u64::BITS - 1);
            self.losses = (self.losses << gap | !(!0 << gap)) << 1;
            self.read_messages(packet.payload)?;
        }
        self.fragments = fragments;
        Ok(())
    }

    pub(super) fn read_messages(&mut self, payload: &[u8]) -> Result<(), ClientError> {
        let mut input = Reader::new(self.dialect(), payload);
        while !input.unread().is_empty() && self.phase != Phase::Disconnected {
            self.read_message(&mut input)?;
        }
        Ok(())
    }

    pub(super) fn take_download(&mut self, step: Download<'_>) -> Result<(), ClientError> {
        let is_chunked = self.dialect().pext.contains(Pext::CHUNKEDDOWNLOADS);
        if let Some((name, file)) = self.downloads.receive(step, is_chunked)? {
            self.handler.downloaded(&name, file);
        }
        Ok(())
    }

    fn read_message(&mut self, input: &mut Reader<'_>) -> Result<(), ClientError> {
        let dialect = input.dialect();
        if let Some(rest) = Svc::after_temp_entity(input.unread()) {
            let mut own = Reader::new(dialect, rest);
            if self.handler.temp_entity(&self.state.0, &mut own) {
                *input = own;
                return Ok(());
            }
        }
        let message = Svc::decode(input)?;
        self.extensions.dialect = input.dialect();
        self.handler.message(&self.state.0, &message);
        match message {
            Svc::CsqcEntities { rest } | Svc::CsqcEntitiesSized { rest } => {
                *input = Reader::new(dialect, rest);
                self.read_csqc_entities(input, matches!(message, Svc::CsqcEntitiesSized { .. }))?;
            }
            Svc::CgamePacket { rest } => {
                *input = Reader::new(dialect, rest);
                self.handler.event(&self.state.0, input)?;
            }
            Svc::CgamePacketSized { data } => {
                self.handler.event(&self.state.0, &mut Reader::new(dialect, data))?;
            }
            Svc::TempEntitySized { data, .. } => {
                self.handler.temp_entity(&self.state.0, &mut Reader::new(dialect, data));
            }
            _ => self.obey(message)?,
        }
        Ok(())
    }

    fn obey(&mut self, message: Svc<'_>) -> Result<(), ClientError> {
        match message {
            Svc::Disconnect => return Err(ClientError::Dropped),
            Svc::ServerData { data } => {
                (self.state, self.classic) =
                    (State(ClientState::new(&data).into()), Default::default());
                (self.phase, self.delta_sequence) = (Phase::Loading, None);
                self.downloads.forget_level();
                self.ask_for_list("soundlist");
            }
            Svc::SoundList { next: 0, .. } => {
                self.state.apply(message)?;
                self.ask_for_list("modellist");
            }
            Svc::ModelList { next: 0, .. } | Svc::ModelListShort { next: 0, .. } => {
                self.state.apply(message)?;
                if !std::mem::replace(&mut self.state.has_lists, true) {
                    self.downloads.want_for_level(self.handler.missing_files(&self.state.0));
                }
            }
            Svc::StuffText { text } => self.stuff(text)?,
            Svc::Download { step } => self.take_download(step)?,
            Svc::ChokeCount { count } => {
                self.losses &= !0 << (u32::from(count) + 1).min(u64::BITS - 1)
            }
            Svc::SetAngle { angles } => self.command_mut().angles = angles,
            Svc::SetAngleDelta { angles } => {
                let view = &mut self.command_mut().angles;
                *view = (*view + angles).map(|degrees| short_to_angle(angle_to_short(degrees)));
            }
            Svc::UpdateEntities { time, updates } => self.update_entities(time, updates),
            _ if self.obey_classic(message) => {}
            _ if self.is_netquake() && self.obey_netquake(message)? => {}
            _ => self.state.apply(message)?,
        }
        Ok(())
    }

    fn ask_for_list(&mut self, list: &str) {
        if self.dialect().is_classic() {
            self.send_line(format!("{list} {} 0", self.state.level));
        }
    }

    fn stuff(&mut self, text: &[u8]) -> Result<(), ClientError> {
        for part in text.split_inclusive(|&byte| byte == b'\n') {
            if self.stuffed.len() + part.len() > MAX_STUFFED {
                return Err(ClientError::Limit(MAX_STUFFED, "bytes in a line of stuffed text"));
            }
            self.stuffed.extend_from_slice(part);
            if self.stuffed.pop_if(|byte| *byte == b'\n').is_some() {
                let line = std::mem::take(&mut self.stuffed);
                self.run_line(line.trim_ascii())?;
            }
        }
        Ok(())
    }

    fn run_line(&mut self, line: &[u8]) -> Result<(), ClientError> {
        let mut words = words(line);
        match (words.next(), self.phase) {
            (None, _) | (_, Phase::Disconnected) => {}
            _ if line == b"cmd protocols" => {
                self.send_line(format!("protocols {}", self.options.dialect.version()));
            }
            (Some(b"reconnect"), _) if self.is_netquake() => self.phase = Phase::Connected,
            (Some(b"cmd"), phase)
                if line.starts_with(b"cmd")
                    && (!self.handler.has_console()
                        || phase != Phase::Active && signs_on(line)) =>
            {
                self.send_line(line[3..].trim_ascii());
            }
            _ if self.is_netquake() => {
                if !self.run_darkplaces_line(line)? {
                    self.handler.stuffed(&self.state.0, line);
                }
            }
            (Some(b"fullserverinfo"), _) => {
                self.state.set_server_info(words.next().unwrap_or_default())?;
            }
            (Some(b"skins"), Phase::Spawning) => {
                self.phase = Phase::Active;
                self.send_line(format!("begin {}", self.state.level));
            }
            (Some(b"changing"), _) => self.phase = Phase::Connected,
            (Some(b"reconnect"), _) => {
                self.phase = Phase::Connected;
                self.send_line("new");
            }
            _ => self.handler.stuffed(&self.state.0, line),
        }
        Ok(())
    }

    /// `CLFTE_ParseEntities`.
    fn update_entities<'a>(&mut self, time: f32, updates: List<'a, EntityUpdate<'a>>) {
        let mut is_in_step = self.delta_sequence.is_some();
        for update in updates.iter() {
            is_in_step |= update == EntityUpdate::Clear;
            self.state.update_entity(update);
        }
        if is_in_step {
            self.delta_sequence = Some(self.netchan.received);
        } else {
            // Its next packet has no `clc_delta`, which asks for them all afresh.
            self.state.entities.clear();
        }
        self.state.time = time;
    }

    /// `CSQC_ParseEntities`.
    fn read_csqc_entities(
        &mut self,
        input: &mut Reader<'_>,
        is_sized: bool,
    ) -> Result<(), ClientError> {
        loop {
            match input.entry()? {
                Entry::Update(entity) => {
                    let is_new = self.state.csqc_entities.insert(entity);
                    let length = is_sized.then(|| input.short()).transpose()?;
                    let own = length.map(|it| input.bytes(it.into())).transpose()?;
                    let mut own = own.map(|bytes| Reader::new(input.dialect(), bytes));
                    let input = own.as_mut().unwrap_or(input);
                    self.handler.update_entity(&self.state.0, entity, is_new, input)?;
                }
                Entry::Remove(entity) => self.remove_csqc_entity(entity),
                Entry::Clear => {
                    while let Some(&entity) = self.state.csqc_entities.first() {
                        self.remove_csqc_entity(entity);
                    }
                }
                Entry::End => return Ok(()),
            }
        }
    }

    fn remove_csqc_entity(&mut self, entity: EntityId) {
        self.state.animation.remove(&entity);
        if self.state.csqc_entities.remove(&entity) {
            self.handler.remove_entity(&self.state.0, entity);
        }
    }
}

/// Whether a stuffed `cmd` is a step of signing on, and not the game's.
fn signs_on(line: &[u8]) -> bool {
    const STEPS: &str = "challengeconnect pext new soundlist modellist prespawn spawn begin";
    words(line).nth(1).is_some_and(|word| STEPS.split(' ').any(|it| it.as_bytes() == word))
}
