use xchaind::ledger::hub::{Anchor, Attestation};
use xchaind::storage::registry::indexer::staking::{DisplacedReward, Reward};

use super::net::*;
use super::rewards::{claim, rewards};

fn attest(net: &Net, subject: &str, height: u64, publisher: u8, signers: &[u8]) -> Attestation {
    let (network, publisher) = (net.chain.network, key(publisher));
    let text = format!(
        "EQUIV|XCHECKPOINT|XANCPUB|{subject}|{network}|5|{height}|0||\
         XANCPUB|anchor_{subject}|5|{height}|{publisher}|10.00000000"
    );
    Attestation {
        anchor: Anchor {
            reward_type: format!("anchor_{subject}"),
            round_reference: 5,
            snapshot_block: height,
            publisher: publisher.to_uppercase(),
            doge_anchor_txid: Some("ab".repeat(32)),
        },
        publisher_attestations: serde_json::to_string(&signed(&text, signers)).unwrap(),
    }
}

#[test]
fn an_anchor_earns_144_blocks_later_by_the_validators_of_its_own_height() {
    let mut net = Net::btc().with_stakes(&[500, 500]);
    net.hub.attestations = ["LTC", "archive"]
        .map(|it| attest(&net, it, 107, 1, &[1, 2]))
        .into();
    net.valid(BOB, "UNSTAKE|0|{k2}");
    net.valid(CAROL, "STAKE|1|9000|{k3}");
    net.skip_to(251);
    assert_eq!(
        claim(&mut net, ALICE, "COLLECT|0"),
        "0 no unclaimed rewards"
    );
    let expected = |id, reward_type: &str| Reward {
        id,
        source_id: 2,
        signing_pubkey_id: key(1),
        reward_type: reward_type.into(),
        round_reference: 5,
        amount: "10.00000000".into(),
        block_index: 107,
        derive_block_index: Some(251),
    };
    assert_eq!(
        net.tables.rows::<Reward>(),
        [expected(1, "anchor_archive"), expected(2, "anchor_LTC")]
    );
    assert_eq!(
        claim(&mut net, ALICE, "COLLECT|0"),
        "20 insufficient reward pool"
    );
}

#[test]
fn an_anchor_earns_nothing_without_its_quorum_a_validator_as_publisher_and_its_transaction() {
    let mut net = Net::btc().with_stakes(&[500, 500, 500, 499]);
    let sound = attest(&net, "BTC", 107, 1, &[1, 2, 3]);
    let altered = |edit: fn(&mut Anchor)| {
        let mut altered = sound.clone();
        edit(&mut altered.anchor);
        altered
    };
    net.hub.false_anchors.push("cd".repeat(32));
    net.hub.attestations = vec![
        attest(&net, "BTC", 107, 1, &[1, 2, 2, 4]),
        attest(&net, "BTC", 107, 4, &[1, 2, 3]),
        attest(&net, "BTC", 106, 1, &[1, 2, 3]),
        altered(|it| it.round_reference += 1),
        altered(|it| it.reward_type = "1234567BTC".into()),
        altered(|it| it.doge_anchor_txid = None),
        altered(|it| it.doge_anchor_txid = Some("ab".into())),
        altered(|it| it.doge_anchor_txid = Some("cd".repeat(32))),
    ];
    net.skip_to(252);
    assert_eq!(rewards(&net), [""; 0]);
    net.hub.attestations.push(sound);
    net.skip(1);
    assert_eq!(rewards(&net), ["2 10.00000000 107"]);
}

#[test]
fn of_several_publishers_the_lowest_key_wins_whenever_it_comes() {
    let mut net = Net::btc().with_stakes(&[500; 4]);
    let mut by_key = [(1, ALICE), (2, BOB), (3, CAROL), (4, DAVE)];
    by_key.sort_by_key(|it| key(it.0));
    net.hub.attestations = [(107, 3), (107, 1), (108, 2), (108, 1), (109, 0)]
        .map(|(height, rank)| attest(&net, "DOGE", height, by_key[rank].0, &[1, 2, 3]))
        .into();
    let [lowest, second, _, highest] = by_key.map(|it| net.address_id(it.1));
    net.skip_to(253);
    assert_eq!(rewards(&net), [format!("{second} 10.00000000 107")]);
    net.skip(1);
    assert_eq!(rewards(&net), [format!("{lowest} 10.00000000 109")]);
    let log = net.tables.rows::<DisplacedReward>().into_iter();
    assert_eq!(
        Vec::from_iter(log.map(|it| (
            it.source_id,
            it.reward_block_index,
            it.reward_derive_block_index,
            it.block_index
        ))),
        [
            (highest, 107, Some(251), 251),
            (second, 107, Some(251), 253)
        ]
    );
    assert_eq!(
        claim(&mut net, by_key[1].1, "COLLECT|0"),
        "0 no unclaimed rewards"
    );
}

#[test]
fn mainnet_derives_no_reward() {
    let mut net = Net::btc_mainnet(970_000, NOW).with_stakes(&[500]);
    net.hub.attestations = vec![attest(&net, "BTC", 970_007, 1, &[1])];
    net.skip(145);
    assert!(net.hub.attestations.is_empty() && rewards(&net).is_empty());
}
