// The small pieces that several panels share.

import { element } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** @import { Named } from "../replies.js" */
/** @typedef {"good" | "warn" | "bad" | ""} Tone */

const WHOLE = new Intl.NumberFormat("en");

/** @param {number | string | null | undefined} value */
export function count(value) {
  return value === null || value === undefined ? "–" : WHOLE.format(Number(value));
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/**
 * Works on the digits, since an amount may not fit a float.
 * @param {unknown} value
 */
export function amount(value) {
  const text = String(value ?? "–");
  const [, whole, fraction = ""] = /^(\d{1,80})(?:\.(\d{0,80}))?$/.exec(text) ?? [];
  return whole ? WHOLE.format(BigInt(whole)) + `.${fraction}`.replace(/\.?0*$/, "") : text;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 3600) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}

/**
 * @param {number | string | null} time A Unix time.
 * @param {number} now The node's clock, which the browser's may differ from.
 */
export function ago(time, now) {
  if (time === null) return "–";
  const [age, exact] = [now - Number(time), new Date(Number(time) * 1000).toLocaleString()];
  return element("time.muted", { title: exact }, age < 1 ? "now" : `${duration(age)} ago`);
}

/** @param {Named} it */
export function nameOf({ chain, network }) {
  return `${chain}/${network}`;
}

/** @param {string} text */
export function shortened(text) {
  return text.length > 20 ? `${text.slice(0, 9)}…${text.slice(-6)}` : text;
}

/**
 * A link that searches for the text.
 * @param {string} text
 * @param {Child} label
 */
export function link(text, label = text) {
  return element("a", { href: `#${new URLSearchParams({ q: text })}`, title: text }, element("bdi", {}, label));
}

/** @param {string | null | undefined} text An address or a hash. */
export function shortLink(text) {
  return text ? link(text, element("span.mono", {}, shortened(text))) : "–";
}

/**
 * @param {Tone} tone
 * @param {string} text
 */
export function pill(tone, text) {
  return element(`span.pill.${tone}`, {}, text);
}

/** @param {string} text */
export function empty(text) {
  return element("p.empty", {}, text);
}

/**
 * @param {"figures" | "facts"} style
 * @param {[string, Child][]} pairs Those without a value are left out.
 */
export function definitions(style, pairs) {
  const rows = pairs.filter(([, value]) => value).map(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  return element(`dl.${style}`, {}, ...(style === "facts" ? rows.flat() : rows.map((row) => element("div", {}, ...row))));
}

/**
 * @template T
 * @param {T[]} rows
 * @param {[heading: string, classes: string, cell: (row: T) => Child][]} columns
 * @param {string} otherwise What to say if there are no rows.
 * @param {(row: T) => string} [key]
 */
export function table(rows, columns, otherwise, key) {
  if (rows.length === 0) return empty(otherwise);
  const head = element("tr", {}, ...columns.map(([name, classes]) => element(`th.${classes}`, { scope: "col" }, name)));
  const body = rows.map((row) =>
    element("tr", { "data-key": key?.(row) }, ...columns.map(([, classes, cell]) => element(`td.${classes}`, {}, cell(row)))),
  );
  return element("div.scroller", {}, element("table", {}, element("thead", {}, head), element("tbody", {}, ...body)));
}

/**
 * @param {string} attribute Holds each button's value.
 * @param {[value: string, label: string][]} options
 * @param {string} chosen
 */
export function choices(attribute, options, chosen) {
  return options.map(([value, label]) =>
    element("button", { type: "button", [attribute]: value, "aria-pressed": value === chosen }, label),
  );
}
