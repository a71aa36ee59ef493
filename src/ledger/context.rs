//! What the rules work with while one block is applied.

use indexmap::IndexSet;

use super::entries::Booked;
use super::hub::HubData;
use super::inquiry::Inquiry;
use super::rules::{Gates, Rules};
use super::staking::ValidatorSets;
use super::state::{Mark, OrderedMap, State};
use super::verdict::{Check, Halt, Refusal};
use crate::chain::Network;
use crate::protocol::Amount;
use crate::storage::changes::Changes;
use crate::storage::registry::indexer::state::{Terms, Tip};
use crate::storage::registry::indexer::{Action, ActionMapping};

/// An address or a tick as an action spelled it. Ids ignore case, but owners, lists and the summing
/// of entries compare exact text, as `==` does here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name {
    /// 0 if the text names nothing.
    pub id: u64,
    /// 0 for the spelling that the id was given for.
    spelling: usize,
}

impl Name {
    pub const fn stored(id: u64) -> Self {
        Self { id, spelling: 0 }
    }

    pub fn is_stored_spelling(self) -> bool {
        self.spelling == 0
    }

    /// For a column that may be null.
    pub fn column(self) -> Option<u64> {
        (self.id != 0).then_some(self.id)
    }
}

/// A tick that has been issued.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub tick: Name,
    pub decimals: u8,
}

/// The transaction whose actions are running; at the end of a block, none.
#[derive(Default)]
pub struct Sender {
    pub tx_index: Option<u64>,
    pub vout: Option<u64>,
    pub source: Name,
    pub is_genesis: bool,
    /// What the first output to the fee address pays.
    pub coin_fee: Option<Amount>,
    /// The destinations of a BATCH's version 2 MESSAGEs.
    pub key_handoffs: IndexSet<String>,
    /// Only in a BATCH.
    pub used: Option<Used>,
    /// MESSAGE and BROADCAST overwrite these two for the rest of their BATCH.
    pub coin: Option<String>,
    pub miner_fee: Option<String>,
}

/// How much of the transaction's outputs earlier parts of a BATCH have used, for each purpose.
#[derive(Default)]
pub struct Used {
    /// By address, as the next.
    pub payments: OrderedMap<String, Amount>,
    pub oracle_fees: OrderedMap<String, Amount>,
    pub fee: Amount,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mention {
    Tick = 1,
    Address = 2,
}

pub struct Context<'a> {
    pub state: &'a mut State,
    pub hub: Inquiry<'a>,
    pub rules: &'static Rules,
    pub gates: Gates,
    pub height: u64,
    pub time: u64,
    pub sender: Sender,
    /// The counters as they stand; the hashes are still the last block's.
    pub tip: Tip,
    /// The action that is running.
    pub action: u64,
    pub actions: Vec<Action>,
    pub booked: Booked,
    pub touched_markets: IndexSet<u64>,
    pub validator_sets: ValidatorSets,
    pub changes: Changes,
    mentions: Vec<(Mention, u64)>,
    spellings: IndexSet<String>,
}

impl<'a> Context<'a> {
    pub fn new(
        state: &'a mut State,
        hub: &'a mut dyn HubData,
        rules: &'static Rules,
        height: u64,
        time: u64,
    ) -> Self {
        Self {
            tip: state.tip.get(()).cloned().unwrap_or_default(),
            gates: rules.gates(height, time),
            state,
            hub: Inquiry::new(hub),
            rules,
            height,
            time,
            sender: Sender::default(),
            action: 0,
            actions: Vec::new(),
            booked: Booked::default(),
            touched_markets: IndexSet::new(),
            validator_sets: ValidatorSets::default(),
            changes: Changes::default(),
            mentions: Vec::new(),
            spellings: IndexSet::new(),
        }
    }

    pub fn source(&self) -> Name {
        self.sender.source
    }

