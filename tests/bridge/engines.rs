//! What the recorded transactions do not show: each engine on constructed ones.

use alloy_primitives::{Address, B256, Bytes, U256, keccak256};
use alloy_sol_types::{SolCall, SolEvent, SolValue};
use xchaind::bridge::engines::{across, cctp, gaszip, layerzero as lz, op, wormhole};
use xchaind::bridge::transaction::hex;
use xchaind::cli::bridge_traffic::{Relay, emitting, log, paying, shipped};

use crate::desk::{
    ALICE, BOB, Desk, MALLORY, NOW, brief, catalog, correlate, transaction, with_logs,
};
use crate::support::site::Backend;

const PAIRS: &str = "status source_tx destination_tx";
pub const RELAY: Relay = Relay {
    route: ["ethereum", "base"],
    id: 7,
    user: ALICE,
    amounts: [2_000_000_000_000_000_000, 1_990_000_000_000_000_000],
    deadline: NOW + 3_600,
};

pub fn wei(amount: u64) -> U256 {
    U256::from(amount)
}

/// The hashes are those that the contracts' sources and explorers give.
#[test]
fn events_that_no_recording_holds_have_their_real_topics() {
    let topics = [
        (
            across::V3FundsDeposited::SIGNATURE_HASH,
            "0xa123dc29aebf7d0c",
        ),
        (across::FilledV3Relay::SIGNATURE_HASH, "0x571749edf1d5c959"),
        (lz::BusRode::SIGNATURE_HASH, "0x15955c5a4cc61b8f"),
        (lz::BusDriven::SIGNATURE_HASH, "0x1623f9ea59bd6f21"),
        (
            xchaind::bridge::engines::thorchain::TransferOutAndCall::SIGNATURE_HASH,
            "0x8e5841bcd195b858",
        ),
        (
            xchaind::bridge::engines::thorchain::TransferAllowance::SIGNATURE_HASH,
            "0x05b90458",
        ),
    ];
    for (topic, start) in topics {
        assert!(hex(topic).starts_with(start), "{start}");
    }
    let selectors = [
        wormhole::completeTransferAndUnwrapETHCall::SELECTOR,
        wormhole::completeTransferWithPayloadCall::SELECTOR,
        wormhole::completeTransferAndUnwrapETHWithPayloadCall::SELECTOR,
    ];
    assert_eq!(
        selectors.map(hex),
        ["0xff200cde", "0xc3f511c1", "0x1c8475e4"]
    );
}

#[tokio::test]
async fn a_fill_with_the_right_id_and_other_terms_is_not_the_transfer() {
    let others = [
        Relay {
            user: MALLORY,
            ..RELAY
        },
        Relay {
            amounts: [RELAY.amounts[0], 1],
            ..RELAY
        },
        Relay {
            deadline: RELAY.deadline + 1,
            ..RELAY
        },
    ];
    let mut sent = vec![("ethereum", RELAY.deposit())];
    sent.extend(others.map(|it| ("base", it.fill())));
    sent.push((
        "optimism",
        Relay {
            route: ["ethereum", "optimism"],
            ..RELAY
        }
        .fill(),
    ));
    let mut elsewhere = RELAY.fill();
    elsewhere.logs[0].address = MALLORY;
    // The right contract, but on the wrong chain.
    sent.extend([("base", elsewhere), ("arbitrum", RELAY.fill())]);
    let (transfers, skipped) = correlate(catalog(), sent).await;
    let expected = [
        "pending 0 null",
        "pending null 1",
        "pending null 2",
        "pending null 3",
        "pending null 4",
    ];
    assert_eq!(
        (brief(&transfers, PAIRS), skipped),
        (expected.map(String::from).into(), 2)
    );
}

