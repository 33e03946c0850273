// The options that the command line declares, as fields of a form.

import { t } from "../shared.js";

/**
 * @param {any} fields What `fieldsOf` gives.
 * @param {[string, any]} option Its name and JSON schema.
 */
export function optionField(fields, [name, schema]) {
  const { title, type, minimum, maximum, "default": usual, "x-labels": labels } = { ...schema, ...schema.anyOf?.[0] };
  if (labels) {
    const choices = Object.entries(labels).map(([value, label]) => [value === `${usual}` ? undefined : value, t(label)]);
    return fields.select(name, t(title), choices);
  }
  if (type === "boolean") return fields.check(name, t(title));
  if (type === "array") return fields.lines(name, t(title));
  if (type === "string") return fields.text(name, t(title), { placeholder: usual ?? schema.examples?.[0] });
  const step = type === "integer" ? 1 : "any";
  return fields.number(name, t(title), { min: minimum, max: maximum, step, placeholder: usual?.toString() });
}
