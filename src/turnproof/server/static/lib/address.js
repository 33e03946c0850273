// Addresses of pages and of API calls.

/** A template tag that encodes each value: path`/agents/${name}/run`. */
export function path(strings, ...values) {
  return String.raw(strings, ...values.map(encodeURIComponent));
}

/** A list repeats its name. */
export function withQuery(base, values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const query = new URLSearchParams(pairs.filter(([, value]) => value)).toString();
  return query ? `${base}?${query}` : base;
}

export function currentAddress() {
  const [route, ...query] = location.hash.slice(1).split("?");
  // Unlike decodeURIComponent, this takes an address that was cut short inside a letter.
  const decode = (part) => new URLSearchParams(`part=${part.replace(/[+&]/g, encodeURIComponent)}`).get("part");
  const parts = route.split("/").filter(Boolean).map(decode);
  return { parts, query: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/** Keep a page's state in its address, so that it can be shared, without leaving the page. */
export function rememberQuery(values) {
  history.replaceState(null, "", withQuery(location.hash.split("?")[0], values));
}

/** Go to `address`, or load it afresh if it is the current one. */
export function go(address) {
  if (location.hash === address) dispatchEvent(new Event("hashchange"));
  else location.hash = address;
}
