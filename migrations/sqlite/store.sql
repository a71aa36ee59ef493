-- The bookkeeping of every store. It comes before the numbered migrations, which it counts.

CREATE TABLE IF NOT EXISTS node_meta (
    id INTEGER PRIMARY KEY,
    identity TEXT NOT NULL,
    schema_version INTEGER NOT NULL,
    epoch INTEGER NOT NULL,
    writes INTEGER NOT NULL
);

CREATE TABLE IF NOT EXISTS node_blocks (
    block_index INTEGER PRIMARY KEY,
    block_hash BLOB NOT NULL,
    size_bytes INTEGER NOT NULL
);

CREATE TABLE IF NOT EXISTS node_undo (
    block_index INTEGER NOT NULL,
    part INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (block_index, part)
);

CREATE TABLE IF NOT EXISTS node_sequences (
    name TEXT NOT NULL PRIMARY KEY,
    last_id INTEGER NOT NULL
);
