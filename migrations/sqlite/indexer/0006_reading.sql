-- What the read API looks rows up by. Each key rises with its table or belongs to a rare action,
-- so a block pays little. Lists by address and by tick are indexed in memory.

CREATE INDEX `transactions_tx_hash_id` ON `transactions` (`tx_hash_id`);
CREATE INDEX `order_statuses_order` ON `order_statuses` (`order_action_index`);
CREATE INDEX `order_edits_order` ON `order_edits` (`order_action_index`);
CREATE INDEX `order_matches_give` ON `order_matches` (`give_action_index`);
CREATE INDEX `order_matches_get` ON `order_matches` (`get_action_index`);
CREATE INDEX `swap_statuses_swap` ON `swap_statuses` (`swap_action_index`);
CREATE INDEX `swap_edits_swap` ON `swap_edits` (`swap_action_index`);
CREATE INDEX `dispenser_statuses_dispenser` ON `dispenser_statuses` (`dispenser_action_index`);
CREATE INDEX `dispenser_edits_dispenser` ON `dispenser_edits` (`dispenser_action_index`);
CREATE INDEX `dispenses_dispenser` ON `dispenses` (`dispenser_action_index`);
CREATE INDEX `coinpay_statuses_coinpay` ON `coinpay_statuses` (`coinpay_action_index`);
CREATE INDEX `lists_list` ON `lists` (`list_action_index`);
CREATE INDEX `lists_of_ticks` ON `lists` (`action_index`) WHERE `type` = '1';
CREATE INDEX `links_first` ON `links` (`coin1_action_index`);
CREATE INDEX `mappings_files_id` ON `mappings_files` (`id`);
