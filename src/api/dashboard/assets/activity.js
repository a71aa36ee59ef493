// The chosen chain's recent blocks, actions and reorgs.

import { element, show } from "./dom.js";
import { read } from "./node.js";
import { ago, amount, count, counted, empty, link, nameOf, shortLink, table } from "./parts.js";

/** @import { Action, BlockRow, Chain, List } from "../replies.js" */
/** @typedef {{ blocks: BlockRow[], actions: Action[] }} Activity */

const [BLOCKS, ACTIONS, REORGS] = [7, 13, 3];

/**
 * @param {Chain} chain
 * @returns {Promise<Activity>}
 */
export async function readActivity(chain) {
  if (chain.ledger_height === null) return { blocks: [], actions: [] };
  const [blocks, actions] = /** @type {[List<BlockRow> | null, List<Action> | null]} */ (
    await Promise.all([read(chain, ["blocks"], BLOCKS), read(chain, ["history", "0", "recent"], ACTIONS)])
  );
  return { blocks: blocks?.data ?? [], actions: actions?.data ?? [] };
}

/**
 * @param {Chain} chain
 * @param {Activity | string} activity Or why there is none.
 * @param {number} now
 */
export function showActivity(chain, activity, now) {
  show("reorgs", table(chain.recent_reorgs.slice(0, REORGS), [
    ["From block", "number", (reorg) => count(reorg.first_block)],
    ["Undone", "right", (reorg) => counted(reorg.depth, "block")],
    ["When", "right", (reorg) => ago(reorg.time, now)],
  ], "None since the node started."));
  if (typeof activity === "string") {
    for (const id of ["blocks", "actions"]) show(id, empty(activity));
    return;
  }
  const otherwise = chain.ledger_height === null ? "This chain has no ledger to show." : "None yet.";
  show("blocks", table(activity.blocks, [
    ["Block", "number", (block) => link(block.block_index, count(block.block_index))],
    ["Actions", "right", (block) => count(Object.values(block.actions).reduce((sum, it) => sum + Number(it), 0))],
    ["Mined", "right", (block) => ago(block.timestamp, now)],
  ], otherwise, (block) => `${nameOf(chain)}/${block.block_index}`));
  show("actions", actionTable(activity.actions, otherwise));
}

/**
 * @param {Action[]} actions
 * @param {string} otherwise
 */
export function actionTable(actions, otherwise) {
  return table(actions, [
    ["Action", "kind", (action) => action.action],
    ["Details", "wide", details],
    ["Transaction", "optional", (action) => shortLink(action.tx_hash)],
    ["Block", "right.optional", (action) => count(action.block_index)],
    ["Verdict", "", ({ status }) => {
      const tone = status?.startsWith("invalid") ? "bad" : status === "valid" ? "good" : "";
      return element(`span.verdict.toned.${tone}`, { title: status }, status ?? "–");
    }],
  ], otherwise, (action) => action.action_index);
}

/** @param {Action} action */
function details(action) {
  const given = Object.entries(action.details ?? {}).filter(([, value]) => value && typeof value !== "object");
  const fields = Object.fromEntries(given.map(([name, value]) => [name, String(value).slice(0, 250)]));
  /** @param {string} side */
  const tokens = (side) => {
    const [quantity, tick, coin] = ["amount", "tick", "coin"].map((name) => fields[side + name]);
    return tick || quantity ? [quantity && `${amount(quantity)} `, tick ? link(tick) : coin] : [];
  };
  const [moved, gives, gets] = [tokens(""), tokens("give_"), tokens("get_")];
  const text = fields["description"] ?? fields["message"] ?? fields["name"];
  if (fields["dividend_tick"]) moved.splice(1, 0, link(fields["dividend_tick"]), " per ");
  const parts = [
    ...(gives.length > 0 ? [...gives, gets.length > 0 && " for ", ...gets] : moved),
    ...(fields["destination"] ? [" to ", shortLink(fields["destination"])] : []),
    text && element("bdi.muted", {}, ` ${text}`),
  ].filter(Boolean);
  const sender = fields["source"] ? ["by ", shortLink(fields["source"])] : [];
  return element("span", {}, ...(parts.length > 0 ? parts : sender));
}
