-- How complete the rows are, what has changed, and what each chain has told the hub.

CREATE TABLE IF NOT EXISTS `node_hub_state` (
    `id` BIGINT NOT NULL,
    `network` VARCHAR(16),
    `origin` VARCHAR(255) NOT NULL,
    `is_whole` BIGINT NOT NULL,
    `watermark` BIGINT NOT NULL,
    PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `node_hub_changes` (
    `serial` BIGINT NOT NULL,
    `nonce` BIGINT NOT NULL,
    `first_round` BIGINT,
    `first_time` BIGINT,
    `first_height` BIGINT,
    `first_due_time` BIGINT,
    `first_due_height` BIGINT,
    PRIMARY KEY (`serial`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `node_hub_sent` (
    `coin` VARCHAR(10) NOT NULL,
    `action_index` BIGINT NOT NULL,
    `block_index` BIGINT NOT NULL,
    `digest` VARBINARY(32) NOT NULL,
    `block_hash` VARBINARY(32) NOT NULL,
    `round` BIGINT,
    `attempts` BIGINT NOT NULL,
    `due_at` BIGINT,
    PRIMARY KEY (`coin`, `action_index`),
    KEY `coin_block_index` (`coin`, `block_index`),
    KEY `coin_due_at` (`coin`, `due_at`),
    KEY `round` (`round`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `node_hub_outboxes` (
    `coin` VARCHAR(10) NOT NULL,
    `generation` BIGINT NOT NULL,
    `retract_from` BIGINT,
    PRIMARY KEY (`coin`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
