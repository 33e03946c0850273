// The header and tabs that an agent's pages share.

import { go, path } from "../lib/address.js";
import { api, signerName } from "../lib/api.js";
import { backLink, button, downloadLink, iconButton } from "../lib/controls.js";
import { confirmRemoval } from "../lib/form.js";
import { live, refill } from "../lib/live.js";
import { badge, fill, h, moment, nameOf, notice, t, toneOf } from "../shared.js";
import { importSuite } from "./import.js";
import { renameAgent } from "./naming.js";

const MOST_NAMED = 3;

export const passesText = ({ passed, repeats }) => t("{passed} of {repeats} passed", { passed, repeats });

export function byPerson({ overruled, replays = [] }) {
  const count = replays.reduce((sum, replay) => sum + replay.overruled, overruled);
  return count > 0 && h("small.muted.by-person", t("Overruled by people: {count}", { count }));
}

/** For an agent, one of its versions or one simulation. */
export function agentBadge({ status, finished, repeats, overruled, replays = [] }) {
  if (!repeats && !replays.length) return badge("none", t("No simulations"));
  const progress = status === "running" && finished < repeats && `${finished}/${repeats}`;
  return [badge(status, [nameOf(status), progress].filter(Boolean).join(" ")), byPerson({ overruled, replays })];
}

export function replayName({ reference_name: reference, part }) {
  const named = part.slice(0, MOST_NAMED).join(", ") + (part.length > MOST_NAMED ? "…" : "");
  return [t("Replay"), reference, named].filter(Boolean).join(" · ");
}

export const replayOutcome = ({ conclusion, state }) => nameOf(conclusion ?? state);

/** Why a replay counts in a version's status as it does. */
export function replayNotice(replay) {
  const link = h("a", { href: `#/replays/${replay.id}` }, replayName(replay));
  const outdated = replay.reference_changed && [" ", h("b", t("The reference has changed since, so replay it again."))];
  return notice(toneOf(replay.status), link, ": ", h("b", replayOutcome(replay)), ". ", replay.summary, outdated);
}

function removeAgent(name) {
  const text = t("Its versions and simulations are deleted. Its dialogs stay in Audit.");
  return confirmRemoval(t("Delete “{name}”?", { name }), text, t("Delete"), async () => {
    await api.delete(path`/agents/${name}`);
    go("#/agents");
  });
}

/** `frame.agent` is always the latest; `onChange(agent)` is called with the first and with each new one. */
export async function agentFrame(signal, name, tab, onChange) {
  const [status, saved, replays] = [h("span.row", { role: "status" }), h("p.muted"), h(".stack.hidden-if-empty")];
  const frame = {};
  frame.refresh = await live(signal, path`/agents/${name}`, (agent) => {
    frame.agent = agent;
    fill(status, agentBadge(agent));
    fill(
      saved,
      [
        t("Version {version}", { version: String(agent.version) }),
        signerName(agent.author),
        moment(agent.updated),
      ].join(" · "),
    );
    refill(replays, ["simulations", "history"].includes(tab) && agent.replays.map(replayNotice));
    onChange?.(agent);
  });
  const tabs = {
    simulations: t("Simulations"),
    editor: t("Editor"),
    versions: t("Versions"),
    history: t("History"),
    chat: t("Chat"),
  };
  const links = Object.entries(tabs).map(([key, label]) =>
    h("a", { "href": path`#/agents/${name}/${key}`, "aria-current": key === tab && "page" }, label),
  );
  frame.around = (...content) =>
    h(
      ".stack.spacious",
      backLink("#/agents", t("Agents")),
      h(
        "header.page-header",
        h(".grows", h(".row.title", h("h1", name), status), saved),
        h(
          ".row",
          button(t("Import"), () => importSuite(frame.agent), { symbol: "upload" }),
          downloadLink(t("Export"), path`/agents/${name}/export`),
          iconButton("edit", t("Rename the agent"), () => renameAgent(name)),
          iconButton("trash", t("Delete the agent"), () => removeAgent(name)),
        ),
      ),
      h("nav.tabs", { "aria-label": name }, links),
      replays,
      content,
    );
  return frame;
}
