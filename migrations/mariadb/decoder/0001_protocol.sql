-- The Decoder DB of XChain v0.10.0, with its names, columns and indexes.
-- Every table has a primary key, which Galera needs: its unique index column, or else an invisible one.
-- Addresses are not unique: an orphaned block can leave one that differs from another only in case.

CREATE TABLE IF NOT EXISTS `blocks` (
    `block_index` BIGINT UNSIGNED NOT NULL,
    `block_time` BIGINT UNSIGNED,
    `block_hash_id` BIGINT UNSIGNED,
    `previous_block_hash_id` BIGINT UNSIGNED,
    PRIMARY KEY (`block_index`),
    KEY `block_hash_id` (`block_hash_id`),
    KEY `previous_block_hash_id` (`previous_block_hash_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_unicode_ci;

CREATE TABLE IF NOT EXISTS `dispensers` (
    `tx_index` BIGINT UNSIGNED NOT NULL,
    `address_id` BIGINT UNSIGNED NOT NULL,
    `expiration` BIGINT UNSIGNED,
    `oracle_address_id` BIGINT UNSIGNED,
    `source_address_id` BIGINT UNSIGNED,
    `expired_block_index` BIGINT UNSIGNED,
    PRIMARY KEY (`tx_index`, `address_id`),
    KEY `dispensers_expired_block_index` (`expired_block_index`),
    KEY `dispensers_expiration` (`expiration`),
    KEY `dispensers_source_address_id` (`source_address_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_unicode_ci;

CREATE TABLE IF NOT EXISTS `events` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `time` DATETIME,
    `code` VARCHAR(32),
    `data` MEDIUMTEXT,
    PRIMARY KEY (`id`),
    KEY `code_id` (`code`, `id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_unicode_ci;

CREATE TABLE IF NOT EXISTS `index_addresses` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `address` VARCHAR(120) NOT NULL,
    PRIMARY KEY (`id`),
    KEY `address` (`address`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_unicode_ci;

INSERT IGNORE INTO `index_addresses` VALUES
    (1, '');

CREATE TABLE IF NOT EXISTS `index_transactions` (
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    `hash` VARCHAR(250) NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE KEY `hash` (`hash`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_unicode_ci;

INSERT IGNORE INTO `index_transactions` VALUES
    (1, '');

CREATE TABLE IF NOT EXISTS `mempool_transactions` (
    `tx_hash` VARCHAR(250),
    `source` VARCHAR(120),
    `destination` VARCHAR(120),
    `amount` BIGINT,
    `fee` BIGINT,
    `data` MEDIUMTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci,
    `raw_data` MEDIUMBLOB,
    `node_row` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE,
    PRIMARY KEY (`node_row`),
    UNIQUE KEY `mempool_tx_hash` (`tx_hash`),
    KEY `mempool_source` (`source`),
    KEY `mempool_destination` (`destination`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_unicode_ci;

CREATE TABLE IF NOT EXISTS `pubkeys` (
    `address_id` BIGINT UNSIGNED NOT NULL,
    `pubkey` VARCHAR(130) NOT NULL,
    `id` BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
    PRIMARY KEY (`address_id`),
    UNIQUE KEY `id` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_unicode_ci;

CREATE TABLE IF NOT EXISTS `schema_migrations` (
    `name` VARCHAR(255) NOT NULL,
    `checksum` VARCHAR(64) NOT NULL,
    `mode` VARCHAR(10) NOT NULL DEFAULT 'manual',
    `applied_at` TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci;

CREATE TABLE IF NOT EXISTS `transaction_outputs` (
    `tx_index` BIGINT UNSIGNED NOT NULL,
    `vout` BIGINT UNSIGNED NOT NULL,
    `destination_id` BIGINT UNSIGNED,
    `amount` VARCHAR(250),
    PRIMARY KEY (`tx_index`, `vout`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_unicode_ci;

CREATE TABLE IF NOT EXISTS `transactions` (
    `tx_index` BIGINT UNSIGNED NOT NULL,
    `tx_hash_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED,
    `source_id` BIGINT UNSIGNED,
    `destination_id` BIGINT UNSIGNED,
    `amount` BIGINT,
    `fee` BIGINT,
    `data` MEDIUMTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci,
    `raw_data` MEDIUMBLOB,
    PRIMARY KEY (`tx_index`),
    UNIQUE KEY `tx_hash_id` (`tx_hash_id`),
    KEY `block_index` (`block_index`),
    KEY `source_id` (`source_id`),
    KEY `destination_id` (`destination_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_unicode_ci;
