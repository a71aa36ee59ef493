//! Versions 1 and 2 of ORDER, SWAP and DISPENSER.

use super::desk::*;

const KINDS: [(&str, &str); 3] = [("ORDER", ORDER), ("SWAP", SWAP), ("DISPENSER", DISPENSER)];

fn edit_form(kind: &str, offer: u64) -> String {
    let refill = if kind == "DISPENSER" {
        "GIVE_ESCROW="
    } else {
        ""
    };
    format!("{kind}|2 INDEX={offer} {refill} EXPIRATION= ALLOW_LIST= BLOCK_LIST= MEMO=")
}

fn extension(kind: &str, offer: u64, expiration: u64) -> (String, String) {
    write(&edit_form(kind, offer), &format!("EXPIRATION={expiration}"))
}

#[test]
fn checks_come_in_order() {
    for (kind, form) in KINDS {
        let mut desk = Desk::new();
        let ticks = desk.add_obstacles();
        let [offer, closed] = [0; 2].map(|_| desk.open(form, ""));
        desk.ok("@alice", &format!("{kind}|1|{closed}"));
        let unknown = format!("{kind}_ACTION_INDEX (unknown)");
        let not_open = format!("{kind}_ACTION_INDEX ({} not open)", kind.to_lowercase());
        let rows: [(&str, &str); 13] = [
            ("EXPIRATION=1.5", "EXPIRATION (format)"),
            ("SOURCE=@erin", "SOURCE (sleeping)"),
            ("MEMO=@long;", "MEMO (semicolon)"),
            ("MEMO=@long", "MEMO (length)"),
            ("INDEX=999", &unknown),
            ("SOURCE=@bob", "SOURCE (not owner)"),
            (&format!("INDEX={closed}"), &not_open),
            ("EXPIRATION=1", "EXPIRATION (past)"),
            ("ALLOW_LIST=999", "ALLOW_LIST (unknown)"),
            (&format!("ALLOW_LIST={ticks}"), "ALLOW_LIST (unsupported)"),
            ("BLOCK_LIST=999", "BLOCK_LIST (unknown)"),
            (&format!("BLOCK_LIST={ticks}"), "BLOCK_LIST (unsupported)"),
            ("EXPIRATION=9999999999", "insufficient funds (FEE)"),
        ];
        desk.fails_in_order(&edit_form(kind, offer), &rows);
        desk.fails_in_order(&format!("{kind}|1 INDEX={offer} MEMO="), &rows[1..7]);
    }
}

#[test]
fn an_invalid_one_is_renamed_too_and_finds_no_offer_of_another_kind() {
    let mut desk = Desk::new();
    let offers = KINDS.map(|(_, form)| desk.open(form, "").to_string());
    for (position, (kind, _)) in KINDS.into_iter().enumerate() {
        for (version, name) in [(1, "CANCEL"), (2, "EDIT")] {
            for index in [&offers[(position + 1) % 3], "", "x", "-1", "1e30"] {
                let turn = desk.send("@alice", &format!("{kind}|{version}|{index}"));
                assert_eq!(trail(&turn), format!("{kind}_{name}"));
                assert_eq!(
                    turn.statuses,
                    [format!("invalid: {kind}_ACTION_INDEX (unknown)")]
                );
            }
        }
    }
}

#[test]
fn a_cancel_refunds_the_source_and_only_the_source_may_send_it() {
    for (kind, form) in &KINDS[..2] {
        let mut desk = Desk::new();
        let offer = desk.open(form, "GET_ADDRESS=@bob");
        let cancel = format!("{kind}|1|{offer}");
        let turn = desk.send("@bob", &cancel);
        assert_eq!(turn.statuses, ["invalid: SOURCE (not owner)"]);
        assert_eq!(desk.filed(&turn, 0), "@alice AAA BBB");
        let turn = desk.send("@alice", &cancel);
        desk.assert_booked(&turn, "credit @alice 10 AAA, escrow @alice -10 AAA");
        assert_eq!(desk.history(offer), "open cancelled");
        assert_eq!(desk.offer(form, MIRROR).actions().len(), 1);
    }
}

#[test]
fn a_cancel_frees_an_ownership() {
    for (kind, form) in &KINDS[..2] {
        let mut desk = Desk::new();
        let offer = desk.open(form, OWNERSHIP);
        let turn = desk.send("@alice", &format!("{kind}|1|{offer}"));
        desk.assert_booked(&turn, "");
        assert_eq!(desk.owner("AAA"), ("@alice".into(), None));
    }
}

#[test]
fn an_extension_beyond_ninety_days_pays_for_every_added_day() {
    for (kind, form) in KINDS {
        let mut desk = Desk::new();
        for (old, new, fee) in [
            (10, 90, ""),
            (10, 91, "0.4455"),
            (90, 100, "0.055"),
            (200, 150, ""),
        ] {
            let start = desk.time;
            let offer = desk.open(form, &format!("EXPIRATION={}", start + old * DAY));
            let turn = desk.together(&[extension(kind, offer, start + new * DAY)]);
            assert_eq!(turn.statuses, ["valid"]);
            assert_eq!(fees(&turn).concat(), fee);
        }
    }
}

#[test]
fn an_extension_in_the_offers_own_block_has_no_free_days() {
    for (kind, form) in KINDS {
        let mut desk = Desk::new();
        let offer = desk.list("@bob") + 1;
        let opening = write(form, &format!("EXPIRATION={}", desk.time + DAY));
        let turn = desk.together(&[opening, extension(kind, offer, desk.time + 11 * DAY)]);
        assert_eq!(fees(&turn), ["0.055"]);
    }
}

#[test]
fn only_a_dispenser_pays_again_for_days_bought_in_the_same_block() {
    for ((kind, form), second) in KINDS.into_iter().zip(["0.055", "0.055", "0.11"]) {
        let mut desk = Desk::new();
        let (start, offer) = (desk.time, desk.open(form, ""));
        let turn =
            desk.together(&[100, 110].map(|days| extension(kind, offer, start + days * DAY)));
        assert_eq!(fees(&turn), ["0.055", second]);
    }
}

#[test]
fn an_edit_moves_the_expiry() {
    for (kind, form) in KINDS {
        let mut desk = Desk::new();
        let (start, offer) = (desk.time, desk.open(form, ""));
        desk.together(&[
            extension(kind, offer, start + 500),
            write(&edit_form(kind, offer), ""),
        ]);
        assert_eq!(trail(&desk.at(start + 500)), "");
        assert_eq!(trail(&desk.at(start + 501)), format!("[{kind}_EXPIRE]"));
    }
}
