// The form of one simulation, new or saved.

import { path } from "../lib/address.js";
import { api, session } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { checked, form, modal, submitButton } from "../lib/form.js";
import { draftOf, forgetDraft } from "../lib/unsaved.js";
import { debounced, fill, h, notice, t } from "../shared.js";
import { withoutModels } from "./keyless.js";
import { saveSimulations } from "./saving.js";
import { simulationFields } from "./simulation-fields.js";
import { compoundWarning, splitInto } from "./splitting.js";

/**
 * What is typed is kept under `key` until it is saved or cancelled, so Escape or another draft loses nothing.
 * `replaced` names the saved simulation that `original` is. `missing` tells which models a new one must do without.
 * `watch(simulation, drafted)` may give a note to stand under the goal, and `cancelled` are other keys to forget.
 * @type {(frame: any, key: string, original: any, options: Record<string, any>) => HTMLElement}
 */
export function simulationForm(frame, key, original, { replaced, missing, watch, cancelled = () => [] }) {
  const edit = draftOf(key, original, { base: { agent: frame.agent, drafted: original } });
  const { base, value: simulation } = edit;
  // An edit is merged with what others have saved since it began.
  const agent = replaced ? base.agent : frame.agent;
  const advice = h(".stack", { role: "status" });
  const keyless = missing?.simulator || missing?.arbiter ? withoutModels(simulation, base.drafted, missing) : null;

  function close(keys) {
    keys.forEach(forgetDraft);
    element.closest("dialog")?.close();
  }

  async function save(added) {
    const saved = await saveSimulations(agent, replaced, added).catch((error) => {
      for (const problem of error.errors ?? []) {
        if (problem.path[0] === "simulations") problem.path.splice(0, 2);
        if (!problem.path.length && !added[0].success && !added[0].checks?.length) problem.path = ["success"];
      }
      throw error;
    });
    if (!saved) return;
    close([key]);
    await frame.refresh();
  }

  async function reviewGoal() {
    const { goal } = simulation;
    const asked =
      goal && api.post(path`/agents/${frame.agent.name}/goal-review`, { simulation: { ...simulation, name: replaced } });
    // Advice is optional: without it the form still works.
    const { warnings = [], split = [] } = (await asked?.catch(() => null)) ?? {};
    if (goal !== simulation.goal) return;
    const splitNow = () => checked(element, () => save(splitInto(simulation, split)));
    fill(
      advice,
      warnings.map(({ kind, message }) =>
        kind === "compound" && split.length > 1
          ? compoundWarning(split, splitNow)
          : notice("warn", message),
      ),
    );
  }

  const note = watch?.(simulation, base.drafted);
  const element = form(
    () => save([keyless ? keyless.toSave() : simulation]),
    simulationFields(simulation, agent, {
      advice: [note?.element, advice],
      keyless: keyless?.element,
      needsScript: missing?.simulator,
    }),
    h(
      "footer.row",
      edit.isChanged() && h("span.muted.grows", t("Unsaved changes")),
      button(t("Cancel"), () => close([key, ...cancelled()])),
      submitButton(t("Save and run")),
    ),
  );
  element.querySelector("textarea").addEventListener("input", debounced(reviewGoal, 350));
  for (const part of [keyless, note].filter(Boolean)) {
    for (const event of ["input", "click"]) element.addEventListener(event, part.update);
  }
  reviewGoal();
  return element;
}

function viewSimulation(agent, simulation) {
  const fields = h("fieldset.stack.spacious.read-only", { disabled: true }, simulationFields(simulation, agent, {}));
  const close = button(t("Close"), () => element.close(), { reads: true });
  const element = modal(t("Simulation"), fields, h("footer.row", close));
  for (const fold of fields.querySelectorAll("details")) {
    fold.hidden = ![...fold.querySelectorAll("input, textarea")].some((control) => control.value);
  }
  element.scrollTop = 0;
}

export function editSimulation(frame, name) {
  const simulation = frame.agent.suite.simulations.find((each) => each.name === name);
  if (!session.write) return viewSimulation(frame.agent, simulation);
  const key = JSON.stringify(["simulation", frame.agent.id, name]);
  modal(t("Edit the simulation"), simulationForm(frame, key, simulation, { replaced: name }));
}
