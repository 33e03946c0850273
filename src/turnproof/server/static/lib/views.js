// Forms for values that have parts: a list of entries, and the choice between a form and JSON.

import { chips, h, notice, t } from "../shared.js";
import { button, iconButton } from "./controls.js";
import { fieldsOf, group } from "./fields.js";
import { checked } from "./form.js";
import { isRecord } from "./json.js";
import { refill } from "./live.js";
import { unreadableIn } from "./unsaved.js";

/** @typedef {Record<string, any>} Json An object that a form edits in place. */
/** @typedef {(string | number)[]} Path The place of a value in the request. */

/** @type {(value: any) => boolean} */
export const isListOfRecords = (value) => Array.isArray(value) && value.every(isRecord);

/** @type {(value: any) => boolean} */
export const isListOfTexts = (value) => Array.isArray(value) && value.every((each) => typeof each === "string");

/**
 * The entries of the list `owner[key]`, and a button that adds `blank()` to them.
 * @param {Json} owner
 * @param {string} key
 * @param {{addLabel: string, blank: () => any, draw: (items: any[], index: number, remove: () => void) => Element}} how
 */
export function entryList(owner, key, { addLabel, blank, draw }) {
  const list = h(".stack");
  const entry = (/** @type {number} */ index) => draw(owner[key], index, () => remove(index));
  const drawAll = () => refill(list, [...(owner[key] ?? []).keys()].map(entry));

  /** @param {number} index */
  function remove(index) {
    /** @type {Map<any, any>} */
    const typed = unreadableIn(owner[key]);
    const staying = [...typed].filter(([place]) => place !== index);
    typed.clear();
    for (const [place, text] of staying) typed.set(place > index ? place - 1 : place, text);
    owner[key].splice(index, 1);
    if (!owner[key].length) delete owner[key];
    drawAll();
  }

  function add() {
    const count = (owner[key] ??= []).push(blank());
    list
      .appendChild(entry(count - 1))
      .querySelector("input, textarea, select")
      .focus();
  }

  drawAll();
  return [list, h("div", button(addLabel, add, { symbol: "plus" }))];
}

/**
 * The frame of one entry.
 * @param {Path} path
 * @param {() => void} remove
 * @param {any[]} content
 */
export function entryBox(path, remove, ...content) {
  return h(".entry", { "data-path": path.join("/") }, h(".stack", content), iconButton("trash", t("Remove"), remove));
}

/**
 * `owner[key]` as a form or as JSON. Both edit the same value, and neither is left while it holds a mistake.
 * @param {Json} owner
 * @param {string} key
 * @param {Path} path Of the owner.
 * @param {{label: string, hint?: string, example: string, fits: (value: any) => boolean, form: () => any}} how
 */
export function formOrJson(owner, key, path, { label, hint, example, fits, form }) {
  const element = h(".two-views");
  const formFits = () => owner[key] === undefined || fits(owner[key]);

  /** @param {boolean} asJson */
  function show(asJson) {
    const views = [
      [false, t("Form")],
      [true, "JSON"],
    ];
    const switcher = chips(t("View of “{label}”", { label }), views, asJson, (/** @type {boolean} */ wanted) => {
      const controls = [...element.querySelectorAll("input, textarea")];
      if (!controls.some((control) => control.validity.customError) && (wanted || formFits())) return show(wanted);
      show(asJson);
      if (asJson && !unreadableIn(owner).has(key)) {
        element.append(notice("info", t("The form cannot show this value, so it stays as JSON.")));
      }
      return checked(element, () => {});
    });
    const view = asJson
      ? fieldsOf(owner, path).json(key, label, { hint, placeholder: example })
      : group(label, form(), hint, [...path, key]);
    refill(element, switcher, view);
  }

  show(typeof unreadableIn(owner).get(key) === "string" || !formFits());
  return element;
}
