// Asks the node. Addresses are relative, so the page also works under a proxy's path.

/** @import { Named } from "../replies.js" */

const PATIENCE_MS = 10_000;

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<unknown>}
 */
export async function request(path, options) {
  const reply = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MS), ...options });
  /** @type {{ error?: string } | null} */
  const body = await reply.json();
  if (!reply.ok) throw new Error(body?.error ?? `HTTP ${reply.status}`, { cause: reply.status });
  return body;
}

/**
 * A route of the read API; null for what does not exist.
 * @param {Named} it
 * @param {string[]} route
 * @param {number} [limit]
 */
export function read({ chain, network }, route, limit) {
  const prefix = { testnet: "T", regtest: "R" }[network] ?? "";
  const path = route.map(encodeURIComponent).join("/");
  return request(`admin/read/${prefix}${chain}/api/${path}${limit ? `?limit=${limit}` : ""}`);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
