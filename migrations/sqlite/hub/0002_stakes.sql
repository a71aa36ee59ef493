-- A copy of the BTC ledger's staking rows, with that ledger's ids.

CREATE TABLE `stakes` (
    `action_index` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `version` INTEGER NOT NULL DEFAULT 1,
    `signing_pubkey_id` INTEGER NOT NULL,
    `amount` TEXT NOT NULL,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    `activation_block` INTEGER NOT NULL DEFAULT 0,
    `deactivation_block` INTEGER,
    PRIMARY KEY (`action_index`)
);
CREATE INDEX `stakes_block_index` ON `stakes` (`block_index`);
CREATE INDEX `stakes_deactivation_block` ON `stakes` (`deactivation_block`);

CREATE TABLE `delegations` (
    `action_index` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `signing_pubkey_id` INTEGER NOT NULL,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    `activation_block` INTEGER NOT NULL DEFAULT 0,
    `deactivation_block` INTEGER,
    PRIMARY KEY (`action_index`)
);
CREATE INDEX `delegations_block_index` ON `delegations` (`block_index`);
CREATE INDEX `delegations_deactivation_block` ON `delegations` (`deactivation_block`);

CREATE TABLE `stake_key_revocations` (
    `action_index` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `signing_pubkey_id` INTEGER NOT NULL,
    `status_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    `deactivation_block` INTEGER NOT NULL,
    PRIMARY KEY (`action_index`)
);
CREATE INDEX `stake_key_revocations_block_index` ON `stake_key_revocations` (`block_index`);

CREATE TABLE `capability_slash_events` (
    `id` INTEGER NOT NULL,
    `slash_action_index` INTEGER NOT NULL,
    `signing_pubkey_id` INTEGER NOT NULL,
    `capability` TEXT NOT NULL,
    `equiv_key` TEXT NOT NULL,
    `amount` TEXT NOT NULL,
    `bounty_amount` TEXT NOT NULL DEFAULT '0',
    `treasury_amount` TEXT NOT NULL DEFAULT '0',
    `submitter_id` INTEGER,
    `destination_id` INTEGER,
    `block_index` INTEGER NOT NULL,
    PRIMARY KEY (`id`)
);
CREATE INDEX `capability_slash_events_block_index` ON `capability_slash_events` (`block_index`);

CREATE TABLE `validator_rewards` (
    `id` INTEGER NOT NULL,
    `source_id` INTEGER NOT NULL,
    `signing_pubkey_id` INTEGER NOT NULL,
    `reward_type` TEXT NOT NULL,
    `round_reference` INTEGER,
    `amount` TEXT NOT NULL,
    `block_index` INTEGER NOT NULL,
    `derive_block_index` INTEGER,
    PRIMARY KEY (`id`)
);
CREATE INDEX `validator_rewards_block_index` ON `validator_rewards` (`block_index`);
CREATE INDEX `validator_rewards_derive_block_index` ON `validator_rewards` (`derive_block_index`);

CREATE TABLE `index_addresses` (
    `id` INTEGER NOT NULL,
    `address` TEXT NOT NULL,
    `block_index` INTEGER,
    PRIMARY KEY (`id`)
);

CREATE TABLE `index_pubkeys` (
    `id` INTEGER NOT NULL,
    `pubkey` TEXT NOT NULL,
    PRIMARY KEY (`id`)
);

CREATE TABLE `index_statuses` (
    `id` INTEGER NOT NULL,
    `status` TEXT NOT NULL,
    PRIMARY KEY (`id`)
);
