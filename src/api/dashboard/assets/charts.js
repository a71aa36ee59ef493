// Throughput, as bars.

import { element, show } from "./dom.js";
import { choices, count, duration, nameOf } from "./parts.js";

/** @import { Chain, Throughput } from "../replies.js" */

/**
 * The lowest round number that no value exceeds.
 * @param {number[]} values
 */
function ceiling(values) {
  const most = Math.max(2, ...values);
  const magnitude = 10 ** Math.floor(Math.log10(most));
  const step = Math.max(2, most < 3 * magnitude ? magnitude / 5 : magnitude);
  return Math.ceil(most / step) * step;
}

/**
 * @param {number[]} values The latest last.
 * @param {number} slots
 * @param {string} label
 */
export function bars(values, slots, label) {
  const top = ceiling(values);
  const drawn = Array.from({ length: slots }, (_, slot) => {
    const value = values[slot - slots + values.length];
    const height = Math.max(((value ?? 0) / top) * 100, 2);
    const bar = element(value ? "rect" : "rect.floor", { x: slot + 0.15, width: 0.7, y: 100 - height, height });
    return element("g", {}, element("title", {}, count(value)), bar);
  });
  const attributes = { viewBox: `0 0 ${slots} 100`, preserveAspectRatio: "none", role: "img", "aria-label": label };
  return element("svg.bars", attributes, ...drawn);
}

/**
 * @param {Throughput} throughput
 * @param {Chain} chain
 * @param {number} range
 */
export function showCharts(throughput, chain, range) {
  const spans = throughput.seconds_per_bar.map((seconds) => duration(seconds * throughput.bars));
  show("range-choice", ...choices("data-range", spans.map((span, at) => [String(at), span]), String(range)));
  const seconds = throughput.seconds_per_bar[range] ?? 1;
  const samples = throughput.chains.find((it) => nameOf(it) === nameOf(chain))?.ranges[range] ?? [];
  const charts = /** @type {const} */ (["blocks", "actions"]).map((series) => {
    const values = samples.map((bar) => bar[series]);
    const [top, total] = [ceiling(values), values.reduce((sum, value) => sum + value, 0)];
    const title = `${series === "blocks" ? "Blocks" : "Actions"} per ${duration(seconds)}`;
    return element(
      "div.card.chart",
      { "data-coin": chain.chain },
      element("div.title", {}, element("h3", {}, title), element("span.muted.number", {}, `${count(total)} in all`)),
      element(
        "div.plot",
        {},
        element("div.scale.number", {}, ...[top, top / 2, 0].map((mark) => element("span", {}, count(mark)))),
        bars(values, throughput.bars, title),
        element("div.span", {}, element("span", {}, `${spans[range]} ago`), element("span", {}, "now")),
      ),
    );
  });
  show("charts", ...charts);
}
