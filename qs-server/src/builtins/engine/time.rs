//! The time since the server started, and the date. Both follow game time, and no real clock.

use std::fmt::Write;
use std::time::Duration;

use bstr::ByteSlice;
use chrono::format::StrftimeItems;
use chrono::{DateTime, Datelike, Timelike, Utc};
use quakec_vm::{Rest, Result};

use crate::builtins::Builtins;
use crate::surface::hooks;
use crate::world::{Vm, World, cost};

/// The size of FTE's buffer.
const MAX_DATE_TEXT: usize = 8191;

pub(super) fn register(table: &mut Builtins) {
    table.add(531, "setpause", |vm: &mut Vm, world: &mut World, paused: f32| {
        vm.spend(world.cost_of_telling_all(0));
        let was_paused = world.is_paused();
        world.set_paused(paused != 0.0);
        was_paused
    });
    table.add(231, "calltimeofday", calltimeofday);
    table.add(478, "strftime", |vm: &mut Vm, world: &mut World, _local: f32, format: Rest| {
        let format = format.text(vm)?;
        vm.spend(cost::CHORE + 2 * format.len().min(MAX_DATE_TEXT));
        Ok(format_date(date(world), &format))
    });
    table.add(519, "gettime", |_: &mut Vm, world: &mut World, _timer: Option<f32>| {
        world.shared.console.uptime() as f32
    });
    table.add(0, "gettimed", |_: &mut Vm, world: &mut World, _timer: Option<i32>| {
        quakec_vm::Double(world.shared.console.uptime())
    });
}

fn date(world: &World) -> DateTime<Utc> {
    let uptime = Duration::try_from_secs_f64(world.shared.console.uptime()).unwrap_or_default();
    let seconds = world.shared.start_date.saturating_add(uptime).as_secs();
    DateTime::from_timestamp(seconds as i64, 0).unwrap_or_default()
}

/// What is not a conversion stays as it is. A result that is too long is empty, as in C.
fn format_date(date: DateTime<Utc>, format: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    for chunk in ByteSlice::utf8_chunks(&format[..format.len().min(MAX_DATE_TEXT + 1)]) {
        let mut text = String::new();
        _ = write!(text, "{}", date.format_with_items(StrftimeItems::new_lenient(chunk.valid())));
        out.extend(text.as_bytes().iter().chain(chunk.invalid()));
    }
    if out.len() > MAX_DATE_TEXT { Vec::new() } else { out }
}

fn calltimeofday(vm: &mut Vm, world: &mut World) -> Result<()> {
    let Some(function) = vm.function(hooks::TIME_OF_DAY) else { return Ok(()) };
    vm.spend(cost::CHORE);
    let now = date(world);
    let [second, minute, hour, day, month] =
        [now.second(), now.minute(), now.hour(), now.day(), now.month0()].map(|part| part as f32);
    let text = vm.new_string(format_date(now, b"%a %b %d, %H:%M:%S %Y"))?;
    vm.call(world, function, (second, minute, hour, day, month, now.year() as f32, text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_written_as_c_writes_it_and_other_bytes_stay() {
        let date = DateTime::from_timestamp(835_446_645, 0).unwrap();
        let text = format_date(date, b"%F %T \xe9%j %a %b %e 100%% %Q");
        assert_eq!(text.as_bstr(), b"1996-06-22 12:30:45 \xe9174 Sat Jun 22 100% %Q".as_bstr());
        assert_eq!(format_date(date, &b"%c".repeat(1000)), b"");
    }
}
