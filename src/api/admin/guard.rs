//! Keeps other sites' pages out. A browser lets any page send requests to a private address, and
//! read the replies too once that page's own name is made to resolve to it.

use std::net::IpAddr;

use url::{Host, Url};
use warp::http::HeaderMap;
use warp::http::header::{HOST, ORIGIN};

#[derive(Clone)]
pub struct Guard {
    is_loopback: bool,
    /// `admin.hosts`
    names: Vec<Host>,
}

impl Guard {
    pub fn new(listening: IpAddr, names: Vec<Host>) -> Self {
        Self {
            is_loopback: listening.is_loopback(),
            names,
        }
    }

    /// Why a request is refused, if it is. A browser always sends Host, so one without may pass.
    pub fn refusal(&self, headers: &HeaderMap) -> Option<&'static str> {
        let mut own = None;
        for host in headers.get_all(HOST) {
            own = host.to_str().ok().filter(|host| self.is_ours(host));
            if own.is_none() {
                return Some(
                    "the Host header is no name of this listener; use its address, or list the name in admin.hosts",
                );
            }
        }
        let is_own_page = |origin: &str| {
            let (_, authority) = origin.split_once("://").unwrap_or_default();
            // A proxy may have replaced Host with our address.
            own.is_some_and(|own| own.eq_ignore_ascii_case(authority))
                || host_of(authority).is_some_and(|host| self.names.contains(&host))
        };
        let mut origins = headers.get_all(ORIGIN).into_iter();
        let is_foreign = origins.any(|origin| !origin.to_str().is_ok_and(is_own_page));
        is_foreign
            .then_some("the Origin header is another site's; a proxy's name goes in admin.hosts")
    }

    /// Any port will do, since a tunnel or a container may change it.
    fn is_ours(&self, authority: &str) -> bool {
        match host_of(authority) {
            None => false,
            Some(host) if self.names.contains(&host) => true,
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(ip)) => !self.is_loopback || ip.is_loopback(),
            Some(Host::Ipv6(ip)) => !self.is_loopback || ip.is_loopback(),
        }
    }
}

fn host_of(authority: &str) -> Option<Host> {
    let url = Url::parse(&format!("http://{authority}")).ok()?;
    let is_plain = !authority.contains(['@', '/', '\\', '?', '#']);
    url.host().filter(|_| is_plain).map(|host| host.to_owned())
}
