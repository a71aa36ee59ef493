//! The two HTTP listeners: the public API, and the admin routes.

mod admin;
mod metrics;
mod reply;
mod server;
mod subscribe;
mod token;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use tokio_util::task::AbortOnDropHandle;

use self::server::Listener;
use self::token::AdminToken;
use crate::actors::Node;
use crate::config::Config;

/// Serves until it is dropped.
pub struct Servers {
    pub api: SocketAddr,
    pub admin: SocketAddr,
    pub token_file: PathBuf,
    _tasks: [AbortOnDropHandle<()>; 2],
}

impl Servers {
    /// Neither listener answers before both exist and the token is written.
    pub async fn start(config: &Config, node: Arc<Node>) -> anyhow::Result<Self> {
        let token_file = config.data_dir.join("admin.token");
        let token = AdminToken::issue(&token_file)?;
        let api = Listener::bind(config.api_listen, "api.listen").await?;
        let admin = Listener::bind(config.admin_listen, "admin.listen").await?;
        Ok(Self {
            api: api.address,
            admin: admin.address,
            token_file,
            _tasks: [
                api.serve(subscribe::routes(node.clone())),
                admin.serve(admin::routes(node, token)),
            ],
        })
    }
}
