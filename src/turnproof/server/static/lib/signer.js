// Whose tab this is. What one person has typed must never reach the next.

import { prefer, preferences } from "../shared.js";
import { api, session } from "./api.js";
import { forgetDrafts } from "./unsaved.js";

const OWNER = "turnproof.signer";
// All tabs share the cookie, so they change hands together.
const otherTabs = new BroadcastChannel(OWNER);
/** @type {string | null} The token's id. It outlasts an expiry, so that the same person gets their drafts back. */
let owner = sessionStorage.getItem(OWNER);

function clearSharedStorage() {
  localStorage.clear();
  for (const [name, value] of Object.entries(preferences)) if (value) prefer(name, value);
}

/**
 * A reload frees all that any page keeps in memory. Never resolves, so that nothing more is drawn.
 * @returns {Promise<never>}
 */
function startAfresh() {
  forgetDrafts(); // or the browser would offer to stay
  document.body.hidden = true;
  sessionStorage.clear();
  // An address may hold a search.
  history.replaceState(null, "", "#/agents");
  location.reload();
  return new Promise(() => {});
}

/** @param {string | null} id */
function announce(id) {
  // oxlint-disable-next-line unicorn/require-post-message-target-origin -- a channel takes no origin
  otherTabs.postMessage(id);
}

/** @param {{id: number}} answer What /api/session gave. */
export async function signedIn(answer) {
  const id = String(answer.id);
  if (localStorage.getItem(OWNER) !== id) clearSharedStorage();
  localStorage.setItem(OWNER, id);
  announce(id);
  if (owner && owner !== id) await startAfresh();
  owner = id;
  sessionStorage.setItem(OWNER, id);
  Object.assign(session, answer);
}

export async function signOut() {
  await api.delete("/session");
  clearSharedStorage();
  announce(null);
  await startAfresh();
}

otherTabs.addEventListener("message", ({ data }) => owner && owner !== data && startAfresh());
