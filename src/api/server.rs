//! Runs warp routes under an accept loop of ours, since warp's has no limits or timeouts.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Context;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;
use warp::Filter;
use warp::filters::BoxedFilter;
use warp::reply::Response;

use super::reply;
use crate::limits::{HTTP_CONNECTIONS, HTTP_HEADER_BYTES, HTTP_HEADER_TIMEOUT};

pub struct Listener {
    pub address: SocketAddr,
    socket: TcpListener,
}

impl Listener {
    pub async fn bind(address: SocketAddr, key: &str) -> anyhow::Result<Self> {
        let socket = TcpListener::bind(address)
            .await
            .with_context(|| format!("cannot listen on {address} ({key})"))?;
        Ok(Self {
            address: socket.local_addr()?,
            socket,
        })
    }

    pub fn serve(self, routes: BoxedFilter<(Response,)>) -> AbortOnDropHandle<()> {
        let service = TowerToHyperService::new(warp::service(routes.recover(reply::rejection)));
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(HTTP_HEADER_TIMEOUT)
            .max_buf_size(HTTP_HEADER_BYTES);
        AbortOnDropHandle::new(tokio::spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                tokio::select! {
                    Some(_) = connections.join_next() => {}
                    accepted = self.socket.accept(), if connections.len() < HTTP_CONNECTIONS => match accepted {
                        Ok((stream, _)) => {
                            stream.set_nodelay(true).ok();
                            let connection = http.serve_connection(TokioIo::new(stream), service.clone());
                            connections.spawn(connection.with_upgrades());
                        }
                        Err(error) => {
                            // Usually a lack of file descriptors, which an immediate retry would meet again.
                            tracing::warn!(%error, "cannot accept a connection");
                            tokio::time::sleep(Duration::from_secs(1)).await;
                        }
                    },
                }
            }
        }))
    }
}
