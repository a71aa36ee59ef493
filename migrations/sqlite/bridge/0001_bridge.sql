-- How far each chain has been read. A chain's ledger is a feed of its own.
CREATE TABLE feeds (
    name TEXT NOT NULL,
    start_height INTEGER NOT NULL,
    next_height INTEGER NOT NULL,
    last_hash TEXT,
    time INTEGER NOT NULL,
    final_below INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    PRIMARY KEY (name)
);

-- Recent blocks that hold a leg or end a batch. Forks are found among them.
CREATE TABLE blocks (
    feed TEXT NOT NULL,
    height INTEGER NOT NULL,
    hash TEXT NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (feed, height)
);

CREATE TABLE legs (
    group_id BLOB NOT NULL,
    id BLOB NOT NULL,
    feed TEXT NOT NULL,
    height INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (group_id, id)
);
CREATE INDEX legs_feed ON legs (feed, height);

-- The legs' transactions, in the format that `xchaind bridge replay` reads.
CREATE TABLE evidence (
    tx TEXT NOT NULL,
    feed TEXT NOT NULL,
    height INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (tx, feed)
);
CREATE INDEX evidence_feed ON evidence (feed, height);

-- Those that a migration made known.
CREATE TABLE vaults (
    feed TEXT NOT NULL,
    address TEXT NOT NULL,
    protocol TEXT NOT NULL,
    height INTEGER NOT NULL,
    PRIMARY KEY (feed, address)
);

CREATE TABLE prices (
    asset TEXT NOT NULL,
    time INTEGER NOT NULL,
    feed TEXT NOT NULL,
    height INTEGER NOT NULL,
    usd TEXT NOT NULL,
    stale_at INTEGER NOT NULL,
    origin TEXT NOT NULL,
    PRIMARY KEY (asset, time, feed)
);
CREATE INDEX prices_feed ON prices (feed, height);

-- Groups whose legs have changed since the matcher last saw them.
CREATE TABLE queue (
    id INTEGER NOT NULL,
    group_ids BLOB NOT NULL,
    PRIMARY KEY (id)
);

-- `record` is the whole transfer as JSON. The other columns are for finding it.
CREATE TABLE transfers (
    id BLOB NOT NULL,
    group_id BLOB NOT NULL,
    time INTEGER NOT NULL,
    protocol TEXT NOT NULL,
    status TEXT NOT NULL,
    source_chain TEXT,
    destination_chain TEXT,
    source_tx TEXT,
    destination_tx TEXT,
    sender TEXT,
    recipient TEXT,
    signer TEXT,
    asset TEXT,
    is_volume INTEGER NOT NULL,
    due_on TEXT,
    due_at INTEGER,
    record TEXT NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX transfers_group_id ON transfers (group_id);
CREATE INDEX transfers_time ON transfers (time, id);
CREATE INDEX transfers_protocol ON transfers (protocol, time, id);
CREATE INDEX transfers_status ON transfers (status, time, id);
CREATE INDEX transfers_source_chain ON transfers (source_chain, time, id) WHERE source_chain IS NOT NULL;
CREATE INDEX transfers_destination_chain ON transfers (destination_chain, time, id) WHERE destination_chain IS NOT NULL;
CREATE INDEX transfers_source_tx ON transfers (source_tx) WHERE source_tx IS NOT NULL;
CREATE INDEX transfers_destination_tx ON transfers (destination_tx) WHERE destination_tx IS NOT NULL;
CREATE INDEX transfers_sender ON transfers (sender, time, id) WHERE sender IS NOT NULL;
CREATE INDEX transfers_recipient ON transfers (recipient, time, id) WHERE recipient IS NOT NULL;
CREATE INDEX transfers_signer ON transfers (signer, time, id) WHERE signer IS NOT NULL;
CREATE INDEX transfers_due_on ON transfers (due_on, due_at) WHERE due_on IS NOT NULL;

-- Groups with a leg whose partner the chain should be asked for.
CREATE TABLE searches (
    group_id BLOB NOT NULL,
    feed TEXT NOT NULL,
    due_at INTEGER NOT NULL,
    searched_to INTEGER NOT NULL,
    PRIMARY KEY (group_id, feed)
);
CREATE INDEX searches_feed ON searches (feed, due_at);

-- What subscribers are sent. Only the latest are kept.
CREATE TABLE changes (
    seq INTEGER NOT NULL,
    frame TEXT NOT NULL,
    PRIMARY KEY (seq)
);
