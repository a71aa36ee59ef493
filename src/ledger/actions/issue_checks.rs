//! The checks of ISSUE, in the order in which they give their status.

use super::Request;
use super::mint::supply_ceiling;
use crate::chain::Coin;
use crate::ledger::checks::{self, MAX_TICK_LENGTH};
use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::ledger::fees::{CHILD_ISSUE_GAS, Cost, GAS_TICK, ISSUE_GAS};
use crate::ledger::lists::ADDRESS_LIST;
use crate::ledger::state::Lock;
use crate::ledger::verdict::{Check, invalid, require, require_field};
use crate::ledger::wire::{self, Fields};
use crate::protocol::{Amount, js};
use crate::storage::registry::indexer::state::Terms;

pub const LOCKS: [(Lock, &str); 7] = [
    (Lock::MaxSupply, "LOCK_MAX_SUPPLY"),
    (Lock::Mint, "LOCK_MINT"),
    (Lock::MintSupply, "LOCK_MINT_SUPPLY"),
    (Lock::MaxMint, "LOCK_MAX_MINT"),
    (Lock::Description, "LOCK_DESCRIPTION"),
    (Lock::Sleep, "LOCK_SLEEP"),
    (Lock::Callback, "LOCK_CALLBACK"),
];
const AMOUNTS: [&str; 7] = [
    "MAX_SUPPLY",
    "MAX_MINT",
    "MINT_SUPPLY",
    "CALLBACK_AMOUNT",
    "MINT_ADDRESS_MAX",
    "MINT_START_BLOCK",
    "MINT_STOP_BLOCK",
];
const TICK_SYMBOLS: &str = "~!@#$%^&*()_+-={}[]:<>.?";
const MAX_DESCRIPTION_LENGTH: usize = 249;
const MAX_SUPPLY_EXPONENT: i64 = 21;
/// The widths of the columns that keep these as text.
const MAX_HEIGHT_CHARS: usize = 15;
const MAX_DECIMALS_CHARS: usize = 2;

pub struct Issue<'a> {
    pub fields: Fields<'a>,
    pub transfer: Option<String>,
    /// Who gets MINT_SUPPLY.
    pub recipient: Option<String>,
}

impl<'a> Issue<'a> {
    pub fn new(cx: &Context, fields: Fields<'a>) -> Self {
        let [transfer, recipient] =
            ["TRANSFER", "TRANSFER_SUPPLY"].map(|name| cx.resolve(fields.get(name)));
        Self {
            fields,
            transfer,
            recipient,
        }
    }

    /// Gives the fee's entries and what is minted.
    pub fn check(&self, cx: &mut Context, request: &Request) -> Check<(Entries, Option<Amount>)> {
        let name = self.fields.get("TICK").unwrap_or_default();
        let parent = name.rsplit_once('.').map(|(parent, _)| parent);
        // Before this gate, even an ISSUE that has already failed gave its names their ids here.
        if !cx.gates.batch_issuance_limits {
            cx.tick(parent);
            cx.tick(Some(name));
        }
        request.check_version()?;
        cx.check_resolved(self.transfer.as_deref(), "TRANSFER")?;
        cx.check_resolved(self.recipient.as_deref(), "TRANSFER_SUPPLY")?;
        check_name(cx, name, parent, &request.transaction.source)?;

        let tick = cx.tick(Some(name));
        let callback_tick = cx.tick(self.fields.get("CALLBACK_TICK"));
        let old = cx.state.tokens.get(tick.id);
        self.check_formats(cx, old, callback_tick)?;
        cx.check_source_awake()?;
        if let Some(token) = cx.token(tick) {
            require(cx.is_source_owner(token), "issued by another address")?;
            require(!cx.is_for_sale(token), "TICK (ownership escrowed)")?;
        }
        let is_new = old.is_none();
        let blank = Terms::default();
        let old = old.unwrap_or(&blank);
        self.check_locks_stay(old)?;
        self.check_cap(cx, old)?;
        self.check_recipients(cx, &request.transaction.source)?;
        let minted = self.check_minting(cx, old, is_new)?;
        self.check_locked_terms(old, callback_tick)?;
        if !is_new {
            self.check_callback(cx, old, callback_tick)?;
        }
        for list in ["ALLOW_LIST", "BLOCK_LIST"]
            .into_iter()
            .filter(|list| self.fields.has(list))
        {
            require_field(
                cx.list_type(self.fields.action_index(list)) == Some(ADDRESS_LIST),
                list,
                "bad list",
            )?;
        }
        self.check_mint_window(cx, old)?;
        checks::memo(&self.fields)?;

        let mut entries = Entries::default();
        let is_free = !is_new || name.eq_ignore_ascii_case(GAS_TICK) || cx.sender.is_genesis;
        if !is_free && cx.gates.issuance_fee {
            cx.charge(
                &mut entries,
                Cost::gas(if parent.is_some() {
                    CHILD_ISSUE_GAS
                } else {
                    ISSUE_GAS
                }),
            )?;
        }
        self.check_storable()?;
        require(cx.source().id != 0, "SOURCE (null)")?;
        Ok((entries, minted))
    }

