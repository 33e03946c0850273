// A replay's report, conclusion first.

import { changesCard, learnTitles } from "./causes.js";
import { h } from "./dom.js";
import { histogram } from "./histogram.js";
import { figure, percent, t } from "./i18n.js";
import { dialogBrowser, VERDICTS } from "./replay-dialogs.js";
import { METRIC_NAMES } from "./replay-turn.js";
import { rulesCard } from "./rules.js";
import { spendingCard } from "./spending.js";
import { nameOf } from "./statuses.js";
import { tagsCard } from "./tags.js";
import { card, conclusion, facts, fold, stat, table } from "./widgets.js";

function replayStats(report, turnCount, counts) {
  const outOf = (part, total) => t("{part} of {total}", { part, total });
  const rule = report.similarity_rule;
  return h(
    ".stats",
    stat(
      t("Degraded dialogs"),
      percent(report.degraded_dialogs.length / report.dialogs.length),
      outOf(report.degraded_dialogs.length, report.dialogs.length),
    ),
    stat(t("Degraded turns"), percent(counts.degraded / turnCount), outOf(counts.degraded, turnCount)),
    stat(
      t("Mean similarity"),
      figure(report.overall.avg_semantic_similarity, 2),
      t("{n} dialog under {value}|{n} dialogs under {value}", {
        n: rule.degraded_dialogs.length,
        value: figure(rule.dialog_threshold, 2),
      }),
    ),
    stat(
      t("Not tested"),
      percent(counts.error / turnCount),
      t("{n} turn with an error|{n} turns with an error", { n: counts.error }),
    ),
  );
}

function baselineCard(baseline) {
  const signed = (value) => (value > 0 ? "+" : "") + figure(value, 1).replace("-", "−");
  const [low, high] = baseline.interval.map(signed);
  const { identical_turns_percent: identical, largest_metric_change: change, tolerance } = baseline.reproducibility;
  return card(
    t("Against the baseline"),
    t("{n} turn compared with {path}|{n} turns compared with {path}", {
      n: baseline.compared_turns,
      path: baseline.path,
    }),
    h(
      ".stats",
      stat(
        nameOf("newly_degraded"),
        figure(baseline.newly_degraded_turns),
        t("{share} of dialogs got worse", { share: percent(baseline.worse_dialogs_percent / 100) }),
      ),
      stat(nameOf("still_degraded"), figure(baseline.still_degraded_turns)),
      stat(
        nameOf("improved"),
        figure(baseline.improved_turns),
        t("{share} of dialogs got better", { share: percent(baseline.better_dialogs_percent / 100) }),
      ),
      stat(
        t("Share of degraded turns"),
        t("{value} points", { value: signed(baseline.difference) }),
        t("95% interval {low} to {high}, p = {p}", { low, high, p: figure(baseline.p_value, 3) }),
      ),
    ),
    h(
      "p.muted",
      t("Reproducibility: {share} of answers are the same in both runs, and the metrics moved by at most {change}.", {
        share: percent(identical / 100),
        change: figure(change, 3),
      }),
      tolerance && ` ${t("That is within the tolerance of {value}.", { value: figure(tolerance, 2) })}`,
    ),
  );
}

function replayDetails({ overall, configuration }) {
  const metrics = Object.entries({ semantic_similarity: t("Similarity"), ...METRIC_NAMES });
  const statistics = ["avg", "median", "min", "max"];
  const rows = metrics.map(([key, name]) => [name, ...statistics.map((each) => figure(overall[`${each}_${key}`], 3))]);
  const costs = Object.entries(overall).filter(([key]) => /latency|tokens/.test(key));
  return h(
    ".columns",
    table([t("Metric"), t("Mean"), t("Median"), t("Min"), t("Max")], rows),
    facts([...Object.entries(configuration), ...costs]),
  );
}

/** `actionsFor(dialog, turn)` may add controls under each turn, and `changeActions(change)` over a chosen change. */
export function replayView(report, actionsFor, changeActions) {
  learnTitles(report);
  const turns = report.dialogs.flatMap((dialog) => dialog.turns);
  const counts = Object.fromEntries(VERDICTS.map((verdict) => [verdict, 0]));
  for (const turn of turns) counts[turn.verdict] += 1;
  const changes = ["newly_degraded", "still_degraded"].map((name) => [name, report.baseline?.[`${name}_turns`]]);
  const dialogs = dialogBrowser(report, [...Object.entries(counts), ...changes], actionsFor, changeActions);
  return h(
    ".stack.spacious",
    conclusion(report.conclusion, nameOf(report.conclusion), report.summary, Object.entries(counts), report.notes),
    changesCard(report, dialogs.showChange),
    rulesCard(report.rules),
    replayStats(report, turns.length, counts),
    tagsCard(report.tags, [t("Degraded dialogs"), t("Turns")]),
    report.baseline ? baselineCard(report.baseline) : null,
    spendingCard(report),
    card(
      t("Similarity to the reference"),
      t("Turns by similarity, on a square-root scale."),
      histogram(turns, VERDICTS, report.similarity_rule),
    ),
    dialogs.element,
    fold("details.card", h("b", t("Metrics and settings")), () => replayDetails(report)),
  );
}
