// Tokens, cost and latency: the agent's apart from the other models', and against a baseline.

import { h } from "./dom.js";
import { duration, figure, t } from "./i18n.js";
import { card, stat, table } from "./widgets.js";

/**
 * @typedef {{input: number, output: number, cached?: number, reasoning?: number}} Tokens
 * @typedef {{role: string, model: string | null, tokens: Tokens, cost: number | null,
 *   priced_as: string | null}} Spent
 * @typedef {{measure: string, percent: number, clear: boolean}} Rise
 * @typedef {{cost: number | null, currency: string, median_latency_ms: number | null,
 *   p95_latency_ms: number | null}} Figures
 */

/**
 * @param {number | null} cost
 * @param {string} currency
 */
export function amount(cost, currency) {
  if (cost === null) return t("unknown");
  return `${figure(cost, cost >= 1 ? 2 : cost >= 0.001 ? 4 : 6)} ${currency}`;
}

/** @param {number | null} milliseconds */
export const latencyText = (milliseconds) => (milliseconds === null ? "–" : duration(milliseconds));

/** @param {Rise | undefined} rise */
export function riseBadge(rise) {
  if (!rise) return null;
  const change = `${rise.percent < 0 ? "−" : "+"}${figure(Math.abs(rise.percent))}%`;
  const text = rise.measure === "tokens" ? t("{change} in tokens", { change }) : change;
  if (!rise.clear) return h("span.muted", t("{change}, within noise", { change: text }));
  return h("span.badge", { class: rise.percent > 0 ? "bad" : "good" }, text);
}

/** @param {{overall: Figures, spending?: Spent[], rises?: Record<string, Rise>}} report */
export function spendingCard({ overall, spending, rises }) {
  if (!spending || (spending.length === 0 && overall.median_latency_ms === null)) return null;
  /** @type {Record<string, string>} */
  const roles = {
    agent: t("agent"),
    confirming: t("agent, asked again"),
    simulator: t("simulator"),
    judge: t("judge"),
    arbiter: t("arbiter"),
  };
  const rows = spending.map(({ role, model, tokens, cost, priced_as: source }) => [
    roles[role],
    model ?? "–",
    ...[tokens.input, tokens.cached, tokens.output, tokens.reasoning].map((count) => figure(count ?? 0)),
    amount(cost, overall.currency),
    source ?? "–",
  ]);
  const header = [t("Role"), t("Model"), t("Input"), t("Cached"), t("Output"), t("Reasoning"), t("Cost")];
  const counted = spending.some((spent) => spent.role === "agent");
  return card(
    t("Cost and latency"),
    rises && t("Changes are against the baseline."),
    h(
      ".stats",
      stat(
        t("The agent's cost"),
        amount(overall.cost, overall.currency),
        counted ? riseBadge(rises?.cost) : t("It reports no tokens"),
      ),
      stat(t("Median latency"), latencyText(overall.median_latency_ms), riseBadge(rises?.latency)),
      stat(t("95th percentile"), latencyText(overall.p95_latency_ms), null),
    ),
    rows.length > 0 && table([...header, t("Priced as")], rows),
  );
}
