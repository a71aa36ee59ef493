//! THORChain and Maya on constructed transactions.

use alloy_primitives::{Address, U256};
use bitcoin::hashes::Hash;
use bitcoin::script::PushBytesBuf;
use bitcoin::{ScriptBuf, WPubkeyHash};
use xchaind::bridge::Catalog;
use xchaind::bridge::engines::{memo, thorchain};
use xchaind::bridge::transaction::{Evm, hex};
use xchaind::bridge::vaults::Vault;
use xchaind::cli::bridge_traffic::{EVM_VAULT, emitting, paying, shipped, vault_payout};

use crate::desk::{ALICE, BOB, MALLORY, brief, catalog, correlate, hash};

const MAYA_VAULT: Address = Address::repeat_byte(0x3a);

fn with_vaults() -> Catalog {
    let line = |(protocol, address)| {
        format!(r#"{{"protocol":"{protocol}","chain":"Ethereum","address":"{address}"}}"#)
    };
    let mut catalog = catalog();
    catalog.vaults = Vault::parse_all(
        &[("thorchain", EVM_VAULT), ("MAYA", MAYA_VAULT)]
            .map(line)
            .join("\r\n\r\n"),
    )
    .unwrap();
    catalog
}

/// ETH into THORChain's router.
pub fn vault_deposit(user: Address, wei: u64, memo: String) -> Evm {
    let event = thorchain::Deposit {
        vault: EVM_VAULT,
        asset: Address::ZERO,
        amount: U256::from(wei),
        memo,
    };
    emitting(user, shipped("ethereum").thorchain.routers[0], &event)
}

fn answer(verb: &str, serial: u64) -> String {
    format!("{verb}:{}", &hash(serial)[2..])
}

#[tokio::test]
async fn only_a_vault_of_the_same_protocol_pays_and_a_migration_makes_one() {
    let heir = Address::repeat_byte(0x77);
    let sent = [
        vault_deposit(ALICE, 9, format!("=:ETH.USDC:{BOB}")),
        vault_payout(MALLORY, MALLORY, 1, answer("OUT", 0)),
        vault_payout(MAYA_VAULT, MALLORY, 1, answer("OUT", 0)),
        vault_payout(MALLORY, MALLORY, 1, "MIGRATE:5".into()),
        vault_payout(heir, BOB, 1, answer("OUT", 0)),
        vault_payout(EVM_VAULT, heir, 1, "MIGRATE:5".into()),
        vault_payout(MALLORY, MALLORY, 1, answer("OUT", 0)),
        vault_payout(heir, BOB, 8, answer("out", 0)),
    ];
    let (transfers, skipped) =
        correlate(with_vaults(), sent.map(|it| ("ethereum", it)).into()).await;
    assert_eq!(
        brief(&transfers, "source_tx destination_tx kind part"),
        ["0 7 swap null"]
    );
    assert_eq!(skipped, 5);
}

#[tokio::test]
async fn a_refund_and_payouts_of_every_form_are_parts_of_one_swap() {
    let called = thorchain::TransferOutAndCall {
        vault: EVM_VAULT,
        target: MALLORY,
        amount: U256::from(3),
        finalAsset: MALLORY,
        to: BOB,
        amountOutMin: U256::ZERO,
        memo: answer("OUT", 0),
    };
    let sent = [
        paying(ALICE, EVM_VAULT, 9, "s:e:a-name/refund-here:1e5"),
        vault_payout(EVM_VAULT, ALICE, 2, answer("REFUND", 0)),
        emitting(EVM_VAULT, shipped("ethereum").thorchain.routers[0], &called),
        paying(EVM_VAULT, BOB, 4, answer("OUT", 0)),
    ];
    let (transfers, _) = correlate(with_vaults(), sent.map(|it| ("ethereum", it)).into()).await;
    let (alice, bob) = (hex(ALICE), hex(BOB));
    let expected = [
        format!("1 3 refund 2 {alice}"),
        format!("2 3 swap 3 {bob}"),
        format!("3 3 swap 4 {bob}"),
    ];
    assert_eq!(
        brief(&transfers, "part parts kind destination_amount recipient"),
        expected
    );
}

#[tokio::test]
async fn a_memo_says_where_the_other_leg_is() {
    let memos = [
        "=<:E:x",
        "SWAP:BTC/BTC:x",
        "=:r:x",
        "=:XRP.XRP:x",
        "+:ETH.ETH",
        "r:12",
        "=:\u{0}:<b>",
    ];
    let sent = memos.map(|memo| ("ethereum", vault_deposit(ALICE, 1, memo.into())));
    let (transfers, _) = correlate(with_vaults(), sent.into()).await;
    let expected = [
        "0 swap ethereum x pending",
        "1 swap thorchain x one-sided",
        "2 swap thorchain x one-sided",
        "3 swap memo-chain:xrp x one-sided",
        "4 other null null one-sided",
        "5 unknown null null pending",
        "6 swap null null pending",
    ];
    assert_eq!(
        brief(
            &transfers,
            "source_tx kind destination_chain recipient status"
        ),
        expected
    );
}

#[test]
fn a_long_memo_goes_on_in_later_outputs() {
    let text = format!("=:ETH.USDC:{}", "0123456789".repeat(10));
    let head = PushBytesBuf::try_from(format!("{}^", &text[..79]).into_bytes()).unwrap();
    let hashed = |piece: &[u8]| {
        let mut bytes = [0; 20];
        bytes[..piece.len()].copy_from_slice(piece);
        ScriptBuf::new_p2wpkh(&WPubkeyHash::from_byte_array(bytes))
    };
    let mut scripts = vec![hashed(b"the vault"), ScriptBuf::new_op_return(head)];
    scripts.extend(text.as_bytes()[79..].chunks(20).map(hashed));
    scripts.push(hashed(b"the change"));
    assert_eq!(
        memo::in_scripts(scripts.iter().map(|it| it.as_bytes())),
        text
    );
}
