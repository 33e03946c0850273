// A new simulation: blank, drafted from the agent, or made from a dialog.

import { go, path, withQuery } from "../lib/address.js";
import { agentNames, api, refusal } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { fieldsOf, further } from "../lib/fields.js";
import { ask, modal, modalFooter } from "../lib/form.js";
import { same } from "../lib/json.js";
import { unsaved } from "../lib/unsaved.js";
import { fill, h, notice, t } from "../shared.js";
import { missingModels, runnableDrafts } from "./keyless.js";
import { simulationForm } from "./simulation-form.js";

/** @typedef {import("../lib/views.js").Json} Json */

const BLANK = { repeats: 3 };

/**
 * Once a draft has another goal, a warning of the parts that still test the old one.
 * @param {Json} simulation
 * @param {Json} drafted
 * @param {() => void} redraw
 */
function leftovers(simulation, drafted, redraw) {
  const labels = {
    success: t("Success description"),
    failure: t("Failure description"),
    checks: t("Exact checks"),
    script: t("Script"),
    facts: t("What the client knows"),
    mocks: t("Mocks to override"),
  };
  const isLeft = (/** @type {string} */ key) =>
    simulation.goal !== drafted.goal && key in drafted && same(simulation[key], drafted[key]);
  function clear() {
    for (const key of Object.keys(labels).filter(isLeft)) delete simulation[key];
    redraw();
  }
  const parts = h("p");
  const text = t("These were drafted for the goal as it was. Change them too, or they will test the old goal:");
  const element = h("div", { role: "status" }, notice("warn", h("p", text), parts, button(t("Clear them"), clear)));
  function update() {
    const left = Object.entries(labels).flatMap(([key, label]) => (isLeft(key) ? [label] : []));
    fill(parts, h("b", left.join(", ")));
    element.hidden = !left.length;
    const name = element.closest("form")?.querySelector("[data-path=name] input");
    if (name && isLeft("name")) {
      delete simulation.name;
      name.value = "";
    }
  }
  update();
  return { element, update };
}

/** @type {(title: string, lines: string[]) => any} */
const listed = (title, lines) =>
  lines.length > 0 &&
  further(
    title,
    h(
      "ul.muted",
      lines.map((line) => h("li", line)),
    ),
  );

/** @param {Json} draft */
const titleOf = ({ goal, name }) => (goal ? `${goal} (${name})` : t("A blank simulation"));

/** @param {Json} drafts As the API gives them. */
function draftingNotes({ simulations, uncovered, notes, by_model: byModel, model_failure: cause }) {
  const settings = h("a", { href: "#/settings" }, t("Open Settings"));
  return [
    cause && notice("warn", t("The simulator model failed to write drafts: {cause}", { cause }), " ", settings),
    !cause && !simulations.length && notice("info", t("There is nothing new to draft, so this one is yours to write.")),
    listed(t("What no simulation covers yet"), [...uncovered.tools, ...uncovered.rules]),
    byModel && listed(t("Notes on drafting"), notes),
  ];
}

/** @param {Json} frame */
export async function addSimulation(frame) {
  const { id, name } = frame.agent;
  const missing = await missingModels(frame.agent);
  const [extras, body] = [h(".stack"), h("div")];
  const prefix = `new simulation ${id} `;
  const keyOf = (/** @type {Json} */ draft) => prefix + (draft.name ?? "");
  // A model drafts others each time, so those that hold typed text are offered again from memory.
  const left = [...unsaved()].flatMap(([key, { base }]) => (key.startsWith(prefix) ? [base.drafted] : []));
  const withLeft = (/** @type {Json[]} */ drafts) => [
    ...left,
    ...[...drafts, BLANK].filter((draft) => !left.map(keyOf).includes(keyOf(draft))),
  ];
  let offered = withLeft([]);
  /** @type {Json | undefined} */
  let shown;

  /** @param {Json} draft */
  function show(draft) {
    shown = draft;
    /** @type {(simulation: Json, drafted: Json) => any} */
    const watch = (simulation, drafted) => drafted.goal && leftovers(simulation, drafted, () => start(draft));
    const options = { missing, watch, cancelled: () => offered.map(keyOf) };
    return fill(body, simulationForm(frame, keyOf(draft), draft, options));
  }
  const start = (/** @type {Json} */ draft) => show(draft).querySelector("textarea").focus();

  function picker() {
    const options = offered.map((draft) => h("option", { selected: draft === shown }, titleOf(draft)));
    const select = h("select", { onchange: () => show(offered[select.selectedIndex]) }, options);
    return offered.length > 1 && h("label.drafts", h("span.muted", t("Drafts")), select);
  }

  /** A form that is already open stays. */
  function offer(/** @type {any} */ notes) {
    if (!shown) start(offered[0]);
    fill(extras, picker(), notes);
  }

  const waiting = h(
    ".stack",
    h(".empty", h(".spinner"), h("p.muted", t("Drafting from the agent's arguments, instructions and tools…"))),
    modalFooter(button(t("Write it myself"), () => start(BLANK))),
  );
  modal(t("New simulation"), extras, fill(body, waiting));
  if (left.length) start(left[0]);
  api.post(path`/agents/${name}/drafts`).then(
    (drafts) => {
      const simulations = runnableDrafts(drafts.simulations, missing);
      offered = withLeft(simulations);
      offer(draftingNotes({ ...drafts, simulations }));
    },
    (error) => offer(notice("warn", t("Drafting failed: {cause}", { cause: error.message }))),
  );
}

/**
 * The agent that a simulation made from `dialog` is for, or null if the person backs out.
 * @param {Json} dialog
 */
async function agentFor(dialog) {
  const names = await agentNames();
  if (!names.length) throw refusal("not_found", t("Create an agent first: a simulation belongs to one."));
  if (names.includes(dialog.agent)) return dialog.agent;
  const choice = { agent: names[0] };
  const select = fieldsOf(choice).select("agent", t("Agent"), names);
  return names.length === 1 || (await ask(t("Make a simulation"), select, t("Open the draft"))) ? choice.agent : null;
}

/** @param {Json} dialog As the API gives it. */
export async function makeSimulation(dialog) {
  const name = await agentFor(dialog);
  if (!name) return;
  const [agent, { simulation, failed }] = await Promise.all([
    api.get(path`/agents/${name}`),
    api.get(withQuery(`/dialogs/${dialog.id}/simulation`, { agent: name })),
  ]);
  // The client follows the dialog, which takes no model.
  const missing = { ...(await missingModels(agent)), simulator: false };
  const frame = { agent, refresh: () => go(path`#/agents/${name}/simulations`) };
  const key = JSON.stringify(["simulation from a dialog", agent.id, dialog.id]);
  const held = missing.arbiter
    ? t(
        "The draft holds the agent to the calls, numbers and dates of this dialog. Add a check for any words that matter.",
      )
    : t("The draft holds the agent to what it said and did here. Remove what may differ.");
  const about = failed
    ? notice("warn", t("This dialog failed, so the draft does not ask for its answers. Say what the agent should do."))
    : notice("info", held);
  modal(t("Make a simulation"), about, simulationForm(frame, key, simulation, { missing }));
}
