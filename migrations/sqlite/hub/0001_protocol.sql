-- The tables of a hub that nodes mirror, and those of the hub role. Ids are this database's own.

CREATE TABLE `price_snapshots` (
    `id` INTEGER NOT NULL,
    `round_number` INTEGER NOT NULL,
    `coin_pair` TEXT NOT NULL,
    `price` TEXT,
    `reference_block` INTEGER NOT NULL DEFAULT 0,
    `reference_chain` TEXT NOT NULL DEFAULT 'BTC',
    `block_timestamp` INTEGER NOT NULL DEFAULT 0,
    `validator_count` INTEGER NOT NULL DEFAULT 0,
    `consensus_round` INTEGER DEFAULT 1,
    `consensus_proof` TEXT NOT NULL DEFAULT '[]',
    `status` TEXT NOT NULL DEFAULT 'finalized',
    `source_chain` TEXT NOT NULL DEFAULT 'DOGE',
    `source_action_index` INTEGER,
    `push_generation` INTEGER NOT NULL DEFAULT 0,
    `created_at` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`round_number`, `coin_pair`)
);
CREATE INDEX `price_snapshots_coin_pair_block_timestamp` ON `price_snapshots` (`coin_pair`, `block_timestamp`);
CREATE INDEX `price_snapshots_source_action_index` ON `price_snapshots` (`source_action_index`);

CREATE TABLE `oracle_prices` (
    `id` INTEGER NOT NULL,
    `source_address` TEXT COLLATE NOCASE NOT NULL,
    `source_chain` TEXT NOT NULL,
    `coin` TEXT NOT NULL,
    `tick` TEXT COLLATE NOCASE NOT NULL,
    `fiat` TEXT NOT NULL,
    `value` TEXT NOT NULL,
    `fee` TEXT,
    `memo` TEXT,
    `block_time` INTEGER NOT NULL,
    `effective_at` INTEGER NOT NULL,
    `action_index` INTEGER NOT NULL,
    `push_generation` INTEGER NOT NULL DEFAULT 0,
    `created_at` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`action_index`, `source_chain`)
);
CREATE INDEX `oracle_prices_source_address_tick` ON `oracle_prices` (`source_address`, `tick`, `coin`, `fiat`, `effective_at`);
-- NOCASE folds less than the protocol's collation, so lookups also try each of these ticks.
CREATE INDEX `oracle_prices_odd_ticks` ON `oracle_prices` (`source_address`, `effective_at`) WHERE `tick` GLOB '*[^!-~]*';

CREATE TABLE `cross_chain_matches` (
    `id` INTEGER NOT NULL,
    `match_id` TEXT NOT NULL,
    `snapshot_block` INTEGER NOT NULL,
    `network` TEXT NOT NULL,
    `a_chain` TEXT NOT NULL,
    `a_action_index` INTEGER NOT NULL,
    `a_kind` TEXT NOT NULL DEFAULT 'swap',
    `a_tick` TEXT,
    `a_amount` TEXT NOT NULL,
    `a_filled_before` TEXT NOT NULL DEFAULT '0',
    `a_ownership` INTEGER NOT NULL DEFAULT 0,
    `a_payout_addr` TEXT NOT NULL,
    `a_payout_legs` TEXT,
    `b_chain` TEXT NOT NULL,
    `b_action_index` INTEGER NOT NULL,
    `b_kind` TEXT NOT NULL DEFAULT 'swap',
    `b_tick` TEXT,
    `b_amount` TEXT NOT NULL,
    `b_filled_before` TEXT NOT NULL DEFAULT '0',
    `b_ownership` INTEGER NOT NULL DEFAULT 0,
    `b_payout_addr` TEXT NOT NULL,
    `b_payout_legs` TEXT,
    `effective_time` INTEGER NOT NULL,
    `finalizing_view` INTEGER NOT NULL DEFAULT 0,
    `validator_signatures` TEXT NOT NULL,
    `status` TEXT NOT NULL DEFAULT 'finalized',
    `batch_root` TEXT,
    `anchor_txid` TEXT,
    `batch_seq` INTEGER,
    `archived_status` TEXT,
    `a_push_generation` INTEGER NOT NULL DEFAULT 0,
    `b_push_generation` INTEGER NOT NULL DEFAULT 0,
    `created_at` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`match_id`)
);
CREATE INDEX `cross_chain_matches_effective_time` ON `cross_chain_matches` (`effective_time`);
CREATE INDEX `cross_chain_matches_snapshot_block` ON `cross_chain_matches` (`snapshot_block`);
CREATE INDEX `cross_chain_matches_a_chain_a_action_index` ON `cross_chain_matches` (`a_chain`, `a_action_index`);
CREATE INDEX `cross_chain_matches_b_chain_b_action_index` ON `cross_chain_matches` (`b_chain`, `b_action_index`);

