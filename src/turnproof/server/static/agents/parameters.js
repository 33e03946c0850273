// A tool's parameters as rows, and the fields that give values for them.

import { checkbox, fieldsOf, jsonOrItself, labelled, namedRows } from "../lib/fields.js";
import { isRecord } from "../lib/json.js";
import { formOrJson, isListOfRecords, isListOfTexts } from "../lib/views.js";
import { fill, h, t } from "../shared.js";

/** @typedef {import("../lib/views.js").Json} Json */
/** @typedef {import("../lib/views.js").Path} Path */
/** @typedef {{name: string, value: Json, required?: boolean}} Parameter */

const EXAMPLE = '{"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}';

/** @type {(agent: Json) => string[]} */
export const toolNames = (agent) => (agent.tools ?? []).map((/** @type {Json} */ tool) => tool.name).filter(Boolean);

/**
 * Values for a tool's parameters. As text, `true` or `19.90` would never equal the argument of a call.
 * @param {Json} fields Those of the object that holds the values.
 * @param {string} key
 * @param {string} label
 * @param {Json} agent
 * @param {() => string} toolName
 */
export function argumentFields(fields, key, label, agent, toolName) {
  const known = () => agent.tools?.find((/** @type {Json} */ tool) => tool.name === toolName())?.parameters?.properties;
  /** @type {(text: string, name: string) => any} */
  const read = (text, name) => ([known()?.[name]?.type].flat().includes("string") ? text : jsonOrItself(text));
  return fields.pairs(key, label, t("Add an argument"), { names: Object.keys(known() ?? {}), read });
}

/** @type {(schema: Json, shown: string[]) => any} */
function restOf(schema, shown) {
  const keys = Object.keys(schema).filter((key) => !shown.includes(key));
  return keys.length > 0 && h("small.muted", t("Also has {keys}: see the JSON.", { keys: keys.join(", ") }));
}

/** @type {(parameter: Parameter, nameInput: HTMLElement[], removeButton: Element, path: Path) => Element} */
function parameterRow(parameter, [nameInput], removeButton, path) {
  const schema = parameter.value;
  const fields = fieldsOf(schema, [...path, parameter.name]);
  const types = [
    ["string", t("Text")],
    ["number", t("A number")],
    ["integer", t("A whole number")],
    ["boolean", t("Yes or no")],
    ["array", t("A list")],
    ["object", t("An object")],
  ];
  if (!types.some(([type]) => type === schema.type)) types.push([schema.type ?? undefined, t("As in the JSON")]);
  const rest = h(".stack");
  function drawRest() {
    const listable = schema.type === "string" && isListOfTexts(schema.enum ?? []);
    fill(
      rest,
      listable &&
        fields.lines("enum", t("Allowed values"), { rows: 1, placeholder: t("Any. Or list them, one a line") }),
      restOf(schema, ["type", "description", listable ? "enum" : ""]),
    );
  }
  const type = fields.select("type", t("Type"), types);
  type.addEventListener("input", () => {
    if (schema.type === "array") schema.items ??= { type: "string" }; // OpenAI refuses a list without it
    drawRest();
  });
  drawRest();
  const content = [
    h(".fields", labelled(t("Name"), nameInput), type, fields.area("description", t("What it means"), { rows: 1 })),
    rest,
    checkbox(t("Required"), parameter.required, (/** @type {boolean} */ on) => (parameter.required = on)),
  ];
  return h(".entry", h(".stack", content), removeButton);
}

/** @type {(schema: any) => boolean} */
const fits = (schema) =>
  isRecord(schema) &&
  (schema.type ?? "object") === "object" &&
  isRecord(schema.properties ?? {}) &&
  isListOfRecords(Object.values(schema.properties ?? {})) &&
  isListOfTexts(schema.required ?? []);

/** @type {(tool: Json, path: Path) => any} */
function parameterRows(tool, path) {
  const { properties = {}, required = [] } = tool.parameters ?? {};
  const entries = Object.entries(properties ?? {}).map(([name, value]) => ({
    name,
    value,
    required: required?.includes(name),
  }));
  const rowless = (required ?? []).filter((/** @type {string} */ name) => !entries.some((each) => each.name === name));
  /** @param {Parameter[]} parameters */
  function store(parameters) {
    const schema = (tool.parameters ??= { type: "object" });
    schema.properties = Object.fromEntries(parameters.map(({ name, value }) => [name, value]));
    schema.required = [...new Set([...parameters.filter((each) => each.required).map(({ name }) => name), ...rowless])];
    if (!schema.required.length) delete schema.required;
  }
  return [
    restOf(tool.parameters ?? {}, ["type", "properties", "required"]),
    namedRows(tool, "parameters", {
      entries,
      store,
      blank: () => ({ type: "string" }),
      /** @type {(parameter: Parameter, nameInput: HTMLElement[], removeButton: Element) => Element} */
      draw: (...parts) => parameterRow(...parts, [...path, "parameters", "properties"]),
      addLabel: t("Add a parameter"),
      names: [],
    }),
  ];
}

/** @type {(tool: Json, path: Path) => Element} */
export function parameterFields(tool, path) {
  const form = () => parameterRows(tool, path);
  return formOrJson(tool, "parameters", path, { label: t("Parameters"), example: EXAMPLE, fits, form });
}
