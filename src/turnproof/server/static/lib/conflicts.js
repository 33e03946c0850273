// Asking what to keep, where two people changed the same thing.

import { h, marked, t, wordChanges } from "../shared.js";
import { ask } from "./form.js";
import { merge } from "./merge.js";

/**
 * @typedef {object} Conflict
 * @property {string[]} path
 * @property {any} mine
 * @property {any} theirs
 * @property {any} typed My value as the form holds it, without their other changes to the same text.
 * @property {"mine" | "theirs"} side
 */

/** @param {any} value */
function valueText(value) {
  if (value === undefined) return t("(removed)");
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

/**
 * The field of the open form that holds my text, if just one can be meant.
 * @param {Conflict} conflict
 */
function sourceOf({ path, typed }) {
  const scope = [...document.querySelectorAll("dialog")].at(-1) ?? document;
  const holding = [...scope.querySelectorAll("input"), ...scope.querySelectorAll("textarea")].filter(
    (control) => typeof typed === "string" && control.value.trim() === typed.trim(),
  );
  const named = holding.filter((control) => control.closest(`[data-path$="${CSS.escape(path.at(-1) ?? "")}"]`));
  return [holding, named].find((controls) => controls.length === 1)?.[0];
}

/**
 * What is typed here goes straight into the form's own field, and so outlives Escape and a refused save.
 * @param {Conflict} conflict
 * @param {number} index
 * @param {string} author
 */
function choice(conflict, index, author) {
  /** @type {(side: Conflict["side"], label: string, content: Node) => HTMLElement} */
  const option = (side, label, content) => {
    const oninput = () => (conflict.side = side);
    const input = h("input", { type: "radio", name: `conflict-${index}`, checked: side === conflict.side, oninput });
    // Only the title chooses: the text below it is there to be selected and copied.
    return h(".choice", h("label.check", input, h("b", label)), content);
  };
  const [mine, theirs] = [conflict.mine, conflict.theirs].map(valueText);
  const source = sourceOf(conflict);
  const text = source && h("textarea.code", { "aria-label": t("My text") }, mine);
  const own = option("mine", t("Keep mine"), text ?? h("pre", mine));
  text?.addEventListener("input", () => {
    if (!source) return;
    own.querySelector("input")?.click();
    conflict.mine = source.value = text.value;
    source.dispatchEvent(new Event("input", { bubbles: true }));
  });
  const other = h("pre", marked(theirs, wordChanges(mine, theirs)[1]));
  // In a long prompt the clash may be far down. The dialog is open by the next frame.
  requestAnimationFrame(() => {
    const top = other.querySelector("ins")?.getBoundingClientRect().top ?? 0;
    const below = top - other.getBoundingClientRect().top - other.clientHeight / 2;
    for (const box of [other, own.lastElementChild]) box?.scrollTo(0, below);
  });
  return h(
    "fieldset",
    h("legend", conflict.path.join(" › ")),
    h(".fields", own, option("theirs", t("Keep {author}'s", { author }), other)),
  );
}

/**
 * Both edits of `base` in one value, or null if the person goes back to editing.
 * @param {any} base
 * @param {any} mine
 * @param {any} theirs
 * @param {string} author Of theirs.
 * @param {string} intro
 */
export async function combined(base, mine, theirs, author, intro) {
  /** @type {Conflict[]} */
  const conflicts = [];
  /** @type {(path: string[], own: any, other: any, typed: any) => unknown} */
  const note = (path, own, other, typed) => conflicts.push({ path, mine: own, theirs: other, typed, side: "mine" });
  merge(base, mine, theirs, note);
  const choices = conflicts.map((conflict, index) => choice(conflict, index, author));
  if (choices.length && !(await ask(t("Two edits at once"), [h("p", intro), choices], t("Save")))) return null;
  const kept = conflicts.map((conflict) => conflict[conflict.side]);
  return merge(base, mine, theirs, () => kept.shift());
}
