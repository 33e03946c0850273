// What was done to a reference, by whom, and taking it back.

import { withQuery } from "../lib/address.js";
import { api, signerName } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { refill } from "../lib/live.js";
import { h, moment, t } from "../shared.js";

/**
 * @typedef {{added?: number, changed?: number, removed?: number, examples?: string[], replay?: number, tag?: string,
 *   revision?: number, agent?: string, version?: number}} Details
 * @typedef {{number: number, action: string, details: Details, author: string | null, created: string}} Revision
 */

const AT_ONCE = 10;

/** @param {number} number */
export const revisionName = (number) => t("revision {number}", { number: String(number) });

/**
 * @param {number} reference
 * @param {number} revision
 */
export const undoRevision = (reference, revision) => api.post(`/references/${reference}/revisions/${revision}/undo`);

/** @param {Revision} revision */
function title({ action, details }) {
  /** @type {Record<string, () => string>} */
  const titles = {
    add: () => t("Dialogs added"),
    remove: () => t("Dialogs taken out"),
    tag: () => t("Tag “{tag}” given", details),
    untag: () => t("Tag “{tag}” taken off", details),
    accept: () => t("Answers accepted"),
    replace: () => t("Answers replaced"),
    sample: () => t("Samples from {agent} v{version}", details),
    undo: () => t("Revision {revision} undone", details),
    restore: () => t("Revision {revision} restored", details),
  };
  return titles[action]();
}

/** @param {Details} details */
function extent({ added = 0, changed = 0, removed = 0, examples = [] }) {
  const counts = [
    added && t("added: {count}", { count: added }),
    changed && t("changed: {count}", { count: changed }),
    removed && t("taken out: {count}", { count: removed }),
  ];
  const names = [...examples, ...(added + changed + removed > examples.length ? ["…"] : [])];
  return [counts.filter(Boolean).join(", "), names.join(", ")].filter(Boolean).join(" · ");
}

/**
 * @param {string} address The reference's, in the API.
 * @param {() => unknown} changed
 */
export function revisionList(address, changed) {
  const list = h(".card.list.revisions");
  let limit = AT_ONCE;

  /**
   * @param {Revision} revision
   * @param {number} shown
   */
  function row(revision, shown) {
    const { number, details, author, created } = revision;
    const href = withQuery(`#/replays${address}`, { revision: number });
    const undo = () => api.post(`${address}/revisions/${number}/undo`).then(changed);
    return h(
      ".item",
      h(
        ".row",
        h("a.covers.grows", { href, "aria-current": number === shown && "true" }, `${number}. ${title(revision)}`),
        number > 1 && button(t("Undo"), undo),
      ),
      h("small.muted.clipped", extent(details)),
      h("small.muted.clipped", [moment(created), author && signerName(author)].filter(Boolean).join(" · ")),
      details.replay && h("small", h("a.above", { href: `#/replays/${details.replay}` }, t("Replay report"))),
    );
  }

  /** @param {number} shown */
  async function show(shown) {
    /** @type {{total: number, items: Revision[]}} */
    const { total, items } = await api.get(withQuery(`${address}/revisions`, { limit }));
    const more = () => {
      limit = Math.min(5 * limit, 1000);
      return show(shown);
    };
    const left = total - items.length;
    refill(
      list,
      items.map((revision) => row(revision, shown)),
      left > 0 && limit < 1000 && h(".item", button(t("Show more ({n} left)", { n: left }), more, { reads: true })),
    );
  }

  return { element: h("section.stack", h("h2", t("Revisions")), list), show };
}
