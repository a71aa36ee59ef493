-- The tables of a hub that nodes mirror, and those of the hub role. Ids are this database's own.

CREATE TABLE IF NOT EXISTS `price_snapshots` (
    `id` BIGINT NOT NULL,
    `round_number` BIGINT NOT NULL,
    `coin_pair` VARCHAR(20) NOT NULL,
    `price` VARCHAR(40),
    `reference_block` BIGINT NOT NULL DEFAULT 0,
    `reference_chain` VARCHAR(10) NOT NULL DEFAULT 'BTC',
    `block_timestamp` BIGINT NOT NULL DEFAULT 0,
    `validator_count` BIGINT NOT NULL DEFAULT 0,
    `consensus_round` BIGINT DEFAULT 1,
    `consensus_proof` MEDIUMTEXT NOT NULL DEFAULT '[]',
    `status` VARCHAR(20) NOT NULL DEFAULT 'finalized',
    `source_chain` VARCHAR(10) NOT NULL DEFAULT 'DOGE',
    `source_action_index` BIGINT,
    `push_generation` BIGINT NOT NULL DEFAULT 0,
    `created_at` DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `identity` (`round_number`, `coin_pair`),
    KEY `coin_pair_block_timestamp` (`coin_pair`, `block_timestamp`),
    KEY `source_action_index` (`source_action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `oracle_prices` (
    `id` BIGINT NOT NULL,
    `source_address` VARCHAR(100) COLLATE utf8mb4_general_ci NOT NULL,
    `source_chain` VARCHAR(10) NOT NULL,
    `coin` VARCHAR(10) NOT NULL,
    `tick` VARCHAR(50) COLLATE utf8mb4_general_ci NOT NULL,
    `fiat` VARCHAR(10) NOT NULL,
    `value` VARCHAR(250) NOT NULL,
    `fee` VARCHAR(250),
    `memo` VARCHAR(250),
    `block_time` BIGINT NOT NULL,
    `effective_at` BIGINT NOT NULL,
    `action_index` BIGINT NOT NULL,
    `push_generation` BIGINT NOT NULL DEFAULT 0,
    `created_at` DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `identity` (`action_index`, `source_chain`),
    KEY `source_address_tick` (`source_address`, `tick`, `coin`, `fiat`, `effective_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `cross_chain_matches` (
    `id` BIGINT NOT NULL,
    `match_id` VARCHAR(80) NOT NULL,
    `snapshot_block` BIGINT NOT NULL,
    `network` VARCHAR(20) NOT NULL,
    `a_chain` VARCHAR(10) NOT NULL,
    `a_action_index` BIGINT NOT NULL,
    `a_kind` VARCHAR(10) NOT NULL DEFAULT 'swap',
    `a_tick` VARCHAR(255),
    `a_amount` VARCHAR(250) NOT NULL,
    `a_filled_before` VARCHAR(250) NOT NULL DEFAULT '0',
    `a_ownership` BIGINT NOT NULL DEFAULT 0,
    `a_payout_addr` VARCHAR(255) NOT NULL,
    `a_payout_legs` MEDIUMTEXT,
    `b_chain` VARCHAR(10) NOT NULL,
    `b_action_index` BIGINT NOT NULL,
    `b_kind` VARCHAR(10) NOT NULL DEFAULT 'swap',
    `b_tick` VARCHAR(255),
    `b_amount` VARCHAR(250) NOT NULL,
    `b_filled_before` VARCHAR(250) NOT NULL DEFAULT '0',
    `b_ownership` BIGINT NOT NULL DEFAULT 0,
    `b_payout_addr` VARCHAR(255) NOT NULL,
    `b_payout_legs` MEDIUMTEXT,
    `effective_time` BIGINT NOT NULL,
    `finalizing_view` BIGINT NOT NULL DEFAULT 0,
    `validator_signatures` MEDIUMTEXT NOT NULL,
    `status` VARCHAR(20) NOT NULL DEFAULT 'finalized',
    `batch_root` VARCHAR(64),
    `anchor_txid` VARCHAR(64),
    `batch_seq` BIGINT,
    `archived_status` VARCHAR(20),
    `a_push_generation` BIGINT NOT NULL DEFAULT 0,
    `b_push_generation` BIGINT NOT NULL DEFAULT 0,
    `created_at` DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `identity` (`match_id`),
    KEY `effective_time` (`effective_time`),
    KEY `snapshot_block` (`snapshot_block`),
    KEY `a_chain_a_action_index` (`a_chain`, `a_action_index`),
    KEY `b_chain_b_action_index` (`b_chain`, `b_action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `cross_chain_calls` (
    `id` BIGINT NOT NULL,
    `call_id` VARCHAR(80) NOT NULL,
    `phase` VARCHAR(10) NOT NULL,
    `snapshot_block` BIGINT NOT NULL,
    `network` VARCHAR(20) NOT NULL,
    `source_chain` VARCHAR(10) NOT NULL,
    `source_action_index` BIGINT NOT NULL,
    `source_contract_index` BIGINT NOT NULL,
    `target_chain` VARCHAR(10) NOT NULL,
    `target_contract_index` BIGINT NOT NULL,
    `method` VARCHAR(64) NOT NULL,
    `params_json` MEDIUMTEXT NOT NULL,
    `gas_limit` BIGINT NOT NULL,
    `cross_hops` BIGINT NOT NULL DEFAULT 0,
    `effective_time` BIGINT NOT NULL,
    `status` VARCHAR(20) NOT NULL DEFAULT 'finalized',
    `finalizing_view` BIGINT NOT NULL DEFAULT 0,
    `push_generation` BIGINT NOT NULL DEFAULT 0,
    `result_status` VARCHAR(20),
    `return_payload_b64` MEDIUMTEXT,
    `validator_signatures` MEDIUMTEXT NOT NULL,
    `created_at` DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `identity` (`call_id`, `phase`),
    KEY `effective_time` (`effective_time`),
    KEY `source_chain_source_action_index` (`source_chain`, `source_action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `capability_snapshots` (
    `id` BIGINT NOT NULL,
    `snapshot_block` BIGINT NOT NULL,
    `capability` VARCHAR(20) NOT NULL,
    `signing_pubkey` VARCHAR(64) NOT NULL,
    `amount` VARCHAR(250) NOT NULL,
    `source` VARCHAR(255) NOT NULL DEFAULT '',
    `created_at` DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `identity` (`snapshot_block`, `capability`, `signing_pubkey`, `source`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `state_checkpoints` (
    `id` BIGINT NOT NULL,
    `chain` VARCHAR(10) NOT NULL,
    `network` VARCHAR(20) NOT NULL,
    `block_index` BIGINT NOT NULL,
    `block_hash` VARCHAR(64) NOT NULL,
    `ledger_hash` VARCHAR(64) NOT NULL,
    `actions_hash` VARCHAR(64) NOT NULL,
    `contract_hash` VARCHAR(64) NOT NULL,
    `checkpoint_seq` BIGINT NOT NULL,
    `snapshot_block` BIGINT NOT NULL,
    `state_root` VARCHAR(64),
    `state_root_version` BIGINT,
    `block_merkle_root` VARCHAR(64),
    `block_merkle_version` BIGINT,
    `validator_signatures` MEDIUMTEXT NOT NULL,
    `anchor_txid` VARCHAR(64),
    `created_at` DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `identity` (`checkpoint_seq`, `chain`, `network`),
    KEY `chain_network` (`chain`, `network`, `block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `anchor_reward_attestations` (
    `id` BIGINT NOT NULL,
    `chain` VARCHAR(10) NOT NULL,
    `network` VARCHAR(20) NOT NULL,
    `reward_type` VARCHAR(32) NOT NULL,
    `round_reference` BIGINT NOT NULL,
    `snapshot_block` BIGINT NOT NULL,
    `publisher` VARCHAR(64) NOT NULL,
    `reward_amount` VARCHAR(32) NOT NULL,
    `publisher_attestations` MEDIUMTEXT NOT NULL,
    `doge_anchor_txid` VARCHAR(64),
    `created_at` DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `identity` (`snapshot_block`, `chain`, `network`, `reward_type`, `round_reference`, `publisher`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `configs` (
    `id` BIGINT NOT NULL,
    `coin` VARCHAR(16) NOT NULL,
    `network` VARCHAR(16) NOT NULL,
    `module` VARCHAR(64) NOT NULL,
    `param_name` VARCHAR(32) NOT NULL,
    `param_value` TEXT,
    `updated_at` DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `identity` (`coin`, `network`, `module`, `param_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `price_ingest_watermarks` (
    `source_chain` VARCHAR(10) NOT NULL,
    `retraction_generation` BIGINT NOT NULL DEFAULT 0,
    `from_action_index` BIGINT NOT NULL DEFAULT 0,
    `updated_at` DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`source_chain`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
