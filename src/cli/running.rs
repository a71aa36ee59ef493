//! Asks a running node, at its admin address.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::DEFAULT_CONFIG;
use crate::config::{Config, DEFAULT_ADMIN_LISTEN};
use crate::limits::operator::ANSWER_TIMEOUT;
use crate::task::blocking;

/// For a command that also works with no configuration file, as beside `xchaind dev`.
#[derive(clap::Args)]
pub struct NodeChoice {
    /// The configuration file [default: xchaind.toml, if there is one]
    #[arg(long, short, env = "XCHAIND_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// Ask the node at this admin address [default: the configured one, or 127.0.0.1:3007]
    #[arg(long, value_name = "ADDRESS", value_parser = parse_address)]
    pub admin: Option<SocketAddr>,
}

impl NodeChoice {
    /// An address on the command line outranks any file.
    pub fn config(&self) -> anyhow::Result<Option<Config>> {
        let default = Some(Path::new(DEFAULT_CONFIG)).filter(|file| file.exists());
        let file = self.config.as_deref().or(default);
        let file = file.filter(|_| self.admin.is_none());
        file.map(Config::load).transpose()
    }

    pub fn address(&self, config: Option<&Config>) -> SocketAddr {
        let default = || DEFAULT_ADMIN_LISTEN.parse().expect("it is well-formed");
        let configured = config.map(|config| config.admin_listen);
        self.admin.or(configured).unwrap_or_else(default)
    }
}

/// Takes what a browser's address bar shows, too.
fn parse_address(text: &str) -> Result<SocketAddr, String> {
    let authority = text.trim_start_matches("http://").trim_end_matches('/');
    let found = authority.to_socket_addrs().map_err(|it| it.to_string())?;
    let address = found.min_by_key(SocketAddr::is_ipv6);
    address.ok_or_else(|| "that name has no address".into())
}

/// `None` if nothing listens there.
pub async fn ask<T: DeserializeOwned>(
    mut address: SocketAddr,
    route: &str,
) -> anyhow::Result<Option<T>> {
    if address.port() == 0 {
        return Ok(None);
    } else if address.ip().is_unspecified() {
        address.set_ip(match address {
            SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
            SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
        });
    }
    let url = format!("http://{address}{route}");
    let answer = blocking(move || {
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(ANSWER_TIMEOUT));
        let mut reply = config.build().new_agent().get(url).call()?;
        Ok((reply.status(), reply.body_mut().read_to_vec()?))
    });
    let (status, body) = match answer.await {
        Err(ureq::Error::Io(error)) if error.kind() == std::io::ErrorKind::ConnectionRefused => {
            return Ok(None);
        }
        answer => answer.with_context(|| format!("no answer from {address}"))?,
    };
    let stranger = || format!("{address} is not the admin address of an xchaind");
    let body: Value = serde_json::from_slice(&body).ok().with_context(stranger)?;
    if let Some(error) = body["error"].as_str().filter(|_| !status.is_success()) {
        bail!("{address} says: {}", super::output::printable(error));
    }
    T::deserialize(body).ok().with_context(stranger).map(Some)
}
