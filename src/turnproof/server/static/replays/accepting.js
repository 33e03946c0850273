// Accepting new answers turn by turn or a change at once, with the mouse or from the keyboard.

import { api } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { badge, fill, h, t } from "../shared.js";
import { changeControls, keyOf, needsReplacing } from "./changes.js";
import { undoRevision } from "./revisions.js";

/** The controls of a replay's report. `update` takes the replay, whose `accepted` follows the reference. */
export function acceptance({ id, reference }, report, refresh) {
  let accepted = new Set();
  /** By turn, the revision that accepted it on this page. */
  const revisions = new Map();
  const drawn = new Map();
  const isAccepted = (place) => accepted.has(keyOf(place));

  async function accept(turns, replace) {
    const replay = await api.post(`/replays/${id}/accept`, { turns, replace });
    for (const place of turns) revisions.set(keyOf(place), replay.made);
    update(replay);
    await refresh();
  }

  /** An element that is drawn anew whenever the `state` of its `places` has changed. */
  function following(selector, places, draw) {
    const element = h(selector);
    const state = () => places.map((place) => isAccepted(place) && (revisions.get(keyOf(place)) ?? 0)).join();
    drawn.set(element, { state, shown: state(), draw });
    return fill(element, draw());
  }

  function redraw() {
    for (const [element, entry] of drawn) {
      if (!element.isConnected) drawn.delete(element);
      if (entry.shown === entry.state()) continue;
      if (element.contains(document.activeElement)) focusTurn(element.closest(".turn"));
      entry.shown = entry.state();
      fill(element, entry.draw());
    }
  }

  /** Of the latest revision among them, if that touched no other turn. */
  function undoButton(places) {
    const made = places.filter(isAccepted).map((place) => revisions.get(keyOf(place)) ?? 0);
    const latest = made.reduce((most, number) => Math.max(most, number), 0);
    const count = (numbers) => numbers.filter((number) => number === latest).length;
    if (!latest || count(made) < count([...revisions.values()])) return null;
    return button(t("Undo"), () => undoRevision(reference, latest).then(refresh), { kind: "quiet" });
  }

  function forTurn({ dialog_id }, result) {
    const { turn, verdict, no_reference } = result;
    if (verdict === "identical" || (verdict === "error" && !no_reference)) return null;
    const place = { dialog_id, turn };
    const choice = (label, key, replace) =>
      button([label, h("kbd", { "aria-hidden": "true" }, key)], () => accept([place], replace), {
        "aria-keyshortcuts": key,
      });
    return following(".row.accept", [place], () =>
      isAccepted(place)
        ? [badge("passed", t("Accepted")), undoButton([place])]
        : [
            !needsReplacing(result) && choice(t("Accept as also right"), "A", false),
            choice(t("Replace the reference"), "R", true),
            verdict === "flaky" &&
              h("small.muted", t("This answer was a slip: asked again, the agent mostly answered well.")),
          ],
    );
  }

  const forChange = (change) =>
    following(".card.row.whole-change", change.turns, () => [
      changeControls(report, change, isAccepted, accept),
      undoButton(change.turns),
    ]);

  function update(replay) {
    accepted = new Set(replay.accepted.map(keyOf));
    redraw();
  }

  return { forTurn, forChange, update };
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
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, textarea, dialog"))
      return;
    // A held key may run down the list, but never accept answers unread.
    if (!event.repeat || ["KeyJ", "KeyK"].includes(event.code)) actions[event.code]?.();
  }
  document.addEventListener("keydown", onKey, { signal });
}
