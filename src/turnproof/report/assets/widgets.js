import { debounced, fill, h } from "./dom.js";
import { figure, t } from "./i18n.js";
import { icon } from "./icons.js";
import { prefer, preferences } from "./preferences.js";
import { nameOf, toneOf } from "./statuses.js";

export function card(title, hint, ...content) {
  return h("section.card", h("header", h("h2", title), hint && h("p.muted", hint)), content);
}

export function stat(label, value, detail) {
  return h(".stat", h(".muted", label), h("strong", value), detail && h("small.muted", detail));
}

export function notice(tone, ...content) {
  return h(".notice", { class: tone }, icon({ info: "info", good: "check" }[tone] ?? "alert"), h("div", content));
}

export function emptyState(symbol, title, text, ...actions) {
  return h(".empty", icon(symbol), h("h3", title), text && h("p.muted", text), h(".row", actions));
}

/** The answer to "is it worse?", with a bar of `counts`: pairs of a status and its number. */
export function conclusion(status, title, sentence, counts, notes = []) {
  const tone = toneOf(status);
  const present = counts.filter(([, count]) => count);
  const symbol = status === "improvement" ? "up" : { good: "check", bad: "cross" }[tone];
  const parts = present.map(([name, count]) => h("i", { class: toneOf(name), style: { flexGrow: count } }));
  return h(
    "section.card.conclusion",
    { class: tone },
    h(".headline", h(".emblem", icon(symbol ?? "alert")), h("div", h("h1", title), h("p", sentence))),
    h(".shares", { "aria-hidden": "true" }, parts),
    h(
      ".legend",
      present.map(([name, count]) => legendEntry(name, count)),
    ),
    notes.map((note) => notice("info", note)),
  );
}

function legendEntry(status, count) {
  return h("span", h("i.dot", { class: toneOf(status) }), nameOf(status), h("b", figure(count)));
}

/** Content that is built only when it is first opened. */
export function fold(selector, summary, build, open = false) {
  const details = h(selector, { open }, h("summary", icon("chevron"), summary));
  const unfold = () => details.append(h(".folded", build()));
  if (open) unfold();
  else details.addEventListener("toggle", unfold, { once: true });
  return details;
}

/** A long list, drawn `size` items at a time. */
export function paged(items, draw, size = 20) {
  const list = h(".stack");
  const more = h("button.more", { type: "button", onclick: grow });
  function grow() {
    const start = list.children.length;
    list.append(...items.slice(start, start + size).map((item, index) => draw(item, start + index)));
    const left = items.length - list.children.length;
    if (left) fill(more, t("Show more ({n} left)", { n: left }));
    else more.remove();
  }
  const element = h(".stack", list, more);
  grow();
  return element;
}

/** Buttons of which one is pressed. `choices` are [value, label, count]. */
export function chips(label, choices, chosen, choose) {
  const buttons = choices.map(([value, text, count]) => {
    const onclick = () => {
      buttons.forEach((each) => each.setAttribute("aria-pressed", String(each === button)));
      choose(value);
    };
    const attributes = { "type": "button", "aria-pressed": String(value === chosen), onclick };
    const button = h("button", attributes, text, count !== undefined && h("small", figure(count)));
    return button;
  });
  return h(".chips", { "role": "group", "aria-label": label }, buttons);
}

export function searchBox(placeholder, value, search) {
  const oninput = debounced(() => search(input.value.trim()));
  const input = h("input", { "type": "search", placeholder, value, "aria-label": placeholder, oninput });
  return h("label.search", icon("search"), input);
}

/** A test for `query` in a text, whatever the case, with ё as е. */
export function finder(query) {
  const literal = query.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const pattern = new RegExp(literal.replace(/[её]/gi, "[её]").replace(/\s+/g, "\\s+"), "i");
  return (text) => Boolean(text) && pattern.test(text);
}

export function table(header, rows) {
  const head = h(
    "thead",
    h(
      "tr",
      header.map((name) => h("th", { scope: "col" }, name)),
    ),
  );
  return h(
    ".scrolls",
    h(
      "table",
      head,
      h(
        "tbody",
        rows.map((row) =>
          h(
            "tr",
            row.map((c) => h("td", c)),
          ),
        ),
      ),
    ),
  );
}

export function facts(entries) {
  const shown = entries.filter(([, value]) => value !== null && value !== undefined && value !== "");
  const text = (value) => (typeof value === "string" || value instanceof Node ? value : JSON.stringify(value));
  return h(
    "dl.facts",
    shown.map(([name, value]) => [h("dt", name), h("dd", text(value))]),
  );
}

export function brand() {
  return h("span.brand", h("span.logo", icon("check")), "Turnproof");
}

/** The language and theme switches. `redraw` is called once the language has changed. */
export function switches(redraw) {
  const languages = [
    ["en", "EN"],
    ["ru", "RU"],
  ];
  const speak = (language) => {
    prefer("language", language);
    redraw();
  };
  const flip = () => {
    const byBrowser = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    prefer("theme", (preferences.theme ?? byBrowser) === "dark" ? "light" : "dark");
  };
  const label = t("Light or dark theme");
  return h(
    ".switches",
    chips(t("Language"), languages, preferences.language, speak),
    h("button.quiet", { "type": "button", "title": label, "aria-label": label, "onclick": flip }, icon("theme")),
  );
}
