import { path, withQuery } from "../lib/address.js";
import { api, session } from "../lib/api.js";
import { button, iconButton } from "../lib/controls.js";
import { confirmRemoval } from "../lib/form.js";
import { liveList, refill } from "../lib/live.js";
import { emptyState, h, intervalText, nameOf, notice, rulesCard, scoreText, t, toneOf } from "../shared.js";
import { addSimulation } from "./adding.js";
import { agentBadge, agentFrame, passesText } from "./frame.js";
import { saveSimulations } from "./saving.js";
import { editSimulation } from "./simulation-form.js";
import { compoundWarning, splitInto } from "./splitting.js";

const MOST_RUN_LINKS = 20;

export function dialogsAddress(agent, version, simulation) {
  return withQuery("#/audit", { agent, source: "simulation", simulation, version });
}

function runLinks({ runs, status }) {
  const link = ({ number, outcome, dialog, overruled }) => {
    const state = outcome ?? (status === "running" ? "running" : "cancelled");
    const label = `${t("Run {number}", { number })}: ${nameOf(state)}${overruled ? `, ${t("by a person")}` : ""}`;
    return h(dialog ? "a" : "i", {
      "class": outcome ? toneOf(state) : "plain",
      "href": dialog && `#/audit/${dialog}`,
      "title": label,
      "aria-label": label,
    });
  };
  return h(".runs", runs.slice(0, MOST_RUN_LINKS).map(link));
}

function simulationRow(simulation, agentName, actions) {
  const { name, status, reason, warnings, split, earlier } = simulation;
  return [
    h(".cell", agentBadge(simulation)),
    h(
      ".grows.stack.tight",
      h("a.covers", { href: dialogsAddress(agentName, simulation.version, name) }, simulation.goal),
      // What went wrong is shown whole: a run that could not start has no dialog to open.
      h(
        status === "passed" ? "small.muted.clamped" : "small.muted.whole",
        [name, scoreText(simulation.score), reason].filter(Boolean).join(" · "),
      ),
      warnings.map((message) => notice("warn", message)),
      split.length > 1 && compoundWarning(split, () => actions.split(name, split)),
    ),
    h(
      ".cell.stack.tight",
      h("small", { title: intervalText(simulation.interval) }, passesText(simulation)),
      runLinks(simulation),
      earlier && [
        h("small.muted", t("Earlier: {passed} of {repeats}", earlier)),
        h(".earlier", runLinks({ runs: earlier.runs.slice(-MOST_RUN_LINKS) })),
      ],
    ),
    h(
      ".actions",
      status === "running"
        ? iconButton("cross", t("Cancel the run"), () => actions.command("cancel", [name]))
        : iconButton("replay", t("Run again"), () => actions.command("run", [name])),
      session.write
        ? iconButton("edit", t("Edit"), () => actions.edit(name))
        : iconButton("info", t("View"), () => actions.edit(name), { reads: true }),
      iconButton("trash", t("Delete"), () => actions.remove(name)),
    ),
  ];
}

export async function simulationsPage({ signal }, name) {
  const add = () => button(t("Add"), () => addSimulation(frame), { symbol: "plus", kind: "primary" });
  const actions = {
    command: (command, simulations) => api.post(path`/agents/${name}/${command}`, { simulations }).then(frame.refresh),
    edit: (simulation) => editSimulation(frame, simulation),
    async split(simulation, goals) {
      const whole = frame.agent.suite.simulations.find((each) => each.name === simulation);
      await saveSimulations(frame.agent, simulation, splitInto(whole, goals));
      await frame.refresh();
    },
    remove: (simulation) =>
      confirmRemoval(
        t("Delete “{name}”?", { name: simulation }),
        t("Earlier versions keep this simulation."),
        t("Delete"),
        async () => {
          await saveSimulations(frame.agent, simulation, []);
          await frame.refresh();
        },
      ),
  };
  const [toolbar, rules] = [h(".stack"), h("div")];
  const list = liveList(
    "name",
    (simulation) => simulationRow(simulation, name, actions),
    () =>
      emptyState(
        "chat",
        t("No simulations yet"),
        t(
          "A simulated client pursues a goal, and the arbiter judges the dialog. “Add” drafts one from the agent's instructions and tools.",
        ),
      ),
  );

  const frame = await agentFrame(signal, name, "simulations", (agent) => {
    const about = (index) =>
      agent.warnings
        .filter(({ path }) => (path[0] === "simulations" ? path[1] : undefined) === index)
        .map(({ message }) => message);
    const any = agent.simulations.length > 0;
    const spent = agent.tokens > 0 && t("{n} token|{n} tokens", { n: agent.tokens });
    const all =
      agent.simulations.some(({ status }) => status === "running")
        ? button(t("Cancel all"), () => actions.command("cancel"), { symbol: "cross" })
        : button(t("Run all again"), () => actions.command("run"), { symbol: "replay" });
    refill(
      toolbar,
      about(undefined).map((message) =>
        notice("warn", message, " ", h("a", { href: "#/settings" }, t("Open Settings"))),
      ),
      h(
        ".row",
        h("span.muted.grows", any && [passesText(agent), spent].filter(Boolean).join(" · ")),
        any && all,
        add(),
      ),
    );
    refill(rules, agent.rules.length > 0 && rulesCard(agent.rules));
    list.update(
      agent.simulations.map((simulation, index) => ({ ...simulation, version: agent.version, warnings: about(index) })),
    );
  });
  return frame.around(toolbar, list.element, rules);
}
