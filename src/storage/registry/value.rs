//! One cell of a row, in a form that both engines store alike.

use serde::{Deserialize, Serialize};

/// Undo data holds these, so the order of the variants is part of the storage format.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Value {
    Null,
    Int(i64),
    Text(String),
    Blob(Vec<u8>),
}

impl Value {
    /// Roughly the memory that the value holds.
    pub fn size_bytes(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Text(text) => text.len(),
                Self::Blob(bytes) => bytes.len(),
                Self::Null | Self::Int(_) => 0,
            }
    }
}

/// A row's values, in the order of its table's columns.
pub type Row = Vec<Value>;

/// A Rust type that a column can hold.
pub trait Cell: Sized {
    fn into_value(self) -> Value;
    /// `None` if the value is of another type or out of range.
    fn from_value(value: Value) -> Option<Self>;
}

macro_rules! integer_cells {
    ($($integer:ty),*) => {$(
        impl Cell for $integer {
            /// SQLite's integers are signed, so larger ones saturate, on both engines.
            fn into_value(self) -> Value {
                Value::Int(i128::from(self).try_into().unwrap_or(i64::MAX))
            }

            fn from_value(value: Value) -> Option<Self> {
                match value {
                    Value::Int(number) => i128::from(number).try_into().ok(),
                    _ => None,
                }
            }
        }
    )*};
}

integer_cells!(u8, i8, u32, i32, u64, i64);

impl Cell for bool {
    fn into_value(self) -> Value {
        Value::Int(self.into())
    }

    fn from_value(value: Value) -> Option<Self> {
        i64::from_value(value).map(|number| number != 0)
    }
}

impl Cell for String {
    fn into_value(self) -> Value {
        Value::Text(self)
    }

    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl Cell for Vec<u8> {
    fn into_value(self) -> Value {
        Value::Blob(self)
    }

    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Blob(bytes) => Some(bytes),
            _ => None,
        }
    }
}

impl<T: Cell> Cell for Option<T> {
    fn into_value(self) -> Value {
        self.map_or(Value::Null, T::into_value)
    }

    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Null => Some(None),
            value => T::from_value(value).map(Some),
        }
    }
}
