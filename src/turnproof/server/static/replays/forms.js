import { go } from "../lib/address.js";
import { api, refusal } from "../lib/api.js";
import { checkbox, fieldsOf, further } from "../lib/fields.js";
import { ask } from "../lib/form.js";
import { h, t } from "../shared.js";

async function agentNames() {
  return (await api.get("/agents")).items.map(({ name }) => name);
}

export async function startReplay(reference) {
  const names = await agentNames();
  if (!names.length) throw refusal("not_found", t("Create an agent first: a replay needs one to answer."));
  const draft = {
    reference: reference.id,
    agent: [...reference.on_save, reference.name, names[0]].find((name) => names.includes(name)),
  };
  const fields = fieldsOf(draft);
  let onSave = false;
  const content = [
    h(
      ".fields",
      fields.select(
        "agent",
        t("Agent"),
        names.map((name) => [name, name]),
      ),
      fields.number("version", t("Version"), { min: 1, placeholder: t("The latest") }),
    ),
    checkbox(t("Replay it on every save of this agent, too"), onSave, (on) => (onSave = on)),
    further(
      t("Further options"),
      h(
        ".fields",
        fields.select("gate", t("Compare by"), [
          [undefined, t("Meaning")],
          ["similarity", t("Similarity")],
        ]),
        fields.select("history", t("History to send"), [
          [undefined, t("The recorded one")],
          ["live", t("The agent's own answers")],
        ]),
      ),
      h(
        ".fields",
        fields.number("confirm", t("Times to ask again about a flagged turn"), { min: 0, placeholder: "2" }),
        fields.number("max_degraded", t("Degraded turns allowed, %"), {
          min: 0,
          max: 100,
          step: "any",
          placeholder: "0",
        }),
      ),
    ),
  ];
  return ask(t("Replay “{name}”", reference), content, t("Start"), async () => {
    if (onSave)
      await api.patch(`/references/${reference.id}`, { on_save: [...new Set([...reference.on_save, draft.agent])] });
    go(`#/replays/${(await api.post("/replays", draft)).id}`);
  });
}

export async function editReference(reference) {
  const names = await agentNames();
  const draft = { name: reference.name };
  const chosen = new Set(reference.on_save);
  const choice = (name) => checkbox(name, chosen.has(name), (on) => (on ? chosen.add(name) : chosen.delete(name)));
  const content = [
    fieldsOf(draft).text("name", t("Reference name"), { required: true }),
    names.length > 0 && h("fieldset.stack.tight", h("legend", t("Replay on every save of")), names.map(choice)),
  ];
  return ask(t("Edit the reference"), content, t("Save"), () =>
    api.patch(`/references/${reference.id}`, { ...draft, on_save: [...chosen] }),
  );
}
