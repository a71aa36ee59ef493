// Polls the node while the page is visible, and hands each reply to its panels.

import { readActivity, showActivity } from "./activity.js";
import { condition, showChains, steady } from "./chains.js";
import { showCharts } from "./charts.js";
import { element, find, onClick, show } from "./dom.js";
import { refreshNetwork, showPeers } from "./network.js";
import { messageOf, request } from "./node.js";
import { choices, duration, nameOf, pill } from "./parts.js";
import { offerRestarts } from "./restart.js";
import { offerSearch } from "./search.js";
import { showTree } from "./tree.js";

/** @import { Status, Throughput } from "../replies.js" */

/** @type {{ status: Status, throughput: Throughput } | undefined} */
let latest;
const chosen = { chain: "", range: 0 };
const search = offerSearch(() => latest?.status.chains);

/**
 * Runs `work` again and again, one run at a time.
 * @param {number} pauseMs
 * @param {() => Promise<void>} work
 * @returns {() => void} Cuts the next pause short.
 */
function repeat(pauseMs, work) {
  let wake = () => {};
  document.addEventListener("visibilitychange", () => wake());
  void (async () => {
    for (;;) {
      const { promise: pause, resolve } = Promise.withResolvers();
      wake = () => resolve(null);
      if (!document.hidden) await work().catch(reportError);
      setTimeout(wake, pauseMs);
      await pause;
    }
  })();
  return () => wake();
}

/** @param {Status} status */
function chosenChain({ chains }) {
  return chains.find((chain) => nameOf(chain) === chosen.chain) ?? chains[0];
}

async function refreshStatus() {
  const offline = find("offline", HTMLElement);
  const replies = await Promise.all([request("admin/status"), request("admin/throughput")]).catch((error) => {
    show("offline", `The node does not answer (${messageOf(error)}). This is what it last said; the page keeps asking.`);
    show("summary", pill("bad", "Unreachable"));
    document.title = "Unreachable · xchaind";
  });
  offline.hidden = Boolean(replies);
  document.body.classList.toggle("stale", !replies);
  if (!replies) return;
  const [status, throughput] = /** @type {[Status, Throughput]} */ (replies);
  steady(status);
  const isFirst = !latest;
  latest = { status, throughput };
  draw(status, throughput);
  if (isFirst) start();
}

/**
 * @param {Status} status
 * @param {Throughput} throughput
 */
function draw(status, throughput) {
  const [tone, state] = condition(status.trees, "Ready");
  const about = `v${status.version} · ${status.engine} · up ${duration(status.uptime_seconds)}`;
  show("summary", pill(tone, state), element("span.muted", { "aria-hidden": true }, about));
  document.title = tone === "bad" || tone === "warn" ? `${state} · xchaind` : "xchaind";
  show("token-file", `${status.data_dir}/admin.token`);
  showChains(status, throughput);
  showTree(status);
  showPeers(status);
  const chain = chosenChain(status);
  for (const id of ["chains", "activity"]) find(id, HTMLElement).hidden = !chain;
  if (!chain) return;
  const hasOneNetwork = status.chains.every(({ network }) => network === chain.network);
  show("chain-choice", ...choices("data-chain", status.chains.map((it) => [nameOf(it), hasOneNetwork ? it.chain : nameOf(it)]), nameOf(chain)));
  showCharts(throughput, chain, chosen.range);
}

async function refreshActivity() {
  const chain = latest && chosenChain(latest.status);
  if (!latest || !chain || document.body.classList.contains("stale")) return;
  const activity = await readActivity(chain).catch((error) => `Cannot be read: ${messageOf(error)}`);
  showActivity(chain, activity, latest.status.time);
}

/** What needs a first status. */
function start() {
  const wakeActivity = repeat(1000, refreshActivity);
  repeat(3000, async () => {
    if (latest && !document.body.classList.contains("stale")) await refreshNetwork(latest.status.time);
  });
  search();
  /** @param {Partial<typeof chosen>} choice */
  const choose = (choice) => {
    Object.assign(chosen, choice);
    if (latest) draw(latest.status, latest.throughput);
    wakeActivity();
  };
  onClick("data-chain", (chain) => choose({ chain }));
  onClick("data-range", (range) => choose({ range: Number(range) }));
}

function offerThemes() {
  const root = document.documentElement.dataset;
  find("theme", HTMLElement).addEventListener("click", () => {
    const isDark = root["theme"] ? root["theme"] === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root["theme"] = isDark ? "light" : "dark";
    localStorage.setItem("theme", root["theme"]);
  });
  root["theme"] = localStorage.getItem("theme") ?? "";
}

offerRestarts(repeat(1000, refreshStatus));
offerThemes();
