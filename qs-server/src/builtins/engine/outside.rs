//! Requests to other machines. Unless the operator allows them, each fails as a program expects a
//! request to.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};

use bstr::ByteSlice;
use quakec_vm::library::StringBuffer;
use quakec_vm::{Machine, Rest, Str, to_int};

use crate::builtins::Builtins;
use crate::world::{Request, Vm, World, cost};

/// FTE's `NETERR_SENT` and `NETERR_NOROUTE`.
const SENT: f32 = 0.0;
const NO_ROUTE: f32 = 1.0;
const MAX_POST: usize = 16 << 20;

pub(super) fn register(table: &mut Builtins) {
    table.add(242, "sendpacket", sendpacket);
    table.add(513, "uri_post", uri_get).add(513, "uri_get", uri_get);
    table.add(625, "netaddress_resolve", netaddress_resolve);
}

/// False means that no request was made, so no callback follows.
///
/// With a content's type it posts: the strings of a buffer joined by `text`, or else `text` itself.
fn uri_get(
    vm: &mut Vm,
    world: &mut World,
    url: Str,
    id: f32,
    kind: Option<Str>,
    text: Option<Str>,
    buffer: Option<f32>,
) -> bool {
    let [url, kind, text] = [Some(url), kind, text].map(|it| vm.text(it.unwrap_or_default()));
    let started = permit(vm, world).and_then(|()| {
        if world.hooks.uri_get_callback.is_null() {
            return Err(io::Error::other("the program has no URI_Get_Callback"));
        }
        let content = match buffer.filter(|&it| it >= 0.0).map(|it| StringBuffer::find(vm, it)) {
            Some(None) => return Err(io::Error::other("its buffer is not open")),
            Some(Some(buffer)) => {
                let size: usize =
                    buffer.slots(vm).map(|it| it.unwrap_or_default().len() + text.len()).sum();
                if size > MAX_POST {
                    return Err(io::Error::other(format!("a post is limited to {MAX_POST} bytes")));
                }
                bstr::join(text, buffer.slots(vm).map(Option::unwrap_or_default))
            }
            None => text.to_vec(),
        };
        vm.spend(cost::scanning(content.len()));
        let post = (!kind.is_empty()).then(|| (kind.to_string(), content));
        world.request(Request { id, url: url.to_string(), post })
    });
    let Err(error) = started else { return true };
    let warning = format!("cannot request from {}: {error}", Request::host(&url.to_str_lossy()));
    vm.warn(warning);
    false
}

fn permit(machine: &Machine, world: &World) -> io::Result<()> {
    if !world.shared.may_reach_network {
        return Err(io::Error::other("the operator has not let the program reach the network"));
    }
    machine.spend(cost::ERRAND);
    Ok(())
}

/// A numeric address needs no permission.
fn resolve(machine: &Machine, world: &World, address: Str, port: u16) -> io::Result<SocketAddr> {
    let text = machine.text(address).to_str_lossy();
    machine.spend(cost::CHORE + cost::scanning(text.len()));
    if let Ok(address) = text.parse() {
        return Ok(address);
    } else if let Ok(ip) = text.trim_start_matches('[').trim_end_matches(']').parse() {
        return Ok(SocketAddr::new(ip, port));
    }
    permit(machine, world)?;
    world.shared.outside.ask(|| {
        let mut found = if text.contains(':') {
            text.to_socket_addrs()
        } else {
            (&*text, port).to_socket_addrs()
        }?;
        found.next().ok_or_else(|| io::ErrorKind::NotFound.into())
    })
}

fn netaddress_resolve(vm: &mut Vm, world: &mut World, address: Str, port: Option<f32>) -> String {
    match resolve(vm, world, address, port.map_or(0, to_int) as u16) {
        Ok(found) if found.port() == 0 => found.ip().to_string(),
        Ok(found) => found.to_string(),
        Err(error) => {
            let warning = format!("cannot resolve {}: {error}", vm.text(address));
            vm.warn(warning);
            String::new()
        }
    }
}

/// Sends text behind the four bytes that mark a packet as part of no connection.
fn sendpacket(
    vm: &mut Vm,
    world: &mut World,
    address: Str,
    contents: Rest,
) -> quakec_vm::Result<f32> {
    let datagram = [qs_network::wire::CONNECTIONLESS, &contents.text(vm)?].concat();
    let sent = permit(vm, world).and_then(|()| resolve(vm, world, address, 0)).and_then(|to| {
        let any: IpAddr =
            if to.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
        world.shared.outside.ask(|| UdpSocket::bind((any, 0))?.send_to(&datagram, to))
    });
    let Err(error) = sent else { return Ok(SENT) };
    let warning = format!("cannot send to {}: {error}", vm.text(address));
    vm.warn(warning);
    Ok(NO_ROUTE)
}
