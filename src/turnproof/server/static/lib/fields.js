// Fields that edit an object in place. A value that nobody touches is never rewritten, so nothing is lost
// of a suite that holds more than the form shows. An emptied field removes its key, or leaves the option `empty` there.

import { h, icon, t } from "../shared.js";
import { button, iconButton } from "./controls.js";
import { parse, same } from "./json.js";
import { unreadableIn } from "./unsaved.js";

let fieldCount = 0;

const pretty = (value) => JSON.stringify(value, null, 2);

export const asChoice = (choice) => (Array.isArray(choice) ? choice : [choice, choice]);

function readJson(text) {
  try {
    return parse(text);
  } catch (error) {
    throw new Error(t("This is not valid JSON: {cause}", { cause: error.message }));
  }
}

/** The value that `text` spells in JSON, or else the text itself. */
export function jsonOrItself(text) {
  try {
    return parse(text);
  } catch {
    return text;
  }
}

/** What a tool answers. It is JSON only if the agent then gets it as it was typed: 19.90 would become 19.9. */
function readLoosely(text) {
  const meantAsJson = /^\s*(\[\s*)*(\{\s*("|['\w]+\s*:)|\[\s*")/.test(text);
  const value = meantAsJson ? readJson(text) : jsonOrItself(text);
  const numbers = text.replace(/"(\\.|[^"\\])*"/g, "").match(/-?\d[\d.e+-]*/gi) ?? [];
  const respelled = numbers.some((number) => JSON.stringify(jsonOrItself(number)) !== number);
  return value === null || respelled ? text : value;
}

/** Text that would be read back as something else keeps its quotes. */
function writeLoosely(value) {
  try {
    return typeof value === "string" && readLoosely(value) === value ? value : pretty(value);
  } catch {
    return pretty(value);
  }
}

/** Give `input` the `names` to choose from, while it still takes any other. */
function suggested(input, names = []) {
  if (!names.length) return null;
  const id = `names-${++fieldCount}`;
  input.setAttribute("list", id);
  return h(
    "datalist",
    { id },
    names.map((name) => h("option", name)),
  );
}

export function labelled(label, control, hint, path = []) {
  control.id = `field-${++fieldCount}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const help = hint && h("small.muted", { id: `${control.id}-hint` }, hint);
  return h(".field", { "data-path": path.join("/") }, h("label", { for: control.id }, label), control, help);
}

export function checkbox(label, checked, change, path = []) {
  const input = h("input", { type: "checkbox", checked, oninput: () => change(input.checked) });
  return h(".field", { "data-path": path.join("/") }, h("label.check", input, label));
}

/** Unlike `fold`, its fields exist while it is closed, so that an error can open it. */
export function further(label, ...content) {
  return h("details.further", h("summary", icon("chevron"), label), h(".stack.spacious", content));
}

/**
 * Rows for `object[key]`, each for an entry with a `name` of its own. `store` gets the entries that have one.
 * `draw(entry, nameInput, removeButton)` makes a row, and `blank()` the `value` of a new one.
 */
export function namedRows(object, key, { entries: stored, store, blank, draw, addLabel, names }) {
  const unreadable = unreadableIn(object);
  const inputs = new Map();
  const list = h(".stack.pairs", { oninput: collect });

  function collect() {
    const named = new Map();
    for (const [entry, input] of inputs) {
      const name = (entry.name = input.value.trim());
      const nameless = !name && !same(entry.value, blank()) && t("Give this value a name.");
      input.setCustomValidity(nameless || (named.has(name) ? t("This name is used twice.") : ""));
      if (name) named.set(name, entry);
    }
    store([...named.values()]);
    if ([...inputs.values()].some((input) => input.validity.customError)) unreadable.set(key, [...inputs.keys()]);
    else unreadable.delete(key);
  }

  function addRow(entry) {
    const input = h("input", { "value": entry.name, "placeholder": t("Name"), "aria-label": t("Name") });
    const remove = () => {
      inputs.delete(entry);
      row.remove();
      collect();
    };
    const nameInput = [input, suggested(input, names)];
    const row = list.appendChild(draw(entry, nameInput, iconButton("trash", t("Remove"), remove)));
    inputs.set(entry, input);
    return input;
  }

  for (const entry of unreadable.get(key) ?? stored) addRow(entry);
  if (unreadable.has(key)) collect();
  const add = () => addRow({ name: "", value: blank() }).focus();
  return [list, h("div", button(addLabel, add, { symbol: "plus" }))];
}

/** `namedRows` for a plain object of values. `valueOf(entry)` is what it gets for an entry. */
export function mappedRows(object, key, options, valueOf = (entry) => entry.value) {
  const entries = Object.entries(object[key] ?? {}).map(([name, value]) => ({ name, value }));
  function store(named) {
    if (named.length) object[key] = Object.fromEntries(named.map((entry) => [entry.name, valueOf(entry)]));
    else delete object[key];
  }
  return namedRows(object, key, { entries, store, ...options });
}

function pairRow(entry, nameInput, removeButton) {
  const { value, isTyped } = entry;
  const shown = typeof value === "string" ? value : JSON.stringify(value);
  const oninput = () =>
    Object.assign(entry, text.value === shown ? { value, isTyped } : { value: text.value, isTyped: true });
  const text = h("textarea", { "rows": 1, "placeholder": t("Value"), "aria-label": t("Value"), oninput }, shown);
  return h(".pair-row", nameInput, text, removeButton);
}

/** Several controls under one label. */
export function group(label, content, hint, path = []) {
  const attributes = { "role": "group", "aria-label": label, "data-path": path.join("/") };
  return h(".field", attributes, h("span.label", label), hint && h("small.muted", hint), content);
}

/** The field makers for `object`, which stands at `path` in the request. Each takes (key, label, options). */
export function fieldsOf(object, path = []) {
  const unreadable = unreadableIn(object);

  function set(key, value) {
    unreadable.delete(key);
    if (value === undefined) delete object[key];
    else object[key] = value;
  }

  const typed =
    (selector, fixed, write, read) =>
    (key, label, { hint, names, empty, ...attributes } = {}) => {
      const control = h(selector, { autocomplete: "off", ...fixed, ...attributes });
      control.value = object[key] === undefined || object[key] === null ? "" : write(object[key]);
      function take() {
        try {
          set(key, control.value.trim() ? read(control.value) : empty);
          // To the browser, spaces are a value.
          control.setCustomValidity(control.required && /^\s+$/.test(control.value) ? t("Fill this in.") : "");
        } catch (error) {
          unreadable.set(key, control.value);
          control.setCustomValidity(error.message);
        }
      }
      control.addEventListener("input", take);
      if (unreadable.has(key)) {
        control.value = unreadable.get(key);
        take();
      }
      const field = labelled(label, control, hint, [...path, key]);
      if (names?.length) field.append(suggested(control, names));
      return field;
    };

  const code = { rows: 2, spellcheck: "false" };
  const readLines = (text) => text.split("\n").filter((line) => line.trim());

  return {
    text: typed("input", {}, String, (text) => text.trim()),
    area: typed("textarea", { rows: 2 }, String, String),
    number: typed("input", { type: "number" }, pretty, Number),
    json: typed("textarea.code", code, pretty, readJson),
    jsonOrText: typed("textarea.code", code, writeLoosely, readLoosely),
    lines: typed("textarea", { rows: 2 }, (lines) => lines.join("\n"), readLines),
    check: (key, label) => checkbox(label, object[key], (on) => set(key, on || undefined), [...path, key]),

    /** Each of `given` is a name, or a pair of a value and its label. */
    select(key, label, given, { hint } = {}) {
      const choices = given.map(asChoice);
      const options = choices.map(([value, text]) =>
        h("option", { selected: value === (object[key] ?? undefined) }, text),
      );
      const control = h("select", { oninput: () => set(key, choices[control.selectedIndex][0]) }, options);
      return labelled(label, control, hint, [...path, key]);
    },

    /** A typed value is text, unless `read(text, name)` makes something else of it. */
    pairs(key, label, addLabel, options = {}) {
      const { names, read = String } = options;
      const valueOf = ({ name, value, isTyped }) => (isTyped ? read(value, name) : value);
      const rows = mappedRows(object, key, { blank: () => "", draw: pairRow, addLabel, names }, valueOf);
      const element = group(label ?? addLabel, rows, null, [...path, key]);
      element.firstChild.hidden = !label;
      return element;
    },

    file(key, label, { hint, accept } = {}) {
      const control = h("input", { type: "file", accept, required: true, oninput: () => set(key, control.files[0]) });
      return labelled(label, control, hint, [...path, key]);
    },
  };
}
