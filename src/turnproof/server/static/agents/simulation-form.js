// Adding and editing a simulation.

import { path } from "../lib/address.js";
import { api } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { fieldsOf, further } from "../lib/fields.js";
import { checked, form, modal, modalFooter, submitButton } from "../lib/form.js";
import { copy } from "../lib/json.js";
import { debounced, fill, h, notice, t } from "../shared.js";
import { checkFields } from "./checks.js";
import { missingModels, runnableDrafts, withoutModels } from "./keyless.js";
import { saveSimulations } from "./saving.js";
import { compoundWarning, splitInto } from "./splitting.js";

/** `keyless` is given when a model is missing. The script and checks then do its work, and are not folded away. */
function simulationFields(simulation, advice, keyless) {
  const fields = fieldsOf(simulation);
  const exact = [
    // A message of several lines would fall apart in a field that takes a message a line.
    simulation.script?.some((message) => message.includes("\n"))
      ? fields.json("script", t("Script"))
      : fields.lines("script", t("Script"), {
          hint: t("The client's messages, one a line. With a script no simulator model is needed."),
        }),
    checkFields(simulation),
  ];
  const client =
    (simulation.script && t("the client follows a script")) ||
    (simulation.example && t("the client follows an example"));
  const folded = [
    client,
    simulation.checks?.length && t("{n} exact check|{n} exact checks", { n: simulation.checks.length }),
  ].filter(Boolean);
  return [
    fields.area("goal", t("Goal"), {
      required: true,
      placeholder: t("Try to cancel an order"),
      hint: t("One thing that the client wants, and that the agent can do."),
    }),
    advice,
    keyless?.mismatch,
    fields.number("repeats", t("Repeats"), { min: 1, placeholder: "1", class: "short" }),
    fields.area("success", t("Success description")),
    fields.area("failure", t("Failure description")),
    keyless && [keyless.element, exact],
    further(
      [t("Further options"), !keyless && folded.length > 0 && h("span.muted", folded.join(", "))],
      h(
        ".fields",
        fields.text("name", t("Simulation name"), { placeholder: t("From the goal") }),
        fields.number("max_turns", t("Most turns"), { min: 1, placeholder: "12" }),
        fields.number("min_pass_rate", t("Least pass rate"), { min: 0, max: 1, step: "any", placeholder: "1" }),
      ),
      fields.lines("tags", t("Tags"), { hint: t("One a line.") }),
      fields.area("persona", t("Persona"), { rows: 1, placeholder: t("In a hurry, makes typos") }),
      fields.pairs("facts", t("What the client knows"), t("Add a fact")),
      !keyless && exact,
      fields.json("example", t("Example"), {
        hint: t("A recorded dialog for the client to follow, as a JSON list of messages."),
      }),
      fields.pairs("arguments", t("Arguments to override"), t("Add an argument")),
      fields.json("mocks", t("Mocks to override"), {
        placeholder: '{"cancel_order": {"error": "Service unavailable"}}',
      }),
    ),
  ];
}

function simulationForm(frame, original, { replaced, missing }) {
  const { agent } = frame;
  const simulation = copy(original);
  const advice = h(".stack", { role: "status" });
  const keyless = missing?.simulator || missing?.arbiter ? withoutModels(simulation, missing) : null;

  async function save(added) {
    const saved = await saveSimulations(agent, replaced, added).catch((error) => {
      for (const problem of error.errors ?? []) {
        if (problem.path[0] === "simulations") problem.path.splice(0, 2);
        if (!problem.path.length && !added[0].success && !added[0].checks?.length) problem.path = ["success"];
      }
      throw error;
    });
    if (!saved) return;
    element.closest("dialog")?.close();
    await frame.refresh();
  }

  async function reviewGoal() {
    const { goal } = simulation;
    const asked =
      goal && api.post(path`/agents/${agent.name}/goal-review`, { simulation: { ...simulation, name: replaced } });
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

  const element = form(
    () => save([keyless ? keyless.toSave() : simulation]),
    simulationFields(simulation, advice, keyless),
    modalFooter(submitButton(t("Save and run"))),
  );
  element.querySelector("textarea").addEventListener("input", debounced(reviewGoal, 350));
  if (keyless) element.addEventListener("input", keyless.update);
  reviewGoal();
  return element;
}

export function editSimulation(frame, name) {
  const simulation = frame.agent.suite.simulations.find((each) => each.name === name);
  modal(t("Edit the simulation"), simulationForm(frame, simulation, { replaced: name }));
}

function suggestions({ simulations, uncovered, notes, by_model: byModel }, choose) {
  const options = simulations.map(({ goal, name }) => h("option", `${goal} (${name})`));
  const onchange = (event) => choose(simulations[event.target.selectedIndex]);
  const listed = (title, lines) =>
    lines.length > 0 &&
    further(
      title,
      h(
        "ul.muted",
        lines.map((line) => h("li", line)),
      ),
    );
  return [
    options.length > 1 && h("label.drafts", h("span.muted", t("Drafts")), h("select", { onchange }, options)),
    !options.length && notice("info", t("There is nothing new to draft, so this one is yours to write.")),
    listed(t("What no simulation covers yet"), [...uncovered.tools, ...uncovered.rules]),
    byModel && listed(t("Notes on drafting"), notes),
  ];
}

export function addSimulation(frame) {
  const [extras, body] = [h(".stack"), h("div")];
  let missing;
  const begin = (simulation) => fill(body, simulationForm(frame, simulation ?? { repeats: 3 }, { missing }));
  const start = (simulation) => begin(simulation).querySelector("textarea").focus();
  const waiting = h(
    ".stack",
    h(".empty", h(".spinner"), h("p.muted", t("Drafting from the agent's arguments, instructions and tools…"))),
    modalFooter(button(t("Write it myself"), () => start())),
  );
  modal(t("New simulation"), extras, fill(body, waiting));
  async function askForDrafts() {
    missing = await missingModels(frame.agent);
    const drafts = await api.post(path`/agents/${frame.agent.name}/drafts`);
    return { ...drafts, simulations: runnableDrafts(drafts.simulations, missing) };
  }
  askForDrafts().then(
    (drafts) => {
      if (!waiting.isConnected) return;
      fill(extras, suggestions(drafts, begin));
      start(drafts.simulations[0]);
    },
    (error) => {
      if (!waiting.isConnected) return;
      fill(extras, notice("warn", t("Drafting failed: {cause}", { cause: error.message })));
      start();
    },
  );
}
