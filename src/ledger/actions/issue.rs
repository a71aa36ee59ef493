//! ISSUE creates a token or changes its terms. Its checks are in `issue_checks`.

use super::Request;
use super::issue_checks::{Issue, LOCKS};
use crate::ledger::context::{Context, Name};
use crate::ledger::state::Mark;
use crate::ledger::verdict::Halt;
use crate::ledger::wire::Layout::{self, Controller, Fixed};
use crate::protocol::js;
use crate::storage::registry::indexer as rows;
use crate::storage::registry::indexer::state::{IssuedTick, Terms};

pub const LAYOUTS: &[Layout] = &[
    Fixed(
        "TICK MAX_SUPPLY MAX_MINT DECIMALS DESCRIPTION MINT_SUPPLY TRANSFER TRANSFER_SUPPLY \
         LOCK_MAX_SUPPLY LOCK_MAX_MINT LOCK_DESCRIPTION LOCK_SLEEP LOCK_CALLBACK CALLBACK_BLOCK \
         CALLBACK_TICK CALLBACK_AMOUNT ALLOW_LIST BLOCK_LIST MINT_ADDRESS_MAX MINT_START_BLOCK \
         MINT_STOP_BLOCK LOCK_MINT LOCK_MINT_SUPPLY MEMO",
    ),
    Fixed("TICK DESCRIPTION MEMO"),
    Fixed(
        "TICK MAX_MINT MINT_SUPPLY TRANSFER_SUPPLY MINT_ADDRESS_MAX MINT_START_BLOCK MINT_STOP_BLOCK MEMO",
    ),
    Fixed(
        "TICK LOCK_MAX_SUPPLY LOCK_MAX_MINT LOCK_DESCRIPTION LOCK_SLEEP LOCK_CALLBACK LOCK_MINT \
         LOCK_MINT_SUPPLY MEMO",
    ),
    Fixed("TICK CALLBACK_BLOCK CALLBACK_TICK CALLBACK_AMOUNT MEMO"),
    Fixed("TICK ALLOW_LIST BLOCK_LIST MEMO"),
    Controller,
];

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let issue = Issue::new(cx, request.fields());
    let verdict = issue.check(cx, request);
    let fields = &issue.fields;

    let callback_tick = cx.tick(fields.get("CALLBACK_TICK"));
    let tick = cx.tick(fields.get("TICK"));
    let transfer = cx.address(issue.transfer.as_deref());
    // The row takes this field for a number, so it keeps no real address.
    let numeric_recipient = cx.address(
        issue
            .recipient
            .as_deref()
            .filter(|text| js::is_numeric(text)),
    );
    let lock = |name| fields.flag(name).map(|set| u8::from(set).to_string());
    let row = rows::Issue {
        action_index: cx.action,
        tick_id: tick.column(),
        max_supply: fields.numeric("MAX_SUPPLY"),
        max_mint: fields.numeric("MAX_MINT"),
        decimals: fields
            .numeric("DECIMALS")
            .filter(|_| issue.has_decimals_in_range()),
        description: fields.text("DESCRIPTION"),
        mint_supply: fields.numeric("MINT_SUPPLY"),
        transfer_id: transfer.column(),
        transfer_supply_id: numeric_recipient.column(),
        lock_max_supply: lock("LOCK_MAX_SUPPLY"),
        lock_mint: lock("LOCK_MINT"),
        lock_mint_supply: lock("LOCK_MINT_SUPPLY"),
        lock_max_mint: lock("LOCK_MAX_MINT"),
        lock_description: lock("LOCK_DESCRIPTION"),
        lock_sleep: lock("LOCK_SLEEP"),
        lock_callback: lock("LOCK_CALLBACK"),
        callback_block: fields.numeric("CALLBACK_BLOCK"),
        callback_tick_id: callback_tick.column(),
        callback_amount: fields.numeric("CALLBACK_AMOUNT"),
        allow_list: fields.whole("ALLOW_LIST"),
        block_list: fields.whole("BLOCK_LIST"),
        mint_address_max: fields.numeric("MINT_ADDRESS_MAX"),
        mint_start_block: fields.numeric("MINT_START_BLOCK"),
        mint_stop_block: fields.numeric("MINT_STOP_BLOCK"),
        memo_id: fields.text("MEMO"),
        status_id: cx.status(&verdict)?,
    };
    cx.mention_source(&[tick]);

    let recipient = issue
        .recipient
        .as_deref()
        .filter(|text| *text != request.transaction.source);
    if let Ok((mut entries, minted)) = verdict {
        if tick.id != 0 {
            let owner = transfer.column().unwrap_or(cx.source().id);
            let mut terms = amended_terms(cx, &row, tick.id, owner);
            for (lock, name) in LOCKS {
                fields.flag(name).inspect(|&set| terms.send_lock(lock, set));
            }
            cx.state.tokens.set(terms);
            cx.state.issued_ticks.set(IssuedTick {
                action_index: cx.action,
                tick_id: tick.id,
            });
        }
        cx.book_fee(&mut entries);
        if let Some(minted) = minted {
            let recipient = recipient.map(|text| cx.address(Some(text)));
            entries.mint(tick, &minted, cx.source(), recipient);
        }
        cx.book(entries);
    }
    let recipient = cx.address(recipient);
    cx.mention(recipient, &[]);
    cx.changes.insert(row);
    cx.end_action();
    Ok(())
}

