/** Like JSON.parse, but a whole number too long for JavaScript is written back digit for digit. */
export function parse(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const tooLong = (value) => Number.isInteger(value) && !Number.isSafeInteger(value);
  return JSON.parse(text, (_, value, context) => (context && tooLong(value) ? JSON.rawJSON(context.source) : value));
}

export const copy = (value) => parse(JSON.stringify(value));
export const isRecord = (value) => value?.constructor === Object;

/** Equality by value, whatever the order of keys. */
export function same(a, b) {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, i) => same(item, b[i]));
  if (isRecord(a) && isRecord(b)) return Object.keys({ ...a, ...b }).every((key) => same(a[key], b[key]));
  return JSON.stringify(a) === JSON.stringify(b);
}
