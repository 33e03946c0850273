// Saving Settings without undoing what a colleague has saved since the page was opened.

import { api } from "../lib/api.js";
import { withoutBlankModels } from "../lib/connection.js";
import { fieldsOf } from "../lib/fields.js";
import { ask } from "../lib/form.js";
import { same } from "../lib/json.js";
import { h, t } from "../shared.js";

/** @typedef {Record<string, any>} Settings */

/** @param {Settings} answer What /api/settings gave. */
export function editable(answer) {
  const { keys: _keys, warnings: _warnings, workers: _workers, allowed: _allowed, ...settings } = answer;
  return settings;
}

/** @param {any} value A model or a limit. */
const summary = (value) =>
  value?.endpoint ? [value.model, value.endpoint].filter(Boolean).join(" · ") : String(value ?? "—");

/**
 * Saves what `typed` changes in `base`, over the newest settings. Gives the answer, or null if the person cancels.
 * A model is taken whole from one side, so that a key is never paired with the other's endpoint.
 * @param {Settings} base
 * @param {Settings} typed
 * @param {Record<string, string>} labels
 */
export async function saveSettings(base, typed, labels) {
  const { answer: newest, etag } = await api.tagged("/settings");
  const [mine, merged] = [withoutBlankModels(typed), editable(newest)];
  /** @type {(settings: Settings, name: string) => boolean} */
  const changes = (settings, name) => !same(settings[name] ?? null, base[name]);
  const own = Object.keys(merged).filter((name) => changes(mine, name));
  const contested = own.filter(
    (name) => (changes(newest, name) || newest.keys[name] !== base.keys[name]) && !same(mine[name], newest[name]),
  );
  const takesMine = Object.fromEntries(own.map((name) => [name, !contested.includes(name)]));
  if (contested.length) {
    const choices = contested.map((name) =>
      fieldsOf(takesMine).select(name, labels[name], [
        [false, t("Theirs: {value}", { value: summary(newest[name]) })],
        [true, t("Yours: {value}", { value: summary(mine[name]) })],
      ]),
    );
    const content = [h("p", t("Choose what to keep. Your other changes are saved either way.")), choices];
    if (!(await ask(t("Someone else has changed these settings"), content, t("Save")))) return null;
  }
  for (const name of own) if (takesMine[name]) merged[name] = mine[name];
  return api.put("/settings", merged, { "If-Match": etag });
}
