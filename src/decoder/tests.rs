//! What the reference's regtest chains cannot show: mainnet's gates, and our own verdicts.

use bitcoin::hashes::Hash;
use bitcoin::script::PushBytesBuf;
use bitcoin::{
    Amount, BlockHash, OutPoint, PubkeyHash, ScriptBuf, ScriptHash, TxIn, TxOut, Txid, absolute,
    transaction,
};
use foldhash::HashMap;

use super::carrier::{MAGIC, P2SH_MARKER, apply_cipher};
use super::{Decoder, ScannedBlock};
use crate::chain::block::{self, Block};
use crate::chain::{ChainParams, address};
use crate::storage::changes::Changes;
use crate::storage::live::LiveState;
use crate::storage::registry::TableRow;
use crate::storage::registry::decoder::{Dispenser, Transaction, TransactionOutput};

const BATCH_GATE: u64 = 1_786_838_400;

struct Chain {
    params: &'static ChainParams,
    decoder: Decoder,
    height: u64,
    earlier: HashMap<Txid, block::Transaction>,
}

impl Chain {
    fn new(chain: &str) -> Self {
        let params = ChainParams::of(chain.parse().unwrap());
        Self {
            params,
            decoder: Decoder::new(params),
            height: params.first_block,
            earlier: HashMap::default(),
        }
    }

    fn transaction(&mut self, input: TxIn, scripts: Vec<ScriptBuf>) -> block::Transaction {
        let output = |script_pubkey| TxOut {
            value: Amount::ONE_BTC,
            script_pubkey,
        };
        let raw = bitcoin::consensus::serialize(&bitcoin::Transaction {
            version: transaction::Version::TWO,
            lock_time: absolute::LockTime::from_consensus(self.earlier.len() as u32),
            input: vec![input],
            output: scripts.into_iter().map(output).collect(),
        });
        let parsed = block::Transaction::parse(self.params.chain.coin, raw.into()).unwrap();
        self.earlier.insert(parsed.txid(), parsed.clone());
        parsed
    }

    /// An input that spends what a coinbase paid to `script`.
    fn coin(&mut self, script: ScriptBuf) -> TxIn {
        let coinbase = self.transaction(TxIn::default(), vec![script]);
        TxIn {
            previous_output: OutPoint::new(coinbase.txid(), 0),
            ..TxIn::default()
        }
    }

    fn action_from(&mut self, script: ScriptBuf, action: impl AsRef<[u8]>) -> block::Transaction {
        let input = self.coin(script);
        let carrier = op_return(&input, pushing(&[action.as_ref()]).as_bytes());
        self.transaction(input, vec![carrier])
    }

    fn action(&mut self, action: impl AsRef<[u8]>) -> block::Transaction {
        self.action_from(account(1), action)
    }

    fn payment(&mut self, to: ScriptBuf) -> block::Transaction {
        let input = self.coin(account(2));
        self.transaction(input, vec![to])
    }

    fn decode(&mut self, time: u64, transactions: Vec<block::Transaction>) -> Changes {
        let (hash, parent) = (BlockHash::all_zeros(), BlockHash::all_zeros());
        let block = Block {
            hash,
            parent,
            time,
            size_bytes: 0,
            auxpow_bytes: 0,
            transactions,
        };
        let mut scanned = ScannedBlock::new(self.params, self.height, block);
        self.height += 1;
        loop {
            if let Some(delta) = self.decoder.decode(&mut scanned) {
                return delta.changes;
            }
            for txid in scanned.wanted().collect::<Vec<_>>() {
                scanned.supply(&self.earlier[&txid]);
            }
        }
    }

    fn decode_action(&mut self, time: u64, action: impl AsRef<[u8]>) -> Changes {
        let transaction = self.action(action);
        self.decode(time, vec![transaction])
    }
}

fn account(number: u8) -> ScriptBuf {
    ScriptBuf::new_p2pkh(&PubkeyHash::from_byte_array([number; 20]))
}

fn pushing(items: &[&[u8]]) -> ScriptBuf {
    let mut script = ScriptBuf::new();
    for item in items {
        script.push_slice(PushBytesBuf::try_from(item.to_vec()).unwrap());
    }
    script
}

fn op_return(input: &TxIn, payload: &[u8]) -> ScriptBuf {
    let mut data = [MAGIC, payload].concat();
    apply_cipher(input.previous_output.txid, &mut data);
    ScriptBuf::new_op_return(PushBytesBuf::try_from(data).unwrap())
}

fn rows<R: TableRow>(changes: &Changes) -> Vec<R> {
    changes.inserted().map(Result::unwrap).collect()
}

fn create(address: &str, oracle: &str, expiration: &str) -> String {
    format!("DISPENSER|0|BTC|A|1||10|BTC||0.1|{address}|||{oracle}|{expiration}")
}

#[test]
fn an_address_that_cannot_be_stored_opens_no_dispenser() {
    for (address, opened) in [
        ("a".repeat(120), 1),
        ("a".repeat(121), 0),
        ("a\u{1f600}".into(), 0),
    ] {
        let action = create(&address, "", "");
        let changes = Chain::new("BTC/regtest").decode_action(0, &action);
        assert_eq!(rows::<Transaction>(&changes)[0].data, action);
        assert_eq!(rows::<Dispenser>(&changes).len(), opened, "{address}");
    }
}

