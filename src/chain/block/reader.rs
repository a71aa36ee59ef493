//! A cursor over bytes that may be malformed.

use super::Malformed;

#[derive(Clone, Copy, Debug)]
pub(super) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn rest(self) -> &'a [u8] {
        self.0
    }

    /// What has been read since `earlier`, a copy of this reader.
    pub fn since(self, earlier: Self) -> &'a [u8] {
        &earlier.0[..earlier.0.len() - self.0.len()]
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..length).ok_or(Malformed::Truncated)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (array, rest) = self.0.split_first_chunk().ok_or(Malformed::Truncated)?;
        self.0 = rest;
        Ok(*array)
    }

    pub fn byte(&mut self) -> Result<u8, Malformed> {
        self.array().map(u8::from_le_bytes)
    }

    /// A compact-size count of items of at least `item_bytes` each. It is refused unless that many
    /// can follow, so it is safe to allocate for.
    pub fn count(&mut self, item_bytes: usize) -> Result<usize, Malformed> {
        let count: u64 = match self.byte()? {
            0xfd => u16::from_le_bytes(self.array()?).into(),
            0xfe => u32::from_le_bytes(self.array()?).into(),
            0xff => u64::from_le_bytes(self.array()?),
            small => small.into(),
        };
        usize::try_from(count)
            .ok()
            .filter(|count| count.saturating_mul(item_bytes) <= self.0.len())
            .ok_or(Malformed::Truncated)
    }

    /// Bytes that are preceded by their length.
    pub fn sized(&mut self) -> Result<&'a [u8], Malformed> {
        let length = self.count(1)?;
        self.take(length)
    }

    /// Passes over a counted list, and returns its length.
    pub fn skip_list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Malformed>,
    ) -> Result<usize, Malformed> {
        let count = self.count(1)?;
        for _ in 0..count {
            item(self)?;
        }
        Ok(count)
    }

    /// The items of a counted list that `skip_list` has accepted.
    pub fn list<T>(
        mut self,
        item: impl Fn(&mut Self) -> Result<T, Malformed>,
    ) -> impl Iterator<Item = T> {
        (0..self.count(1).unwrap_or(0)).map_while(move |_| item(&mut self).ok())
    }
}
