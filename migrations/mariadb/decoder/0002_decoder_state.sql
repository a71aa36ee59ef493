-- What the decoder needs beyond the protocol's tables to resume from any block.

CREATE TABLE IF NOT EXISTS node_addresses (
    address_id BIGINT UNSIGNED NOT NULL PRIMARY KEY,
    pubkey_block_index BIGINT UNSIGNED
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS node_counters (
    id TINYINT UNSIGNED NOT NULL PRIMARY KEY,
    next_tx_index BIGINT UNSIGNED NOT NULL
) ENGINE=InnoDB;
