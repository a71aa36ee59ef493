-- What each block read of the hub's rows, and the state of those rows that the blocks agree with.

CREATE TABLE `node_hub_readings` (
    `block_index` INTEGER NOT NULL,
    `position` INTEGER NOT NULL,
    `last_time` INTEGER,
    `last_height` INTEGER,
    `question` TEXT NOT NULL,
    `digest` BLOB NOT NULL,
    PRIMARY KEY (`block_index`, `position`)
);
CREATE INDEX `node_hub_readings_last_time` ON `node_hub_readings` (`last_time`);
CREATE INDEX `node_hub_readings_last_height` ON `node_hub_readings` (`last_height`);

CREATE TABLE `node_hub_mark` (
    `id` INTEGER PRIMARY KEY,
    `serial` INTEGER NOT NULL,
    `nonce` INTEGER NOT NULL
);

CREATE INDEX IF NOT EXISTS `blocks_block_time` ON `blocks` (`block_time`);
