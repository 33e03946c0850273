// One dialog, with the arbiter's verdict and a person's.

import { makeSimulation } from "../agents/adding.js";
import { go, path } from "../lib/address.js";
import { api, signerName } from "../lib/api.js";
import { backLink, button, iconButton } from "../lib/controls.js";
import { fieldsOf } from "../lib/fields.js";
import { confirmRemoval } from "../lib/form.js";
import { live, refill } from "../lib/live.js";
import { draftOf, forgetDraft } from "../lib/unsaved.js";
import {
  assessment,
  badge,
  card,
  facts,
  fill,
  fold,
  h,
  moment,
  nameOf,
  notice,
  t,
  transcript,
  turnView,
} from "../shared.js";
import { auditAddress } from "./list.js";
import { picked } from "./picking.js";
import { keepAsReference } from "./references.js";
import { sourceMark } from "./sources.js";

const isOverruled = ({ verdict, outcome }) => Boolean(verdict) && outcome !== verdict;

function removeDialog(dialog) {
  const { id } = dialog;
  const text = isOverruled(dialog)
    ? t("The person's verdict is deleted with it, and the machine's counts again: {verdict}.", {
        verdict: nameOf(dialog.verdict),
      })
    : t("This cannot be undone.");
  return confirmRemoval(t("Delete this dialog?"), text, t("Delete"), async () => {
    await api.delete(`/dialogs/${id}`);
    picked.delete(id);
    go(auditAddress());
  });
}

function dialogHeader(dialog) {
  const agent = dialog.agent && h("a", { href: path`#/agents/${dialog.agent}/simulations` }, dialog.agent);
  const version = dialog.version && t("Version {version}", { version: String(dialog.version) });
  const replay = dialog.replay && h("a", { href: `#/replays/${dialog.replay}` }, t("Replay report"));
  const chat =
    dialog.source === "chat" &&
    h("a", { href: path`#/agents/${dialog.agent}/chat?dialog=${dialog.id}` }, t("Continue the chat"));
  const about = [agent, version, replay, chat, moment(dialog.local_time ?? dialog.created)].filter(Boolean);
  return [
    h(
      ".grows",
      h(
        ".row.title",
        h("h1", dialog.dialog_id),
        sourceMark(dialog.source),
        dialog.outcome && badge(dialog.outcome),
        dialog.reviewed && h("small.muted", t("by a person")),
      ),
      h(
        "p.muted",
        about.map((part, index) => [index > 0 && " · ", part]),
      ),
    ),
    h(
      ".row",
      button(t("Make a simulation"), () => makeSimulation(dialog), { symbol: "play" }),
      button(t("Keep as a reference"), () => keepAsReference(dialog.agent ?? t("Reference"), [dialog.id]), {
        symbol: "check",
      }),
      iconButton("trash", t("Delete"), () => removeDialog(dialog)),
    ),
  ];
}

function reviewPanel(dialog, refresh) {
  const { id, review, verdict } = dialog;
  const address = `/dialogs/${id}/review`;
  if (review) {
    return card(
      isOverruled(dialog) ? t("Overruled by a person") : t("Reviewed by a person"),
      `${signerName(review.author)} · ${moment(review.created)}`,
      h("div", badge(review.outcome)),
      review.note && h("p", review.note),
      h(
        "div",
        button(t("Withdraw the review"), () => api.delete(address).then(refresh)),
      ),
    );
  }
  const draft = draftOf(address, {}).value;
  const decide = (outcome) => async () => {
    await api.put(address, { ...draft, outcome });
    forgetDraft(address);
    await refresh();
  };
  return card(
    t("Your verdict"),
    verdict && t("It takes the place of the arbiter's."),
    fieldsOf(draft).area("note", t("Note"), { placeholder: t("Optional") }),
    h(
      ".row",
      button(t("Passed"), decide("passed"), { symbol: "check", kind: "good toned grows" }),
      button(t("Failed"), decide("failed"), { symbol: "cross", kind: "bad toned grows" }),
    ),
  );
}

export async function dialogPage({ signal }, id) {
  const [header, chat, side] = [h("header.page-header"), h(".stack.spacious"), h(".stack.spacious")];
  const refresh = await live(signal, path`/dialogs/${id}`, (dialog) => {
    const run = dialog.result?.outcome && dialog.result;
    const flagged =
      dialog.source === "replay"
        ? (dialog.result?.turns.filter((turn) => turn.reasons.length || turn.error) ?? [])
        : [];
    const metadata = Object.entries(dialog.metadata);
    refill(header, dialogHeader(dialog));
    fill(
      chat,
      dialog.interrupted && notice("warn", t("This attempt was interrupted and counts for nothing.")),
      h("section.card", transcript(dialog.messages, run?.evidence)),
      flagged.length > 0 &&
        h(
          ".card",
          flagged.map((turn) => turnView(turn)),
        ),
    );
    const overruled = isOverruled(dialog);
    const verdicts = [
      run && card(t("Assessment"), overruled && t("The machine's, which no longer counts."), assessment(run)),
      reviewPanel(dialog, () => refresh()),
    ];
    refill(
      side,
      overruled ? verdicts.reverse() : verdicts,
      metadata.length > 0 && fold("details.card", h("b", t("Metadata")), () => facts(metadata)),
    );
  });
  return h(".stack.spacious", backLink(auditAddress(), t("Audit")), header, h(".with-side", chat, side));
}
