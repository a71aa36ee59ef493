// A card for each chain: how far it has got, and why no further.

import { bars } from "./charts.js";
import { element, show } from "./dom.js";
import { count, counted, definitions, duration, nameOf, pill } from "./parts.js";

/** @import { Tone } from "./parts.js" */
/** @import { Bar, Chain, Status, Throughput, Tree } from "../replies.js" */

/** @type {Record<string, [name: string, letter: string]>} */
const COINS = { BTC: ["Bitcoin", "B"], LTC: ["Litecoin", "Ł"], DOGE: ["Dogecoin", "Ð"] };
const RECENT_BARS = 24;
const GRACE_SECONDS = 4;

/** @type {Map<string, number>} */
const behindSince = new Map();

/**
 * Every new block puts a tree behind for a moment. Counts it as ready meanwhile, so nothing flickers.
 * @param {Status} status
 */
export function steady({ trees, chains, time }) {
  for (const tree of trees) {
    const name = nameOf(tree);
    if (tree.ready) behindSince.delete(name);
    else if (!behindSince.has(name)) behindSince.set(name, time);
    const isFar = chains.some((chain) => nameOf(chain) === name && (chain.lag_blocks ?? Infinity) > 1);
    tree.ready ||= !isFar && time - (behindSince.get(name) ?? time) < GRACE_SECONDS;
  }
}

/**
 * @param {Tree[]} trees
 * @param {string} whenReady
 * @returns {[Tone, string]}
 */
export function condition(trees, whenReady) {
  const states = trees.flatMap((tree) => tree.actors.map((actor) => actor.state));
  if (states.includes("halted")) return ["bad", "Halted"];
  if (states.includes("waiting")) return ["warn", "Waiting"];
  if (states.includes("restarting")) return ["warn", "Restarting"];
  return trees.every((tree) => tree.ready) ? ["good", whenReady] : ["", "Catching up"];
}

/**
 * @param {Status} status
 * @param {Throughput} throughput
 */
export function showChains(status, throughput) {
  const cards = status.chains.map((chain) => {
    const trees = status.trees.filter((tree) => nameOf(tree) === nameOf(chain));
    const recent = throughput.chains.find((it) => nameOf(it) === nameOf(chain))?.ranges[0] ?? [];
    return card(chain, trees, recent.slice(-RECENT_BARS), throughput.seconds_per_bar[0] ?? 1);
  });
  show("chains", ...cards);
}

/**
 * @param {Chain} chain
 * @param {Tree[]} trees
 * @param {Bar[]} recent
 * @param {number} secondsPerBar
 */
function card(chain, trees, recent, secondsPerBar) {
  const [name, letter] = COINS[chain.chain] ?? [chain.chain, ""];
  const [tone, state] = condition(trees, "At the tip");
  const [lag, total] = [chain.lag_blocks ?? 0, Math.max((chain.target_height ?? 0) - chain.first_block, 1)];
  const done = tone === "good" ? 1 : Math.max((chain.height ?? 0) - chain.first_block, 0) / total;
  const rate = recent.reduce((sum, bar) => sum + bar.blocks, 0) / (recent.length * secondsPerBar);
  const left = !tone && rate > 0 && lag > 1 ? `, ${duration(lag / rate)} left` : "";
  const caption = lag > 1 ? `Block, of ${count(chain.target_height)}${left}` : "Block";
  const series = chain.actions === null ? "blocks" : "actions";
  // Being a block behind for a moment needs no explanation, and would make the page jump.
  const isExplained = tone === "bad" || tone === "warn" || chain.reason?.includes("coin node");
  return element(
    "article.card.chain",
    { "data-key": nameOf(chain), "data-coin": chain.chain },
    element(
      "div.title",
      {},
      element("span.coin", { "aria-hidden": true }, letter),
      element("h2", {}, name),
      element("span.muted", {}, chain.network),
      pill(tone, state),
    ),
    element(
      "div.position",
      {},
      element("div", {}, element("span.muted", {}, caption), element("strong.number", {}, count(chain.height))),
      bars(recent.map((bar) => bar[series]), RECENT_BARS, `Recent ${series}`),
    ),
    element("progress", { value: done.toFixed(4), "aria-label": `Progress of ${name}` }),
    definitions("figures", [
      ["Lag", chain.lag_blocks === null ? "–" : counted(lag, "block")],
      ["Tip age", chain.coin_node && duration(chain.coin_node.tip_age_seconds)],
      ["Mempool", count(chain.mempool_transactions)],
      ["Actions", count(chain.actions)],
      ["Reorgs", count(chain.reorgs)],
    ]),
    isExplained && element(`p.notice.${tone}`, {}, chain.reason),
  );
}
