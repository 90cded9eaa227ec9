//! Console text for a runner whose first level is held.

use bstr::ByteSlice;
use qs_runner::Order;

use super::commands::{Outcome, next_command, run_general};
use crate::console::{Command, Source, quote};
use crate::world::Shared;

/// No time passes, so a `wait` ends at once. Text with more of them is left for the level.
const MAX_WAITS: u32 = 1000;

/// Runs `text` up to its first order. The text that booting left queued still waits for the level.
pub(crate) fn run_held(shared: &mut Shared, text: &[u8], for_level: &mut Vec<u8>) -> Option<Order> {
    // The text may change which entities the map has.
    shared.next_map = None;
    let earlier = shared.console.set_queue_aside();
    if let Err(error) = shared.console.append(Source::Operator, text) {
        shared.log.warn(error);
    }
    let order = (0..MAX_WAITS).find_map(|_| run_frame(shared, for_level));
    for_level.extend(shared.console.bring_queue_back(earlier));
    order
}

fn run_frame(shared: &mut Shared, for_level: &mut Vec<u8>) -> Option<Order> {
    shared.console.change_clock();
    while let Some(command) = next_command(shared, 0.0) {
        match run_general(shared, &command, None) {
            Ok(Outcome::Done) => {}
            Ok(Outcome::Order(order)) => return Some(order),
            Ok(Outcome::NotOneOfThese) => for_level.extend(as_line(&command)),
            Err(error) => shared.log.warn(error),
        }
    }
    None
}

/// The command as text, of which nothing is expanded or split a second time.
fn as_line(command: &Command) -> Vec<u8> {
    let mut line = match command.line().find_byteset("$;\n") {
        None => command.line().to_vec(),
        Some(_) => bstr::join(" ", (0..command.count()).map(|index| quote(command.word(index)))),
    };
    line.push(b'\n');
    line
}
