use xchaind::storage::registry::indexer::staking::{Delegation, KeyRevocation};

use super::net::*;
use super::staking::{assert_state_hash, assert_validators};

#[test]
fn a_delegated_key_signs_with_the_whole_stake_from_six_blocks_on_until_six_after_its_revocation() {
    let mut net = Net::btc().with_stakes(&[2_000]);
    let delegation = net.valid(ALICE, "DELEGATE|0|{k2}");
    assert!(net.act(ALICE, "DELEGATE|2|{k2}").statuses.is_empty());
    net.skip_to(112);
    let both = [(ALICE, 1, 2_000), (ALICE, 2, 2_000)];
    assert_validators(&mut net, &both[..1]);
    assert_validators(&mut net, &both);

    let ended = format!(r#"{{"action_index":{delegation},"deactivation_block":120}}"#);
    assert_state_hash(&net.act(ALICE, "DELEGATE|2|{k2}"), ["", &ended, "", ""]);
    assert_state_hash(&net.act(ALICE, "DELEGATE|2|{k2}"), [""; 4]);
    net.skip_to(118);
    net.refuses(
        ALICE,
        &[("DELEGATE|0|{k2}", "SIGNING_PUBKEY (already delegated)")],
    );
    assert_validators(&mut net, &both);
    net.valid(BOB, "STAKE|1|1|{k2}");
    assert_validators(&mut net, &both[..1]);
}

#[test]
fn a_delegation_is_checked_in_order() {
    let mut net = Net::btc().with_stakes(&[1, 1]);
    net.valid(CAROL, "STAKE|1|1|{k3}");
    net.refuses(CAROL, &[("DELEGATE|0|{k1}", "no active stake")]);
    net.valid(BOB, "DELEGATE|0|{k4}");
    net.valid(ALICE, "SLEEP|0|-1");
    net.refuses(
        ALICE,
        &[
            ("DELEGATE|4|{k5}", "VERSION (unknown)"),
            ("DELEGATE", "SIGNING_PUBKEY (required)"),
            ("DELEGATE|0|x", "SIGNING_PUBKEY (format)"),
            ("DELEGATE|0|{k3}", "SIGNING_PUBKEY (already in use)"),
            ("DELEGATE|0|{k4}", "SIGNING_PUBKEY (already delegated)"),
            ("DELEGATE|0|{k5}", "SOURCE (sleeping)"),
            ("DELEGATE|2|{k1}", "SOURCE (sleeping)"),
        ],
    );
    net.act(ALICE, "DELEGATE|2|{k4}");
    assert!(
        net.tables
            .rows::<Delegation>()
            .iter()
            .all(|it| it.deactivation_block.is_none())
    );
}

#[test]
fn a_staked_key_can_be_revoked_once_and_a_top_up_restores_it() {
    let mut net = Net::btc().with_stakes(&[2_000]);
    net.valid(ALICE, "DELEGATE|0|{k2}");
    let row: KeyRevocation = net.act(ALICE, "DELEGATE|2|{k1}").row();
    assert_eq!((&*row.status_id, row.deactivation_block), ("valid", 114));
    assert!(net.act(ALICE, "DELEGATE|2|{k1}").statuses.is_empty());
    net.skip_to(113);
    assert_validators(&mut net, &[(ALICE, 1, 2_000), (ALICE, 2, 2_000)]);
    assert_validators(&mut net, &[(ALICE, 2, 2_000)]);
    net.valid(ALICE, "STAKE|2|1|{k1}");
    net.skip(5);
    assert_validators(&mut net, &[(ALICE, 1, 2_001), (ALICE, 2, 2_001)]);
    net.valid(ALICE, "DELEGATE|2|{k1}");
}

#[test]
fn early_on_mainnet_a_revocation_was_a_delegation_and_a_second_one_prolonged_the_key() {
    let mut net = Net::btc_mainnet(959_000, EARLY).with_stakes(&[2_000]);
    net.valid(ALICE, "DELEGATE|0|{k2}");
    net.refuses(
        ALICE,
        &[(
            "DELEGATE|2|{k2}",
            "no active delegation or stake key for pubkey",
        )],
    );
    net.valid(ALICE, "DELEGATE|2|{k1}");
    net.refuses(
        ALICE,
        &[("DELEGATE|2|{k1}", "SIGNING_PUBKEY (already revoked)")],
    );
    net.skip_to(959_020);
    net.valid(ALICE, "DELEGATE|2|{k2}");
    net.valid(ALICE, "DELEGATE|2|{k2}");
    let rows = net
        .tables
        .rows::<Delegation>()
        .into_iter()
        .filter(|it| it.status_id == "valid");
    assert_eq!(
        Vec::from_iter(rows.map(|it| (it.activation_block, it.deactivation_block.unwrap()))),
        [(959_013, 959_026), (0, 959_026), (0, 959_027)]
    );
    net.skip_to(959_026);
    assert_validators(&mut net, &[(ALICE, 2, 2_000)]);
    assert_validators(&mut net, &[]);
}
