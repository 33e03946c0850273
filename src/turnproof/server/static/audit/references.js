// Two ways for dialogs to come in: a log file, or a choice from Audit that becomes a reference.

import { go, withQuery } from "../lib/address.js";
import { agentNames, api, session } from "../lib/api.js";
import { toast } from "../lib/controls.js";
import { fieldsOf, further } from "../lib/fields.js";
import { ask, tell } from "../lib/form.js";
import { h, notice, t } from "../shared.js";

export async function keepAsReference(name, dialogs) {
  await api.post("/references", { name, dialogs });
  toast([t("Added to the reference “{name}”.", { name }), " ", h("a", { href: "#/replays" }, t("Replays"))]);
}

export async function addToReference(dialogs) {
  const { items } = await api.get("/references");
  const draft = {};
  const content = [
    fieldsOf(draft).text("name", t("Reference name"), {
      required: true,
      list: "references",
      hint: t("A new name, or an existing one to add to."),
    }),
    h(
      "datalist",
      { id: "references" },
      items.map(({ name }) => h("option", { value: name })),
    ),
  ];
  if (await ask(t("Add to a reference"), content, t("Add"), () => keepAsReference(draft.name, dialogs)))
    go("#/replays");
}

export async function uploadLog(asReference) {
  const agents = await agentNames();
  const draft = {};
  const fields = fieldsOf(draft);
  const content = [
    fields.file("file", t("Log file"), {
      hint: t("JSONL, JSON, CSV or Excel. The format is recognised by its content."),
    }),
    asReference && fields.text("reference", t("Reference name"), { placeholder: t("As the file is named") }),
    fields.select("agent", t("Agent"), [[undefined, t("None")], ...agents]),
    further(
      t("Further options"),
      fields.select("format", t("Format"), [[undefined, t("Recognise")], ...session.formats]),
      fields.text("columns", t("Columns"), { placeholder: "dialog_id=chat,role=author,content=text" }),
      fields.text("roles", t("Roles"), { placeholder: "client=user,bot=assistant" }),
    ),
  ];
  return ask(t("Upload a log"), content, t("Upload"), async () => {
    const { file, ...options } = draft;
    if (asReference) options.reference ??= file.name.replace(/(?<=.)\..*/, "");
    const { dialogs, notes } = await api.post(withQuery("/dialogs/import", { filename: file.name, ...options }), file);
    const summary = t("{n} dialog was imported|{n} dialogs were imported", { n: dialogs });
    const warnings = notes.map((note) => notice("warn", note));
    if (notes.length) tell(summary, warnings);
    else toast(summary);
  });
}
