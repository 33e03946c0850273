// Asking for an agent's name.

import { go, path } from "../lib/address.js";
import { api, refusal } from "../lib/api.js";
import { fieldsOf } from "../lib/fields.js";
import { ask } from "../lib/form.js";
import { h, t } from "../shared.js";

/**
 * Make an agent by `send(address, headers)`. What is wrong with its name is an error of the field at `field`.
 * @param {string} name
 * @param {string[]} field
 * @param {(address: string, headers: Record<string, string>) => Promise<any>} send
 */
export async function underNewName(name, field, send) {
  /** @param {string} message */
  const blame = (message) => refusal("invalid", message, [{ path: field, message }]);
  // These would lead to another address, so the server could not say what is wrong.
  if (/\/|^\.*$/.test(name)) throw blame(t("A name is one line without “/”, and not made of dots or spaces alone."));
  return send(path`/agents/${name}`, { "If-None-Match": "*" }).catch((error) => {
    if (error.code === "stale") throw blame(t("An agent with this name already exists."));
    throw error.errors?.[0]?.path.join() === "name" ? blame(error.errors[0].message) : error;
  });
}

/**
 * @param {string} title
 * @param {string} text
 * @param {string} name The one to offer.
 * @param {string} label
 * @param {(name: string) => Promise<void>} submit
 */
export function askForName(title, text, name, label, submit) {
  const answer = { name };
  const input = fieldsOf(answer).text("name", t("Agent name"), { required: true });
  return ask(title, [h("p", text), input], label, () => submit(answer.name ?? ""));
}

/** @param {string} name */
export function renameAgent(name) {
  const text = t(
    "Its versions, dialogs, replays, history and keys stay with it. Its address changes, so change it in your scripts and CI too.",
  );
  return askForName(t("Rename the agent"), text, name, t("Rename"), async (wanted) => {
    const renamed = await api.post(path`/agents/${name}/rename`, { name: wanted });
    go(location.hash.replace(/^#\/agents\/[^/?]*/, () => path`#/agents/${renamed.name}`));
  });
}
