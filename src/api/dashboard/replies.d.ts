// The replies that the page reads, as far as it reads them.

export interface Named { chain: string; network: string }

export interface Status {
  version: string;
  engine: string;
  data_dir: string;
  ready: boolean;
  time: number;
  uptime_seconds: number;
  trees: Tree[];
  chains: Chain[];
}

export interface Tree extends Named { ready: boolean; reason: string | null; actors: Actor[] }

export interface Actor extends Named {
  actor: string;
  state: "starting" | "running" | "waiting" | "halted" | "restarting";
  reason: string | null;
  restarts: number;
  height: number | null;
  last_error: string | null;
  last_error_at: number | null;
}

export interface Chain extends Named {
  ready: boolean;
  reason: string | null;
  height: number | null;
  ledger_height: number | null;
  first_block: number;
  target_height: number | null;
  lag_blocks: number | null;
  actions: number | null;
  mempool_transactions: number | null;
  reorgs: number;
  recent_reorgs: { time: number; first_block: number; depth: number }[];
  coin_node: { blocks: number; headers: number; tip_age_seconds: number } | null;
  peers: { kind: string; name: string; height: number | null; fault: string | null }[];
}

export interface Bar { blocks: number; actions: number }
export interface Throughput { bars: number; seconds_per_bar: number[]; chains: (Named & { ranges: Bar[][] })[] }

export interface Price { pair: string; price: string; round: number; time: number }

export interface Transfer {
  id: string;
  protocol: string;
  status: string;
  detected_at: number;
  usd_value: string | null;
  source_chain: string | null;
  source_symbol: string | null;
  source_scaled: string | null;
  source_tx: string | null;
  destination_chain: string | null;
  destination_symbol: string | null;
  destination_scaled: string | null;
  destination_tx: string | null;
}

export interface List<T> { data: T[]; total: number | string }
export interface BlockRow { block_index: string; timestamp: string; actions: Record<string, string> }
export interface Block { block_index: string; timestamp: string; ledger_hash: string | null; actions_hash: string | null; state_hash: string | null }

export interface Action {
  action: string;
  action_index: string;
  block_index?: string;
  tx_hash?: string | null;
  status: string | null;
  details: Record<string, unknown> | null;
}

export interface Transaction { tx_hash: string; block_index: string; timestamp: string; source: string | null; tx_data: string | null; actions: Action[] }
export interface Token { info: { tick: string; description: string | null; owner: string | null; decimals: number }; supply: { current: string; max: string } }
export interface Holding { tick: string; address: string; amount: string; supply: string }
