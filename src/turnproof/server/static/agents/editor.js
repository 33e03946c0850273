import { go, path } from "../lib/address.js";
import { api } from "../lib/api.js";
import { connectionFields, roleName, withoutBlankModels } from "../lib/connection.js";
import { backLink, button, pageHeader } from "../lib/controls.js";
import { fieldsOf, further } from "../lib/fields.js";
import { form, submitButton } from "../lib/form.js";
import { draftOf, forgetDraft } from "../lib/unsaved.js";
import { card, fill, h, t } from "../shared.js";
import { ruleFields } from "./checks.js";
import { agentFrame } from "./frame.js";
import { announceSaved, blameTakenName, IF_NEW, saveAgent } from "./saving.js";
import { toolList } from "./tools.js";

const NEW_AGENT = { name: undefined, suite: { agent: {} }, keys: {} };

const draftKey = (name = "") => `editor ${name}`;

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
      fields.text("name", t("Agent name"), {
        required: true,
        autofocus: true,
        placeholder: "shop-support",
        pattern: "[^\\/]*",
      }),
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
  const edit = draftOf(draftKey(agent.name), agent.suite, { base: agent, tidied: withoutBlankModels });
  const state = h("span.muted.grows.wide-only");
  const leave = (address) => {
    forgetDraft(draftKey(agent.name));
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

export async function editorPage({ signal }, name) {
  const frame = await agentFrame(signal, name, "editor");
  return frame.around(editor(frame.agent, t("Save and run"), saveAgent));
}

export function newAgentPage() {
  async function create(_, suite) {
    const saved = await api
      .put(path`/agents/${suite.agent.name}`, suite, IF_NEW)
      .catch(blameTakenName(["agent", "name"]));
    announceSaved(saved);
    return saved;
  }
  return h(
    ".stack.spacious",
    backLink("#/agents", t("Agents")),
    pageHeader(t("New agent")),
    editor(NEW_AGENT, t("Create"), create),
  );
}
