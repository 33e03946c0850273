// Saving an agent when someone else may have saved it meanwhile.

import { path } from "../lib/address.js";
import { api } from "../lib/api.js";
import { warnOfDroppedKeys } from "../lib/connection.js";
import { toast } from "../lib/controls.js";
import { ask } from "../lib/form.js";
import { copy, same } from "../lib/json.js";
import { merge } from "../lib/merge.js";
import { h, marked, t, wordChanges } from "../shared.js";

export const ifUnchanged = (agent) => ({ "If-Match": `"${agent.version}"` });
export const IF_NEW = { "If-None-Match": "*" };

export function announceSaved(agent) {
  toast(t("Saved as version {version}.", { version: String(agent.version) }));
  warnOfDroppedKeys(agent.dropped_keys);
}

/** Turn the refusal to overwrite another agent into an error of the name's field. */
export function blameTakenName(field) {
  return (error) => {
    if (error.code === "stale") error.errors = [{ path: field, message: t("An agent with this name already exists.") }];
    throw error;
  };
}

function valueText(value) {
  if (value === undefined) return t("(removed)");
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

/** One's own text can be edited here, to take in what the other person wrote. */
function conflictChoice(conflict, index, author) {
  const option = (side, label, content) => {
    const oninput = () => (conflict.side = side);
    const input = h("input", { type: "radio", name: `conflict-${index}`, checked: side === conflict.side, oninput });
    return h("label.choice", h("b.check", input, label), content);
  };
  const [mine, theirs] = [conflict.mine, conflict.theirs].map(valueText);
  const oninput = (event) => (conflict.mine = event.target.value);
  const own =
    typeof conflict.mine === "string"
      ? h("textarea.code", { "aria-label": t("My text"), oninput }, mine)
      : h("pre", mine);
  const other = h("pre", marked(theirs, wordChanges(mine, theirs)[1]));
  return h(
    "fieldset",
    h("legend", conflict.path.join(" › ")),
    h(".fields", option("mine", t("Keep mine"), own), option("theirs", t("Keep {author}'s", { author }), other)),
  );
}

/** `suite` with the changes that led from `agent` to `newer`, or null if the person goes back to editing. */
async function reconciled(agent, suite, newer) {
  const base = copy(agent.suite);
  // A secret that was typed for one address must not follow someone else's change to another unnoticed.
  for (const [role, part] of Object.entries(base)) {
    const typed = (key) => suite[role]?.[key] && !same(suite[role][key], part[key]);
    if (["api_key", "headers", "options"].some(typed) && newer.suite[role]?.endpoint !== part.endpoint) {
      delete part.endpoint;
    }
  }
  const conflicts = [];
  merge(base, suite, newer.suite, (path, mine, theirs) => conflicts.push({ path, mine, theirs, side: "mine" }));
  if (conflicts.length) {
    const values = { author: newer.author, version: String(newer.version) };
    const intro = t(
      "{author} saved version {version} while you were editing. You both changed what is shown here; all other changes are combined.",
      values,
    );
    const choices = conflicts.map((conflict, index) => conflictChoice(conflict, index, newer.author));
    if (!(await ask(t("Two edits at once"), [h("p", intro), choices], t("Save")))) return null;
  }
  const kept = conflicts.map((conflict) => conflict[conflict.side]);
  return merge(base, suite, newer.suite, () => kept.shift());
}

/** Save `suite`, an edit of `agent`. Resolves to the saved agent, or to null if the person backed out. */
export async function saveAgent(agent, suite) {
  const address = path`/agents/${agent.name}`;
  try {
    const saved = await api.put(address, suite, ifUnchanged(agent));
    announceSaved(saved);
    return saved;
  } catch (error) {
    if (error.code !== "stale") throw error;
  }
  const newer = await api.get(address);
  const merged = await reconciled(agent, suite, newer);
  const saved = merged && (await saveAgent(newer, merged));
  if (saved) toast(t("Combined with the changes of version {version}.", { version: String(newer.version) }));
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
