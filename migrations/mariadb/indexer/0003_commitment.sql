-- What the state commitment and the transparency log need to resume from any block.

CREATE TABLE IF NOT EXISTS `node_tree_leaves` (
    `path` BINARY(32) NOT NULL,
    `tree` TINYINT UNSIGNED NOT NULL,
    `hashes` BINARY(64) NOT NULL,
    PRIMARY KEY (`path`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_locked` (
    `address_id` BIGINT UNSIGNED NOT NULL,
    `tick_id` BIGINT UNSIGNED NOT NULL,
    `amount` MEDIUMTEXT NOT NULL,
    `first_action` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`address_id`, `tick_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `node_log_leaves` (
    `slot` BIGINT UNSIGNED NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `leaf` CHAR(64) NOT NULL,
    PRIMARY KEY (`slot`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

CREATE INDEX IF NOT EXISTS `node_block_index` ON `state_tree_roots` (`block_index`);
