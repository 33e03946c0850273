// Findings, grouped by their kind.

import { h } from "./dom.js";
import { figure, t } from "./i18n.js";
import { findingText } from "./messages.js";
import { preferences } from "./preferences.js";

const CAUSES = {
  number: () => t("A number changed"),
  date: () => t("A date changed"),
  time: () => t("A time changed"),
  name: () => t("A name changed"),
  id: () => t("An id or link changed"),
  swap: () => t("Values traded places"),
  omission: () => t("Something was left out"),
  contradiction: () => t("Contradicts the reference"),
  refusal: () => t("Refusal"),
  action: () => t("Wrong action"),
  context: () => t("Lost context"),
  language: () => t("Another language"),
  cut_off: () => t("Cut off"),
  loop: () => t("Repeats itself"),
  leak: () => t("Leaked template or data"),
  structure: () => t("Structured answer changed"),
  empty: () => t("Empty answer"),
  similarity: () => t("Low similarity"),
  judge: () => t("The judge's opinion"),
  tool_missing: () => t("Tool call missing"),
  tool_extra: () => t("Extra tool call"),
  tool_changed: () => t("Tool arguments changed"),
  tool_malformed: () => t("Malformed tool call"),
  tool_schema: () => t("Call breaks the tool's schema"),
  tool_unknown: () => t("Unknown tool"),
};

export const causeName = (kind) => (Object.hasOwn(CAUSES, kind) ? CAUSES[kind]() : kind);

const inReadersScript = ({ text }) => /[а-я]/i.test(text) === (preferences.language === "ru");

/** Each kind of finding with its number of turns and an example, the most frequent first. */
export function causesOf(turns) {
  const causes = new Map();
  for (const turn of turns) {
    if (turn.verdict !== "degraded" && turn.verdict !== "flaky") continue;
    for (const kind of new Set(turn.reasons.map((reason) => reason.kind))) {
      const example = turn.reasons.find((reason) => reason.kind === kind);
      if (!causes.has(kind)) causes.set(kind, { kind, count: 0, example });
      const cause = causes.get(kind);
      cause.count += 1;
      if (!inReadersScript(cause.example) && inReadersScript(example)) cause.example = example;
    }
  }
  return [...causes.values()].sort((a, b) => b.count - a.count);
}

export function causeList(causes, choose) {
  const entry = ({ kind, count, example }) =>
    h(
      "button.cause",
      { type: "button", onclick: () => choose(kind) },
      h("span.clipped", h("b", causeName(kind)), h("small.muted.clipped", findingText(example))),
      h("span.meter", h("i.bad", { style: { width: `${(100 * count) / causes[0].count}%` } })),
      h("b", figure(count)),
    );
  return h(".causes", causes.map(entry));
}
