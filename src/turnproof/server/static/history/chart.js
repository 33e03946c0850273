// One figure over releases: a line for each reference or suite, and a link for each run.

import { card, h, t } from "../shared.js";
import { releaseName, reportAddress, seriesName } from "./runs.js";

/**
 * @typedef {import("./runs.js").Run} Run
 * @typedef {import("./runs.js").Release} Release
 * @typedef {object} Plotted
 * @property {string} title
 * @property {string} hint
 * @property {(run: Run) => number | null} value Null leaves the run out.
 * @property {(value: number) => string} text
 * @property {(values: number[]) => [number, number]} range
 * @property {(run: Run) => {tone: string, note: string} | null} remark What makes a run stand out.
 */

const COLOURS = ["var(--accent)", "#1fa2b8", "#a662d8", "#8a93a6"];
const MOST_LABELS = 15;

/**
 * @param {string} agent
 * @param {Release[]} releases Oldest first.
 * @param {Plotted} plotted
 */
export function chart(agent, releases, { title, hint, value, text, range, remark }) {
  const all = releases.flatMap((release, column) => release.runs.map((run) => ({ release, column, run })));
  const points = all.flatMap((point) => {
    const y = value(point.run);
    return y === null ? [] : [{ ...point, y, series: seriesName(point.run) }];
  });
  if (points.length === 0) return card(title, hint, h("p.muted", t("No run has this figure.")));
  const [low, high] = range(points.map(({ y }) => y));
  /** @param {number} column */
  const across = (column) => (100 * (column + 0.5)) / releases.length;
  /** @param {number} y */
  const down = (y) => (100 * (high - y)) / (high - low);
  // From all the runs, so that a series has the same colour in every chart.
  const names = [...new Set(all.map(({ run }) => seriesName(run)))];
  /** @param {string} series */
  const colour = (series) => ({ color: COLOURS[names.indexOf(series) % COLOURS.length] });
  const bySeries = [...Map.groupBy(points, ({ series }) => series)];

  const lines = bySeries.map(([series, own]) =>
    h("path", { d: `M${own.map(({ column, y }) => `${across(column)},${down(y)}`).join("L")}`, style: colour(series) }),
  );
  const links = points.map(({ release, column, run, y, series }) => {
    const found = remark(run);
    const label = [releaseName(release), series, text(y), found?.note].filter(Boolean).join(" · ");
    const style = { left: `${across(column)}%`, top: `${down(y)}%`, ...colour(series) };
    const href = reportAddress(agent, run);
    return h("a.point", { href, style, "class": found?.tone, "title": label, "aria-label": label });
  });
  const marked = new Set(points.filter(({ run }) => remark(run)?.tone === "bad").map(({ column }) => column));
  const step = Math.ceil(releases.length / MOST_LABELS);
  const labels = releases.map((release, column) =>
    h(
      "span",
      { class: marked.has(column) && "bad" },
      (marked.has(column) || (releases.length - 1 - column) % step === 0) && h("small.clipped", releaseName(release)),
    ),
  );
  return card(
    title,
    hint,
    h(
      ".chart",
      h(
        ".scale",
        [high, (low + high) / 2, low].map((y) => h("small", text(y))),
      ),
      h(".area", h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, lines), links),
      h(".releases", labels),
    ),
    h(
      ".legend",
      bySeries.map(([series]) => h("span", h("i.stroke", { style: colour(series) }), series)),
    ),
  );
}
