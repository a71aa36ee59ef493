-- How far each chain has been read. A chain's ledger is a feed of its own.
CREATE TABLE IF NOT EXISTS feeds (
    name VARCHAR(64) NOT NULL,
    start_height BIGINT UNSIGNED NOT NULL,
    next_height BIGINT UNSIGNED NOT NULL,
    last_hash VARCHAR(66),
    time BIGINT UNSIGNED NOT NULL,
    final_below BIGINT UNSIGNED NOT NULL,
    skipped BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (name)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

-- Recent blocks that hold a leg or end a batch. Forks are found among them.
CREATE TABLE IF NOT EXISTS blocks (
    feed VARCHAR(64) NOT NULL,
    height BIGINT UNSIGNED NOT NULL,
    hash VARCHAR(66) NOT NULL,
    time BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (feed, height)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS legs (
    group_id VARBINARY(20) NOT NULL,
    id VARBINARY(16) NOT NULL,
    feed VARCHAR(64) NOT NULL,
    height BIGINT UNSIGNED NOT NULL,
    record MEDIUMTEXT NOT NULL,
    PRIMARY KEY (group_id, id),
    KEY legs_feed (feed, height)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

-- The legs' transactions, in the format that `xchaind bridge replay` reads.
CREATE TABLE IF NOT EXISTS evidence (
    tx VARCHAR(66) NOT NULL,
    feed VARCHAR(64) NOT NULL,
    height BIGINT UNSIGNED NOT NULL,
    record MEDIUMTEXT NOT NULL,
    PRIMARY KEY (tx, feed),
    KEY evidence_feed (feed, height)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

-- Those that a migration made known.
CREATE TABLE IF NOT EXISTS vaults (
    feed VARCHAR(64) NOT NULL,
    address VARCHAR(128) NOT NULL,
    protocol VARCHAR(64) NOT NULL,
    height BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (feed, address)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS prices (
    asset VARCHAR(64) NOT NULL,
    time BIGINT UNSIGNED NOT NULL,
    feed VARCHAR(64) NOT NULL,
    height BIGINT UNSIGNED NOT NULL,
    usd VARCHAR(400) NOT NULL,
    stale_at BIGINT UNSIGNED NOT NULL,
    origin VARCHAR(64) NOT NULL,
    PRIMARY KEY (asset, time, feed),
    KEY prices_feed (feed, height)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

-- Groups whose legs have changed since the matcher last saw them.
CREATE TABLE IF NOT EXISTS queue (
    id BIGINT UNSIGNED NOT NULL,
    group_ids MEDIUMBLOB NOT NULL,
    PRIMARY KEY (id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

-- `record` is the whole transfer as JSON. The other columns are for finding it.
CREATE TABLE IF NOT EXISTS transfers (
    id VARBINARY(16) NOT NULL,
    group_id VARBINARY(20) NOT NULL,
    time BIGINT UNSIGNED NOT NULL,
    protocol VARCHAR(64) NOT NULL,
    status VARCHAR(16) NOT NULL,
    source_chain VARCHAR(128),
    destination_chain VARCHAR(128),
    source_tx VARCHAR(66),
    destination_tx VARCHAR(66),
    sender VARCHAR(128),
    recipient VARCHAR(128),
    signer VARCHAR(128),
    asset VARCHAR(64),
    is_volume BIGINT UNSIGNED NOT NULL,
    due_on VARCHAR(80),
    due_at BIGINT UNSIGNED,
    record MEDIUMTEXT NOT NULL,
    PRIMARY KEY (id),
    KEY transfers_group_id (group_id),
    KEY transfers_time (time, id),
    KEY transfers_protocol (protocol, time, id),
    KEY transfers_status (status, time, id),
    KEY transfers_source_chain (source_chain, time, id),
    KEY transfers_destination_chain (destination_chain, time, id),
    KEY transfers_source_tx (source_tx),
    KEY transfers_destination_tx (destination_tx),
    KEY transfers_sender (sender, time, id),
    KEY transfers_recipient (recipient, time, id),
    KEY transfers_signer (signer, time, id),
    KEY transfers_due_on (due_on, due_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

-- Groups with a leg whose partner the chain should be asked for.
CREATE TABLE IF NOT EXISTS searches (
    group_id VARBINARY(20) NOT NULL,
    feed VARCHAR(64) NOT NULL,
    due_at BIGINT UNSIGNED NOT NULL,
    searched_to BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (group_id, feed),
    KEY searches_feed (feed, due_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;

-- What subscribers are sent. Only the latest are kept.
CREATE TABLE IF NOT EXISTS changes (
    seq BIGINT UNSIGNED NOT NULL,
    frame MEDIUMTEXT NOT NULL,
    PRIMARY KEY (seq)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_nopad_bin;
