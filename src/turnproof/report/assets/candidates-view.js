// Several candidates: the table, the plot, and their answers side by side.

import { plotCard } from "./candidates-plot.js";
import { bubble, speech, transcript } from "./chat.js";
import { wordChanges } from "./diff.js";
import { fill, h } from "./dom.js";
import { t } from "./i18n.js";
import { answerBody } from "./replay-turn.js";
import { unmetRules } from "./rules.js";
import { badge } from "./statuses.js";
import { card, chips, conclusion, emptyState, finder, fold, notice, paged, searchBox, table } from "./widgets.js";

/**
 * @typedef {import("./candidates-plot.js").Candidate} Candidate
 * @typedef {{text: string, mark?: string, tone?: string}} Cell
 * @typedef {{verdict: string, user: string, expected: string, actual: string, error: string | null,
 *   reasons: {text: string}[], rules?: import("./rules.js").RuleVerdict[]}} Turn
 * @typedef {{verdict: string, reason: string, evidence: never[], messages: {content?: string}[]}} Run
 * @typedef {[name: string, number: number, each: (Turn | Run | null)[]]} Row
 * @typedef {{kind: string, conclusion: string, summary: string, differences: string[], notes: never[],
 *   currency: string, candidates: Candidate[], table: Cell[][], legend: string, dialogs: Row[]}} Comparison
 */

const FAULTS = new Set(["degraded", "flaky", "error", "failed", "undecided", "void"]);

/** @param {Cell} cell */
function figureCell({ text, mark, tone }) {
  if (tone && !mark) return h("span.badge", { class: tone }, text);
  return h("span.figure", text, mark && [" ", h("span.badge", { class: tone }, mark)]);
}

/** @param {Candidate} candidate */
function candidateCard({ name, status, summary, changes }) {
  const first = changes
    .slice(0, 5)
    .map(({ text, turns }) => h("li", h("b", t("{n} turn|{n} turns", { n: turns })), " ", h("span", text)));
  return h(
    "section.card",
    h(".row", h("h2", name), badge(status)),
    h("p", summary),
    first.length > 0 && h("ul.reasons.bad", first),
    h("a", { href: `${encodeURIComponent(name)}/report.html` }, t("Its full report")),
  );
}

/** @param {Turn | Run} each */
function candidateAnswer(each) {
  if ("messages" in each) return [transcript(each.messages, each.evidence), h("p.muted", each.reason)];
  const added = each.error ? [] : wordChanges(each.expected, each.actual)[1];
  const reasons = each.reasons.map((reason) => h("li", h("span", reason.text)));
  return [
    each.error ? notice("fault", each.error) : bubble("answer", null, answerBody(each, "actual", added)),
    reasons.length > 0 && h("ul.reasons.bad", reasons),
    unmetRules(each.rules),
  ];
}

/**
 * @param {Row} row
 * @param {Candidate[]} candidates
 * @param {boolean} open
 */
function rowOfAnswers([name, number, answers], candidates, open) {
  const turn = answers.find((each) => each !== null && "user" in each);
  const place = { number: String(number) };
  const summary = [
    h("b.clipped.dialog-id", name),
    h("span.muted", turn ? t("Turn {number}", place) : t("Repeat {number}", place)),
    h("span.muted.clipped.grows.wide-only", turn?.user),
  ];
  const columns = () =>
    answers.map((each, index) =>
      h(
        ".stack",
        h(".row", h("b", candidates[index].name), each && badge(each.verdict)),
        each ? candidateAnswer(each) : h("p.muted", t("Not run")),
      ),
    );
  const body = () =>
    h(
      ".stack",
      turn &&
        h(
          ".chat",
          bubble("client", t("Client"), speech(turn.user)),
          bubble("reference", t("Reference"), answerBody({ ...turn, reasons: [] }, "expected", [])),
        ),
      h(".scrolls", h(".abreast", columns())),
    );
  return fold("details.card", summary, body, open);
}

/** @param {Row} row */
const faultsIn = ([, , answers]) => answers.filter((each) => !each || FAULTS.has(each.verdict)).length;

/** @param {Row} row */
const divides = (row) => faultsIn(row) > 0 && faultsIn(row) < row[2].length;

/** @param {Turn | Run | null} each */
function textsOf(each) {
  if (!each) return [];
  return "messages" in each ? each.messages.map((message) => message.content) : [each.user, each.actual];
}

/** @param {Comparison} comparison */
function answersBrowser({ kind, candidates, dialogs }) {
  const ranked = dialogs.toSorted((a, b) => Number(divides(b)) - Number(divides(a)) || faultsIn(b) - faultsIn(a));
  const filter = { only: "", query: "" };
  const list = h("div");
  /** @type {(row: Row, index: number) => Element} */
  const draw = (row, index) => rowOfAnswers(row, candidates, index < 3);

  /** @param {Partial<typeof filter>} change */
  function show(change) {
    const { only, query } = Object.assign(filter, change);
    const found = finder(query);
    const shown = ranked.filter(
      (row) => (!only || divides(row)) && (!query || [row[0], ...row[2].flatMap(textsOf)].some(found)),
    );
    fill(list, shown.length > 0 ? paged(shown, draw) : emptyState("search", t("Nothing matches these filters"), null));
  }

  show({});
  const choices = [
    ["", t("All"), ranked.length],
    ["divides", t("Only some pass"), ranked.filter(divides).length],
  ];
  return h(
    "section.stack",
    h(".section-title", h("h2", t("Answers side by side"))),
    kind === "replay" && h("p.muted", t("Turns that every candidate answered as the reference does are left out.")),
    ranked.length > 0 && [
      h(
        ".toolbar",
        chips(t("Outcome"), choices, "", (/** @type {string} */ only) => show({ only })),
        searchBox(t("Search dialogs"), "", (/** @type {string} */ query) => show({ query })),
      ),
      list,
    ],
  );
}

/** @param {Comparison} comparison */
export function candidatesView(comparison) {
  const { candidates, table: rows } = comparison;
  const counts = ["passed", "incomplete", "failed"].map((status) => [
    status,
    candidates.filter((each) => each.status === status).length,
  ]);
  return h(
    ".stack.spacious",
    conclusion(comparison.conclusion, t("Candidates compared"), comparison.summary, counts, comparison.notes),
    card(
      t("Candidates"),
      comparison.legend,
      comparison.differences.map((sentence) => h("p", sentence)),
      table(
        ["", ...candidates.map((each) => each.name)],
        rows.map(([title, ...cells]) => [title.text, ...cells.map(figureCell)]),
      ),
    ),
    plotCard(candidates, comparison.currency, rows[1][0].text),
    h(".entrants", candidates.map(candidateCard)),
    answersBrowser(comparison),
  );
}
