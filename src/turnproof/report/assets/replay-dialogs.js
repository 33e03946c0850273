// The replayed dialogs, worst first, with filters and search.

import { placeKey } from "./causes.js";
import { fill, h } from "./dom.js";
import { figure, t } from "./i18n.js";
import { icon } from "./icons.js";
import { turnView } from "./replay-turn.js";
import { badge, nameOf, pips } from "./statuses.js";
import { tagList } from "./tags.js";
import { chips, emptyState, finder, fold, paged, searchBox } from "./widgets.js";

/** From the worst to the best. */
export const VERDICTS = ["degraded", "error", "flaky", "improved", "same", "identical"];
const LAST_FAULT = VERDICTS.indexOf("flaky");
const MOST_PIPS = 24;

const breaksRule = (turn) => turn.rules?.some((verdict) => verdict.holds === false);

function worstFirst(report) {
  const failed = new Set(report.degraded_dialogs);
  const entries = report.dialogs.map((dialog) => {
    const worst = dialog.turns.reduce(
      (rank, turn) => Math.min(rank, VERDICTS.indexOf(turn.verdict)),
      VERDICTS.length - 1,
    );
    const fresh = dialog.turns.filter((turn) => turn.change === "newly_degraded").length;
    const similarity = dialog.averages.avg_semantic_similarity ?? 1;
    const acted = dialog.turns.some(
      (turn) => turn.verdict === "degraded" && turn.reasons.some((reason) => reason.kind.startsWith("tool_")),
    );
    return { dialog, fresh, acted, similarity, rank: failed.has(dialog.dialog_id) ? 0 : worst };
  });
  return entries.sort(
    (a, b) =>
      Math.sign(a.rank) - Math.sign(b.rank) ||
      b.dialog.turns.some(breaksRule) - a.dialog.turns.some(breaksRule) ||
      a.rank - b.rank ||
      b.fresh - a.fresh ||
      b.acted - a.acted ||
      b.dialog.degraded_turns - a.dialog.degraded_turns ||
      a.similarity - b.similarity,
  );
}

/** The turns that `shown` picks; each stretch of the others waits behind a button. */
function turnList(dialog, shown, actionsFor) {
  const draw = (turn) => turnView(turn, actionsFor?.(dialog, turn));
  const stretches = [];
  for (const turn of dialog.turns) {
    if (shown(turn)) stretches.push(draw(turn));
    else if (Array.isArray(stretches.at(-1))) stretches.at(-1).push(turn);
    else stretches.push([turn]);
  }
  const folded = (turns) =>
    h(
      "button.skipped",
      { type: "button", onclick: (event) => event.currentTarget.replaceWith(...turns.map(draw)) },
      t("Show {n} more turn|Show {n} more turns", { n: turns.length }),
    );
  return stretches.map((stretch) => (Array.isArray(stretch) ? folded(stretch) : stretch));
}

function dialogCard({ dialog, rank }, matches, open, actionsFor) {
  // Faults come first: beside them, harmless rewording is folded away with the unchanged turns.
  const hasFault = dialog.turns.some((turn) => VERDICTS.indexOf(turn.verdict) <= LAST_FAULT);
  const lastShown = hasFault ? LAST_FAULT : Math.max(rank, VERDICTS.indexOf("same"));
  const notable = (turn) => VERDICTS.indexOf(turn.verdict) <= lastShown || breaksRule(turn);
  const similarity = dialog.averages.avg_semantic_similarity;
  const summary = [
    h("b.clipped.dialog-id", dialog.dialog_id),
    badge(VERDICTS[rank]),
    dialog.turns.some(breaksRule) && badge("failed", t("Rule broken")),
    tagList(dialog.tags),
    h("span.muted.clipped.grows.wide-only", dialog.turns[0]?.user),
    Number.isFinite(similarity) &&
      h("small.muted.wide-only", t("similarity {value}", { value: figure(similarity, 2) })),
    dialog.turns.length <= MOST_PIPS
      ? pips(dialog.turns.map((turn) => turn.verdict))
      : h("small.muted", t("{n} turn|{n} turns", { n: dialog.turns.length })),
  ];
  return fold("details.card.dialog", summary, () => turnList(dialog, matches ?? notable, actionsFor), open);
}

function turnFilter({ status, chosen, query }) {
  const places = new Set(chosen?.turns.map((place) => placeKey(place.dialog_id, place.turn)));
  const found = finder(query);
  const inCalls = (calls) => calls?.some((call) => found(call.name) || found(call.arguments) || found(call.result));
  const mentions = (turn) =>
    [turn.user, turn.expected, turn.actual, turn.error].some(found) ||
    [...turn.reasons, ...(turn.notes ?? [])].some((reason) => found(reason.text)) ||
    inCalls(turn.expected_calls) ||
    inCalls(turn.actual_calls);
  return (dialog, turn) =>
    (!status || turn.verdict === status || turn.change === status) &&
    (!chosen || places.has(placeKey(dialog.dialog_id, turn.turn))) &&
    (!query || found(dialog.dialog_id) || dialog.tags?.some((tag) => found(`#${tag}`)) || mentions(turn));
}

/** `counts` are pairs of a verdict or a change and its number of turns. */
export function dialogBrowser(report, counts, actionsFor, changeActions) {
  const entries = worstFirst(report);
  const filter = { status: "", chosen: null, query: "" };
  const [toolbar, list, total] = [h(".toolbar"), h(".stack"), h("span.muted", { role: "status" })];

  function show(change) {
    Object.assign(filter, change);
    const filtered = Object.values(filter).some(Boolean);
    const matches = turnFilter(filter);
    const shown = filtered
      ? entries.filter(({ dialog }) => dialog.turns.some((turn) => matches(dialog, turn)))
      : entries;
    const draw = (entry, index) => {
      const open = filtered || index === 0 || entry.rank <= (actionsFor ? VERDICTS.indexOf("same") : LAST_FAULT);
      return dialogCard(entry, filtered ? (turn) => matches(entry.dialog, turn) : null, open, actionsFor);
    };
    fill(total, t("{shown} of {total}, worst first", { shown: shown.length, total: entries.length }));
    fill(
      list,
      filter.chosen && changeActions?.(filter.chosen),
      shown.length ? paged(shown, draw) : emptyState("search", t("Nothing matches these filters")),
    );
  }

  function reset(chosen) {
    const statuses = counts.filter(([, count]) => count).map(([status, count]) => [status, nameOf(status), count]);
    fill(
      toolbar,
      chips(t("Verdict"), [["", t("All")], ...statuses], "", (status) => show({ status })),
      chosen &&
        h(
          "button.chosen",
          { type: "button", title: t("Show all dialogs"), onclick: () => reset(null) },
          h("span.clipped", chosen.text),
          icon("cross"),
        ),
      searchBox(t("Search dialogs"), "", (query) => show({ query })),
    );
    show({ status: "", chosen, query: "" });
  }

  reset(null);
  const element = h("section.stack", h(".section-title", h("h2", t("Dialogs")), total), toolbar, list);
  const showChange = (change) => {
    reset(change);
    element.scrollIntoView();
  };
  return { element, showChange };
}
