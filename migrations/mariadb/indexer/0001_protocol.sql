-- The Indexer DB of XChain v0.10.0, with its names, columns and indexes.
-- Every table has a primary key, which Galera needs: its unique index column, or else an invisible one.
-- Memos, statuses and ticks are told apart by their exact, whole text, so their indexes are not unique.

CREATE TABLE IF NOT EXISTS `actions` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `tx_index` BIGINT UNSIGNED,
    `tx_vout` BIGINT UNSIGNED,
    `action_id` BIGINT UNSIGNED NOT NULL,
    `action_format` TINYINT UNSIGNED,
    `source_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `block_index` (`block_index`),
    KEY `tx_index` (`tx_index`),
    KEY `action_id` (`action_id`),
    KEY `action_format` (`action_format`),
    KEY `source_id` (`source_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `address_controllers` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `action_index` BIGINT UNSIGNED NOT NULL,
    `address_id` BIGINT UNSIGNED NOT NULL,
    `action_class` VARCHAR(16) NOT NULL,
    `contract_index` BIGINT UNSIGNED NOT NULL,
    `is_unbind` TINYINT(1) NOT NULL DEFAULT 0,
    `cooldown_blocks` INT UNSIGNED NOT NULL DEFAULT 0,
    `cooldown_end_block` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE KEY `action_index` (`action_index`),
    KEY `address_id` (`address_id`),
    KEY `contract_index` (`contract_index`),
    KEY `address_class` (`address_id`, `action_class`),
    KEY `block_index` (`block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `addresses` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `fee_preference` BIGINT UNSIGNED,
    `require_memo` BIGINT UNSIGNED,
    `dispenser_preference` BIGINT UNSIGNED,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `airdrops` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED,
    `list_action_index` BIGINT UNSIGNED,
    `amount` VARCHAR(250),
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `tick_id` (`tick_id`),
    KEY `list_action_index` (`list_action_index`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `anchor_actions` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `version` TINYINT UNSIGNED NOT NULL,
    `chain` VARCHAR(10),
    `network` VARCHAR(20),
    `block_index` BIGINT UNSIGNED,
    `block_hash` VARCHAR(64),
    `ledger_hash` VARCHAR(64),
    `actions_hash` VARCHAR(64),
    `contract_hash` VARCHAR(64),
    `checkpoint_seq` BIGINT UNSIGNED,
    `snapshot_block` BIGINT UNSIGNED,
    `state_root` CHAR(64),
    `state_root_version` TINYINT UNSIGNED,
    `block_merkle_root` CHAR(64),
    `block_merkle_version` TINYINT UNSIGNED,
    `match_batch_seq` BIGINT UNSIGNED,
    `match_count` INT UNSIGNED,
    `batch_crc32` VARCHAR(8),
    `total_chunks` INT UNSIGNED,
    `chunk_index` INT UNSIGNED,
    `archive_b64` MEDIUMTEXT,
    `validator_signatures` MEDIUMTEXT,
    `publisher` VARCHAR(64),
    `publisher_attestations` MEDIUMTEXT,
    `status_id` BIGINT UNSIGNED,
    `block_index_doge` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`),
    KEY `idx_anchor_batch` (`match_batch_seq`, `version`, `chunk_index`),
    KEY `idx_anchor_checkpoint` (`chain`, `network`, `checkpoint_seq`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `anchor_reward_attestations` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `chain` VARCHAR(10) NOT NULL,
    `network` VARCHAR(20) NOT NULL,
    `reward_type` VARCHAR(32) NOT NULL,
    `round_reference` BIGINT UNSIGNED NOT NULL,
    `snapshot_block` BIGINT UNSIGNED NOT NULL,
    `publisher` VARCHAR(64) NOT NULL,
    `reward_amount` VARCHAR(32) NOT NULL,
    `publisher_attestations` TEXT NOT NULL,
    `doge_anchor_txid` VARCHAR(64),
    `created_at` TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `uq_reward_tuple` (`chain`, `network`, `reward_type`, `round_reference`, `snapshot_block`, `publisher`),
    KEY `idx_snapshot_block` (`network`, `snapshot_block`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `anchor_reward_reconcile_log` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `anchor_action_index` BIGINT UNSIGNED,
    `reward_type` VARCHAR(20) NOT NULL,
    `round_reference` BIGINT UNSIGNED,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `amount` VARCHAR(250) NOT NULL,
    `reward_block_index` BIGINT UNSIGNED NOT NULL,
    `reward_derive_block_index` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`id`),
    KEY `block_index` (`block_index`),
    KEY `round_ref` (`reward_type`, `round_reference`, `block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `attest_validator_stats` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `validator_pubkey` CHAR(64) NOT NULL,
    `provider_id` VARCHAR(32) NOT NULL,
    `fulfilled_count` BIGINT UNSIGNED NOT NULL DEFAULT 0,
    `missed_count` BIGINT UNSIGNED NOT NULL DEFAULT 0,
    `slashed_count` BIGINT UNSIGNED NOT NULL DEFAULT 0,
    `quality_score` DECIMAL(8,4) NOT NULL DEFAULT 0,
    `last_updated_block` BIGINT UNSIGNED,
    PRIMARY KEY (`id`),
    UNIQUE KEY `validator_pubkey_provider` (`validator_pubkey`, `provider_id`),
    KEY `provider_id` (`provider_id`),
    KEY `last_updated_block` (`last_updated_block`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `attests` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `version` TINYINT UNSIGNED NOT NULL,
    `request_id` CHAR(64) NOT NULL,
    `provider_id` VARCHAR(32) NOT NULL,
    `contract_index` BIGINT UNSIGNED,
    `fee_payer_id` BIGINT UNSIGNED,
    `payload` MEDIUMTEXT,
    `callback_method` VARCHAR(64),
    `callback_params_json` TEXT,
    `redundancy` TINYINT UNSIGNED,
    `deadline_block` BIGINT UNSIGNED,
    `gas_escrow` VARCHAR(60),
    `fee_tick_id` BIGINT UNSIGNED,
    `fee_amount` VARCHAR(60),
    `request_status` ENUM('pending','fulfilled','expired','errored','rejected'),
    `resolved_block` BIGINT UNSIGNED,
    `responsible_set_json` MEDIUMTEXT,
    `origin_chain` VARCHAR(8),
    `origin_action_index` BIGINT UNSIGNED,
    `response_hash` CHAR(64),
    `response_payload` MEDIUMTEXT,
    `response_status` ENUM('ok','timeout','no_quorum','provider_error','expired'),
    `meta` VARCHAR(256),
    `validator_signatures` MEDIUMTEXT,
    `callback_execute_action_index` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`),
    KEY `request_id_version` (`request_id`, `version`),
    KEY `origin_chain_status` (`origin_chain`, `request_status`, `version`),
    KEY `origin_relay_identity` (`origin_chain`, `origin_action_index`),
    KEY `version_status` (`version`, `request_status`, `deadline_block`),
    KEY `contract_index` (`contract_index`),
    KEY `provider_id` (`provider_id`),
    KEY `block_index` (`block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `balances` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `address_id` BIGINT UNSIGNED,
    `tick_id` BIGINT UNSIGNED,
    `amount` VARCHAR(250),
    PRIMARY KEY (`id`),
    UNIQUE KEY `addr_tick` (`address_id`, `tick_id`),
    KEY `tick_id` (`tick_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `batches` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `bet_cancels` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `feed_action_index` BIGINT UNSIGNED,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `feed_action_index` (`feed_action_index`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `bet_feed_statuses` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `feed_action_index` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `feed_action_index` (`feed_action_index`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `bet_feeds` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `label` VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci,
    `outcomes` VARCHAR(1100) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci,
    `tick_id` BIGINT UNSIGNED,
    `fee` VARCHAR(11),
    `deadline` BIGINT UNSIGNED,
    `refund_window` BIGINT UNSIGNED,
    `expire_at` BIGINT UNSIGNED,
    `min_amount` VARCHAR(250),
    `allow_list` BIGINT UNSIGNED,
    `block_list` BIGINT UNSIGNED,
    `details` TEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    `feed_status_id` BIGINT UNSIGNED,
    `closed_block` BIGINT UNSIGNED,
    `terminal_block` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `allow_list` (`allow_list`),
    KEY `block_list` (`block_list`),
    KEY `closed_block` (`closed_block`),
    KEY `memo_id` (`memo_id`),
    KEY `status_deadline` (`feed_status_id`, `deadline`),
    KEY `status_expire` (`feed_status_id`, `expire_at`),
    KEY `status_id` (`status_id`),
    KEY `terminal_block` (`terminal_block`),
    KEY `tick_id` (`tick_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `bet_resolves` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `feed_action_index` BIGINT UNSIGNED,
    `outcome` INT UNSIGNED,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `feed_action_index` (`feed_action_index`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `bet_statuses` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `bet_action_index` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `bet_action_index` (`bet_action_index`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `bets` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `feed_action_index` BIGINT UNSIGNED NOT NULL,
    `outcome` INT UNSIGNED,
    `tick_id` BIGINT UNSIGNED,
    `amount` VARCHAR(250),
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    `bet_status_id` BIGINT UNSIGNED,
    `settled_block` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `bet_status_id` (`bet_status_id`),
    KEY `feed_outcome` (`feed_action_index`, `outcome`),
    KEY `memo_id` (`memo_id`),
    KEY `settled_block` (`settled_block`),
    KEY `status_id` (`status_id`),
    KEY `tick_id` (`tick_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `blocks` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `block_index` BIGINT UNSIGNED,
    `block_time` BIGINT UNSIGNED,
    `ledger_hash_id` BIGINT UNSIGNED,
    `actions_hash_id` BIGINT UNSIGNED,
    `contract_hash_id` BIGINT UNSIGNED,
    `state_hash_id` BIGINT UNSIGNED,
    PRIMARY KEY (`id`),
    KEY `block_index` (`block_index`),
    KEY `ledger_hash_id` (`ledger_hash_id`),
    KEY `actions_hash_id` (`actions_hash_id`),
    KEY `contract_hash_id` (`contract_hash_id`),
    KEY `state_hash_id` (`state_hash_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `broadcasts` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `message` VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci,
    `value` VARCHAR(25),
    `fee` VARCHAR(11),
    `memo_id` BIGINT UNSIGNED,
    `broadcast_action_index` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `broadcast_action_index` (`broadcast_action_index`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `callbacks` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED,
    `callback_tick_id` BIGINT UNSIGNED,
    `callback_amount` VARCHAR(250),
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `tick_id` (`tick_id`),
    KEY `callback_tick_id` (`callback_tick_id`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `capability_slash_debits` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `slash_action_index` BIGINT UNSIGNED NOT NULL,
    `target_table` ENUM('stakes','unstakes') NOT NULL,
    `stake_action_index` BIGINT UNSIGNED NOT NULL,
    `prev_amount` VARCHAR(250) NOT NULL,
    `amount` VARCHAR(250) NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`id`),
    KEY `block_index` (`block_index`),
    KEY `slash_action_index` (`slash_action_index`),
    KEY `stake_row` (`target_table`, `stake_action_index`, `block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `capability_slash_events` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `slash_action_index` BIGINT UNSIGNED NOT NULL,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `capability` VARCHAR(64) NOT NULL,
    `equiv_key` VARCHAR(250) NOT NULL,
    `amount` VARCHAR(250) NOT NULL,
    `bounty_amount` VARCHAR(250) NOT NULL DEFAULT '0',
    `treasury_amount` VARCHAR(250) NOT NULL DEFAULT '0',
    `submitter_id` BIGINT UNSIGNED,
    `destination_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`id`),
    KEY `block_index` (`block_index`),
    KEY `capability_pubkey` (`signing_pubkey_id`, `capability`),
    KEY `signing_pubkey_id` (`signing_pubkey_id`),
    KEY `slash_action_index` (`slash_action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `capability_snapshots` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `snapshot_block` BIGINT UNSIGNED NOT NULL,
    `capability` VARCHAR(20) NOT NULL,
    `signing_pubkey` VARCHAR(64) NOT NULL,
    `amount` VARCHAR(250) NOT NULL,
    `source` VARCHAR(255) NOT NULL DEFAULT '',
    `created_at` TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `uq_cap_snap` (`snapshot_block`, `capability`, `signing_pubkey`, `source`),
    KEY `idx_cap_block` (`capability`, `snapshot_block`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `coinpay_expires` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `obligation_action_index` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `obligation_action_index` (`obligation_action_index`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `coinpay_obligations` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `payer_address_id` BIGINT UNSIGNED NOT NULL,
    `payee_address_id` BIGINT UNSIGNED NOT NULL,
    `coin_id` BIGINT UNSIGNED NOT NULL,
    `coin_amount` VARCHAR(250) NOT NULL,
    `expiration` BIGINT UNSIGNED NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`),
    KEY `payer_address_id` (`payer_address_id`),
    KEY `payee_address_id` (`payee_address_id`),
    KEY `coin_id` (`coin_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `coinpay_statuses` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `coinpay_action_index` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `coinpay_action_index` (`coinpay_action_index`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `coinpays` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `obligation_action_index` BIGINT UNSIGNED NOT NULL,
    `coin_amount` VARCHAR(250) NOT NULL,
    `txid` VARCHAR(64) NOT NULL,
    `vout` INT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`),
    KEY `obligation_action_index` (`obligation_action_index`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `contract_delegation_rotations` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `target_table` ENUM('contract_stakes','contract_unstakes') NOT NULL,
    `delegation_action_index` BIGINT UNSIGNED NOT NULL,
    `stake_action_index` BIGINT UNSIGNED NOT NULL,
    `prev_signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `new_signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`id`),
    KEY `delegation_action_index` (`delegation_action_index`),
    KEY `block_index` (`block_index`),
    KEY `stake_row` (`target_table`, `stake_action_index`, `block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `contract_delegations` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `target_contract_index` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `activation_block` BIGINT UNSIGNED NOT NULL DEFAULT 0,
    `deactivation_block` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `activation_block` (`activation_block`),
    KEY `deactivation_block` (`deactivation_block`),
    KEY `signing_pubkey_id` (`signing_pubkey_id`),
    KEY `source_id` (`source_id`),
    KEY `status_id` (`status_id`),
    KEY `target_contract_index` (`target_contract_index`),
    KEY `tick_id` (`tick_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `contract_emissions` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `execution_index` BIGINT UNSIGNED NOT NULL,
    `emitted_action` VARCHAR(20) NOT NULL,
    `action_index` BIGINT UNSIGNED,
    `position` INT UNSIGNED NOT NULL,
    PRIMARY KEY (`id`),
    KEY `action_index` (`action_index`),
    KEY `execution_index` (`execution_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `contract_executions` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `contract_index` BIGINT UNSIGNED,
    `caller_id` BIGINT UNSIGNED NOT NULL,
    `method_name` VARCHAR(250),
    `input_params` TEXT,
    `gas_used` BIGINT UNSIGNED NOT NULL,
    `gas_limit` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED NOT NULL,
    `error_message` TEXT,
    `emitted_count` INT UNSIGNED NOT NULL DEFAULT 0,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`),
    KEY `contract_index` (`contract_index`),
    KEY `caller_id` (`caller_id`),
    KEY `block_index` (`block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `contract_permissions` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `contract_index` BIGINT UNSIGNED NOT NULL,
    `permissions` TEXT,
    `max_take_bps` INT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`),
    KEY `contract_index` (`contract_index`),
    KEY `block_index` (`block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `contract_slash_debits` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `execution_index` BIGINT UNSIGNED NOT NULL,
    `slash_position` INT UNSIGNED NOT NULL,
    `target_table` ENUM('contract_stakes','contract_unstakes') NOT NULL,
    `stake_action_index` BIGINT UNSIGNED NOT NULL,
    `prev_amount` VARCHAR(250) NOT NULL,
    `amount` VARCHAR(250) NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`id`),
    KEY `block_index` (`block_index`),
    KEY `execution_index` (`execution_index`),
    KEY `stake_row` (`target_table`, `stake_action_index`, `block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `contract_stakes` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `version` TINYINT UNSIGNED NOT NULL DEFAULT 3,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `target_contract_index` BIGINT UNSIGNED,
    `tick_id` BIGINT UNSIGNED,
    `amount` VARCHAR(250) NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `activation_block` BIGINT UNSIGNED NOT NULL DEFAULT 0,
    `deactivation_block` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `activation_block` (`activation_block`),
    KEY `contract_tick` (`target_contract_index`, `tick_id`),
    KEY `deactivation_block` (`deactivation_block`),
    KEY `signing_pubkey_id` (`signing_pubkey_id`),
    KEY `source_id` (`source_id`),
    KEY `status_id` (`status_id`),
    KEY `target_contract_index` (`target_contract_index`),
    KEY `tick_id` (`tick_id`),
    KEY `version` (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `contract_state` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `contract_index` BIGINT UNSIGNED NOT NULL,
    `state_key` VARCHAR(256) NOT NULL,
    `state_key_bin` VARCHAR(256) CHARACTER SET utf8mb3 COLLATE utf8mb3_bin AS (`state_key`) VIRTUAL,
    `state_value` MEDIUMTEXT,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `action_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`id`),
    KEY `idx_latest` (`contract_index`, `state_key`, `id` DESC),
    KEY `idx_block` (`block_index`),
    KEY `idx_latest_bin` (`contract_index`, `state_key_bin`, `id` DESC)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `contract_unstakes` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `target_contract_index` BIGINT UNSIGNED,
    `tick_id` BIGINT UNSIGNED,
    `cooldown_end_block` BIGINT UNSIGNED NOT NULL,
    `amount` VARCHAR(250) NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`),
    KEY `cooldown_end_block` (`cooldown_end_block`),
    KEY `signing_pubkey_id` (`signing_pubkey_id`),
    KEY `source_id` (`source_id`),
    KEY `status_id` (`status_id`),
    KEY `target_contract_index` (`target_contract_index`),
    KEY `tick_id` (`tick_id`),
    KEY `status_cooldown` (`status_id`, `cooldown_end_block`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `contracts` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `code` MEDIUMTEXT NOT NULL,
    `code_hash` CHAR(64) NOT NULL,
    `api_version` INT UNSIGNED NOT NULL DEFAULT 1,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `cooldown_blocks` INT UNSIGNED,
    `slash_destination_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `source_id` (`source_id`),
    KEY `code_hash` (`code_hash`),
    KEY `status_id` (`status_id`),
    KEY `slash_destination_id` (`slash_destination_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `credits` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `address_id` BIGINT UNSIGNED,
    `tick_id` BIGINT UNSIGNED,
    `amount` VARCHAR(250),
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `address_id` (`address_id`),
    KEY `tick_id` (`tick_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `cross_chain_call_callbacks` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `call_id` VARCHAR(80) NOT NULL,
    `result_status` VARCHAR(20) NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    UNIQUE KEY `call_id` (`call_id`),
    KEY `action_index` (`action_index`),
    KEY `block_index` (`block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `cross_chain_call_executions` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `call_id` VARCHAR(80) NOT NULL,
    `execute_action_index` BIGINT UNSIGNED,
    `result_status` VARCHAR(20) NOT NULL,
    `return_payload_b64` TEXT,
    `gas_used` BIGINT UNSIGNED NOT NULL DEFAULT 0,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    UNIQUE KEY `call_id` (`call_id`),
    KEY `action_index` (`action_index`),
    KEY `block_index` (`block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `cross_chain_call_rejections` (
    `call_id` CHAR(64) NOT NULL,
    `reason` VARCHAR(40) NOT NULL,
    `detail` VARCHAR(250),
    `attempts` BIGINT UNSIGNED NOT NULL DEFAULT 1,
    `first_block` BIGINT UNSIGNED NOT NULL,
    `last_block` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`call_id`),
    KEY `last_block` (`last_block`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `cross_chain_calls` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `call_id` VARCHAR(80) NOT NULL,
    `phase` VARCHAR(10) NOT NULL,
    `snapshot_block` BIGINT UNSIGNED NOT NULL,
    `network` VARCHAR(20) NOT NULL,
    `source_chain` VARCHAR(10) NOT NULL,
    `source_action_index` BIGINT UNSIGNED NOT NULL,
    `source_contract_index` BIGINT UNSIGNED NOT NULL,
    `target_chain` VARCHAR(10) NOT NULL,
    `target_contract_index` BIGINT UNSIGNED NOT NULL,
    `method` VARCHAR(64) NOT NULL,
    `params_json` TEXT NOT NULL,
    `gas_limit` BIGINT UNSIGNED NOT NULL,
    `cross_hops` INT NOT NULL DEFAULT 0,
    `effective_time` BIGINT UNSIGNED NOT NULL,
    `finalizing_view` INT NOT NULL DEFAULT 0,
    `status` VARCHAR(20) NOT NULL DEFAULT 'finalized',
    `result_status` VARCHAR(20),
    `return_payload_b64` TEXT,
    `validator_signatures` TEXT NOT NULL,
    `push_generation` BIGINT NOT NULL DEFAULT 0,
    `created_at` TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `call_phase` (`call_id`, `phase`),
    KEY `source_ref` (`source_chain`, `source_action_index`),
    KEY `target_ref` (`target_chain`, `phase`, `status`, `effective_time`),
    KEY `effective_time` (`effective_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `cross_chain_matches` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `match_id` VARCHAR(80) NOT NULL,
    `snapshot_block` BIGINT UNSIGNED NOT NULL,
    `network` VARCHAR(20) NOT NULL,
    `a_chain` VARCHAR(10) NOT NULL,
    `a_action_index` BIGINT UNSIGNED NOT NULL,
    `a_kind` VARCHAR(10) NOT NULL DEFAULT 'swap',
    `a_tick` VARCHAR(255),
    `a_amount` VARCHAR(250) NOT NULL,
    `a_filled_before` VARCHAR(250) NOT NULL DEFAULT '0',
    `a_ownership` TINYINT(1) NOT NULL DEFAULT 0,
    `a_payout_addr` VARCHAR(255) NOT NULL,
    `a_payout_legs` TEXT,
    `b_chain` VARCHAR(10) NOT NULL,
    `b_action_index` BIGINT UNSIGNED NOT NULL,
    `b_kind` VARCHAR(10) NOT NULL DEFAULT 'swap',
    `b_tick` VARCHAR(255),
    `b_amount` VARCHAR(250) NOT NULL,
    `b_filled_before` VARCHAR(250) NOT NULL DEFAULT '0',
    `b_ownership` TINYINT(1) NOT NULL DEFAULT 0,
    `b_payout_addr` VARCHAR(255) NOT NULL,
    `b_payout_legs` TEXT,
    `effective_time` BIGINT UNSIGNED NOT NULL,
    `finalizing_view` INT NOT NULL DEFAULT 0,
    `validator_signatures` TEXT NOT NULL,
    `status` VARCHAR(20) NOT NULL DEFAULT 'finalized',
    `batch_root` VARCHAR(64),
    `anchor_txid` VARCHAR(64),
    `a_push_generation` BIGINT NOT NULL DEFAULT 0,
    `b_push_generation` BIGINT NOT NULL DEFAULT 0,
    `created_at` TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `uq_match_id` (`match_id`),
    KEY `idx_effective` (`effective_time`),
    KEY `idx_a_ref` (`a_chain`, `a_action_index`),
    KEY `idx_b_ref` (`b_chain`, `b_action_index`),
    KEY `idx_status` (`status`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `cross_chain_settlements` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `match_id` VARCHAR(80) NOT NULL,
    `local_action_index` BIGINT UNSIGNED NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `a_chain` VARCHAR(10),
    `a_action_index` BIGINT UNSIGNED,
    `b_chain` VARCHAR(10),
    `b_action_index` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    UNIQUE KEY `match_id` (`match_id`),
    KEY `action_index` (`action_index`),
    KEY `local_action_index` (`local_action_index`),
    KEY `block_index` (`block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `debits` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `address_id` BIGINT UNSIGNED,
    `tick_id` BIGINT UNSIGNED,
    `amount` VARCHAR(250),
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `address_id` (`address_id`),
    KEY `tick_id` (`tick_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `delegations` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `activation_block` BIGINT UNSIGNED NOT NULL DEFAULT 0,
    `deactivation_block` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `source_id` (`source_id`),
    KEY `activation_block` (`activation_block`),
    KEY `deactivation_block` (`deactivation_block`),
    KEY `signing_pubkey_id` (`signing_pubkey_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `deploy_chunks` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `code_hash` CHAR(64) NOT NULL,
    `chunk_index` INT UNSIGNED NOT NULL,
    `total_chunks` INT UNSIGNED NOT NULL,
    `code_part` MEDIUMTEXT NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `source_hash_chunk` (`source_id`, `code_hash`, `chunk_index`),
    KEY `code_hash` (`code_hash`),
    KEY `source_id` (`source_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `deposits` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `contract_index` BIGINT UNSIGNED,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED,
    `amount` VARCHAR(250) NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`),
    KEY `contract_index` (`contract_index`),
    KEY `source_id` (`source_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `destroys` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED,
    `amount` VARCHAR(250),
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `tick_id` (`tick_id`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `dispenser_cancels` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `dispenser_action_index` BIGINT UNSIGNED NOT NULL,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `dispenser_action_index` (`dispenser_action_index`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `dispenser_closes` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `dispenser_action_index` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `dispenser_action_index` (`dispenser_action_index`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `dispenser_edits` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `dispenser_action_index` BIGINT UNSIGNED NOT NULL,
    `give_escrow` VARCHAR(250),
    `expiration` BIGINT UNSIGNED,
    `allow_list` BIGINT UNSIGNED,
    `block_list` BIGINT UNSIGNED,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `dispenser_action_index` (`dispenser_action_index`),
    KEY `allow_list` (`allow_list`),
    KEY `block_list` (`block_list`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `dispenser_expires` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `dispenser_action_index` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `dispenser_action_index` (`dispenser_action_index`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `dispenser_statuses` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `dispenser_action_index` BIGINT UNSIGNED NOT NULL,
    `cancelled_by_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `dispenser_action_index` (`dispenser_action_index`),
    KEY `cancelled_by_id` (`cancelled_by_id`),
    KEY `status_action` (`status_id`, `action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `dispensers` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `give_coin_id` BIGINT UNSIGNED,
    `give_tick_id` BIGINT UNSIGNED,
    `give_amount` VARCHAR(250),
    `give_escrow` VARCHAR(250),
    `give_ownership` TINYINT(1) NOT NULL DEFAULT 0,
    `get_coin_id` BIGINT UNSIGNED,
    `get_tick_id` BIGINT UNSIGNED,
    `get_amount` VARCHAR(250),
    `get_address_id` BIGINT UNSIGNED,
    `fiat_id` BIGINT UNSIGNED,
    `fiat_amount` VARCHAR(250),
    `oracle_address_id` BIGINT UNSIGNED,
    `expiration` BIGINT UNSIGNED,
    `allow_list` BIGINT UNSIGNED,
    `block_list` BIGINT UNSIGNED,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `give_coin_id` (`give_coin_id`),
    KEY `give_tick_id` (`give_tick_id`),
    KEY `get_coin_id` (`get_coin_id`),
    KEY `get_tick_id` (`get_tick_id`),
    KEY `get_address_id` (`get_address_id`),
    KEY `fiat_id` (`fiat_id`),
    KEY `oracle_address_id` (`oracle_address_id`),
    KEY `allow_list` (`allow_list`),
    KEY `block_list` (`block_list`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`),
    KEY `give_ownership` (`give_ownership`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `dispenses` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `dispenser_action_index` BIGINT UNSIGNED,
    `give_coin_id` BIGINT UNSIGNED,
    `give_tick_id` BIGINT UNSIGNED,
    `give_amount` VARCHAR(250),
    `get_coin_id` BIGINT UNSIGNED,
    `get_tick_id` BIGINT UNSIGNED,
    `get_amount` VARCHAR(250),
    `destination_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `dispenser_action_index` (`dispenser_action_index`),
    KEY `destination_id` (`destination_id`),
    KEY `get_coin_id` (`get_coin_id`),
    KEY `get_tick_id` (`get_tick_id`),
    KEY `give_coin_id` (`give_coin_id`),
    KEY `give_tick_id` (`give_tick_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `dividends` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED,
    `dividend_tick_id` BIGINT UNSIGNED,
    `amount` VARCHAR(250),
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `tick_id` (`tick_id`),
    KEY `dividend_tick_id` (`dividend_tick_id`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `escrow_leaf_journal` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `address_id` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED NOT NULL,
    `locked_amount` VARCHAR(250),
    `block_index` BIGINT UNSIGNED NOT NULL,
    `action_index` BIGINT UNSIGNED,
    PRIMARY KEY (`id`),
    KEY `idx_block` (`block_index`),
    KEY `idx_latest` (`address_id`, `tick_id`, `id` DESC)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `escrows` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `address_id` BIGINT UNSIGNED,
    `tick_id` BIGINT UNSIGNED,
    `amount` VARCHAR(250),
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `address_id` (`address_id`),
    KEY `tick_id` (`tick_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `events` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `time` DATETIME,
    `code` VARCHAR(50),
    `data` VARCHAR(250),
    `witness_time` DATETIME,
    `witness_hash` CHAR(64),
    PRIMARY KEY (`id`),
    KEY `code_id` (`code`, `id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `fees` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED,
    `amount` VARCHAR(250),
    `method` BIGINT UNSIGNED NOT NULL,
    `destination_id` BIGINT UNSIGNED,
    `gas_cost` BIGINT UNSIGNED DEFAULT 0,
    `gas_price` VARCHAR(250) DEFAULT '0',
    `xchain_amount` VARCHAR(250) DEFAULT '0',
    `payment_mode` TINYINT UNSIGNED NOT NULL DEFAULT 2,
    `native_coin_amount` VARCHAR(250),
    `native_coin` VARCHAR(10),
    `oracle_round` BIGINT UNSIGNED,
    `fee_preference` TINYINT UNSIGNED NOT NULL DEFAULT 2,
    `status_id` BIGINT UNSIGNED,
    `fee_version` TINYINT UNSIGNED NOT NULL DEFAULT 1,
    PRIMARY KEY (`action_index`),
    KEY `tick_id` (`tick_id`),
    KEY `destination_id` (`destination_id`),
    KEY `fee_version` (`fee_version`),
    KEY `payment_mode` (`payment_mode`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `files` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `name` VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci,
    `title` VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci,
    `type_id` BIGINT UNSIGNED,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `type_id` (`type_id`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`),
    KEY `name` (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `full_node_verifications` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `action_index` BIGINT UNSIGNED NOT NULL,
    `challenge_id` CHAR(64) NOT NULL,
    `epoch_height` BIGINT UNSIGNED NOT NULL,
    `target_height` BIGINT UNSIGNED NOT NULL,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `passed` TINYINT(1) NOT NULL DEFAULT 1,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE KEY `uq_epoch_pubkey` (`epoch_height`, `signing_pubkey_id`),
    KEY `pubkey_block` (`signing_pubkey_id`, `block_index`),
    KEY `source_id` (`source_id`),
    KEY `block_index` (`block_index`),
    KEY `action_index` (`action_index`),
    KEY `challenge_id` (`challenge_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `gated_files` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `gate_ticker` VARCHAR(250) NOT NULL,
    `encryption_method` TINYINT UNSIGNED NOT NULL,
    `key_hash` CHAR(64) NOT NULL,
    `publisher_address` VARCHAR(255) NOT NULL DEFAULT '',
    `gate_min_amount` VARCHAR(40),
    `status_id` BIGINT UNSIGNED,
    `raw_data` MEDIUMBLOB,
    PRIMARY KEY (`action_index`),
    KEY `gate_ticker_key_hash` (`gate_ticker`, `key_hash`),
    KEY `gate_ticker_status_id` (`gate_ticker`, `status_id`),
    KEY `gated_files_pack` (`publisher_address`, `gate_ticker`, `key_hash`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `icons` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `token_id` BIGINT UNSIGNED NOT NULL,
    `description_hash` CHAR(32),
    `source_url` VARCHAR(500),
    `source_hash` CHAR(32),
    `icon_hash` CHAR(32),
    `status` ENUM('pending','ok','failed','stale') NOT NULL DEFAULT 'pending',
    `attempts` INT UNSIGNED NOT NULL DEFAULT 0,
    `last_error` VARCHAR(255),
    `next_retry_at` DATETIME,
    `last_checked_at` DATETIME,
    `created` DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    `updated` DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `token_id` (`token_id`),
    KEY `status` (`status`),
    KEY `next_retry_at` (`next_retry_at`),
    KEY `last_checked_at` (`last_checked_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `index_actions` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `action` VARCHAR(250) NOT NULL,
    PRIMARY KEY (`id`),
    KEY `action` (`action`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `index_addresses` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `address` VARCHAR(120) NOT NULL,
    `block_index` BIGINT,
    PRIMARY KEY (`id`),
    UNIQUE KEY `address` (`address`),
    KEY `block_index` (`block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `index_coins` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `coin` VARCHAR(250) NOT NULL,
    PRIMARY KEY (`id`),
    KEY `coin` (`coin`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `index_fiats` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `code` VARCHAR(250) NOT NULL,
    `name` VARCHAR(250),
    PRIMARY KEY (`id`),
    KEY `code` (`code`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

INSERT IGNORE INTO `index_fiats` VALUES
    (1, 'USD', 'US Dollar'),
    (2, 'CAD', 'Canadian Dollar'),
    (3, 'AUD', 'Australian Dollar'),
    (4, 'MXN', 'Mexican Peso'),
    (5, 'GBP', 'Great Britain Pound'),
    (6, 'JPY', 'Japanese Yen'),
    (7, 'CNY', 'Chinese Yuan'),
    (8, 'CHF', 'Swiss Franc'),
    (9, 'BRL', 'Brazilian Real'),
    (10, 'INR', 'Indian Rupee'),
    (11, 'EUR', 'Euro'),
    (12, 'KRW', 'South Korean Won');

CREATE TABLE IF NOT EXISTS `index_memos` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `memo` VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci NOT NULL,
    PRIMARY KEY (`id`),
    KEY `memo` (`memo`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `index_mime_types` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `type` VARCHAR(255) NOT NULL,
    PRIMARY KEY (`id`),
    KEY `type` (`type`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `index_pubkeys` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `pubkey` CHAR(64) NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE KEY `pubkey` (`pubkey`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `index_statuses` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `status` VARCHAR(250) NOT NULL,
    PRIMARY KEY (`id`),
    KEY `status` (`status`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `index_tickers` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `tick` TEXT NOT NULL,
    `block_index` BIGINT,
    PRIMARY KEY (`id`),
    KEY `tick` (`tick`(200)),
    KEY `block_index` (`block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `index_transactions` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `hash` VARCHAR(250) NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE KEY `hash` (`hash`(64))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `issues` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED,
    `max_supply` VARCHAR(250),
    `max_mint` VARCHAR(250),
    `decimals` VARCHAR(2),
    `description` VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci,
    `mint_supply` VARCHAR(250),
    `transfer_id` BIGINT UNSIGNED,
    `transfer_supply_id` BIGINT UNSIGNED,
    `lock_max_supply` VARCHAR(1),
    `lock_mint` VARCHAR(1),
    `lock_mint_supply` VARCHAR(1),
    `lock_max_mint` VARCHAR(1),
    `lock_description` VARCHAR(1),
    `lock_sleep` VARCHAR(1),
    `lock_callback` VARCHAR(1),
    `callback_block` VARCHAR(15),
    `callback_tick_id` BIGINT UNSIGNED,
    `callback_amount` VARCHAR(250),
    `allow_list` BIGINT UNSIGNED,
    `block_list` BIGINT UNSIGNED,
    `mint_address_max` VARCHAR(250),
    `mint_start_block` VARCHAR(15),
    `mint_stop_block` VARCHAR(15),
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `tick_id` (`tick_id`),
    KEY `transfer_id` (`transfer_id`),
    KEY `transfer_supply_id` (`transfer_supply_id`),
    KEY `status_id` (`status_id`),
    KEY `callback_tick_id` (`callback_tick_id`),
    KEY `allow_list` (`allow_list`),
    KEY `block_list` (`block_list`),
    KEY `memo_id` (`memo_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `links` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `coin1_id` BIGINT UNSIGNED,
    `coin1_action_index` BIGINT UNSIGNED,
    `coin2_id` BIGINT UNSIGNED,
    `coin2_action_index` BIGINT UNSIGNED,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `coin1_id` (`coin1_id`),
    KEY `coin1_action_index` (`coin1_action_index`),
    KEY `coin2_id` (`coin2_id`),
    KEY `coin2_action_index` (`coin2_action_index`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `list_edits` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `item_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `item_id` (`item_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `list_items` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `item_id` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `item_id` (`item_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `list_items_invalid` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `item_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `item_id` (`item_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `lists` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `type` VARCHAR(1),
    `edit` VARCHAR(1),
    `list_action_index` BIGINT UNSIGNED,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `type` (`type`),
    KEY `edit` (`edit`),
    KEY `list_action_index` (`list_action_index`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `mappings_actions` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `type_id` TINYINT UNSIGNED,
    `id` BIGINT UNSIGNED NOT NULL,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `type_id` (`type_id`),
    KEY `id` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `mappings_files` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `type_id` TINYINT UNSIGNED NOT NULL,
    `id` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`, `type_id`, `id`),
    KEY `type_id` (`type_id`),
    KEY `id` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `markets` (
    `id` INT UNSIGNED NOT NULL AUTO_INCREMENT,
    `tick1_id` BIGINT UNSIGNED,
    `tick1_price` VARCHAR(250) NOT NULL DEFAULT '0',
    `tick1_bid` VARCHAR(250) NOT NULL DEFAULT '0',
    `tick1_ask` VARCHAR(250) NOT NULL DEFAULT '0',
    `tick1_24hr_price` VARCHAR(250) NOT NULL DEFAULT '0',
    `tick1_24hr_high` VARCHAR(250) NOT NULL DEFAULT '0',
    `tick1_24hr_low` VARCHAR(250) NOT NULL DEFAULT '0',
    `tick1_24hr_change` VARCHAR(250) NOT NULL DEFAULT '0',
    `tick1_24hr_volume` VARCHAR(250) NOT NULL DEFAULT '0',
    `tick2_id` BIGINT UNSIGNED,
    `tick2_price` VARCHAR(250) NOT NULL DEFAULT '0',
    `tick2_bid` VARCHAR(250) NOT NULL DEFAULT '0',
    `tick2_ask` VARCHAR(250) NOT NULL DEFAULT '0',
    `tick2_24hr_price` VARCHAR(250) NOT NULL DEFAULT '0',
    `tick2_24hr_high` VARCHAR(250) NOT NULL DEFAULT '0',
    `tick2_24hr_low` VARCHAR(250) NOT NULL DEFAULT '0',
    `tick2_24hr_change` VARCHAR(250) NOT NULL DEFAULT '0',
    `tick2_24hr_volume` VARCHAR(250) NOT NULL DEFAULT '0',
    `last_updated` BIGINT UNSIGNED,
    PRIMARY KEY (`id`),
    UNIQUE KEY `uq_markets_pair` (`tick1_id`, `tick2_id`),
    KEY `tick1_id` (`tick1_id`),
    KEY `tick2_id` (`tick2_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `merkle_epochs` (
    `id` BIGINT NOT NULL AUTO_INCREMENT,
    `epoch` BIGINT NOT NULL,
    `start_block` BIGINT NOT NULL,
    `end_block` BIGINT NOT NULL,
    `merkle_root` VARCHAR(64) NOT NULL,
    `leaf_count` INT NOT NULL,
    `created_at` TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `epoch` (`epoch`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `merkle_reorgs` (
    `id` BIGINT NOT NULL AUTO_INCREMENT,
    `reorg_block` BIGINT NOT NULL,
    `epoch` BIGINT NOT NULL,
    `start_block` BIGINT NOT NULL,
    `end_block` BIGINT NOT NULL,
    `old_root` VARCHAR(64) NOT NULL,
    `new_root` VARCHAR(64),
    `detected_at` TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    KEY `merkle_reorgs_epoch` (`epoch`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `messages` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `coin` VARCHAR(4),
    `destination_id` BIGINT UNSIGNED,
    `encryption_method` VARCHAR(1),
    `encryption_key` MEDIUMTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci,
    `encrypted_message` MEDIUMTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci,
    `plaintext_message` MEDIUMTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `encryption_method` (`encryption_method`),
    KEY `destination_id` (`destination_id`),
    KEY `status_id` (`status_id`),
    KEY `coin` (`coin`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `mints` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED,
    `amount` VARCHAR(250),
    `destination_id` BIGINT UNSIGNED,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `tick_id` (`tick_id`),
    KEY `destination_id` (`destination_id`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `oracle_prices` (
    `id` BIGINT NOT NULL AUTO_INCREMENT,
    `source_address` VARCHAR(100) NOT NULL,
    `source_chain` VARCHAR(10) NOT NULL,
    `coin` VARCHAR(10) NOT NULL,
    `tick` VARCHAR(50) NOT NULL,
    `fiat` VARCHAR(10) NOT NULL,
    `value` VARCHAR(250) NOT NULL,
    `fee` VARCHAR(250),
    `memo` VARCHAR(250),
    `block_time` BIGINT UNSIGNED NOT NULL,
    `effective_at` BIGINT UNSIGNED NOT NULL,
    `action_index` BIGINT UNSIGNED NOT NULL,
    `push_generation` BIGINT NOT NULL DEFAULT 0,
    `created_at` TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `idx_oracle_action` (`source_chain`, `action_index`),
    KEY `idx_oracle_tick` (`source_address`, `coin`, `tick`, `fiat`),
    KEY `idx_effective` (`coin`, `tick`, `fiat`, `effective_at`),
    KEY `idx_source_chain` (`source_chain`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `order_cancels` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `order_action_index` BIGINT UNSIGNED NOT NULL,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `order_action_index` (`order_action_index`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `order_edits` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `order_action_index` BIGINT UNSIGNED NOT NULL,
    `expiration` BIGINT UNSIGNED,
    `allow_list` BIGINT UNSIGNED,
    `block_list` BIGINT UNSIGNED,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `order_action_index` (`order_action_index`),
    KEY `allow_list` (`allow_list`),
    KEY `block_list` (`block_list`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `order_expires` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `order_action_index` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `order_action_index` (`order_action_index`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `order_matches` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `give_action_index` BIGINT UNSIGNED NOT NULL,
    `give_coin_id` BIGINT UNSIGNED NOT NULL,
    `give_tick_id` BIGINT UNSIGNED,
    `give_amount` VARCHAR(250),
    `get_action_index` BIGINT UNSIGNED NOT NULL,
    `get_coin_id` BIGINT UNSIGNED NOT NULL,
    `get_tick_id` BIGINT UNSIGNED,
    `get_amount` VARCHAR(250),
    `settlement_type` ENUM('instant','coinpay') DEFAULT 'instant',
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `give_coin_id` (`give_coin_id`),
    KEY `give_tick_id` (`give_tick_id`),
    KEY `give_action_index` (`give_action_index`),
    KEY `get_coin_id` (`get_coin_id`),
    KEY `get_tick_id` (`get_tick_id`),
    KEY `get_action_index` (`get_action_index`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `order_statuses` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `order_action_index` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `order_action_index` (`order_action_index`),
    KEY `status_action` (`status_id`, `action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `orders` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `give_coin_id` BIGINT UNSIGNED,
    `give_tick_id` BIGINT UNSIGNED,
    `give_amount` VARCHAR(250),
    `get_coin_id` BIGINT UNSIGNED,
    `get_tick_id` BIGINT UNSIGNED,
    `get_amount` VARCHAR(250),
    `get_address_id` BIGINT UNSIGNED,
    `give_ownership` TINYINT(1) NOT NULL DEFAULT 0,
    `get_ownership` TINYINT(1) NOT NULL DEFAULT 0,
    `expiration` BIGINT UNSIGNED,
    `allow_list` BIGINT UNSIGNED,
    `block_list` BIGINT UNSIGNED,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    `payout_legs` TEXT,
    PRIMARY KEY (`action_index`),
    KEY `give_ownership` (`give_ownership`),
    KEY `get_ownership` (`get_ownership`),
    KEY `give_coin_id` (`give_coin_id`),
    KEY `give_tick_id` (`give_tick_id`),
    KEY `get_coin_id` (`get_coin_id`),
    KEY `get_tick_id` (`get_tick_id`),
    KEY `allow_list` (`allow_list`),
    KEY `block_list` (`block_list`),
    KEY `get_address_id` (`get_address_id`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `pending_hub_pushes` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `push_type` VARCHAR(32) NOT NULL,
    `action_index` BIGINT UNSIGNED NOT NULL,
    `payload` TEXT NOT NULL,
    `attempts` INT UNSIGNED NOT NULL DEFAULT 0,
    `last_attempted_at` DATETIME,
    `last_error` VARCHAR(500),
    `status` VARCHAR(16) NOT NULL DEFAULT 'pending',
    `created_at` DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    KEY `status` (`status`),
    KEY `push_type` (`push_type`),
    KEY `action_index` (`action_index`),
    KEY `created_at` (`created_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `poll_results` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `poll_index` BIGINT UNSIGNED NOT NULL,
    `option_index` SMALLINT UNSIGNED NOT NULL,
    `total_weight` VARCHAR(60),
    `voter_count` BIGINT UNSIGNED,
    `resolved_block` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    UNIQUE KEY `poll_option` (`poll_index`, `option_index`),
    KEY `action_index` (`action_index`),
    KEY `block_index` (`block_index`),
    KEY `poll_index` (`poll_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `polls` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED,
    `end_block` BIGINT UNSIGNED,
    `options` MEDIUMTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci,
    `max_selections` SMALLINT UNSIGNED,
    `tally_mode` ENUM('approval','split'),
    `weight_mode` ENUM('balance','stake','flat','quadratic','time_weighted'),
    `quorum` VARCHAR(60),
    `min_voters` BIGINT UNSIGNED,
    `min_vote_balance` VARCHAR(60),
    `decide_threshold` VARCHAR(60),
    `question` MEDIUMTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci,
    `poll_status` ENUM('open','finalized','failed_quorum') NOT NULL DEFAULT 'open',
    `winning_option` SMALLINT UNSIGNED,
    `total_weight` VARCHAR(60),
    `total_voters` BIGINT UNSIGNED,
    `quorum_met` TINYINT UNSIGNED,
    `min_voters_met` TINYINT UNSIGNED,
    `fail_reason` ENUM('quorum','min_voters','both'),
    `decided_early` TINYINT UNSIGNED,
    `effective_close_block` BIGINT UNSIGNED,
    `finalized_action_index` BIGINT UNSIGNED,
    `resolved_block` BIGINT UNSIGNED,
    `deposit_amount` VARCHAR(60),
    `deposit_address_id` BIGINT UNSIGNED,
    `deposit_resolved` ENUM('refunded','forfeited'),
    `callback_contract_index` BIGINT UNSIGNED,
    `callback_method` VARCHAR(64),
    `callback_params` MEDIUMTEXT,
    `callback_on` ENUM('pass','always'),
    `gas_escrow` VARCHAR(60),
    `callback_execute_action_index` BIGINT UNSIGNED,
    `callback_delay_blocks` BIGINT UNSIGNED,
    `callback_due_block` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `tick_id` (`tick_id`),
    KEY `end_block` (`end_block`),
    KEY `poll_status` (`poll_status`, `end_block`),
    KEY `block_index` (`block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `price_snapshots` (
    `id` BIGINT NOT NULL AUTO_INCREMENT,
    `round_number` BIGINT NOT NULL,
    `coin_pair` VARCHAR(20) NOT NULL,
    `price` VARCHAR(40),
    `reference_block` BIGINT NOT NULL DEFAULT 0,
    `reference_chain` VARCHAR(10) NOT NULL DEFAULT 'BTC',
    `block_timestamp` BIGINT NOT NULL DEFAULT 0,
    `validator_count` INT NOT NULL,
    `consensus_round` INT DEFAULT 1,
    `consensus_proof` TEXT NOT NULL,
    `status` ENUM('finalized','skipped','disputed') NOT NULL,
    `source_chain` VARCHAR(10) NOT NULL DEFAULT 'DOGE',
    `source_action_index` BIGINT,
    `push_generation` BIGINT NOT NULL DEFAULT 0,
    `created_at` TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `idx_round_pair` (`round_number`, `coin_pair`),
    KEY `idx_pair_block` (`coin_pair`, `reference_block`),
    KEY `idx_pair_timestamp` (`coin_pair`, `block_timestamp`),
    KEY `idx_status` (`status`),
    KEY `idx_source_chain` (`source_chain`),
    KEY `idx_status_block_round` (`status`, `reference_block`, `round_number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `prices` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `version` TINYINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `round_number` BIGINT UNSIGNED,
    `round_timestamp` BIGINT UNSIGNED,
    `pair_count` SMALLINT UNSIGNED,
    `pairs_json` TEXT,
    `sig_count` SMALLINT UNSIGNED,
    `sigs_json` TEXT,
    `coin_id` BIGINT UNSIGNED,
    `tick_id` BIGINT UNSIGNED,
    `fiat_id` BIGINT UNSIGNED,
    `value` VARCHAR(250),
    `fee` VARCHAR(250),
    `memo_id` BIGINT UNSIGNED,
    `validation_status` VARCHAR(20) NOT NULL DEFAULT 'pending',
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `version` (`version`),
    KEY `source_id` (`source_id`),
    KEY `round_number` (`round_number`),
    KEY `tick_id` (`tick_id`),
    KEY `fiat_id` (`fiat_id`),
    KEY `validation_status` (`validation_status`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `pubkeys` (
    `address_id` BIGINT UNSIGNED NOT NULL,
    `pubkey` VARCHAR(130) NOT NULL,
    PRIMARY KEY (`address_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `push_generations` (
    `coin` VARCHAR(10) NOT NULL,
    `generation` BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (`coin`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `recovery_pending_rewards` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `source_address` VARCHAR(120) NOT NULL,
    `validator_pubkey` CHAR(64) NOT NULL,
    `reward_type` VARCHAR(20) NOT NULL,
    `round_reference` BIGINT UNSIGNED,
    `amount` VARCHAR(250) NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED,
    `applied` TINYINT NOT NULL DEFAULT 0,
    `applied_block` BIGINT UNSIGNED,
    PRIMARY KEY (`id`),
    KEY `applied_block` (`applied`, `applied_block`),
    KEY `source_address` (`source_address`, `applied`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `reward_claims` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `amount` VARCHAR(250) NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`),
    KEY `status_id` (`status_id`),
    KEY `source_block` (`source_id`, `block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `schema_migrations` (
    `name` VARCHAR(255) NOT NULL,
    `checksum` VARCHAR(64) NOT NULL,
    `mode` VARCHAR(10) NOT NULL DEFAULT 'manual',
    `applied_at` TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `sends` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED,
    `destination_id` BIGINT UNSIGNED,
    `amount` VARCHAR(250),
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `tick_id` (`tick_id`),
    KEY `destination_id` (`destination_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `slash_events` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `execution_index` BIGINT UNSIGNED NOT NULL,
    `target_contract_index` BIGINT UNSIGNED NOT NULL,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED NOT NULL,
    `amount` VARCHAR(250) NOT NULL,
    `destination_id` BIGINT UNSIGNED NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`id`),
    KEY `block_index` (`block_index`),
    KEY `destination_id` (`destination_id`),
    KEY `execution_index` (`execution_index`),
    KEY `signing_pubkey_id` (`signing_pubkey_id`),
    KEY `target_contract_index` (`target_contract_index`),
    KEY `tick_id` (`tick_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `sleeps` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `type` BIGINT UNSIGNED,
    `tick_id` BIGINT UNSIGNED,
    `resume_block` VARCHAR(25),
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `type` (`type`),
    KEY `tick_id` (`tick_id`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `stake_key_revocations` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `deactivation_block` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`),
    KEY `deactivation_block` (`deactivation_block`),
    KEY `signing_pubkey_id` (`signing_pubkey_id`),
    KEY `source_id` (`source_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `stakes` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `version` TINYINT UNSIGNED NOT NULL DEFAULT 1,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `amount` VARCHAR(250) NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `activation_block` BIGINT UNSIGNED NOT NULL DEFAULT 0,
    `deactivation_block` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `source_id` (`source_id`),
    KEY `signing_pubkey_id` (`signing_pubkey_id`),
    KEY `activation_block` (`activation_block`),
    KEY `deactivation_block` (`deactivation_block`),
    KEY `status_id` (`status_id`),
    KEY `version` (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `state_checkpoints` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `chain` VARCHAR(10) NOT NULL,
    `network` VARCHAR(20) NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `block_hash` VARCHAR(64) NOT NULL,
    `ledger_hash` VARCHAR(64) NOT NULL,
    `actions_hash` VARCHAR(64) NOT NULL,
    `contract_hash` VARCHAR(64) NOT NULL,
    `checkpoint_seq` BIGINT UNSIGNED NOT NULL,
    `snapshot_block` BIGINT UNSIGNED NOT NULL,
    `state_root` CHAR(64),
    `state_root_version` TINYINT UNSIGNED,
    `block_merkle_root` CHAR(64),
    `block_merkle_version` TINYINT UNSIGNED,
    `validator_signatures` TEXT NOT NULL,
    `created_at` TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `uq_chain_seq` (`chain`, `network`, `checkpoint_seq`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `state_tree_nodes` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `node_hash` CHAR(64) NOT NULL,
    `left_hash` CHAR(64) NOT NULL,
    `right_hash` CHAR(64) NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE KEY `uq_node_hash` (`node_hash`),
    KEY `idx_left_hash` (`left_hash`),
    KEY `idx_right_hash` (`right_hash`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `state_tree_roots` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `chain` VARCHAR(10) NOT NULL,
    `network` VARCHAR(20) NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `balances_root` CHAR(64) NOT NULL,
    `stakes_root` CHAR(64) NOT NULL,
    `state_root` CHAR(64) NOT NULL,
    `block_merkle_root` CHAR(64) NOT NULL,
    `contract_state_root` CHAR(64),
    `contract_state_root_shadow` CHAR(64),
    `balances_root_escrow_shadow` CHAR(64),
    `computed_at` TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `uq_chain_net_block` (`chain`, `network`, `block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `swap_cancels` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `swap_action_index` BIGINT UNSIGNED NOT NULL,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `swap_action_index` (`swap_action_index`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `swap_edits` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `swap_action_index` BIGINT UNSIGNED NOT NULL,
    `expiration` BIGINT UNSIGNED,
    `allow_list` BIGINT UNSIGNED,
    `block_list` BIGINT UNSIGNED,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `swap_action_index` (`swap_action_index`),
    KEY `allow_list` (`allow_list`),
    KEY `block_list` (`block_list`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `swap_expires` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `swap_action_index` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `swap_action_index` (`swap_action_index`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `swap_matches` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `give_action_index` BIGINT UNSIGNED NOT NULL,
    `give_coin_id` BIGINT UNSIGNED NOT NULL,
    `give_tick_id` BIGINT UNSIGNED NOT NULL,
    `give_amount` VARCHAR(250),
    `get_action_index` BIGINT UNSIGNED NOT NULL,
    `get_coin_id` BIGINT UNSIGNED NOT NULL,
    `get_tick_id` BIGINT UNSIGNED NOT NULL,
    `get_amount` VARCHAR(250),
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `give_coin_id` (`give_coin_id`),
    KEY `give_tick_id` (`give_tick_id`),
    KEY `give_action_index` (`give_action_index`),
    KEY `get_coin_id` (`get_coin_id`),
    KEY `get_tick_id` (`get_tick_id`),
    KEY `get_action_index` (`get_action_index`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `swap_statuses` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `swap_action_index` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `swap_action_index` (`swap_action_index`),
    KEY `status_action` (`status_id`, `action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `swaps` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `give_coin_id` BIGINT UNSIGNED,
    `give_tick_id` BIGINT UNSIGNED,
    `give_amount` VARCHAR(250),
    `get_coin_id` BIGINT UNSIGNED,
    `get_tick_id` BIGINT UNSIGNED,
    `get_amount` VARCHAR(250),
    `get_address_id` BIGINT UNSIGNED,
    `give_ownership` TINYINT(1) NOT NULL DEFAULT 0,
    `get_ownership` TINYINT(1) NOT NULL DEFAULT 0,
    `expiration` BIGINT UNSIGNED,
    `allow_list` BIGINT UNSIGNED,
    `block_list` BIGINT UNSIGNED,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    `payout_legs` TEXT,
    PRIMARY KEY (`action_index`),
    KEY `give_ownership` (`give_ownership`),
    KEY `get_ownership` (`get_ownership`),
    KEY `give_coin_id` (`give_coin_id`),
    KEY `give_tick_id` (`give_tick_id`),
    KEY `get_coin_id` (`get_coin_id`),
    KEY `get_tick_id` (`get_tick_id`),
    KEY `allow_list` (`allow_list`),
    KEY `block_list` (`block_list`),
    KEY `get_address_id` (`get_address_id`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `sweeps` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `balances` BIGINT UNSIGNED,
    `ownerships` BIGINT UNSIGNED,
    `orders` BIGINT UNSIGNED,
    `swaps` BIGINT UNSIGNED,
    `dispensers` BIGINT UNSIGNED,
    `destination_id` BIGINT UNSIGNED,
    `memo_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `destination_id` (`destination_id`),
    KEY `memo_id` (`memo_id`),
    KEY `status_id` (`status_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `sync_halt` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `db_type` VARCHAR(16) NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `reason` VARCHAR(64) NOT NULL,
    `mismatches` TEXT,
    `sources` TEXT,
    `detected_at` DATETIME DEFAULT CURRENT_TIMESTAMP,
    `cleared_at` DATETIME,
    PRIMARY KEY (`id`),
    KEY `sync_halt_active` (`db_type`, `cleared_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `sync_meta` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `block_time` BIGINT UNSIGNED,
    `ledger_hash` VARCHAR(64),
    `actions_hash` VARCHAR(64),
    `contract_hash` VARCHAR(64),
    `logged_at` DATETIME DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE KEY `block_index` (`block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `sync_state` (
    `state_key` VARCHAR(128) NOT NULL,
    `state_value` TEXT,
    `updated_at` DATETIME DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`state_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `token_controllers` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `action_index` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED NOT NULL,
    `action_class` VARCHAR(16) NOT NULL,
    `contract_index` BIGINT UNSIGNED NOT NULL,
    `bound_by_id` BIGINT UNSIGNED NOT NULL,
    `is_unbind` TINYINT(1) NOT NULL DEFAULT 0,
    `cooldown_blocks` INT UNSIGNED NOT NULL DEFAULT 0,
    `cooldown_end_block` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE KEY `action_index` (`action_index`),
    KEY `tick_id` (`tick_id`),
    KEY `contract_index` (`contract_index`),
    KEY `tick_class` (`tick_id`, `action_class`),
    KEY `block_index` (`block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `tokens` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `tick_id` BIGINT UNSIGNED,
    `action_index` BIGINT UNSIGNED,
    `last_action_index` BIGINT UNSIGNED,
    `supply` VARCHAR(250),
    `max_supply` VARCHAR(250),
    `max_mint` VARCHAR(250),
    `decimals` TINYINT(2),
    `description` VARCHAR(250) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci,
    `lock_max_supply` TINYINT(1) NOT NULL DEFAULT 0,
    `lock_mint` TINYINT(1) NOT NULL DEFAULT 0,
    `lock_mint_supply` TINYINT(1) NOT NULL DEFAULT 0,
    `lock_max_mint` TINYINT(1) NOT NULL DEFAULT 0,
    `lock_description` TINYINT(1) NOT NULL DEFAULT 0,
    `lock_sleep` TINYINT(1) NOT NULL DEFAULT 0,
    `lock_callback` TINYINT(1) NOT NULL DEFAULT 0,
    `callback_block` BIGINT UNSIGNED,
    `callback_tick_id` BIGINT UNSIGNED,
    `callback_amount` VARCHAR(250),
    `allow_list` BIGINT UNSIGNED,
    `block_list` BIGINT UNSIGNED,
    `mint_address_max` VARCHAR(250),
    `mint_start_block` BIGINT UNSIGNED,
    `mint_stop_block` BIGINT UNSIGNED,
    `owner_id` BIGINT UNSIGNED,
    `escrow_action_index` BIGINT UNSIGNED,
    `coin_price` VARCHAR(250) NOT NULL DEFAULT '0',
    `coin_floor` VARCHAR(250) NOT NULL DEFAULT '0',
    PRIMARY KEY (`id`),
    KEY `tick_id` (`tick_id`),
    KEY `owner_id` (`owner_id`),
    KEY `lock_max_supply` (`lock_max_supply`),
    KEY `escrow_action_index` (`escrow_action_index`),
    KEY `lock_mint` (`lock_mint`),
    KEY `lock_max_mint` (`lock_max_mint`),
    KEY `lock_mint_supply` (`lock_mint_supply`),
    KEY `lock_description` (`lock_description`),
    KEY `lock_sleep` (`lock_sleep`),
    KEY `lock_callback` (`lock_callback`),
    KEY `callback_tick_id` (`callback_tick_id`),
    KEY `allow_list` (`allow_list`),
    KEY `block_list` (`block_list`),
    KEY `action_index` (`action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `transactions` (
    `tx_index` BIGINT UNSIGNED NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `tx_hash_id` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED,
    `fee` BIGINT,
    `data` MEDIUMTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci,
    PRIMARY KEY (`tx_index`),
    KEY `block_index` (`block_index`),
    KEY `tx_hash_id` (`tx_hash_id`),
    KEY `source_id` (`source_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `unstakes` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `cooldown_end_block` BIGINT UNSIGNED NOT NULL,
    `amount` VARCHAR(250) NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`),
    KEY `cooldown_end_block` (`cooldown_end_block`),
    KEY `signing_pubkey_id` (`signing_pubkey_id`),
    KEY `source_id` (`source_id`),
    KEY `status_id` (`status_id`),
    KEY `status_cooldown` (`status_id`, `cooldown_end_block`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `validator_rewards` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `reward_type` VARCHAR(20) NOT NULL,
    `round_reference` BIGINT UNSIGNED,
    `amount` VARCHAR(250) NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `derive_block_index` BIGINT UNSIGNED,
    PRIMARY KEY (`id`),
    UNIQUE KEY `reward_unique` (`source_id`, `signing_pubkey_id`, `reward_type`, `round_reference`),
    KEY `signing_pubkey_id` (`signing_pubkey_id`),
    KEY `block_index` (`block_index`),
    KEY `source_block` (`source_id`, `block_index`),
    KEY `derive_block_index` (`derive_block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `vote_delegations` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED,
    `delegator_address_id` BIGINT UNSIGNED,
    `delegate_address_id` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    KEY `action_index` (`action_index`),
    KEY `block_index` (`block_index`),
    KEY `tick_delegator` (`tick_id`, `delegator_address_id`, `action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `votes` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `poll_index` BIGINT UNSIGNED NOT NULL,
    `voter_address_id` BIGINT UNSIGNED NOT NULL,
    `choice` SMALLINT UNSIGNED NOT NULL,
    `share` VARCHAR(60),
    `memo` MEDIUMTEXT,
    `resolved_block` BIGINT UNSIGNED,
    `status_id` BIGINT UNSIGNED,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    UNIQUE KEY `poll_voter_action_choice` (`poll_index`, `voter_address_id`, `action_index`, `choice`),
    KEY `action_index` (`action_index`),
    KEY `block_index` (`block_index`),
    KEY `poll_index` (`poll_index`),
    KEY `voter_address_id` (`voter_address_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `withdrawals` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `contract_index` BIGINT UNSIGNED,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED,
    `amount` VARCHAR(250) NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`),
    KEY `contract_index` (`contract_index`),
    KEY `source_id` (`source_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `xcalls` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `version` INT NOT NULL,
    `call_id` VARCHAR(80) NOT NULL,
    `contract_index` BIGINT UNSIGNED,
    `target_chain` VARCHAR(10),
    `target_contract_index` BIGINT UNSIGNED,
    `method` VARCHAR(64),
    `params_json` TEXT,
    `gas_limit` BIGINT UNSIGNED,
    `cross_hops` INT,
    `callback_method` VARCHAR(64),
    `callback_params_json` TEXT,
    `deadline_block` BIGINT UNSIGNED,
    `request_status` VARCHAR(20),
    `result_status` VARCHAR(20),
    `result_payload` TEXT,
    `resolved_block` BIGINT UNSIGNED,
    `callback_action_index` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `status_id` INT NOT NULL,
    PRIMARY KEY (`action_index`),
    KEY `call_id` (`call_id`),
    KEY `request_status` (`request_status`, `deadline_block`),
    KEY `block_index` (`block_index`),
    KEY `contract_index` (`contract_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;
