// A reference's page: its dialogs beside its revisions.

import { go, path, rememberQuery, withQuery } from "../lib/address.js";
import { api } from "../lib/api.js";
import { backLink, button, iconButton } from "../lib/controls.js";
import { confirmRemoval } from "../lib/form.js";
import { live, refill } from "../lib/live.js";
import { h, icon, notice, t } from "../shared.js";
import { editReference, startReplay } from "./forms.js";
import { heldDialogs } from "./held-dialogs.js";
import { revisionList, revisionName } from "./revisions.js";
import { addSamples, samplingState } from "./samples.js";

/**
 * @typedef {{id: number, name: string, revision: number, dialogs: number, turns: number, on_save: string[]}} Reference
 * @typedef {Reference & {sampling: import("./samples.js").Sampling | null}} Details
 */

/** @param {Reference} reference */
export function referenceFacts({ revision, dialogs, turns, on_save: agents }) {
  const size = [t("{n} dialog|{n} dialogs", { n: dialogs }), t("{n} turn|{n} turns", { n: turns })];
  const onSave = agents.length ? [t("on every save of {names}", { names: agents.join(", ") })] : [];
  return [...size, revisionName(revision), ...onSave].join(" · ");
}

/**
 * @param {Reference} reference
 * @param {() => unknown} edited
 * @param {() => unknown} deleted
 * @param {number} [revision] The one to export.
 */
export function referenceActions(reference, edited, deleted, revision) {
  const { id, name } = reference;
  const remove = () =>
    confirmRemoval(
      t("Delete “{name}”?", { name }),
      t("Its revisions and its replays are deleted with it."),
      t("Delete"),
      () => api.delete(`/references/${id}`).then(deleted),
    );
  const href = withQuery(`/api/references/${id}/export`, { revision });
  return h(
    ".actions",
    iconButton("edit", t("Edit"), () => editReference(reference).then(edited)),
    h("a.button.quiet", { href, "download": true, "title": t("Export"), "aria-label": t("Export") }, icon("download")),
    iconButton("trash", t("Delete"), remove),
  );
}

/**
 * @param {Reference} reference
 * @param {number} number
 */
function earlierNotice({ id, revision }, number) {
  const newest = `#/replays/references/${id}`;
  const restore = () => api.post(`/references/${id}/revisions/${number}/restore`).then(() => go(newest));
  const text = t("This is revision {number}. New replays use revision {newest}.", { number, newest: revision });
  return notice(
    "warn",
    h(
      ".row",
      h("span.grows", text),
      button(t("Restore this revision"), restore),
      h("a.button", { href: newest }, t("Show the newest")),
    ),
  );
}

/**
 * @param {{signal: AbortSignal, query: Record<string, string>}} visit
 * @param {string} id
 */
export async function referencePage({ signal, query }, id) {
  const address = path`/references/${id}`;
  const [header, state] = [h("header.page-header"), h(".stack")];
  const changed = () => refresh();
  const [dialogs, revisions] = [heldDialogs(address, query, changed), revisionList(address, changed)];
  let drawn = 0;

  /** @param {Details} reference */
  async function draw(reference) {
    // Or the page would turn into an earlier revision's at the first change that is made on it.
    if (Number(query.revision) === reference.revision) rememberQuery(Object.assign(query, { revision: "" }));
    const shown = Number(query.revision) || reference.revision;
    const isNewest = shown === reference.revision;
    const sampling = reference.sampling?.state === "running";
    refill(
      header,
      h(".grows", h("h1", reference.name), h("p.muted", isNewest ? referenceFacts(reference) : revisionName(shown))),
      h(
        ".row",
        isNewest && [
          button(t("Start a replay"), () => startReplay(reference), { symbol: "play", kind: "primary" }),
          button(t("Add samples"), () => addSamples(reference).then(changed), { symbol: "plus", disabled: sampling }),
        ],
        referenceActions(reference, changed, () => go("#/replays"), shown),
      ),
    );
    refill(state, isNewest ? samplingState(reference, changed) : earlierNotice(reference, shown));
    state.hidden = !state.children.length;
    if (drawn !== reference.revision) await Promise.all([dialogs.show(reference, isNewest), revisions.show(shown)]);
    drawn = reference.revision;
  }

  /** @type {() => Promise<void>} */
  const refresh = await live(signal, address, draw);
  return h(
    ".stack.spacious",
    backLink("#/replays", t("Replays")),
    header,
    state,
    h(".with-side", dialogs.element, revisions.element),
  );
}
