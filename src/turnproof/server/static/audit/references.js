// A choice from Audit becomes a reference.

import { go } from "../lib/address.js";
import { api } from "../lib/api.js";
import { toast } from "../lib/controls.js";
import { fieldsOf } from "../lib/fields.js";
import { ask } from "../lib/form.js";
import { h, t } from "../shared.js";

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
  const added = await ask(t("Add to a reference"), content, t("Add"), () => keepAsReference(draft.name, dialogs));
  if (added) go("#/replays");
  return added;
}