    pub fn has_decimals_in_range(&self) -> bool {
        (Amount::zero()..=u64::from(Amount::LEDGER_PLACES).into())
            .contains(&self.fields.loose("DECIMALS"))
    }

    /// An empty field inherits the token's value.
    fn inherited(&self, name: &str, old: &Option<String>) -> Amount {
        Amount::loose(self.fields.get(name).or(old.as_deref()))
    }

    /// Whether the field was sent with other text than the token has.
    fn changes(&self, name: &str, old: &Option<String>) -> bool {
        self.fields
            .get(name)
            .is_some_and(|sent| Some(sent) != old.as_deref())
    }

    fn changes_callback_tick(&self, old: &Terms, sent: Name) -> bool {
        self.fields.has("CALLBACK_TICK") && sent != Name::stored(old.callback_tick_id)
    }

    fn check_formats(&self, cx: &Context, old: Option<&Terms>, callback_tick: Name) -> Check {
        let sent_decimals = self.fields.get("DECIMALS").and_then(js::parse_int);
        let decimals = old.map(|old| old.decimals.into()).or(sent_decimals);
        let callback_tick = match old {
            Some(old) if !self.fields.has("CALLBACK_TICK") => Name::stored(old.callback_tick_id),
            _ => callback_tick,
        };
        let callback_decimals = cx
            .token(callback_tick)
            .map_or(0, |token| token.decimals.into());
        for name in AMOUNTS {
            let decimals = if name == "CALLBACK_AMOUNT" {
                Some(callback_decimals)
            } else {
                decimals
            };
            require_field(
                self.fields
                    .get(name)
                    .is_none_or(|text| wire::is_amount(text, decimals)),
                name,
                "format",
            )?;
        }
        let is_flag = |name| !self.fields.has(name) || self.fields.flag(name).is_some();
        LOCKS
            .into_iter()
            .try_for_each(|(_, name)| require_field(is_flag(name), name, "format"))
    }

    fn check_locks_stay(&self, old: &Terms) -> Check {
        LOCKS.into_iter().try_for_each(|(lock, name)| {
            let stays = match (old.lock(lock), self.fields.get(name)) {
                (Some(true), Some(sent)) => sent == "1",
                (Some(false), Some(sent)) => sent == "0" || self.fields.equals(name, 1),
                _ => true,
            };
            require_field(stays, name, "locked")
        })
    }

    fn check_cap(&self, cx: &Context, old: &Terms) -> Check {
        let (cap, supply) = (
            self.inherited("MAX_SUPPLY", &old.max_supply),
            cx.state.supply(old.tick_id),
        );
        let smallest = Amount::power_of_ten(-i64::from(Amount::LEDGER_PLACES));
        if cap.is_positive() {
            require(
                cap >= smallest && cap <= Amount::power_of_ten(MAX_SUPPLY_EXPONENT),
                "MAX_SUPPLY (min/max)",
            )?;
            require(cap >= supply, "MAX_SUPPLY < SUPPLY")?;
        }
        let locks_cap = match (
            cx.gates.lock_max_supply_exact,
            self.fields.has("LOCK_MAX_SUPPLY"),
        ) {
            (true, true) => self.fields.equals("LOCK_MAX_SUPPLY", 1),
            (true, false) => old.is_locked(Lock::MaxSupply),
            (false, is_sent) => is_sent || old.lock(Lock::MaxSupply).is_some(),
        };
        require(
            !locks_cap || cap >= smallest,
            "LOCK_MAX_SUPPLY (no max supply)",
        )?;
        require(self.has_decimals_in_range(), "DECIMALS (min/max)")?;
        require(
            !supply.is_positive() || !self.changes("DECIMALS", &Some(old.decimals.to_string())),
            "DECIMALS (locked)",
        )
    }

