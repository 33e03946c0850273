// Each candidate's quality, with its interval, against what it costs.

import { h } from "./dom.js";
import { figure, percent, t } from "./i18n.js";
import { amount, latencyText } from "./spending.js";
import { toneOf } from "./statuses.js";
import { card } from "./widgets.js";

/**
 * @typedef {{passed: number, total: number, interval: number[]}} Rate
 * @typedef {{name: string, status: string, summary: string, rates: Rate[], cost: number | null,
 *   changes: {text: string, turns: number}[], tokens: {input: number, output: number} | null,
 *   median_latency_ms: number | null}} Candidate
 * @typedef {{title: string, of: (candidate: Candidate) => number | null, text: (value: number) => string}} Measure
 */

/**
 * What stands in for cost where fewer than two candidates have one.
 * @param {Candidate[]} candidates
 * @param {string} currency
 */
function horizontal(candidates, currency) {
  /** @type {Measure[]} */
  const measures = [
    { title: t("Quality against cost"), of: (each) => each.cost, text: (cost) => amount(cost, currency) },
    {
      title: t("Quality against tokens, as the cost is unknown"),
      of: ({ tokens }) => tokens && tokens.input + tokens.output,
      text: (count) => figure(count),
    },
    {
      title: t("Quality against latency, as the cost is unknown"),
      of: (each) => each.median_latency_ms,
      text: latencyText,
    },
  ];
  const enough = Math.min(2, candidates.length);
  return measures.find(({ of }) => candidates.filter((each) => of(each) !== null).length >= enough);
}

/**
 * Labels are moved down until none covers another. Places are shares of the plot, from its top left.
 * @param {{x: number, y: number}[]} points
 */
function labelHeights(points) {
  /** @type {number[]} */
  const heights = [];
  for (const { x, y } of points) {
    let height = y;
    /** @type {(other: number, index: number) => boolean} */
    const covers = (other, index) => Math.abs(other - height) < 0.075 && Math.abs(points[index].x - x) < 0.25;
    while (heights.some(covers)) height += 0.02;
    heights.push(height);
  }
  return heights;
}

/** @param {number} share */
const css = (share) => `${100 * share}%`;

/**
 * @param {Candidate[]} candidates
 * @param {string} currency
 * @param {string} quality What the rates count.
 */
export function plotCard(candidates, currency, quality) {
  const measure = horizontal(candidates, currency);
  const shown = candidates.filter((each) => measure && measure.of(each) !== null && each.rates[0].total > 0);
  if (!measure || shown.length === 0) return null;
  const values = shown.map((each) => measure.of(each) ?? 0);
  const right = 1.25 * Math.max(...values) || 1;
  const bottom = Math.min(0.8, Math.floor(5 * Math.min(...shown.map((each) => each.rates[0].interval[0]))) / 5);
  /** @param {number} share */
  const down = (share) => (1 - share) / (1 - bottom);
  const shares = shown.map(({ rates: [rate] }) => rate.passed / rate.total);
  const points = values.map((value, index) => ({ x: value / right, y: down(shares[index]) }));
  const heights = labelHeights(points);
  const marks = shown.map(({ name, status, rates: [{ interval }] }, index) => {
    const { x, y } = points[index];
    const title = `${name}: ${percent(shares[index])}, ${measure.text(values[index])}`;
    return h(
      ".entrant",
      { class: toneOf(status), style: { left: css(x) } },
      h("i.whisker", { style: { top: css(down(interval[1])), bottom: css(1 - down(interval[0])) } }),
      h("i.point", { title, style: { top: css(y) } }),
      h("b", { title, class: x > 0.6 ? "before" : "after", style: { top: css(heights[index]) } }, name),
    );
  });
  const steps = [0, 0.25, 0.5, 0.75, 1];
  const levels = steps.map((step) =>
    h(".level", { style: { top: css(step) } }, h("span", percent(1 - step * (1 - bottom)))),
  );
  const ticks = [0, 0.4, 0.8].map((step) =>
    h("span.tick", { style: { left: css(step) } }, step ? measure.text(step * right) : "0"),
  );
  const absent = candidates.filter((each) => !shown.includes(each)).map((each) => each.name);
  return card(
    measure.title,
    [
      t("{quality}, with 95% intervals. Higher and further left is better.", { quality }),
      absent.length > 0 && ` ${t("Not shown, for want of figures: {names}.", { names: absent.join(", ") })}`,
    ],
    h(".scatter", { "role": "img", "aria-label": measure.title }, levels, ticks, marks),
  );
}
