// A simulation's checks and an agent's rules: a row for each, with JSON for one that a row cannot show.

import { fieldsOf, further, labelled } from "../lib/fields.js";
import { isRecord } from "../lib/json.js";
import { entryBox, entryList, formOrJson, isListOfTexts } from "../lib/views.js";
import { fill, h, t } from "../shared.js";
import { argumentFields, toolNames } from "./parameters.js";

/** @typedef {import("../lib/views.js").Json} Json */
/** @typedef {import("../lib/views.js").Path} Path */

/**
 * @typedef {object} Kind
 * @property {string} label
 * @property {string} key In a check.
 * @property {string} [inner] The key below it that holds the subject, as in `says: {text}`.
 * @property {"words" | "tool" | "tools" | "state" | "function"} subject
 * @property {string} field The subject's label.
 * @property {string} [hint]
 * @property {string[]} [extras] The other keys that it may have.
 */

const RULE_EXTRAS = ["name", "min_pass_rate"];

/** What was typed for another kind comes back if that is chosen again. @type {WeakMap<Json, Json>} */
const setAside = new WeakMap();

/** @returns {Record<string, Kind>} */
function allKinds() {
  const subject = "words";
  /** @type {Record<string, Omit<Kind, "label" | "key">>} */
  const { words, value, pattern, tool, tools } = {
    words: { subject, inner: "text", field: t("Words"), hint: t("Case and formatting make no difference.") },
    value: { subject, inner: "value", field: t("Value"), hint: t("In any spelling: “3 days” is “three days” too.") },
    pattern: { subject, field: t("Regular expression") },
    tool: { subject: "tool", field: t("Tool") },
    tools: { subject: "tools", field: t("Tools"), hint: t("One a line.") },
  };
  return {
    says: { label: t("Says the words"), key: "says", ...words },
    states: { label: t("Gives the number or date"), key: "says", ...value },
    neverSays: { label: t("Never says the words"), key: "never_says", ...words },
    called: { label: t("Calls the tool"), key: "called", ...tool, extras: ["with", "times"] },
    notCalled: { label: t("Never calls the tool"), key: "not_called", ...tool, extras: ["with"] },
    inOrder: { label: t("Calls tools in this order"), key: "in_order", ...tools },
    onlyListed: { label: t("Makes no other calls of"), key: "only_listed", ...tools },
    state: { label: t("Leaves this state"), key: "state", subject: "state", field: t("State") },
    matches: { label: t("Says what fits a pattern"), key: "says", ...pattern },
    neverMatches: { label: t("Never says what fits a pattern"), key: "never_says", ...pattern },
    rubric: {
      label: t("Keeps a rule, as the arbiter sees it"),
      key: "rubric",
      subject,
      field: t("Statement"),
      hint: t("Such as: The agent promises no discounts."),
    },
    python: {
      label: t("Passes a Python function"),
      key: "python",
      subject: "function",
      field: t("Function"),
      hint: "module:function",
      extras: ["min"],
    },
  };
}

/** @type {(check: Json, kind: Kind) => any} */
const subjectOf = (check, { key, inner }) => (inner ? check[key]?.[inner] : check[key]);

/** @type {(kind: Kind) => any} */
const blankOf = ({ subject }) => (subject === "tools" ? [] : subject === "state" ? {} : "");

/**
 * Whether a row of this kind shows all of `check`.
 * @param {any} check
 * @param {Kind} kind
 * @param {string[]} common The keys that every kind may have.
 */
function isShownBy(check, kind, common) {
  if (!isRecord(check) || !isRecord(check.with ?? {})) return false;
  const subject = subjectOf(check, kind);
  const known = new Set([kind.key, ...(kind.extras ?? []), ...common]);
  if (!Object.keys(check).every((key) => known.has(key))) return false;
  if (kind.subject === "tools") return isListOfTexts(subject);
  if (kind.subject === "state") return subject !== undefined;
  return typeof subject === "string" && (!kind.inner || Object.keys(check[kind.key]).length === 1);
}

/** @type {(check: Json, old: Kind, kind: Kind) => void} */
function changeKind(check, old, kind) {
  const aside = setAside.get(check) ?? {};
  setAside.set(check, aside);
  aside[old.subject] = subjectOf(check, old);
  for (const key of old.extras ?? []) aside[key] = check[key];
  for (const key of [old.key, ...(old.extras ?? [])]) delete check[key];
  const subject = aside[kind.subject] ?? blankOf(kind);
  check[kind.key] = kind.inner ? { [kind.inner]: subject } : subject;
  for (const key of kind.extras ?? []) if (aside[key] !== undefined) check[key] = aside[key];
}

