import { go, path } from "../lib/address.js";
import { api } from "../lib/api.js";
import { connectionFields, roleName, withoutBlankModels } from "../lib/connection.js";
import { backLink, button, pageHeader } from "../lib/controls.js";
import { fieldsOf, further } from "../lib/fields.js";
import { form, submitButton } from "../lib/form.js";
import { draftOf, forgetDraft, unsaved } from "../lib/unsaved.js";
import { card, fill, h, notice, t } from "../shared.js";
import { ruleFields } from "./checks.js";
import { agentFrame } from "./frame.js";
import { createAgent, saveAgent } from "./saving.js";
import { toolList } from "./tools.js";

const NEW_AGENT = { id: "new", name: undefined, suite: { agent: {} }, keys: {} };

/** The changed drafts of agents, as [key, draft]. */
const edits = () => [...unsaved()].filter(([key]) => key.startsWith("agent "));

/** By its id a draft outlives a renaming, and by its name a deletion. */
const editOf = ({ id, name }) => edits().find(([, { base }]) => base.id === id || base.name === name);

/** Gives each draft the name that its agent has among `agents`, so that the old name is free for another. */
function followRenames(agents) {
  for (const [, draft] of edits()) {
    draft.base = { ...draft.base, name: agents.find(({ id }) => id === draft.base.id)?.name ?? draft.base.name };
  }
}

/** The way back to each draft, also where its agent is gone. */
export function unsavedEdits(agents) {
  followRenames(agents);
  const link = ([, { base }]) =>
    h("a", { href: base.name ? path`#/agents/${base.name}/editor` : "#/new-agent" }, base.name ?? t("New agent"));
  return edits().length > 0 && notice("info", h(".row", `${t("Unsaved changes")}:`, edits().map(link)));
}

function sections({ base, value: suite }) {
  const fields = fieldsOf(suite.agent, ["agent"]);
  const visibility = [
    [undefined, t("If it has tools")],
    [true, t("Yes")],
    [false, t("No, only text")],
  ];
  const ownModel = (role) =>
    h("fieldset.stack", h("legend", roleName(role)), connectionFields(suite, role, base.keys[role], base.name));
  const connection = card(
    t("Connection"),
    t("Your deployed agent, or the model that should follow the instructions below."),
    !base.name &&
      fields.text("name", t("Agent name"), { required: true, autofocus: true, placeholder: "shop-support" }),
    connectionFields(suite, "agent", base.keys.agent, base.name),
  );
  // A new agent starts from its connection; after that, it is the prompt that changes.
  return [
    !base.name && connection,
    h(
      "section.card",
      fields.area("instructions", t("Instructions"), {
        class: "prompt",
        rows: 10,
        hint: t("The system prompt. Write {example} to insert an argument. Leave it empty if the agent has its own.", {
          example: "{{ name }}",
        }),
      }),
    ),
    card(
      t("Arguments"),
      t("Values for the instructions. A simulation can override them."),
      fields.pairs("arguments", null, t("Add an argument")),
    ),
    card(t("Tools"), t("In a simulation, each call is answered by the tool's mock."), toolList(suite.agent)),
    card(t("Rules"), t("Every answer must keep them, in simulations and in replays."), ruleFields(suite)),
    base.name && connection,
    h(
      "section.card",
      further(
        t("Greeting and this agent's own models"),
        fields.area("greeting", t("Greeting"), { rows: 1, hint: t("A fixed first message, as a chat window shows.") }),
        fields.check("speaks_first", t("Ask the agent for the first message")),
        fields.select("tools_visible", t("Does the agent show its tool calls?"), visibility),
        h("p.muted", t("Leave these empty to use the models in Settings.")),
        ["simulator", "arbiter"].map(ownModel),
      ),
    ),
  ];
}

/** `save(suite)` resolves to the saved agent, or to null. */
function editor(agent, label, save) {
  const key = editOf(agent)?.[0] ?? `agent ${agent.id}`;
  const edit = draftOf(key, agent.suite, { base: agent, tidied: withoutBlankModels });
  edit.base = { ...edit.base, name: agent.name };
  const state = h("span.muted.grows.wide-only");
  const leave = (address) => {
    forgetDraft(key);
    go(address);
  };
  const discard = button(t("Discard changes"), () => leave(location.hash), { kind: "quiet", reads: true });
  function showState() {
    discard.hidden = !edit.isChanged();
    fill(state, discard.hidden ? t("Saving makes a version and runs every simulation.") : t("Unsaved changes"));
  }
  async function submit() {
    const saved = await save(edit.base, withoutBlankModels(edit.value));
    if (saved) leave(path`#/agents/${saved.name}/simulations`);
  }
  const element = form(submit, sections(edit), h("footer.savebar.card", state, discard, submitButton(label)));
  for (const event of ["input", "click"]) element.addEventListener(event, showState);
  showState();
  return element;
}

function alone(title, ...content) {
  return h(".stack.spacious", backLink("#/agents", t("Agents")), pageHeader(title), content);
}

export async function editorPage({ signal }, name) {
  const leftHere = () => editOf({ id: null, name })?.[1];
  const frame = await agentFrame(signal, name, "editor").catch((error) => {
    if (error.code !== "not_found" || !leftHere()) throw error;
  });
  if (frame && leftHere()) followRenames((await api.get("/agents")).items);
  const left = leftHere();
  const element = editor(frame?.agent ?? left.base, t("Save and run"), saveAgent);
  const gone =
    left &&
    left.base.id !== frame?.agent.id &&
    notice("warn", t("The agent that you were editing has been deleted or renamed. Your changes can still be saved."));
  return frame ? frame.around(gone, element) : alone(name, gone, element);
}

export function newAgentPage() {
  const create = (_, suite) => createAgent(suite.agent.name ?? "", ["agent", "name"], suite);
  return alone(t("New agent"), editor(NEW_AGENT, t("Create"), create));
}
