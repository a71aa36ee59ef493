-- How complete the rows are, what has changed, and what each chain has told the hub.

CREATE TABLE `node_hub_state` (
    `id` INTEGER NOT NULL,
    `network` TEXT,
    `origin` TEXT NOT NULL,
    `is_whole` INTEGER NOT NULL,
    `watermark` INTEGER NOT NULL,
    PRIMARY KEY (`id`)
);

CREATE TABLE `node_hub_changes` (
    `serial` INTEGER NOT NULL,
    `nonce` INTEGER NOT NULL,
    `first_round` INTEGER,
    `first_time` INTEGER,
    `first_height` INTEGER,
    `first_due_time` INTEGER,
    `first_due_height` INTEGER,
    PRIMARY KEY (`serial`)
);

CREATE TABLE `node_hub_sent` (
    `coin` TEXT NOT NULL,
    `action_index` INTEGER NOT NULL,
    `block_index` INTEGER NOT NULL,
    `digest` BLOB NOT NULL,
    `block_hash` BLOB NOT NULL,
    `round` INTEGER,
    `attempts` INTEGER NOT NULL,
    `due_at` INTEGER,
    PRIMARY KEY (`coin`, `action_index`)
);
CREATE INDEX `node_hub_sent_coin_block_index` ON `node_hub_sent` (`coin`, `block_index`);
CREATE INDEX `node_hub_sent_coin_due_at` ON `node_hub_sent` (`coin`, `due_at`);
CREATE INDEX `node_hub_sent_round` ON `node_hub_sent` (`round`);

CREATE TABLE `node_hub_outboxes` (
    `coin` TEXT NOT NULL,
    `generation` INTEGER NOT NULL,
    `retract_from` INTEGER,
    PRIMARY KEY (`coin`)
);
