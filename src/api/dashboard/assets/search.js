// Looks text up on every chain, as each kind of thing that it could be. The page's address holds it.

import { actionTable } from "./activity.js";
import { element, find, onClick, show } from "./dom.js";
import { messageOf, read } from "./node.js";
import { amount, count, definitions, empty, link, nameOf, table } from "./parts.js";

/** @import { Child } from "./dom.js" */
/** @import { Action, Block, Chain, Holding, List, Token, Transaction } from "../replies.js" */
/** @typedef {[title: string, ...body: Child[]] | null} Found */

const ROWS = 10;

/**
 * @param {() => Chain[] | undefined} chains Undefined until the node has answered.
 * @returns {() => void} Runs the search that the address holds.
 */
export function offerSearch(chains) {
  const input = find("query", HTMLInputElement);
  find("search", HTMLElement).addEventListener("submit", (event) => {
    event.preventDefault();
    const text = input.value.trim();
    if (text === asked()) void search(chains());
    else location.hash = text && String(new URLSearchParams({ q: text }));
  });
  onClick("data-close", () => (location.hash = ""));
  input.value ||= asked();
  addEventListener("hashchange", () => {
    input.value = asked();
    void search(chains());
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    input.focus();
  });
  return () => void search(chains());
}

function asked() {
  return new URLSearchParams(location.hash.slice(1)).get("q") ?? "";
}

/** @param {Chain[] | undefined} chains */
async function search(chains) {
  const text = asked();
  find("results", HTMLElement).hidden = !text;
  if (!text || !chains) return;
  const title = element("h2", {}, "Results for ", element("bdi", {}, text));
  const heading = () => element("div.heading", {}, title.cloneNode(true), element("button.last", { "data-close": "" }, "Close"));
  show("results", heading(), empty("Searching…"));
  scrollTo(0, 0);
  const ledgers = chains.filter((chain) => chain.ledger_height !== null);
  const lookups = [transaction, block, token, address, similarTokens].flatMap((lookUp) =>
    ledgers.map((chain) => lookUp(chain, text).then(
      (found) => found && result(chain, found),
      (error) => element("p.notice.bad", {}, `${nameOf(chain)} cannot be searched: ${messageOf(error)}`),
    )),
  );
  const found = (await Promise.all(lookups)).filter(Boolean);
  const nothing = empty("Nothing found. The ledger knows only the addresses and transactions that have taken part in an action.");
  if (text === asked()) show("results", heading(), ...(found.length > 0 ? found : [nothing]));
}

/**
 * @param {Chain} chain
 * @param {NonNullable<Found>} found
 */
function result(chain, [title, ...body]) {
  const head = element("div.title", {}, element("h3", {}, title), element("span.muted", {}, nameOf(chain)));
  return element("article.card.result", {}, head, ...body);
}

/** @param {string | null} text */
function mono(text) {
  return text && element("bdi.mono", {}, text);
}

/** @param {string} time */
function date(time) {
  return new Date(Number(time) * 1000).toLocaleString();
}

/** @typedef {(chain: Chain, text: string) => Promise<Found>} LookUp */

/** @type {LookUp} */
async function transaction(chain, text) {
  if (!/^[0-9a-f]{64}$/i.test(text)) return null;
  const found = /** @type {Transaction | null} */ (await read(chain, ["transaction", text.toLowerCase(), "tx_hash"]));
  return found && [
    "Transaction",
    definitions("facts", [
      ["Block", link(found.block_index, count(found.block_index))],
      ["Mined", date(found.timestamp)],
      ["Source", found.source && link(found.source, mono(found.source))],
      ["ACTION", mono(found.tx_data)],
    ]),
    definitions("facts", found.actions.map((it) => [it.action, it.status ?? "recorded"])),
  ];
}

/** @type {LookUp} */
async function block(chain, text) {
  const height = text.replaceAll(",", "");
  if (!/^\d{1,12}$/.test(height)) return null;
  const found = /** @type {Block | null} */ (await read(chain, ["block", height]));
  const actions = found && /** @type {List<Action> | null} */ (await read(chain, ["history", height, "block"], 100));
  return found && [
    `Block ${count(height)}`,
    definitions("facts", [
      ["Mined", date(found.timestamp)],
      ["Ledger hash", mono(found.ledger_hash)],
      ["Actions hash", mono(found.actions_hash)],
      ["State hash", mono(found.state_hash)],
    ]),
    actionTable(actions?.data ?? [], "It has no actions."),
  ];
}

/** @type {LookUp} */
async function token(chain, text) {
  const found = /** @type {Token | null} */ (await read(chain, ["token", text]));
  if (!found) return null;
  const { info, supply } = found;
  const holders = /** @type {List<Holding> | null} */ (await read(chain, ["holders", info.tick], ROWS));
  return [
    `Token ${info.tick}`,
    definitions("facts", [
      ["Description", info.description && element("bdi.description", {}, info.description)],
      ["Owner", info.owner && link(info.owner, mono(info.owner))],
      ["Supply", Number(supply.max) > 0 ? `${amount(supply.current)} of ${amount(supply.max)}` : amount(supply.current)],
      ["Decimals", String(info.decimals)],
      ["Holders", count(holders?.total)],
    ]),
    table(holders?.data ?? [], [
      ["Largest holders", "wide", (it) => link(it.address, mono(it.address))],
      ["Balance", "right", (it) => amount(it.amount)],
    ], "Nobody holds it."),
  ];
}

/** @type {LookUp} */
async function address(chain, text) {
  if (!/^[0-9a-z]{25,120}$/i.test(text)) return null;
  const [balances, history] = /** @type {[List<Holding> | null, List<Action> | null]} */ (
    await Promise.all([read(chain, ["balances", text], 50), read(chain, ["history", text, "address"], ROWS)])
  );
  if (!balances?.data.length && !history?.data.length) return null;
  return [
    "Address",
    definitions("facts", [["Tokens held", count(balances?.total)], ["Actions", count(history?.total)]]),
    table(balances?.data ?? [], [
      ["Token", "wide", (it) => link(it.tick)],
      ["Balance", "right", (it) => amount(it.amount)],
    ], "It holds no tokens."),
    actionTable(history?.data ?? [], "It has no actions."),
  ];
}

/** @type {LookUp} */
async function similarTokens(chain, text) {
  if (text.length < 3) return null;
  const tokens = /** @type {List<Holding> | null} */ (await read(chain, ["tokens", text, "token"], ROWS));
  const others = tokens?.data.filter((it) => it.tick.toLowerCase() !== text.toLowerCase()) ?? [];
  if (others.length === 0) return null;
  return ["Tokens with that in their name", table(others, [
    ["Token", "wide", (it) => link(it.tick)],
    ["Supply", "right", (it) => amount(it.supply)],
  ], "")];
}
