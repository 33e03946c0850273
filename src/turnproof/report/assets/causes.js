// The name of each kind of finding, and the list of a run's changes.

import { h } from "./dom.js";
import { t } from "./i18n.js";
import { badge } from "./statuses.js";
import { card, paged } from "./widgets.js";

const kindTitles = {};

/** A report brings the titles along, in the reader's language. */
export const learnTitles = (report) => Object.assign(kindTitles, report.titles);

export const causeName = (kind) => (Object.hasOwn(kindTitles, kind) ? kindTitles[kind] : kind);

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
      h("span", change.text, h("span.muted", `, ${t("{n} turn|{n} turns", { n: change.turns.length })}`)),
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
