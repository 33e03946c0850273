// What people have typed and not saved. It outlives a redraw: another tab of the app, another language, a new sign-in.
// It may hold a key, so it stays in memory, and the browser asks before the page is closed.

import { copy, same } from "./json.js";

/**
 * @typedef {object} Draft
 * @property {any} base What the server gave when the editing began.
 * @property {any} value The copy that the form edits in place.
 * @property {() => boolean} isChanged
 */

/** @type {Map<string, Draft>} */
const drafts = new Map();
/** @type {WeakMap<object, Map<string, any>>} */
const unreadable = new WeakMap();

/**
 * By key, what was typed for `object` and could not be put into it, such as JSON with a typo.
 * @param {object} object
 */
export function unreadableIn(object) {
  const typed = unreadable.get(object) ?? new Map();
  unreadable.set(object, typed);
  return typed;
}

/** @type {(value: any) => boolean} */
const holdsUnreadable = (value) =>
  value instanceof Object && (Boolean(unreadable.get(value)?.size) || Object.values(value).some(holdsUnreadable));

/** The drafts that have changes, by key. */
export function unsaved() {
  return new Map([...drafts].filter(([, draft]) => draft.isChanged()));
}

/**
 * The draft that was left under `key`, or else a fresh one of `value`.
 * @param {string} key
 * @param {any} value
 * @param {{base?: any, tidied?: (value: any) => any}} options `tidied` takes out what a form adds by being drawn.
 * @returns {Draft}
 */
export function draftOf(key, value, { base = value, tidied = (edited) => edited } = {}) {
  /** @type {Draft} */
  const draft = unsaved().get(key) ?? {
    base,
    value: copy(value),
    isChanged: () => !same(tidied(value), tidied(draft.value)) || holdsUnreadable(draft.value),
  };
  drafts.set(key, draft);
  return draft;
}

/** @param {string} key Of a draft that was saved or discarded. */
export function forgetDraft(key) {
  drafts.delete(key);
}

/** For when a person signs out. */
export function forgetDrafts() {
  drafts.clear();
}

addEventListener("beforeunload", (event) => {
  if (unsaved().size) event.preventDefault();
});
