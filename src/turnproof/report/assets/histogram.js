import { h } from "./dom.js";
import { figure, t } from "./i18n.js";
import { nameOf, toneOf } from "./statuses.js";

const BINS = 40;

/** The similarity of `turns`, stacked by verdict in the given order, with the rule's two thresholds. */
export function histogram(turns, verdicts, rule) {
  const scored = turns.filter((turn) => turn.sem_sim !== null);
  if (!scored.length) return h("p.muted", t("No answer could be scored."));
  const lowest = scored.reduce((low, turn) => Math.min(low, turn.sem_sim), rule.turn_threshold);
  const from = lowest < 0.6 || rule.dialog_threshold < 0.6 ? 0 : 0.5;
  const place = (value) => Math.max(0, (value - from) / (1 - from));
  const bins = Array.from({ length: BINS }, () => ({ total: 0 }));
  for (const turn of scored) {
    const bin = bins[Math.min(BINS - 1, Math.floor(place(turn.sem_sim) * BINS + 1e-9))];
    bin.total += 1;
    bin[turn.verdict] = (bin[turn.verdict] ?? 0) + 1;
  }
  const tallest = Math.max(...bins.map((bin) => bin.total));
  const edge = (index) => from + ((1 - from) * index) / BINS;

  function column(bin, index) {
    const present = verdicts.filter((verdict) => bin[verdict]);
    const lines = present.map((verdict) => `${nameOf(verdict)}: ${figure(bin[verdict])}`);
    // Most answers are usually identical; on a linear scale that one bar would flatten the rest.
    const height = `${100 * Math.sqrt(bin.total / tallest)}%`;
    return h(
      ".column",
      { title: [`${figure(edge(index), 3)} – ${figure(edge(index + 1), 3)}`, ...lines].join("\n") },
      bin.total === tallest && index === bins.findLastIndex((each) => each.total === tallest)
        ? h("small", figure(tallest))
        : null,
      bin.total > 0 &&
        h(
          ".bar",
          { style: { height } },
          present.map((v) => h("i", { class: toneOf(v), style: { flexGrow: bin[v] } })),
        ),
    );
  }

  const threshold = (side, value, label) =>
    h(".threshold", { class: side, style: { left: `${100 * place(value)}%` } }, h("span", label));
  return h(
    ".histogram",
    { "role": "img", "aria-label": t("Similarity to the reference") },
    h(
      ".plot",
      bins.map(column),
      threshold("before", rule.turn_threshold, t("turn {value}", { value: figure(rule.turn_threshold, 2) })),
      threshold("after", rule.dialog_threshold, t("dialog {value}", { value: figure(rule.dialog_threshold, 2) })),
    ),
    h(
      ".axis",
      [0, 1, 2, 3, 4, 5].map((step) => h("span", figure(edge((step * BINS) / 5), 1))),
    ),
  );
}
