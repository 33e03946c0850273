// References, and the replays that were made of them.

import { byPerson } from "../agents/frame.js";
import { uploadLog } from "../audit/upload.js";
import { api } from "../lib/api.js";
import { button, pageHeader } from "../lib/controls.js";
import { live, liveList, livePages } from "../lib/live.js";
import { emptyState, h, moment, t } from "../shared.js";
import { startReplay } from "./forms.js";
import { referenceActions, referenceFacts } from "./reference.js";
import { replayBadge, selectionText } from "./replay.js";
import { revisionName } from "./revisions.js";

function referenceRow(reference, refresh) {
  return [
    h(
      ".grows",
      h("a.covers.clipped", { href: `#/replays/references/${reference.id}` }, reference.name),
      h("small.muted", referenceFacts(reference)),
    ),
    button(t("Start a replay"), () => startReplay(reference), { symbol: "play" }),
    referenceActions(reference, refresh, refresh),
  ];
}

function replayRow(replay) {
  const { overall } = replay;
  const measured =
    overall &&
    t("Degraded turns: {degraded} of {total}. Not tested: {errors}.", {
      degraded: overall.degraded_turns,
      total: overall.num_turns,
      errors: overall.error_turns,
    });
  const result = replay.overruled ? replay.summary : measured;
  const about = [replay.revision && revisionName(replay.revision), selectionText(replay), replay.error ?? result];
  return [
    h(".cell", replayBadge(replay), byPerson(replay)),
    h(
      ".grows",
      h(
        "a.covers.clipped",
        { href: `#/replays/${replay.id}` },
        `${replay.reference_name} → ${replay.agent} v${replay.version}`,
      ),
      h("small.muted.clipped", about.filter(Boolean).join(" · ")),
    ),
    replay.on_save && h("span.tag", t("On save")),
    h("small.cell.end.muted.wide-only", moment(replay.created)),
  ];
}

export async function replaysPage({ signal, query }) {
  const refresh = () => Promise.all(watchers.map((ask) => ask()));
  const references = liveList(
    "id",
    (reference) => referenceRow(reference, refresh),
    () =>
      emptyState(
        "upload",
        t("No references yet"),
        t(
          "A reference is a set of dialogs from a time when the agent worked well. Upload a log, or pick dialogs in Audit.",
        ),
      ),
  );
  const replays = liveList("id", replayRow, () =>
    emptyState("replay", t("No replays yet"), t("Start one from a reference to see which answers have changed.")),
  );
  const pages = h("div");
  const watchers = await Promise.all([
    live(signal, "/references", ({ items }) => references.update(items)),
    livePages({ signal, query }, "/replays", replays, pages),
  ]);
  return h(
    ".stack.spacious",
    pageHeader(
      t("Replays"),
      t("Play recorded dialogs to a version and see what changed."),
      h("a.button", { href: "#/audit" }, t("Pick in Audit")),
      button(t("Upload a log"), () => uploadLog(true).then(refresh), { symbol: "upload", kind: "primary" }),
    ),
    h("h2", t("References")),
    references.element,
    h("h2.apart", t("Recent replays")),
    replays.element,
    pages,
  );
}