    fn check_recipients(&self, cx: &Context, source: &str) -> Check {
        let is_good = |address: &str| cx.sender.is_genesis || cx.is_address(address);
        require(
            self.transfer.as_deref().is_none_or(is_good),
            "TRANSFER (bad address)",
        )?;
        let recipient = self
            .recipient
            .as_deref()
            .filter(|&address| address != source);
        require(
            recipient.is_none_or(is_good),
            "TRANSFER_SUPPLY (bad address)",
        )
    }

    fn check_minting(&self, cx: &Context, old: &Terms, is_new: bool) -> Check<Option<Amount>> {
        let sent = self.fields.get("MINT_SUPPLY");
        require(
            sent.is_none() || !old.is_locked(Lock::MintSupply),
            "MINT_SUPPLY (locked)",
        )?;
        let cap = self.inherited("MAX_SUPPLY", &old.max_supply);
        let is_capped = cap.is_positive() || !cx.gates.uncapped_max_supply_zero;
        let (compared, supply) = (Amount::loose(sent), cx.state.supply(old.tick_id));
        require(!is_capped || compared <= cap, "MINT_SUPPLY > MAX_SUPPLY")?;
        if is_capped && compared.is_positive() && cx.gates.issue_mint_supply_cumulative_cap {
            let decimals = match self.fields.get("DECIMALS") {
                Some(text) => js::parse_int(text).and_then(|decimals| decimals.try_into().ok()),
                None => Some(if is_new { 0 } else { old.decimals }),
            };
            let decimals = decimals.ok_or_else(|| invalid("DECIMALS (format)"))?;
            require(
                supply.plus(&compared, decimals) <= cap.round(decimals),
                "MINT_SUPPLY exceeds MAX_SUPPLY",
            )?;
        }
        let address_cap = self.inherited("MINT_ADDRESS_MAX", &old.mint_address_max);
        if address_cap.is_positive() {
            require(
                !is_capped || address_cap <= cap,
                "MINT_ADDRESS_MAX > MAX_SUPPLY",
            )?;
            require(
                address_cap >= self.inherited("MAX_MINT", &old.max_mint),
                "MINT_ADDRESS_MAX < MAX_MINT",
            )?;
        }
        let Some(sent) = sent else { return Ok(None) };
        let minted = Amount::parse(sent).ok_or_else(|| invalid("MINT_SUPPLY (format)"))?;
        require(
            &supply + &minted < supply_ceiling(),
            "MINT_SUPPLY exceeds MAX_SUPPLY",
        )?;
        Ok(Some(minted))
    }

    /// Here a lock that was ever sent holds, even if it was sent as 0.
    fn check_locked_terms(&self, old: &Terms, callback_tick: Name) -> Check {
        let keep = |lock, name, changes: bool| {
            require_field(old.lock(lock).is_none() || !changes, name, "locked")
        };
        let keep_text = |lock, name, old| keep(lock, name, self.changes(name, old));
        keep_text(Lock::MaxSupply, "MAX_SUPPLY", &old.max_supply)?;
        keep_text(Lock::MaxMint, "MAX_MINT", &old.max_mint)?;
        checks::length(&self.fields, "DESCRIPTION", MAX_DESCRIPTION_LENGTH)?;
        keep_text(Lock::Description, "DESCRIPTION", &old.description)?;
        keep_text(Lock::Callback, "CALLBACK_BLOCK", &old.callback_block)?;
        keep(
            Lock::Callback,
            "CALLBACK_TICK",
            self.changes_callback_tick(old, callback_tick),
        )?;
        keep_text(Lock::Callback, "CALLBACK_AMOUNT", &old.callback_amount)
    }

