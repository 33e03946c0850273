// Accepting one change of a report in all of its turns.

import { refusal } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { checkbox } from "../lib/fields.js";
import { ask } from "../lib/form.js";
import { placeKey } from "../report/causes.js";
import { badge, h, t } from "../shared.js";

/**
 * @typedef {{dialog_id: string, turn: number}} Place
 * @typedef {{text: string, fails: boolean, turns: Place[]}} Change
 * @typedef {{turn: number, verdict: string, reasons: {kind: string}[], no_reference?: boolean,
 *   rules?: {holds: boolean | null}[]}} Turn
 * @typedef {{changes: Change[], dialogs: {dialog_id: string, turns: Turn[]}[]}} Report
 */

/** @param {Place} place */
export const keyOf = (place) => placeKey(place.dialog_id, place.turn);

/**
 * A reference holds several texts for a turn, but only one set of tool calls.
 * @param {Turn} turn
 */
export const needsReplacing = (turn) => turn.no_reference || turn.reasons.some(({ kind }) => kind.startsWith("tool_"));

/**
 * Its turns that can be accepted. An answer is taken whole, so `mixed` marks those where that hides another fault.
 * @param {Report} report
 * @param {Change} change
 */
function turnsOf(report, change) {
  const own = new Set(change.turns.map(keyOf));
  const others = report.changes.filter((other) => other.fails && other !== change);
  const elsewhere = new Set(others.flatMap((other) => other.turns.map(keyOf)));
  return report.dialogs.flatMap(({ dialog_id, turns }) =>
    turns.flatMap((turn) => {
      const place = { dialog_id, turn: turn.turn };
      // A flaky answer is a slip, which is taken only by itself.
      if (!own.has(keyOf(place)) || !["degraded", "improved", "same"].includes(turn.verdict)) return [];
      const failsOtherwise = elsewhere.has(keyOf(place)) || (turn.verdict === "degraded" && !change.fails);
      return [{ place, turn, mixed: failsOtherwise || turn.rules?.some(({ holds }) => holds === false) }];
    }),
  );
}

/**
 * @param {Report} report
 * @param {Change} change
 * @param {(place: Place) => boolean} isAccepted
 * @param {(places: Place[], replace: boolean) => Promise<void>} accept
 */
export function changeControls(report, change, isAccepted, accept) {
  const all = turnsOf(report, change);
  const left = all.filter(({ place }) => !isAccepted(place));
  if (!left.length) return all.length > 0 && badge("passed", t("Accepted in all its turns"));
  const plain = left.filter(({ mixed }) => !mixed);

  /**
   * @param {string} label
   * @param {boolean} replace
   */
  function choice(label, replace) {
    let chosen = plain;
    const others = t("Also the turns that have other faults, which would then pass too: {count}", {
      count: left.length - plain.length,
    });
    const content = () => [
      h("p", h("b", change.text)),
      h(
        "p",
        t("Turns that have no other fault: {count}. This makes one revision, which can be undone.", {
          count: plain.length,
        }),
      ),
      plain.length < left.length &&
        checkbox(others, false, (/** @type {boolean} */ on) => (chosen = on ? left : plain)),
    ];
    function submit() {
      if (!chosen.length) throw refusal("invalid", t("Every turn of this change has another fault too."));
      return accept(
        chosen.map(({ place }) => place),
        replace,
      );
    }
    return button(label, () => ask(label, content(), t("Accept"), submit).then(() => (chosen = plain)));
  }

  return [
    h("span.grows", t("Is this change meant? Turns to accept: {count}", { count: left.length })),
    !left.some(({ turn }) => needsReplacing(turn)) && choice(t("Accept all as also right"), false),
    choice(t("Replace all in the reference"), true),
  ];
}
