//! The Debug Adapter Protocol, by which editors drive a [`Debugger`].

mod requests;
mod transport;

use std::io::{self, BufRead, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use dapts::{OutputEvent, OutputEventCategory, StoppedEvent, StoppedEventReason, event};
use parking_lot::Mutex;
use requests::{Adapter, Next, THREAD};
use transport::Sender;

use crate::{Debugger, Reason, Result};

/// What makes a debugger of the arguments of a `launch` request.
pub type Launcher<'a> = &'a dyn Fn(&serde_json::Value) -> Result<Debugger>;

/// Answers an editor until it disconnects. A thread reads `input`, so that a run can be paused.
///
/// # Errors
/// If a stream fails, or the input is not the protocol's.
pub fn serve(
    mut input: impl BufRead + Send + 'static,
    output: impl Write,
    launch: Launcher<'_>,
) -> io::Result<()> {
    let (interruption, (sender, requests)) =
        (Arc::new(Mutex::new(Arc::<AtomicBool>::default())), mpsc::channel());
    let shared = Arc::clone(&interruption);
    std::thread::Builder::new().spawn(move || {
        while let Some(request) = transport::read(&mut input).transpose() {
            let stops = request
                .as_ref()
                .map_or(true, |it| ["pause", "disconnect", "terminate"].contains(&&it.command[..]));
            if stops {
                shared.lock().store(true, Ordering::Relaxed);
            }
            if sender.send(request).is_err() {
                break;
            }
        }
    })?;

    let (mut adapter, mut out) = (Adapter::default(), Sender::new(output));
    for request in requests {
        let request = request?;
        let (outcome, next) = adapter.answer(&request, launch);
        out.respond(&request, outcome)?;
        match (next, &mut adapter.debugger) {
            (Next::Leave, _) => break,
            (Next::Terminate, _) => out.event::<event::Terminated>(Default::default())?,
            (Next::Configure, Some(debugger)) => {
                *interruption.lock() = debugger.interruption();
                out.event::<event::Initialized>(Default::default())?;
            }
            (Next::Travel(travel), Some(debugger)) => {
                let outcome = travel(debugger);
                tell_stop(debugger, outcome, &mut out)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// The end of the game is a stop too, since there is a way back from it.
fn tell_stop(
    debugger: &mut Debugger,
    outcome: Result<()>,
    out: &mut Sender<impl Write>,
) -> io::Result<()> {
    use StoppedEventReason as Why;
    let (reason, description, id) = match (outcome, debugger.stop().reason.clone()) {
        (Err(error), _) => (Why::Exception, Some(error.to_string()), None),
        (_, Reason::Start) => (Why::Entry, Some("The start of the game".into()), None),
        (_, Reason::Step) => (Why::Step, None, None),
        (_, Reason::Pause) => (Why::Pause, None, None),
        (_, Reason::Breakpoint { id }) => (Why::Breakpoint, None, Some(id)),
        (_, Reason::Change { id, place, old, new }) => {
            (Why::DataBreakpoint, Some(format!("{place}: {old} -> {new}")), Some(id))
        }
        (_, Reason::Error { message } | Reason::End { error: Some(message) }) => {
            (Why::Exception, Some(message), None)
        }
        (_, Reason::End { error: None }) => (Why::Pause, Some("The end of the game".into()), None),
    };
    let note = description.as_ref().map(|it| format!("{:.3} s: {it}\n", debugger.stop().seconds));
    for (category, output) in [
        (OutputEventCategory::Stdout, debugger.take_output()),
        (OutputEventCategory::Console, note.unwrap_or_default()),
    ] {
        if !output.is_empty() {
            out.event::<event::Output>(OutputEvent {
                category: Some(category),
                output,
                ..Default::default()
            })?;
        }
    }
    out.event::<event::Stopped>(StoppedEvent {
        reason,
        text: description.clone(),
        description,
        thread_id: Some(THREAD),
        all_threads_stopped: Some(true),
        hit_breakpoint_ids: id.map(|it| vec![it.into()]),
        preserve_focus_hint: None,
    })
}
