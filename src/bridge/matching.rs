//! Which legs belong together. The answer depends on the set of legs alone.

use alloy_primitives::{B128, U256};
use foldhash::{HashMap, HashSet};

use super::leg::{Group, Leg, Pairing, Side, Window};
use crate::limits::bridge::CLOCK_DRIFT_SECONDS;

/// At least one side is there.
#[derive(Clone, Debug, Default)]
pub struct Pair<'a> {
    pub id: B128,
    pub group: Group,
    pub source: Option<&'a Leg>,
    pub destination: Option<&'a Leg>,
    /// What joins the two legs' groups, if they are not one.
    pub links: Vec<&'a Leg>,
    /// Another leg had the same key, and the oldest were taken together.
    pub is_tied: bool,
    /// Which of a source's payouts this is, from 1, and how many there are.
    pub part: Option<[usize; 2]>,
    /// An earlier payout of the same source is no refund either.
    pub is_repeat: bool,
}

/// Legs by group. A group that was looked for is there, be it empty.
#[derive(Default)]
pub struct Groups(HashMap<Group, Vec<Leg>>);

impl Groups {
    pub fn add(&mut self, looked_for: &[Group], legs: Vec<Leg>) {
        for group in looked_for {
            self.0.entry(*group).or_default();
        }
        for leg in legs {
            self.0.entry(leg.group).or_default().push(leg);
        }
    }

    /// The groups whose transfers may change with the legs of those `touched`, as far as is known.
    pub fn affected(&self, touched: &[Group]) -> Vec<Group> {
        let mut open = Vec::from_iter(touched.iter().flat_map(|group| group.vicinity()));
        let mut affected = HashSet::default();
        while let Some(group) = open.pop() {
            if affected.insert(group) {
                open.extend(self.legs(group).iter().filter_map(|leg| match leg.pairing {
                    Pairing::Joins(other) | Pairing::JoinedBy(other) => Some(other),
                    _ => None,
                }));
            }
        }
        sorted(affected)
    }

    /// What must still be looked for before `groups` can be paired.
    pub fn missing(&self, groups: &[Group]) -> Vec<Group> {
        let needed = groups.iter().flat_map(|group| group.vicinity());
        sorted(needed.filter(|it| !self.0.contains_key(it)).collect())
    }

    /// The transfers of a group: those whose source is in it, and its destinations that have none.
    pub fn pairs(&self, group: Group) -> Vec<Pair<'_>> {
        if self.legs(group).is_empty() || self.parent(group).is_some() {
            return Vec::new();
        }
        let legs = match group.is_sliced() {
            true => group.vicinity().flat_map(|it| self.legs(it)).collect(),
            false => self.with_joined(group),
        };
        let [sources, destinations, links] =
            [Side::Source, Side::Destination, Side::Link].map(|side| {
                let mut found = Vec::from_iter(legs.iter().copied().filter(|leg| leg.side == side));
                found.sort_by_key(|leg| leg.order());
                found
            });
        let mut pairs = match sources
            .iter()
            .chain(&destinations)
            .next()
            .map(|it| it.pairing)
        {
            Some(Pairing::Heuristic(_)) => sole_candidates(group, &sources, &destinations),
            Some(Pairing::Split) => split(group, sources, &destinations),
            Some(Pairing::Replaced) => {
                oldest_first(group, &sources[..sources.len().min(1)], &destinations)
            }
            _ => oldest_first(group, &sources, &destinations),
        };
        let links = links
            .into_iter()
            .filter(|it| matches!(it.pairing, Pairing::Joins(_)));
        for pair in &mut pairs {
            (pair.group, pair.links) = (group, links.clone().collect());
        }
        pairs
    }

    fn legs(&self, group: Group) -> &[Leg] {
        self.0.get(&group).map_or(&[], Vec::as_slice)
    }

    fn parent(&self, group: Group) -> Option<Group> {
        let joined = |leg: &Leg| match leg.pairing {
            Pairing::Joins(parent) => Some(parent),
            _ => None,
        };
        self.legs(group).iter().filter_map(joined).min()
    }

    /// Engines link groups of different kinds in one direction only, so this ends.
    fn with_joined(&self, group: Group) -> Vec<&Leg> {
        let children = self.legs(group).iter().filter_map(|leg| match leg.pairing {
            Pairing::JoinedBy(child) if self.parent(child) == Some(group) => Some(child),
            _ => None,
        });
        let joined = sorted(children.collect()).into_iter();
        let joined = joined.flat_map(|child| self.with_joined(child));
        self.legs(group).iter().chain(joined).collect()
    }
}

