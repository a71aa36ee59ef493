//! Mines blocks and keeps them. Their bytes go to a temporary file, so a long run stays small.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use bitcoin::block::{Header, Version};
use bitcoin::constants::genesis_block;
use bitcoin::script::Builder;
use bitcoin::{Amount, Block, BlockHash, Network, OutPoint, Transaction, TxIn, Txid, consensus};
use foldhash::HashMap;

use super::encode::{DevTransaction, account_script, build, output};
use crate::chain::BlockRef;

pub(super) const MINER: u32 = u32::MAX;
pub(super) const REWARD: Amount = Amount::from_int_btc(50);

/// Where some bytes lie in the file.
#[derive(Clone, Copy)]
struct Span {
    offset: u64,
    length: usize,
}

/// As in a real node, blocks that a reorg has replaced can still be fetched.
pub(super) struct Blocks {
    file: File,
    /// By height.
    best_chain: Vec<BlockHash>,
    blocks: HashMap<ShortId, Span>,
    transactions: HashMap<ShortId, Span>,
}

/// Enough of a hash to tell apart those that we made ourselves.
type ShortId = [u8; 8];

fn short_id(hash: &[u8; 32]) -> ShortId {
    std::array::from_fn(|i| hash[i])
}

impl Blocks {
    pub fn new(genesis: &Block) -> io::Result<Self> {
        let mut blocks = Self {
            file: tempfile::tempfile()?,
            best_chain: Vec::new(),
            blocks: HashMap::default(),
            transactions: HashMap::default(),
        };
        blocks.append(genesis)?;
        Ok(blocks)
    }

    pub fn best_chain(&self) -> &[BlockHash] {
        &self.best_chain
    }

    pub fn tip(&self) -> BlockRef {
        let height = self.best_chain.len() - 1;
        BlockRef {
            height: height as u64,
            hash: self.best_chain[height],
        }
    }

    /// The genesis block always stays.
    pub fn invalidate(&mut self, depth: u64) {
        let height = self.tip().height.saturating_sub(depth);
        self.best_chain.truncate(height as usize + 1);
    }

    /// The coinbase funds every transaction of its block, so no branch depends on another's coins.
    /// For the same reason it cannot commit to their witnesses.
    pub fn mine(
        &mut self,
        time: u32,
        mempool: Vec<Transaction>,
        transactions: &[DevTransaction],
    ) -> io::Result<BlockRef> {
        let parent = self.tip();
        // The count of all blocks ever mined makes each coinbase, and what spends it, unique.
        let tag = Builder::new()
            .push_int(parent.height as i64 + 1)
            .push_int(self.blocks.len() as i64);
        let input = TxIn {
            script_sig: tag.into_script(),
            ..TxIn::default()
        };
        let funds = transactions.iter().map(DevTransaction::funding);
        let coinbase = build(
            vec![input],
            funds
                .chain([output(account_script(MINER), REWARD)])
                .collect(),
        );
        let txid = coinbase.compute_txid();
        let spends = (0..)
            .zip(transactions)
            .flat_map(|(vout, tx)| tx.encode(OutPoint { txid, vout }));

        let mut block = Block {
            header: Header {
                version: Version::NO_SOFT_FORK_SIGNALLING,
                prev_blockhash: parent.hash,
                time,
                nonce: 0,
                ..genesis_block(Network::Regtest).header
            },
            txdata: std::iter::once(coinbase)
                .chain(mempool)
                .chain(spends)
                .collect(),
        };
        seal(&mut block);
        self.append(&block)?;
        Ok(self.tip())
    }

    /// What the tip pays the miner, which no block can have spent.
    pub fn reward(&mut self) -> OutPoint {
        let raw = self.block(self.tip().hash).ok().flatten();
        let block: Option<Block> = raw.and_then(|raw| consensus::deserialize(&raw).ok());
        let coinbase = &block.expect("the tip can be read back").txdata[0];
        OutPoint::new(coinbase.compute_txid(), coinbase.output.len() as u32 - 1)
    }

    pub fn block(&mut self, hash: BlockHash) -> io::Result<Option<Vec<u8>>> {
        self.read(self.blocks.get(&short_id(hash.as_ref())).copied())
    }

    pub fn transaction(&mut self, txid: Txid) -> io::Result<Option<Vec<u8>>> {
        self.read(self.transactions.get(&short_id(txid.as_ref())).copied())
    }

    fn read(&mut self, span: Option<Span>) -> io::Result<Option<Vec<u8>>> {
        let Some(Span { offset, length }) = span else {
            return Ok(None);
        };
        let mut bytes = vec![0; length];
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.read_exact(&mut bytes)?;
        Ok(Some(bytes))
    }

    fn append(&mut self, block: &Block) -> io::Result<()> {
        let raw = consensus::serialize(block);
        let offset = self.file.seek(SeekFrom::End(0))?;
        self.file.write_all(&raw)?;

        let mut end = offset + raw.len() as u64;
        for transaction in block.txdata.iter().rev() {
            let length = transaction.total_size();
            end -= length as u64;
            let id = short_id(transaction.compute_txid().as_ref());
            self.transactions.insert(
                id,
                Span {
                    offset: end,
                    length,
                },
            );
        }
        let hash = block.block_hash();
        self.blocks.insert(
            short_id(hash.as_ref()),
            Span {
                offset,
                length: raw.len(),
            },
        );
        self.best_chain.push(hash);
        Ok(())
    }
}

/// Sets the merkle root and finds the proof of work.
fn seal(block: &mut Block) {
    block.header.merkle_root = block.compute_merkle_root().expect("there is a coinbase");
    while !block.header.target().is_met_by(block.block_hash()) {
        block.header.nonce += 1;
    }
}
