//! An ascending set of row ids that can be read at any position.

use roaring::RoaringBitmap;

/// Below this a bitmap's containers would take more room than the ids.
const MANY: usize = 4_096;

pub enum Rows {
    Few(Vec<u32>),
    Many(Box<RoaringBitmap>),
}

impl Rows {
    pub const NONE: Self = Self::Few(Vec::new());

    pub fn len(&self) -> usize {
        match self {
            Self::Few(ids) => ids.len(),
            Self::Many(ids) => ids.len() as usize,
        }
    }

    pub fn at(&self, position: usize) -> u64 {
        match self {
            Self::Few(ids) => ids[position].into(),
            Self::Many(ids) => ids.select(position as u32).unwrap_or(0).into(),
        }
    }

    pub fn count_below(&self, bound: u64) -> usize {
        match (self, u32::try_from(bound)) {
            (_, Err(_)) => self.len(),
            (Self::Few(ids), Ok(bound)) => ids.partition_point(|id| *id < bound),
            (Self::Many(ids), Ok(bound)) => ids.range_cardinality(..bound) as usize,
        }
    }

    pub fn insert(&mut self, id: u32) {
        match self {
            Self::Many(ids) => drop(ids.insert(id)),
            Self::Few(ids) if ids.len() >= MANY => {
                *self = Self::Many(Box::new(ids.iter().copied().chain([id]).collect()));
            }
            Self::Few(ids) => {
                let found = match ids.last() {
                    Some(last) if *last >= id => ids.binary_search(&id),
                    _ => Err(ids.len()),
                };
                if ids.len() == ids.capacity() {
                    // Doubling would leave a third of the index's memory empty.
                    ids.reserve_exact(2 + ids.len() / 4);
                }
                found.unwrap_or_else(|at| {
                    ids.insert(at, id);
                    at
                });
            }
        }
    }

    pub fn remove_above(&mut self, last: u32) {
        match self {
            Self::Few(ids) => while ids.pop_if(|id| *id > last).is_some() {},
            Self::Many(ids) => drop(ids.remove_range(last.saturating_add(1)..)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_acts_as_a_sorted_set_in_both_forms() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut rows, mut model) = (Rows::NONE, BTreeSet::new());
        for round in 1..=12 {
            for id in (0..1_000).map(|_| random.u32(..round * 30_000)) {
                rows.insert(id);
                model.insert(id);
            }
            let last = round * 29_000;
            rows.remove_above(last);
            model.retain(|id| *id <= last);
            assert_eq!(rows.len(), model.len());
            for (position, id) in model.iter().map(|id| u64::from(*id)).enumerate() {
                assert_eq!(rows.at(position), id);
                let counts = [id, id + 1].map(|bound| rows.count_below(bound));
                assert_eq!(counts, [position, position + 1]);
            }
        }
        assert!(matches!(rows, Rows::Many(_)));
    }
}