fn sorted(groups: HashSet<Group>) -> Vec<Group> {
    let mut groups = Vec::from_iter(groups);
    groups.sort_unstable();
    groups
}

impl<'a> Pair<'a> {
    fn new(id: B128, source: Option<&'a Leg>, destination: Option<&'a Leg>) -> Self {
        Self {
            id,
            source,
            destination,
            ..Self::default()
        }
    }

    /// The source, or else the destination.
    pub fn first(&self) -> &'a Leg {
        (self.source.or(self.destination)).expect("a pair has a leg")
    }
}

fn oldest_first<'a>(group: Group, sources: &[&'a Leg], destinations: &[&'a Leg]) -> Vec<Pair<'a>> {
    let is_tied = sources.len().max(destinations.len()) > 1;
    let (mut pairs, mut strays) = (Vec::new(), Vec::new());
    let mut sources = sources.iter().copied().peekable();
    for destination in destinations.iter().copied() {
        // Its own source is from before our start. Taking the next would shift every later pair.
        let is_later = |source: &&Leg| source.time > destination.time + CLOCK_DRIFT_SECONDS;
        if is_tied && sources.peek().is_some_and(is_later) {
            strays.push(Pair::new(destination.id(), None, Some(destination)));
            continue;
        }
        let source = sources.next();
        pairs.push(Pair {
            is_tied: is_tied && source.is_some(),
            ..Pair::new(group.transfer_id(pairs.len()), source, Some(destination))
        });
    }
    for source in sources {
        pairs.push(Pair::new(
            group.transfer_id(pairs.len()),
            Some(source),
            None,
        ));
    }
    pairs.extend(strays);
    pairs
}

/// The key names a transaction. Of several deposits in it, the first to a known vault is paid.
fn split<'a>(group: Group, mut sources: Vec<&'a Leg>, payouts: &[&'a Leg]) -> Vec<Pair<'a>> {
    sources.sort_by_key(|source| source.details.contains_key("unknown_vault"));
    let (source, mut pairs, mut is_paid) = (sources.first().copied(), Vec::new(), false);
    for (nth, payout) in payouts.iter().enumerate() {
        pairs.push(Pair {
            part: (payouts.len() > 1).then_some([nth + 1, payouts.len()]),
            is_repeat: is_paid,
            ..Pair::new(group.transfer_id(nth), source, Some(payout))
        });
        is_paid |= payout.kind.as_deref() != Some("refund");
    }
    if pairs.is_empty() {
        pairs.push(Pair::new(group.transfer_id(0), source, None));
    }
    let others = sources.iter().skip(1);
    pairs.extend(others.map(|other| Pair::new(other.id(), Some(other), None)));
    pairs
}

/// Two legs are paired only if each is the other's sole candidate.
fn sole_candidates<'a>(group: Group, sources: &[&'a Leg], payouts: &[&'a Leg]) -> Vec<Pair<'a>> {
    let amount = |leg: &&Leg| leg.amount.as_ref().and_then(|it| it.parse::<U256>().ok());
    let amounts = Vec::from_iter(payouts.iter().map(amount));
    let mut rivals = vec![0_usize; payouts.len()];
    let sole_candidate = |source: &&Leg| {
        let Pairing::Heuristic(Some(Window {
            times,
            amounts: [least, most],
        })) = source.pairing
        else {
            return None;
        };
        let first = payouts.partition_point(|payout| payout.time < times[0]);
        let end = payouts.partition_point(|payout| payout.time <= times[1]);
        let fits = |at: &usize| amounts[*at].is_some_and(|it| least <= it && it <= most);
        let (mut count, mut last) = (0, 0);
        for at in (first..end).filter(fits) {
            (count, last) = (count + 1, at);
            rivals[at] += 1;
        }
        (count == 1).then_some(last)
    };
    let candidates = Vec::from_iter(sources.iter().map(sole_candidate));
    let (mut pairs, mut unpaired) = (
        Vec::new(),
        Vec::from_iter(payouts.iter().map(|it| Some(*it))),
    );
    for (source, candidate) in sources.iter().zip(candidates) {
        let payout = candidate.filter(|at| rivals[*at] == 1);
        let payout = payout.and_then(|at| unpaired[at].take());
        if source.group == group {
            pairs.push(Pair::new(source.id(), Some(source), payout));
        }
    }
    let unpaired = unpaired
        .into_iter()
        .flatten()
        .filter(|it| it.group == group);
    pairs.extend(unpaired.map(|payout| Pair::new(payout.id(), None, Some(payout))));
    pairs
}
