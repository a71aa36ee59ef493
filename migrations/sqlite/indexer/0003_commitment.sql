-- What the state commitment and the transparency log need to resume from any block.

CREATE TABLE `node_tree_leaves` (
    `path` BLOB NOT NULL,
    `tree` INTEGER NOT NULL,
    `hashes` BLOB NOT NULL,
    PRIMARY KEY (`path`)
) WITHOUT ROWID;

CREATE TABLE `node_locked` (
    `address_id` INTEGER NOT NULL,
    `tick_id` INTEGER NOT NULL,
    `amount` TEXT NOT NULL,
    `first_action` INTEGER NOT NULL,
    PRIMARY KEY (`address_id`, `tick_id`)
);

CREATE TABLE `node_log_leaves` (
    `slot` INTEGER NOT NULL,
    `block_index` INTEGER NOT NULL,
    `leaf` TEXT NOT NULL,
    PRIMARY KEY (`slot`)
);

CREATE INDEX IF NOT EXISTS `state_tree_roots_block_index` ON `state_tree_roots` (`block_index`);
CREATE INDEX IF NOT EXISTS `escrow_leaf_journal_block_index` ON `escrow_leaf_journal` (`block_index`);
