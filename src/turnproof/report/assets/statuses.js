// The name and colour of each verdict, outcome and status.

import { h } from "./dom.js";
import { t } from "./i18n.js";

const STATUSES = {
  regression: ["bad", () => t("Regression")],
  improvement: ["good", () => t("Improvement")],
  unchanged: ["good", () => t("No regression")],
  incomplete: ["warn", () => t("Incomplete")],

  degraded: ["bad", () => t("Degraded")],
  error: ["fault", () => t("Error")],
  flaky: ["warn", () => t("Flaky")],
  improved: ["good", () => t("Improved")],
  same: ["info", () => t("Same meaning")],
  identical: ["plain", () => t("Identical")],
  newly_degraded: ["bad", () => t("Newly degraded")],
  still_degraded: ["warn", () => t("Still degraded")],

  passed: ["good", () => t("Passed")],
  failed: ["bad", () => t("Failed")],
  undecided: ["warn", () => t("Undecided")],
  void: ["plain", () => t("Void")],
  running: ["info", () => t("Running")],
  regressed: ["bad", () => t("Regressed")],
  too_few_runs: ["plain", () => t("Too few runs to compare")],
  cancelled: ["plain", () => t("Cancelled")],
};

export const toneOf = (status) => STATUSES[status]?.[0] ?? "plain";
export const nameOf = (status) => STATUSES[status]?.[1]() ?? status;

export function badge(status, text = nameOf(status)) {
  return h("span.badge", { "class": toneOf(status), "data-status": status }, text);
}

/** A square for each status, such as each run of a simulation. */
export function pips(statuses, label) {
  const squares = statuses.map((status) => h("i", { class: toneOf(status), title: nameOf(status) }));
  return h("span.pips", { "role": "img", "aria-label": label ?? statuses.map(nameOf).join(", ") }, squares);
}
