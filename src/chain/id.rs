//! Names of chains and blocks.

use std::fmt;
use std::str::FromStr;

use bitcoin::BlockHash;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE", try_from = "String")]
pub enum Coin {
    Btc,
    Ltc,
    Doge,
}

impl Coin {
    pub const ALL: [Self; 3] = [Self::Btc, Self::Ltc, Self::Doge];

    pub fn tick(self) -> &'static str {
        match self {
            Self::Btc => "BTC",
            Self::Ltc => "LTC",
            Self::Doge => "DOGE",
        }
    }

    /// The name that the sync protocol uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Btc => "bitcoin",
            Self::Ltc => "litecoin",
            Self::Doge => "dogecoin",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", try_from = "String")]
pub enum Network {
    Mainnet,
    Testnet,
    Regtest,
}

impl Network {
    pub const ALL: [Self; 3] = [Self::Mainnet, Self::Testnet, Self::Regtest];

    pub fn name(self) -> &'static str {
        match self {
            Self::Mainnet => "mainnet",
            Self::Testnet => "testnet",
            Self::Regtest => "regtest",
        }
    }
}

/// One network of one coin, written `LTC/regtest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChainId {
    pub coin: Coin,
    pub network: Network,
}

impl ChainId {
    pub const fn new(coin: Coin, network: Network) -> Self {
        Self { coin, network }
    }
}

/// A coin block, by height and hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockRef {
    pub height: u64,
    pub hash: BlockHash,
}

impl BlockRef {
    /// Whether this block, which builds on `parent`, may come after a store's `tip`. A store's
    /// first block may be any.
    pub fn follows(self, parent: BlockHash, tip: Option<Self>) -> bool {
        tip.is_none_or(|tip| tip.height + 1 == self.height && tip.hash == parent)
    }
}

impl FromStr for Coin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|coin| text.eq_ignore_ascii_case(coin.tick()))
            .ok_or_else(|| format!("unknown coin {text:?}, expected BTC, LTC or DOGE"))
    }
}

impl FromStr for Network {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|network| text.eq_ignore_ascii_case(network.name()))
            .ok_or_else(|| {
                format!("unknown network {text:?}, expected mainnet, testnet or regtest")
            })
    }
}

impl FromStr for ChainId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (coin, network) = text
            .split_once('/')
            .ok_or_else(|| format!("{text:?} is not COIN/NETWORK, such as LTC/regtest"))?;
        Ok(Self::new(coin.parse()?, network.parse()?))
    }
}

impl TryFrom<String> for Coin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl TryFrom<String> for Network {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Coin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.tick())
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for ChainId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.coin, self.network)
    }
}