#[tokio::test]
async fn an_old_deposit_pairs_with_a_new_fill_that_pays_someone_else() {
    let (deposit, fill) = (RELAY.deposit().logs.remove(0), RELAY.fill().logs.remove(0));
    let new = across::FundsDeposited::decode_raw_log(&deposit.topics, &deposit.data).unwrap();
    let old = across::V3FundsDeposited {
        inputToken: Address::from_word(new.inputToken),
        outputToken: Address::from_word(new.outputToken),
        inputAmount: new.inputAmount,
        outputAmount: new.outputAmount,
        destinationChainId: new.destinationChainId,
        depositId: 7,
        quoteTimestamp: 1,
        fillDeadline: new.fillDeadline,
        exclusivityDeadline: 0,
        depositor: ALICE,
        recipient: ALICE,
        exclusiveRelayer: Address::ZERO,
        message: b"hello".into(),
    };
    let mut filled = across::FilledRelay::decode_raw_log(&fill.topics, &fill.data).unwrap();
    filled.messageHash = keccak256(b"hello");
    (filled.paid.recipient, filled.paid.outputAmount) = (BOB.into_word(), wei(5));
    let sent = vec![
        ("ethereum", emitting(ALICE, deposit.address, &old)),
        ("base", emitting(BOB, fill.address, &filled)),
    ];
    let (transfers, _) = correlate(catalog(), sent).await;
    let found = brief(
        &transfers,
        "status key recipient source_scaled destination_scaled",
    );
    assert_eq!(
        found,
        [format!("completed 1:7 {} 2 0.000000000000000005", hex(BOB))]
    );
}

fn burn_body(recipient: Address, amount: u64) -> Vec<u8> {
    let words = (Address::repeat_byte(1), recipient, wei(amount), ALICE).abi_encode();
    [&[0; 4], &words[..]].concat()
}

#[tokio::test]
async fn a_replaced_burn_is_one_transfer_and_another_senders_message_is_none() {
    let [here, there] = ["ethereum", "base"].map(|it| shipped(it).cctp_v1.unwrap());
    let burn = |recipient: Address| {
        let event = cctp::v1::DepositForBurn {
            nonce: 9,
            burnToken: Address::repeat_byte(1),
            amount: wei(500),
            depositor: ALICE,
            mintRecipient: recipient.into_word(),
            destinationDomain: 6,
            destinationTokenMessenger: there.messenger.into_word(),
            destinationCaller: B256::ZERO,
        };
        ("ethereum", emitting(ALICE, here.messenger, &event))
    };
    let mint = |sender: Address| {
        let minted = cctp::v1::MintAndWithdraw {
            recipient: BOB,
            amount: wei(500),
            token: Address::ZERO,
        };
        let (sender, body) = (sender.into_word(), burn_body(BOB, 500).into());
        let received = cctp::v1::MessageReceived {
            caller: BOB,
            sourceDomain: 0,
            nonce: 9,
            sender,
            body,
        };
        (
            "base",
            with_logs(vec![
                log(there.messenger, &minted),
                log(there.transmitter, &received),
            ]),
        )
    };
    let sent = vec![burn(ALICE), burn(BOB), mint(MALLORY), mint(here.messenger)];
    let (transfers, skipped) = correlate(catalog(), sent).await;
    let found = brief(&transfers, "status source_tx destination_tx key recipient");
    assert_eq!(
        (found, skipped),
        (vec![format!("completed 0 3 0:9 {}", hex(BOB))], 1)
    );
}

/// A mint whose burn is from before our start must not shift the later pairs.
#[tokio::test]
async fn equal_keys_go_oldest_first() {
    let mut desk = Desk::new(Backend::Sqlite, catalog()).await;
    let fill = |time, serial| transaction("base", time, serial, RELAY.fill());
    let deposit = |time, serial| transaction("ethereum", time, serial, RELAY.deposit());
    for it in [
        fill(NOW + 70, 4),
        deposit(NOW + 9, 2),
        fill(NOW - 900, 0),
        fill(NOW + 60, 3),
        deposit(NOW, 1),
    ] {
        desk.add(it).await;
        desk.settle().await;
    }
    let found = brief(
        &desk.transfers().await,
        "source_tx destination_tx match tie_break",
    );
    assert_eq!(
        found,
        [
            "1 3 exact oldest-first",
            "2 4 exact oldest-first",
            "null 0 null null"
        ]
    );
}

