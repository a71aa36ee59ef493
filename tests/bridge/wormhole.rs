//! Wormhole's redemptions, on constructed transactions.

use alloy_primitives::Address;
use alloy_sol_types::{SolCall, SolValue};
use xchaind::bridge::engines::wormhole;
use xchaind::bridge::transaction::{Call, Evm, Log};
use xchaind::cli::bridge_traffic::{emitting, log, paying, shipped};

use crate::desk::{ALICE, BOB, Desk, MALLORY, NOW, brief, catalog, transaction, with_logs};
use crate::engines::wei;
use crate::support::site::Backend;

/// 5 WETH from Ethereum to Base, of which a tenth is the redeemer's fee.
pub struct Message;

impl Message {
    fn bridge(chain: &str) -> Address {
        shipped(chain).wormhole.as_ref().unwrap().token_bridge
    }

    fn payload() -> Vec<u8> {
        let weth: Address = "0xc02aaa39b223fe8d0a0e5c4f27ead9083c756cc2"
            .parse()
            .unwrap();
        (
            true,
            wei(500_000_000),
            weth.into_word(),
            2_u16,
            BOB.into_word(),
            30_u16,
            wei(50_000_000),
        )
            .abi_encode_packed()
    }

    pub fn call(from: Address) -> Call {
        let head = (
            0_u64,
            2_u16,
            Self::bridge("ethereum").into_word(),
            77_u64,
            true,
        )
            .abi_encode_packed();
        let message = [&[1, 0, 0, 0, 0, 1], &[0; 66][..], &head, &Self::payload()]
            .concat()
            .into();
        paying(
            from,
            Self::bridge("base"),
            0,
            wormhole::completeTransferCall { message }.abi_encode(),
        )
        .call
    }

    pub fn redeemed() -> Log {
        let emitter = Self::bridge("ethereum").into_word();
        log(
            Self::bridge("base"),
            &wormhole::TransferRedeemed {
                emitterChain: 2,
                emitter,
                sequence: 77,
            },
        )
    }

    fn published() -> Evm {
        let (sender, payload) = (Self::bridge("ethereum"), Self::payload().into());
        let event = wormhole::LogMessagePublished {
            sender,
            sequence: 77,
            nonce: 0,
            payload,
            consistency: 1,
        };
        emitting(
            ALICE,
            shipped("ethereum").wormhole.as_ref().unwrap().core.unwrap(),
            &event,
        )
    }
}

#[tokio::test]
async fn a_redemption_has_an_amount_only_if_its_call_is_seen() {
    let logged = || with_logs(vec![Message::redeemed()]);
    let unlogged = Evm {
        call: Message::call(BOB),
        ..Evm::default()
    };
    let cases = [
        (NOW, logged(), "completed 5 null"),
        (
            NOW,
            Evm {
                traces: vec![Message::call(MALLORY)],
                ..logged()
            },
            "completed 5 4.5",
        ),
        (
            NOW,
            Evm {
                call: Message::call(BOB),
                ..logged()
            },
            "completed 5 5",
        ),
        // The event came in 2023. Since then, a call without it has redeemed nothing.
        (1_650_000_000, unlogged.clone(), "completed 5 5"),
        (NOW, unlogged, "pending 5 null"),
    ];
    for (time, redemption, expected) in cases {
        let mut desk = Desk::new(Backend::Sqlite, catalog()).await;
        desk.add(transaction("ethereum", time, 0, Message::published()))
            .await;
        desk.add(transaction("base", time, 1, redemption)).await;
        assert_eq!(
            brief(
                &desk.transfers().await,
                "status source_scaled destination_scaled"
            ),
            [expected]
        );
    }
}
