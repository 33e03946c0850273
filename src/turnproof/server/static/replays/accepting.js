// Accepting new answers turn by turn, with the mouse or from the keyboard.

import { api } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { badge, fill, h, t } from "../shared.js";

/** The `actionsFor` of a replay's report. */
export function acceptance(replay) {
  const keyOf = ({ dialog_id, turn }) => JSON.stringify([dialog_id, turn]);
  const accepted = new Set(replay.accepted.map(keyOf));
  return ({ dialog_id }, { turn, verdict, reasons, no_reference }) => {
    if (verdict === "identical" || (verdict === "error" && !no_reference)) return null;
    const element = h(".row.accept");
    const done = () => fill(element, badge("passed", t("Accepted")));
    async function accept(replace) {
      await api.post(`/replays/${replay.id}/accept`, { turns: [{ dialog_id, turn }], replace });
      accepted.add(keyOf({ dialog_id, turn }));
      if (element.contains(document.activeElement)) focusTurn(element.closest(".turn"));
      done();
    }
    const choice = (label, key, replace) =>
      button([label, h("kbd", { "aria-hidden": "true" }, key)], () => accept(replace), { "aria-keyshortcuts": key });
    if (accepted.has(keyOf({ dialog_id, turn }))) return done();
    // A reference holds several texts for a turn, but only one set of tool calls.
    const otherCalls = reasons.some(({ kind }) => kind.startsWith("tool_"));
    return fill(
      element,
      !otherCalls && !no_reference && choice(t("Accept as also right"), "A", false),
      choice(t("Replace the reference"), "R", true),
      verdict === "flaky" &&
        h("small.muted", t("This answer was a slip: asked again, the agent mostly answered well.")),
    );
  };
}

export function keyboardHelp() {
  const keys = { J: t("next change"), K: t("previous"), A: t("accept"), R: t("replace") };
  return h(
    "footer.savebar.card.keys.wide-only",
    Object.entries(keys).map(([key, label]) => h("span", h("kbd", key), label)),
  );
}

function focusTurn(turn) {
  if (!turn) return;
  turn.tabIndex = -1;
  turn.focus({ preventScroll: true });
  turn.scrollIntoView({ block: "nearest" });
}

export function listenToKeyboard(report, signal) {
  const turns = () => [...report.querySelectorAll("details[open] .turn:has(.accept)")];
  const current = () => document.activeElement.closest(".turn");

  function move(step) {
    const position = turns().indexOf(current());
    if (step > 0 && position === turns().length - 1) report.querySelector("button.more")?.click();
    focusTurn(turns()[position + step]);
  }

  function press(key) {
    const choice = current()?.querySelector(`[aria-keyshortcuts="${key}"]:enabled`);
    choice?.click();
    if (choice) move(1);
  }

  // Keys go by their place, so they work in a Russian layout too.
  const actions = { KeyJ: () => move(1), KeyK: () => move(-1), KeyA: () => press("A"), KeyR: () => press("R") };
  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
    // A held key may run down the list, but never accept answers unread.
    if (!event.repeat || ["KeyJ", "KeyK"].includes(event.code)) actions[event.code]?.();
  }
  document.addEventListener("keydown", onKey, { signal });
}
