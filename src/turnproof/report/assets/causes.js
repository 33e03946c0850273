// The name of each kind of finding, and the list of a run's changes.

import { h } from "./dom.js";
import { t } from "./i18n.js";
import { findingText } from "./messages.js";
import { badge } from "./statuses.js";
import { card, paged } from "./widgets.js";

const CAUSES = {
  number: () => t("A number changed"),
  date: () => t("A date changed"),
  time: () => t("A time changed"),
  name: () => t("A name changed"),
  id: () => t("An id or link changed"),
  swap: () => t("Values traded places"),
  omission: () => t("Something was left out"),
  unsupported: () => t("Unsupported statement"),
  contradiction: () => t("Contradicts the reference"),
  refusal: () => t("Refusal"),
  action: () => t("Wrong action"),
  context: () => t("Lost context"),
  language: () => t("Another language"),
  cut_off: () => t("Cut off"),
  loop: () => t("Repeats itself"),
  leak: () => t("Leaked template or data"),
  structure: () => t("Structured answer changed"),
  empty: () => t("Empty answer"),
  similarity: () => t("Low similarity"),
  judge: () => t("The judge's opinion"),
  tool_missing: () => t("Tool call missing"),
  tool_extra: () => t("Extra tool call"),
  tool_changed: () => t("Tool arguments changed"),
  tool_malformed: () => t("Malformed tool call"),
  tool_schema: () => t("Call breaks the tool's schema"),
  tool_unknown: () => t("Unknown tool"),
};

export const causeName = (kind) => (Object.hasOwn(CAUSES, kind) ? CAUSES[kind]() : kind);

export const placeKey = (dialogId, number) => `${number}:${dialogId}`;

/** The report's changes, failing ones first. Reports of the first release have none, and get no card. */
export function changesCard(report, choose) {
  const known = new Set(
    report.dialogs.flatMap(({ dialog_id: id, turns }) =>
      turns.filter((turn) => turn.change === "still_degraded").map((turn) => placeKey(id, turn.turn)),
    ),
  );
  const isKnown = (change) => change.turns.every((place) => known.has(placeKey(place.dialog_id, place.turn)));
  const entry = (change) =>
    h(
      "button.change",
      { type: "button", class: change.fails ? "bad" : "plain", onclick: () => choose(change) },
      h("i.dot"),
      h("span", findingText(change), h("span.muted", `, ${t("{n} turn|{n} turns", { n: change.turns.length })}`)),
      isKnown(change) && badge("still_degraded"),
    );
  const list = (changes, size) => h(".changes", paged(changes, entry, size));
  const changes = (report.changes ?? []).toSorted((a, b) => isKnown(a) - isKnown(b));
  const [failing, notes] = [true, false].map((fails) => changes.filter((change) => change.fails === fails));
  if (!changes.length) return null;
  return card(
    t("What changed"),
    t("Choose a change to read its turns."),
    failing.length > 0 && list(failing, 12),
    notes.length > 0 && [h("h3.muted", t("Notes, which do not fail")), list(notes, 5)],
  );
}
