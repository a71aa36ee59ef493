-- The bookkeeping of every store. It comes before the numbered migrations, which it counts.

CREATE TABLE IF NOT EXISTS node_meta (
    id TINYINT UNSIGNED NOT NULL PRIMARY KEY,
    identity VARCHAR(64) NOT NULL,
    schema_version INT UNSIGNED NOT NULL,
    epoch BIGINT UNSIGNED NOT NULL,
    writes BIGINT UNSIGNED NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS node_blocks (
    block_index BIGINT UNSIGNED NOT NULL PRIMARY KEY,
    block_hash VARBINARY(32) NOT NULL,
    size_bytes BIGINT UNSIGNED NOT NULL
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS node_undo (
    block_index BIGINT UNSIGNED NOT NULL,
    part INT UNSIGNED NOT NULL,
    data MEDIUMBLOB NOT NULL,
    PRIMARY KEY (block_index, part)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS node_sequences (
    name VARCHAR(64) NOT NULL PRIMARY KEY,
    last_id BIGINT UNSIGNED NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
