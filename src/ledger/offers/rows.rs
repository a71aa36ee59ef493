//! The rows that each kind of offer keeps in tables of its own.

use crate::ledger::context::Context;
use crate::ledger::wire::Fields;
use crate::storage::registry::indexer::state::{Offer, OfferKind, OfferStatus};
use crate::storage::registry::indexer::{
    DispenserCancel, DispenserEdit, DispenserExpire, DispenserStatus, OrderCancel, OrderEdit,
    OrderExpire, OrderStatus, SwapCancel, SwapEdit, SwapExpire, SwapStatus,
};
use crate::storage::registry::{Table, TableRow};

impl OfferKind {
    fn pick(self, tables: [&'static Table; 3]) -> &'static Table {
        tables[self as usize]
    }

    /// The field of a cancel or an edit that names the offer.
    pub(in crate::ledger) fn index_field(self) -> &'static str {
        [
            "ORDER_ACTION_INDEX",
            "SWAP_ACTION_INDEX",
            "DISPENSER_ACTION_INDEX",
        ][self as usize]
    }
}

impl Context<'_> {
    pub(super) fn write_offer_status(&mut self, offer: &Offer) {
        let (action_index, status_id) = (self.action, offer.status.word().into());
        match offer.kind {
            OfferKind::Dispenser => self.changes.insert(DispenserStatus {
                action_index,
                dispenser_action_index: offer.action_index,
                cancelled_by_id: (offer.status == OfferStatus::Cancelling)
                    .then_some(offer.cancelled_by_id),
                status_id,
            }),
            kind => self.changes.insert_into(
                if kind == OfferKind::Order {
                    OrderStatus::TABLE
                } else {
                    SwapStatus::TABLE
                },
                OrderStatus {
                    action_index,
                    order_action_index: offer.action_index,
                    status_id,
                },
            ),
        }
    }

    pub(super) fn write_offer_expiry(&mut self, offer: &Offer) {
        let table = offer.kind.pick([
            OrderExpire::TABLE,
            SwapExpire::TABLE,
            DispenserExpire::TABLE,
        ]);
        let row = OrderExpire {
            action_index: self.action,
            order_action_index: offer.action_index,
            status_id: self.valid(),
        };
        self.changes.insert_into(table, row);
    }

    /// Names the running action after what it is, valid or not, and writes its row.
    pub(in crate::ledger) fn write_amendment(
        &mut self,
        kind: OfferKind,
        is_cancel: bool,
        fields: &Fields,
        status_id: String,
    ) {
        self.rename_action(format!(
            "{}_{}",
            kind.word(),
            if is_cancel { "CANCEL" } else { "EDIT" }
        ));
        let (action_index, memo_id) = (self.action, fields.text("MEMO"));
        let offer = fields.whole(kind.index_field()).unwrap_or(0);
        let [expiration, allow_list, block_list] =
            ["EXPIRATION", "ALLOW_LIST", "BLOCK_LIST"].map(|name| fields.whole(name));
        match kind {
            _ if is_cancel => self.changes.insert_into(
                kind.pick([
                    OrderCancel::TABLE,
                    SwapCancel::TABLE,
                    DispenserCancel::TABLE,
                ]),
                OrderCancel {
                    action_index,
                    order_action_index: offer,
                    memo_id,
                    status_id,
                },
            ),
            OfferKind::Dispenser => self.changes.insert(DispenserEdit {
                action_index,
                dispenser_action_index: offer,
                give_escrow: fields.numeric("GIVE_ESCROW"),
                expiration,
                allow_list,
                block_list,
                memo_id,
                status_id,
            }),
            _ => self.changes.insert_into(
                if kind == OfferKind::Order {
                    OrderEdit::TABLE
                } else {
                    SwapEdit::TABLE
                },
                OrderEdit {
                    action_index,
                    order_action_index: offer,
                    expiration,
                    allow_list,
                    block_list,
                    memo_id,
                    status_id,
                },
            ),
        }
    }
}
