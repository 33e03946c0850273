import { path } from "../lib/address.js";
import { api, session } from "../lib/api.js";
import { backLink, button, downloadLink } from "../lib/controls.js";
import { tell } from "../lib/form.js";
import { live, refill } from "../lib/live.js";
import { badge, emptyState, fill, h, moment, nameOf, notice, preferences, replayView, t } from "../shared.js";
import { acceptance, keyboardHelp, listenToKeyboard } from "./accepting.js";
import { startReplay } from "./forms.js";
import { revisionName } from "./revisions.js";

export function replayBadge({ state, conclusion, finished, dialogs }) {
  return state === "running" ? badge(state, `${nameOf(state)} ${finished}/${dialogs}`) : badge(conclusion ?? state);
}

function unfinished(replay, cancel) {
  if (replay.state === "error") return notice("bad", replay.error);
  if (replay.state === "cancelled") return h(".card", emptyState("cross", t("This replay was cancelled")));
  return h(
    "section.card",
    h(
      ".row",
      h(".spinner"),
      h("b.grows", t("Dialogs replayed: {finished} of {dialogs}", replay)),
      button(t("Cancel the run"), cancel),
    ),
    h("progress", { value: replay.finished, max: replay.dialogs }),
    h("p.muted", t("The first comparison on a server also downloads its models.")),
  );
}

/** Which dialogs it played, unless all. */
export function selectionText({ options: { tag = [], only = [] }, dialogs }) {
  if (only.length) return t("only {n} dialog|only {n} dialogs", { n: dialogs });
  return tag.map((name) => `#${name}`).join(" ");
}

function chooseDownload(address) {
  const files = {
    "report.html": t("This report as one page, which opens without the server"),
    "turns.csv": t("Every turn, for a spreadsheet"),
    "summary.md": t("A short text for a pull request or a chat"),
    "report.json": t("For scripts, and a baseline on the command line"),
    "junit.xml": t("For CI systems"),
  };
  const link = ([name, hint]) =>
    h(".row", downloadLink(name, `${address}/report/${name}?lang=${preferences.language}`), h("span.muted", hint));
  tell(t("Download the report"), h(".stack.downloads", Object.entries(files).map(link)));
}

async function replayAgain(replay, report) {
  const troubled = report && [...new Set([...report.degraded_dialogs, ...report.error_dialogs])];
  const reference = await api.get(`/references/${replay.reference}`);
  return startReplay(reference, { ...replay.options, agent: replay.agent }, troubled);
}

function replayHeader(replay, report) {
  const { agent, version, revision, latest_revision: latest } = replay;
  const reference = `#/replays/references/${replay.reference}`;
  const about = [
    h("a", { href: path`#/agents/${agent}/versions/${version}` }, `${agent} v${version}`),
    revision
      ? h("a", { href: `${reference}?revision=${revision}` }, revisionName(revision))
      : t("a revision that was not kept"),
    selectionText(replay),
    moment(replay.created),
    revision !== latest && h("a", { href: reference }, t("The reference has changed since")),
  ];
  return [
    h(
      ".grows",
      h("h1", replay.reference_name),
      h(
        "p.muted",
        about.filter(Boolean).map((part, index) => [index > 0 && " · ", part]),
      ),
    ),
    h(
      ".row",
      replay.state !== "running" && button(t("Replay again"), () => replayAgain(replay, report), { symbol: "replay" }),
      report &&
        button(t("Download"), () => chooseDownload(`/replays/${replay.id}`), { symbol: "download", reads: true }),
    ),
  ];
}

export async function replayPage({ signal }, id) {
  const address = path`/replays/${id}`;
  const [header, body] = [h("header.page-header"), h(".stack.spacious")];
  let report, controls, concluded;

  function showReport(replay) {
    controls ??= acceptance(replay, report, () => refresh());
    controls.update(replay);
    const acceptable =
      session.write && report.overall.identical_turns + report.overall.error_turns < report.overall.num_turns;
    fill(body, replayView(report, controls.forTurn, controls.forChange), acceptable && keyboardHelp());
  }

  const refresh = await live(signal, address, async (replay) => {
    // A person's verdict changes a finished report.
    const conclusion = JSON.stringify([replay.conclusion, replay.summary, replay.overruled]);
    const isNew = replay.state === "done" && conclusion !== concluded;
    if (isNew) [report, concluded] = [await api.get(`${address}/report`), conclusion];
    refill(header, replayHeader(replay, report));
    if (isNew) showReport(replay);
    else if (controls) controls.update(replay);
    else
      refill(
        body,
        unfinished(replay, () => api.post(`${address}/cancel`).then(refresh)),
      );
  });
  listenToKeyboard(body, signal);
  return h(".stack.spacious", backLink("#/replays", t("Replays")), header, body);
}
