// A choice from Audit becomes a reference.

import { go } from "../lib/address.js";
import { api, refusal } from "../lib/api.js";
import { toast } from "../lib/controls.js";
import { fieldsOf } from "../lib/fields.js";
import { ask } from "../lib/form.js";
import { h, notice, t } from "../shared.js";

async function keep(wanted) {
  const { id, name, added } = await api.post("/references", wanted);
  const text = added
    ? t("Added to the reference “{name}”.", { name })
    : t("Nothing new was added to the reference “{name}”.", { name });
  toast([text, " ", h("a", { href: `#/replays/references/${id}` }, t("Open it"))]);
}

/** Asks about the dialogs that would fail a correct agent. Resolves to false if the person backs out. */
export async function keepAsReference(name, dialogs) {
  try {
    await keep({ name, dialogs });
    return true;
  } catch (error) {
    if (error.code !== "conflict" || !error.errors.length) throw error;
    const skip = ["skip", t("Leave them out")];
    const questions = {
      failed: [t("Dialogs that did not pass"), [skip, ["keep", t("Add them: their answers are right")]]],
      twins: [
        t("Dialogs with the same questions"),
        [skip, ["replace", t("Put them in place of the earlier ones")], ["keep", t("Keep both")]],
      ],
    };
    const draft = Object.fromEntries(error.errors.map(({ path }) => [path[0], "skip"]));
    const content = error.errors.map(({ path: [key], message }) => [
      notice("warn", message),
      fieldsOf(draft).select(key, ...questions[key]),
    ]);
    return ask(t("Add to “{name}”?", { name }), content, t("Continue"), () => keep({ name, dialogs, ...draft }));
  }
}

/** The name of the reference that a file makes. Only a name that a person typed adds to an existing one. */
export async function referenceNameFor(file) {
  const name = file.name.replace(/(?<=.)(\.[a-z][a-z\d]{1,5})?(\.gz)?$/i, "").trim();
  if (!(await api.get("/references")).items.some((reference) => reference.name === name)) return name;
  const message = t("There is already a reference “{name}”. Type that name to add to it, or another name.", { name });
  throw refusal("conflict", message, [{ path: ["reference"], message }]);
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
  let kept = false;
  await ask(
    t("Add to a reference"),
    content,
    t("Add"),
    async () => (kept = await keepAsReference(draft.name, dialogs)),
  );
  if (kept) go("#/replays");
  return kept;
}
