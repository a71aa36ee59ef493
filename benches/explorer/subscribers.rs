//! Many subscribers to every block and action, each of which checks that it missed none.

use std::time::{Duration, Instant};

use futures_util::{SinkExt, StreamExt};
use tokio::sync::mpsc;
use tokio_tungstenite::connect_async_with_config;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use xchaind::chain::dev::{DevChain, DevTransaction};

use crate::client::percentile;
use crate::support::process::Process;
use crate::support::site::{Backend, Site};
use crate::support::within;

const SUBSCRIBERS: usize = 10_000;
const BLOCKS: u64 = 20;
const ACTIONS_PER_BLOCK: u64 = 10;
const BURST_BLOCKS: u64 = 100;
const SUBSCRIBE: &str = r#"{"action":"subscribe","channels":["blocks","actions"]}"#;

pub async fn run() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let chain = DevChain::start().await.unwrap();
    let site = Site::following(Backend::Sqlite, &chain);
    let process = Process::at(&site, "run");
    let (api, _) = process.listeners().await;
    let (arrived, mut arrivals) = mpsc::unbounded_channel();
    let mine = || {
        let action = DevTransaction::action(0, "BROADCAST|0|Hello|1");
        chain.mine(&vec![action; ACTIONS_PER_BLOCK as usize]);
    };
    tokio::time::sleep(Duration::from_secs(1)).await;
    for _ in 0..SUBSCRIBERS {
        subscribe(&api, arrived.clone()).await;
    }
    // From the first subscriber's having a whole block to the last one's.
    let mut spread = async |blocks: u64| {
        let mut instants = Vec::new();
        for _ in 0..blocks as usize * SUBSCRIBERS {
            instants.push(within("a block", arrivals.recv()).await.unwrap());
        }
        instants[instants.len() - 1] - instants[0]
    };
    let mut delays = Vec::new();
    for _ in 0..BLOCKS {
        mine();
        delays.push(spread(1).await);
    }
    (0..BURST_BLOCKS).for_each(|_| mine());
    let seconds = spread(BURST_BLOCKS).await.as_secs_f64();
    let events = |blocks| blocks * (1 + ACTIONS_PER_BLOCK) * SUBSCRIBERS as u64;
    println!(
        "{SUBSCRIBERS} subscribers had all {} events in order; a block reaches them all in {:.0?}; \
         {:.0} events a second in a burst; peak RSS {} MB",
        events(BLOCKS + BURST_BLOCKS),
        percentile(&mut delays, 50),
        events(BURST_BLOCKS) as f64 / seconds,
        process.peak_memory_bytes().unwrap() / 1_000_000
    );
}

/// Reports the end of each block. An event out of turn ends the reports, and so the run.
async fn subscribe(api: &str, arrived: mpsc::UnboundedSender<Instant>) {
    let config = WebSocketConfig::default().read_buffer_size(4 * 1024);
    let url = format!("ws://{api}/RBTC/api/websocket");
    let connecting = connect_async_with_config(url, Some(config), true);
    let (mut socket, _) = connecting.await.unwrap();
    socket.send(SUBSCRIBE.into()).await.unwrap();
    for _greeting_and_confirmation in 0..3 {
        socket.next().await.unwrap().unwrap();
    }
    tokio::spawn(async move {
        let mut events = 0;
        while let Some(Ok(message)) = socket.next().await {
            let Some(text) = message.to_text().ok().filter(|_| message.is_text()) else {
                continue;
            };
            let (block, place) = (
                events / (1 + ACTIONS_PER_BLOCK),
                events % (1 + ACTIONS_PER_BLOCK),
            );
            let expected = match place {
                0 => format!(r#""block_index":"{}","block_time""#, block + 1),
                _ => format!(r#""action_index":"{}""#, block * ACTIONS_PER_BLOCK + place),
            };
            assert!(text.contains(&expected), "{expected} is not in {text}");
            events += 1;
            if place == ACTIONS_PER_BLOCK {
                arrived.send(Instant::now()).ok();
            }
        }
    });
}
