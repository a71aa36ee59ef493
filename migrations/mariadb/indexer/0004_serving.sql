-- What lets a catch-up find the rows of a range of blocks without reading the others.

CREATE INDEX IF NOT EXISTS `node_block_index_doge` ON `anchor_actions` (`block_index_doge`);
CREATE INDEX IF NOT EXISTS `node_resolved_block` ON `attests` (`resolved_block`);
CREATE INDEX IF NOT EXISTS `node_end_block` ON `merkle_epochs` (`end_block`);
CREATE INDEX IF NOT EXISTS `node_callback_due_block` ON `polls` (`callback_due_block`);
CREATE INDEX IF NOT EXISTS `node_resolved_block` ON `polls` (`resolved_block`);
CREATE INDEX IF NOT EXISTS `node_block_index` ON `state_checkpoints` (`block_index`);
CREATE INDEX IF NOT EXISTS `node_resolved_block` ON `xcalls` (`resolved_block`);