#[tokio::test]
async fn a_withdrawal_that_failed_to_arrive_and_another_applications_message_are_no_legs() {
    let op::Contracts { bridge, messenger } = shipped("base").op["ethereum"];
    let initiated = op::ETHBridgeInitiated {
        from: ALICE,
        to: BOB,
        amount: wei(5),
        extra: Bytes::new(),
    };
    let message = |sender| {
        let event = op::SentMessage {
            target: BOB,
            sender,
            message: Bytes::new(),
            nonce: wei(1) << 240,
            gasLimit: wei(1),
        };
        [
            log(messenger, &event),
            log(
                messenger,
                &op::SentMessageExtension1 {
                    sender,
                    value: wei(5),
                },
            ),
        ]
    };
    let foreign = [&[log(MALLORY, &initiated)], &message(MALLORY)[..]].concat();
    let borrowed = [&[log(bridge, &initiated)], &message(MALLORY)[..]].concat();
    let relayed = log(messenger, &op::RelayedMessage { hash: B256::ZERO });
    let sent = [foreign, borrowed, vec![relayed]].map(|logs| ("base", with_logs(logs)));
    assert!(correlate(catalog(), sent.into()).await.0.is_empty());
}

#[tokio::test]
async fn gas_for_several_chains_is_split_and_matched_by_amount() {
    let [here, there] = ["ethereum", "base"].map(|it| shipped(it).gaszip.unwrap());
    // Base is 54, Arbitrum 57, and 999 is not known.
    let mut to = B256::ZERO;
    to[..20].copy_from_slice(BOB.as_slice());
    let logged = gaszip::Deposit {
        from: ALICE,
        chains: wei(54 << 32 | 57 << 16 | 999),
        amount: wei(3_300),
        to,
    };
    let sent = vec![
        ("ethereum", emitting(ALICE, here.contract, &logged)),
        ("base", paying(there.payer, BOB, 1_000, [])),
        ("arbitrum", paying(there.payer, BOB, 999, [])),
        ("base", paying(MALLORY, BOB, 1_050, [])),
        (
            "ethereum",
            paying(
                ALICE,
                here.account,
                970,
                [&[2], MALLORY.as_slice(), &[0, 55]].concat(),
            ),
        ),
        ("optimism", paying(there.payer, MALLORY, 1_000, [])),
        ("ethereum", paying(ALICE, here.account, 1, [1, 0])),
    ];
    let (transfers, skipped) = correlate(catalog(), sent).await;
    let expected = [
        "0 1 base completed heuristic",
        "0 null arbitrum pending null",
        "0 null gaszip-id:999 one-sided null",
        "4 5 optimism completed heuristic",
        "null 2 arbitrum pending null",
    ];
    assert_eq!(
        brief(
            &transfers,
            "source_tx destination_tx destination_chain status match"
        ),
        expected
    );
    assert_eq!(skipped, 1);
}

#[tokio::test]
async fn an_expired_transfer_is_completed_by_a_late_leg_and_keeps_its_id() {
    let mut desk = Desk::new(Backend::Sqlite, catalog()).await;
    desk.add(transaction("ethereum", NOW, 0, RELAY.deposit()))
        .await;
    // Its own chain's time says nothing about the other's.
    desk.commit("ethereum", Default::default(), Some(NOW + 99_999))
        .await;
    desk.commit("base", Default::default(), Some(RELAY.deadline))
        .await;
    assert_eq!(desk.settle().await, ["detected"]);
    desk.commit("base", Default::default(), Some(RELAY.deadline + 1))
        .await;
    assert_eq!(desk.settle().await, ["expired"]);
    let id = desk.transfers().await[0]["id"].clone();
    desk.add(transaction("base", RELAY.deadline + 5, 1, RELAY.fill()))
        .await;
    assert_eq!(desk.settle().await, ["completed"]);
    assert_eq!(desk.transfers().await[0]["id"], id);
}
