//! The order of work in a block.

use super::actions::{self, Request};
use super::context::{Context, Sender};
use super::genesis::Genesis;
use super::verdict::Halt;
use super::wire::Command;
use super::{offers, staking};
use crate::chain::ChainParams;
use crate::decoder::{DecodedBlock, DecodedOutput, DecodedTransaction};
use crate::protocol::{Amount, js};
use crate::storage::registry::indexer::{Pubkey, Transaction};

pub fn run(cx: &mut Context, block: &DecodedBlock, genesis: Option<&Genesis>) -> Result<(), Halt> {
    if cx
        .rules
        .genesis
        .as_ref()
        .is_some_and(|pin| pin.height == cx.height)
    {
        let genesis = genesis.ok_or_else(|| cx.halt(Genesis::what_to_get(cx.rules.chain)))?;
        for transaction in genesis.transactions(cx.rules) {
            run_transaction(cx, &transaction, true)?;
        }
    }
    for transaction in &block.transactions {
        run_transaction(cx, transaction, false).map_err(|halt| Halt {
            reason: format!(
                "in transaction {}, {}",
                transaction.hash.escape_debug(),
                halt.reason
            ),
            ..halt
        })?;
    }
    cx.sender = Sender::default();
    offers::expire(cx);
    actions::coinpay_expire::expire_overdue(cx);
    take_due(cx)?;
    actions::dispenser_close::close_cancelled(cx);
    actions::unstake::release_cooled(cx)?;
    offers::markets::refresh(cx);
    Ok(())
}

/// The work that the hub's rows bring.
fn take_due(cx: &mut Context) -> Result<(), Halt> {
    let due = cx.hub.due(cx.height, cx.time);
    let due = cx.certain(due)?;
    if let Some(call) = due.call {
        return Err(cx.halt(format!(
            "the cross-chain call {call:?} is due, and this node does not implement contracts"
        )));
    }
    offers::cross_chain::settle(cx, due.matches)?;
    let rewarding = staking::rewards::reward_anchors(cx, due.attestations);
    cx.certain(rewarding)
}

fn run_transaction(
    cx: &mut Context,
    transaction: &DecodedTransaction,
    is_genesis: bool,
) -> Result<(), Halt> {
    let command = Command::parse(&transaction.data);
    // Payments run once for each output. Any other action runs once, from its first.
    let is_payment = js::trim(&transaction.data).is_empty() || command.name == "COINPAY";
    let outputs = &transaction.outputs;
    if !is_payment && outputs.len() > 1 && !cx.gates.fix_output_fanout {
        return Err(cx.halt(
            "an action has several stored outputs, which has no verdict at this height".into(),
        ));
    }
    let runs = if is_payment { outputs.len().max(1) } else { 1 };

    let source = cx.address(Some(&transaction.source));
    cx.tip.tx_index += 1;
    cx.changes.insert(Transaction {
        tx_index: cx.tip.tx_index,
        block_index: cx.height,
        tx_hash_id: transaction.hash.clone(),
        source_id: source.column(),
        fee: (!is_genesis).then_some(0),
        data: transaction.data.clone(),
    });
    if let (Some(pubkey), Some(address_id)) = (&transaction.source_pubkey, source.column())
        && cx.state.pubkeys.get(address_id).is_none()
    {
        cx.state.pubkeys.set(Pubkey {
            address_id,
            pubkey: pubkey.clone(),
        });
    }

    let fee_address = &ChainParams::of(cx.rules.chain).fee_address;
    let coin_fee = outputs.iter().find(|output| output.address == *fee_address);
    for output in (0..runs).map(|run| outputs.get(run)) {
        cx.address(output.map(|output| output.address.as_str()));
        cx.sender = Sender {
            tx_index: Some(cx.tip.tx_index),
            vout: Some(output.map_or(0, |output| output.vout)),
            source,
            is_genesis,
            coin_fee: coin_fee.map(|output| Amount::loose(Some(&output.amount))),
            coin: Some(cx.coin().into()),
            miner_fee: Some("0".into()),
            ..Sender::default()
        };
        let name = action_name(cx, &command, output);
        actions::dispatch(cx, name, &Request::new(&command, transaction, output))?;
    }
    Ok(())
}

fn action_name<'a>(cx: &Context, command: &'a Command, output: Option<&DecodedOutput>) -> &'a str {
    match command.name.as_str() {
        "" if output.is_some_and(|output| !output.address.is_empty()) => "DISPENSE",
        name if cx.rules.is_defined(name) => name,
        _ => "UNKNOWN",
    }
}
