// The dialogs of a reference: reading, finding, tagging and taking out.

import { rememberQuery, withQuery } from "../lib/address.js";
import { api, session } from "../lib/api.js";
import { button, pager, showFailure, toast } from "../lib/controls.js";
import { fieldsOf } from "../lib/fields.js";
import { ask } from "../lib/form.js";
import { refill } from "../lib/live.js";
import { badge, chips, emptyState, fold, h, notice, searchBox, t, transcript } from "../shared.js";
import { startReplay } from "./forms.js";
import { undoRevision } from "./revisions.js";

/**
 * @typedef {{role: string, content: string, also?: string[], samples?: (string | Message[])[]}} Message
 * @typedef {{dialog_id: string, tags: string[], turns: number, samples: number, twin: string | null,
 *   messages: Message[]}} Held
 * @typedef {{total: number, items: Held[], tags: Record<string, number>, twins: number}} Listing
 * @typedef {import("./reference.js").Reference} Reference
 */

const PAGE_SIZE = 50;

/** @param {(string | Message[])[]} replies */
const drawReplies = (replies) =>
  replies.map((reply) => transcript(Array.isArray(reply) ? reply : [{ role: "assistant", content: reply }]));

/**
 * The transcript, broken off after each answer that has other right ones.
 * @param {Message[]} messages
 */
function withAlternatives(messages) {
  const parts = [];
  let start = 0;
  for (const [index, { also, samples }] of messages.entries()) {
    if (!also && !samples && index < messages.length - 1) continue;
    parts.push(
      transcript(messages.slice(start, index + 1)),
      also && fold("details.others", t("Also right: {count}", { count: also.length }), () => drawReplies(also), true),
      samples && fold("details.others", t("Samples: {count}", { count: samples.length }), () => drawReplies(samples)),
    );
    start = index + 1;
  }
  return parts;
}

/** @param {Held} dialog */
function summary({ dialog_id: id, tags, turns, samples, twin, messages }) {
  const size = [t("{n} turn|{n} turns", { n: turns }), samples && t("{n} sample|{n} samples", { n: samples })];
  const about = [id, ...size, tags.map((tag) => `#${tag}`).join(" ")];
  return [
    h(
      ".grows",
      h("b.clipped", messages.find(({ role }) => role === "user")?.content || t("No text")),
      h("small.muted.clipped", about.filter(Boolean).join(" · ")),
    ),
    twin && badge("flaky", t("Has a twin")),
  ];
}

/**
 * @param {string} address The reference's, in the API.
 * @param {Record<string, string>} filter Kept in the page's address.
 * @param {() => unknown} changed
 */
