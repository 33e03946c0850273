import { figure, h, icon, t } from "../shared.js";
import { session } from "./api.js";

const TOAST_LIFETIME = 7000;

export function toast(content, tone = "good") {
  const message = h(".toast", { class: tone }, icon(tone === "good" ? "check" : "alert"), h("div", content));
  document.getElementById("toasts").append(message);
  setTimeout(() => message.remove(), TOAST_LIFETIME);
}

/** Run `action` unless `element` is still busy with the last one. */
export async function whileBusy(element, action) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await action();
  } finally {
    element.ariaBusy = null;
  }
}

export function showFailure(error) {
  if (!error.code) reportError(error);
  toast(error.message, "bad");
}

/** A button that shows when it is busy and why it failed. A read-only token may press it only if it `reads`. */
export function button(label, action, options = {}) {
  const { symbol, kind, reads = false, ...attributes } = options;
  const onclick = () => whileBusy(element, action).catch(showFailure);
  const element = h("button", { type: "button", class: kind, onclick, ...attributes }, symbol && icon(symbol), label);
  element.disabled ||= !reads && !session.write;
  return element;
}

export function iconButton(symbol, label, action, options) {
  return button(null, action, { symbol, "kind": "quiet", "title": label, "aria-label": label, ...options });
}

export function downloadLink(label, path) {
  return h("a.button", { href: `/api${path}`, download: true }, icon("download"), label);
}

export function pageHeader(title, hint, ...actions) {
  return h("header.page-header", h(".grows", h("h1", title), hint && h("p.muted", hint)), h(".row", actions));
}

export function backLink(href, label) {
  return h("a.back", { href }, icon("chevron"), label);
}

export function pager(offset, size, total, turnTo, [back, on] = [t("Newer"), t("Older")]) {
  if (total <= size && !offset) return null;
  const step = (label, to, disabled) => button(label, () => turnTo(to), { reads: true, disabled });
  const range = `${figure(offset + 1)}–${figure(Math.min(total, offset + size))}`;
  return h(
    ".row",
    h("span.muted.grows", t("{part} of {total}", { part: range, total })),
    step(back, Math.max(0, offset - size), offset === 0),
    step(on, offset + size, offset + size >= total),
  );
}
