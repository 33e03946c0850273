// Differences between two texts, and text with ranges marked in it.

import { h } from "./dom.js";

const WORDS = /[\p{L}\p{N}\p{M}]+|\S/gu;
// Time and memory grow with the square of the edits. Texts further apart than this count as rewritten.
const MOST_EDITS = 1500;

/** Myers' algorithm: the indexes of the items removed from `a` and added to `b`. */
export function shortestEdit(a, b) {
  const rounds = [];
  const reach = (edits, diagonal) => rounds[edits]?.[diagonal + edits] ?? 0;
  const adds = (edits, k) => k === -edits || (k !== edits && reach(edits - 1, k - 1) < reach(edits - 1, k + 1));
  for (let edits = 0; edits <= MOST_EDITS; edits++) {
    rounds.push(new Int32Array(2 * edits + 1));
    for (let k = -edits; k <= edits; k += 2) {
      let x = adds(edits, k) ? reach(edits - 1, k + 1) : reach(edits - 1, k - 1) + 1;
      while (x < a.length && x - k < b.length && a[x] === b[x - k]) x++;
      rounds[edits][k + edits] = x;
      if (x < a.length || x - k < b.length) continue;
      const [removed, added] = [[], []];
      for (; edits > 0; edits--) {
        const wasAdded = adds(edits, k);
        k += wasAdded ? 1 : -1;
        if (wasAdded) added.unshift(reach(edits - 1, k) - k);
        else removed.unshift(reach(edits - 1, k));
      }
      return [removed, added];
    }
  }
  return [[...a.keys()], [...b.keys()]];
}

function editedRanges(words, indexes, tag) {
  const ranges = [];
  indexes.forEach((index, position) => {
    const end = words[index].index + words[index][0].length;
    if (indexes[position - 1] === index - 1) ranges.at(-1).end = end;
    else ranges.push({ start: words[index].index, end, tag });
  });
  return ranges;
}

/** The ranges of the words that only `before` has, and of those that only `after` has. */
export function wordChanges(before, after) {
  const [a, b] = [before, after].map((text) => [...text.matchAll(WORDS)]);
  const [removed, added] = shortestEdit(...[a, b].map((words) => words.map((word) => word[0])));
  return [editedRanges(a, removed, "del"), editedRanges(b, added, "ins")];
}

/** Results count in code points, as Python does; JavaScript counts an emoji as two. */
export function codePointRange(text, [start, end], title) {
  const points = Array.from(text);
  const offset = (count) => points.slice(0, count).join("").length;
  return { start: offset(start), end: offset(end), tag: "mark", title };
}

/** `text` as nodes, with each range in its tag. Where ranges overlap, the later one shows. */
export function marked(text, ranges) {
  if (!ranges.length) return [text];
  const owners = new Array(text.length).fill(null);
  for (const range of ranges) owners.fill(range, range.start, range.end);
  const nodes = [];
  for (let start = 0, end = 1; start < text.length; end++) {
    const range = owners[start];
    if (owners[end] === range) continue;
    nodes.push(
      range ? h(range.tag, { title: range.title, class: range.tone }, text.slice(start, end)) : text.slice(start, end),
    );
    start = end;
  }
  return nodes;
}
