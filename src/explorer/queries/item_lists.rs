//! LISTs: their items, their edits, and the projects whose rosters they are.

use foldhash::HashMap;
use serde_json::{Value, json};

use crate::explorer::cells::{Read, fetch_in, has_status, storable};
use crate::explorer::fields::fields;
use crate::explorer::{Object, Outcome, Reading};
use crate::ledger::rules::Rules;
use crate::storage::registry::Cell;
use crate::storage::sql::Connection;

/// The protocol's explorer follows no longer chain of edits.
const LONGEST_EDIT_CHAIN: usize = 16;

impl Reading {
    /// Whether a reference to a list means its latest edit.
    pub(super) fn lists_follow_edits(&self) -> bool {
        let gates = Rules::of(self.explorer.id()).gates_at(self.height());
        gates.list_edits
    }
}

/// The latest valid edit of the list that an action made or edited.
async fn head(db: &mut Connection, mut list: u64) -> Outcome<u64> {
    for _ in 0..LONGEST_EDIT_CHAIN {
        let sql = "SELECT list_action_index FROM lists WHERE action_index = ?";
        match db.scalar(sql, [&list.into_value()]).await? {
            Some(parent) => list = parent,
            None => break,
        }
    }
    let sql = format!(
        "SELECT action_index FROM lists m WHERE list_action_index = ? AND {} \
         ORDER BY action_index DESC LIMIT 1",
        has_status("m.status_id", "valid")
    );
    Ok((db.scalar(&sql, [&list.into_value()]).await?).unwrap_or(list))
}

pub async fn add_items(
    db: &mut Connection,
    lists: &mut HashMap<u64, Object>,
    follows_edits: bool,
) -> Outcome<()> {
    for (&index, list) in lists {
        let (name, item) = match list["type"].as_str() {
            Some("1") => ("tick", fields().tick("tick=item")),
            _ => ("address", fields().address("address=item")),
        };
        let head = match follows_edits {
            true => head(db, index).await?,
            false => index,
        };
        let ids = [index, head];
        let versions = (item.grouped(db, "list_items m", "m.action_index", &ids)).await?;
        let [own, current] = ids.map(|version| {
            let items = versions.get(&version).into_iter().flatten();
            let mut items = Vec::from_iter(items.map(|item| item[name].as_str()));
            items.sort_unstable();
            items
        });
        let edit = item.status();
        let edits = (edit.rows(db, "list_edits m", "m.action_index", &ids[..1])).await?;
        if !own.is_empty() {
            list.insert("list".into(), own.into());
        }
        if !edits.is_empty() {
            list.insert("edits".into(), edits.into());
        }
        let state = json!({
            "edit_resolution_active": follows_edits,
            "membership_action_index": head,
            "current_list": follows_edits.then_some(current),
        });
        list.insert("state".into(), state);
    }
    Ok(())
}

/// A token's own roster, and the projects that have it on theirs. A project is a token with a list
/// of ticks linked to one of its ISSUEs; the latest such link counts.
pub async fn rosters(reading: &mut Reading, tick: u64) -> Outcome<(Value, Vec<Value>)> {
    let (coin, follows_edits) = (reading.explorer.id().coin, reading.lists_follow_edits());
    let db = reading.db().await?;
    let [link, issue, list] =
        ["k", "i", "l"].map(|it| has_status(&format!("{it}.status_id"), "valid"));
    let sql = format!(
        "SELECT i.tick_id, k.action_index, l.action_index, \
         (SELECT tick FROM index_tickers WHERE id = i.tick_id) \
         FROM lists l CROSS JOIN links k CROSS JOIN issues i \
         WHERE l.type = '1' AND k.coin1_action_index = l.action_index \
         AND i.action_index = k.coin2_action_index AND k.coin1_id = k.coin2_id \
         AND (SELECT coin FROM index_coins WHERE id = k.coin1_id) = ? \
         AND {link} AND {issue} AND {list} ORDER BY 2 DESC"
    );
    let mut links = db.fetch(&sql, [&storable(coin.tick())]).await?;
    let mut projects = foldhash::HashSet::default();
    links.retain(|link| projects.insert(link[0].int()));
    let mut versions = Vec::new();
    for roster in links.iter().map(|link| link[2].int().unwrap_or(0)) {
        versions.push(match follows_edits {
            true => head(db, roster).await?,
            false => roster,
        });
    }
    let sql = "SELECT action_index, item_id FROM list_items WHERE action_index IN ({ids})";
    let mut members = HashMap::<_, Vec<_>>::default();
    for row in fetch_in(db, sql, &versions).await? {
        members.entry(row[0].int()).or_default().push(row[1].int());
    }
    let (mut registry, mut listing) = (Value::Null, Vec::new());
    for (link, version) in links.iter().zip(versions) {
        let members = members.get(&Some(version)).map_or(&[][..], Vec::as_slice);
        let described = |name: &str, value: Value| {
            json!({
                "link_action_index": link[1].int(),
                "roster_action_index": link[2].int(),
                "membership_action_index": version,
                name: value,
            })
        };
        if link[0].int() == Some(tick) {
            registry = described("total", members.len().into());
        }
        if members.contains(&Some(tick)) {
            listing.push(described("project", link[3].text().into()));
        }
    }
    Ok((registry, listing))
}
