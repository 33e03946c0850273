import { go, path } from "../lib/address.js";
import { button, pageHeader } from "../lib/controls.js";
import { live, liveList, refill } from "../lib/live.js";
import { emptyState, h, icon, moment, nameOf, t, toneOf } from "../shared.js";
import { unsavedEdits } from "./editor.js";
import { agentBadge, passesText, replayName, replayOutcome } from "./frame.js";
import { importSuite } from "./import.js";

const MOST_MARKS = 8;
const MARKS = { passed: "check", failed: "cross", running: "replay" };

function trend(versions) {
  const describe = (each) =>
    [
      `${t("Version {version}", { version: String(each.version) })}: ${nameOf(each.status)}`,
      each.repeats > 0 && passesText(each),
      ...each.replays.map((replay) => `${replayName(replay)}: ${replayOutcome(replay)}`),
    ]
      .filter(Boolean)
      .join(", ");
  const share = ({ passed, repeats, replays }) => (repeats ? passed / repeats : Math.min(1, replays.length));
  const bar = (each) =>
    h(
      "span",
      { title: describe(each) },
      h("i", {
        class: toneOf(each.status),
        style: { height: `${Math.max(12, 100 * share(each))}%` },
      }),
    );
  return h(".trend", { "role": "img", "aria-label": versions.map(describe).join("; ") }, versions.map(bar));
}

function agentRow(agent) {
  const replays = agent.replays.map((replay) => ({ name: replayName(replay), status: replay.status }));
  const failingFirst = [...replays, ...agent.simulations].sort((a, b) => (a.status === "passed") - (b.status === "passed"));
  const marks = failingFirst
    .slice(0, MOST_MARKS)
    .map(({ name, status }) =>
      h("span.tag", { class: toneOf(status), title: nameOf(status) }, icon(MARKS[status] ?? "alert"), name),
    );
  if (failingFirst.length > MOST_MARKS) marks.push(h("span.tag", `+${failingFirst.length - MOST_MARKS}`));
  return [
    h(
      ".grows",
      h("a.covers.clipped", { href: path`#/agents/${agent.name}` }, agent.name),
      h(
        "small.muted.clipped",
        `${t("Version {version}", { version: String(agent.version) })} · ${moment(agent.updated)}`,
      ),
      marks.length > 0 && h(".row.marks", marks),
    ),
    trend(agent.trend),
    h(
      ".cell.wide-only",
      h("div", t("{n} simulation|{n} simulations", { n: agent.simulations.length })),
      agent.repeats > 0 && h("small.muted", passesText(agent)),
    ),
    h(".cell.end", agentBadge(agent)),
  ];
}

export async function agentsPage({ signal }) {
  const create = () => button(t("New agent"), () => go("#/new-agent"), { symbol: "plus", kind: "primary" });
  const list = liveList("name", agentRow, () =>
    emptyState(
      "agent",
      t("No agents yet"),
      t("Describe your agent once. Every save then runs its simulations and shows what broke."),
      create(),
    ),
  );
  const unsaved = h(".hidden-if-empty");
  await live(signal, "/agents", ({ items }) => {
    list.update(items);
    refill(unsaved, unsavedEdits(items));
  });
  return h(
    ".stack.spacious",
    pageHeader(
      t("Agents"),
      t("Every save runs an agent's simulations again."),
      button(t("Import"), () => importSuite(), { symbol: "upload" }),
      create(),
    ),
    unsaved,
    list.element,
  );
}
