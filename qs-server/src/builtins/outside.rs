//! Requests to other machines. Each is refused, in the way that tells a program that it failed.

use std::net::{IpAddr, SocketAddr};

use bstr::ByteSlice;
use quakec_vm::{Machine, Rest, Str, to_int};

use super::Builtins;

/// FTE's `NETERR_NOROUTE`.
const NO_ROUTE: f32 = 1.0;

pub(super) fn register(table: &mut Builtins) {
    table.add(242, "sendpacket", |machine: &mut Machine, address: Str, _contents: Rest| {
        refuse(machine, address);
        NO_ROUTE
    });
    table.add(513, "uri_post", uri_get).add(513, "uri_get", uri_get);
    table.add(625, "netaddress_resolve", netaddress_resolve);
}

fn refuse(machine: &mut Machine, target: Str) {
    machine.warn(format!("a program may not reach the network: {}", machine.text(target)));
}

/// False means that no request was made, so no callback follows.
fn uri_get(machine: &mut Machine, url: Str, _id: f32, _post: Rest) -> bool {
    refuse(machine, url);
    false
}

/// Only a numeric address resolves, since a name would need the network.
fn netaddress_resolve(machine: &mut Machine, address: Str, port: Option<f32>) -> String {
    let text = machine.text(address).to_str().unwrap_or_default();
    let bare = text.trim_start_matches('[').trim_end_matches(']').parse::<IpAddr>();
    match (text.parse::<SocketAddr>(), bare, port.map_or(0, to_int) as u16) {
        (Ok(address), ..) => address.to_string(),
        (_, Ok(ip), 0) => ip.to_string(),
        (_, Ok(ip), port) => SocketAddr::new(ip, port).to_string(),
        _ => String::new(),
    }
}
