//! Every kind of route, one request at a time. A list is asked for its first page, its last, and
//! pages at random; the reply to one request is never kept for another.

use std::time::Duration;

use crate::Served;
use crate::client::{Connection, percentile};
use crate::ledger::{ACCOUNTS, account};

const REQUESTS: usize = 300;

/// `BUSY` is the busiest address. `ANY`, `HEIGHT`, `INDEX`, `HASH` and `HEX` are new for each request.
const ROUTES: &str = "status network blocks block/HEIGHT action/INDEX transaction/HASH/tx_hash
    transaction/INDEX/tx_index actions actions?tick=GOLD actions?blockIndex=HEIGHT actions?txid=HASH
    balances/ANY balances/BUSY address/BUSY holders/GOLD token/GOLD tokens/BUSY/address
    tokens/TOKEN/token tokens/2/block proof/balance/ANY/GOLD history/BUSY/address history/ANY/address
    history/GOLD/token history/HEIGHT/block history/0/recent sends/BUSY/address sends/BUSY/source
    sends/BUSY/destination sends/ANY/address sends/GOLD/token sends/HEIGHT/block mints/GOLD/token
    issues/BUSY/address credits/BUSY/address credits/HEIGHT/block debits/BUSY/address
    escrows/BUSY/address fees/BUSY/address orders/BUSY/address order_matches
    order_expires/BUSY/address dispensers/BUSY/address dispenses/GOLD/token destroys/GOLD/token
    messages/ANY/address markets market/GOLD/TOKEN1 market/TOKEN0/GOLD/orderbook
    market/TOKEN0/GOLD/orders market/GOLD/TOKEN1/history market/GOLD/TOKEN1/history/BUSY mempool
    search/HEX/address search/HEX/transaction search/HASH/transaction search/token/token
    search/reading/broadcast";

pub async fn run(served: Served) {
    let mut connection = Connection::open(&served.api).await;
    for path in [
        &format!("balances/{}", account(1)),
        "network",
        "history/0/recent",
    ] {
        connection.time(path).await;
        println!(
            "  {:.8} answers {:.1?} after the start",
            path,
            served.started.elapsed()
        );
    }
    let actions = connection.json("actions").await["total"].as_u64().unwrap();
    let blocks = connection.json("blocks").await["total"].as_u64().unwrap();
    let mut hashes = Vec::new();
    for _ in 0..REQUESTS {
        let path = format!("actions?limit=1&page={}", fastrand::u64(1..actions));
        let row = &connection.json(&path).await["data"][0];
        hashes.push(row["tx_hash"].as_str().unwrap().to_owned());
    }
    let fill = |route: &str| {
        let hash = &hashes[fastrand::usize(..hashes.len())];
        (route.replace("BUSY", &account(0)).replace("HASH", hash))
            .replace("ANY", &account(fastrand::u32(..ACCOUNTS)))
            .replace("HEIGHT", &fastrand::u64(1..=blocks).to_string())
            .replace("INDEX", &fastrand::u64(1..actions).to_string())
            .replace("HEX", &hash[..3])
    };
    // The first request for an index waits for it to be built.
    let mut totals = Vec::new();
    for route in ROUTES.split_whitespace() {
        totals.push(connection.json(&fill(route)).await["total"].as_u64());
    }
    let peak = served.process.peak_memory_bytes().unwrap() / 1_000_000;
    let ready = served.started.elapsed();
    println!(
        "  {actions} actions in {blocks} blocks; all indexes after {ready:.1?}; peak RSS {peak} MB"
    );
    let mut worst = (Duration::ZERO, "");
    for (route, total) in ROUTES.split_whitespace().zip(totals) {
        let is_long = route.starts_with("balances") || route.starts_with("holders");
        let pages = total
            .unwrap_or(1)
            .div_ceil(if is_long { 500 } else { 100 })
            .max(1);
        let mut times = Vec::new();
        for request in 0..REQUESTS {
            let page = [1, pages, fastrand::u64(1..=pages)][request % 3];
            let joint = if route.contains('?') { '&' } else { '?' };
            times.push(
                connection
                    .time(&format!("{}{joint}page={page}", fill(route)))
                    .await,
            );
        }
        let [median, p99] = [50, 99].map(|percent| percentile(&mut times, percent));
        let total = total.map_or_else(String::new, |total| total.to_string());
        println!("  {route:36} {total:>8} {median:9.2?} p99 {p99:9.2?}");
        worst = worst.max((p99, route));
    }
    println!(
        "  the slowest at the 99th percentile: {} in {:.1?}",
        worst.1, worst.0
    );
}