export function heldDialogs(address, filter, changed) {
  const [kinds, list, pages] = [h("div"), h(".stack.tight"), h("div")];
  const picking = h("footer.savebar.card.held-actions", { hidden: true });
  /** @type {[Set<string>, Set<string>]} */
  const [picked, unfolded] = [new Set(), new Set()];
  /** @type {Reference} */
  let reference;
  /** @type {Listing} */
  let listing;
  let [editable, asked] = [false, 0];

  /**
   * @param {string[]} dialogs
   * @param {object} how
   */
  async function edit(dialogs, how) {
    const { revision } = await api.post(`${address}/revisions`, { dialogs, ...how });
    for (const id of dialogs) picked.delete(id);
    await changed();
    drawList();
    return revision;
  }

  /** @param {string[]} dialogs */
  async function takeOut(dialogs) {
    const revision = await edit(dialogs, { action: "remove" });
    const undo = () => undoRevision(reference.id, revision).then(changed);
    toast(h(".row", t("{n} dialog taken out|{n} dialogs taken out", { n: dialogs.length }), button(t("Undo"), undo)));
  }

  function changeTag() {
    const draft = { action: "tag" };
    const fields = fieldsOf(draft);
    const known = Object.keys(listing.tags).map((value) => h("option", { value }));
    const content = [
      fields.text("tag", t("Tag"), { required: true, list: "tags" }),
      h("datalist", { id: "tags" }, known),
      fields.select("action", t("For the picked dialogs"), [
        ["tag", t("Give it")],
        ["untag", t("Take it off")],
      ]),
    ];
    return ask(t("Tags"), content, t("Save"), () => edit([...picked], draft));
  }

  function drawPicking() {
    const pickPage = () => {
      for (const { dialog_id: id } of listing.items) picked.add(id);
      drawList();
    };
    const untick = () => {
      picked.clear();
      drawList();
    };
    picking.hidden = !picked.size;
    refill(
      picking,
      h("span.grows", t("{n} dialog picked|{n} dialogs picked", { n: picked.size })),
      button(t("Pick this page"), pickPage, { kind: "quiet" }),
      button(t("Untick all"), untick, { kind: "quiet" }),
      button(t("Tags"), changeTag),
      button(t("Replay them"), () => startReplay(reference, { only: [...picked] })),
      button(t("Take out"), () => takeOut([...picked]), { kind: "danger" }),
    );
  }

  /** @param {Held} dialog */
  function row(dialog) {
    const id = dialog.dialog_id;
    const oninput = () => {
      if (!picked.delete(id)) picked.add(id);
      drawPicking();
    };
    const warning = t(
      "{twin} has the same questions and other answers. If they disagree, take the wrong one out.",
      dialog,
    );
    const content = () => h(".stack", dialog.twin && notice("warn", warning), withAlternatives(dialog.messages));
    const details = fold("details.card.dialog.grows", summary(dialog), content, unfolded.has(id));
    details.addEventListener("toggle", () => (details.open ? unfolded.add(id) : unfolded.delete(id)));
    const box = { "type": "checkbox", "checked": picked.has(id), "aria-label": t("Pick this dialog"), oninput };
    return h(".held", editable && h("input", box), details);
  }

  /** @param {number} offset */
  const turnTo = (offset) => find({ offset });

  /** @param {string} kind */
  const choose = (kind) => find(kind === "twins" ? { twins: "true", tag: "" } : { twins: "", tag: kind.slice(1) });

  function drawList() {
    const { items, total } = listing;
    refill(list, items.length ? items.map(row) : emptyState("search", t("Nothing matches these filters")));
    refill(pages, pager(Number(filter.offset) || 0, PAGE_SIZE, total, turnTo, [t("Previous"), t("Next")]));
    drawPicking();
  }

  function drawKinds() {
    const choices = [
      ["", t("All")],
      ...(listing.twins || filter.twins ? [["twins", t("With a twin"), listing.twins]] : []),
      ...Object.entries({ ...(filter.tag && { [filter.tag]: 0 }), ...listing.tags }).map(([tag, count]) => [
        `#${tag}`,
        `#${tag}`,
        count,
      ]),
    ];
    const chosen = filter.tag ? `#${filter.tag}` : (filter.twins && "twins") || "";
    refill(kinds, choices.length > 1 && chips(t("Tags"), choices, chosen, choose));
  }

  async function load() {
    const mine = ++asked;
    const { revision, q, tag, twins, offset } = filter;
    const answer = await api.get(
      withQuery(`${address}/dialogs`, { revision, q, tag, twins, offset, limit: PAGE_SIZE }),
    );
    if (mine !== asked) return;
    listing = answer;
    drawKinds();
    drawList();
  }

  /** @param {object} values */
  function find(values) {
    if (!list.isConnected) return;
    rememberQuery(Object.assign(filter, { offset: 0 }, values));
    load().catch(showFailure);
  }

  /**
   * @param {Reference} current
   * @param {boolean} isNewest
   */
  function show(current, isNewest) {
    [reference, editable] = [current, isNewest && /** @type {any} */ (session).write];
    if (!editable) picked.clear();
    return load();
  }

  const search = searchBox(t("Search dialogs"), filter.q, (/** @type {string} */ q) => find({ q }));
  return {
    element: h("section.stack", h("h2", t("Dialogs")), h(".toolbar", kinds, search), list, pages, picking),
    show,
  };
}
