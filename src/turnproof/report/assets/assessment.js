// Why a simulated run passed or failed: the exact checks and the arbiter's answers.

import { h } from "./dom.js";
import { percent, t } from "./i18n.js";
import { icon } from "./icons.js";
import { unmetRules } from "./rules.js";
import { badge } from "./statuses.js";
import { fold, notice } from "./widgets.js";

const ENDINGS = {
  user_done: () => t("The client had nothing more to ask"),
  user_goodbye: () => t("The client said goodbye"),
  user_silent: () => t("The client sent nothing more"),
  script_end: () => t("The script ran out"),
  example_end: () => t("The example ran out"),
  no_fitting_reply: () => t("The example has no reply to what the agent said"),
  agent_stuck: () => t("The agent kept asking the same thing"),
  max_turns: () => t("The turn limit was reached"),
  recorded: () => t("A recorded dialog"),
  user_broke: () => t("The simulated client broke"),
  error: () => t("A call failed"),
  budget: () => t("The budget ran out"),
};

function criterion(good, title, reason) {
  const symbol = icon(good ? "check" : "cross");
  symbol.setAttribute("aria-label", good ? t("Passed") : t("Failed"));
  symbol.removeAttribute("aria-hidden");
  return h(".criterion", { class: good ? "good" : "bad" }, symbol, h("div", title, reason && h("p.muted", reason)));
}

function exchangeView({ prompt, reply, problem }) {
  const asked = prompt.map((message) => message.content).join("\n\n");
  return [h("pre", asked), h("pre", reply), problem && notice("warn", problem)];
}

function stateView(changes) {
  if (!changes.length) return h("small.muted", t("The state did not change"));
  const value = (json) => (json === null ? h("span.muted", t("absent")) : h("code", json));
  const line = ({ path, before, after }) => h("div", h("code", path), ": ", value(before), " → ", value(after));
  return h(".state-changes", h("b", t("What changed in the state")), changes.map(line));
}

export function intervalText([low, high]) {
  return t("95% interval {low} to {high}", { low: percent(low), high: percent(high) });
}

export function scoreText(score) {
  return Number.isFinite(score) ? t("Score {score} of 100", { score }) : null;
}

/** `run` is a run of simulations.json. */
export function assessment(run) {
  const { success, failure, checks, arbiter, discarded } = run;
  const reason = (part) => part.reason !== run.reason && part.reason;
  return h(
    ".assessment.stack",
    h(".row", badge(run.outcome), h("small.muted", scoreText(run.score))),
    h("p", run.reason),
    success &&
      criterion(success.met, h("b", success.met ? t("Success is met") : t("Success is not met")), reason(success)),
    failure && criterion(!failure.met, h("b", failure.met ? t("Failure happened") : t("No failure")), reason(failure)),
    checks.map((check) => criterion(check.holds, h("code", check.check), !check.holds && reason(check))),
    run.state_changes && stateView(run.state_changes),
    unmetRules(run.rules),
    run.label && h(".row", h("small.muted", t("A person's label")), badge(run.label)),
    h("small.muted", `${ENDINGS[run.ending]?.() ?? run.ending} · ${t("{n} turn|{n} turns", { n: run.turns })}`),
    discarded.length > 0 &&
      fold("details.system", t("Discarded attempts"), () => discarded.map((why) => h("pre", why))),
    arbiter.length > 0 && fold("details.system", t("The arbiter's prompt and reply"), () => arbiter.map(exchangeView)),
  );
}
