//! The protocol's messages: JSON, after a header with its length.

use std::io::{self, BufRead, ErrorKind, Read, Write};

use dapts::{Event, IEvent, Request, Response};
use serde_json::{Value, json};

const MAX_LINE: u64 = 1024;
const MAX_MESSAGE: usize = 16 << 20;

/// `None` at the end of the input.
pub(super) fn read(input: &mut impl BufRead) -> io::Result<Option<Request>> {
    let bad = |problem: &str| io::Error::new(ErrorKind::InvalidData, problem);
    let (mut length, mut line) = (None, String::new());
    loop {
        line.clear();
        if input.by_ref().take(MAX_LINE).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        match line.trim().split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse().ok().filter(|it| *it <= MAX_MESSAGE);
            }
            Some(_) => {}
            None => break,
        }
    }
    let mut body =
        vec![0; length.ok_or_else(|| bad("a message has no Content-Length of at most 16 MiB"))?];
    input.read_exact(&mut body)?;
    Ok(Some(serde_json::from_slice(&body)?))
}

pub(super) struct Sender<W> {
    out: W,
    seq: i64,
}

impl<W: Write> Sender<W> {
    pub(super) fn new(out: W) -> Self {
        Self { out, seq: 0 }
    }

    fn send(&mut self, kind: &str, mut message: Value) -> io::Result<()> {
        self.seq += 1;
        (message["seq"], message["type"]) = (self.seq.into(), kind.into());
        let body = message.to_string();
        write!(self.out, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        self.out.flush()
    }

    pub(super) fn respond(
        &mut self,
        to: &Request,
        outcome: crate::Result<Value>,
    ) -> io::Result<()> {
        let (success, message) = (outcome.is_ok(), outcome.as_ref().err().map(ToString::to_string));
        let body = outcome.ok().filter(|it| !it.is_null());
        let mut response = json!(Response { request_seq: to.seq, success, message, body });
        response["command"] = to.command.as_str().into();
        self.send("response", response)
    }

    pub(super) fn event<E: IEvent>(&mut self, body: E::Body) -> io::Result<()> {
        self.send("event", json!(Event::new(0, E::EVENT.into(), body)))
    }
}
