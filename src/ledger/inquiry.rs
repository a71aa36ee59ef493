//! One block's questions to the hub.

use foldhash::HashMap;

use super::hub::{Anchor, Answer, Due, Feed, HubData, HubUnavailable, OraclePrice, Price};
use super::hub::{Question, Window};
use super::verdict::{Check, Refusal};

pub struct Inquiry<'a> {
    hub: &'a mut dyn HubData,
    answers: HashMap<Question, Answer>,
    /// The rules stop on it as on any doubt, and this tells the caller that it may pass.
    pub failure: Option<HubUnavailable>,
}

impl<'a> Inquiry<'a> {
    pub fn new(hub: &'a mut dyn HubData) -> Self {
        Self {
            hub,
            answers: HashMap::default(),
            failure: None,
        }
    }

    pub fn due(&mut self, height: u64, time: u64) -> Check<Due> {
        match self.ask(&Question::Due { height, time })? {
            Answer::Due(due) => Ok(due),
            _ => Err(mismatch()),
        }
    }

    pub fn prices(&mut self, question: Question) -> Check<&[Price]> {
        match self.recall(question)? {
            Answer::Prices(prices) => Ok(prices),
            _ => Err(mismatch()),
        }
    }

    pub fn oracle_prices(&mut self, feed: Feed, window: Window) -> Check<&[OraclePrice]> {
        match self.recall(Question::OraclePrices { feed, window })? {
            Answer::OraclePrices(prices) => Ok(prices),
            _ => Err(mismatch()),
        }
    }

    pub fn is_mined(&mut self, anchor: &Anchor) -> Check<bool> {
        match self.recall(Question::IsMined(anchor.clone()))? {
            Answer::IsMined(is_mined) => Ok(*is_mined),
            _ => Err(mismatch()),
        }
    }

    fn recall(&mut self, question: Question) -> Check<&Answer> {
        if !self.answers.contains_key(&question) {
            let answer = self.ask(&question)?;
            self.answers.insert(question.clone(), answer);
        }
        Ok(&self.answers[&question])
    }

    fn ask(&mut self, question: &Question) -> Check<Answer> {
        self.hub.ask(question).map_err(|failure| {
            Refusal::Undecidable(self.failure.get_or_insert(failure).to_string())
        })
    }
}

fn mismatch() -> Refusal {
    Refusal::Undecidable("the hub's data gave the answer to another question".into())
}
