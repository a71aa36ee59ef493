//! An address's outputs at one moment, and the answers that are made of them.

use std::fmt;

use serde::{Serialize, Serializer};

use super::{Address, Freshness, OutputId, Position};

/// The protocol uses one figure for every coin.
const COINBASE_MATURITY: i64 = 100;
const UNITS_PER_COIN: u128 = 100_000_000;

/// An amount in the smallest unit, written in coins with eight decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coins(pub i128);

#[derive(Clone, Copy, Debug)]
pub struct Held {
    pub id: OutputId,
    pub value: u64,
    /// `None` in the mempool.
    pub height: Option<u64>,
    pub is_coinbase: bool,
    pub is_spent_in_mempool: bool,
}

#[derive(Debug)]
pub struct Holdings {
    pub address: Address,
    /// The confirmed ones, then those in the mempool.
    pub outputs: Vec<Held>,
    /// Where the next page starts, if this one is full.
    pub next: Option<Position>,
    pub sync: Freshness,
}

#[derive(Clone, Debug, Serialize)]
pub struct AddressInfo {
    pub address: String,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub balances: Balances,
    pub utxos: Counts,
    pub sync: Freshness,
}

#[derive(Clone, Debug, Serialize)]
pub struct Balances {
    pub confirmed: String,
    /// What the mempool adds, less what it spends.
    pub pending: String,
    /// In the protocol this is `confirmed` again, and no lifetime total.
    pub received: String,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    pub confirmed: u64,
    pub pending: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    txid: Hex,
    full_txid: Hex,
    vout: u32,
    #[serde(serialize_with = "as_text")]
    value: u64,
    height: Option<u64>,
    coinbase: bool,
    confirmations: i64,
    amount: Coins,
    script_pub_key: &'a str,
}

#[derive(Clone, Copy)]
struct Hex([u8; 32]);

struct Listing<'a>(&'a Holdings);

impl Holdings {
    /// The sum of the listing.
    pub fn balance(&self) -> Coins {
        Coins(self.spendable().map(|it| i128::from(it.value)).sum())
    }

    /// What a wallet can spend now, as a JSON array.
    pub fn listing(&self) -> impl Serialize {
        Listing(self)
    }

    pub fn info(&self) -> AddressInfo {
        let (mut confirmed, mut pending, mut utxos) = (0, 0, Counts::default());
        for output in &self.outputs {
            let value = i128::from(output.value);
            match (output.height, output.is_spent_in_mempool) {
                (Some(_), is_spent) => {
                    utxos.confirmed += 1;
                    confirmed += value;
                    pending -= if is_spent { value } else { 0 };
                }
                (None, false) => {
                    utxos.pending += 1;
                    pending += value;
                }
                (None, true) => {}
            }
        }
        AddressInfo {
            address: self.address.text.clone(),
            kind: self.address.kind(),
            balances: Balances {
                confirmed: Coins(confirmed).to_string(),
                pending: Coins(pending).to_string(),
                received: Coins(confirmed).to_string(),
            },
            utxos,
            sync: self.sync,
        }
    }

    fn spendable(&self) -> impl Iterator<Item = &Held> {
        self.outputs.iter().filter(|output| {
            let least = i64::from(output.is_coinbase) * COINBASE_MATURITY;
            !output.is_spent_in_mempool && self.confirmations(output) >= least
        })
    }

    /// Until the coin node has answered, our own height stands in for its.
    fn confirmations(&self, output: &Held) -> i64 {
        let tip = self.sync.tracker_height + self.sync.lag.unwrap_or(0);
        output.height.map_or(0, |height| tip - height as i64 + 1)
    }
}

impl Serialize for Listing<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let script = self.0.address.script.to_hex_string();
        serializer.collect_seq(self.0.spendable().map(|output| Entry {
            txid: Hex(output.id.txid),
            full_txid: Hex(output.id.txid),
            vout: output.id.vout,
            value: output.value,
            height: output.height,
            coinbase: output.is_coinbase,
            confirmations: self.0.confirmations(output),
            amount: Coins(output.value.into()),
            script_pub_key: &script,
        }))
    }
}

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut text = [0; 64];
        let out = hex_simd::Out::from_slice(&mut text);
        serializer.serialize_str(hex_simd::encode_as_str(
            &self.0,
            out,
            hex_simd::AsciiCase::Lower,
        ))
    }
}

impl Serialize for Coins {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for Coins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, units) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        let (whole, fraction) = (units / UNITS_PER_COIN, units % UNITS_PER_COIN);
        write!(f, "{sign}{whole}.{fraction:08}")
    }
}

fn as_text<S: Serializer>(value: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}
