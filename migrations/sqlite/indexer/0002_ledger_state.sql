-- What the ledger needs beyond the protocol's tables to resume from any block.

CREATE TABLE `node_tip` (
    `id` INTEGER NOT NULL,
    `blocks` INTEGER NOT NULL,
    `tx_index` INTEGER NOT NULL,
    `last_action` INTEGER NOT NULL,
    `ledger_hash` TEXT NOT NULL,
    `actions_hash` TEXT NOT NULL,
    `contract_hash` TEXT NOT NULL,
    `balances_root` TEXT,
    PRIMARY KEY (`id`)
);

CREATE TABLE `node_tokens` (
    `tick_id` INTEGER NOT NULL,
    `token_id` INTEGER NOT NULL,
    `first_action` INTEGER NOT NULL,
    `last_action` INTEGER NOT NULL,
    `owner_id` INTEGER NOT NULL,
    `escrow_action` INTEGER,
    `decimals` INTEGER NOT NULL,
    `max_supply` TEXT,
    `max_mint` TEXT,
    `description` TEXT,
    `callback_block` TEXT,
    `callback_tick_id` INTEGER NOT NULL,
    `callback_amount` TEXT,
    `allow_list` INTEGER,
    `block_list` INTEGER,
    `mint_address_max` TEXT,
    `mint_start_block` TEXT,
    `mint_stop_block` TEXT,
    `locks_sent` INTEGER NOT NULL,
    `locks_set` INTEGER NOT NULL,
    PRIMARY KEY (`tick_id`)
);

CREATE TABLE `node_totals` (
    `tick_id` INTEGER NOT NULL,
    `credits_less_debits` TEXT NOT NULL,
    `escrows` TEXT NOT NULL,
    PRIMARY KEY (`tick_id`)
);

CREATE TABLE `node_empty_balances` (
    `id` INTEGER NOT NULL,
    `address_id` INTEGER NOT NULL,
    `tick_id` INTEGER NOT NULL,
    `is_holder` INTEGER NOT NULL,
    `was_credited` INTEGER NOT NULL,
    PRIMARY KEY (`id`)
);

CREATE TABLE `node_minted` (
    `address_id` INTEGER NOT NULL,
    `tick_id` INTEGER NOT NULL,
    `by_itself` TEXT NOT NULL,
    `credited` TEXT NOT NULL,
    PRIMARY KEY (`address_id`, `tick_id`)
) WITHOUT ROWID;

CREATE TABLE `node_issues` (
    `action_index` INTEGER NOT NULL,
    `tick_id` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `node_action_marks` (
    `word` INTEGER NOT NULL,
    `valid` INTEGER NOT NULL,
    `typed_files` INTEGER NOT NULL,
    PRIMARY KEY (`word`)
);

CREATE TABLE `node_preferences` (
    `address_id` INTEGER NOT NULL,
    `burns_fees` INTEGER NOT NULL,
    `requires_memo` INTEGER NOT NULL,
    `hosts_any_dispenser` INTEGER NOT NULL,
    PRIMARY KEY (`address_id`)
);

CREATE TABLE `node_sleepers` (
    `address_id` INTEGER NOT NULL,
    `tick_id` INTEGER NOT NULL,
    `resume_height` INTEGER NOT NULL,
    PRIMARY KEY (`address_id`, `tick_id`)
) WITHOUT ROWID;

CREATE TABLE `node_lists` (
    `action_index` INTEGER NOT NULL,
    `list_type` INTEGER NOT NULL,
    `parent` INTEGER,
    `items` BLOB NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `node_list_heads` (
    `root` INTEGER NOT NULL,
    `head` INTEGER NOT NULL,
    PRIMARY KEY (`root`)
);

CREATE TABLE `node_file_gates` (
    `first_action` INTEGER NOT NULL,
    `tick_key` TEXT NOT NULL,
    `threshold` TEXT NOT NULL,
    PRIMARY KEY (`first_action`)
);

CREATE TABLE `node_offers` (
    `action_index` INTEGER NOT NULL,
    `kind` TEXT NOT NULL,
    `status` TEXT NOT NULL,
    `source_id` INTEGER NOT NULL,
    `get_address_id` INTEGER NOT NULL,
    `give_tick_id` INTEGER NOT NULL,
    `get_tick_id` INTEGER NOT NULL,
    `give_amount` TEXT,
    `get_amount` TEXT,
    `gives_ownership` INTEGER NOT NULL,
    `gets_ownership` INTEGER NOT NULL,
    `cross_chain` INTEGER NOT NULL,
    `price` TEXT NOT NULL,
    `give_remaining` TEXT NOT NULL,
    `get_remaining` TEXT NOT NULL,
    `allow_list` INTEGER,
    `block_list` INTEGER,
    `created_height` INTEGER NOT NULL,
    `created_time` INTEGER NOT NULL,
    `expiration` INTEGER NOT NULL,
    `edited_height` INTEGER NOT NULL,
    `earlier_expiration` INTEGER NOT NULL,
    `cancelled_time` INTEGER NOT NULL,
    `cancelled_by_id` INTEGER NOT NULL,
    `swept_to_id` INTEGER NOT NULL,
    `unpaid_matches` INTEGER NOT NULL,
    `pricing` TEXT NOT NULL,
    `refills` INTEGER NOT NULL,
    `dispenses` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `node_dispenser_lists` (
    `action_index` INTEGER NOT NULL,
    `dispenser` INTEGER NOT NULL,
    `edited_time` INTEGER NOT NULL,
    `allow_list` INTEGER,
    `block_list` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `node_unpaid_matches` (
    `action_index` INTEGER NOT NULL,
    `maker` INTEGER NOT NULL,
    `taker` INTEGER NOT NULL,
    `give_amount` TEXT NOT NULL,
    `get_amount` TEXT NOT NULL,
    `payee_id` INTEGER NOT NULL,
    `coin_amount` TEXT NOT NULL,
    `expiration` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `node_trades` (
    `action_index` INTEGER NOT NULL,
    `market_id` INTEGER NOT NULL,
    `block_time` INTEGER NOT NULL,
    `tick1_amount` TEXT NOT NULL,
    `tick2_amount` TEXT NOT NULL,
    `tick1_price` TEXT NOT NULL,
    `tick2_price` TEXT NOT NULL,
    PRIMARY KEY (`action_index`)
);
