//! The actions that make, move and end tokens.

use super::{Detail, List, SOURCE, sent};
use crate::explorer::fields::{Fields, fields};

const DESTINATION: &str = "m.destination_id";
const TICK: &str = "m.tick_id";

pub fn lists() -> Vec<List> {
    let list = |table, own: Fields| List::new(table, sent().and(&own));
    let of_token = |table, own| list(table, own).by_sender().by_token(TICK);
    let transfers = |table| {
        let both_sides = list(table, transfer()).by_either_side(SOURCE, DESTINATION);
        both_sides.by_token(TICK)
    };
    vec![
        of_token("airdrops", airdrop()),
        of_token("callbacks", callback()),
        of_token("destroys", amount()),
        of_token("dividends", dividend()),
        of_token("issues", issue()),
        of_token("sleeps", sleep()),
        transfers("mints"),
        transfers("sends"),
        list("sweeps", sweep()).by_either_side(SOURCE, DESTINATION),
    ]
}

pub fn details() -> Vec<Detail> {
    vec![
        Detail::new("AIRDROP", "airdrops", airdrop()),
        Detail::new("CALLBACK", "callbacks", callback()),
        Detail::new("DESTROY", "destroys", amount()),
        Detail::new("DIVIDEND", "dividends", dividend()),
        Detail::new("ISSUE", "issues", issue()),
        Detail::new("MINT", "mints", transfer()),
        Detail::new("SEND", "sends", transfer()),
        Detail::new("SLEEP", "sleeps", sleep()),
        Detail::new("SWEEP", "sweeps", sweep()),
    ]
}

fn amount() -> Fields {
    fields().tick("tick").text("amount").memo()
}

fn transfer() -> Fields {
    amount().address("destination")
}

fn airdrop() -> Fields {
    amount().text("list_action_index")
}

fn dividend() -> Fields {
    amount().tick("dividend_tick")
}

fn callback() -> Fields {
    (fields().tick("tick callback_tick").text("callback_amount")).memo()
}

fn sleep() -> Fields {
    fields().tick("tick").text("type resume_block").memo()
}

fn sweep() -> Fields {
    let flags = fields().text("balances ownerships orders swaps dispensers");
    flags.address("destination").memo()
}

fn issue() -> Fields {
    let terms = fields().text(
        "max_supply max_mint decimals description mint_supply lock_max_supply lock_mint
         lock_mint_supply lock_max_mint lock_description lock_sleep lock_callback callback_block
         callback_amount allow_list block_list mint_address_max mint_start_block mint_stop_block",
    );
    (terms.tick("tick callback_tick").memo()).address("transfer transfer_supply")
}
