//! `/checkpoint`: the signed checkpoints that the Indexer DB holds.

use super::public::{Place, Request, natural};
use super::records::{Query, Records};
use super::reply::{Answer, Refusal};
use crate::limits::CHECKPOINTS_PER_REPLY;
use crate::protocol::js;
use crate::storage::Database;
use crate::storage::registry::{Cell, Value};
use crate::sync::server::json::Object;

pub async fn latest(place: Place<'_>) -> Answer {
    require_indexer(place)?;
    let clause = "ORDER BY block_index DESC, checkpoint_seq DESC LIMIT 1";
    let found = read(place, clause, &[]).await?.first();
    found.ok_or_else(|| Refusal::not_found("No checkpoints"))?
}

pub async fn at(place: Place<'_>, height: &str) -> Answer {
    require_indexer(place)?;
    let height = natural(js::parse_int_decimal(height), "Invalid height")?;
    let clause = "WHERE block_index = ? ORDER BY checkpoint_seq DESC LIMIT 1";
    let found = read(place, clause, &[height.into_value()]).await?.first();
    found.ok_or_else(|| Refusal::not_found("No checkpoint at that height"))?
}

pub async fn range(place: Place<'_>, request: &Request) -> Answer {
    require_indexer(place)?;
    let [from, to] = ["from", "to"].map(|name| js::parse_int_decimal(request.parameter(name)?));
    let first = natural(from, "Invalid from")?;
    let last = natural(to.filter(|_| to >= from), "Invalid to (must be >= from)")?;
    let clause = "WHERE block_index BETWEEN ? AND ? AND checkpoint_seq = \
        (SELECT MAX(checkpoint_seq) FROM state_checkpoints WHERE block_index = t.block_index) \
        ORDER BY block_index LIMIT ?";
    let parameters = [first, last, CHECKPOINTS_PER_REPLY].map(Cell::into_value);
    let found = read(place, clause, &parameters).await?;
    found.listed(Object::default(), "checkpoints")
}

fn require_indexer(place: Place) -> Result<(), Refusal> {
    match place.database()? {
        Database::Indexer => Ok(()),
        Database::Decoder => Err(Refusal::bad_request(
            "Checkpoints exist only for indexer DBs",
        )),
    }
}

async fn read(place: Place<'_>, clause: &str, parameters: &[Value]) -> Result<Records, Refusal> {
    let query = Query {
        table: "state_checkpoints",
        hidden: &["id", "created_at"],
        clause,
        parameters,
    };
    Ok(query.read_from(place.service()?).await?)
}
