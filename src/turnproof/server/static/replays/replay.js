import { path } from "../lib/address.js";
import { api, session } from "../lib/api.js";
import { backLink, button, downloadLink } from "../lib/controls.js";
import { live, refill } from "../lib/live.js";
import { badge, emptyState, fill, h, moment, nameOf, notice, replayView, t } from "../shared.js";
import { acceptance, keyboardHelp, listenToKeyboard } from "./accepting.js";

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

export async function replayPage({ signal }, id) {
  const address = path`/replays/${id}`;
  const [header, body] = [h("header.page-header"), h(".stack.spacious")];
  let report;
  const refresh = await live(signal, address, async (replay) => {
    if (report) return;
    const agent = h(
      "a",
      { href: path`#/agents/${replay.agent}/versions/${replay.version}` },
      `${replay.agent} v${replay.version}`,
    );
    fill(
      header,
      h(".grows", h("h1", replay.reference_name), h("p.muted", agent, ` · ${moment(replay.created)}`)),
      replay.state === "done" && downloadLink("report.json", `${address}/report`),
    );
    if (replay.state !== "done")
      return refill(
        body,
        unfinished(replay, () => api.post(`${address}/cancel`).then(refresh)),
      );
    report = await api.get(`${address}/report`);
    const acceptable =
      session.write && report.overall.identical_turns + report.overall.error_turns < report.overall.num_turns;
    fill(body, replayView(report, acceptance(replay)), acceptable && keyboardHelp());
    listenToKeyboard(body, signal);
  });
  return h(".stack.spacious", backLink("#/replays", t("Replays")), header, body);
}