/// The last value that was sent wins, but decimals only ever rise.
fn amended_terms(cx: &Context, row: &rows::Issue, tick_id: u64, owner_id: u64) -> Terms {
    let token_id = cx.state.tokens.count() + 1;
    let first = || Terms {
        tick_id,
        token_id,
        first_action: row.action_index,
        ..Terms::default()
    };
    let old = cx.state.tokens.get(tick_id).cloned().unwrap_or_else(first);
    Terms {
        last_action: row.action_index,
        owner_id,
        decimals: old.decimals.max(row.decimals_sent()),
        max_supply: row.max_supply.clone().or(old.max_supply),
        max_mint: row.max_mint.clone().or(old.max_mint),
        description: row.description.clone().or(old.description),
        callback_block: row.callback_block.clone().or(old.callback_block),
        callback_tick_id: row.callback_tick_id.unwrap_or(old.callback_tick_id),
        callback_amount: row.callback_amount.clone().or(old.callback_amount),
        allow_list: row.allow_list.or(old.allow_list),
        block_list: row.block_list.or(old.block_list),
        mint_address_max: row.mint_address_max.clone().or(old.mint_address_max),
        mint_start_block: row.mint_start_block.clone().or(old.mint_start_block),
        mint_stop_block: row.mint_stop_block.clone().or(old.mint_stop_block),
        ..old
    }
}

impl rows::Issue {
    /// 0 if none were.
    pub(in crate::ledger) fn decimals_sent(&self) -> u8 {
        let decimals = self.decimals.as_deref().and_then(js::parse_int);
        decimals
            .and_then(|decimals| decimals.try_into().ok())
            .unwrap_or(0)
    }
}

impl Context<'_> {
    /// Hands a token over through an ISSUE that the ledger makes, which is filed under everything
    /// that the running action has mentioned.
    pub(in crate::ledger) fn hand_over(
        &mut self,
        tick_id: u64,
        issue: rows::Action,
        to: Name,
        memo: Option<String>,
    ) {
        let (from, has_transaction) = (
            Name::stored(issue.source_id.unwrap_or(0)),
            issue.tx_index.is_some(),
        );
        let action_index = self.add_action(rows::Action {
            action_id: "ISSUE".into(),
            ..issue
        });
        self.changes.insert(rows::Issue {
            action_index,
            tick_id: Some(tick_id),
            transfer_id: to.column(),
            memo_id: memo,
            status_id: "valid".into(),
            ..rows::Issue::default()
        });
        self.state.mark(action_index, Mark::Valid);
        self.state.issued_ticks.set(IssuedTick {
            action_index,
            tick_id,
        });
        self.state.tokens.update(tick_id, |terms| {
            terms.escrow_action = None;
            // Terms are folded only from the ISSUEs that belong to a transaction.
            if has_transaction {
                (terms.owner_id, terms.last_action) = (to.id, action_index);
            }
        });
        self.mention(from, &[Name::stored(tick_id)]);
        self.mention(to, &[]);
        self.map_action(action_index);
    }
}
