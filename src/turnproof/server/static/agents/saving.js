// Saving an agent when someone else may have saved it meanwhile.

import { go, path } from "../lib/address.js";
import { api, signerName } from "../lib/api.js";
import { combined } from "../lib/conflicts.js";
import { warnOfDroppedKeys } from "../lib/connection.js";
import { toast } from "../lib/controls.js";
import { copy, same } from "../lib/json.js";
import { t } from "../shared.js";
import { askForName, underNewName } from "./naming.js";

export const ifUnchanged = (agent) => ({ "If-Match": `"${agent.version}-${agent.id}"` });

export function announceSaved(agent) {
  toast(t("Saved as version {version}.", { version: String(agent.version) }));
  warnOfDroppedKeys(agent.dropped_keys);
}

/** Save `suite` as a new agent. `field` is the path of the field that holds its name. */
export async function createAgent(name, field, suite) {
  const saved = await underNewName(name, field, (address, headers) => api.put(address, suite, headers));
  announceSaved(saved);
  return saved;
}

async function saveDeleted({ name }, suite) {
  const text = t(
    "Your edit can be saved as a new agent. The old one's versions and keys are gone, so enter its keys again.",
  );
  let saved = null;
  await askForName(t("“{name}” has been deleted", { name }), text, name, t("Save as a new agent"), async (chosen) => {
    saved = await createAgent(chosen, ["name"], suite);
  });
  return saved;
}

/** `suite` with the changes that led from `agent` to `newer`, or null if the person goes back to editing. */
function reconciled(agent, suite, newer) {
  const base = copy(agent.suite);
  // A secret that was typed for one address must not follow someone else's change to another unnoticed.
  for (const [role, part] of Object.entries(base)) {
    const typed = (key) => suite[role]?.[key] && !same(suite[role][key], part[key]);
    if (["api_key", "headers", "options"].some(typed) && newer.suite[role]?.endpoint !== part.endpoint) {
      delete part.endpoint;
    }
  }
  const author = signerName(newer.author);
  const intro = t(
    "{author} saved version {version} while you were editing. You both changed what is shown here; all other changes are combined.",
    { author, version: String(newer.version) },
  );
  return combined(base, suite, newer.suite, author, intro);
}

/** Save `suite`, an edit of `agent`. Resolves to the saved agent, or to null if the person backed out. */
export async function saveAgent(agent, suite) {
  try {
    const saved = await api.put(path`/agents/${agent.name}`, suite, ifUnchanged(agent));
    announceSaved(saved);
    return saved;
  } catch (error) {
    if (error.code !== "stale") throw error;
  }
  // By its id: it may have been renamed, or another agent may have taken its name.
  const listed = (await api.get("/agents")).items.find(({ id }) => id === agent.id);
  const saved = await (listed ? saveCombined(agent, suite, listed.name) : saveDeleted(agent, suite));
  if (saved && saved.name !== agent.name) go(path`#/agents/${saved.name}/simulations`);
  return saved;
}

async function saveCombined(agent, suite, name) {
  const newer = await api.get(path`/agents/${name}`);
  const merged = await reconciled(agent, suite, newer);
  const saved = merged && (await saveAgent(newer, merged));
  if (saved && newer.version !== agent.version) {
    toast(t("Combined with the changes of version {version}.", { version: String(newer.version) }));
  }
  return saved;
}

/** The agent's simulations with `added` in the place of the one named `replaced`, or at the end. */
function withSimulations(existing, replaced, added) {
  const taken = new Set(existing.map(({ name }) => name).filter((name) => name !== replaced));
  const named = added.map((simulation) => {
    const stem =
      simulation.goal
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu)
        ?.slice(0, 5)
        .join("-")
        .slice(0, 60) ?? "simulation";
    let name = stem;
    for (let count = 2; taken.has(name); count++) name = `${stem}-${count}`;
    taken.add(name);
    return { name, ...simulation };
  });
  return replaced ? existing.flatMap((each) => (each.name === replaced ? named : each)) : [...existing, ...named];
}

/** Save `agent` with the simulations `added`. Resolves as `saveAgent` does. */
export function saveSimulations(agent, replaced, added) {
  const simulations = withSimulations(agent.suite.simulations ?? [], replaced, added);
  return saveAgent(agent, { ...agent.suite, simulations });
}
