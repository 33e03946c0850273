// Saving an earlier version again.

import { go, path } from "../lib/address.js";
import { api } from "../lib/api.js";
import { fieldsOf } from "../lib/fields.js";
import { ask } from "../lib/form.js";
import { h, t } from "../shared.js";
import { announceSaved, ifUnchanged } from "./saving.js";

/** @type {(title: string, names: string[]) => unknown} */
const listed = (title, names) => names.length > 0 && h("p", h("b", `${title}: `), names.join(", "));

/**
 * Asks first, if simulations or rules were added since that version.
 * @param {{name: string, id: number, version: number}} agent
 * @param {number} number
 */
export async function restoreVersion(agent, number) {
  const address = path`/agents/${agent.name}/versions/${number}/restore`;
  const choice = { keep_later: true };
  async function restore() {
    announceSaved(await api.post(address, { keep_later: Boolean(choice.keep_later) }, ifUnchanged(agent)));
    go(path`#/agents/${agent.name}/versions`);
  }
  /** @type {{simulations: string[], rules: string[]}} */
  const { simulations, rules } = await api.get(address);
  if (!simulations.length && !rules.length) return restore();
  const version = String(number);
  const content = [
    h("p", t("These were added after version {version}.", { version })),
    listed(t("Simulations"), simulations),
    listed(t("Rules"), rules),
    fieldsOf(choice).check("keep_later", t("Keep them in the restored version")),
  ];
  await ask(t("Restore version {version}?", { version }), content, t("Restore"), restore);
}
