//! The HTTP listeners: the public API, the admin routes, the hub's, and each UTXO tracker's.

mod admin;
pub mod bridges;
mod checkpoints;
mod dashboard;
pub mod explorer;
mod following;
mod gate;
mod hub;
mod jsonrpc;
mod limiter;
pub mod openapi;
mod public;
mod records;
mod reply;
mod server;
mod snapshots;
mod socket;
mod status;
mod subscribe;
mod token;
mod transparency;
mod utxo;
mod validators;
mod websocket;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use tokio_util::task::AbortOnDropHandle;

use self::admin::Admin;
use self::explorer::ReadApi;
use self::gate::Gate;
use self::public::Api;
use self::server::Listener;
use self::token::AdminToken;
use crate::actors::Node;
use crate::config::Config;

/// Serves until it is dropped.
pub struct Servers {
    pub api: SocketAddr,
    pub admin: SocketAddr,
    pub token_file: PathBuf,
    /// In the order of the chains that have a tracker.
    pub utxo: Vec<SocketAddr>,
    pub explorer: Arc<ReadApi>,
    pub hub: Option<SocketAddr>,
    _hub: Option<AbortOnDropHandle<()>>,
    _tasks: [AbortOnDropHandle<()>; 2],
    _trackers: Vec<AbortOnDropHandle<()>>,
}

impl Servers {
    /// Neither listener answers before both exist and the token is written.
    pub async fn start(config: &Config, node: Arc<Node>) -> anyhow::Result<Self> {
        // The usual soft limit is 1,024, and each subscriber takes one.
        rlimit::increase_nofile_limit(u64::MAX).ok();
        let token_file = config.data_dir.join("admin.token");
        let token = AdminToken::issue(&token_file)?;
        let patience = config.api.client_timeout;
        let api = Listener::bind(config.api_listen, "api.listen", patience).await?;
        let admin = Listener::bind(config.admin_listen, "admin.listen", patience).await?;
        let mut trackers = Vec::new();
        for chain in node.chains() {
            trackers.extend(utxo::start(chain, &config.api).await?);
        }
        let (hub, _hub) = hub::start(node.hub(), &config.api).await?.unzip();
        let (utxo, _trackers) = trackers.into_iter().unzip();
        let explorer = ReadApi::start(&node);
        let public = Arc::new(Api {
            node: node.clone(),
            gate: Gate::new(config.api.clone()),
            catalog: Default::default(),
            explorer: explorer.clone(),
        });
        Ok(Self {
            api: api.address,
            admin: admin.address,
            token_file,
            utxo,
            explorer: explorer.clone(),
            _trackers,
            hub,
            _hub,
            _tasks: [
                api.serve(public::routes(public.clone()), move |peer| {
                    public.gate.connect(peer)
                }),
                admin.serve(
                    Admin::new(config, node, explorer.clone(), token).routes(),
                    Some,
                ),
            ],
        })
    }
}