/** @type {(check: Json, kind: Kind, path: Path, agent: Json) => Element} */
function subjectField(check, kind, path, agent) {
  const fields = kind.inner ? fieldsOf(check[kind.key], [...path, kind.key]) : fieldsOf(check, path);
  const options = { required: true, empty: blankOf(kind), hint: kind.hint };
  const names = toolNames(agent);
  const [make, own] = {
    words: [fields.area, { rows: 1 }],
    tool: [fields.text, { names }],
    tools: [fields.lines, { placeholder: names.slice(0, 2).join("\n") }],
    state: [fields.json, { placeholder: '{"orders": {"4471": {"status": "cancelled"}}}' }],
    function: [fields.text, {}],
  }[kind.subject];
  return /** @type {Function} */ (make)(kind.inner ?? kind.key, kind.field, { ...options, ...own });
}

/** @type {(check: Json, keys: string[], path: Path, agent: Json) => any} */
function extraFields(check, keys, path, agent) {
  const fields = fieldsOf(check, path);
  /** @type {Record<string, () => Element>} */
  const makers = {
    with: () =>
      argumentFields(fields, "with", t("With these arguments"), agent, () => check.called ?? check.not_called),
    times: () =>
      fields.number("times", t("Exactly this many times"), { min: 1, placeholder: t("Any"), class: "short" }),
    min: () => fields.number("min", t("Least score"), { step: "any", class: "short" }),
    name: () => fields.text("name", t("Rule name")),
    min_pass_rate: () =>
      fields.number("min_pass_rate", t("Least pass rate"), {
        min: 0,
        max: 1,
        step: "any",
        placeholder: "1",
        class: "short",
      }),
  };
  const drawn = (/** @type {boolean} */ isSet) =>
    keys.filter((key) => key in check === isSet).map((key) => makers[key]());
  const unset = drawn(false);
  return [drawn(true), unset.length > 0 && further(t("More conditions"), unset)];
}

/**
 * @param {Json} owner A simulation or a suite.
 * @param {"checks" | "rules"} key
 * @param {Json} agent
 * @param {Kind[]} kinds The first is that of a new row.
 * @param {{label: string, hint?: string, example: string, who: string, addLabel: string, common: string[]}} texts
 */
function checkList(owner, key, agent, kinds, { who, addLabel, common, ...texts }) {
  /** @type {(checks: any[], index: number, remove: () => void) => Element} */
  function draw(checks, index, remove) {
    const [check, path] = [checks[index], [key, index]];
    const found = kinds.find((each) => isShownBy(check, each, common));
    if (!found) return entryBox(path, remove, fieldsOf(checks, [key]).json(index, "JSON", { empty: {} }));
    let kind = found;
    const [subject, extras] = [h("div"), h(".stack")];
    function drawKind() {
      fill(subject, subjectField(check, kind, path, agent));
      fill(extras, extraFields(check, [...(kind.extras ?? []), ...common], path, agent));
    }
    function oninput() {
      changeKind(check, kind, (kind = kinds[choice.selectedIndex]));
      drawKind();
    }
    const options = kinds.map((each) => h("option", { selected: each === kind }, each.label));
    const choice = h("select", { oninput }, options);
    drawKind();
    return entryBox(path, remove, h(".fields", labelled(who, choice), subject), extras);
  }
  const blank = () => ({ [kinds[0].key]: { text: "" } });
  const form = () => entryList(owner, key, { addLabel, blank, draw });
  return formOrJson(owner, key, [], { ...texts, fits: Array.isArray, form });
}

/** @type {(simulation: Json, agent: Json) => Element} */
export function checkFields(simulation, agent) {
  const kinds = Object.values(allKinds()).filter(({ key }) => !["rubric", "python"].includes(key));
  return checkList(simulation, "checks", agent, kinds, {
    label: t("Exact checks"),
    hint: t("Every one must hold. No model can overrule them."),
    example: '[{"called": "cancel_order"}]',
    who: t("The agent"),
    addLabel: t("Add a check"),
    common: [],
  });
}

/** @param {Json} suite */
export function ruleFields(suite) {
  const { neverSays, rubric, notCalled, says, neverMatches, matches, python } = allKinds();
  return checkList(suite, "rules", suite.agent, [neverSays, rubric, notCalled, says, neverMatches, matches, python], {
    label: t("What to check"),
    example: '[{"not_called": "refund"}]',
    who: t("In every answer, the agent"),
    addLabel: t("Add a rule"),
    common: RULE_EXTRAS,
  });
}
