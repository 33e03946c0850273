import { go } from "../lib/address.js";
import { agentNames, api, refusal } from "../lib/api.js";
import { checkbox, fieldsOf, further } from "../lib/fields.js";
import { ask } from "../lib/form.js";
import { optionField } from "../lib/options.js";
import { h, moment, nameOf, t } from "../shared.js";

/** The options of these `names`, out of the way. */
export function optionFields(fields, options, names) {
  const drawn = names.map((name) => optionField(fields, [name, options[name]]));
  return further(t("Further options"), h(".fields.run-options", drawn));
}

export function agentFields(fields, names, version) {
  return h(
    ".fields",
    fields.select("agent", t("Agent"), names),
    fields.number("version", t("Version"), { min: 1, ...version }),
  );
}

/** What a form needs that sends a reference to an agent. `agent` is the likeliest one. */
export async function formSources(reference) {
  const [names, schema, earlier] = await Promise.all([
    agentNames(),
    api.get("/replay-options"),
    api.get(`/replays?reference=${reference.id}`),
  ]);
  if (!names.length) throw refusal("not_found", t("Create an agent first: a replay needs one to answer."));
  const likely = [...reference.on_save, earlier.items[0]?.agent, reference.name, names[0]];
  const finished = earlier.items.filter(({ state }) => state === "done");
  return { names, options: schema.properties, finished, agent: likely.find((name) => names.includes(name)) };
}

/** `given` fills the form in. `troubled` are the dialogs that an earlier replay did not pass. */
export async function startReplay(reference, given = {}, troubled = []) {
  const [{ names, options, finished, agent }, { tags }] = await Promise.all([
    formSources(reference),
    api.get(`/references/${reference.id}/dialogs?limit=1`),
  ]);
  const { only = [], tag = [], ...rest } = given;
  const unusual = Object.entries(rest).filter(([name, value]) => `${value}` !== `${options[name]?.default}`);
  const draft = { reference: reference.id, agent, ...Object.fromEntries(unusual) };
  const fields = fieldsOf(draft);
  const baselines = finished.map((run) => [
    run.id,
    `${run.agent} v${run.version} · ${moment(run.created)} · ${nameOf(run.conclusion)}`,
  ]);
  // A baseline must not be sent where the form cannot show it.
  if (!baselines.some(([id]) => id === draft.baseline)) delete draft.baseline;
  const parts = [
    ...(only.length || tag.length > 1
      ? [[{ only, tag }, t("The chosen ones: {count}", { count: only.length + tag.length })]]
      : []),
    [undefined, t("All")],
    ...(troubled.length
      ? [[{ only: troubled }, t("Those that did not pass: {count}", { count: troubled.length })]]
      : []),
    ...Object.entries(tags).map(([name, count]) => [{ tag: [name] }, `#${name} (${count})`]),
  ];
  draft.part = parts.find(([part]) => `${part?.only ?? ""} ${part?.tag ?? ""}` === `${only} ${tag}`)?.[0];
  const offered = Object.keys(options).filter((name) => !["baseline", "tag", "only"].includes(name));
  const more = optionFields(fields, options, offered);
  more.open = offered.some((name) => name in draft);
  const content = [
    agentFields(fields, names, { placeholder: t("The latest") }),
    parts.length > 1 && fields.select("part", t("Dialogs"), parts),
    fields.select("baseline", t("Baseline"), [[undefined, t("None")], ...baselines]),
    fields.check("every_save", t("Replay it on every save of this agent, too: whole, with the usual options")),
    more,
  ];
  return ask(t("Replay “{name}”", reference), content, t("Start"), async () => {
    const { part, ...wanted } = draft;
    go(`#/replays/${(await api.post("/replays", { ...wanted, ...part })).id}`);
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
  // What was left alone is not sent, or it would revert a colleague's change.
  return ask(t("Edit the reference"), content, t("Save"), () =>
    api.patch(`/references/${reference.id}`, {
      name: draft.name === reference.name ? undefined : draft.name,
      on_save: chosen.symmetricDifference(new Set(reference.on_save)).size ? [...chosen] : undefined,
    }),
  );
}
