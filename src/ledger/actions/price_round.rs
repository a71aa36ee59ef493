//! PRICE version 0: the prices of one round, with the signatures of a quorum.

use serde::Serialize;

use super::{Request, price};
use crate::ledger::context::Context;
use crate::ledger::staking::rewards::reward_round;
use crate::ledger::verdict::{Check, invalid, require};
use crate::protocol::js;
use crate::protocol::signing::{
    Needed, PairPrice, Round, Signature, SigningRules, is_decimal, is_hex, is_pair,
};
use crate::storage::registry::indexer::hub::Price;

/// What the columns of the two counts hold.
const MAX_STORED_COUNT: u64 = 65_535;

#[derive(Serialize)]
struct RoundPush<'a> {
    source_chain: &'a str,
    #[serde(flatten)]
    round: &'a Round,
    sigs: &'a [Signature],
    action_index: u64,
    block_index: u64,
}

/// The row gets whatever could be read, even if the rest could not.
pub fn publish(cx: &mut Context, request: &Request, row: &mut Price) -> Check {
    let (mut round, mut signatures) = (Round::default(), Vec::new());
    let mut pieces = request.command.pieces.iter().copied().skip(1);
    let reading = read_round(cx, &mut pieces, &mut round, row)
        .and_then(|()| read_signatures(&mut pieces, &mut signatures, row));
    (row.pairs_json, row.sigs_json) = (json(&round.pairs), json(&signatures));
    reading?;

    let signers = check_quorum(cx, &round, &signatures)?;
    if cx.claims_bitcoin() {
        reward_round(cx, round.round, &signers);
    }
    let payload = RoundPush {
        source_chain: cx.coin(),
        round: &round,
        sigs: &signatures,
        action_index: cx.action,
        block_index: cx.height,
    };
    price::push(cx, "pushpriceround", Some(round.round), &payload);
    Ok(())
}

fn json(list: &[impl Serialize]) -> Option<String> {
    (!list.is_empty()).then(|| serde_json::to_string(list).expect("text always serialises"))
}

fn whole(piece: Option<&str>) -> Option<u64> {
    js::parse_int(piece?)?.try_into().ok()
}

/// Two pieces, neither of them empty.
fn couple<'a>(pieces: &mut impl Iterator<Item = &'a str>) -> Option<(&'a str, &'a str)> {
    let mut next = || pieces.next().filter(|piece| !piece.is_empty());
    next().zip(next())
}

fn read_round<'a>(
    cx: &Context,
    pieces: &mut impl Iterator<Item = &'a str>,
    round: &mut Round,
    row: &mut Price,
) -> Check {
    let is_exact = |number: &u64| *number <= js::MAX_SAFE_INTEGER as u64;
    let [number, timestamp, btc_height] = [(); 3].map(|()| whole(pieces.next()).filter(is_exact));
    let count = whole(pieces.next()).unwrap_or(0);
    row.round_number = number.filter(|&number| number != 0);
    row.round_timestamp = timestamp.filter(|&timestamp| timestamp != 0);
    row.pair_count = (1..=MAX_STORED_COUNT).contains(&count).then_some(count);
    round.round = number.ok_or_else(|| invalid("invalid ROUND"))?;
    round.timestamp = timestamp.ok_or_else(|| invalid("invalid TIMESTAMP"))?;
    round.btc_block_height = btc_height.ok_or_else(|| invalid("invalid BTC_BLOCK_HEIGHT"))?;
    require(count > 0, "invalid PAIR_COUNT")?;
    for index in 0..count {
        let missing = || invalid(format!("missing pair data at index {index}"));
        let (pair, price) = couple(pieces).ok_or_else(missing)?;
        if !is_pair(pair, Some(cx.rules.chain.network), cx.time) {
            return Err(invalid(format!("invalid pair format: {pair}")));
        }
        if !is_decimal(price, usize::MAX) {
            return Err(invalid(format!("invalid price format: {price}")));
        }
        let (pair, price) = (pair.into(), price.into());
        round.pairs.push(PairPrice { pair, price });
    }
    Ok(())
}

fn read_signatures<'a>(
    pieces: &mut impl Iterator<Item = &'a str>,
    signatures: &mut Vec<Signature>,
    row: &mut Price,
) -> Check {
    let count = whole(pieces.next()).unwrap_or(0);
    row.sig_count = (1..=MAX_STORED_COUNT).contains(&count).then_some(count);
    require(count > 0, "invalid SIG_COUNT")?;
    for index in 0..count {
        let missing = || invalid(format!("missing sig data at index {index}"));
        let (pubkey, sig) = couple(pieces).ok_or_else(missing)?;
        if !is_hex(pubkey, Signature::KEY_DIGITS) {
            return Err(invalid(format!("invalid pubkey format: {pubkey}")));
        }
        let signature = Signature::parse(pubkey, sig);
        signatures.push(signature.ok_or_else(|| invalid("invalid sig format"))?);
    }
    Ok(())
}

/// A signer must be in the set of keys, even where the quorum is of stake. Other chains than Bitcoin
/// have no such set, so no round is valid on them.
fn check_quorum(
    cx: &mut Context,
    round: &Round,
    signatures: &[Signature],
) -> Check<Vec<Signature>> {
    let rules = SigningRules::at(cx.rules.chain.network, round.btc_block_height);
    let keys = cx.validators("price", cx.height, false);
    let verified = keys.verify(&round.text(rules), signatures, rules.verifies_first);
    let set = cx.validators("price", cx.height, rules.is_weighted);
    let tally = set.judge(verified, rules.is_weighted);
    match tally.needed {
        _ if tally.is_met => Ok(tally.verified),
        Needed::Stake => Err(invalid("insufficient signer stake")),
        Needed::Keys(needed) => {
            let signers = tally.verified.len();
            Err(invalid(format!(
                "insufficient PBFT quorum ({signers}/{needed})"
            )))
        }
    }
}
