//! Stargate's buses, on constructed transactions.

use alloy_primitives::aliases::{U72, U80};
use alloy_primitives::{Address, B256, Bytes, keccak256};
use xchaind::bridge::engines::layerzero as lz;
use xchaind::bridge::transaction::{Evm, Log, hex};
use xchaind::cli::bridge_traffic::{emitting, log, shipped};

use crate::desk::{
    ALICE, BOB, Desk, MALLORY, NOW, brief, catalog, correlate, transaction, with_logs,
};
use crate::engines::wei;
use crate::support::site::Backend;

/// Stargate's USDC from Ethereum to Base.
struct Bus {
    guid: B256,
    messaging: [Address; 2],
    pools: [Address; 2],
    endpoint: Address,
}

impl Bus {
    const EIDS: [u32; 2] = [30_101, 30_184];

    fn new() -> Self {
        let ends =
            ["ethereum", "base"].map(|it| (shipped(it), shipped(it).layerzero.as_ref().unwrap()));
        let messaging = ends.map(|(_, it)| it.stargate_messaging.unwrap());
        let pools = ends.map(|(chain, it)| {
            *it.stargate_pools
                .iter()
                .find(|it| chain.tokens[it.1].symbol == "USDC")
                .unwrap()
                .0
        });
        let path = [
            &4_u64.to_be_bytes()[..],
            &Self::EIDS[0].to_be_bytes(),
            &messaging[0].into_word()[..],
            &Self::EIDS[1].to_be_bytes(),
            &messaging[1].into_word()[..],
        ]
        .concat();
        Self {
            guid: keccak256(path),
            messaging,
            pools,
            endpoint: ends[0].1.endpoint,
        }
    }

    fn ride(&self, ticket: u64, rider: Address, amount: u64) -> Evm {
        let passenger = [&[0, 1], &rider.into_word()[..], &amount.to_be_bytes(), &[0]]
            .concat()
            .into();
        let rode = lz::BusRode {
            dstEid: Self::EIDS[1],
            ticket: U72::from(ticket),
            fare: U80::ZERO,
            passenger,
        };
        let sent = lz::OFTSent {
            guid: B256::ZERO,
            dstEid: Self::EIDS[1],
            from: rider,
            amountSent: wei(amount + 1),
            amountReceived: wei(amount),
        };
        with_logs(vec![
            log(self.messaging[0], &rode),
            log(self.pools[0], &sent),
        ])
    }

    fn paid(&self, to: Address, amount: u64) -> Log {
        log(
            self.pools[1],
            &lz::OFTReceived {
                guid: self.guid,
                srcEid: Self::EIDS[0],
                to,
                amountReceived: wei(amount),
            },
        )
    }

    fn delivered(&self) -> Log {
        let origin = lz::Origin {
            srcEid: Self::EIDS[0],
            sender: self.messaging[0].into_word(),
            nonce: 4,
        };
        log(
            self.endpoint,
            &lz::PacketDelivered {
                origin,
                receiver: self.messaging[1],
            },
        )
    }
}

#[tokio::test]
async fn riders_of_a_bus_get_their_seats_in_any_order_even_after_a_failed_payout() {
    let bus = Bus::new();
    let driven = lz::BusDriven {
        dstEid: Bus::EIDS[1],
        firstTicket: U72::from(40),
        count: 3,
        guid: bus.guid,
    };
    let cached = lz::UnreceivedTokenCached {
        guid: bus.guid,
        seat: 1,
        srcEid: Bus::EIDS[0],
        to: BOB,
        amount: wei(200),
        compose: Bytes::new(),
    };
    let arrival = vec![
        bus.paid(ALICE, 100),
        log(bus.pools[1], &cached),
        bus.paid(ALICE, 300),
        bus.delivered(),
    ];
    let sent = [
        ("ethereum", bus.ride(40, ALICE, 100)),
        ("ethereum", bus.ride(41, BOB, 200)),
        ("ethereum", bus.ride(42, ALICE, 300)),
        ("ethereum", bus.ride(43, ALICE, 400)),
        ("ethereum", emitting(BOB, bus.messaging[0], &driven)),
        ("base", with_logs(arrival)),
        ("base", with_logs(vec![bus.paid(BOB, 200)])),
    ];
    let mut sent = Vec::from_iter(
        (0..)
            .zip(sent)
            .map(|(at, (chain, evm))| transaction(chain, NOW + at, at, evm)),
    );
    let guid = hex(bus.guid);
    let expected = [
        format!("0 5 0.0001 {guid}:0"),
        format!("1 6 0.0002 {guid}:1"),
        format!("2 5 0.0003 {guid}:2"),
        "3 null null null".into(),
    ];
    for seed in 0..6 {
        let mut desk = Desk::new(Backend::Sqlite, catalog()).await;
        fastrand::Rng::with_seed(seed).shuffle(&mut sent);
        for it in &sent {
            desk.add(it.clone()).await;
            desk.settle().await;
        }
        assert_eq!(
            brief(
                &desk.transfers().await,
                "source_tx destination_tx destination_scaled key"
            ),
            expected
        );
        // The bus never left.
        desk.unwind("ethereum", NOW + 3).await;
        assert_eq!(brief(&desk.transfers().await, "status"), ["pending"; 7]);
    }
}

#[tokio::test]
async fn a_token_that_borrows_anothers_delivery_is_no_leg() {
    let bus = Bus::new();
    let borrowed = Log {
        address: MALLORY,
        ..bus.paid(MALLORY, 1)
    };
    let sent = lz::OFTSent {
        guid: bus.guid,
        dstEid: 1,
        from: MALLORY,
        amountSent: wei(1),
        amountReceived: wei(1),
    };
    let logs = vec![borrowed, bus.delivered(), log(MALLORY, &sent)];
    let (transfers, skipped) = correlate(catalog(), vec![("base", with_logs(logs))]).await;
    assert_eq!((transfers.len(), skipped), (0, 2));
}
