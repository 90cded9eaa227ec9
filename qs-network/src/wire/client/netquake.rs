//! What a client does in NetQuake's family of protocols, which DarkPlaces' is of.

use std::time::Duration;

use super::{Client, ClientError, Handler, Phase};
use crate::protocol::{Clc, Download, Refusal, Svc, UserCommand, download_crc};
use crate::wire::connectionless::{Control, Knock, number, words};
use crate::wire::nq_netchan::NqNetchan;

/// The longest reliable message.
const MAX_MESSAGE: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_millis(250);

#[derive(Clone, Default)]
pub(super) struct NetQuake {
    pub netchan: NqNetchan,
    pub challenge: Vec<u8>,
    /// The frames that came since its last packet but one, and how many are older than the last.
    frames: (Vec<u32>, usize),
    /// When the level's time was last told.
    timed_at: Duration,
    /// The file that is arriving, and its size. Blocks may come in any order.
    file: Option<(Vec<u8>, usize)>,
}

impl<H: Handler> Client<H> {
    pub(super) fn knock(&mut self) {
        let password = self.own_key("password").and_then(|it| number(&it)).unwrap_or(0);
        let knock =
            Knock { is_proquake: self.options.dialect.is_proquake, password, ..Knock::default() };
        self.out.push(self.server, &[&knock.to_datagram()]);
    }

    pub(super) fn handle_control(
        &mut self,
        now: Duration,
        datagram: &[u8],
    ) -> Result<(), ClientError> {
        match Control::parse(self.server, datagram).filter(|_| self.is_netquake()) {
            Some(Control::Accept { is_proquake }) => {
                self.extensions.dialect.is_proquake = is_proquake;
                (self.phase, self.heard_at) = (Phase::Connected, Some(now));
            }
            Some(Control::Reject(reason)) => return Err(ClientError::Refused(reason)),
            _ => {}
        }
        Ok(())
    }

    fn own_key(&self, key: &str) -> Option<Vec<u8>> {
        let info = self.options.plain_userinfo();
        let parts: Vec<_> = info.split(|&byte| byte == b'\\').skip(1).collect();
        parts.as_chunks().0.iter().find(|[it, _]| *it == key.as_bytes()).map(|it| it[1].into())
    }

    pub(super) fn handle_netquake(
        &mut self,
        now: Duration,
        datagram: &[u8],
    ) -> Result<(), ClientError> {
        let netchan = &mut self.netquake.netchan;
        let Some(message) = netchan.receive(datagram, &mut self.fragments, MAX_MESSAGE) else {
            return Ok(());
        };
        netchan.acknowledge(self.server, &mut self.out);
        self.heard_at = Some(now);
        self.read_messages(&message)
    }

