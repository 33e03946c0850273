// Fields that edit an object in place. A value that nobody touches is never rewritten, so nothing is lost
// of a suite that holds more than the form shows. An emptied field removes its key.

import { h, icon, t } from "../shared.js";
import { button, iconButton } from "./controls.js";
import { parse } from "./json.js";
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

/** JSON if it is JSON or clearly meant to be, else the text itself. */
function readLoosely(text) {
  try {
    return readJson(text);
  } catch (error) {
    if (/^\s*[{[]/.test(text)) throw error;
    return text;
  }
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

/** Rows of a name and a value. `change` gets the whole object, and the rows, `unread`, if it cannot hold them all. */
function pairRows(values, unread, addLabel, change) {
  const list = h(".stack.pairs");
  const readers = new Map();

  function collect() {
    const pairs = new Map();
    const typed = [...readers.values()].map((read) => read());
    for (const [input, value] of typed) {
      const name = input.value.trim();
      const nameless = !name && value !== "" && t("Give this value a name.");
      input.setCustomValidity(nameless || (pairs.has(name) ? t("This name is used twice.") : ""));
      if (name) pairs.set(name, value);
    }
    const faulty = typed.some(([input]) => input.validity.customError);
    const rows = faulty && typed.map(([input, value]) => [input.value, value]);
    change(pairs.size ? Object.fromEntries(pairs) : undefined, rows);
  }

  function addRow(name, value) {
    const key = h("input", { "value": name, "placeholder": t("Name"), "aria-label": t("Name"), "oninput": collect });
    const shown = typeof value === "string" ? value : JSON.stringify(value);
    const text = h(
      "textarea",
      { "rows": 1, "placeholder": t("Value"), "aria-label": t("Value"), "oninput": collect },
      shown,
    );
    const remove = () => {
      readers.delete(row);
      row.remove();
      collect();
    };
    const row = list.appendChild(h(".pair-row", key, text, iconButton("trash", t("Remove"), remove)));
    readers.set(row, () => [key, text.value === shown ? value : text.value]);
    return key;
  }

  for (const [name, value] of unread ?? Object.entries(values ?? {})) addRow(name, value);
  if (unread) collect();
  return [
    list,
    h(
      "div",
      button(addLabel, () => addRow("", "").focus(), { symbol: "plus" }),
    ),
  ];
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
    (key, label, { hint, ...attributes } = {}) => {
      const control = h(selector, { autocomplete: "off", ...fixed, ...attributes });
      control.value = object[key] === undefined || object[key] === null ? "" : write(object[key]);
      function take() {
        try {
          set(key, control.value.trim() ? read(control.value) : undefined);
          control.setCustomValidity("");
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
      return labelled(label, control, hint, [...path, key]);
    };

  const code = { rows: 2, spellcheck: "false" };
  // Text that would be read back as something else keeps its quotes.
  const writeLoosely = (value) =>
    typeof value === "string" && !/^\s*([-\d"{[]|true|false|null|$)/.test(value) ? value : pretty(value);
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

    pairs(key, label, addLabel) {
      const attributes = { "role": "group", "aria-label": label ?? addLabel, "data-path": [...path, key].join("/") };
      const rows = pairRows(object[key], unreadable.get(key), addLabel, (value, faulty) => {
        set(key, value);
        if (faulty) unreadable.set(key, faulty);
      });
      return h(".field", attributes, label && h("span.label", label), rows);
    },

    file(key, label, { hint, accept } = {}) {
      const control = h("input", { type: "file", accept, required: true, oninput: () => set(key, control.files[0]) });
      return labelled(label, control, hint, [...path, key]);
    },
  };
}
