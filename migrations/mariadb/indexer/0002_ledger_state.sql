-- What the ledger needs beyond the protocol's tables to resume from any block.

CREATE TABLE IF NOT EXISTS `node_tip` (
    `id` BIGINT UNSIGNED NOT NULL,
    `blocks` BIGINT UNSIGNED NOT NULL,
    `tx_index` BIGINT UNSIGNED NOT NULL,
    `last_action` BIGINT UNSIGNED NOT NULL,
    `ledger_hash` MEDIUMTEXT NOT NULL,
    `actions_hash` MEDIUMTEXT NOT NULL,
    `contract_hash` MEDIUMTEXT NOT NULL,
    `balances_root` MEDIUMTEXT,
    PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_tokens` (
    `tick_id` BIGINT UNSIGNED NOT NULL,
    `token_id` BIGINT UNSIGNED NOT NULL,
    `first_action` BIGINT UNSIGNED NOT NULL,
    `last_action` BIGINT UNSIGNED NOT NULL,
    `owner_id` BIGINT UNSIGNED NOT NULL,
    `escrow_action` BIGINT UNSIGNED,
    `decimals` BIGINT UNSIGNED NOT NULL,
    `max_supply` MEDIUMTEXT,
    `max_mint` MEDIUMTEXT,
    `description` MEDIUMTEXT,
    `callback_block` MEDIUMTEXT,
    `callback_tick_id` BIGINT UNSIGNED NOT NULL,
    `callback_amount` MEDIUMTEXT,
    `allow_list` BIGINT UNSIGNED,
    `block_list` BIGINT UNSIGNED,
    `mint_address_max` MEDIUMTEXT,
    `mint_start_block` MEDIUMTEXT,
    `mint_stop_block` MEDIUMTEXT,
    `locks_sent` BIGINT UNSIGNED NOT NULL,
    `locks_set` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`tick_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_totals` (
    `tick_id` BIGINT UNSIGNED NOT NULL,
    `credits_less_debits` MEDIUMTEXT NOT NULL,
    `escrows` MEDIUMTEXT NOT NULL,
    PRIMARY KEY (`tick_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_empty_balances` (
    `id` BIGINT UNSIGNED NOT NULL,
    `address_id` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED NOT NULL,
    `is_holder` BIGINT UNSIGNED NOT NULL,
    `was_credited` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_minted` (
    `address_id` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED NOT NULL,
    `by_itself` MEDIUMTEXT NOT NULL,
    `credited` MEDIUMTEXT NOT NULL,
    PRIMARY KEY (`address_id`, `tick_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_issues` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_action_marks` (
    `word` BIGINT UNSIGNED NOT NULL,
    `valid` BIGINT UNSIGNED NOT NULL,
    `typed_files` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`word`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_preferences` (
    `address_id` BIGINT UNSIGNED NOT NULL,
    `burns_fees` BIGINT UNSIGNED NOT NULL,
    `requires_memo` BIGINT UNSIGNED NOT NULL,
    `hosts_any_dispenser` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`address_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_sleepers` (
    `address_id` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED NOT NULL,
    `resume_height` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`address_id`, `tick_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_lists` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `list_type` BIGINT UNSIGNED NOT NULL,
    `parent` BIGINT UNSIGNED,
    `items` LONGBLOB NOT NULL,
    PRIMARY KEY (`action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_list_heads` (
    `root` BIGINT UNSIGNED NOT NULL,
    `head` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`root`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_file_gates` (
    `first_action` BIGINT UNSIGNED NOT NULL,
    `tick_key` MEDIUMTEXT NOT NULL,
    `threshold` MEDIUMTEXT NOT NULL,
    PRIMARY KEY (`first_action`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_offers` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `kind` VARCHAR(16) NOT NULL,
    `status` VARCHAR(32) NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `get_address_id` BIGINT UNSIGNED NOT NULL,
    `give_tick_id` BIGINT UNSIGNED NOT NULL,
    `get_tick_id` BIGINT UNSIGNED NOT NULL,
    `give_amount` MEDIUMTEXT,
    `get_amount` MEDIUMTEXT,
    `gives_ownership` BIGINT UNSIGNED NOT NULL,
    `gets_ownership` BIGINT UNSIGNED NOT NULL,
    `cross_chain` BIGINT UNSIGNED NOT NULL,
    `price` MEDIUMTEXT NOT NULL,
    `give_remaining` MEDIUMTEXT NOT NULL,
    `get_remaining` MEDIUMTEXT NOT NULL,
    `allow_list` BIGINT UNSIGNED,
    `block_list` BIGINT UNSIGNED,
    `created_height` BIGINT UNSIGNED NOT NULL,
    `created_time` BIGINT UNSIGNED NOT NULL,
    `expiration` BIGINT UNSIGNED NOT NULL,
    `edited_height` BIGINT UNSIGNED NOT NULL,
    `earlier_expiration` BIGINT UNSIGNED NOT NULL,
    `cancelled_time` BIGINT UNSIGNED NOT NULL,
    `cancelled_by_id` BIGINT UNSIGNED NOT NULL,
    `swept_to_id` BIGINT UNSIGNED NOT NULL,
    `unpaid_matches` BIGINT UNSIGNED NOT NULL,
    `pricing` VARCHAR(16) NOT NULL,
    `refills` BIGINT UNSIGNED NOT NULL,
    `dispenses` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_dispenser_lists` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `dispenser` BIGINT UNSIGNED NOT NULL,
    `edited_time` BIGINT UNSIGNED NOT NULL,
    `allow_list` BIGINT UNSIGNED,
    `block_list` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_unpaid_matches` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `maker` BIGINT UNSIGNED NOT NULL,
    `taker` BIGINT UNSIGNED NOT NULL,
    `give_amount` MEDIUMTEXT NOT NULL,
    `get_amount` MEDIUMTEXT NOT NULL,
    `payee_id` BIGINT UNSIGNED NOT NULL,
    `coin_amount` MEDIUMTEXT NOT NULL,
    `expiration` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_trades` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `market_id` BIGINT UNSIGNED NOT NULL,
    `block_time` BIGINT UNSIGNED NOT NULL,
    `tick1_amount` MEDIUMTEXT NOT NULL,
    `tick2_amount` MEDIUMTEXT NOT NULL,
    `tick1_price` MEDIUMTEXT NOT NULL,
    `tick2_price` MEDIUMTEXT NOT NULL,
    PRIMARY KEY (`action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
