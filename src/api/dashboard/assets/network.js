// What lies beyond the node: peers, the hub's prices, and bridge transfers.

import { element, show } from "./dom.js";
import { messageOf, request } from "./node.js";
import { ago, amount, count, empty, pill, shortened, table } from "./parts.js";

/** @import { Price, Status, Transfer } from "../replies.js" */

/** @param {Status} status */
export function showPeers({ chains }) {
  const peers = chains.flatMap(({ chain, peers }) => peers.map((peer) => ({ chain, ...peer })));
  show("peers", table(peers, [
    ["Chain", "", (peer) => peer.chain],
    ["Role", "", (peer) => peer.kind],
    ["Peer", "wide.mono", (peer) => element("bdi", { title: peer.name }, peer.name)],
    ["Block", "right.optional", (peer) => count(peer.height)],
    ["Fault", "", ({ fault }) => element(`span.verdict.toned.${fault ? "warn" : ""}`, { title: fault }, fault ?? "none known")],
  ], "None."));
}

/** @param {number} now */
export async function refreshNetwork(now) {
  await Promise.all([
    fill("prices", (prices) => table(/** @type {Price[]} */ (prices), [
      ["Pair", "", (price) => price.pair],
      ["Price", "right", (price) => amount(price.price)],
      ["Round", "right.optional", (price) => count(price.round)],
      ["As of", "right", (price) => ago(price.time, now)],
    ], "The hub has given no prices.")),
    fill("transfers", (transfers) => table(/** @type {Transfer[]} */ (transfers), [
      ["Bridge", "optional", (transfer) => transfer.protocol],
      ["Route", "", (transfer) => `${transfer.source_chain ?? "?"} → ${transfer.destination_chain ?? "?"}`],
      ["Sent", "", (transfer) => leg(transfer.source_scaled, transfer.source_symbol, transfer.source_tx)],
      ["Received", "optional", (transfer) => leg(transfer.destination_scaled, transfer.destination_symbol, transfer.destination_tx)],
      ["USD", "right.optional", (transfer) => amount(transfer.usd_value?.replace(/(\.\d\d).*/, "$1"))],
      ["Seen", "right.optional", (transfer) => ago(transfer.detected_at, now)],
      ["Status", "right", ({ status }) => pill(status === "completed" ? "good" : status === "pending" ? "" : "warn", status)],
    ], "No bridge transfer has been seen.")),
  ]);
}

/**
 * @param {string | null} quantity
 * @param {string | null} symbol
 * @param {string | null} txid
 */
function leg(quantity, symbol, txid) {
  return element("span.number", { title: txid }, `${amount(quantity)} `, element("bdi", {}, shortened(symbol ?? "")));
}

/**
 * A panel's trouble stays in that panel.
 * @param {string} name Of the panel, and of its route.
 * @param {(reply: unknown) => Element} draw
 */
async function fill(name, draw) {
  show(name, await request(`admin/${name}`).then(draw, (error) => empty(`Cannot be read: ${messageOf(error)}`)));
}
