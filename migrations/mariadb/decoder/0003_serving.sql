-- What lets a catch-up find the rows of a range of blocks without reading the others.

CREATE INDEX IF NOT EXISTS `pubkey_block_index` ON `node_addresses` (`pubkey_block_index`);