    /// Acts on a message that only this family has, and gives whether this is one.
    pub(super) fn obey_netquake(&mut self, message: Svc<'_>) -> Result<bool, ClientError> {
        let own = &mut self.netquake;
        match message {
            Svc::LevelInfo { slots, title, models, sounds, .. } => {
                (self.state, self.classic) = Default::default();
                (self.state.slots, self.state.title) = (slots, title.into());
                self.state.apply(Svc::ModelList { skip: 0, names: models, next: 0 })?;
                self.state.apply(Svc::SoundList { skip: 0, names: sounds, next: 0 })?;
                (self.phase, self.commands[2].time) = (Phase::Loading, None);
                self.downloads.forget_level();
            }
            Svc::SignonNum { stage: 1 } => {
                self.state.player = self.state.view_entity.and_then(|it| it.try_into().ok());
                self.introduce();
                self.state.has_lists = true;
                self.downloads.want_for_level(self.handler.missing_files(&self.state.0));
            }
            Svc::SignonNum { stage: 2 } => self.send_line("spawn"),
            Svc::SignonNum { stage: 3 } => self.send_line("begin"),
            Svc::Time { time } => {
                (self.state.time, own.timed_at) = (time, self.heard_at.unwrap_or_default());
            }
            Svc::Entities { frame, sequence, entries } if self.phase >= Phase::Spawning => {
                (self.phase, self.state.acknowledged) = (Phase::Active, sequence);
                own.frames.0.extend(Some(frame).filter(|_| own.frames.0.len() < 64));
                entries.iter().for_each(|entry| self.state.update_entity(entry.into()));
            }
            Svc::DownloadData { offset, data } => {
                let (start, end) = (offset as usize, (offset as usize).saturating_add(data.len()));
                if let Some((file, _)) = own.file.as_mut().filter(|(_, size)| end <= *size) {
                    file.resize(file.len().max(end), 0);
                    file[start..end].copy_from_slice(data);
                    self.send_unreliable(Clc::AckDownloadData {
                        offset,
                        length: data.len() as u16,
                    });
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Acts on a stuffed line that is about a download, and gives whether this is one.
    pub(super) fn run_darkplaces_line(&mut self, line: &[u8]) -> Result<bool, ClientError> {
        let (mut words, file) = (words(line), &mut self.netquake.file);
        let name = words.next().unwrap_or_default();
        let [size, crc] = [(); 2].map(|()| words.next().and_then(number).unwrap_or(0) as usize);
        let refused = Download::Refused { name: b"", why: Refusal::Missing };
        match (name, file.take()) {
            (b"cl_downloadbegin", _) if size > self.options.max_download => {
                return Err(ClientError::Limit(self.options.max_download, "bytes in a download"));
            }
            (b"cl_downloadbegin", _) => {
                *file = Some((Vec::new(), size));
                self.send_line("sv_startdownload");
            }
            (b"cl_downloadfinished", Some((data, _)))
                if (data.len(), download_crc(&data).into()) == (size, crc) =>
            {
                self.take_download(Download::Part { percent: 100, data: &data })?;
            }
            (b"cl_downloadfinished" | b"stopdownload", _) => self.take_download(refused)?,
            (_, kept) => {
                *file = kept;
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `CL_SendPlayerInfo`: these keys go as commands.
    fn introduce(&mut self) {
        for (command, key) in
            [("name", "name"), ("rate", "rate"), ("playermodel", "model"), ("playerskin", "skin")]
        {
            self.own_key(key).into_iter().for_each(|value| {
                self.send_line([command.as_bytes(), b" \"", &value, b"\""].concat())
            });
        }
        let [top, bottom] = ["topcolor", "bottomcolor"]
            .map(|key| self.own_key(key).and_then(|it| number(&it)).unwrap_or(0));
        self.send_line(format!("color {top} {bottom}"));
    }

    /// `CL_SendMove`. In DarkPlaces each move and each acknowledgement goes in two packets.
    pub(super) fn transmit_netquake(&mut self, now: Duration) {
        if self.phase == Phase::Active && self.dialect().is_classic() {
            let command = UserCommand { time: Some(self.state.time), ..self.commands[2] };
            self.send_unreliable(Clc::NetQuakeMove { command });
            self.commands[2].impulse = 0;
        } else if self.phase == Phase::Active {
            let time = self.state.time + now.saturating_sub(self.netquake.timed_at).as_secs_f32();
            let [_, older, newest] = self.commands;
            let time = Some(time.max(newest.time.unwrap_or(time)));
            let newest =
                UserCommand { sequence: self.netquake.netchan.sent.max(1), time, ..newest };
            for command in [older, newest].into_iter().filter(|it| it.time.is_some()) {
                self.send_unreliable(Clc::DarkPlacesMove { command });
            }
            self.commands = [older, newest, UserCommand { impulse: 0, ..newest }];
        }
        let NetQuake { netchan, frames: (frames, older), .. } = &mut self.netquake;
        for &frame in &*frames {
            Clc::AckFrame { frame }.encode(self.extensions.dialect, &mut self.unreliable);
        }
        frames.drain(..*older);
        *older = frames.len();
        netchan.send_reliable((now, PATIENCE), self.server, &mut self.netchan.queue, &mut self.out);
        netchan.send_unreliable(self.server, &self.unreliable, &mut self.out);
    }
}
