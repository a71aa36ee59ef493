//! Who a client is, whether it has the key, and how much it may do.

use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use warp::http::{HeaderMap, StatusCode};
use warp::reply::Response;

use super::limiter::{Held, Holdings, Rate, Usage, Windows};
use super::reply::{Answer, Refusal, set_header};
use super::token::is_bearer_of;
use crate::config::ApiSettings;
use crate::limits::{
    CONNECTIONS_PER_ADDRESS, HEARTBEATS_PER_MINUTE, SNAPSHOTS_PER_ADDRESS, SOCKETS_PER_ADDRESS,
    explorer,
};
use crate::sync::Topic;

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3_600);

pub struct Gate {
    pub settings: ApiSettings,
    windows: Windows<(Allowance, IpAddr)>,
    holdings: Holdings<(Holding, IpAddr)>,
}

#[derive(Clone, Copy)]
pub struct Client {
    pub address: IpAddr,
    pub is_limited: bool,
}

/// Requests that are counted together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Allowance {
    Any,
    FullSnapshots(Option<Topic>),
    CatchUps(Option<Topic>),
    Transparency,
    Heartbeats,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holding {
    Connection,
    Socket,
    ExplorerSocket,
    Snapshot(Topic),
}

pub type Pass = Held<(Holding, IpAddr)>;

impl Gate {
    pub fn new(settings: ApiSettings) -> Self {
        Self {
            settings,
            windows: Windows::new(),
            holdings: Holdings::new(),
        }
    }

    /// A proxy adds the address that it saw at the end; whatever is before that, the client wrote.
    pub fn client(&self, peer: IpAddr, headers: &HeaderMap) -> Client {
        let forwarded = || {
            let header = headers.get_all("x-forwarded-for").iter().next_back()?;
            let last = header.as_bytes().rsplit(|byte| *byte == b',').next()?;
            str::from_utf8(last).ok()?.trim().parse::<IpAddr>().ok()
        };
        let proxies = &self.settings.proxies;
        let forwarded = proxies.contains(&peer).then(forwarded).flatten();
        Client {
            address: forwarded.unwrap_or(peer).to_canonical(),
            is_limited: !peer.is_loopback() || !proxies.is_empty(),
        }
    }

    /// A proxy's connections are those of many clients.
    pub fn connect(&self, peer: IpAddr) -> Option<Pass> {
        let mut client = self.client(peer, &HeaderMap::new());
        client.is_limited &= !self.settings.proxies.contains(&peer);
        self.hold(client, Holding::Connection)
    }

    pub fn hold(&self, client: Client, holding: Holding) -> Option<Pass> {
        let most = match holding {
            _ if !client.is_limited => usize::MAX,
            Holding::Connection => CONNECTIONS_PER_ADDRESS,
            Holding::Socket => SOCKETS_PER_ADDRESS,
            Holding::ExplorerSocket => explorer::SOCKETS_PER_ADDRESS,
            Holding::Snapshot(_) => SNAPSHOTS_PER_ADDRESS,
        };
        self.holdings.take((holding, client.network()), most)
    }

    /// Passes if no key is set.
    pub fn check_key(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let header = headers.get("authorization").and_then(|it| it.to_str().ok());
        match &self.settings.key {
            Some(key) if !is_bearer_of(header, key) => Err(unauthorised()),
            _ => Ok(()),
        }
    }

    /// What every public listener does around a request. It is counted first, so that guessing a key
    /// is limited too, and `answer` may count it against a further allowance.
    pub async fn guard(
        &self,
        client: Client,
        answer: impl AsyncFnOnce(&mut Option<Usage>) -> Answer,
    ) -> Response {
        let mut usage = None;
        let answer = match self.spend(client, Allowance::Any, &mut usage) {
            Ok(()) => answer(&mut usage).await,
            Err(refusal) => Err(refusal),
        };
        let mut response = answer.unwrap_or_else(Response::from);
        set_header(&mut response, "x-content-type-options", "nosniff");
        if let Some(usage) = usage {
            show_usage(&mut response, usage);
        }
        response
    }

    /// Counts a request. `shown` becomes what the reply's headers say.
    pub fn spend(
        &self,
        client: Client,
        allowance: Allowance,
        shown: &mut Option<Usage>,
    ) -> Result<(), Refusal> {
        let rate = self.rate(allowance);
        let usage = shown.insert(match client.is_limited {
            true => self.windows.count((allowance, client.network()), rate),
            false => Usage {
                rate,
                used: 0,
                resets_in: rate.window,
            },
        });
        match usage.used <= rate.requests {
            true => Ok(()),
            false => Err(allowance.refusal().retry_after(seconds(usage.resets_in))),
        }
    }

    fn rate(&self, allowance: Allowance) -> Rate {
        let (requests, window) = match allowance {
            Allowance::Any => (self.settings.requests_per_minute, MINUTE),
            Allowance::FullSnapshots(_) => (self.settings.snapshots_per_hour, HOUR),
            Allowance::CatchUps(_) => (self.settings.catch_ups_per_hour, HOUR),
            Allowance::Transparency => (self.settings.transparency_per_minute, MINUTE),
            Allowance::Heartbeats => (HEARTBEATS_PER_MINUTE, MINUTE),
        };
        Rate { requests, window }
    }
}

impl Client {
    /// One IPv6 subscriber commonly has a whole /56.
    fn network(self) -> IpAddr {
        match self.address {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 72 << 72).into(),
            address => address,
        }
    }
}

impl Allowance {
    fn refusal(self) -> Refusal {
        let status = StatusCode::TOO_MANY_REQUESTS;
        let message = match self {
            Self::Any => return Refusal::coded(status, "Too many requests", "RATE_LIMITED"),
            Self::FullSnapshots(_) => "Full snapshot rate limit exceeded. Try again later.",
            Self::CatchUps(_) => "Incremental snapshot rate limit exceeded. Try again later.",
            Self::Transparency => "Transparency endpoint rate limit exceeded. Try again later.",
            Self::Heartbeats => "Heartbeat rate limit exceeded.",
        };
        Refusal::uncoded(status, message)
    }
}

pub fn unauthorised() -> Refusal {
    Refusal::new(StatusCode::UNAUTHORIZED, "Unauthorized")
}

fn show_usage(response: &mut Response, usage: Usage) {
    let Rate { requests, window } = usage.rate;
    let policy = format!("{requests};w={}", window.as_secs());
    set_header(response, "ratelimit-policy", policy);
    set_header(response, "ratelimit-limit", requests);
    set_header(
        response,
        "ratelimit-remaining",
        requests.saturating_sub(usage.used),
    );
    set_header(response, "ratelimit-reset", seconds(usage.resets_in));
}

fn seconds(time: Duration) -> u64 {
    time.as_secs_f64().ceil() as u64
}
