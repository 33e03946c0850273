// A new simulation while a model is missing: a script stands in for the simulator, exact checks for the arbiter.

import { api } from "../lib/api.js";
import { checkbox } from "../lib/fields.js";
import { h, notice, t } from "../shared.js";

export async function missingModels({ suite }) {
  const settings = await api.get("/settings");
  return { simulator: !(suite.simulator ?? settings.simulator), arbiter: !(suite.arbiter ?? settings.arbiter) };
}

/** The client asks for the goal, gives every fact at once, and agrees if the agent asks to confirm. */
function scriptFor({ goal, facts = {} }) {
  const wish = goal.replace(/^Try to /, "I want to ").replace(/^Попытаться /, "Хочу ");
  const given = Object.entries(facts).map(
    ([name, value]) => `${name.replaceAll("_", " ")}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  const consent = /\p{Script=Cyrillic}/u.test(goal) ? "Да, подтверждаю" : "Yes, I confirm";
  return [[wish, given.join(", ")].filter(Boolean).join(". "), consent];
}

/** The drafts that can run with the models at hand. */
export function runnableDrafts(drafts, missing) {
  return drafts
    .filter((draft) => !missing.arbiter || draft.checks?.length)
    .map((draft) => (missing.simulator ? { script: scriptFor(draft), ...draft } : draft));
}

/** What the form says about the missing models, and what it then saves of `simulation`, an edit of `drafted`. */
export function withoutModels(simulation, drafted, missing) {
  const descriptions = ({ success, failure } = simulation) => JSON.stringify([success, failure]);
  let seen = descriptions();
  const offered = missing.arbiter && Boolean(drafted.success || drafted.failure);
  // Checks that only forbid would pass an agent that does nothing.
  const ticked = offered && seen === descriptions(drafted) && drafted.checks?.some((c) => c.called || c.says);
  const choice = checkbox(t("Judge by the exact checks alone, and do not save the descriptions"), ticked, () => {});
  const box = choice.querySelector("input");
  const lines = [
    missing.simulator &&
      t(
        "No simulator model is set, so the client only reads the script below. A model would pursue the goal in its own words and answer the agent's questions.",
      ),
    missing.arbiter &&
      t(
        "No arbiter model is set, so only exact checks can judge. A model would also judge by the descriptions of success and failure.",
      ),
    h("a", { href: "#/settings" }, t("Open Settings")),
  ];
  return {
    element: [
      notice(
        "info",
        lines.filter(Boolean).map((line) => h("p", line)),
      ),
      offered && choice,
    ],
    update() {
      // A description that a person wrote must not be dropped unasked: the run would pass without it.
      if (descriptions() !== seen) box.checked = false;
      seen = descriptions();
    },
    toSave: () => (box.checked ? { ...simulation, success: undefined, failure: undefined } : simulation),
  };
}
