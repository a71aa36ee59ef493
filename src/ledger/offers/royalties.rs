//! The shares of a cross-chain payout that a token's controller on the other chain has set aside.

use bitcoin::bech32::{Fe32, Hrp, segwit};
use serde_json::Value;

use crate::chain::{ChainId, ChainParams, Coin, address};
use crate::ledger::hub::Leg;
use crate::protocol::{Amount, js};

const BASIS_POINTS: u64 = 10_000;

/// Who gets how much of a payout to `leg`, its seller first. `None` unless every share is sound,
/// and then the seller gets all.
pub fn split(
    chain: ChainId,
    leg: &Leg,
    amount: &Amount,
    decimals: u8,
) -> Option<Vec<(String, Amount)>> {
    let shares: Vec<Value> = serde_json::from_str(leg.payout_legs.as_deref()?).ok()?;
    let origin = Coin::ALL
        .into_iter()
        .find(|coin| coin.tick() == leg.chain)?;
    let (mut payouts, mut total_points, mut paid) = (Vec::new(), 0, Amount::zero());
    for share in &shares {
        let to = respell(
            share["to"].as_str()?,
            ChainId::new(origin, chain.network),
            chain,
        )?;
        let points = basis_points(&share["bps"])?;
        total_points += points;
        let scaled = amount.times(&points.into(), decimals + 4);
        let part = scaled.times_floor(&Amount::power_of_ten(-4), decimals);
        if part.is_positive() {
            paid += &part;
            payouts.push((to, part));
        }
    }
    payouts.insert(0, (leg.payout_addr.clone(), amount.minus(&paid, decimals)));
    (!shares.is_empty() && amount.is_positive() && total_points <= BASIS_POINTS).then_some(payouts)
}

fn basis_points(value: &Value) -> Option<u64> {
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => return None,
    };
    let points = js::parse_int(&text).filter(|_| js::is_numeric(&text))?;
    points
        .try_into()
        .ok()
        .filter(|points| *points <= BASIS_POINTS)
}

/// The address that the same key has on another chain.
fn respell(text: &str, from: ChainId, to: ChainId) -> Option<String> {
    let (script, to) = (
        address::to_script(ChainParams::of(from), text)?,
        ChainParams::of(to),
    );
    let Some(version) = script.witness_version() else {
        return address::from_script(to, script.as_bytes());
    };
    let prefix = Hrp::parse_unchecked(to.bech32_prefix.as_deref()?);
    segwit::encode(prefix, Fe32::from(version), &script.as_bytes()[2..]).ok()
}