#[test]
fn an_oracle_that_cannot_be_stored_is_no_oracle() {
    for oracle in ["a".repeat(121), "a\u{1f600}".into()] {
        let changes = Chain::new("BTC/regtest").decode_action(0, create("", &oracle, ""));
        assert_eq!(rows::<Dispenser>(&changes)[0].oracle_address_id, None);
    }
}

#[test]
fn a_script_hash_that_a_coinbase_funded_has_no_source() {
    let mut chain = Chain::new("BTC/regtest");
    let nameless = chain.action_from(ScriptBuf::new_p2sh(&ScriptHash::all_zeros()), "MINT|0|A|1");
    let named = chain.action("MINT|0|A|2");
    let stored: Vec<Transaction> = rows(&chain.decode(0, vec![nameless, named]));
    assert!(
        stored
            .iter()
            .map(|row| (row.tx_index, &*row.data))
            .eq([(0, "MINT|0|A|2")])
    );
}

#[test]
fn the_index_that_a_rejected_action_used_stays_used_after_a_restart() {
    let mut chain = Chain::new("BTC/regtest");
    let changes = chain.decode_action(0, "NONSENSE|0");
    assert_eq!(rows::<Transaction>(&changes), []);
    chain.decoder = Decoder::new(chain.params);
    for change in changes.iter() {
        chain
            .decoder
            .put(change.table, change.row().clone())
            .unwrap();
    }
    assert_eq!(
        rows::<Transaction>(&chain.decode_action(0, "MINT|0|A|1"))[0].tx_index,
        1
    );
}

#[test]
fn markers_that_multiply_a_payload_beyond_any_block_carry_no_action() {
    for (markers, stored) in [(1, 1), (10_000, 0)] {
        let mut chain = Chain::new("BTC/regtest");
        let chunk = pushing(&[format!("BROADCAST|0|{}", "x".repeat(450)).as_bytes()]);
        let redeem = pushing(&[chunk.as_bytes()]);
        let script_sig = pushing(&[b"signature", b"key", redeem.as_bytes()]);
        let input = TxIn {
            script_sig,
            ..chain.coin(account(1))
        };
        let outputs = vec![op_return(&input, P2SH_MARKER); markers];
        let reveal = chain.transaction(input, outputs);
        assert_eq!(
            rows::<Transaction>(&chain.decode(0, vec![reveal])).len(),
            stored
        );
    }
}

#[test]
fn on_mainnet_a_batch_opens_dispensers_only_from_its_gate() {
    let batch = format!("BATCH|0|{}", create("", "", ""));
    for (time, opened) in [(BATCH_GATE - 1, 0), (BATCH_GATE, 1)] {
        let changes = Chain::new("BTC/mainnet").decode_action(time, &batch);
        assert_eq!(rows::<Dispenser>(&changes).len(), opened);
    }
}

#[test]
fn a_dispenser_expires_before_the_payments_of_its_last_block_on_mainnet_only() {
    for (network, time, stored) in [
        ("mainnet", 100, 1),
        ("mainnet", 101, 0),
        ("regtest", 101, 1),
    ] {
        let mut chain = Chain::new(&format!("BTC/{network}"));
        chain.decode_action(50, create("", "", "100"));
        let payment = chain.payment(account(1));
        let changes = chain.decode(time, vec![payment]);
        assert_eq!(
            rows::<TransactionOutput>(&changes).len(),
            stored,
            "{network} at {time}"
        );
    }
}

#[test]
fn on_mainnet_an_edit_pays_only_the_newest_oracle() {
    for (network, paid) in [("mainnet", vec![2]), ("regtest", vec![1, 2])] {
        let mut chain = Chain::new(&format!("BTC/{network}"));
        for oracle in [8, 9] {
            let oracle = address::from_script(chain.params, account(oracle).as_bytes()).unwrap();
            chain.decode_action(BATCH_GATE, create("", &oracle, ""));
        }
        let input = chain.coin(account(1));
        let carrier = op_return(&input, pushing(&[b"DISPENSER|2|1"]).as_bytes());
        let edit = chain.transaction(input, vec![carrier, account(8), account(9)]);
        let outputs: Vec<TransactionOutput> = rows(&chain.decode(BATCH_GATE, vec![edit]));
        assert!(
            outputs.iter().map(|output| output.vout).eq(paid),
            "{network}"
        );
    }
}

#[test]
fn a_known_name_is_stored_whatever_bytes_follow_it() {
    let pieces: [&[u8]; 12] = [
        b"|",
        b"|",
        b"||",
        b";",
        b"BTC",
        b"0",
        b"1e999",
        b"^",
        b"\0",
        b"\xff",
        b"\xf0\x9f\x98\x80",
        b";DISPENSER|2|||",
    ];
    let starts = [
        "BATCH|0|",
        "DISPENSER|0|BTC|A|1||10|BTC||0.1|",
        "DISPENSER|",
        "COINPAY|",
    ];
    let (mut random, mut chain) = (fastrand::Rng::with_seed(1), Chain::new("BTC/regtest"));
    for time in 0..2_000 {
        let mut action = random.choice(starts).unwrap().as_bytes().to_vec();
        for _ in 0..random.usize(..12) {
            action.extend(random.choice(pieces).unwrap());
        }
        let stored: Vec<Transaction> = rows(&chain.decode_action(time, &action));
        assert_eq!(stored[0].data, String::from_utf8_lossy(&action));
    }
}
