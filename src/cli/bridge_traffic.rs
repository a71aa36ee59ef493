//! Bridge traffic on built-in chains, with the real contracts' addresses and events.

use std::sync::LazyLock;
use std::time::Duration;

use alloy_primitives::{Address, B256, I256, U256, address};
use alloy_sol_types::SolEvent;

use crate::actors::{BridgePlan, EvmPlan};
use crate::bridge::Catalog;
use crate::bridge::catalog::{Deployment, Numbering};
use crate::bridge::engines::across::{Execution, FilledRelay, FundsDeposited};
use crate::bridge::engines::thorchain::{THORCHAIN, TransferOut};
use crate::bridge::prices::AnswerUpdated;
use crate::bridge::transaction::{Call, Evm, Log, hex};
use crate::bridge::vaults::Vault;
use crate::chain::dev::{Carrier, DevChain, DevTransaction};
use crate::chain::evm::EvmNode;
use crate::chain::evm::dev::DevEvm;

const CHAINS: [&str; 2] = ["ethereum", "base"];
const BLOCK_INTERVAL: Duration = Duration::from_secs(2);
const BLOCKS_PER_REORG: u64 = 23;
const MILLIETHER: u64 = 1_000_000_000_000_000;

/// The dev chain's account that is THORChain's vault, and its vault on Ethereum.
pub const VAULT_ACCOUNT: u32 = 1_000;
pub const EVM_VAULT: Address = address!("00000000000000000000000000000000000a5ba7");

/// # Panics
///
/// If the chain is not among the shipped ones.
pub fn shipped(chain: &str) -> &'static Deployment {
    static SHIPPED: LazyLock<Catalog> = LazyLock::new(|| Catalog::shipped("mainnet"));
    &SHIPPED.chains[chain]
}

pub fn log(address: Address, event: &impl SolEvent) -> Log {
    let (topics, data) = event.encode_log_data().split();
    Log {
        address,
        topics,
        data,
        index: 0,
    }
}

/// A call of the contract that emits the event.
pub fn emitting(from: Address, contract: Address, event: &impl SolEvent) -> Evm {
    Evm {
        logs: vec![log(contract, event)],
        ..paying(from, contract, 0, [])
    }
}

pub fn paying(from: Address, to: Address, wei: u64, input: impl Into<Vec<u8>>) -> Evm {
    let (value, input) = (U256::from(wei), input.into().into());
    Evm {
        call: Call {
            from,
            to: Some(to),
            value,
            input,
        },
        ..Evm::default()
    }
}

/// WETH over Across.
#[derive(Clone, Copy)]
pub struct Relay {
    pub route: [&'static str; 2],
    pub id: u64,
    pub user: Address,
    pub amounts: [u64; 2],
    pub deadline: u64,
}

impl Relay {
    pub fn deposit(&self) -> Evm {
        let ([input, output], user) = (self.route.map(weth), self.user.into_word());
        let event = FundsDeposited {
            inputToken: input,
            outputToken: output,
            inputAmount: U256::from(self.amounts[0]),
            outputAmount: U256::from(self.amounts[1]),
            destinationChainId: chain_id(self.route[1]),
            depositId: U256::from(self.id),
            quoteTimestamp: 0,
            fillDeadline: self.deadline as u32,
            exclusivityDeadline: 0,
            depositor: user,
            recipient: user,
            exclusiveRelayer: B256::ZERO,
            message: Default::default(),
        };
        emitting(self.user, spoke_pool(self.route[0]), &event)
    }

