// An agent's tools.

import { button } from "../lib/controls.js";
import { fieldsOf } from "../lib/fields.js";
import { entryList } from "../lib/views.js";
import { fill, h, icon, t } from "../shared.js";
import { mockFields } from "./mocks.js";
import { parameterFields } from "./parameters.js";

/** A tool stays open when it is drawn again. */
const opened = new WeakSet();

function toolFields(tool, path, agent) {
  const fields = fieldsOf(tool, path);
  if (tool.mcp && !tool.name) return fields.jsonOrText("mcp", t("MCP server"), { rows: 1 });
  const effects = [
    [undefined, t("as its name suggests")],
    ["write", t("changes data")],
    ["read", t("only reads")],
    ["none", t("no effect")],
  ];
  return [
    h(
      ".fields",
      fields.text("name", t("Tool name"), { required: true, placeholder: "cancel_order" }),
      fields.area("description", t("Description"), { rows: 1 }),
    ),
    fields.select("effect", t("Effect"), effects, { hint: t("In a replay, calls that change data must match.") }),
    parameterFields(tool, path),
    mockFields(tool, path, agent, () => tool.name),
  ];
}

function toolForm(agent, index, remove) {
  const [tool, path] = [agent.tools[index], ["agent", "tools", index]];
  const summary = h("summary");
  const summarise = () =>
    fill(
      summary,
      icon("chevron"),
      h("code", tool.name ?? (tool.mcp ? "MCP" : t("New tool"))),
      h("span.muted.clipped.grows", tool.description),
    );
  summarise();
  const ontoggle = ({ target }) => (target.open ? opened.add(tool) : opened.delete(tool));
  return h(
    "details.attempt",
    { "open": !tool.name || opened.has(tool), ontoggle, "oninput": summarise, "data-path": path.join("/") },
    summary,
    h(
      ".folded.stack.spacious",
      toolFields(tool, path, agent),
      h("div", button(t("Remove the tool"), remove, { symbol: "trash", kind: "quiet" })),
    ),
  );
}

export function toolList(agent) {
  const draw = (_, index, remove) => toolForm(agent, index, remove);
  return entryList(agent, "tools", { addLabel: t("Add a tool"), blank: () => ({}), draw });
}
