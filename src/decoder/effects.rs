//! What a transaction's commands ask of the decoder. Nothing here depends on earlier blocks.
//!
//! The decoder judges no command. It only has to store every payment that the ledger may need.

use indexmap::IndexMap;

use super::{addresses, commands};
use crate::chain::ChainParams;
use crate::protocol::js;

const DEFAULT_LIFETIME_SECONDS: u64 = 90 * 86_400;

// Positions in a DISPENSER command, where the name is field 0.
const FORMAT: usize = 1;
const CREATE_GIVE_COIN: usize = 2;
const CREATE_GET_COIN: usize = 7;
const CREATE_GET_AMOUNT: usize = 9;
const CREATE_ADDRESS: usize = 10;
const CREATE_ORACLE: usize = 13;
const CREATE_EXPIRATION: usize = 14;
const EDIT_EXPIRATION: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Effects {
    /// There is a COINPAY, which any output may settle.
    pub pays_in_coin: bool,
    /// The oracles that dispenser creates name, whether or not those creates count.
    pub oracles: Vec<String>,
    /// The dispensers to register, by their address as written, in order of first mention.
    pub creates: IndexMap<String, Create>,
    /// There is a dispenser edit, which may pay the oracle of one of the source's dispensers.
    pub edits: bool,
    /// The latest future expiration that an edit asks for.
    pub extend_to: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) struct Create {
    pub expiration: u64,
    pub oracle: Option<String>,
}

impl Effects {
    pub fn of(params: &ChainParams, time: u64, data: &str, source: Option<&str>) -> Self {
        let mut effects = Self::default();
        let batches_active = params.decoder_gates.batch_commands.is_active(time);
        for command in commands::capture(data, batches_active) {
            effects.pays_in_coin |= command.starts_with("COINPAY|");
            if command.starts_with("DISPENSER|") {
                let fields = Fields(command.split('|').take(CREATE_EXPIRATION + 1).collect());
                match fields.get(FORMAT).and_then(js::parse_int_decimal) {
                    Some(0) => effects.add_create(&fields, params.chain.coin.tick(), time, source),
                    Some(2) => effects.add_edit(&fields, time),
                    // A cancel names its dispenser by an index that only the ledger has.
                    _ => {}
                }
            }
        }
        effects
    }

    fn add_create(&mut self, fields: &Fields, coin: &str, time: u64, source: Option<&str>) {
        let oracle = fields.get(CREATE_ORACLE).filter(|text| !is_ledger_id(text));
        self.oracles.extend(oracle.map(str::to_owned));

        let counts = fields.0.len() > CREATE_GET_AMOUNT
            && fields.get(CREATE_GIVE_COIN) == Some(coin)
            && fields.get(CREATE_GET_COIN) == Some(coin);
        let address = fields.get(CREATE_ADDRESS).or(source);
        let address = address.filter(|text| !is_ledger_id(text) && addresses::can_store(text));
        let expiration = fields
            .get(CREATE_EXPIRATION)
            .map_or(Some(time + DEFAULT_LIFETIME_SECONDS), parse_time);
        if let (true, Some(address), Some(expiration)) = (counts, address, expiration) {
            let merged = self.creates.entry(address.to_owned()).or_default();
            merged.expiration = merged.expiration.max(expiration);
            merged.oracle = merged.oracle.take().or(oracle.map(str::to_owned));
        }
    }

    fn add_edit(&mut self, fields: &Fields, time: u64) {
        let expiration = fields.get(EDIT_EXPIRATION).and_then(parse_time);
        self.edits = true;
        self.extend_to = self.extend_to.max(expiration.filter(|&at| at > time));
    }
}

struct Fields<'a>(Vec<&'a str>);

impl<'a> Fields<'a> {
    /// An empty field counts as absent.
    fn get(&self, index: usize) -> Option<&'a str> {
        self.0.get(index).copied().filter(|text| !text.is_empty())
    }
}

/// `^7` is the ledger's address number 7, which the decoder cannot know.
fn is_ledger_id(address: &str) -> bool {
    address.starts_with('^')
}

fn parse_time(text: &str) -> Option<u64> {
    js::Number::parse(text)?.to_safe_integer()?.try_into().ok()
}
