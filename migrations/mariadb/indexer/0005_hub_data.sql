-- What staking, prices and cross-chain matches need to resume from any block.

CREATE TABLE IF NOT EXISTS `node_grants` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `kind` VARCHAR(16) NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `pubkey` VARCHAR(64) NOT NULL,
    `version` BIGINT UNSIGNED NOT NULL,
    `amount` LONGTEXT NOT NULL,
    `created_height` BIGINT UNSIGNED NOT NULL,
    `start_height` BIGINT UNSIGNED NOT NULL,
    `end_height` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_cooldowns` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `pubkey` VARCHAR(64) NOT NULL,
    `amount` LONGTEXT NOT NULL,
    `status` LONGTEXT NOT NULL,
    `end_height` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_reward_rounds` (
    `first_reward` BIGINT UNSIGNED NOT NULL,
    `reward_type` LONGTEXT NOT NULL,
    `round` BIGINT UNSIGNED NOT NULL,
    `shares` LONGBLOB NOT NULL,
    PRIMARY KEY (`first_reward`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_unclaimed` (
    `address_id` BIGINT UNSIGNED NOT NULL,
    `amount` LONGTEXT NOT NULL,
    PRIMARY KEY (`address_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_counters` (
    `id` BIGINT UNSIGNED NOT NULL,
    `rewards` BIGINT UNSIGNED NOT NULL,
    `displaced_rewards` BIGINT UNSIGNED NOT NULL,
    `matches` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_hub_pushes` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `method` VARCHAR(32) NOT NULL,
    `round` BIGINT UNSIGNED,
    `payload` LONGTEXT NOT NULL,
    PRIMARY KEY (`action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_dispenser_prices` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `fiat` LONGTEXT NOT NULL,
    `fiat_amount` LONGTEXT,
    `oracle_id` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_foreign_offers` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `get_coin` VARCHAR(16) NOT NULL,
    PRIMARY KEY (`action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_pending_matches` (
    `id` BIGINT UNSIGNED NOT NULL,
    `match_key` LONGTEXT NOT NULL,
    `snapshot_block` BIGINT UNSIGNED NOT NULL,
    `effective_time` BIGINT UNSIGNED NOT NULL,
    `standing` VARCHAR(16) NOT NULL,
    `terms` LONGTEXT NOT NULL,
    PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_settled_matches` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `match_key` LONGTEXT NOT NULL,
    PRIMARY KEY (`action_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

REPLACE INTO `node_dispenser_prices`
SELECT d.`action_index`, f.`code`, d.`fiat_amount`, COALESCE(d.`oracle_address_id`, 0)
FROM `node_offers` o
JOIN `dispensers` d ON d.`action_index` = o.`action_index`
JOIN `index_fiats` f ON f.`id` = d.`fiat_id`
WHERE o.`pricing` <> 'fixed';

REPLACE INTO `node_foreign_offers`
SELECT o.`action_index`, c.`coin`
FROM `node_offers` o
LEFT JOIN `orders` r ON r.`action_index` = o.`action_index`
LEFT JOIN `swaps` s ON s.`action_index` = o.`action_index`
JOIN `index_coins` c ON c.`id` = COALESCE(r.`get_coin_id`, s.`get_coin_id`)
WHERE o.`cross_chain` = 1;
