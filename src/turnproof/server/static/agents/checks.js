// Checks and rules as lines of plain text, with a JSON field for all that such a line cannot say.

import { fieldsOf } from "../lib/fields.js";
import { h, t } from "../shared.js";

/** @typedef {"says" | "never_says" | "rubric"} Kind */

/**
 * The line that stands for `check`, if nothing of it would be lost.
 * @param {any} check
 * @param {Kind} kind
 */
function lineOf(check, kind) {
  const text = kind === "rubric" ? check[kind] : check[kind]?.text;
  return Object.keys(check).length === 1 && typeof text === "string" && !text.includes("\n") ? text : null;
}

/**
 * @param {Record<string, any>} owner A simulation or a suite, which is edited in place.
 * @param {"checks" | "rules"} key
 * @param {[Kind, string, string][]} plain Each kind that gets lines, with its label and hint.
 * @param {[string, {placeholder: string, hint: string}]} json The label and options of the JSON field.
 */
function listFields(owner, key, plain, json) {
  /** @type {any[]} */
  const all = owner[key] ?? [];
  const others = all.filter((check) => plain.every(([kind]) => lineOf(check, kind) === null));
  /** @type {Record<string, any>} */
  const parts = { [key]: others.length ? others : undefined };
  for (const [kind] of plain) parts[kind] = all.map((check) => lineOf(check, kind)).filter(Boolean);

  function collect() {
    const written = plain.flatMap(([kind]) =>
      (parts[kind] ?? []).map((/** @type {string} */ text) => ({ [kind]: kind === "rubric" ? text : { text } })),
    );
    // The JSON field's entries come first, so that the places in the server's errors are its own.
    const list = [parts[key] ?? [], written].flat();
    if (list.length) owner[key] = list;
    else delete owner[key];
  }

  const fields = fieldsOf(parts);
  const lines = plain.map(([kind, label, hint]) => fields.lines(kind, label, { hint }));
  return h(".stack.spacious", { oninput: collect }, lines, fields.json(key, ...json));
}

const phraseHint = () => t("Plain text, a phrase a line. Case and formatting make no difference.");

/** @param {Record<string, any>} simulation */
export function checkFields(simulation) {
  const kinds = "called, not_called, only_listed, in_order, state, says, never_says";
  const hint = t("A JSON list of {kinds}. No model can overrule them.", { kinds });
  return listFields(
    simulation,
    "checks",
    [
      ["says", t("The agent must say"), phraseHint()],
      ["never_says", t("The agent must never say"), phraseHint()],
    ],
    [t("Exact checks"), { placeholder: '[{"called": "cancel_order"}]', hint }],
  );
}

/** @param {Record<string, any>} suite */
export function ruleFields(suite) {
  const hint = t("A JSON list of {kinds}.", { kinds: "says, never_says, not_called, rubric, python" });
  return listFields(
    suite,
    "rules",
    [
      ["never_says", t("No answer may say"), phraseHint()],
      ["rubric", t("Rules for the arbiter"), t("A statement a line, such as: The agent promises no discounts.")],
    ],
    [t("Other rules"), { placeholder: '[{"not_called": "refund"}]', hint }],
  );
}
