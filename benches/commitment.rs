//! Times the state commitment alone, beside bare SHA-256.

use std::hint::black_box;
use std::time::{Duration, Instant};

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;
use sha2::{Digest, Sha256};
use xchaind::chain::{BlockRef, ChainId, Coin, Network};
use xchaind::commitment::Commitment;
use xchaind::probe::Probe;
use xchaind::storage::changes::{BlockDelta, Changes};
use xchaind::storage::{Database, Engine};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const CHAIN: ChainId = ChainId::new(Coin::Btc, Network::Regtest);
const LEAVES: u64 = 1_000_000;
const LEAVES_PER_FLUSH: u64 = 20_000;
const RUNS: usize = 21;

#[tokio::main]
async fn main() {
    let bare = median(|| {
        let mut input = [1; 65];
        for _ in 0..256 {
            let hash = Sha256::digest(black_box(input));
            input[1..33].copy_from_slice(&hash);
        }
        black_box(input);
    });
    println!("256 node hashes in a row, with sha2: {bare:.1?}");

    let (mut commitment, memory_before) = (Commitment::new(CHAIN), resident_bytes());
    let built = time(|| {
        for first in (0..LEAVES).step_by(LEAVES_PER_FLUSH as usize) {
            stage(&mut commitment, first..first + LEAVES_PER_FLUSH, 1);
            commitment.flush(&mut Changes::default());
        }
        seal(&mut commitment);
    });
    println!("building {LEAVES} leaves: {built:.2?}");
    if let Some((before, after)) = memory_before.zip(resident_bytes()) {
        println!("memory for each leaf: {} bytes", (after - before) / LEAVES);
    }

    restart(&mut commitment).await;

    let (mut rng, mut amount) = (fastrand::Rng::with_seed(1), 1);
    for count in [0, 2, 20, 400, 10_000] {
        for (kind, holders) in [("changed", 0..LEAVES), ("new", LEAVES..u64::MAX)] {
            let block = median(|| {
                amount += 1;
                stage(
                    &mut commitment,
                    (0..count).map(|_| rng.u64(holders.clone())),
                    amount,
                );
                seal(&mut commitment);
            });
            let each = block / count.max(1);
            println!("a block with {count} {kind} balances: {block:.1?}, {each:.1?} for each");
        }
    }
}

/// Stores the leaves in SQLite, and times a start from them.
async fn restart(commitment: &mut Commitment) {
    let directory = tempfile::tempdir().unwrap();
    let engine = Engine::Sqlite {
        directory: directory.path().into(),
    };
    let store = engine.store(CHAIN, Database::Indexer);
    store.migrate().await.unwrap();
    let mut changes = Changes::default();
    commitment.rows().for_each(|row| changes.insert(row));
    let hash = BlockHash::all_zeros();
    let delta = BlockDelta {
        block: BlockRef { height: 0, hash },
        parent: hash,
        changes,
    };
    let mut writer = store.writer(Probe::default()).await.unwrap();
    writer.commit(vec![delta]).await.unwrap();

    let (mut restarted, start) = (Commitment::new(CHAIN), Instant::now());
    store
        .reader()
        .await
        .unwrap()
        .load(&mut restarted)
        .await
        .unwrap();
    println!("a restart from SQLite: {:.2?}", start.elapsed());
    assert_eq!(restarted.balances_root(), commitment.balances_root());
}

fn stage(commitment: &mut Commitment, holders: impl Iterator<Item = u64>, amount: u64) {
    for holder in holders {
        commitment
            .set_balance(&format!("bcrt1q{holder:038}"), "XCHAIN", &amount.into())
            .unwrap();
    }
}

fn seal(commitment: &mut Commitment) {
    black_box(
        commitment
            .seal(1, [0; 32], &mut Changes::default())
            .unwrap(),
    );
}

fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn median(mut work: impl FnMut()) -> Duration {
    let mut runs = [(); RUNS].map(|()| time(&mut work));
    runs.sort();
    runs[RUNS / 2]
}

/// Linux only.
fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmRSS:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? * 1024)
}
