//! Where `serve` listens, by its arguments and its game's variables.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

use anyhow::{Context, Result};
use qs_server::console::Console;
use qs_server::serve::Service;

use super::{QuakeArgs, Usage};

type Listen = fn(&mut Service, SocketAddr) -> qs_server::Result<SocketAddr>;

pub(crate) struct Places {
    /// With none, every address.
    addresses: Vec<IpAddr>,
    ports: Vec<(Listen, u16)>,
}

impl Places {
    pub(crate) fn of(quake: &QuakeArgs, console: &Console) -> Result<Self> {
        let text =
            |name| console.variable(name).map(|it| it.text().to_string()).unwrap_or_default();
        let given = quake.addresses.iter().map(|address| ("-ip", address.clone()));
        let set = ["net_address", "net_address_ipv6"].map(|name| (name, text(name)));
        let set = set.into_iter().filter(|it| quake.addresses.is_empty() && !it.1.is_empty());
        let find = |(name, text): (_, String)| {
            find_address(&text)
                .ok_or_else(|| Usage::new(format!("{name} needs an address, and `{text}` is none")))
        };
        let addresses = given.chain(set).map(find).collect::<Result<_, _>>()?;
        let udp = quake.port.map_or_else(|| port_number("sv_port", &text("sv_port")), Ok)?;
        let mut ports: Vec<(Listen, _)> = vec![(Service::listen, udp)];
        let takes_web =
            console.variable("net_enable_websockets").is_some_and(|it| it.integer() != 0);
        let others: [(Listen, _, _); 2] = [
            (Service::listen_for_websockets, "sv_port_tcp", takes_web),
            (Service::listen_for_qtv, "qtv_streamport", true),
        ];
        for (listen, name, is_on) in others {
            if is_on && !matches!(text(name).trim(), "" | "0") {
                ports.push((listen, port_number(name, &text(name))?));
            }
        }
        Ok(Self { addresses, ports })
    }

    pub(crate) fn listen(&self, service: &mut Service) -> Result<()> {
        for &(listen, mut port) in &self.ports {
            for &address in &self.addresses {
                port = listen(service, (address, port).into())?.port();
            }
            if self.addresses.is_empty() {
                port = listen(service, (Ipv4Addr::UNSPECIFIED, port).into())?.port();
                if let Err(error) = listen(service, (Ipv6Addr::UNSPECIFIED, port).into()) {
                    tracing::warn!("{error}");
                }
            }
        }
        Ok(())
    }
}

pub(crate) fn port_number(name: &str, text: &str) -> Result<u16> {
    let port = text.trim().parse().ok();
    port.with_context(|| format!("{name} is `{text}`, not a number from 0 to 65535"))
}

/// An address, or a name's, where IPv4 goes first.
fn find_address(text: &str) -> Option<IpAddr> {
    let found = (text.trim_matches(['[', ']']), 0).to_socket_addrs().ok()?;
    found.map(|it| it.ip()).min_by_key(IpAddr::is_ipv6)
}
