// An agent's history: each version's changes beside the simulations that they broke or fixed.

import { path, withQuery } from "../lib/address.js";
import { signerName } from "../lib/api.js";
import { button, downloadLink } from "../lib/controls.js";
import { live, liveList, livePages, refill } from "../lib/live.js";
import { badge, card, h, marked, moment, nameOf, notice, t, toneOf, wordChanges } from "../shared.js";
import { agentBadge, agentFrame, byPerson, passesText, replayNotice, replayOutcome } from "./frame.js";
import { restoreVersion } from "./restoring.js";
import { dialogsAddress } from "./simulations.js";

const CONTEXT_LINES = 3;

function changeText({ version, changed, restored_from: restored }) {
  if (restored) return t("Restored from version {version}", { version: String(restored) });
  const parts = {
    instructions: t("Instructions"),
    arguments: t("Arguments"),
    tools: t("Tools"),
    connection: t("Connection"),
    keys: t("Keys"),
    rules: t("Rules"),
    simulations: t("Simulations"),
    models: t("Models"),
  };
  return version === 1 ? t("First version") : changed.map((part) => parts[part] ?? part).join(", ") || t("No changes");
}

/** Changed lines with a little context. A line that replaced another has its changed words marked. */
function lineDiff(lines) {
  const ranges = new Map();
  lines.forEach((line, index) => {
    const next = lines[index + 1];
    if (line.op !== "removed" || next?.op !== "added") return;
    const [removed, added] = wordChanges(line.text, next.text);
    ranges.set(line, removed).set(next, added);
  });
  const near = (index) =>
    lines.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1).some(({ op }) => op !== "same");
  const draw = (line, index) => {
    if (!near(index)) return index === 0 || near(index - 1) ? h(".line.muted", h("span"), "⋯") : null;
    const [tone, sign] = { added: ["good", "+"], removed: ["bad", "−"], same: [null, ""] }[line.op];
    return h(".line", { class: tone }, h("span", sign), h("div", marked(line.text, ranges.get(line) ?? [])));
  };
  return h(".diff", lines.map(draw));
}

function effects(name, version) {
  const entry = (tone, label) => (simulationName) => {
    const simulation = version.simulations.find((each) => each.name === simulationName);
    return h(
      ".stack.tight",
      h(
        ".row",
        h("span.badge", { class: tone }, label),
        h("a", { href: dialogsAddress(name, version.version, simulationName) }, simulationName),
      ),
      h("small.muted", simulation?.reason),
    );
  };
  const unpassed = version.simulations.filter(
    ({ name: each, status }) => ["failed", "incomplete"].includes(status) && !version.broke.includes(each),
  );
  const entries = [
    ...version.broke.map(entry("bad", t("Broke"))),
    ...unpassed.map(({ name: each, status }) => entry(toneOf(status), nameOf(status))(each)),
    ...version.fixed.map(entry("good", t("Fixed"))),
  ];
  const running = version.simulations.some(({ status }) => status === "running");
  return h(
    ".assessment.stack",
    h(".row", agentBadge(version), version.repeats > 0 && h("small.muted", passesText(version))),
    entries,
    running && h("p.muted", t("The simulations are still running.")),
    !running && !entries.length && version.repeats > 0 && h("p.muted", t("No simulation broke or was fixed.")),
  );
}

function versionView(frame, version) {
  const { name } = frame.agent;
  const restore = () => restoreVersion(frame.agent, version.version);
  const differs = (lines) => lines.some(({ op }) => op !== "same");
  return card(
    t("Version {version}", { version: String(version.version) }),
    `${signerName(version.author)} · ${moment(version.created)}`,
    version.replays.map(replayNotice),
    h(
      ".beside",
      h(
        ".stack",
        version.changed.includes("keys") && notice("info", t("A key was entered, replaced or dropped in this save.")),
        h("h3", t("Instructions")),
        differs(version.diff) ? lineDiff(version.diff) : h("p.muted", t("No changes")),
        differs(version.suite_diff) && [h("h3", t("The rest of the suite")), lineDiff(version.suite_diff)],
      ),
      effects(name, version),
    ),
    h(
      ".row",
      version.version !== frame.agent.version && button(t("Restore this version"), restore, { symbol: "replay" }),
      downloadLink(t("Export this version"), path`/agents/${name}/export?version=${version.version}`),
    ),
  );
}

export async function versionsPage({ signal, query }, name, number) {
  const frame = await agentFrame(signal, name, "versions");
  const chosen = number ?? String(frame.agent.version);
  const [detail, pages] = [h("div"), h("div")];
  const row = (version) => [
    h(
      ".grows",
      h(
        "a.covers",
        {
          "href": withQuery(path`#/agents/${name}/versions/${version.version}`, query),
          "aria-current": String(version.version) === chosen && "true",
        },
        t("Version {version}", { version: String(version.version) }),
      ),
      h("small.muted.clipped", changeText(version)),
      version.broke.length > 0 &&
        h("small.bad.inked.clipped", t("Broke: {names}", { names: version.broke.join(", ") })),
      version.fixed.length > 0 &&
        h("small.good.inked.clipped", t("Fixed: {names}", { names: version.fixed.join(", ") })),
      version.replays
        .filter(({ status }) => status !== "passed")
        .map((replay) =>
          h("small.inked.clipped", { class: toneOf(replay.status) }, `${replayOutcome(replay)}: ${replay.reference_name}`),
        ),
      byPerson(version),
    ),
    // A red "3/3" would contradict itself.
    version.replays.length > 0
      ? badge(version.status)
      : version.repeats > 0 && badge(version.status, `${version.passed}/${version.repeats}`),
  ];
  const list = liveList("version", row, () => null);
  await Promise.all([
    livePages({ signal, query }, path`/agents/${name}/versions`, list, pages),
    live(signal, path`/agents/${name}/versions/${chosen}`, (version) => refill(detail, versionView(frame, version))),
  ]);
  return frame.around(h(".history", { class: number && "chosen" }, h(".stack", list.element, pages), detail));
}
