// Keeping a page current without a reload.

import { fill, h, notice, t } from "../shared.js";
import { rememberQuery, withQuery } from "./address.js";
import { api } from "./api.js";
import { pager } from "./controls.js";

// A scripted run ends at once, so the first look after a command comes early.
const FIRST_PAUSE = 200;
const BUSY_PAUSE = 700;
const IDLE_PAUSE = 2500;
const PAGE_SIZE = 20;
const FOCUSABLE = "a, button, input, summary";

/** By visit, why each of its watchers last failed. */
const failures = new WeakMap();

/** While a watcher fails, its page says so at the top: an old "Passed" must not look current. */
function failureReporter(signal) {
  if (!failures.has(signal)) failures.set(signal, new Map());
  const causes = failures.get(signal);
  return function report(cause) {
    causes.set(report, cause);
    const first = [...causes.values()].find(Boolean);
    const text = first ? t("This page is out of date. {cause}", { cause: first }) : "";
    const banner = document.querySelector(".outdated");
    if (!signal.aborted && banner && banner.textContent !== text) fill(banner, first && notice("bad", text));
  };
}

/**
 * Call `draw` with the answer to a GET, now and whenever it changes, until `signal` aborts.
 * `path` may be a function. Resolves to a function that asks again at once.
 */
export async function live(signal, path, draw) {
  let shown, timer;
  let asked = 0;
  const report = failureReporter(signal);

  async function refresh() {
    const mine = ++asked;
    const answer = await api.get(typeof path === "function" ? path() : path);
    const text = JSON.stringify(answer);
    // A slow answer must not replace a newer one.
    if (mine !== asked || text === shown) return;
    shown = text;
    try {
      await draw(answer);
    } catch (error) {
      shown = undefined; // so that the next poll tries again
      throw error;
    }
  }

  async function poll() {
    if (signal.aborted) return;
    clearTimeout(timer);
    try {
      if (!document.hidden) await refresh().then(() => report(null));
    } catch (error) {
      report(error.message);
    }
    schedule();
  }

  function schedule(busyPause = BUSY_PAUSE) {
    clearTimeout(timer);
    timer = setTimeout(poll, shown?.includes(':"running"') ? busyPause : IDLE_PAUSE);
  }

  await refresh();
  schedule(FIRST_PAUSE);
  document.addEventListener("visibilitychange", poll, { signal });
  return () => refresh().finally(() => schedule(FIRST_PAUSE));
}

/** Like `live`, for a `list` that comes a page at a time. `pages` gets the pager, and `query` the offset. */
export async function livePages({ signal, query }, path, list, pages) {
  const offset = () => Number(query.offset) || 0;
  const address = () => withQuery(path, { limit: PAGE_SIZE, offset: offset() });
  function turnTo(to) {
    rememberQuery(Object.assign(query, { offset: to }));
    return refresh();
  }
  const refresh = await live(signal, address, ({ items, total }) => {
    list.update(items);
    refill(pages, pager(offset(), PAGE_SIZE, total, turnTo));
  });
  return refresh;
}

/** Like `fill`, but the keyboard's focus stays at the same place. */
export function refill(element, ...children) {
  const position = [...element.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  fill(element, children);
  element.querySelectorAll(FOCUSABLE)[position]?.focus({ preventScroll: true });
}

/** A list that redraws only the rows whose item changed. `key` names the field that tells items apart. */
export function liveList(key, drawRow, drawEmpty) {
  const element = h(".card.list");
  let rows = new Map();

  function update(items) {
    const previous = rows;
    rows = new Map();
    for (const item of items) {
      const row = previous.get(item[key]) ?? { node: h(".item") };
      const text = JSON.stringify(item);
      if (row.text !== text) refill(row.node, drawRow(item));
      rows.set(item[key], { node: row.node, text });
    }
    const nodes = [...rows.values()].map((row) => row.node);
    if (
      nodes.length &&
      nodes.length === element.children.length &&
      nodes.every((node, i) => element.children[i] === node)
    )
      return;
    const focused = document.activeElement;
    fill(element, nodes.length ? nodes : drawEmpty());
    if (element.contains(focused)) focused.focus({ preventScroll: true });
  }

  return { element, update };
}
