-- The Indexer DB of XChain v0.10.0, with its names and columns.
-- It has the unique keys and the indexes that the node reads; each further one would slow every block.

CREATE TABLE `actions` (
    `action_index` INTEGER NOT NULL,
    `block_index` INTEGER NOT NULL,
    `tx_index` INTEGER,
    `tx_vout` INTEGER,
    `action_id` INTEGER NOT NULL,
    `action_format` INTEGER,
    `source_id` INTEGER,
    PRIMARY KEY (`action_index`)
);
CREATE INDEX `actions_block_index` ON `actions` (`block_index`);

CREATE TABLE `address_controllers` (
    `id` INTEGER NOT NULL,
    `action_index` INTEGER NOT NULL,
    `address_id` INTEGER NOT NULL,
    `action_class` TEXT NOT NULL,
    `contract_index` INTEGER NOT NULL,
    `is_unbind` INTEGER NOT NULL DEFAULT 0,
    `cooldown_blocks` INTEGER NOT NULL DEFAULT 0,
    `cooldown_end_block` INTEGER,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE (`action_index`)
);

CREATE TABLE `addresses` (
    `action_index` INTEGER NOT NULL,
    `fee_preference` INTEGER,
    `require_memo` INTEGER,
    `dispenser_preference` INTEGER,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `airdrops` (
    `action_index` INTEGER NOT NULL,
    `tick_id` INTEGER,
    `list_action_index` INTEGER,
    `amount` TEXT,
    `memo_id` INTEGER,
    `status_id` INTEGER
);
CREATE INDEX `airdrops_action_index` ON `airdrops` (`action_index`);

CREATE TABLE `anchor_actions` (
    `action_index` INTEGER NOT NULL,
    `version` INTEGER NOT NULL,
    `chain` TEXT,
    `network` TEXT,
    `block_index` INTEGER,
    `block_hash` TEXT,
    `ledger_hash` TEXT,
    `actions_hash` TEXT,
    `contract_hash` TEXT,
    `checkpoint_seq` INTEGER,
    `snapshot_block` INTEGER,
    `state_root` TEXT,
    `state_root_version` INTEGER,
    `block_merkle_root` TEXT,
    `block_merkle_version` INTEGER,
    `match_batch_seq` INTEGER,
    `match_count` INTEGER,
    `batch_crc32` TEXT,
    `total_chunks` INTEGER,
    `chunk_index` INTEGER,
    `archive_b64` TEXT,
    `validator_signatures` TEXT,
    `publisher` TEXT,
    `publisher_attestations` TEXT,
    `status_id` INTEGER,
    `block_index_doge` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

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
    UNIQUE (`chain`, `network`, `reward_type`, `round_reference`, `snapshot_block`, `publisher`)
);

CREATE TABLE `anchor_reward_reconcile_log` (
    `id` INTEGER NOT NULL,
    `anchor_action_index` INTEGER,
    `reward_type` TEXT NOT NULL,
    `round_reference` INTEGER,
    `source_id` INTEGER NOT NULL,
    `signing_pubkey_id` INTEGER NOT NULL,
    `amount` TEXT NOT NULL,
    `reward_block_index` INTEGER NOT NULL,
    `reward_derive_block_index` INTEGER,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`id`)
);

CREATE TABLE `attest_validator_stats` (
    `id` INTEGER NOT NULL,
    `validator_pubkey` TEXT NOT NULL,
    `provider_id` TEXT NOT NULL,
    `fulfilled_count` INTEGER NOT NULL DEFAULT 0,
    `missed_count` INTEGER NOT NULL DEFAULT 0,
    `slashed_count` INTEGER NOT NULL DEFAULT 0,
    `quality_score` TEXT NOT NULL DEFAULT 0,
    `last_updated_block` INTEGER,
    PRIMARY KEY (`id`),
    UNIQUE (`validator_pubkey`, `provider_id`)
);

