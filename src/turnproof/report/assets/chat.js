// The parts of a chat. Recorded, replayed and simulated dialogs all look the same.

import { codePointRange, marked } from "./diff.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { fold, notice } from "./widgets.js";

export function bubble(side, speaker, ...content) {
  return h(".message", { class: side }, h(".speaker", speaker), content);
}

export function speech(text, ranges = []) {
  return h(".bubble", { dir: "auto" }, text ? marked(text, ranges) : h("em.muted", t("No text")));
}

/** A call with its `result`, or a result alone. `tone` makes it stand out; `ranges` mark the result. */
export function toolCall({ name, arguments: given, result, effect }, tone, ranges = []) {
  const effects = { write: t("changes data"), read: t("only reads"), none: t("no effect") };
  const line = (label, content) => [h("span.muted", label), h("code", content)];
  return h(
    ".call",
    { class: tone && `noted ${tone}` },
    h(".call-name", icon("tool"), h("code", name), effect && h("small.muted", effects[effect])),
    given !== undefined && line(t("Arguments"), given),
    typeof result === "string" && line(t("Result"), marked(result, ranges)),
  );
}

// An "agent" beside a bot is a person too: see wire/roles.py.
const isPerson = (speaker) => ["agent", "operator", "staff"].includes(speaker);

/** Messages in the native log format, with a run's `evidence` marked in them. */
export function transcript(messages, evidence = []) {
  const tone = (item) => item && (item.good ? "good" : "bad");
  const rangesIn = (index) =>
    evidence
      .filter((item) => item.message === index && item.span)
      .map((item) => ({ ...codePointRange(messages[index].content, item.span, t("Evidence")), tone: tone(item) }));
  const shownWithCall = new Set();

  function resultOf(call, from) {
    for (let index = from + 1; messages[index]?.role === "tool"; index++) {
      const id = messages[index].tool_call_id;
      if (shownWithCall.has(index) || (id && call.id && id !== call.id)) continue;
      shownWithCall.add(index);
      return index;
    }
    return -1;
  }

  function drawCall(call, index, position) {
    const answer = resultOf(call, index);
    const result = messages[answer] && (messages[answer].content || messages[answer].error || "");
    const cited = evidence.find((item) => item.message === index && item.call === position);
    return toolCall({ ...call.function, result }, tone(cited), rangesIn(answer));
  }

  function drawMessage({ role, content, name, tool_calls: calls = [], error, speaker }, index) {
    if (role === "system") return fold("details.system", t("System prompt"), () => h("pre", content));
    if (role === "user") return bubble("client", t("Client"), speech(content, rangesIn(index)));
    if (shownWithCall.has(index)) return null;
    if (role === "tool") return bubble("agent", null, toolCall({ name, result: content }, null, rangesIn(index)));
    const before = messages[index - 1];
    const continues = ["assistant", "tool"].includes(before?.role) && isPerson(before.speaker) === isPerson(speaker);
    return bubble(
      "agent",
      !continues && (isPerson(speaker) ? t("Human operator") : t("Agent")),
      (content || !(calls.length || error)) && speech(content, rangesIn(index)),
      calls.map((call, position) => drawCall(call, index, position)),
      error && notice("fault", error),
    );
  }

  return h(".chat", messages.map(drawMessage));
}
