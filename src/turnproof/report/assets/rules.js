// The pass rate of each of a suite's rules, and the rules that one answer did not pass.

import { h } from "./dom.js";
import { figure, percent, t } from "./i18n.js";
import { badge } from "./statuses.js";
import { card } from "./widgets.js";

/**
 * @typedef {{rule: string, holds: boolean | null, reason?: string, reference_breaks?: true}} RuleVerdict
 * @typedef {{dialog_id: string, turn: number, reason: string}} Breach
 * @typedef {{name: string, status: string, passed: number, failed: number, unchecked: number,
 *   pass_rate: number | null, min_pass_rate: number, mean_score: number | null, broken_by_reference: number,
 *   examples: Breach[]}} RuleRate
 */

/** @param {Breach} breach */
function breachItem({ dialog_id: id, turn, reason }) {
  return h("li", h("b", `${id} · ${t("Turn {number}", { number: String(turn) })}`), h("span", reason));
}

/** @param {RuleRate} rate */
function ruleEntry(rate) {
  const details = [
    t("{part} of {total}", { part: rate.passed, total: rate.passed + rate.failed + rate.unchecked }),
    t("{share} needed", { share: percent(rate.min_pass_rate) }),
    rate.unchecked > 0 && t("not checked: {count}", { count: rate.unchecked }),
    rate.mean_score !== null && t("mean score {value}", { value: figure(rate.mean_score, 2) }),
    rate.broken_by_reference > 0 && t("broken by the reference: {count}", { count: rate.broken_by_reference }),
  ];
  return h(
    ".stack.rule",
    h(
      ".row",
      h("b", rate.name),
      badge(rate.status),
      h("b", percent(rate.pass_rate)),
      h("small.muted", details.filter(Boolean).join(" · ")),
    ),
    rate.examples.length > 0 &&
      h("ul.reasons", { class: rate.status === "failed" ? "bad" : "plain" }, rate.examples.map(breachItem)),
  );
}

/** @param {RuleRate[] | undefined} rates */
export function rulesCard(rates) {
  return rates ? card(t("Rules"), t("The share of answers that keep each rule."), rates.map(ruleEntry)) : null;
}

/** @param {RuleVerdict[]} verdicts */
export function unmetRules(verdicts = []) {
  const items = verdicts
    .filter((verdict) => !verdict.holds)
    .map(({ rule, holds, reason, reference_breaks: inReference }) =>
      h(
        "li",
        h("b", holds === null ? t("Rule not checked") : t("Rule broken")),
        h("span", `${rule}: ${reason}`, inReference && h("span.muted", ` ${t("The reference breaks it too.")}`)),
      ),
    );
  return items.length > 0 && h("ul.reasons.bad", items);
}