CREATE TABLE `attests` (
    `action_index` INTEGER NOT NULL,
    `version` INTEGER NOT NULL,
    `request_id` TEXT NOT NULL,
    `provider_id` TEXT NOT NULL,
    `contract_index` INTEGER,
    `fee_payer_id` INTEGER,
    `payload` TEXT,
    `callback_method` TEXT,
    `callback_params_json` TEXT,
    `redundancy` INTEGER,
    `deadline_block` INTEGER,
    `gas_escrow` TEXT,
    `fee_tick_id` INTEGER,
    `fee_amount` TEXT,
    `request_status` TEXT,
    `resolved_block` INTEGER,
    `responsible_set_json` TEXT,
    `origin_chain` TEXT,
    `origin_action_index` INTEGER,
    `response_hash` TEXT,
    `response_payload` TEXT,
    `response_status` TEXT,
    `meta` TEXT,
    `validator_signatures` TEXT,
    `callback_execute_action_index` INTEGER,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `balances` (
    `id` INTEGER NOT NULL,
    `address_id` INTEGER,
    `tick_id` INTEGER,
    `amount` TEXT,
    PRIMARY KEY (`id`),
    UNIQUE (`address_id`, `tick_id`)
);

CREATE TABLE `batches` (
    `action_index` INTEGER NOT NULL,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `bet_cancels` (
    `action_index` INTEGER NOT NULL,
    `feed_action_index` INTEGER,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `bet_feed_statuses` (
    `action_index` INTEGER NOT NULL,
    `feed_action_index` INTEGER NOT NULL,
    `status_id` INTEGER
);
CREATE INDEX `bet_feed_statuses_action_index` ON `bet_feed_statuses` (`action_index`);

CREATE TABLE `bet_feeds` (
    `action_index` INTEGER NOT NULL,
    `label` TEXT,
    `outcomes` TEXT,
    `tick_id` INTEGER,
    `fee` TEXT,
    `deadline` INTEGER,
    `refund_window` INTEGER,
    `expire_at` INTEGER,
    `min_amount` TEXT,
    `allow_list` INTEGER,
    `block_list` INTEGER,
    `details` TEXT,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    `feed_status_id` INTEGER,
    `closed_block` INTEGER,
    `terminal_block` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `bet_resolves` (
    `action_index` INTEGER NOT NULL,
    `feed_action_index` INTEGER,
    `outcome` INTEGER,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `bet_statuses` (
    `action_index` INTEGER NOT NULL,
    `bet_action_index` INTEGER NOT NULL,
    `status_id` INTEGER
);
CREATE INDEX `bet_statuses_action_index` ON `bet_statuses` (`action_index`);

CREATE TABLE `bets` (
    `action_index` INTEGER NOT NULL,
    `feed_action_index` INTEGER NOT NULL,
    `outcome` INTEGER,
    `tick_id` INTEGER,
    `amount` TEXT,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    `bet_status_id` INTEGER,
    `settled_block` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `blocks` (
    `id` INTEGER NOT NULL,
    `block_index` INTEGER,
    `block_time` INTEGER,
    `ledger_hash_id` INTEGER,
    `actions_hash_id` INTEGER,
    `contract_hash_id` INTEGER,
    `state_hash_id` INTEGER,
    PRIMARY KEY (`id`)
);
CREATE INDEX `blocks_block_index` ON `blocks` (`block_index`);

CREATE TABLE `broadcasts` (
    `action_index` INTEGER NOT NULL,
    `message` TEXT,
    `value` TEXT,
    `fee` TEXT,
    `memo_id` INTEGER,
    `broadcast_action_index` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `callbacks` (
    `action_index` INTEGER NOT NULL,
    `tick_id` INTEGER,
    `callback_tick_id` INTEGER,
    `callback_amount` TEXT,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `capability_slash_debits` (
    `id` INTEGER NOT NULL,
    `slash_action_index` INTEGER NOT NULL,
    `target_table` TEXT NOT NULL,
    `stake_action_index` INTEGER NOT NULL,
    `prev_amount` TEXT NOT NULL,
    `amount` TEXT NOT NULL,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`id`)
);

CREATE TABLE `capability_slash_events` (
    `id` INTEGER NOT NULL,
    `slash_action_index` INTEGER NOT NULL,
    `signing_pubkey_id` INTEGER NOT NULL,
    `capability` TEXT NOT NULL,
    `equiv_key` TEXT NOT NULL,
    `amount` TEXT NOT NULL,
    `bounty_amount` TEXT NOT NULL DEFAULT '0',
    `treasury_amount` TEXT NOT NULL DEFAULT '0',
    `submitter_id` INTEGER,
    `destination_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`id`)
);

CREATE TABLE `capability_snapshots` (
    `id` INTEGER NOT NULL,
    `snapshot_block` INTEGER NOT NULL,
    `capability` TEXT NOT NULL,
    `signing_pubkey` TEXT NOT NULL,
    `amount` TEXT NOT NULL,
    `source` TEXT NOT NULL DEFAULT '',
    `created_at` TEXT DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`snapshot_block`, `capability`, `signing_pubkey`, `source`)
);

CREATE TABLE `coinpay_expires` (
    `action_index` INTEGER NOT NULL,
    `obligation_action_index` INTEGER NOT NULL,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `coinpay_obligations` (
    `action_index` INTEGER NOT NULL,
    `payer_address_id` INTEGER NOT NULL,
    `payee_address_id` INTEGER NOT NULL,
    `coin_id` INTEGER NOT NULL,
    `coin_amount` TEXT NOT NULL,
    `expiration` INTEGER NOT NULL,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `coinpay_statuses` (
    `action_index` INTEGER NOT NULL,
    `coinpay_action_index` INTEGER NOT NULL,
    `status_id` INTEGER
);
CREATE INDEX `coinpay_statuses_action_index` ON `coinpay_statuses` (`action_index`);

CREATE TABLE `coinpays` (
    `action_index` INTEGER NOT NULL,
    `obligation_action_index` INTEGER NOT NULL,
    `coin_amount` TEXT NOT NULL,
    `txid` TEXT NOT NULL,
    `vout` INTEGER NOT NULL,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `contract_delegation_rotations` (
    `id` INTEGER NOT NULL,
    `target_table` TEXT NOT NULL,
    `delegation_action_index` INTEGER NOT NULL,
    `stake_action_index` INTEGER NOT NULL,
    `prev_signing_pubkey_id` INTEGER NOT NULL,
    `new_signing_pubkey_id` INTEGER NOT NULL,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`id`)
);

CREATE TABLE `contract_delegations` (
    `action_index` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `signing_pubkey_id` INTEGER NOT NULL,
    `target_contract_index` INTEGER NOT NULL,
    `tick_id` INTEGER,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    `activation_block` INTEGER NOT NULL DEFAULT 0,
    `deactivation_block` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `contract_emissions` (
    `id` INTEGER NOT NULL,
    `execution_index` INTEGER NOT NULL,
    `emitted_action` TEXT NOT NULL,
    `action_index` INTEGER,
    `position` INTEGER NOT NULL,
    PRIMARY KEY (`id`)
);
CREATE INDEX `contract_emissions_action_index` ON `contract_emissions` (`action_index`);

CREATE TABLE `contract_executions` (
    `action_index` INTEGER NOT NULL,
    `contract_index` INTEGER,
    `caller_id` INTEGER NOT NULL,
    `method_name` TEXT,
    `input_params` TEXT,
    `gas_used` INTEGER NOT NULL,
    `gas_limit` INTEGER NOT NULL,
    `status_id` INTEGER NOT NULL,
    `error_message` TEXT,
    `emitted_count` INTEGER NOT NULL DEFAULT 0,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `contract_permissions` (
    `action_index` INTEGER NOT NULL,
    `contract_index` INTEGER NOT NULL,
    `permissions` TEXT,
    `max_take_bps` INTEGER,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `contract_slash_debits` (
    `id` INTEGER NOT NULL,
    `execution_index` INTEGER NOT NULL,
    `slash_position` INTEGER NOT NULL,
    `target_table` TEXT NOT NULL,
    `stake_action_index` INTEGER NOT NULL,
    `prev_amount` TEXT NOT NULL,
    `amount` TEXT NOT NULL,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`id`)
);

CREATE TABLE `contract_stakes` (
    `action_index` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `version` INTEGER NOT NULL DEFAULT 3,
    `signing_pubkey_id` INTEGER NOT NULL,
    `target_contract_index` INTEGER,
    `tick_id` INTEGER,
    `amount` TEXT NOT NULL,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    `activation_block` INTEGER NOT NULL DEFAULT 0,
    `deactivation_block` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `contract_state` (
    `id` INTEGER NOT NULL,
    `contract_index` INTEGER NOT NULL,
    `state_key` TEXT NOT NULL,
    `state_key_bin` TEXT AS (`state_key`) VIRTUAL,
    `state_value` TEXT,
    `block_index` INTEGER NOT NULL,
    `action_index` INTEGER NOT NULL,
    PRIMARY KEY (`id`)
);
CREATE INDEX `contract_state_action_index` ON `contract_state` (`action_index`);

CREATE TABLE `contract_unstakes` (
    `action_index` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `signing_pubkey_id` INTEGER NOT NULL,
    `target_contract_index` INTEGER,
    `tick_id` INTEGER,
    `cooldown_end_block` INTEGER NOT NULL,
    `amount` TEXT NOT NULL,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `contracts` (
    `action_index` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `code` TEXT NOT NULL,
    `code_hash` TEXT NOT NULL,
    `api_version` INTEGER NOT NULL DEFAULT 1,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    `cooldown_blocks` INTEGER,
    `slash_destination_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `credits` (
    `action_index` INTEGER NOT NULL,
    `address_id` INTEGER,
    `tick_id` INTEGER,
    `amount` TEXT
);
CREATE INDEX `credits_action_index` ON `credits` (`action_index`);

CREATE TABLE `cross_chain_call_callbacks` (
    `action_index` INTEGER NOT NULL,
    `call_id` TEXT NOT NULL,
    `result_status` TEXT NOT NULL,
    `block_index` INTEGER NOT NULL,
    UNIQUE (`call_id`)
);
CREATE INDEX `cross_chain_call_callbacks_action_index` ON `cross_chain_call_callbacks` (`action_index`);

CREATE TABLE `cross_chain_call_executions` (
    `action_index` INTEGER NOT NULL,
    `call_id` TEXT NOT NULL,
    `execute_action_index` INTEGER,
    `result_status` TEXT NOT NULL,
    `return_payload_b64` TEXT,
    `gas_used` INTEGER NOT NULL DEFAULT 0,
    `block_index` INTEGER NOT NULL,
    UNIQUE (`call_id`)
);
CREATE INDEX `cross_chain_call_executions_action_index` ON `cross_chain_call_executions` (`action_index`);

CREATE TABLE `cross_chain_call_rejections` (
    `call_id` TEXT NOT NULL,
    `reason` TEXT NOT NULL,
    `detail` TEXT,
    `attempts` INTEGER NOT NULL DEFAULT 1,
    `first_block` INTEGER NOT NULL,
    `last_block` INTEGER NOT NULL,
    PRIMARY KEY (`call_id`)
);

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
    `finalizing_view` INTEGER NOT NULL DEFAULT 0,
    `status` TEXT NOT NULL DEFAULT 'finalized',
    `result_status` TEXT,
    `return_payload_b64` TEXT,
    `validator_signatures` TEXT NOT NULL,
    `push_generation` INTEGER NOT NULL DEFAULT 0,
    `created_at` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`call_id`, `phase`)
);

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
    `a_push_generation` INTEGER NOT NULL DEFAULT 0,
    `b_push_generation` INTEGER NOT NULL DEFAULT 0,
    `created_at` TEXT DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`match_id`)
);

CREATE TABLE `cross_chain_settlements` (
    `action_index` INTEGER NOT NULL,
    `match_id` TEXT NOT NULL,
    `local_action_index` INTEGER NOT NULL,
    `block_index` INTEGER NOT NULL,
    `a_chain` TEXT,
    `a_action_index` INTEGER,
    `b_chain` TEXT,
    `b_action_index` INTEGER,
    UNIQUE (`match_id`)
);
CREATE INDEX `cross_chain_settlements_action_index` ON `cross_chain_settlements` (`action_index`);

CREATE TABLE `debits` (
    `action_index` INTEGER NOT NULL,
    `address_id` INTEGER,
    `tick_id` INTEGER,
    `amount` TEXT
);
CREATE INDEX `debits_action_index` ON `debits` (`action_index`);

CREATE TABLE `delegations` (
    `action_index` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `signing_pubkey_id` INTEGER NOT NULL,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    `activation_block` INTEGER NOT NULL DEFAULT 0,
    `deactivation_block` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `deploy_chunks` (
    `action_index` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `code_hash` TEXT NOT NULL,
    `chunk_index` INTEGER NOT NULL,
    `total_chunks` INTEGER NOT NULL,
    `code_part` TEXT NOT NULL,
    `block_index` INTEGER NOT NULL,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `deposits` (
    `action_index` INTEGER NOT NULL,
    `contract_index` INTEGER,
    `source_id` INTEGER NOT NULL,
    `tick_id` INTEGER,
    `amount` TEXT NOT NULL,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `destroys` (
    `action_index` INTEGER NOT NULL,
    `tick_id` INTEGER,
    `amount` TEXT,
    `memo_id` INTEGER,
    `status_id` INTEGER
);
CREATE INDEX `destroys_action_index` ON `destroys` (`action_index`);

CREATE TABLE `dispenser_cancels` (
    `action_index` INTEGER NOT NULL,
    `dispenser_action_index` INTEGER NOT NULL,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `dispenser_closes` (
    `action_index` INTEGER NOT NULL,
    `dispenser_action_index` INTEGER NOT NULL,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `dispenser_edits` (
    `action_index` INTEGER NOT NULL,
    `dispenser_action_index` INTEGER NOT NULL,
    `give_escrow` TEXT,
    `expiration` INTEGER,
    `allow_list` INTEGER,
    `block_list` INTEGER,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `dispenser_expires` (
    `action_index` INTEGER NOT NULL,
    `dispenser_action_index` INTEGER NOT NULL,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `dispenser_statuses` (
    `action_index` INTEGER NOT NULL,
    `dispenser_action_index` INTEGER NOT NULL,
    `cancelled_by_id` INTEGER,
    `status_id` INTEGER
);
CREATE INDEX `dispenser_statuses_action_index` ON `dispenser_statuses` (`action_index`);

CREATE TABLE `dispensers` (
    `action_index` INTEGER NOT NULL,
    `give_coin_id` INTEGER,
    `give_tick_id` INTEGER,
    `give_amount` TEXT,
    `give_escrow` TEXT,
    `give_ownership` INTEGER NOT NULL DEFAULT 0,
    `get_coin_id` INTEGER,
    `get_tick_id` INTEGER,
    `get_amount` TEXT,
    `get_address_id` INTEGER,
    `fiat_id` INTEGER,
    `fiat_amount` TEXT,
    `oracle_address_id` INTEGER,
    `expiration` INTEGER,
    `allow_list` INTEGER,
    `block_list` INTEGER,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `dispenses` (
    `action_index` INTEGER NOT NULL,
    `dispenser_action_index` INTEGER,
    `give_coin_id` INTEGER,
    `give_tick_id` INTEGER,
    `give_amount` TEXT,
    `get_coin_id` INTEGER,
    `get_tick_id` INTEGER,
    `get_amount` TEXT,
    `destination_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `dividends` (
    `action_index` INTEGER NOT NULL,
    `tick_id` INTEGER,
    `dividend_tick_id` INTEGER,
    `amount` TEXT,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `escrow_leaf_journal` (
    `id` INTEGER NOT NULL,
    `address_id` INTEGER NOT NULL,
    `tick_id` INTEGER NOT NULL,
    `locked_amount` TEXT,
    `block_index` INTEGER NOT NULL,
    `action_index` INTEGER,
    PRIMARY KEY (`id`)
);
CREATE INDEX `escrow_leaf_journal_action_index` ON `escrow_leaf_journal` (`action_index`);

CREATE TABLE `escrows` (
    `action_index` INTEGER NOT NULL,
    `address_id` INTEGER,
    `tick_id` INTEGER,
    `amount` TEXT
);
CREATE INDEX `escrows_action_index` ON `escrows` (`action_index`);

CREATE TABLE `events` (
    `id` INTEGER NOT NULL,
    `time` TEXT,
    `code` TEXT,
    `data` TEXT,
    `witness_time` TEXT,
    `witness_hash` TEXT,
    PRIMARY KEY (`id`)
);

CREATE TABLE `fees` (
    `action_index` INTEGER NOT NULL,
    `tick_id` INTEGER,
    `amount` TEXT,
    `method` INTEGER NOT NULL,
    `destination_id` INTEGER,
    `gas_cost` INTEGER DEFAULT 0,
    `gas_price` TEXT DEFAULT '0',
    `xchain_amount` TEXT DEFAULT '0',
    `payment_mode` INTEGER NOT NULL DEFAULT 2,
    `native_coin_amount` TEXT,
    `native_coin` TEXT,
    `oracle_round` INTEGER,
    `fee_preference` INTEGER NOT NULL DEFAULT 2,
    `status_id` INTEGER,
    `fee_version` INTEGER NOT NULL DEFAULT 1,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `files` (
    `action_index` INTEGER NOT NULL,
    `name` TEXT,
    `title` TEXT,
    `type_id` INTEGER,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `full_node_verifications` (
    `id` INTEGER NOT NULL,
    `action_index` INTEGER NOT NULL,
    `challenge_id` TEXT NOT NULL,
    `epoch_height` INTEGER NOT NULL,
    `target_height` INTEGER NOT NULL,
    `signing_pubkey_id` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `passed` INTEGER NOT NULL DEFAULT 1,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE (`epoch_height`, `signing_pubkey_id`)
);
CREATE INDEX `full_node_verifications_action_index` ON `full_node_verifications` (`action_index`);

CREATE TABLE `gated_files` (
    `action_index` INTEGER NOT NULL,
    `gate_ticker` TEXT NOT NULL,
    `encryption_method` INTEGER NOT NULL,
    `key_hash` TEXT NOT NULL,
    `publisher_address` TEXT NOT NULL DEFAULT '',
    `gate_min_amount` TEXT,
    `status_id` INTEGER,
    `raw_data` BLOB,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `icons` (
    `id` INTEGER NOT NULL,
    `token_id` INTEGER NOT NULL,
    `description_hash` TEXT,
    `source_url` TEXT,
    `source_hash` TEXT,
    `icon_hash` TEXT,
    `status` TEXT NOT NULL DEFAULT 'pending',
    `attempts` INTEGER NOT NULL DEFAULT 0,
    `last_error` TEXT,
    `next_retry_at` TEXT,
    `last_checked_at` TEXT,
    `created` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    `updated` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`token_id`)
);

CREATE TABLE `index_actions` (
    `id` INTEGER NOT NULL,
    `action` TEXT NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE (`action`)
);

CREATE TABLE `index_addresses` (
    `id` INTEGER NOT NULL,
    `address` TEXT NOT NULL,
    `block_index` INTEGER,
    PRIMARY KEY (`id`),
    UNIQUE (`address`)
);

CREATE TABLE `index_coins` (
    `id` INTEGER NOT NULL,
    `coin` TEXT NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE (`coin`)
);

CREATE TABLE `index_fiats` (
    `id` INTEGER NOT NULL,
    `code` TEXT NOT NULL,
    `name` TEXT,
    PRIMARY KEY (`id`),
    UNIQUE (`code`)
);

INSERT INTO `index_fiats` VALUES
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

CREATE TABLE `index_memos` (
    `id` INTEGER NOT NULL,
    `memo` TEXT NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE (`memo`)
);

CREATE TABLE `index_mime_types` (
    `id` INTEGER NOT NULL,
    `type` TEXT NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE (`type`)
);

CREATE TABLE `index_pubkeys` (
    `id` INTEGER NOT NULL,
    `pubkey` TEXT NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE (`pubkey`)
);

CREATE TABLE `index_statuses` (
    `id` INTEGER NOT NULL,
    `status` TEXT NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE (`status`)
);

CREATE TABLE `index_tickers` (
    `id` INTEGER NOT NULL,
    `tick` TEXT NOT NULL,
    `block_index` INTEGER,
    PRIMARY KEY (`id`),
    UNIQUE (`tick`)
);

CREATE TABLE `index_transactions` (
    `id` INTEGER NOT NULL,
    `hash` TEXT NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE (`hash`)
);

CREATE TABLE `issues` (
    `action_index` INTEGER NOT NULL,
    `tick_id` INTEGER,
    `max_supply` TEXT,
    `max_mint` TEXT,
    `decimals` TEXT,
    `description` TEXT,
    `mint_supply` TEXT,
    `transfer_id` INTEGER,
    `transfer_supply_id` INTEGER,
    `lock_max_supply` TEXT,
    `lock_mint` TEXT,
    `lock_mint_supply` TEXT,
    `lock_max_mint` TEXT,
    `lock_description` TEXT,
    `lock_sleep` TEXT,
    `lock_callback` TEXT,
    `callback_block` TEXT,
    `callback_tick_id` INTEGER,
    `callback_amount` TEXT,
    `allow_list` INTEGER,
    `block_list` INTEGER,
    `mint_address_max` TEXT,
    `mint_start_block` TEXT,
    `mint_stop_block` TEXT,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `links` (
    `action_index` INTEGER NOT NULL,
    `coin1_id` INTEGER,
    `coin1_action_index` INTEGER,
    `coin2_id` INTEGER,
    `coin2_action_index` INTEGER,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `list_edits` (
    `action_index` INTEGER NOT NULL,
    `item_id` INTEGER,
    `status_id` INTEGER
);
CREATE INDEX `list_edits_action_index` ON `list_edits` (`action_index`);

CREATE TABLE `list_items` (
    `action_index` INTEGER NOT NULL,
    `item_id` INTEGER
);
CREATE INDEX `list_items_action_index` ON `list_items` (`action_index`);

CREATE TABLE `list_items_invalid` (
    `action_index` INTEGER NOT NULL,
    `item_id` INTEGER,
    `status_id` INTEGER
);
CREATE INDEX `list_items_invalid_action_index` ON `list_items_invalid` (`action_index`);

CREATE TABLE `lists` (
    `action_index` INTEGER NOT NULL,
    `type` TEXT,
    `edit` TEXT,
    `list_action_index` INTEGER,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `mappings_actions` (
    `action_index` INTEGER NOT NULL,
    `type_id` INTEGER,
    `id` INTEGER NOT NULL
);
CREATE INDEX `mappings_actions_action_index` ON `mappings_actions` (`action_index`);

CREATE TABLE `mappings_files` (
    `action_index` INTEGER NOT NULL,
    `type_id` INTEGER NOT NULL,
    `id` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`, `type_id`, `id`)
);

CREATE TABLE `markets` (
    `id` INTEGER NOT NULL,
    `tick1_id` INTEGER,
    `tick1_price` TEXT NOT NULL DEFAULT '0',
    `tick1_bid` TEXT NOT NULL DEFAULT '0',
    `tick1_ask` TEXT NOT NULL DEFAULT '0',
    `tick1_24hr_price` TEXT NOT NULL DEFAULT '0',
    `tick1_24hr_high` TEXT NOT NULL DEFAULT '0',
    `tick1_24hr_low` TEXT NOT NULL DEFAULT '0',
    `tick1_24hr_change` TEXT NOT NULL DEFAULT '0',
    `tick1_24hr_volume` TEXT NOT NULL DEFAULT '0',
    `tick2_id` INTEGER,
    `tick2_price` TEXT NOT NULL DEFAULT '0',
    `tick2_bid` TEXT NOT NULL DEFAULT '0',
    `tick2_ask` TEXT NOT NULL DEFAULT '0',
    `tick2_24hr_price` TEXT NOT NULL DEFAULT '0',
    `tick2_24hr_high` TEXT NOT NULL DEFAULT '0',
    `tick2_24hr_low` TEXT NOT NULL DEFAULT '0',
    `tick2_24hr_change` TEXT NOT NULL DEFAULT '0',
    `tick2_24hr_volume` TEXT NOT NULL DEFAULT '0',
    `last_updated` INTEGER,
    PRIMARY KEY (`id`),
    UNIQUE (`tick1_id`, `tick2_id`)
);

CREATE TABLE `merkle_epochs` (
    `id` INTEGER NOT NULL,
    `epoch` INTEGER NOT NULL,
    `start_block` INTEGER NOT NULL,
    `end_block` INTEGER NOT NULL,
    `merkle_root` TEXT NOT NULL,
    `leaf_count` INTEGER NOT NULL,
    `created_at` TEXT DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`epoch`)
);

CREATE TABLE `merkle_reorgs` (
    `id` INTEGER NOT NULL,
    `reorg_block` INTEGER NOT NULL,
    `epoch` INTEGER NOT NULL,
    `start_block` INTEGER NOT NULL,
    `end_block` INTEGER NOT NULL,
    `old_root` TEXT NOT NULL,
    `new_root` TEXT,
    `detected_at` TEXT DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`)
);

CREATE TABLE `messages` (
    `action_index` INTEGER NOT NULL,
    `coin` TEXT,
    `destination_id` INTEGER,
    `encryption_method` TEXT,
    `encryption_key` TEXT,
    `encrypted_message` TEXT,
    `plaintext_message` TEXT,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `mints` (
    `action_index` INTEGER NOT NULL,
    `tick_id` INTEGER,
    `amount` TEXT,
    `destination_id` INTEGER,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `oracle_prices` (
    `id` INTEGER NOT NULL,
    `source_address` TEXT NOT NULL,
    `source_chain` TEXT NOT NULL,
    `coin` TEXT NOT NULL,
    `tick` TEXT NOT NULL,
    `fiat` TEXT NOT NULL,
    `value` TEXT NOT NULL,
    `fee` TEXT,
    `memo` TEXT,
    `block_time` INTEGER NOT NULL,
    `effective_at` INTEGER NOT NULL,
    `action_index` INTEGER NOT NULL,
    `push_generation` INTEGER NOT NULL DEFAULT 0,
    `created_at` TEXT DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`source_chain`, `action_index`)
);
CREATE INDEX `oracle_prices_action_index` ON `oracle_prices` (`action_index`);

CREATE TABLE `order_cancels` (
    `action_index` INTEGER NOT NULL,
    `order_action_index` INTEGER NOT NULL,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `order_edits` (
    `action_index` INTEGER NOT NULL,
    `order_action_index` INTEGER NOT NULL,
    `expiration` INTEGER,
    `allow_list` INTEGER,
    `block_list` INTEGER,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `order_expires` (
    `action_index` INTEGER NOT NULL,
    `order_action_index` INTEGER NOT NULL,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `order_matches` (
    `action_index` INTEGER NOT NULL,
    `give_action_index` INTEGER NOT NULL,
    `give_coin_id` INTEGER NOT NULL,
    `give_tick_id` INTEGER,
    `give_amount` TEXT,
    `get_action_index` INTEGER NOT NULL,
    `get_coin_id` INTEGER NOT NULL,
    `get_tick_id` INTEGER,
    `get_amount` TEXT,
    `settlement_type` TEXT DEFAULT 'instant',
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `order_statuses` (
    `action_index` INTEGER NOT NULL,
    `order_action_index` INTEGER NOT NULL,
    `status_id` INTEGER
);
CREATE INDEX `order_statuses_action_index` ON `order_statuses` (`action_index`);

CREATE TABLE `orders` (
    `action_index` INTEGER NOT NULL,
    `give_coin_id` INTEGER,
    `give_tick_id` INTEGER,
    `give_amount` TEXT,
    `get_coin_id` INTEGER,
    `get_tick_id` INTEGER,
    `get_amount` TEXT,
    `get_address_id` INTEGER,
    `give_ownership` INTEGER NOT NULL DEFAULT 0,
    `get_ownership` INTEGER NOT NULL DEFAULT 0,
    `expiration` INTEGER,
    `allow_list` INTEGER,
    `block_list` INTEGER,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    `payout_legs` TEXT,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `pending_hub_pushes` (
    `id` INTEGER NOT NULL,
    `push_type` TEXT NOT NULL,
    `action_index` INTEGER NOT NULL,
    `payload` TEXT NOT NULL,
    `attempts` INTEGER NOT NULL DEFAULT 0,
    `last_attempted_at` TEXT,
    `last_error` TEXT,
    `status` TEXT NOT NULL DEFAULT 'pending',
    `created_at` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`)
);
CREATE INDEX `pending_hub_pushes_action_index` ON `pending_hub_pushes` (`action_index`);

CREATE TABLE `poll_results` (
    `action_index` INTEGER NOT NULL,
    `block_index` INTEGER NOT NULL,
    `poll_index` INTEGER NOT NULL,
    `option_index` INTEGER NOT NULL,
    `total_weight` TEXT,
    `voter_count` INTEGER,
    `resolved_block` INTEGER,
    `status_id` INTEGER,
    UNIQUE (`poll_index`, `option_index`)
);
CREATE INDEX `poll_results_action_index` ON `poll_results` (`action_index`);

CREATE TABLE `polls` (
    `action_index` INTEGER NOT NULL,
    `block_index` INTEGER NOT NULL,
    `tick_id` INTEGER,
    `end_block` INTEGER,
    `options` TEXT,
    `max_selections` INTEGER,
    `tally_mode` TEXT,
    `weight_mode` TEXT,
    `quorum` TEXT,
    `min_voters` INTEGER,
    `min_vote_balance` TEXT,
    `decide_threshold` TEXT,
    `question` TEXT,
    `poll_status` TEXT NOT NULL DEFAULT 'open',
    `winning_option` INTEGER,
    `total_weight` TEXT,
    `total_voters` INTEGER,
    `quorum_met` INTEGER,
    `min_voters_met` INTEGER,
    `fail_reason` TEXT,
    `decided_early` INTEGER,
    `effective_close_block` INTEGER,
    `finalized_action_index` INTEGER,
    `resolved_block` INTEGER,
    `deposit_amount` TEXT,
    `deposit_address_id` INTEGER,
    `deposit_resolved` TEXT,
    `callback_contract_index` INTEGER,
    `callback_method` TEXT,
    `callback_params` TEXT,
    `callback_on` TEXT,
    `gas_escrow` TEXT,
    `callback_execute_action_index` INTEGER,
    `callback_delay_blocks` INTEGER,
    `callback_due_block` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `price_snapshots` (
    `id` INTEGER NOT NULL,
    `round_number` INTEGER NOT NULL,
    `coin_pair` TEXT NOT NULL,
    `price` TEXT,
    `reference_block` INTEGER NOT NULL DEFAULT 0,
    `reference_chain` TEXT NOT NULL DEFAULT 'BTC',
    `block_timestamp` INTEGER NOT NULL DEFAULT 0,
    `validator_count` INTEGER NOT NULL,
    `consensus_round` INTEGER DEFAULT 1,
    `consensus_proof` TEXT NOT NULL,
    `status` TEXT NOT NULL,
    `source_chain` TEXT NOT NULL DEFAULT 'DOGE',
    `source_action_index` INTEGER,
    `push_generation` INTEGER NOT NULL DEFAULT 0,
    `created_at` TEXT DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`round_number`, `coin_pair`)
);

CREATE TABLE `prices` (
    `action_index` INTEGER NOT NULL,
    `version` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `round_number` INTEGER,
    `round_timestamp` INTEGER,
    `pair_count` INTEGER,
    `pairs_json` TEXT,
    `sig_count` INTEGER,
    `sigs_json` TEXT,
    `coin_id` INTEGER,
    `tick_id` INTEGER,
    `fiat_id` INTEGER,
    `value` TEXT,
    `fee` TEXT,
    `memo_id` INTEGER,
    `validation_status` TEXT NOT NULL DEFAULT 'pending',
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `pubkeys` (
    `address_id` INTEGER NOT NULL,
    `pubkey` TEXT NOT NULL,
    PRIMARY KEY (`address_id`)
);

CREATE TABLE `push_generations` (
    `coin` TEXT NOT NULL,
    `generation` INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (`coin`)
);

CREATE TABLE `recovery_pending_rewards` (
    `id` INTEGER NOT NULL,
    `source_address` TEXT NOT NULL,
    `validator_pubkey` TEXT NOT NULL,
    `reward_type` TEXT NOT NULL,
    `round_reference` INTEGER,
    `amount` TEXT NOT NULL,
    `block_index` INTEGER NOT NULL,
    `source_id` INTEGER,
    `applied` INTEGER NOT NULL DEFAULT 0,
    `applied_block` INTEGER,
    PRIMARY KEY (`id`)
);

CREATE TABLE `reward_claims` (
    `action_index` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `amount` TEXT NOT NULL,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `schema_migrations` (
    `name` TEXT NOT NULL,
    `checksum` TEXT NOT NULL,
    `mode` TEXT NOT NULL DEFAULT 'manual',
    `applied_at` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`name`)
);

CREATE TABLE `sends` (
    `action_index` INTEGER NOT NULL,
    `tick_id` INTEGER,
    `destination_id` INTEGER,
    `amount` TEXT,
    `memo_id` INTEGER,
    `status_id` INTEGER
);
CREATE INDEX `sends_action_index` ON `sends` (`action_index`);

CREATE TABLE `slash_events` (
    `id` INTEGER NOT NULL,
    `execution_index` INTEGER NOT NULL,
    `target_contract_index` INTEGER NOT NULL,
    `signing_pubkey_id` INTEGER NOT NULL,
    `tick_id` INTEGER NOT NULL,
    `amount` TEXT NOT NULL,
    `destination_id` INTEGER NOT NULL,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`id`)
);

CREATE TABLE `sleeps` (
    `action_index` INTEGER NOT NULL,
    `type` INTEGER,
    `tick_id` INTEGER,
    `resume_block` TEXT,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `stake_key_revocations` (
    `action_index` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `signing_pubkey_id` INTEGER NOT NULL,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    `deactivation_block` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `stakes` (
    `action_index` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `version` INTEGER NOT NULL DEFAULT 1,
    `signing_pubkey_id` INTEGER NOT NULL,
    `amount` TEXT NOT NULL,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    `activation_block` INTEGER NOT NULL DEFAULT 0,
    `deactivation_block` INTEGER,
    PRIMARY KEY (`action_index`)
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
    `created_at` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`chain`, `network`, `checkpoint_seq`)
);

CREATE TABLE `state_tree_nodes` (
    `id` INTEGER NOT NULL,
    `node_hash` TEXT NOT NULL,
    `left_hash` TEXT NOT NULL,
    `right_hash` TEXT NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE (`node_hash`)
);

CREATE TABLE `state_tree_roots` (
    `id` INTEGER NOT NULL,
    `chain` TEXT NOT NULL,
    `network` TEXT NOT NULL,
    `block_index` INTEGER NOT NULL,
    `balances_root` TEXT NOT NULL,
    `stakes_root` TEXT NOT NULL,
    `state_root` TEXT NOT NULL,
    `block_merkle_root` TEXT NOT NULL,
    `contract_state_root` TEXT,
    `contract_state_root_shadow` TEXT,
    `balances_root_escrow_shadow` TEXT,
    `computed_at` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`chain`, `network`, `block_index`)
);

CREATE TABLE `swap_cancels` (
    `action_index` INTEGER NOT NULL,
    `swap_action_index` INTEGER NOT NULL,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `swap_edits` (
    `action_index` INTEGER NOT NULL,
    `swap_action_index` INTEGER NOT NULL,
    `expiration` INTEGER,
    `allow_list` INTEGER,
    `block_list` INTEGER,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `swap_expires` (
    `action_index` INTEGER NOT NULL,
    `swap_action_index` INTEGER NOT NULL,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `swap_matches` (
    `action_index` INTEGER NOT NULL,
    `give_action_index` INTEGER NOT NULL,
    `give_coin_id` INTEGER NOT NULL,
    `give_tick_id` INTEGER NOT NULL,
    `give_amount` TEXT,
    `get_action_index` INTEGER NOT NULL,
    `get_coin_id` INTEGER NOT NULL,
    `get_tick_id` INTEGER NOT NULL,
    `get_amount` TEXT,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `swap_statuses` (
    `action_index` INTEGER NOT NULL,
    `swap_action_index` INTEGER NOT NULL,
    `status_id` INTEGER
);
CREATE INDEX `swap_statuses_action_index` ON `swap_statuses` (`action_index`);

CREATE TABLE `swaps` (
    `action_index` INTEGER NOT NULL,
    `give_coin_id` INTEGER,
    `give_tick_id` INTEGER,
    `give_amount` TEXT,
    `get_coin_id` INTEGER,
    `get_tick_id` INTEGER,
    `get_amount` TEXT,
    `get_address_id` INTEGER,
    `give_ownership` INTEGER NOT NULL DEFAULT 0,
    `get_ownership` INTEGER NOT NULL DEFAULT 0,
    `expiration` INTEGER,
    `allow_list` INTEGER,
    `block_list` INTEGER,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    `payout_legs` TEXT,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `sweeps` (
    `action_index` INTEGER NOT NULL,
    `balances` INTEGER,
    `ownerships` INTEGER,
    `orders` INTEGER,
    `swaps` INTEGER,
    `dispensers` INTEGER,
    `destination_id` INTEGER,
    `memo_id` INTEGER,
    `status_id` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `sync_halt` (
    `id` INTEGER NOT NULL,
    `db_type` TEXT NOT NULL,
    `block_index` INTEGER NOT NULL,
    `reason` TEXT NOT NULL,
    `mismatches` TEXT,
    `sources` TEXT,
    `detected_at` TEXT DEFAULT CURRENT_TIMESTAMP,
    `cleared_at` TEXT,
    PRIMARY KEY (`id`)
);

CREATE TABLE `sync_meta` (
    `id` INTEGER NOT NULL,
    `block_index` INTEGER NOT NULL,
    `block_time` INTEGER,
    `ledger_hash` TEXT,
    `actions_hash` TEXT,
    `contract_hash` TEXT,
    `logged_at` TEXT DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`id`),
    UNIQUE (`block_index`)
);

CREATE TABLE `sync_state` (
    `state_key` TEXT NOT NULL,
    `state_value` TEXT,
    `updated_at` TEXT DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`state_key`)
);

CREATE TABLE `token_controllers` (
    `id` INTEGER NOT NULL,
    `action_index` INTEGER NOT NULL,
    `tick_id` INTEGER NOT NULL,
    `action_class` TEXT NOT NULL,
    `contract_index` INTEGER NOT NULL,
    `bound_by_id` INTEGER NOT NULL,
    `is_unbind` INTEGER NOT NULL DEFAULT 0,
    `cooldown_blocks` INTEGER NOT NULL DEFAULT 0,
    `cooldown_end_block` INTEGER,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE (`action_index`)
);

CREATE TABLE `tokens` (
    `id` INTEGER NOT NULL,
    `tick_id` INTEGER,
    `action_index` INTEGER,
    `last_action_index` INTEGER,
    `supply` TEXT,
    `max_supply` TEXT,
    `max_mint` TEXT,
    `decimals` INTEGER,
    `description` TEXT,
    `lock_max_supply` INTEGER NOT NULL DEFAULT 0,
    `lock_mint` INTEGER NOT NULL DEFAULT 0,
    `lock_mint_supply` INTEGER NOT NULL DEFAULT 0,
    `lock_max_mint` INTEGER NOT NULL DEFAULT 0,
    `lock_description` INTEGER NOT NULL DEFAULT 0,
    `lock_sleep` INTEGER NOT NULL DEFAULT 0,
    `lock_callback` INTEGER NOT NULL DEFAULT 0,
    `callback_block` INTEGER,
    `callback_tick_id` INTEGER,
    `callback_amount` TEXT,
    `allow_list` INTEGER,
    `block_list` INTEGER,
    `mint_address_max` TEXT,
    `mint_start_block` INTEGER,
    `mint_stop_block` INTEGER,
    `owner_id` INTEGER,
    `escrow_action_index` INTEGER,
    `coin_price` TEXT NOT NULL DEFAULT '0',
    `coin_floor` TEXT NOT NULL DEFAULT '0',
    PRIMARY KEY (`id`)
);

CREATE TABLE `transactions` (
    `tx_index` INTEGER NOT NULL,
    `block_index` INTEGER NOT NULL,
    `tx_hash_id` INTEGER NOT NULL,
    `source_id` INTEGER,
    `fee` INTEGER,
    `data` TEXT,
    PRIMARY KEY (`tx_index`)
);
CREATE INDEX `transactions_block_index` ON `transactions` (`block_index`);

CREATE TABLE `unstakes` (
    `action_index` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `signing_pubkey_id` INTEGER NOT NULL,
    `cooldown_end_block` INTEGER NOT NULL,
    `amount` TEXT NOT NULL,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `validator_rewards` (
    `id` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `signing_pubkey_id` INTEGER NOT NULL,
    `reward_type` TEXT NOT NULL,
    `round_reference` INTEGER,
    `amount` TEXT NOT NULL,
    `block_index` INTEGER NOT NULL,
    `derive_block_index` INTEGER,
    PRIMARY KEY (`id`),
    UNIQUE (`source_id`, `signing_pubkey_id`, `reward_type`, `round_reference`)
);

CREATE TABLE `vote_delegations` (
    `action_index` INTEGER NOT NULL,
    `block_index` INTEGER NOT NULL,
    `tick_id` INTEGER,
    `delegator_address_id` INTEGER,
    `delegate_address_id` INTEGER,
    `status_id` INTEGER
);
CREATE INDEX `vote_delegations_action_index` ON `vote_delegations` (`action_index`);

CREATE TABLE `votes` (
    `action_index` INTEGER NOT NULL,
    `block_index` INTEGER NOT NULL,
    `poll_index` INTEGER NOT NULL,
    `voter_address_id` INTEGER NOT NULL,
    `choice` INTEGER NOT NULL,
    `share` TEXT,
    `memo` TEXT,
    `resolved_block` INTEGER,
    `status_id` INTEGER,
    UNIQUE (`poll_index`, `voter_address_id`, `action_index`, `choice`)
);
CREATE INDEX `votes_action_index` ON `votes` (`action_index`);

CREATE TABLE `withdrawals` (
    `action_index` INTEGER NOT NULL,
    `contract_index` INTEGER,
    `source_id` INTEGER NOT NULL,
    `tick_id` INTEGER,
    `amount` TEXT NOT NULL,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `xcalls` (
    `action_index` INTEGER NOT NULL,
    `version` INTEGER NOT NULL,
    `call_id` TEXT NOT NULL,
    `contract_index` INTEGER,
    `target_chain` TEXT,
    `target_contract_index` INTEGER,
    `method` TEXT,
    `params_json` TEXT,
    `gas_limit` INTEGER,
    `cross_hops` INTEGER,
    `callback_method` TEXT,
    `callback_params_json` TEXT,
    `deadline_block` INTEGER,
    `request_status` TEXT,
    `result_status` TEXT,
    `result_payload` TEXT,
    `resolved_block` INTEGER,
    `callback_action_index` INTEGER,
    `block_index` INTEGER NOT NULL,
    `status_id` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);
