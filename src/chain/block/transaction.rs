//! One transaction, as a view of its raw bytes.

use bitcoin::hashes::Hash;
use bitcoin::{OutPoint, Txid};
use bytes::Bytes;

use super::{Malformed, Reader, mweb, sha256d};
use crate::chain::Coin;

const WITNESS_FLAG: u8 = 0x01;
const MWEB_FLAG: u8 = 0x08;

/// A clone is cheap, and keeps the bytes of the whole block alive.
#[derive(Clone, Debug)]
pub struct Transaction {
    raw: Bytes,
    txid: Txid,
    flags: u8,
    inputs_at: usize,
    outputs_at: usize,
    witnesses_at: usize,
    witnesses_end: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub spends: OutPoint,
    pub script: &'a [u8],
}

#[derive(Clone, Copy, Debug)]
pub struct Output<'a> {
    /// In the coin's smallest unit.
    pub value: u64,
    pub script: &'a [u8],
}

/// The elements of one input's witness.
#[derive(Clone, Debug)]
pub struct Witness<'a>(Reader<'a>);

impl Transaction {
    /// Parses a lone transaction, as `getrawtransaction` serves it.
    pub fn parse(coin: Coin, raw: Bytes) -> Result<Self, Malformed> {
        let mut reader = Reader::new(&raw);
        let transaction = Self::read(coin, &raw, &mut reader)?;
        match reader.rest() {
            [] => Ok(transaction),
            _ => Err(Malformed::TrailingBytes),
        }
    }

    /// Reads the next transaction from `reader`, which runs over `buffer`.
    pub(super) fn read<'a>(
        coin: Coin,
        buffer: &'a Bytes,
        reader: &mut Reader<'a>,
    ) -> Result<Self, Malformed> {
        let start = *reader;
        let version = reader.take(4)?;
        let flags = read_flags(coin, reader)?;

        let body_start = *reader;
        let inputs_at = reader.since(start).len();
        let inputs = reader.skip_list(read_input)?;
        let outputs_at = reader.since(start).len();
        let outputs = reader.skip_list(read_output)?;
        let body = reader.since(body_start);

        let witnesses_at = reader.since(start).len();
        if flags & WITNESS_FLAG != 0 {
            (0..inputs).try_for_each(|_| read_witness(reader).map(drop))?;
        }
        let witnesses_end = reader.since(start).len();
        let kernel = match flags & MWEB_FLAG {
            0 => None,
            _ => mweb::first_kernel(reader)?,
        };
        let lock_time = reader.take(4)?;

        let txid = match kernel {
            Some(kernel) if inputs == 0 && outputs == 0 => mweb::kernel_id(kernel),
            _ => sha256d(&[version, body, lock_time]),
        };
        Ok(Self {
            raw: buffer.slice_ref(reader.since(start)),
            txid: Txid::from_byte_array(txid),
            flags,
            inputs_at,
            outputs_at,
            witnesses_at,
            witnesses_end,
        })
    }

    pub fn txid(&self) -> Txid {
        self.txid
    }

    pub fn raw(&self) -> &[u8] {
        &self.raw
    }

    /// Whether it is in one of Litecoin's MWEB forms. In a block only the last one, the HogEx, is.
    pub fn is_mweb(&self) -> bool {
        self.flags & MWEB_FLAG != 0
    }

    pub fn inputs(&self) -> impl Iterator<Item = Input<'_>> {
        Reader::new(&self.raw[self.inputs_at..]).list(read_input)
    }

    pub fn outputs(&self) -> impl Iterator<Item = Output<'_>> {
        Reader::new(&self.raw[self.outputs_at..]).list(read_output)
    }

    /// One for each input, or none at all.
    pub fn witnesses(&self) -> impl Iterator<Item = Witness<'_>> {
        let mut reader = Reader::new(&self.raw[self.witnesses_at..self.witnesses_end]);
        std::iter::from_fn(move || read_witness(&mut reader).ok())
    }

    /// The output that input 0 spends. A coinbase and a transaction inside MWEB have none.
    pub fn first_spent(&self) -> Option<OutPoint> {
        let spends = self.inputs().next()?.spends;
        (spends.txid != Txid::all_zeros()).then_some(spends)
    }

    /// As the txid, this leaves MWEB data out.
    pub(super) fn wtxid(&self) -> [u8; 32] {
        if self.flags & WITNESS_FLAG == 0 {
            return self.txid.to_byte_array();
        }
        sha256d(&[
            &self.raw[..4],
            &[0, WITNESS_FLAG],
            &self.raw[self.inputs_at..self.witnesses_end],
            &self.raw[self.raw.len() - 4..],
        ])
    }
}

impl<'a> Iterator for Witness<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        self.0.sized().ok()
    }
}

/// An extended form starts with what would be an empty input list, and then its flags.
fn read_flags(coin: Coin, reader: &mut Reader) -> Result<u8, Malformed> {
    let known = match coin {
        Coin::Ltc => WITNESS_FLAG | MWEB_FLAG,
        // Dogecoin has no segwit, but the parent chain's coinbase in an AuxPoW may.
        Coin::Btc | Coin::Doge => WITNESS_FLAG,
    };
    match *reader.rest() {
        [0, flags, ..] if flags & !known != 0 => Err(Malformed::UnknownFlags(flags)),
        [0, flags @ 1..=u8::MAX, ..] => reader.take(2).map(|_| flags),
        _ => Ok(0),
    }
}

fn read_input<'a>(reader: &mut Reader<'a>) -> Result<Input<'a>, Malformed> {
    let txid = Txid::from_byte_array(reader.array()?);
    let spends = OutPoint::new(txid, u32::from_le_bytes(reader.array()?));
    let script = reader.sized()?;
    let _sequence = reader.take(4)?;
    Ok(Input { spends, script })
}

fn read_output<'a>(reader: &mut Reader<'a>) -> Result<Output<'a>, Malformed> {
    Ok(Output {
        value: u64::from_le_bytes(reader.array()?),
        script: reader.sized()?,
    })
}

fn read_witness<'a>(reader: &mut Reader<'a>) -> Result<Witness<'a>, Malformed> {
    let count = reader.count(1)?;
    let start = *reader;
    (0..count).try_for_each(|_| reader.sized().map(drop))?;
    Ok(Witness(Reader::new(reader.since(start))))
}
