//! One file per action, each a list of checks and then its effects.

mod address;
mod airdrop;
mod batch;
mod broadcast;
mod callback;
mod coinpay;
pub mod coinpay_expire;
mod collect;
pub mod cross_settle;
mod delegate;
mod destroy;
pub mod dispense;
mod dispenser;
pub mod dispenser_close;
mod dividend;
mod file;
mod issue;
mod issue_checks;
mod legs;
mod link;
mod list;
mod message;
mod mint;
mod order;
mod order_match;
mod price;
mod price_round;
mod send;
mod sleep;
mod stake;
mod swap;
mod swap_match;
mod sweep;
pub mod unstake;

use super::context::Context;
use super::verdict::{Check, Halt, require};
use super::wire::{Command, Fields, Layout};
use crate::decoder::{DecodedOutput, DecodedTransaction};
use crate::protocol::names::WIRE_ACTIONS;

struct Handler {
    name: &'static str,
    /// By version.
    layouts: &'static [Layout],
    run: fn(&mut Context, &Request) -> Result<(), Halt>,
}

macro_rules! handlers {
    ($($name:literal => $module:ident,)+) => {
        const HANDLERS: &[Handler] = &[$(Handler { name: $name, layouts: $module::LAYOUTS, run: $module::run }),+];
    };
}

handlers! {
    "ADDRESS" => address,
    "AIRDROP" => airdrop,
    "BATCH" => batch,
    "BROADCAST" => broadcast,
    "CALLBACK" => callback,
    "COINPAY" => coinpay,
    "COLLECT" => collect,
    "DELEGATE" => delegate,
    "DESTROY" => destroy,
    "DISPENSE" => dispense,
    "DISPENSER" => dispenser,
    "DIVIDEND" => dividend,
    "FILE" => file,
    "ISSUE" => issue,
    "LINK" => link,
    "LIST" => list,
    "MESSAGE" => message,
    "MINT" => mint,
    "ORDER" => order,
    "PRICE" => price,
    "SEND" => send,
    "SLEEP" => sleep,
    "STAKE" => stake,
    "SWAP" => swap,
    "SWEEP" => sweep,
    "UNSTAKE" => unstake,
}

/// Contracts emit this action, but a BATCH can name it too.
const CROSS_CHAIN_CALL: &str = "XCALL";

fn handler(name: &str) -> Option<&'static Handler> {
    HANDLERS.iter().find(|handler| handler.name == name)
}

pub fn layout_of(command: &Command) -> Option<Layout> {
    handler(&command.name)?
        .layouts
        .get(usize::from(command.version()?))
        .copied()
        .filter(|layout| !matches!(layout, Layout::Gap))
}

/// How far this node implements one of the protocol's actions.
#[derive(Debug, PartialEq, Eq)]
pub struct Support {
    pub action: &'static str,
    /// Empty if the chain halts on every version.
    pub versions: Vec<u8>,
    pub halting_versions: Vec<u8>,
}

/// Every action that can be sent, by name.
pub fn support() -> Vec<Support> {
    let mut names = Vec::from_iter(
        HANDLERS
            .iter()
            .map(|handler| handler.name)
            .chain(WIRE_ACTIONS),
    );
    names.push(CROSS_CHAIN_CALL);
    names.sort_unstable();
    names.dedup();
    let support = |action| {
        let layouts = handler(action).map_or(&[][..], |handler| handler.layouts);
        let layout = |version: &u8| layouts[usize::from(*version)];
        let (halting_versions, versions) = (0..layouts.len() as u8)
            .filter(|version| !matches!(layout(version), Layout::Gap))
            .partition(|version| matches!(layout(version), Layout::Controller | Layout::Contract));
        Support {
            action,
            versions,
            halting_versions,
        }
    };
    names.into_iter().map(support).collect()
}

/// A command, with the transaction that carried it.
pub struct Request<'a> {
    command: &'a Command<'a>,
    version: Option<u8>,
    /// `None` for a version that the action does not have.
    layout: Option<Layout>,
    transaction: &'a DecodedTransaction,
    /// The output that this run of the transaction is for.
    output: Option<&'a DecodedOutput>,
}

impl<'a> Request<'a> {
    pub fn new(
        command: &'a Command<'a>,
        transaction: &'a DecodedTransaction,
        output: Option<&'a DecodedOutput>,
    ) -> Self {
        Self {
            command,
            version: command.version(),
            layout: layout_of(command),
            transaction,
            output,
        }
    }

    fn check_version(&self) -> Check {
        require(self.layout.is_some(), "VERSION (unknown)")
    }

    fn legs(&self) -> Vec<Fields<'a>> {
        self.layout
            .map(|layout| self.command.legs(layout))
            .unwrap_or_default()
    }

    /// All are empty if the version is unknown.
    fn fields(&self) -> Fields<'a> {
        match self.layout {
            Some(Layout::Fixed(_) | Layout::Untrimmed(_)) => self.legs().pop().unwrap_or_default(),
            _ => Fields::default(),
        }
    }
}

pub fn dispatch(cx: &mut Context, name: &str, request: &Request) -> Result<(), Halt> {
    cx.begin_action(name, request.version);
    match (handler(name), request.layout, request.version) {
        (Some(_), Some(Layout::Controller), Some(version)) => Err(cx.halt(format!(
            "{name} version {version} binds a controller, which this node does not implement"
        ))),
        (Some(_), Some(Layout::Contract), Some(version)) => Err(cx.halt(format!(
            "{name} version {version} is for a stake on a contract, which this node does not implement"
        ))),
        (Some(handler), ..) => (handler.run)(cx, request),
        (None, ..) if WIRE_ACTIONS.contains(&name) || name == CROSS_CHAIN_CALL => Err(cx.halt(
            format!("{name} is an action that this node does not implement"),
        )),
        (None, ..) if name == "UNKNOWN" => {
            cx.mention_source(&[]);
            cx.end_action();
            Ok(())
        }
        // The name of a rule change takes an action index and does nothing.
        (None, ..) => Ok(()),
    }
}
