//! What `xchaind dev` tells once it runs.

use serde_json::json;

use super::network::BLOCK_SECONDS;
use crate::api::Servers;
use crate::chain::dev::DevChain;
use crate::cli::output::Output;
use crate::storage::Store;

pub fn greet(output: &Output, ledger: &Store, servers: &Servers) -> anyhow::Result<()> {
    let Servers { api, admin, .. } = servers;
    let (token, utxo, account) = (
        servers.token_file.display(),
        servers.utxo[0],
        DevChain::address(1),
    );
    let text = format!(
        "
xchaind is running built-in BTC, LTC and DOGE regtest chains: a block on each every {BLOCK_SECONDS} s,
with signed prices, cross-chain trades, bridges to two EVM chains, and a reorg now and then.

  Dashboard      http://{admin}/
  Balances       http://{api}/RLTC/api/balances/{account}
  Transfers      http://{api}/bridges/transfers
  Every route    http://{api}/openapi.json
  Live blocks    ws://{api}/subscribe/indexer/bitcoin/regtest
  Unspent coins  http://{utxo}/info/{account}
  Actors         http://{admin}/admin/actors
  Readiness      http://{admin}/readyz
  Metrics        http://{admin}/metrics
  BTC's ledger   {ledger}
  Admin token    {token}

Kill an actor and watch it come back:

  curl -X POST -H \"Authorization: Bearer $(cat {token})\" \\
    http://{admin}/admin/actors/BTC/regtest/ledger-writer/restart

Ctrl-C stops the node and deletes its data.
"
    );
    let addresses =
        json!({ "api": api, "admin": admin, "utxo": utxo, "token_file": token.to_string() });
    output.lines([text], &addresses)
}
