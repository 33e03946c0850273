import { isRecord, same } from "./json.js";
import { mergeTexts } from "./merge-text.js";

const names = (list) => list.map((item) => item?.name);
const isNamedList = (list) =>
  Array.isArray(list) && names(list).every(Boolean) && new Set(names(list)).size === list.length;
const byName = (list) => Object.fromEntries(list.map((item) => [item.name, item]));
/** Lists in which order means nothing. */
const SETS = ["rules", "checks", "tags"];
const without = (list, others) => list.filter((item) => !others.some((other) => same(item, other)));

/**
 * Two people's edits of `base` in one value. Tools and simulations are matched by name, and texts by line.
 * Where both changed the same thing, `choose(path, mine, theirs, typed)` gives the value. Two texts come to it with
 * their other lines combined, and `typed` is mine as it was.
 */
export function merge(base, mine, theirs, choose, path = []) {
  if (same(mine, base) || same(mine, theirs)) return theirs;
  if (same(theirs, base)) return mine;
  const lists = [base ?? [], mine ?? [], theirs ?? []];
  if (lists.every(isNamedList)) {
    const merged = merge(...lists.map(byName), choose, path);
    return [...new Set(names([...lists[2], ...lists[1]]))].map((name) => merged[name]).filter(Boolean);
  }
  if (SETS.includes(path.at(-1)) && lists.every(Array.isArray)) {
    const [before, own, other] = lists;
    // An item that both lack may be one that both have changed.
    if (!without(before, [...own, ...other]).length) {
      return [...without(other, without(before, own)), ...without(own, [...before, ...other])];
    }
  }
  if ([base, mine, theirs].every((value) => typeof value === "string")) {
    const [own, other] = mergeTexts(base, mine, theirs);
    return own === other ? own : choose(path, own, other, mine);
  }
  if (!isRecord(mine) || !isRecord(theirs)) return choose(path, mine, theirs, mine);
  const keys = Object.keys({ ...theirs, ...mine });
  return Object.fromEntries(
    keys.map((key) => [key, merge(base?.[key], mine[key], theirs[key], choose, [...path, key])]),
  );
}
