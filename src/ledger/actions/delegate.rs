//! DELEGATE lets another key sign with all of a source's stake, or takes a key's right away.

use super::Request;
use crate::ledger::context::Context;
use crate::ledger::staking::{check_key, stored_key};
use crate::ledger::verdict::{Check, Halt, invalid, require};
use crate::ledger::wire::Layout::{self, Contract, Untrimmed};
use crate::storage::registry::indexer::staking::Grant;
use crate::storage::registry::indexer::state::GrantKind::{self, Delegation, Revocation, Stake};

const KEY: &str = "SIGNING_PUBKEY";
pub const LAYOUTS: &[Layout] = &[
    Untrimmed("NEW_SIGNING_PUBKEY"),
    Contract,
    Untrimmed(KEY),
    Contract,
];

const REVOKE: u8 = 2;

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let key = request.command.untrimmed(KEY).get(KEY);
    if request.version == Some(REVOKE) {
        revoke(cx, key)?;
    } else {
        let delegation = cx.new_grant(Delegation, stored_key(key));
        let status = cx.status(&check_delegation(cx, request, key))?;
        cx.record_grant(delegation, status);
    }
    cx.state.forbid_references(cx.action);
    let gas = cx.gas_tick();
    cx.mention_source(&[gas]);
    cx.end_action();
    Ok(())
}

fn check_delegation(cx: &Context, request: &Request, key: Option<&str>) -> Check {
    request.check_version()?;
    cx.check_bitcoin()?;
    check_key(key)?;
    cx.check_staker()?;
    cx.check_key_free(&stored_key(key))?;
    cx.check_source_awake()
}

/// Revoking a delegated key has no row of its own, and neither has a revocation that names nothing.
fn revoke(cx: &mut Context, key: Option<&str>) -> Result<(), Halt> {
    let (pubkey, target) = (stored_key(key), check_target(cx, key));
    let verdict = target.clone().and_then(|_| cx.check_source_awake());
    let status = cx.status(&verdict)?;
    if matches!(target, Ok(Stake)) {
        cx.record_grant(cx.new_grant(Revocation, pubkey), status);
        return Ok(());
    }
    // Before this gate it was filed as a delegation that had always held.
    if !cx.gates.delegate_revoke_no_reinsert {
        let again = Grant {
            start_height: 0,
            ..cx.new_grant(Delegation, pubkey.clone())
        };
        cx.record_grant(again, status);
    }
    if verdict.is_ok() {
        let delegations = cx.state.unended(&pubkey, Delegation, cx.height);
        let open = delegations.filter(|it| it.end_height.is_none());
        cx.end_grants(open.map(|it| it.action_index).collect());
    }
    Ok(())
}

/// Gives the kind of the grant that the key has from this source.
fn check_target(cx: &Context, key: Option<&str>) -> Check<GrantKind> {
    cx.check_bitcoin()?;
    check_key(key)?;
    let pubkey = stored_key(key);
    let newest = |kind| {
        let active = cx.state.active(&pubkey, kind, cx.height);
        let own = active.filter(|it| it.source_id == cx.source().id);
        own.map(|it| it.action_index).max()
    };
    if newest(Delegation).is_some() {
        return Ok(Delegation);
    }
    let stake =
        newest(Stake).ok_or_else(|| invalid("no active delegation or stake key for pubkey"))?;
    let last = cx.state.unended(&pubkey, Revocation, cx.height).next_back();
    require(
        last.is_none_or(|revocation| revocation.action_index < stake),
        "SIGNING_PUBKEY (already revoked)",
    )?;
    Ok(Stake)
}
