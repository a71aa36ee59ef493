//! Cancelling and editing an offer.

use crate::ledger::checks;
use crate::ledger::context::Context;
use crate::ledger::entries::Entries;
use crate::ledger::fees::{Cost, extension_gas};
use crate::ledger::lists::ADDRESS_LIST;
use crate::ledger::verdict::{Check, Halt, invalid, require, require_field};
use crate::ledger::wire::{self, Fields};
use crate::storage::registry::indexer::state::{Offer, OfferKind, OfferStatus};

pub fn check_expiration_form(fields: &Fields) -> Check {
    let is_whole = wire::number(fields.get("EXPIRATION")).is_some_and(|number| number.is_integer());
    require(
        !fields.has("EXPIRATION") || (is_whole && fields.whole("EXPIRATION").is_some()),
        "EXPIRATION (format)",
    )
}

/// A list field that is no number is ignored.
pub fn check_deadline_and_lists(cx: &Context, fields: &Fields) -> Check {
    require(
        !fields.has("EXPIRATION") || fields.loose("EXPIRATION") > cx.time.into(),
        "EXPIRATION (past)",
    )?;
    for name in ["ALLOW_LIST", "BLOCK_LIST"]
        .into_iter()
        .filter(|name| fields.numeric(name).is_some())
    {
        let list_type = cx.list_type(fields.action_index(name));
        require_field(list_type.is_some(), name, "unknown")?;
        require_field(list_type == Some(ADDRESS_LIST), name, "unsupported")?;
    }
    Ok(())
}

pub struct Amendment<'a> {
    kind: OfferKind,
    pub is_cancel: bool,
    pub fields: Fields<'a>,
    pub offer: Option<Offer>,
}

impl<'a> Amendment<'a> {
    pub fn new(cx: &Context, kind: OfferKind, is_cancel: bool, fields: Fields<'a>) -> Self {
        let offer = fields
            .action_index(kind.index_field())
            .and_then(|action| cx.state.offers.get(action));
        Self {
            kind,
            is_cancel,
            offer: offer
                .filter(|offer| offer.kind == kind && offer.source_id != 0)
                .cloned(),
            fields,
        }
    }

    /// A dispenser also obeys the address that it sells from.
    pub fn check_authority(&self, cx: &Context) -> Check<&Offer> {
        let field = self.kind.index_field();
        cx.check_source_awake()?;
        checks::memo(&self.fields)?;
        let offer = self
            .offer
            .as_ref()
            .ok_or_else(|| invalid(format!("{field} (unknown)")))?;
        let is_host = self.kind == OfferKind::Dispenser && cx.source() == offer.get_address();
        require(
            cx.source() == offer.source() || is_host,
            "SOURCE (not owner)",
        )?;
        let problem = format!("{} not open", self.kind.word().to_lowercase());
        require_field(offer.status == OfferStatus::Open, field, &problem)?;
        Ok(offer)
    }

    /// The fee reads only blocks that are complete: an offer of this block seems to date from time
    /// 0, and a dispenser's edits of this block are not seen.
    pub fn charge_extension(
        &self,
        cx: &mut Context,
        offer: &Offer,
        entries: &mut Entries,
    ) -> Check {
        let created = if offer.created_height == cx.height {
            0
        } else {
            offer.created_time
        };
        let is_edit_unseen = self.kind == OfferKind::Dispenser && offer.edited_height == cx.height;
        let old = if is_edit_unseen {
            offer.earlier_expiration
        } else {
            offer.expiration
        };
        let gas = self
            .fields
            .whole("EXPIRATION")
            .map_or(0, |new| extension_gas(created, old, new));
        cx.charge(entries, Cost::gas(gas))
    }

    /// Writes the row and, if it is valid, cancels the offer or moves its expiration. The caller
    /// ends the action.
    pub fn apply(&self, cx: &mut Context, verdict: Check<Entries>) -> Result<Option<&Offer>, Halt> {
        let status = cx.status(&verdict)?;
        cx.write_amendment(self.kind, self.is_cancel, &self.fields, status);
        let Some(offer) = &self.offer else {
            return Ok(None);
        };
        cx.mention(offer.source(), &[offer.give_tick(), offer.get_tick()]);
        let Ok(mut entries) = verdict else {
            return Ok(None);
        };
        if self.is_cancel {
            cx.cancel_offer(offer.action_index, None, &mut entries);
            cx.touch_market(offer);
        } else if let Some(expiration) = self.fields.whole("EXPIRATION") {
            let height = cx.height;
            cx.state.offers.update(offer.action_index, |offer| {
                if offer.edited_height != height {
                    (offer.edited_height, offer.earlier_expiration) = (height, offer.expiration);
                }
                offer.expiration = expiration;
            });
        }
        cx.book(entries);
        Ok(Some(offer))
    }

    /// The whole cancel or edit of an order or a swap. Gives the offer if it was valid.
    pub fn amend_trade(&self, cx: &mut Context) -> Result<Option<&Offer>, Halt> {
        let mut check = || {
            check_expiration_form(&self.fields)?;
            let offer = self.check_authority(cx)?;
            check_deadline_and_lists(cx, &self.fields)?;
            let mut entries = Entries::default();
            self.charge_extension(cx, offer, &mut entries)?;
            Ok(entries)
        };
        let verdict = check();
        let amended = self.apply(cx, verdict)?;
        if let Some(offer) = amended {
            cx.state.offers.update(offer.action_index, |offer| {
                offer.allow_list = self.fields.whole("ALLOW_LIST").or(offer.allow_list);
                offer.block_list = self.fields.whole("BLOCK_LIST").or(offer.block_list);
            });
        }
        cx.end_action();
        Ok(amended)
    }
}
