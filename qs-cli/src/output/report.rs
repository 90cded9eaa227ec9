//! Writes a tool's result on stdout.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write, stdout};

use anyhow::{Context, Result};
use serde::Serialize;

/// Writes `data` as one line of JSON, or else `text`.
pub(crate) fn print(json: bool, data: &impl Serialize, text: impl Display) -> Result<()> {
    write(|out| match json {
        true => serde_json::to_writer(&mut *out, data)
            .map_err(io::Error::from)
            .and_then(|()| writeln!(out)),
        false => write!(out, "{text}"),
    })
}

pub(crate) fn write(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Follows a QuakeC error with the values of its calls.
pub(crate) fn tell_values(error: &qs_server::Error) {
    if let qs_server::Cause::Program(fault) = error.cause() {
        fault.values().lines().for_each(|line| super::streams::remark(qs_server::printable(line)));
    }
}
