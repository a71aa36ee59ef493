-- What each block read of the hub's rows, and the state of those rows that the blocks agree with.

CREATE TABLE IF NOT EXISTS `node_hub_readings` (
    `block_index` BIGINT UNSIGNED NOT NULL,
    `position` BIGINT UNSIGNED NOT NULL,
    `last_time` BIGINT UNSIGNED,
    `last_height` BIGINT UNSIGNED,
    `question` MEDIUMTEXT NOT NULL,
    `digest` VARBINARY(32) NOT NULL,
    PRIMARY KEY (`block_index`, `position`),
    KEY `last_time` (`last_time`),
    KEY `last_height` (`last_height`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `node_hub_mark` (
    `id` TINYINT UNSIGNED NOT NULL PRIMARY KEY,
    `serial` BIGINT UNSIGNED NOT NULL,
    `nonce` BIGINT UNSIGNED NOT NULL
) ENGINE=InnoDB;

CREATE INDEX IF NOT EXISTS `block_time` ON `blocks` (`block_time`);