    fn check_callback(&self, cx: &Context, old: &Terms, callback_tick: Name) -> Check {
        let is_past = self.fields.has("CALLBACK_BLOCK")
            && self.fields.loose("CALLBACK_BLOCK") < cx.height.into();
        require(!is_past, "CALLBACK_BLOCK (block index)")?;
        let is_distributed = || {
            cx.state
                .holders(old.tick_id)
                .any(|(holder, _)| holder != old.owner_id)
        };
        let changes = [
            (
                "CALLBACK_BLOCK",
                self.changes("CALLBACK_BLOCK", &old.callback_block),
            ),
            (
                "CALLBACK_TICK",
                self.changes_callback_tick(old, callback_tick),
            ),
            (
                "CALLBACK_AMOUNT",
                self.changes("CALLBACK_AMOUNT", &old.callback_amount),
            ),
        ];
        let check = |(name, changes): (&str, bool)| {
            require_field(!changes || !is_distributed(), name, "supply distributed")
        };
        changes.into_iter().try_for_each(check)
    }

    /// Inherited heights count too, so once a window has opened every ISSUE must state a new one.
    fn check_mint_window(&self, cx: &Context, old: &Terms) -> Check {
        let start = self.inherited("MINT_START_BLOCK", &old.mint_start_block);
        let stop = self.inherited("MINT_STOP_BLOCK", &old.mint_stop_block);
        require(
            !start.is_positive() || start >= cx.height.into(),
            "MINT_START_BLOCK < BLOCK_INDEX",
        )?;
        require(
            !stop.is_positive() || stop >= cx.height.into(),
            "MINT_STOP_BLOCK < BLOCK_INDEX",
        )?;
        require(
            !stop.is_positive() || stop >= start,
            "MINT_STOP_BLOCK < MINT_START_BLOCK",
        )
    }

    /// Numbers that pass every other check, but that the token's rows cannot hold.
    fn check_storable(&self) -> Check {
        let is_count =
            |text: String| text.len() <= MAX_DECIMALS_CHARS && js::parse_int(&text).is_some();
        require(
            self.fields.numeric("DECIMALS").is_none_or(is_count),
            "DECIMALS (format)",
        )?;
        ["CALLBACK_BLOCK", "MINT_START_BLOCK", "MINT_STOP_BLOCK"]
            .into_iter()
            .try_for_each(|name| {
                let is_height =
                    || !self.fields.loose(name).is_positive() || self.fields.whole(name).is_some();
                let fits = |text: String| text.len() <= MAX_HEIGHT_CHARS && is_height();
                require_field(self.fields.numeric(name).is_none_or(fits), name, "format")
            })
    }
}

fn check_name(cx: &Context, name: &str, parent: Option<&str>, source: &str) -> Check {
    require(!name.is_empty(), "TICK (null)")?;
    require(
        !name.starts_with('.') && !name.ends_with('.'),
        "TICK (period)",
    )?;
    if let Some(parent) = parent {
        let parent = cx
            .find_terms(parent)
            .ok_or_else(|| invalid("TICK (parent unknown)"))?;
        require(
            cx.source() == Name::stored(parent.owner_id),
            "TICK (parent issued by another address)",
        )?;
        require(
            parent.escrow_action.is_none(),
            "TICK (parent ownership escrowed)",
        )?;
    }
    require(
        name.chars()
            .all(|c| c.is_ascii_alphanumeric() || TICK_SYMBOLS.contains(c)),
        "TICK (character)",
    )?;
    if let Some(id) = name.strip_prefix('^') {
        require(js::is_numeric(id), "TICK (id)")?;
        require(
            !cx.gates.batch_issuance_limits || !id.contains('.'),
            "TICK (caret dot)",
        )?;
    }
    require(name.len() <= MAX_TICK_LENGTH, "TICK (length)")?;
    if cx.is_regtest() {
        return Ok(());
    }
    let is_gas_address = source == cx.rules.gas_address;
    let is_reserved =
        Coin::ALL.iter().any(|coin| coin.tick() == name) || (name == GAS_TICK && !is_gas_address);
    require(!is_reserved, "TICK (reserved)")?;
    if name.eq_ignore_ascii_case(GAS_TICK) {
        require(is_gas_address, "GAS Address")?;
        require(cx.rules.chain.coin == Coin::Btc, "TICK (BTC-only)")?;
    }
    Ok(())
}
