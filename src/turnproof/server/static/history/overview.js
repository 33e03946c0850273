// An agent's replays, simulations, cost and latency over its releases.

import { agentFrame, byPerson, passesText } from "../agents/frame.js";
import { simulationsPage } from "../agents/simulations.js";
import { go, path, withQuery } from "../lib/address.js";
import { api } from "../lib/api.js";
import { pager } from "../lib/controls.js";
import { amount, latencyText, riseBadge } from "../report/spending.js";
import { badge, duration, emptyState, figure, h, moment, nameOf, percent, t, table, toneOf } from "../shared.js";
import { chart } from "./chart.js";
import { releaseName, reportAddress, seriesName, shortCommit } from "./runs.js";

/**
 * @typedef {import("./runs.js").Run} Run
 * @typedef {import("./runs.js").Release} Release
 * @typedef {import("./chart.js").Plotted} Plotted
 * @typedef {{signal: AbortSignal, query: Record<string, string>}} Visit
 */

const RELEASES_SHOWN = 30;

/**
 * @param {Run["kind"]} kind
 * @param {string} title
 * @param {string} hint
 * @returns {Plotted}
 */
function passRate(kind, title, hint) {
  return {
    title,
    hint,
    value: (run) => (run.kind === kind && run.total ? run.passed / run.total : null),
    text: percent,
    range: (shares) => [Math.min(0.8, Math.floor(Math.min(...shares) * 5) / 5), 1],
    remark: ({ status }) => (toneOf(status) === "good" ? null : { tone: toneOf(status), note: nameOf(status) }),
  };
}

/**
 * From zero to a round number.
 * @param {number[]} values
 * @returns {[number, number]}
 */
function fromZero(values) {
  const most = Math.max(...values) || 1;
  const step = 2 * 10 ** Math.floor(Math.log10(most / 2));
  return [0, Math.ceil(most / step) * step];
}

/**
 * @param {string} name
 * @returns {Plotted["remark"]}
 */
const rose = (name) => (run) => {
  const rise = run.rises[name];
  return rise?.clear && rise.percent > 0 ? { tone: "bad", note: riseBadge(rise)?.textContent ?? "" } : null;
};

/**
 * A chart for each currency. Where the price is unknown, tokens stand in.
 * @param {Run[]} runs
 * @returns {Plotted[]}
 */
function costs(runs) {
  const currencies = [...new Set(runs.filter(({ cost }) => cost !== null).map(({ currency }) => currency ?? ""))];
  const shared = { title: t("Cost"), range: fromZero, remark: rose("cost") };
  /** @type {Plotted[]} */
  const priced = currencies.map((currency) => ({
    ...shared,
    hint: t("What the agent spent in the whole run."),
    value: (run) => (run.currency === currency ? run.cost : null),
    text: (cost) => (cost ? amount(cost, currency) : "0"),
  }));
  /** @type {Plotted} */
  const counted = {
    ...shared,
    hint: t("The agent's tokens, where their price is unknown."),
    value: ({ cost, tokens }) => (cost === null && tokens ? tokens : null),
    text: figure,
  };
  return priced.length > 0 && !runs.some(counted.value) ? priced : [...priced, counted];
}

/**
 * @param {string} agent
 * @param {Release[]} releases Newest first.
 */
function charts(agent, releases) {
  /** @type {Plotted[]} */
  const plotted = [
    passRate("replay", t("Replays"), t("Turns that were tested and not degraded.")),
    passRate("simulations", t("Simulations"), t("Runs that passed.")),
    ...costs(releases.flatMap(({ runs }) => runs)),
    {
      title: t("Median latency"),
      hint: t("Of the agent's answers."),
      value: (run) => run.median_latency_ms,
      text: duration,
      range: (values) => fromZero([...values, 20]),
      remark: rose("latency"),
    },
  ];
  return h(
    ".charts",
    plotted.map((each) => chart(agent, releases.toReversed(), each)),
  );
}

/**
 * @param {string} text
 * @param {Run["rises"][string]} rise
 */
const withRise = (text, rise) => h(".row", text, rise?.clear && riseBadge(rise));

/** @param {Release} release */
function heading(release) {
  const details = [release.label && shortCommit(release.commit), moment(release.created)];
  return [h("b.clipped", releaseName(release)), h("small.muted", details.filter(Boolean).join(" · "))];
}

/**
 * @param {string} agent
 * @param {Release[]} releases
 */
function runsTable(agent, releases) {
  const rows = releases.flatMap((release) =>
    release.runs.map((run, index) => [
      index === 0 && h(".release", heading(release)),
      h("a", { href: reportAddress(agent, run), title: run.summary }, seriesName(run)),
      h(
        ".row",
        badge(run.status),
        byPerson(run),
        h("small.muted", passesText({ passed: run.passed, repeats: run.total })),
      ),
      withRise(amount(run.cost, run.currency ?? ""), run.rises.cost),
      withRise(latencyText(run.median_latency_ms), run.rises.latency),
    ]),
  );
  return h(
    "section.card.release-runs",
    table([t("Release"), t("Report"), t("Outcome"), t("Cost"), t("Median latency")], rows),
    h(
      "small.muted",
      t("A change is shown when it is more than noise: against the run's baseline, or else the release before."),
    ),
  );
}

/**
 * @param {Visit} visit
 * @param {string} name
 */
export async function historyPage({ signal, query }, name) {
  const offset = Number(query.offset) || 0;
  const page = path`/agents/${name}/history`;
  const [frame, { items, total }] = await Promise.all([
    agentFrame(signal, name, "history", null),
    api.get(withQuery(page, { limit: RELEASES_SHOWN, offset })),
  ]);
  const advice = t("Simulations and replays that run here appear by themselves. To send a run from CI, add:");
  const flags = h("code", `--publish '${location.origin}/${path`#/agents/${name}`}' --label v1.0`);
  return frame.around(
    total === 0
      ? h(".card", emptyState("replay", t("No runs yet"), advice, flags))
      : [charts(name, items), runsTable(name, items)],
    pager(offset, RELEASES_SHOWN, total, (/** @type {number} */ to) => go(withQuery(`#${page}`, { offset: to }))),
  );
}

/**
 * An agent that is tested only elsewhere has nothing to show but its history.
 * @param {Visit} visit
 * @param {string} name
 */
export async function agentPage(visit, name) {
  const { suite } = await api.get(path`/agents/${name}`);
  return (suite.agent.endpoint || suite.simulations ? simulationsPage : historyPage)(visit, name);
}
