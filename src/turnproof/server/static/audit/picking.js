// The ticked dialogs of Audit. They stay ticked on other pages and under other filters.

import { api } from "../lib/api.js";
import { button, showFailure, toast } from "../lib/controls.js";
import { confirmRemoval } from "../lib/form.js";
import { refill } from "../lib/live.js";
import { h, t } from "../shared.js";
import { addToReference } from "./references.js";

const DELETED_AT_ONCE = 500;

/** @type {Set<number>} */
export const picked = new Set();

/** @type {(ids: number[], on: boolean) => void} */
const pick = (ids, on) => ids.forEach((id) => (on ? picked.add(id) : picked.delete(id)));

async function deletePicked() {
  const ids = [...picked];
  for (let start = 0; start < ids.length; start += DELETED_AT_ONCE) {
    const part = ids.slice(start, start + DELETED_AT_ONCE);
    await api.post("/dialogs/delete", { ids: part });
    for (const id of part) picked.delete(id);
  }
  toast(t("{n} dialog was deleted|{n} dialogs were deleted", { n: ids.length }));
}

/**
 * A box for each row, one for all that match the filters, and a bar of what can be done with the ticked.
 * @param {() => Promise<number[]>} matching
 * @param {() => unknown} refresh
 */
export function picking(matching, refresh) {
  const bar = h("footer.savebar.picking.card");
  const all = h("input", { type: "checkbox", onchange: () => pickAll(all.checked).catch(showFailure).finally(draw) });
  const allText = h("span");
  const header = h("label.check.pick-all", all, allText);
  /** @type {Map<number, HTMLInputElement>} */
  const boxes = new Map();
  /** @type {number[]} */
  let shown = [];
  let total = 0;

  /** @param {boolean} on */
  const pickAll = async (on) => pick(await matching(), on);

  function clear() {
    picked.clear();
    draw();
  }

  async function remove() {
    const title = t("Delete {n} dialog?|Delete {n} dialogs?", { n: picked.size });
    const unseen = picked.size - shown.filter((id) => picked.has(id)).length;
    const text = [
      unseen > 0 && h("b", t("Ticked on other pages or under other filters: {count}.", { count: unseen }), " "),
      t("This cannot be undone. Their copies in references and reports stay."),
      ` ${t("Where a person overruled one, the machine's verdict counts again.")}`,
    ];
    await confirmRemoval(title, text, t("Delete"), deletePicked);
    draw();
    refresh();
  }

  async function keep() {
    if (await addToReference([...picked])) clear();
  }

  function draw() {
    for (const [id, box] of boxes) box.checked = picked.has(id);
    const here = shown.filter((id) => picked.has(id)).length;
    all.checked = here > 0 && here === shown.length && picked.size >= total;
    all.indeterminate = here > 0 && !all.checked;
    header.hidden = !total;
    allText.textContent = t("Pick all: {count}", { count: total });
    bar.hidden = !picked.size;
    refill(
      bar,
      h("span.grows", t("{n} dialog picked|{n} dialogs picked", { n: picked.size })),
      button(t("Untick all"), clear),
      button(t("Delete"), remove, { symbol: "trash" }),
      button(t("Add to a reference"), keep, { kind: "primary" }),
    );
  }

  return {
    header,
    bar,
    /** @param {number} id */
    box(id) {
      const oninput = () => {
        pick([id], box.checked);
        draw();
      };
      const box = h("input", { "type": "checkbox", "aria-label": t("Pick this dialog"), oninput });
      boxes.set(id, box);
      return box;
    },
    /** @param {{items: {id: number}[], total: number}} page */
    update(page) {
      [shown, total] = [page.items.map(({ id }) => id), page.total];
      draw();
    },
  };
}
