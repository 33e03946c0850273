// One replayed turn: the client's message, then the reference and the new answer side by side.

import { causeName } from "./causes.js";
import { bubble, speech, toolCall } from "./chat.js";
import { codePointRange, wordChanges } from "./diff.js";
import { h } from "./dom.js";
import { duration, figure, t } from "./i18n.js";
import { unmetRules } from "./rules.js";
import { badge, toneOf } from "./statuses.js";
import { notice } from "./widgets.js";

export const METRIC_NAMES = {
  "bleu": "BLEU",
  "rouge-1": "ROUGE-1",
  "rouge-2": "ROUGE-2",
  "rouge-l": "ROUGE-L",
  "meteor": "METEOR",
};

export function answerBody(turn, side, changes) {
  const text = turn[side];
  const calls = turn[`${side}_calls`] ?? [];
  const others = turn[side === "actual" ? "expected_calls" : "actual_calls"] ?? [];
  const blamed = turn.reasons.some((reason) => reason.kind.startsWith("tool_"));
  // Reports of earlier releases do not say which calls changed.
  const spelling = (call) => call.name + call.arguments.replace(/("(?:\\.|[^"\\])*")|\s+/g, "$1");
  const differs = (call) => call.changed ?? !others.some((other) => spelling(other) === spelling(call));
  const tone = side === "actual" ? "bad" : "good";
  const spans = turn.reasons
    .filter((reason) => reason[`${side}_span`])
    .map((reason) => ({ ...codePointRange(text, reason[`${side}_span`], reason.text), tone }))
    // A short span inside a long one must stay visible.
    .sort((a, b) => b.end - b.start - (a.end - a.start));
  return [
    calls.map((call) => toolCall({ result: others[call.result_of]?.result, ...call }, blamed && differs(call) && tone)),
    text || !calls.length ? speech(text, [...changes, ...spans]) : null,
  ];
}

function answers(turn) {
  if (turn.verdict === "identical") return bubble("agent", t("Agent"), answerBody(turn, "actual", []));
  const [removed, added] = turn.error ? [[], []] : wordChanges(turn.expected, turn.actual);
  return h(
    ".pair",
    bubble("reference", t("Reference"), answerBody(turn, "expected", removed)),
    bubble(
      "answer",
      t("New answer"),
      turn.error
        ? [
            (turn.actual_calls ?? []).map((call) => toolCall(call)),
            turn.no_reference && turn.actual ? speech(turn.actual) : null,
            notice("fault", turn.error),
          ]
        : answerBody(turn, "actual", added),
    ),
  );
}

function measurements(turn) {
  const overlap = Object.entries(METRIC_NAMES).map(([key, name]) => `${name} ${figure(turn[key], 2)}`);
  const parts = [
    turn.answers > 1 &&
      t("{flagged} of {total} answers flagged", { flagged: turn.flagged_answers, total: turn.answers }),
    turn.sem_sim !== null && t("similarity {value}", { value: figure(turn.sem_sim, 2) }),
    turn.latency_ms !== null && duration(turn.latency_ms),
  ];
  return h("small.muted", { title: overlap.join("\n") }, parts.filter(Boolean).join(" · "));
}

export function turnView(turn, actions) {
  const changed = turn.change && turn.change !== turn.verdict;
  const reasons = turn.reasons.map((reason) => h("li", h("b", causeName(reason.kind)), h("span", reason.text)));
  const notes = (turn.notes ?? []).map((note) => h("li", h("b", t("Note, does not fail")), h("span", note.text)));
  return h(
    "article.turn",
    { "class": toneOf(turn.verdict), "data-verdict": turn.verdict },
    h(
      "header.row",
      h("b", t("Turn {number}", { number: String(turn.turn) })),
      badge(turn.verdict),
      changed ? badge(turn.change) : null,
      measurements(turn),
    ),
    h(".chat", bubble("client", t("Client"), speech(turn.user)), answers(turn)),
    reasons.length > 0 && h("ul.reasons", reasons),
    unmetRules(turn.rules),
    notes.length > 0 && h("ul.reasons.plain", notes),
    actions,
  );
}
