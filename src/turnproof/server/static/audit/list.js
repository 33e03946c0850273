// All dialogs in one list. The filters live in the address.

import { rememberQuery, withQuery } from "../lib/address.js";
import { agentNames, session } from "../lib/api.js";
import { button, pageHeader, pager, showFailure } from "../lib/controls.js";
import { asChoice } from "../lib/fields.js";
import { live, liveList, refill } from "../lib/live.js";
import { badge, emptyState, fill, h, icon, intervalText, moment, nameOf, percent, searchBox, t } from "../shared.js";
import { addToReference, uploadLog } from "./references.js";
import { sourceMark, sourceNames } from "./sources.js";

const PAGE_SIZE = 50;
const OUTCOMES = ["passed", "failed", "undecided", "void", "error"];

let lastFilter = {};

/** The list as the reader left it. */
export const auditAddress = () => withQuery("#/audit", lastFilter);

function dialogRow(dialog, picked, onPick) {
  const oninput = (event) => onPick(dialog.id, event.target.checked);
  const version = dialog.version && `v${dialog.version}`;
  const about = [
    dialog.agent,
    version,
    dialog.simulation ?? dialog.dialog_id,
    t("{n} turn|{n} turns", { n: dialog.turns }),
  ];
  return [
    session.write &&
      h("input", {
        "type": "checkbox",
        "checked": picked.has(dialog.id),
        "aria-label": t("Pick this dialog"),
        oninput,
      }),
    h(
      ".grows",
      h("a.covers.clipped", { href: `#/audit/${dialog.id}` }, dialog.preview || t("No text")),
      h("small.muted.clipped", about.filter(Boolean).join(" · ")),
    ),
    h(".cell.slim", sourceMark(dialog.source)),
    h(
      ".cell.slim",
      dialog.outcome && badge(dialog.outcome),
      dialog.reviewed && h("small.muted.clipped", t("by a person")),
    ),
    h("small.cell.end.muted.wide-only", moment(dialog.created)),
  ];
}

function filterBar(filter, agents, change) {
  const select = (key, label, any, choices) =>
    h(
      "select",
      { "aria-label": label, "onchange": (event) => change({ [key]: event.target.value }) },
      [["", any], ...choices].map(([value, text]) => h("option", { value, selected: value === filter[key] }, text)),
    );
  const date = (key, label) =>
    h(
      "label.row.muted",
      label,
      h("input", { type: "date", value: filter[key], onchange: (event) => change({ [key]: event.target.value }) }),
    );
  function removable(key, label) {
    if (!filter[key]) return null;
    const remove = () => {
      element.remove();
      change({ [key]: "" });
    };
    const element = button([`${label}: ${filter[key]}`, icon("cross")], remove, { reads: true, kind: "applied" });
    return element;
  }
  // Dialogs outlive their agent, so the address may name one that is gone.
  const names = [...new Set([...agents, filter.agent].filter(Boolean))];
  return h(
    ".stack.tight.filters",
    h(
      ".toolbar",
      searchBox(t("Search dialogs"), filter.q, (q) => change({ q })),
      removable("simulation", t("Simulation")),
      removable("version", t("Version")),
    ),
    h(
      ".toolbar",
      select("agent", t("Agent"), t("Any agent"), names.map(asChoice)),
      select("source", t("Source"), t("Any source"), Object.entries(sourceNames())),
      select(
        "outcome",
        t("Outcome"),
        t("Any outcome"),
        OUTCOMES.map((outcome) => [outcome, nameOf(outcome)]),
      ),
      h("span.grows.wide-only"),
      date("since", t("From")),
      date("until", t("to")),
    ),
  );
}

/** The days of the filter are the reader's days, as the list shows them, and not the server's. */
function requestFor({ agent, source, outcome, simulation, version, q, offset, since, until }) {
  const exact = { agent, source, outcome, simulation, version, q, offset };
  const instant = (day, time) => day && new Date(`${day}T${time}`).toJSON();
  return withQuery("/dialogs", {
    ...exact,
    limit: PAGE_SIZE,
    since: instant(since, "00:00"),
    until: instant(until, "23:59:59.999"),
  });
}

function agreementLine({ reviewed, agreed, share, interval, false_passes: passes, false_failures: failures }) {
  if (!reviewed)
    return h("p.muted", t("Confirm or overrule a few verdicts to see how often the arbiter agrees with people."));
  return h(
    "p",
    { title: intervalText(interval) },
    h("b", t("The arbiter agrees with people in {share} of reviews", { share: percent(share) })),
    h(
      "span.muted",
      ` · ${t("{part} of {total}", { part: agreed, total: reviewed })} · ${t("False passes")}: ${passes} · ${t("False failures")}: ${failures}`,
    ),
  );
}

export async function auditPage({ signal, query: filter }) {
  lastFilter = filter;
  const picked = new Set();
  const [agreement, pages, picking] = [h("div"), h("div"), h("footer.savebar.card", { hidden: true })];

  function onPick(id, on) {
    if (on) picked.add(id);
    else picked.delete(id);
    picking.hidden = !picked.size;
    fill(
      picking,
      h("span.grows", t("{n} dialog picked|{n} dialogs picked", { n: picked.size })),
      button(t("Add to a reference"), () => addToReference([...picked]), { kind: "primary" }),
    );
  }

  function change(values) {
    if (signal.aborted) return;
    rememberQuery(Object.assign(filter, { offset: 0 }, values));
    Promise.all([refresh(), refreshAgreement()]).catch(showFailure);
  }

  const upload = () => button(t("Upload a log"), () => uploadLog(false).then(() => change({})), { symbol: "upload" });
  const list = liveList(
    "id",
    (dialog) => dialogRow(dialog, picked, onPick),
    () =>
      Object.values(filter).some(Boolean)
        ? emptyState("search", t("Nothing matches these filters"))
        : emptyState(
            "chat",
            t("No dialogs yet"),
            t("Simulations, replays and chats all end up here. You can also upload a log, or post dialogs to the API."),
          ),
  );
  const turnTo = (offset) => {
    change({ offset });
    scrollTo(0, 0);
  };
  const [agents, refresh, refreshAgreement] = await Promise.all([
    agentNames(),
    live(
      signal,
      () => requestFor(filter),
      ({ items, total }) => {
        list.update(items);
        refill(pages, pager(Number(filter.offset) || 0, PAGE_SIZE, total, turnTo));
      },
    ),
    live(
      signal,
      () => withQuery("/agreement", { agent: filter.agent }),
      (answer) => fill(agreement, agreementLine(answer)),
    ),
  ]);
  return h(
    ".stack.spacious",
    pageHeader(t("Audit"), agreement, upload()),
    filterBar(filter, agents, change),
    list.element,
    pages,
    picking,
  );
}