CREATE TABLE `cross_chain_calls` (
    `id` INTEGER NOT NULL,
    `call_id` TEXT NOT NULL,
    `phase` TEXT NOT NULL,
    `snapshot_block` INTEGER NOT NULL,
    `network` TEXT NOT NULL,
    `source_chain` TEXT NOT NULL,
    `source_action_index` INTEGER NOT NULL,
    `source_contract_index` INTEGER NOT NULL,
    `target_chain` TEXT NOT NULL,
    `target_contract_index` INTEGER NOT NULL,
    `method` TEXT NOT NULL,
    `params_json` TEXT NOT NULL,
    `gas_limit` INTEGER NOT NULL,
    `cross_hops` INTEGER NOT NULL DEFAULT 0,
    `effective_time` INTEGER NOT NULL,
    `status` TEXT NOT NULL DEFAULT 'finalized',
    `finalizing_view` INTEGER NOT NULL DEFAULT 0,
    `push_generation` INTEGER NOT NULL DEFAULT 0,
    `result_status` TEXT,
    `return_payload_b64` TEXT,
    `validator_signatures` TEXT NOT NULL,
    `created_at` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`call_id`, `phase`)
);
CREATE INDEX `cross_chain_calls_effective_time` ON `cross_chain_calls` (`effective_time`);
CREATE INDEX `cross_chain_calls_source_chain_source_action_index` ON `cross_chain_calls` (`source_chain`, `source_action_index`);

CREATE TABLE `capability_snapshots` (
    `id` INTEGER NOT NULL,
    `snapshot_block` INTEGER NOT NULL,
    `capability` TEXT NOT NULL,
    `signing_pubkey` TEXT NOT NULL,
    `amount` TEXT NOT NULL,
    `source` TEXT NOT NULL DEFAULT '',
    `created_at` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`snapshot_block`, `capability`, `signing_pubkey`, `source`)
);

CREATE TABLE `state_checkpoints` (
    `id` INTEGER NOT NULL,
    `chain` TEXT NOT NULL,
    `network` TEXT NOT NULL,
    `block_index` INTEGER NOT NULL,
    `block_hash` TEXT NOT NULL,
    `ledger_hash` TEXT NOT NULL,
    `actions_hash` TEXT NOT NULL,
    `contract_hash` TEXT NOT NULL,
    `checkpoint_seq` INTEGER NOT NULL,
    `snapshot_block` INTEGER NOT NULL,
    `state_root` TEXT,
    `state_root_version` INTEGER,
    `block_merkle_root` TEXT,
    `block_merkle_version` INTEGER,
    `validator_signatures` TEXT NOT NULL,
    `anchor_txid` TEXT,
    `created_at` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`checkpoint_seq`, `chain`, `network`)
);
CREATE INDEX `state_checkpoints_chain_network` ON `state_checkpoints` (`chain`, `network`, `block_index`);

CREATE TABLE `anchor_reward_attestations` (
    `id` INTEGER NOT NULL,
    `chain` TEXT NOT NULL,
    `network` TEXT NOT NULL,
    `reward_type` TEXT NOT NULL,
    `round_reference` INTEGER NOT NULL,
    `snapshot_block` INTEGER NOT NULL,
    `publisher` TEXT NOT NULL,
    `reward_amount` TEXT NOT NULL,
    `publisher_attestations` TEXT NOT NULL,
    `doge_anchor_txid` TEXT,
    `created_at` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`snapshot_block`, `chain`, `network`, `reward_type`, `round_reference`, `publisher`)
);

CREATE TABLE `configs` (
    `id` INTEGER NOT NULL,
    `coin` TEXT NOT NULL,
    `network` TEXT NOT NULL,
    `module` TEXT NOT NULL,
    `param_name` TEXT NOT NULL,
    `param_value` TEXT,
    `updated_at` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`coin`, `network`, `module`, `param_name`)
);

CREATE TABLE `price_ingest_watermarks` (
    `source_chain` TEXT NOT NULL,
    `retraction_generation` INTEGER NOT NULL DEFAULT 0,
    `from_action_index` INTEGER NOT NULL DEFAULT 0,
    `updated_at` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`source_chain`)
);
