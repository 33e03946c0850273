// The report of a run of simulations, conclusion first.

import { assessment, intervalText, scoreText } from "./assessment.js";
import { transcript } from "./chat.js";
import { fill, h } from "./dom.js";
import { figure, percent, t } from "./i18n.js";
import { rulesCard } from "./rules.js";
import { spendingCard } from "./spending.js";
import { badge, nameOf, pips } from "./statuses.js";
import { tagList, tagsCard } from "./tags.js";
import { card, chips, conclusion, emptyState, facts, finder, fold, notice, paged, searchBox, stat } from "./widgets.js";

/** From the worst to the best. */
const OUTCOMES = ["failed", "error", "undecided", "void", "passed"];
const STANDINGS = ["failed", "incomplete", "passed"];

function simulationStats({ overall, simulations }) {
  const passed = simulations.filter((simulation) => simulation.status === "passed").length;
  const [k, share] = Object.entries(overall.pass_k).at(-1) ?? ["1", null];
  return h(
    ".stats",
    stat(
      t("Simulations passed"),
      percent(passed / simulations.length),
      t("{part} of {total}", { part: passed, total: simulations.length }),
    ),
    stat(
      t("Runs passed"),
      percent(overall.passed / overall.runs),
      t("{part} of {total}", { part: overall.passed, total: overall.runs }),
    ),
    stat(`pass^${k}`, percent(share), t("Chance to pass {n} run|Chance to pass {n} runs in a row", { n: Number(k) })),
  );
}

function agreementCard(agreement) {
  const listed = (label, ids) =>
    stat(label, figure(ids.length), ids.slice(0, 8).join(", ") + (ids.length > 8 ? "…" : ""));
  return card(
    t("Agreement with people"),
    null,
    h(
      ".stats",
      stat(
        t("Agreed"),
        t("{part} of {total}", { part: agreement.agreed, total: agreement.labelled }),
        intervalText(agreement.interval),
      ),
      listed(t("False passes"), agreement.false_passes),
      listed(t("False failures"), agreement.false_failures),
      listed(t("No verdict"), agreement.no_verdict),
    ),
  );
}

function simulationBody(simulation, runs, chats) {
  const { baseline } = simulation;
  const attempt = (run, index) =>
    fold(
      "details.attempt",
      [
        h("b.clipped.dialog-id", run.dialog_id),
        badge(run.outcome),
        h("span.muted.clipped.grows.wide-only", run.reason),
      ],
      () => h(".run", transcript(chats.get(run.dialog_id) ?? [], run.evidence), assessment(run)),
      index === 0,
    );
  const chances = Object.entries(simulation.pass_k)
    .slice(0, 5)
    .map(([k, share]) => `pass^${k} ${percent(share)}`);
  const figures = [intervalText(simulation.interval), ...chances, scoreText(simulation.score)];
  return h(
    ".stack",
    facts([
      [t("Goal"), simulation.goal],
      [t("Success description"), simulation.success],
      [t("Failure description"), simulation.failure],
      [t("Pass rate"), chances.length ? figures.filter(Boolean).join(" · ") : null],
      [
        t("Baseline"),
        baseline &&
          `${t("{part} of {total}", { part: baseline.passed, total: baseline.runs })}, p = ${figure(baseline.p_value, 3)}`,
      ],
    ]),
    simulation.warnings.map((warning) => notice("warn", warning)),
    paged(
      runs.toSorted((a, b) => OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome)),
      attempt,
    ),
  );
}

function simulationCard(simulation, runs, chats, open) {
  const change = simulation.baseline?.change;
  const summary = [
    h("b.clipped.dialog-id", simulation.name),
    badge(simulation.status),
    change && badge(change, change === "unchanged" ? t("As in the baseline") : nameOf(change)),
    tagList(simulation.tags),
    h("span.muted.clipped.grows.wide-only", simulation.goal),
    simulation.runs.length <= 24 && pips(simulation.runs.map((run) => run.outcome)),
    h("b.tally", `${simulation.passed}/${simulation.repeats}`),
  ];
  return fold("details.card.simulation", summary, () => simulationBody(simulation, runs, chats), open);
}

function simulationBrowser(results, counts) {
  const chats = new Map(results.dialogs);
  const standing = (each) => (each.baseline?.change === "regressed" ? -1 : STANDINGS.indexOf(each.status));
  const ranked = results.simulations.toSorted((a, b) => standing(a) - standing(b));
  const filter = { outcome: "", query: "" };
  const list = h("div");

  function show(change) {
    const { outcome, query } = Object.assign(filter, change);
    const found = finder(query);
    const said = (run) => chats.get(run.dialog_id)?.some((message) => found(message.content));
    const matches = (simulation, run) =>
      (!outcome || run.outcome === outcome) &&
      (!query ||
        [simulation.name, simulation.goal, run.dialog_id, run.reason].some(found) ||
        simulation.tags?.some((tag) => found(`#${tag}`)) ||
        said(run));
    const filtered = Boolean(outcome || query);
    const shown = ranked
      .map((simulation) => [simulation, simulation.runs.filter((run) => matches(simulation, run))])
      .filter(([, runs]) => runs.length || !filtered);
    const draw = ([simulation, runs], index) =>
      simulationCard(simulation, runs, chats, filtered || index === 0 || simulation.status !== "passed");
    fill(list, shown.length ? paged(shown, draw) : emptyState("search", t("Nothing matches these filters")));
  }

  show({});
  const outcomes = counts.filter(([, count]) => count).map(([outcome, count]) => [outcome, nameOf(outcome), count]);
  return h(
    "section.stack",
    h(".section-title", h("h2", t("Simulations"))),
    h(
      ".toolbar",
      chips(t("Outcome"), [["", t("All")], ...outcomes], "", (outcome) => show({ outcome })),
      searchBox(t("Search dialogs"), "", (query) => show({ query })),
    ),
    list,
  );
}

/** `results` is simulations.json with `dialogs`: pairs of an id and its messages. */
export function simulationsView(results) {
  const counts = OUTCOMES.map((outcome) => [outcome, results.overall[outcome]]);
  return h(
    ".stack.spacious",
    conclusion(results.status, nameOf(results.status), results.summary, counts, results.notes),
    simulationStats(results),
    rulesCard(results.rules),
    tagsCard(results.tags, [t("Failed simulations"), t("Runs")]),
    spendingCard(results),
    results.agreement && agreementCard(results.agreement),
    simulationBrowser(results, counts),
    fold("details.card", h("b", t("Settings")), () => facts(Object.entries(results.configuration))),
  );
}
