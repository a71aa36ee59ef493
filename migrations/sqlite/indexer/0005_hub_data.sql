-- What staking, prices and cross-chain matches need to resume from any block.

CREATE TABLE `node_grants` (
    `action_index` INTEGER NOT NULL,
    `kind` TEXT NOT NULL,
    `source_id` INTEGER NOT NULL,
    `pubkey` TEXT NOT NULL,
    `version` INTEGER NOT NULL,
    `amount` TEXT NOT NULL,
    `created_height` INTEGER NOT NULL,
    `start_height` INTEGER NOT NULL,
    `end_height` INTEGER,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `node_cooldowns` (
    `action_index` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `pubkey` TEXT NOT NULL,
    `amount` TEXT NOT NULL,
    `status` TEXT NOT NULL,
    `end_height` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `node_reward_rounds` (
    `first_reward` INTEGER NOT NULL,
    `reward_type` TEXT NOT NULL,
    `round` INTEGER NOT NULL,
    `shares` BLOB NOT NULL,
    PRIMARY KEY (`first_reward`)
);

CREATE TABLE `node_unclaimed` (
    `address_id` INTEGER NOT NULL,
    `amount` TEXT NOT NULL,
    PRIMARY KEY (`address_id`)
);

CREATE TABLE `node_counters` (
    `id` INTEGER NOT NULL,
    `rewards` INTEGER NOT NULL,
    `displaced_rewards` INTEGER NOT NULL,
    `matches` INTEGER NOT NULL,
    PRIMARY KEY (`id`)
);

CREATE TABLE `node_hub_pushes` (
    `action_index` INTEGER NOT NULL,
    `block_index` INTEGER NOT NULL,
    `method` TEXT NOT NULL,
    `round` INTEGER,
    `payload` TEXT NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `node_dispenser_prices` (
    `action_index` INTEGER NOT NULL,
    `fiat` TEXT NOT NULL,
    `fiat_amount` TEXT,
    `oracle_id` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `node_foreign_offers` (
    `action_index` INTEGER NOT NULL,
    `get_coin` TEXT NOT NULL,
    PRIMARY KEY (`action_index`)
);

CREATE TABLE `node_pending_matches` (
    `id` INTEGER NOT NULL,
    `match_key` TEXT NOT NULL,
    `snapshot_block` INTEGER NOT NULL,
    `effective_time` INTEGER NOT NULL,
    `standing` TEXT NOT NULL,
    `terms` TEXT NOT NULL,
    PRIMARY KEY (`id`)
);

CREATE TABLE `node_settled_matches` (
    `action_index` INTEGER NOT NULL,
    `match_key` TEXT NOT NULL,
    PRIMARY KEY (`action_index`)
);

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
