// How a tool is answered: by the agent's own mock, or by a simulation's.

import { fieldsOf, further, labelled, mappedRows } from "../lib/fields.js";
import { isRecord } from "../lib/json.js";
import { entryBox, entryList, formOrJson, isListOfRecords } from "../lib/views.js";
import { fill, h, t } from "../shared.js";
import { argumentFields, toolNames } from "./parameters.js";

/** @typedef {import("../lib/views.js").Json} Json */
/** @typedef {import("../lib/views.js").Path} Path */

const MOST_OPEN_CASES = 3;

/** What was typed for another kind of answer comes back if that is chosen again. @type {WeakMap<Json, Json>} */
const setAside = new WeakMap();

/** @type {(mock: Json, path: Path) => Element} */
function sequenceFields(mock, path) {
  /** @type {(values: any[], index: number, remove: () => void) => Element} */
  function draw(values, index, remove) {
    const label = t("Call {number}", { number: index + 1 });
    const field = fieldsOf(values, [...path, "sequence"]).jsonOrText(index, label, { rows: 1, empty: "" });
    return entryBox([], remove, field);
  }
  return formOrJson(mock, "sequence", path, {
    label: t("Values"),
    hint: t("The last value repeats."),
    example: '["busy", "done"]',
    fits: Array.isArray,
    form: () => entryList(mock, "sequence", { addLabel: t("Add a value"), blank: () => "", draw }),
  });
}

/** @type {(mock: Json, path: Path, options: {handler: boolean}) => Element[]} */
function answerFields(mock, path, { handler }) {
  const fields = fieldsOf(mock, path);
  /** @type {Record<string, [string, () => Element]>} */
  const kinds = {
    mock: [
      t("A fixed value"),
      () =>
        fields.jsonOrText("mock", t("Mock"), {
          placeholder: '{"status": "cancelled"}',
          hint: t("JSON or plain text."),
        }),
    ],
    sequence: [t("A sequence of values"), () => sequenceFields(mock, path)],
    error: [t("An error"), () => fields.text("error", t("Error text"))],
  };
  if (handler) {
    const hint = t("A URL that takes the arguments as JSON. It is really called.");
    kinds.handler = [t("A real handler"), () => fields.jsonOrText("handler", t("Handler"), { rows: 1, hint })];
  }
  const aside = setAside.get(mock) ?? { chosen: "mock" };
  setAside.set(mock, aside);
  let kind = Object.keys(kinds).find((key) => key in mock) ?? aside.chosen;
  const value = h("div", kinds[kind][1]());
  function oninput() {
    aside[kind] = mock[kind];
    delete mock[kind];
    kind = aside.chosen = choice.value;
    if (aside[kind] !== undefined) mock[kind] = aside[kind];
    fill(value, kinds[kind][1]());
  }
  const options = Object.entries(kinds).map(([key, [label]]) =>
    h("option", { value: key, selected: key === kind }, label),
  );
  const choice = h("select", { oninput }, options);
  return [labelled(mock.cases?.length ? t("If no case below fits, answer with") : t("Answer with"), choice), value];
}

/** @type {(cases: any) => boolean} */
const casesFit = (cases) =>
  isListOfRecords(cases) && isListOfRecords(cases.map((/** @type {Json} */ c) => c.when ?? {}));

/**
 * @param {Json} mock A tool, or a simulation's mock of one.
 * @param {Path} path
 * @param {Json} agent
 * @param {() => string} toolName
 */
export function mockFields(mock, path, agent, toolName) {
  /** @type {(cases: Json[], index: number, remove: () => void) => Element} */
  function draw(cases, index, remove) {
    const place = [...path, "cases", index];
    const when = argumentFields(fieldsOf(cases[index], place), "when", t("When called with"), agent, toolName);
    return entryBox(place, remove, when, answerFields(cases[index], place, { handler: false }));
  }
  const count = mock.cases?.length;
  const cases = further(
    [t("Answers by argument"), count > 0 && ` (${count})`],
    formOrJson(mock, "cases", path, {
      label: t("Cases"),
      hint: t("The first case that fits answers; otherwise the answer above does."),
      example: '[{"when": {"order_id": "0000"}, "error": "No such order"}]',
      fits: casesFit,
      form: () => entryList(mock, "cases", { addLabel: t("Add a case"), blank: () => ({}), draw }),
    }),
  );
  cases.open = count > 0 && count <= MOST_OPEN_CASES;
  return [answerFields(mock, path, { handler: true }), cases];
}

/** @type {(simulation: Json, agent: Json) => Element} */
export function ownMockFields(simulation, agent) {
  /** @type {(entry: {name: string, value: Json}, nameInput: HTMLElement[], removeButton: Element) => Element} */
  function draw(entry, [nameInput, suggestions], removeButton) {
    nameInput.ariaLabel = null;
    const answer = mockFields(entry.value, ["mocks", entry.name], agent, () => entry.name);
    return h(".entry", h(".stack", labelled(t("Tool"), nameInput), suggestions, answer), removeButton);
  }
  const rows = { blank: () => ({}), draw, addLabel: t("Add a mock"), names: toolNames(agent) };
  return formOrJson(simulation, "mocks", [], {
    label: t("Mocks to override"),
    hint: t("In this simulation, these tools answer like this."),
    example: '{"cancel_order": {"error": "Service unavailable"}}',
    fits: (mocks) => isRecord(mocks) && isListOfRecords(Object.values(mocks)),
    form: () => mappedRows(simulation, "mocks", rows),
  });
}
