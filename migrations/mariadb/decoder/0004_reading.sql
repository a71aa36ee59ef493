-- Finds the few actions in a mempool of ordinary transactions.

CREATE INDEX IF NOT EXISTS `node_actions` ON `mempool_transactions` (`data`(1));
