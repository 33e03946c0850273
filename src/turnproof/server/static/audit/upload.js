// Uploading a log, with the choosing and redacting of `turnproof import`.

import { withQuery } from "../lib/address.js";
import { agentNames, api, session } from "../lib/api.js";
import { toast } from "../lib/controls.js";
import { fieldsOf, further } from "../lib/fields.js";
import { ask, tell } from "../lib/form.js";
import { optionField } from "../lib/options.js";
import { h, t } from "../shared.js";
import { referenceNameFor } from "./references.js";

/** @param {{dialogs: number, known: number, notes: string[]}} imported */
function announce({ dialogs, known, notes }) {
  const summary = t("{n} dialog was imported|{n} dialogs were imported", { n: dialogs });
  const repeats = known && t("Already in Audit, and not added twice: {count}", { count: known });
  const lines = [repeats, ...notes].filter(Boolean).map((line) => h("li", line));
  if (lines.length) tell(summary, h("ul.stack.tight", lines));
  else toast(summary);
}

/** @param {boolean} asReference */
export async function uploadLog(asReference) {
  const [agents, { properties }] = await Promise.all([agentNames(), api.get("/upload-options")]);
  /** @type {Record<string, any>} */
  const draft = {};
  /** @type {any} */
  const fields = fieldsOf(draft);
  const { redact, dedupe, keep, as_is: asIs, day_first: dayFirst, ...choosing } = properties;
  /** @param {Record<string, any>} options */
  const drawn = (options) => Object.entries(options).map((option) => optionField(fields, option));
  const content = [
    fields.file("file", t("Log file"), {
      hint: t("JSONL, JSON, CSV or Excel. The format is recognised by its content."),
    }),
    asReference && fields.text("reference", t("Reference name"), { placeholder: t("As the file is named") }),
    fields.select("agent", t("Agent"), [[undefined, t("None")], ...agents]),
    drawn({ redact, dedupe }),
    further(t("Choose dialogs"), h(".fields.run-options", drawn(choosing))),
    further(
      t("Further options"),
      fields.select("format", t("Format"), [[undefined, t("Recognise")], .../** @type {any} */ (session).formats]),
      fields.text("columns", t("Columns"), { placeholder: "dialog_id=chat,role=author,content=text" }),
      fields.text("roles", t("Roles"), { placeholder: "client=user,bot=assistant" }),
      drawn({ day_first: dayFirst, keep, as_is: asIs }),
    ),
  ];
  return ask(t("Upload a log"), content, t("Upload"), async () => {
    const { file, ...options } = draft;
    if (asReference) options.reference ??= await referenceNameFor(file);
    announce(await api.post(withQuery("/dialogs/import", { filename: file.name, ...options }), file));
  });
}
