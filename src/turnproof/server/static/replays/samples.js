// Asking the trusted version for further answers to a reference's turns.

import { api } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { fieldsOf } from "../lib/fields.js";
import { ask } from "../lib/form.js";
import { h, notice, t } from "../shared.js";
import { agentFields, formSources, optionFields } from "./forms.js";

/**
 * @typedef {{state: string, revision: number, dialogs: number, finished: number, notes: string[],
 *   error: string | null}} Sampling
 */

/** @param {import("./reference.js").Reference} reference */
export async function addSamples(reference) {
  const { names, options, finished, agent } = await formSources(reference);
  // The newest version may be the broken one, so none is offered that has not passed these very dialogs.
  const passed = finished.findLast(
    (/** @type {{conclusion: string, revision: number, dialogs: number, options: {baseline?: number}}} */ replay) =>
      replay.conclusion === "unchanged" &&
      replay.revision === reference.revision &&
      replay.dialogs === reference.dialogs &&
      !replay.options.baseline,
  );
  const draft = { agent: passed?.agent ?? agent, version: passed?.version };
  const fields = fieldsOf(draft);
  const content = [
    h(
      "p",
      t(
        "Further answers show what the agent always says and what is chance, so a replay catches more faults with fewer false alarms.",
      ),
    ),
    notice("warn", t("Whatever this version says will pass from now on. Choose the one that wrote these dialogs.")),
    agentFields(fields, names, { required: true }),
    fields.number("samples", t("Answers a turn, with the recorded one"), { min: 2, placeholder: "5" }),
    optionFields(fields, options, ["history", "varies", "tool_effect"]),
  ];
  return ask(t("Add samples"), content, t("Start"), () => api.post(`/references/${reference.id}/samples`, draft));
}

/**
 * @param {import("./reference.js").Details} reference
 * @param {() => unknown} changed
 */
export function samplingState({ id, revision, sampling }, changed) {
  if (!sampling) return null;
  const { state, error, notes } = sampling;
  if (state !== "running")
    return (
      sampling.revision === revision && [
        error && notice("bad", error),
        notes.length > 0 && notice("info", notes.join(" ")),
      ]
    );
  return h(
    "section.card",
    h(
      ".row",
      h(".spinner"),
      h("b.grows", t("Dialogs sampled: {finished} of {dialogs}", sampling)),
      button(t("Cancel the run"), () => api.post(`/references/${id}/samples/cancel`).then(changed)),
    ),
    h("progress", { value: sampling.finished, max: sampling.dialogs }),
  );
}
