//! The least that keeps an HTTP connection busy, so that the cores go to the server.

use std::time::{Duration, Instant};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

pub struct Connection {
    stream: BufReader<TcpStream>,
    body: Vec<u8>,
}

impl Connection {
    pub async fn open(address: &str) -> Self {
        let stream = TcpStream::connect(address).await.unwrap();
        stream.set_nodelay(true).unwrap();
        let (stream, body) = (BufReader::new(stream), Vec::new());
        Self { stream, body }
    }

    /// The reply must be 200.
    pub async fn time(&mut self, path: &str) -> Duration {
        let request = format!("GET /RBTC/api/{path} HTTP/1.1\r\nhost: localhost\r\n\r\n");
        let (started, mut line) = (Instant::now(), String::new());
        self.stream.write_all(request.as_bytes()).await.unwrap();
        self.stream.read_line(&mut line).await.unwrap();
        assert!(line.starts_with("HTTP/1.1 200"), "{path}: {line}");
        while line != "\r\n" {
            line.clear();
            assert_ne!(self.stream.read_line(&mut line).await.unwrap(), 0);
            if let Some((name, length)) = line.split_once(':')
                && name.eq_ignore_ascii_case("content-length")
            {
                self.body.resize(length.trim().parse().unwrap(), 0);
            }
        }
        self.stream.read_exact(&mut self.body).await.unwrap();
        started.elapsed()
    }

    pub async fn json(&mut self, path: &str) -> serde_json::Value {
        self.time(path).await;
        serde_json::from_slice(&self.body).unwrap()
    }
}

pub fn percentile(times: &mut [Duration], percent: usize) -> Duration {
    *times.select_nth_unstable(times.len() * percent / 100).1
}