    pub fn fill(&self) -> Evm {
        let ([input, output], user) = (self.route.map(weth), self.user.into_word());
        let (relayer, paid) = (Address::repeat_byte(0xee), U256::from(self.amounts[1]));
        let event = FilledRelay {
            inputToken: input,
            outputToken: output,
            inputAmount: U256::from(self.amounts[0]),
            outputAmount: paid,
            repaymentChainId: chain_id(self.route[0]),
            originChainId: chain_id(self.route[0]),
            depositId: U256::from(self.id),
            fillDeadline: self.deadline as u32,
            exclusivityDeadline: 0,
            exclusiveRelayer: B256::ZERO,
            relayer: relayer.into_word(),
            depositor: user,
            recipient: user,
            messageHash: B256::ZERO,
            paid: Execution {
                recipient: user,
                outputAmount: paid,
                ..Execution::default()
            },
        };
        emitting(relayer, spoke_pool(self.route[1]), &event)
    }
}

fn chain_id(chain: &str) -> U256 {
    U256::from(shipped(chain).ids[&Numbering::Evm])
}

fn spoke_pool(chain: &str) -> Address {
    shipped(chain)
        .across
        .as_ref()
        .expect("Across is there")
        .spoke_pool
}

fn weth(chain: &str) -> B256 {
    let token = shipped(chain)
        .tokens
        .iter()
        .find(|(_, it)| it.symbol == "WETH");
    let address = token.and_then(|(address, _)| address.parse::<Address>().ok());
    address.expect("WETH is there").into_word()
}

/// Chainlink's ETH/USD on Ethereum.
pub fn ether_price(cents: i64, time: u64) -> Evm {
    let answer = I256::unchecked_from(cents * 1_000_000);
    let event = AnswerUpdated {
        answer,
        round: U256::from(time),
        updatedAt: U256::from(time),
    };
    emitting(
        Address::ZERO,
        shipped("ethereum").chainlink["ETH"].aggregators[0],
        &event,
    )
}

pub fn vault_payout(vault: Address, to: Address, wei: u64, memo: String) -> Evm {
    let event = TransferOut {
        vault,
        to,
        asset: Address::ZERO,
        amount: U256::from(wei),
        memo,
    };
    emitting(vault, shipped("ethereum").thorchain.routers[0], &event)
}

pub fn coin_payment(account: u32, to: String, satoshis: u64, memo: String) -> DevTransaction {
    let payment = DevTransaction::action(account, memo).paying(to, satoshis);
    DevTransaction {
        carrier: Carrier::Plain,
        ..payment
    }
}

/// Two EVM chains beside a Bitcoin one, and transfers among them.
pub struct BridgeTraffic {
    bitcoin: DevChain,
    evm: [DevEvm; 2],
    /// What each EVM chain's next block holds.
    queued: [Vec<Evm>; 2],
    round: u64,
}

impl BridgeTraffic {
    /// Gives the plan of a node that follows it, and the work that keeps it going.
    pub async fn start(
        bitcoin: &DevChain,
    ) -> std::io::Result<(BridgePlan, impl Future<Output = ()> + use<>)> {
        let id = |chain| chain_id(chain).to();
        let evm = [
            DevEvm::start(id(CHAINS[0])).await?,
            DevEvm::start(id(CHAINS[1])).await?,
        ];
        let mut plan = BridgePlan::new("regtest");
        plan.start_heights.insert("bitcoin".into(), 0);
        plan.evm
            .extend(CHAINS.iter().zip(&evm).map(|(name, chain)| EvmPlan {
                start_height: Some(0),
                poll_interval: BLOCK_INTERVAL / 4,
                ..EvmPlan::new(name, EvmNode::new(chain.url()))
            }));
        let vaults = [
            ("bitcoin", DevChain::address(VAULT_ACCOUNT)),
            ("ethereum", hex(EVM_VAULT)),
        ];
        plan.catalog
            .vaults
            .extend(vaults.map(|(chain, address)| Vault {
                protocol: THORCHAIN.into(),
                chain: chain.into(),
                address,
                height: 0,
            }));
        let mut traffic = Self {
            bitcoin: bitcoin.clone(),
            evm,
            queued: Default::default(),
            round: 0,
        };
        (0..4).for_each(|_| traffic.mine());
        Ok((plan, async move {
            loop {
                tokio::time::sleep(BLOCK_INTERVAL).await;
                traffic.mine();
            }
        }))
    }

    /// Each round starts transfers whose other legs come in the next.
    fn mine(&mut self) {
        let (now, round) = (DevChain::now(), self.round);
        self.round += 1;
        let mut blocks = std::mem::take(&mut self.queued);
        let user = Address::repeat_byte(fastrand::u8(1..=12));
        let wei = fastrand::u64(10..3_000) * MILLIETHER;
        let (from, to) = if fastrand::bool() { (0, 1) } else { (1, 0) };
        let relay = Relay {
            route: [CHAINS[from], CHAINS[to]],
            id: round,
            user,
            amounts: [wei, wei - wei / 1_000],
            deadline: now + 30,
        };
        blocks[0].push(ether_price(fastrand::i64(295_000..305_000), now));
        blocks[from].push(relay.deposit());
        // Now and then no relayer fills, and the deposit expires.
        self.queued[to].extend((round % 9 != 8).then(|| relay.fill()));
        match round % 4 {
            0 => self.gas(&mut blocks[0], user, wei / 100),
            1 => self.swap_for_ether(user, wei),
            _ => {}
        }
        if round % BLOCKS_PER_REORG == BLOCKS_PER_REORG - 1 {
            self.evm[1].invalidate(1);
            self.evm[1].mine(now, Vec::new());
        }
        for (chain, block) in self.evm.iter().zip(blocks) {
            chain.mine(now, block);
        }
    }

    fn gas(&mut self, block: &mut Vec<Evm>, user: Address, wei: u64) {
        let [here, there] = CHAINS.map(|it| shipped(it).gaszip.expect("Gas.zip is there"));
        let destination = shipped(CHAINS[1]).ids[&Numbering::Gaszip] as u8;
        block.push(paying(user, here.account, wei, [1, 0, destination]));
        self.queued[1].push(paying(there.payer, user, wei - wei / 50, []));
    }

    fn swap_for_ether(&mut self, user: Address, wei: u64) {
        let (vault, memo) = (DevChain::address(VAULT_ACCOUNT), format!("=:e:{user}"));
        let txid = (self.bitcoin).submit(&coin_payment(0, vault, wei / MILLIETHER * 3_100, memo));
        let memo = format!("OUT:{txid}").to_uppercase();
        self.queued[0].push(vault_payout(EVM_VAULT, user, wei, memo));
    }
}
