//! Scripts as the protocol splits them, which is how bitcoinjs-lib's `decompile` does.

use bitcoin::opcodes::all::{OP_PUSHBYTES_0, OP_PUSHNUM_1, OP_PUSHNUM_NEG1};
use bitcoin::script::Instruction;
use bitcoin::{Opcode, Script};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Item<'a> {
    /// Never empty.
    Data(&'a [u8]),
    Op(Opcode),
}

impl<'a> Item<'a> {
    /// A push that an opcode could have made counts as that opcode.
    fn pushing(data: &'a [u8]) -> Self {
        match *data {
            [] => Self::Op(OP_PUSHBYTES_0),
            [number @ 1..=16] => Self::Op(Opcode::from(OP_PUSHNUM_1.to_u8() + number - 1)),
            [0x81] => Self::Op(OP_PUSHNUM_NEG1),
            _ => Self::Data(data),
        }
    }

    pub fn data(self) -> Option<&'a [u8]> {
        match self {
            Self::Data(data) => Some(data),
            Self::Op(_) => None,
        }
    }
}

/// The script's items. There are none if any push runs past its end.
pub(super) fn split(script: &[u8]) -> impl Iterator<Item = Item<'_>> {
    let instructions = Script::from_bytes(script).instructions();
    let whole = instructions.clone().all(|instruction| instruction.is_ok());
    instructions.map_while(
        move |instruction| match instruction.ok().filter(|_| whole)? {
            Instruction::PushBytes(data) => Some(Item::pushing(data.as_bytes())),
            Instruction::Op(opcode) => Some(Item::Op(opcode)),
        },
    )
}

/// The script's items, if it has exactly `N`.
pub(super) fn split_exactly<const N: usize>(script: &[u8]) -> Option<[Item<'_>; N]> {
    let mut items = split(script);
    let mut found = [Item::Op(OP_PUSHBYTES_0); N];
    for slot in &mut found {
        *slot = items.next()?;
    }
    items.next().is_none().then_some(found)
}

/// The item at `index`, if it is data.
pub(super) fn data_at(script: &[u8], index: usize) -> Option<&[u8]> {
    split(script).nth(index)?.data()
}
