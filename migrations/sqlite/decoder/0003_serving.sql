-- What lets a catch-up find the rows of a range of blocks without reading the others.

CREATE INDEX `node_addresses_pubkey_block_index` ON `node_addresses` (`pubkey_block_index`)
    WHERE `pubkey_block_index` IS NOT NULL;
