//! A balance, or that there is none, proved against the tip's state root.

use serde_json::json;

use super::height;
use crate::commitment::hash::{self, canonical_amount, hex};
use crate::commitment::{Hash, fixed, state_leaves, state_root_version};
use crate::explorer::fields::fields;
use crate::explorer::paging::Query;
use crate::explorer::{Failure, Object, Outcome, Reading, object};
use crate::storage::StoreError;

pub async fn balance(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let (chain, tip) = (reading.explorer.id(), reading.height());
    if query.parameter("height").map(height).transpose()? > Some(tip) {
        return Err(Failure::NotFound);
    }
    let roots = fields().text("balances_root stakes_root contract_state_root state_root");
    let db = reading.db().await?;
    let roots = (roots.rows(db, "state_tree_roots m", "m.block_index", &[tip])).await?;
    let roots = roots.first().ok_or(Failure::Uncommitted)?;

    // The keys are hashes of the first spellings.
    let stored = reading.holdings(|state| {
        let (address, tick) = (&query.segments[0], &query.segments[1]);
        let ids = (state.address_id(address), state.tick_id(tick));
        let address = ids
            .0
            .and_then(|id| state.addresses.text(id))
            .unwrap_or(address);
        let tick = ids.1.and_then(|id| state.ticks.text(id)).unwrap_or(tick);
        let amount = ids.0.zip(ids.1).and_then(|(a, t)| state.balance(a, t));
        let amount = canonical_amount(amount.map_or("0", |amount| amount));
        (address.to_owned(), tick.to_owned(), amount)
    });
    let (address, tick, amount) = stored.await?;
    let amount = amount.map_err(StoreError::Damaged)?;
    let proof = reading.tree(|tree| tree.prove(&address, &tick)).await?;
    let unusable = |_| Failure::Invalid("INVALID_PARAMS", "A name cannot hold a NUL character");
    let proof = proof.map_err(unusable)?;
    let (coin, network) = (chain.coin.tick(), chain.network.name());
    let key = hash::key(&["XCHAIN_BAL", coin, network, &address, &tick]).map_err(unusable)?;
    let is_held = amount.bytes().any(|digit| matches!(digit, b'1'..=b'9'));

    let root =
        |name: &str| Hash::try_from(hex_simd::decode_to_vec(roots[name].as_str()?).ok()?).ok();
    let [balances, stakes] =
        ["balances_root", "stakes_root"].map(|it| root(it).unwrap_or_default());
    let path = fixed::proof(
        state_leaves(balances, stakes, root("contract_state_root")),
        0,
    );
    let spelled = |hashes: &[Hash]| Vec::from_iter(hashes.iter().map(hex));
    Ok(object(json!({
        "proof": {
            "chain": coin,
            "network": network,
            "height": tip,
            "address": address,
            "tick": tick,
            "amount": amount,
            "smt_proof": {
                "key": hex(&key),
                "leaf_value": is_held.then(|| hex(&hash::leaf(&amount))),
                "compressed": { "bitmap": hex(&proof.bitmap), "siblings": spelled(&proof.siblings) },
            },
            "sub_root_path": { "index": 0, "siblings": spelled(&path) },
            "balances_root": roots["balances_root"],
            "stakes_root": roots["stakes_root"],
            "state_root": roots["state_root"],
            "state_root_version": state_root_version(chain, tip),
        },
        "checkpoint": null,
    })))
}
