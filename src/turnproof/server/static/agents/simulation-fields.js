// The fields of a simulation. Only those that are empty are folded away, so nothing judges it unseen.

import { path } from "../lib/address.js";
import { fieldsOf, further } from "../lib/fields.js";
import { unreadableIn } from "../lib/unsaved.js";
import { entryBox, entryList, formOrJson, isListOfRecords, isListOfTexts } from "../lib/views.js";
import { h, t } from "../shared.js";
import { checkFields } from "./checks.js";
import { ownMockFields } from "./mocks.js";

/** @typedef {import("../lib/views.js").Json} Json */

/** @param {Json} simulation */
function exampleFields(simulation) {
  const speakers = [
    ["user", t("Client")],
    ["assistant", t("Agent")],
  ];
  /** @type {(messages: Json[], index: number, remove: () => void) => Element} */
  function draw(messages, index, remove) {
    const fields = fieldsOf(messages[index], ["example", index]);
    const text = fields.area("content", t("Message"), { rows: 1, required: true, empty: "" });
    return entryBox([], remove, h(".said", fields.select("role", t("Speaker"), speakers), text));
  }
  const blank = () => ({ role: simulation.example.at(-1)?.role === "user" ? "assistant" : "user", content: "" });
  const isPlain = (/** @type {Json} */ { role, content }) =>
    speakers.some(([speaker]) => speaker === role) && typeof content === "string";
  return formOrJson(simulation, "example", [], {
    label: t("Example"),
    hint: t("A dialog for the client to follow. The agent is not held to its answers here."),
    example: '[{"role": "user", "content": "Where is my order?"}]',
    fits: (messages) => isListOfRecords(messages) && messages.every(isPlain),
    form: () => entryList(simulation, "example", { addLabel: t("Add a message"), blank, draw }),
  });
}

/** @param {Json} simulation */
function scriptField(simulation) {
  const fields = fieldsOf(simulation);
  const { script = [] } = simulation;
  // A message of several lines would fall apart in a field that takes a message a line.
  if (!isListOfTexts(script) || script.join("").includes("\n")) return fields.json("script", t("Script"));
  const hint = t("The client's messages, one a line. With a script no simulator model is needed.");
  return fields.lines("script", t("Script"), { hint });
}

/** @param {Json} agent As the API gives it. */
function rulesNote({ name, suite: { rules = [] } }) {
  const text = t("{n} rule of the agent also judges every answer.|{n} rules of the agent also judge every answer.", {
    n: rules.length,
  });
  return rules.length > 0 && h("small.muted", text, " ", h("a", { href: path`#/agents/${name}/editor` }, t("Editor")));
}

/**
 * @param {Json} simulation
 * @param {Json} agent As the API gives it.
 * @param {{advice: any, keyless: any, needsScript?: boolean}} notes What stands under the goal and above the checks.
 */
export function simulationFields(simulation, agent, { advice, keyless, needsScript }) {
  const fields = fieldsOf(simulation);
  const definition = agent.suite.agent;
  const optional = {
    script: scriptField(simulation),
    facts: fields.pairs("facts", t("What the client knows"), t("Add a fact")),
    persona: fields.area("persona", t("Persona"), { rows: 1, placeholder: t("In a hurry, makes typos") }),
    mocks: ownMockFields(simulation, definition),
    example: exampleFields(simulation),
    arguments: fields.pairs("arguments", t("Arguments to override"), t("Add an argument"), {
      names: Object.keys(definition.arguments ?? {}),
    }),
    state: fields.json("state", t("State to start from"), { hint: t("JSON, merged over the agent's own state.") }),
    max_turns: fields.number("max_turns", t("Most turns"), { min: 1, placeholder: "12", class: "short" }),
    min_pass_rate: fields.number("min_pass_rate", t("Least pass rate"), {
      min: 0,
      max: 1,
      step: "any",
      placeholder: "1",
      class: "short",
    }),
    tags: fields.lines("tags", t("Tags"), { hint: t("One a line.") }),
  };
  const isInUse = (/** @type {string} */ key) =>
    key in simulation || unreadableIn(simulation).has(key) || (key === "script" && Boolean(needsScript));
  const those = (/** @type {boolean} */ inUse) =>
    Object.entries(optional).flatMap(([key, field]) => (isInUse(key) === inUse ? [field] : []));
  return [
    fields.area("goal", t("Goal"), {
      required: true,
      placeholder: t("Try to cancel an order"),
      hint: t("One thing that the client wants, and that the agent can do."),
    }),
    advice,
    h(
      ".fields",
      fields.text("name", t("Simulation name"), { placeholder: t("From the goal") }),
      fields.number("repeats", t("Repeats"), { min: 1, placeholder: "1", class: "short" }),
    ),
    fields.area("success", t("Success description")),
    fields.area("failure", t("Failure description")),
    keyless,
    checkFields(simulation, definition),
    rulesNote(agent),
    those(true),
    further(t("Further options"), those(false)),
  ];
}
