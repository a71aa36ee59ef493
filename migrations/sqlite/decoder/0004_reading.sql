-- Finds the few actions in a mempool of ordinary transactions.

CREATE INDEX `mempool_transactions_actions` ON `mempool_transactions` (`tx_hash`) WHERE `data` > '';
