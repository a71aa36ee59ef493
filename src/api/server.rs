//! Runs warp routes under an accept loop of ours, since warp's has no limits or timeouts.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use anyhow::Context;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_io_timeout::TimeoutStream;
use tokio_util::task::AbortOnDropHandle;
use warp::Filter;
use warp::filters::BoxedFilter;
use warp::reply::Response;

use super::reply;
use crate::limits::{HTTP_CONNECTIONS, HTTP_HEADER_BYTES, HTTP_HEADER_TIMEOUT};

pub struct Listener {
    pub address: SocketAddr,
    socket: TcpListener,
    stall_timeout: Duration,
}

/// The other end of a request's connection, among the request's extensions.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

impl Listener {
    /// A connection that takes none of our bytes for `stall_timeout` is dropped.
    pub async fn bind(
        address: SocketAddr,
        key: &str,
        stall_timeout: Duration,
    ) -> anyhow::Result<Self> {
        let socket = TcpListener::bind(address)
            .await
            .with_context(|| format!("cannot listen on {address} ({key})"))?;
        Ok(Self {
            address: socket.local_addr()?,
            socket,
            stall_timeout,
        })
    }

    /// `admit` gives what a connection holds while it lasts, or `None` to refuse it.
    pub fn serve<Pass: Send + 'static>(
        self,
        routes: BoxedFilter<(Response,)>,
        admit: impl Fn(IpAddr) -> Option<Pass> + Send + 'static,
    ) -> AbortOnDropHandle<()> {
        let routes = TowerToHyperService::new(warp::service(routes.recover(reply::rejection)));
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(HTTP_HEADER_TIMEOUT)
            .max_buf_size(HTTP_HEADER_BYTES);
        AbortOnDropHandle::new(tokio::spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                let accepted = tokio::select! {
                    Some(_) = connections.join_next() => continue,
                    accepted = self.accept(), if connections.len() < HTTP_CONNECTIONS => accepted,
                };
                let (stream, peer) = accepted;
                let Some(pass) = admit(peer) else { continue };
                let routes = routes.clone();
                let service = service_fn(move |mut request: hyper::Request<Incoming>| {
                    request.extensions_mut().insert(Peer(peer));
                    routes.call(request)
                });
                let connection = http.serve_connection(TokioIo::new(Box::pin(stream)), service);
                connections.spawn(async move {
                    connection.with_upgrades().await.ok();
                    drop(pass);
                });
            }
        }))
    }

    async fn accept(&self) -> (TimeoutStream<TcpStream>, IpAddr) {
        loop {
            match self.socket.accept().await {
                Ok((stream, peer)) => {
                    tune(&stream);
                    let mut stream = TimeoutStream::new(stream);
                    stream.set_write_timeout(Some(self.stall_timeout));
                    return (stream, peer.ip().to_canonical());
                }
                Err(error) => {
                    // Usually a lack of file descriptors, which an immediate retry would meet again.
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
            }
        }
    }
}

/// Failures only cost speed.
fn tune(stream: &TcpStream) {
    stream.set_nodelay(true).ok();
    // Otherwise a slow client must take megabytes before the socket shows any progress.
    #[cfg(target_os = "linux")]
    socket2::SockRef::from(stream)
        .set_tcp_notsent_lowat(crate::limits::UNSENT_SOCKET_BYTES)
        .ok();
}
