import { go, path } from "../lib/address.js";
import { api } from "../lib/api.js";
import { fieldsOf } from "../lib/fields.js";
import { ask } from "../lib/form.js";
import { t } from "../shared.js";
import { underNewName } from "./naming.js";
import { announceSaved, ifUnchanged } from "./saving.js";

/** Make a new agent from a suite file, or a new version of `agent`. */
export function importSuite(agent) {
  const draft = { name: agent?.name };
  const fields = fieldsOf(draft);
  const hint = agent
    ? t("It becomes a new version; the current one stays in the history.")
    : t("YAML or JSON, as “turnproof simulate” reads it.");
  const content = [
    fields.file("file", t("Suite file"), { accept: ".yaml,.yml,.json", hint }),
    !agent && fields.text("name", t("Name"), { placeholder: t("As the file is named") }),
  ];
  return ask(t("Import a suite"), content, t("Import"), async () => {
    const name = draft.name ?? draft.file.name.replace(/(\.suite)?\.\w+$/, "");
    const send = (address, headers) => api.post(`${address}/import`, draft.file, headers);
    const saved = await (agent ? send(path`/agents/${name}`, ifUnchanged(agent)) : underNewName(name, ["name"], send));
    announceSaved(saved);
    go(path`#/agents/${saved.name}/simulations`);
  });
}
