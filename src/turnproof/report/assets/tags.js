// Results by tag, and the tags of one dialog or simulation.

import { h } from "./dom.js";
import { figure, t } from "./i18n.js";
import { badge, nameOf } from "./statuses.js";
import { card, fold, table } from "./widgets.js";

/** @typedef {{tag: string | null, total: number, failed: number, outcomes: Record<string, number>}} TagResult */

const TAGS_UNFOLDED = 10;

/** @param {TagResult} result */
function tagRow({ tag, total, failed, outcomes }) {
  const counts = Object.entries(outcomes).map(([status, count]) => badge(status, `${nameOf(status)} ${figure(count)}`));
  return [
    tag ?? h("span.muted", t("(no tag)")),
    h(failed ? "b" : "span.muted", t("{part} of {total}", { part: failed, total })),
    h(".row", counts),
  ];
}

/**
 * @param {TagResult[] | undefined} results
 * @param {string[]} columns What failed, and what the outcomes count.
 */
export function tagsCard(results, columns) {
  if (!results) return null;
  /** @param {TagResult[]} some */
  const rows = (some) => table([t("Tag"), ...columns], some.map(tagRow));
  const rest = results.slice(TAGS_UNFOLDED);
  return card(
    t("By tag"),
    t("Search for a tag below to see its dialogs."),
    rows(results.slice(0, TAGS_UNFOLDED)),
    rest.length > 0 && fold("details", t("Show more ({n} left)", { n: rest.length }), () => rows(rest)),
  );
}

/** @param {string[]} tags */
export function tagList(tags = []) {
  return tags.length > 0 && h("small.muted.clipped.wide-only", tags.map((tag) => `#${tag}`).join(" "));
}
