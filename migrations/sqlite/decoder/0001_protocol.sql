-- The Decoder DB of XChain v0.10.0, with its names and columns.
-- It has the unique keys and the indexes that the node reads; each further one would slow every block.

CREATE TABLE `blocks` (
    `block_index` INTEGER NOT NULL,
    `block_time` INTEGER,
    `block_hash_id` INTEGER,
    `previous_block_hash_id` INTEGER,
    PRIMARY KEY (`block_index`)
);

CREATE TABLE `dispensers` (
    `tx_index` INTEGER NOT NULL,
    `address_id` INTEGER NOT NULL,
    `expiration` INTEGER,
    `oracle_address_id` INTEGER,
    `source_address_id` INTEGER,
    `expired_block_index` INTEGER,
    PRIMARY KEY (`tx_index`, `address_id`)
);

CREATE TABLE `events` (
    `id` INTEGER NOT NULL,
    `time` TEXT,
    `code` TEXT,
    `data` TEXT,
    PRIMARY KEY (`id`)
);

CREATE TABLE `index_addresses` (
    `id` INTEGER NOT NULL,
    `address` TEXT NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE (`address`)
);

INSERT INTO `index_addresses` VALUES
    (1, '');

CREATE TABLE `index_transactions` (
    `id` INTEGER NOT NULL,
    `hash` TEXT NOT NULL,
    PRIMARY KEY (`id`),
    UNIQUE (`hash`)
);

INSERT INTO `index_transactions` VALUES
    (1, '');

CREATE TABLE `mempool_transactions` (
    `tx_hash` TEXT,
    `source` TEXT,
    `destination` TEXT,
    `amount` INTEGER,
    `fee` INTEGER,
    `data` TEXT,
    `raw_data` BLOB,
    UNIQUE (`tx_hash`)
);

CREATE TABLE `pubkeys` (
    `address_id` INTEGER NOT NULL,
    `pubkey` TEXT NOT NULL,
    `id` INTEGER NOT NULL,
    PRIMARY KEY (`address_id`),
    UNIQUE (`id`)
);

CREATE TABLE `schema_migrations` (
    `name` TEXT NOT NULL,
    `checksum` TEXT NOT NULL,
    `mode` TEXT NOT NULL DEFAULT 'manual',
    `applied_at` TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (`name`)
);

CREATE TABLE `transaction_outputs` (
    `tx_index` INTEGER NOT NULL,
    `vout` INTEGER NOT NULL,
    `destination_id` INTEGER,
    `amount` TEXT,
    PRIMARY KEY (`tx_index`, `vout`)
);

CREATE TABLE `transactions` (
    `tx_index` INTEGER NOT NULL,
    `tx_hash_id` INTEGER,
    `block_index` INTEGER,
    `source_id` INTEGER,
    `destination_id` INTEGER,
    `amount` INTEGER,
    `fee` INTEGER,
    `data` TEXT,
    `raw_data` BLOB,
    PRIMARY KEY (`tx_index`),
    UNIQUE (`tx_hash_id`)
);
CREATE INDEX `transactions_block_index` ON `transactions` (`block_index`);
