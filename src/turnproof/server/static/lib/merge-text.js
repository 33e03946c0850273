// Two people's edits of one text, line by line.

import { shortestEdit } from "../shared.js";

/** @typedef {{start: number, end: number, lines: string[], side: number}} Change `lines` replace the base's range. */

/**
 * @param {string[]} base
 * @param {string[]} edited
 * @param {number} side
 */
function changes(base, edited, side) {
  const [removed, added] = shortestEdit(base, edited).map((indexes) => new Set(indexes));
  /** @type {Change[]} */
  const found = [];
  for (let old = 0, now = 0; old < base.length || now < edited.length; old++, now++) {
    const [start, first] = [old, now];
    while (removed.has(old)) old++;
    while (added.has(now)) now++;
    if (old > start || now > first) found.push({ start, end: old, lines: edited.slice(first, now), side });
  }
  return found;
}

/**
 * Changes of neighbouring lines do not clash, unless their order is unknown or a line would stand twice.
 * @param {Change} earlier
 * @param {Change} later
 */
function clash(earlier, later) {
  if (earlier.end !== later.start) return earlier.end > later.start;
  return earlier.start === later.end || later.lines.some((line) => line.trim() && earlier.lines.includes(line));
}

/**
 * Both texts, each with the other's changes wherever these do not clash with its own. They are equal if none do.
 * @param {string} base
 * @param {string} mine
 * @param {string} theirs
 */
export function mergeTexts(base, mine, theirs) {
  // A browser's field drops carriage returns, which is nobody's change.
  const [lines, ...edits] = [base, mine, theirs].map((text) => text.split(/\r?\n/));
  const all = edits.flatMap((edited, side) => changes(lines, edited, side));
  all.sort((a, b) => a.start - b.start || a.end - b.end);
  const clashing = new Set(
    all.flatMap((earlier, index) =>
      all.slice(index + 1).flatMap((later) => (clash(earlier, later) ? [earlier, later] : [])),
    ),
  );
  return [0, 1].map((side) => {
    const taken = all.filter((change) => change.side === side || !clashing.has(change));
    const parts = taken.map((change, index) => [lines.slice(taken[index - 1]?.end ?? 0, change.start), change.lines]);
    return [parts, lines.slice(taken.at(-1)?.end ?? 0)].flat(3).join("\n");
  });
}
