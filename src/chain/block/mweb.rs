//! The MWEB part of a Litecoin transaction (LIP 3). It is read only for its length and its id.

use super::{Malformed, Reader};

const HASH: usize = 32;
const POINT: usize = 33;
const SIGNATURE: usize = 64;
const RANGE_PROOF: usize = 675;

/// Passes over the MWEB part and returns its first kernel. A HogEx has none.
pub(super) fn first_kernel<'a>(reader: &mut Reader<'a>) -> Result<Option<&'a [u8]>, Malformed> {
    let mut first = None;
    if reader.byte()? != 0 {
        let _offsets = reader.take(2 * HASH)?;
        reader.skip_list(skip_input)?;
        reader.skip_list(skip_output)?;
        reader
            .skip_list(|reader| read_kernel(reader).map(|kernel| *first.get_or_insert(kernel)))?;
    }
    Ok(first)
}

/// A transaction that lies wholly inside MWEB goes by the id of its first kernel.
pub(super) fn kernel_id(kernel: &[u8]) -> [u8; 32] {
    blake3::hash(kernel).into()
}

fn skip_input(reader: &mut Reader) -> Result<(), Malformed> {
    let features = reader.byte()?;
    reader.take(HASH + 2 * POINT)?;
    skip_optional_fields(reader, features, POINT)?;
    reader.take(SIGNATURE).map(drop)
}

fn skip_output(reader: &mut Reader) -> Result<(), Malformed> {
    reader.take(3 * POINT)?;
    let features = reader.byte()?;
    // The key exchange key, a view tag, the masked value and the masked nonce.
    skip_optional_fields(reader, features, POINT + 1 + 8 + 16)?;
    reader.take(RANGE_PROOF + SIGNATURE).map(drop)
}

/// One feature bit announces fields of a fixed size, and the next one free-form data.
fn skip_optional_fields(reader: &mut Reader, features: u8, fixed: usize) -> Result<(), Malformed> {
    if features & 0x01 != 0 {
        reader.take(fixed)?;
    }
    if features & 0x02 != 0 {
        reader.sized()?;
    }
    Ok(())
}

fn read_kernel<'a>(reader: &mut Reader<'a>) -> Result<&'a [u8], Malformed> {
    const FEE: u8 = 0x01;
    const PEG_IN: u8 = 0x02;
    const PEG_OUTS: u8 = 0x04;
    const LOCK_HEIGHT: u8 = 0x08;

    let start = *reader;
    let features = reader.byte()?;
    for field in [FEE, PEG_IN, PEG_OUTS, LOCK_HEIGHT] {
        match features & field {
            0 => {}
            PEG_OUTS => reader.skip_list(skip_peg_out).map(drop)?,
            _ => skip_number(reader)?,
        }
    }
    // The stealth excess, and extra data.
    skip_optional_fields(reader, features >> 4, POINT)?;
    reader.take(POINT + SIGNATURE)?;
    Ok(reader.since(start))
}

fn skip_peg_out(reader: &mut Reader) -> Result<(), Malformed> {
    skip_number(reader)?;
    reader.sized().map(drop)
}

/// Numbers are in base 128, with the top bit set on every byte but the last.
fn skip_number(reader: &mut Reader) -> Result<(), Malformed> {
    while reader.byte()? & 0x80 != 0 {}
    Ok(())
}
