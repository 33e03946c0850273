// An agent's tools, and how each is answered.

import { button } from "../lib/controls.js";
import { fieldsOf, further, labelled } from "../lib/fields.js";
import { fill, h, icon, t } from "../shared.js";

const SCHEMA_EXAMPLE = '{"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}';

/** A tool has one kind of answer. What was typed for another kind comes back if it is chosen again. */
function answerFields(tool, fields) {
  const kinds = {
    mock: [
      t("A fixed value"),
      () =>
        fields.jsonOrText("mock", t("Mock"), {
          placeholder: '{"status": "cancelled"}',
          hint: t("JSON or plain text."),
        }),
    ],
    sequence: [
      t("A sequence of values"),
      () =>
        fields.json("sequence", t("Values"), {
          placeholder: '["busy", "done"]',
          hint: t("A JSON list. The last value repeats."),
        }),
    ],
    error: [t("An error"), () => fields.text("error", t("Error text"))],
    handler: [
      t("A real handler"),
      () =>
        fields.jsonOrText("handler", t("Handler"), {
          rows: 1,
          hint: t("A URL that takes the arguments as JSON. It is really called."),
        }),
    ],
  };
  let kind = Object.keys(kinds).find((key) => key in tool) ?? "mock";
  const setAside = {};
  const value = h("div", kinds[kind][1]());
  function oninput() {
    setAside[kind] = tool[kind];
    delete tool[kind];
    kind = choice.value;
    tool[kind] = setAside[kind];
    fill(value, kinds[kind][1]());
  }
  const choice = h(
    "select",
    { oninput },
    Object.entries(kinds).map(([key, [label]]) => h("option", { value: key, selected: key === kind }, label)),
  );
  return [labelled(t("Answer with"), choice), value];
}

function toolFields(tool, fields) {
  return [
    h(
      ".fields",
      fields.text("name", t("Tool name"), { required: true, placeholder: "cancel_order" }),
      fields.area("description", t("Description"), { rows: 1 }),
    ),
    fields.json("parameters", t("Parameters"), { placeholder: SCHEMA_EXAMPLE, hint: t("A JSON Schema.") }),
    answerFields(tool, fields),
    further(
      [t("Answers by argument"), tool.cases?.length > 0 && ` (${tool.cases.length})`],
      fields.json("cases", t("Cases"), {
        placeholder: '[{"when": {"order_id": "0000"}, "error": "No such order"}]',
        hint: t("The first case that fits answers; otherwise the answer above does."),
      }),
    ),
  ];
}

function toolForm(tool, index, remove) {
  const fields = fieldsOf(tool, ["agent", "tools", index]);
  const summary = h("summary");
  const summarise = () =>
    fill(
      summary,
      icon("chevron"),
      h("code", tool.name ?? (tool.mcp ? "MCP" : t("New tool"))),
      h("span.muted.clipped.grows", tool.description),
    );
  summarise();
  return h(
    "details.attempt",
    { "open": !tool.name, "oninput": summarise, "data-path": `agent/tools/${index}` },
    summary,
    h(
      ".folded.stack.spacious",
      tool.mcp && !tool.name ? fields.jsonOrText("mcp", t("MCP server"), { rows: 1 }) : toolFields(tool, fields),
      h("div", button(t("Remove the tool"), remove, { symbol: "trash", kind: "quiet" })),
    ),
  );
}

export function toolList(agent) {
  const list = h(".stack");
  const draw = (tool, index) => toolForm(tool, index, () => remove(tool));

  // The forms that stay keep what was typed in them, and only learn their new place.
  function remove(tool) {
    const index = agent.tools.indexOf(tool);
    agent.tools.splice(index, 1);
    list.children[index].remove();
    [...list.children].forEach((form, position) => {
      for (const field of [form, ...form.querySelectorAll("[data-path]")]) {
        field.dataset.path = field.dataset.path.replace(/^agent\/tools\/\d+/, `agent/tools/${position}`);
      }
    });
    if (!agent.tools.length) delete agent.tools;
  }

  function add() {
    const tool = {};
    const count = (agent.tools ??= []).push(tool);
    list
      .appendChild(draw(tool, count - 1))
      .querySelector("input")
      .focus();
  }

  return [fill(list, agent.tools?.map(draw)), h("div", button(t("Add a tool"), add, { symbol: "plus" }))];
}
