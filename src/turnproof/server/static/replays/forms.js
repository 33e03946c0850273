import { go } from "../lib/address.js";
import { agentNames, api, refusal } from "../lib/api.js";
import { checkbox, fieldsOf, further } from "../lib/fields.js";
import { ask } from "../lib/form.js";
import { optionField } from "../lib/options.js";
import { h, moment, nameOf, t } from "../shared.js";

export async function startReplay(reference) {
  const [names, options, earlier] = await Promise.all([
    agentNames(),
    api.get("/replay-options"),
    api.get(`/replays?reference=${reference.id}`),
  ]);
  if (!names.length) throw refusal("not_found", t("Create an agent first: a replay needs one to answer."));
  const draft = {
    reference: reference.id,
    agent: [...reference.on_save, reference.name, names[0]].find((name) => names.includes(name)),
  };
  const fields = fieldsOf(draft);
  const baselines = earlier.items
    .filter(({ state }) => state === "done")
    .map((run) => [run.id, `${run.agent} v${run.version} · ${moment(run.created)} · ${nameOf(run.conclusion)}`]);
  const offered = Object.entries(options.properties).filter(([name]) => name !== "baseline");
  let onSave = false;
  const content = [
    h(
      ".fields",
      fields.select("agent", t("Agent"), names),
      fields.number("version", t("Version"), { min: 1, placeholder: t("The latest") }),
    ),
    fields.select("baseline", t("Baseline"), [[undefined, t("None")], ...baselines]),
    checkbox(t("Replay it on every save of this agent, too"), onSave, (on) => (onSave = on)),
    further(t("Further options"), h(".fields.run-options", ...offered.map((option) => optionField(fields, option)))),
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
