-- A copy of the BTC ledger's staking rows, with that ledger's ids.

CREATE TABLE IF NOT EXISTS `stakes` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `version` TINYINT UNSIGNED NOT NULL DEFAULT 1,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `amount` VARCHAR(250) NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `activation_block` BIGINT UNSIGNED NOT NULL DEFAULT 0,
    `deactivation_block` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `block_index` (`block_index`),
    KEY `deactivation_block` (`deactivation_block`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `delegations` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `activation_block` BIGINT UNSIGNED NOT NULL DEFAULT 0,
    `deactivation_block` BIGINT UNSIGNED,
    PRIMARY KEY (`action_index`),
    KEY `block_index` (`block_index`),
    KEY `deactivation_block` (`deactivation_block`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `stake_key_revocations` (
    `action_index` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `status_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `deactivation_block` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`action_index`),
    KEY `block_index` (`block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `capability_slash_events` (
    `id` BIGINT UNSIGNED NOT NULL,
    `slash_action_index` BIGINT UNSIGNED NOT NULL,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `capability` VARCHAR(64) NOT NULL,
    `equiv_key` VARCHAR(250) NOT NULL,
    `amount` VARCHAR(250) NOT NULL,
    `bounty_amount` VARCHAR(250) NOT NULL DEFAULT '0',
    `treasury_amount` VARCHAR(250) NOT NULL DEFAULT '0',
    `submitter_id` BIGINT UNSIGNED,
    `destination_id` BIGINT UNSIGNED,
    `block_index` BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (`id`),
    KEY `block_index` (`block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `validator_rewards` (
    `id` BIGINT UNSIGNED NOT NULL,
    `source_id` BIGINT UNSIGNED NOT NULL,
    `signing_pubkey_id` BIGINT UNSIGNED NOT NULL,
    `reward_type` VARCHAR(20) NOT NULL,
    `round_reference` BIGINT UNSIGNED,
    `amount` VARCHAR(250) NOT NULL,
    `block_index` BIGINT UNSIGNED NOT NULL,
    `derive_block_index` BIGINT UNSIGNED,
    PRIMARY KEY (`id`),
    KEY `block_index` (`block_index`),
    KEY `derive_block_index` (`derive_block_index`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `index_addresses` (
    `id` BIGINT UNSIGNED NOT NULL,
    `address` VARCHAR(120) NOT NULL,
    `block_index` BIGINT,
    PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `index_pubkeys` (
    `id` BIGINT UNSIGNED NOT NULL,
    `pubkey` CHAR(64) NOT NULL,
    PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS `index_statuses` (
    `id` BIGINT UNSIGNED NOT NULL,
    `status` VARCHAR(250) NOT NULL,
    PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
