// The supervision tree.

import { condition } from "./chains.js";
import { element, show } from "./dom.js";
import { ago, count, counted, nameOf } from "./parts.js";

/** @import { Actor, Status, Tree } from "../replies.js" */

const TONES = { running: "good", starting: "", waiting: "warn", restarting: "warn", halted: "bad" };

/** @param {Status} status */
export function showTree({ trees, chains, time }) {
  const actors = trees.flatMap((tree) => tree.actors);
  const running = actors.filter((actor) => actor.state === "running").length;
  const restarts = actors.reduce((sum, actor) => sum + actor.restarts, 0);
  show("tree-count", `${running} of ${counted(actors.length, "actor")} running, ${counted(restarts, "restart")}`);
  // A coin's tree fills a column, and the short ones share the first.
  const coins = trees.filter((tree) => chains.some((chain) => nameOf(chain) === nameOf(tree)));
  const columns = [trees.filter((tree) => !coins.includes(tree)), ...coins.map((tree) => [tree])];
  const drawn = columns.map((column) => column.length > 0 && element("div", {}, ...column.map((tree) => branch(tree, time))));
  show(
    "tree",
    element("div.root", {}, joint(trees), "node", element("span.muted", {}, "root supervisor")),
    element("div.branches", {}, ...drawn),
  );
}

/** @param {Tree[]} trees */
function joint(trees) {
  return element(`span.joint.${condition(trees, "")[0] || "good"}`);
}

/**
 * @param {Tree} tree
 * @param {number} now
 */
function branch(tree, now) {
  const [name, remark] = tree.chain === "node" ? ["Shared", "all chains"] : [tree.chain, tree.network];
  return element(
    "div.branch",
    { "data-key": nameOf(tree) },
    element("h3", {}, joint([tree]), name, element("span.muted", {}, remark)),
    element("ul", {}, ...tree.actors.map((actor) => leaf(actor, now))),
  );
}

/**
 * @param {Actor} actor
 * @param {number} now
 */
function leaf(actor, now) {
  const path = `${nameOf(actor)}/${actor.actor}`;
  const label = `Restart ${actor.actor} of ${nameOf(actor)}`;
  const icon = element("svg.icon", { "aria-hidden": true }, element("use", { href: "#icon-restart" }));
  const past = [
    actor.restarts > 0 && element("strong", {}, `${counted(actor.restarts, "restart")} · `),
    ...(actor.reason ? [element("span.toned", {}, actor.reason)] : [`${actor.last_error} · `, ago(actor.last_error_at, now)]),
  ];
  return element(
    `li.actor.${TONES[actor.state]}`,
    { "data-key": path },
    element(
      "div.line",
      {},
      element("span.dot"),
      element("span.name", {}, actor.actor),
      actor.height !== null && element("span.number", { title: "Its last block" }, count(actor.height)),
      element("span.state.toned", {}, actor.state),
      element("button.plain", { type: "button", "data-restart": path, title: label, "aria-label": label }, icon),
    ),
    actor.last_error && element("p.note.muted", { "data-key": actor.restarts }, ...past),
  );
}
