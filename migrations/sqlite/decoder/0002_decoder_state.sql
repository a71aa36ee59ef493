-- What the decoder needs beyond the protocol's tables to resume from any block.

CREATE TABLE node_addresses (
    address_id INTEGER NOT NULL PRIMARY KEY,
    pubkey_block_index INTEGER
);

CREATE TABLE node_counters (
    id INTEGER NOT NULL PRIMARY KEY,
    next_tx_index INTEGER NOT NULL
);
