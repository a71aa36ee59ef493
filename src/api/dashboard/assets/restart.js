// Restarts an actor, with the token that the user types. It is kept in the field alone.

import { find, onClick, show } from "./dom.js";
import { messageOf, request } from "./node.js";

/** @param {() => void} restarted */
export function offerRestarts(restarted) {
  const [dialog, token] = [find("restart", HTMLDialogElement), find("token", HTMLInputElement)];
  const [confirm, problem] = [find("restart-confirm", HTMLButtonElement), find("restart-error", HTMLElement)];
  let path = "";

  onClick("data-restart", (chosen) => {
    path = chosen;
    const [chain, network, actor] = chosen.split("/");
    show("restart-title", chain === "node" ? `Restart ${actor}?` : `Restart ${actor} of ${chain}/${network}?`);
    problem.hidden = true;
    dialog.showModal();
    if (token.value) confirm.focus();
  });
  find("restart-cancel", HTMLElement).addEventListener("click", () => dialog.close());
  find("restart-form", HTMLElement).addEventListener("submit", async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      const headers = { authorization: `Bearer ${encodeURIComponent(token.value.trim())}` };
      await request(`admin/actors/${path}/restart`, { method: "POST", headers });
      dialog.close();
      restarted();
    } catch (error) {
      const isRefused = error instanceof Error && error.cause === 401;
      problem.textContent = isRefused ? "That is not the token. The node writes a new one at each start." : messageOf(error);
      problem.hidden = false;
      token.select();
    } finally {
      confirm.disabled = false;
    }
  });
}