    pub fn coin(&self) -> &'static str {
        self.rules.chain.coin.tick()
    }

    pub fn is_regtest(&self) -> bool {
        self.rules.chain.network == Network::Regtest
    }

    /// Gives the address an id if it has none. Ids are consensus, so the order of calls is too.
    pub fn address(&mut self, text: Option<&str>) -> Name {
        let text = text.unwrap_or_default();
        let id = self.state.addresses.intern(text, self.height).unwrap_or(0);
        let is_stored = self.state.addresses.text(id).unwrap_or_default() == text;
        self.name(id, text, is_stored)
    }

    /// Gives the tick an id if it has none. Ids are consensus, so the order of calls is too.
    pub fn tick(&mut self, text: Option<&str>) -> Name {
        let text = text.unwrap_or_default();
        let id = self.state.ticks.intern(text, self.height).unwrap_or(0);
        let is_stored = self.state.ticks.text(id).unwrap_or_default() == text;
        self.name(id, text, is_stored)
    }

    fn name(&mut self, id: u64, text: &str, is_stored: bool) -> Name {
        let spelling = if is_stored {
            0
        } else {
            self.spellings.insert_full(text.into()).0 + 1
        };
        Name { id, spelling }
    }

    pub fn token(&self, tick: Name) -> Option<Token> {
        self.state.tokens.get(tick.id).map(|terms| Token {
            tick,
            decimals: terms.decimals,
        })
    }

    pub fn terms(&self, token: Token) -> &Terms {
        self.state
            .tokens
            .get(token.tick.id)
            .expect("a token has terms")
    }

    /// Looks a token up without giving its name an id.
    pub fn find_terms(&self, tick: &str) -> Option<&Terms> {
        self.state.tokens.get(self.state.ticks.find(tick)?)
    }

    /// Starts an action of the running transaction.
    pub fn begin_action(&mut self, name: &str, version: Option<u8>) {
        let Sender {
            tx_index,
            vout,
            source,
            ..
        } = self.sender;
        self.begin(Action {
            tx_index,
            tx_vout: vout,
            action_format: version,
            source_id: source.column(),
            action_id: name.into(),
            ..Action::default()
        });
    }

    /// Starts an action that the ledger makes itself.
    pub fn begin_generated(&mut self, name: &str, tx_index: Option<u64>, source: Name) {
        self.begin(Action {
            tx_index,
            source_id: source.column(),
            action_id: name.into(),
            ..Action::default()
        });
    }

    fn begin(&mut self, action: Action) {
        self.forget_mentions();
        self.action = self.add_action(action);
    }

    /// Takes the next action index, while the running action goes on.
    pub fn add_action(&mut self, action: Action) -> u64 {
        self.tip.last_action += 1;
        let action_index = self.tip.last_action;
        self.actions.push(Action {
            action_index,
            block_index: self.height,
            ..action
        });
        action_index
    }

    /// Gives back the index of an action that turned out to do nothing.
    pub fn drop_action(&mut self) {
        self.actions.pop();
        self.tip.last_action -= 1;
    }

    pub fn rename_action(&mut self, name: String) {
        self.actions
            .last_mut()
            .expect("an action is running")
            .action_id = name;
    }

    pub fn is_of_this_block(&self, action: u64) -> bool {
        self.actions
            .first()
            .is_some_and(|first| action >= first.action_index)
    }

    /// The status for a row of the running action.
    pub fn status<T>(&mut self, verdict: &Check<T>) -> Result<String, Halt> {
        match verdict {
            Ok(_) => Ok(self.valid()),
            Err(Refusal::Invalid(reason)) => Ok(format!("invalid: {reason}")),
            Err(Refusal::Undecidable(reason)) => Err(self.halt(reason.clone())),
        }
    }

    /// For work that has no status, and so cannot be invalid.
    pub fn certain<T>(&self, outcome: Check<T>) -> Result<T, Halt> {
        outcome.map_err(|refusal| match refusal {
            Refusal::Invalid(reason) => self.halt(reason.into()),
            Refusal::Undecidable(reason) => self.halt(reason),
        })
    }

    pub fn valid(&mut self) -> String {
        self.state.mark(self.action, Mark::Valid);
        "valid".into()
    }

    pub fn halt(&self, reason: String) -> Halt {
        Halt {
            height: self.height,
            reason,
        }
    }

    /// Notes that the running action concerns an address and these ticks.
    pub fn mention(&mut self, address: Name, ticks: &[Name]) {
        self.mentions.push((Mention::Address, address.id));
        self.mentions
            .extend(ticks.iter().map(|tick| (Mention::Tick, tick.id)));
    }

    pub fn mention_source(&mut self, ticks: &[Name]) {
        self.mention(self.source(), ticks);
    }

    /// Files an action under everything mentioned so far.
    pub fn map_action(&mut self, action_index: u64) {
        self.mentions.sort_unstable();
        self.mentions.dedup();
        for &(kind, id) in self.mentions.iter().filter(|mention| mention.1 != 0) {
            self.changes.insert(ActionMapping {
                action_index,
                type_id: kind as u8,
                id,
            });
        }
    }

    pub fn end_action(&mut self) {
        self.map_action(self.action);
        self.forget_mentions();
    }

    pub fn forget_mentions(&mut self) {
        self.mentions.clear();
    }
}
