// What the history's charts and its table say about a release and its runs.

import { path } from "../lib/address.js";
import { moment, t } from "../shared.js";

/**
 * @typedef {{measure: string, percent: number, clear: boolean}} Rise
 * @typedef {{kind: "replay" | "simulations", subject: string, source: "published" | "replay" | "version",
 *   id: number, status: string, summary: string, passed: number, total: number, overruled: number, tokens: number,
 *   cost: number | null, currency: string | null, median_latency_ms: number | null,
 *   rises: Record<string, Rise | undefined>}} Run
 * @typedef {{version?: number | null, label: string | null, commit: string | null, created: string}} Named
 * @typedef {Named & {runs: Run[]}} Release
 */

/** @param {string | null} commit */
export const shortCommit = (commit) => commit?.slice(0, 7);

/** @param {Named} release */
export function releaseName({ version, label, commit, created }) {
  if (version) return t("Version {version}", { version: String(version) });
  return label ?? shortCommit(commit) ?? moment(created);
}

/** @param {Run} run */
export const seriesName = ({ kind, subject }) =>
  [kind === "replay" ? t("Replay") : t("Simulations"), subject].filter(Boolean).join(" · ");

/**
 * @param {string} agent
 * @param {Run} run
 */
export function reportAddress(agent, { source, id }) {
  if (source === "replay") return path`#/replays/${id}`;
  return source === "version" ? path`#/agents/${agent}/versions/${id}` : path`#/agents/${agent}/history/${id}`;
}
