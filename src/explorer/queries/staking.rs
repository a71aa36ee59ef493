//! The staking actions that have no row of their own.

use foldhash::HashMap;

use crate::explorer::cells::{index_in, storable};
use crate::explorer::fields::fields;
use crate::explorer::{Object, Outcome};
use crate::storage::registry::Cell;
use crate::storage::sql::Connection;

/// The end of a cooldown is an UNSTAKE with nothing but its refund.
pub async fn add_refunds(db: &mut Connection, unstakes: &mut HashMap<u64, Object>) -> Outcome<()> {
    let ended = unstakes.iter().filter(|(_, it)| it["amount"].is_null());
    let ids = Vec::from_iter(ended.map(|(index, _)| *index));
    let refund = fields().tick("tick").text("amount");
    for (index, mut rows) in (refund.grouped(db, "credits m", "m.action_index", &ids)).await? {
        (unstakes.entry(index)).and_modify(|unstake| unstake.append(&mut rows[0]));
    }
    Ok(())
}

/// Version 2 of DELEGATE ends a delegation, whose key only the transaction names.
pub async fn add_ended_delegations(
    db: &mut Connection,
    actions: &mut HashMap<u64, Object>,
) -> Outcome<()> {
    let ended = (fields().text("activation_block deactivation_block")).status();
    let is_keyless = |it: &Object| it["signing_pubkey"].is_null() && it["revoked_pubkey"].is_null();
    for action in (actions.values_mut()).filter(|it| it["action_format"] == 2 && is_keyless(it)) {
        let sql = "SELECT data FROM transactions WHERE tx_index = ?";
        let transaction = index_in(&action["tx_index"]).into_value();
        let data: String = db.scalar(sql, [&transaction]).await?.unwrap_or_default();
        let key = (data.split_once("DELEGATE|2|")).and_then(|(_, rest)| rest.get(..64));
        let Some(key) = key.filter(|key| key.bytes().all(|byte| byte.is_ascii_hexdigit())) else {
            continue;
        };
        let sql = "SELECT MAX(action_index) FROM delegations \
                   WHERE source_id = (SELECT id FROM index_addresses WHERE address = ?) \
                   AND signing_pubkey_id = (SELECT id FROM index_pubkeys WHERE pubkey = ?)";
        let source = action["source"].as_str().unwrap_or_default();
        let parameters = [storable(source), storable(&key.to_lowercase())];
        let ids = Vec::from_iter(db.scalar::<u64>(sql, &parameters).await?);
        let rows = ended.rows(db, "delegations m", "m.action_index", &ids);
        action.extend(rows.await?.into_iter().flatten());
        action["signing_pubkey"] = key.into();
    }
    Ok(())
}
