// All dialogs in one list. The filters live in the address.

import { rememberQuery, withQuery } from "../lib/address.js";
import { agentNames, api, session } from "../lib/api.js";
import { button, pageHeader, pager, showFailure } from "../lib/controls.js";
import { asChoice } from "../lib/fields.js";
import { live, liveList, refill } from "../lib/live.js";
import { badge, emptyState, fill, h, icon, intervalText, moment, nameOf, percent, searchBox, t } from "../shared.js";
import { picking } from "./picking.js";
import { sourceMark, sourceNames } from "./sources.js";
import { uploadLog } from "./upload.js";

const PAGE_SIZE = 50;
const OUTCOMES = ["passed", "failed", "undecided", "void", "error"];

let lastFilter = {};

/** The list as the reader left it. */
export const auditAddress = () => withQuery("#/audit", lastFilter);

function dialogRow(dialog, picks) {
  const version = dialog.version && `v${dialog.version}`;
  const about = [
    dialog.agent,
    version,
    dialog.simulation ?? dialog.dialog_id,
    t("{n} turn|{n} turns", { n: dialog.turns }),
    dialog.tags.map((tag) => `#${tag}`).join(" "),
  ];
  const found = dialog.snippet.map((piece, index) => (index % 2 ? h("mark", piece) : piece));
  const repeatsTitle = dialog.snippet.join("") === dialog.preview;
  const title = repeatsTitle ? found : dialog.preview;
  return [
    session.write && picks.box(dialog.id),
    h(
      ".grows",
      h("a.covers.clipped", { href: `#/audit/${dialog.id}` }, dialog.preview ? title : t("No text")),
      found.length > 0 && !repeatsTitle && h(".snippet", found),
      h("small.muted.clipped", about.filter(Boolean).join(" · ")),
    ),
    h(".cell.slim", sourceMark(dialog.source)),
    h(
      ".cell.slim",
      dialog.outcome && badge(dialog.outcome),
      dialog.reviewed && h("small.muted.clipped", t("by a person")),
    ),
    h("small.cell.end.muted.wide-only", moment(dialog.local_time ?? dialog.created)),
  ];
}

function filterBar(filter, agents, tags, change) {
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
  // The address may name an agent that is gone, or a rare tag.
  const withChosen = (key, names) => [...new Set([...names, filter[key]].filter(Boolean))].map(asChoice);
  return h(
    ".stack.tight.filters",
    h(
      ".toolbar",
      searchBox(t("Search dialogs"), filter.q, (q) => change({ q })),
      (tags.length > 0 || filter.tag) && select("tag", t("Tag"), t("Any tag"), withChosen("tag", tags)),
      removable("simulation", t("Simulation")),
      removable("version", t("Version")),
    ),
    h(
      ".toolbar",
      select("agent", t("Agent"), t("Any agent"), withChosen("agent", agents)),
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

/** A time on the reader's clock, with its offset: a dialog whose log names no zone is compared by the clock alone. */
function onMyClock(day, time) {
  const local = new Date(`${day}T${time}`);
  if (Number.isNaN(local.getTime())) return undefined;
  const minutes = Math.round(-local.getTimezoneOffset());
  const offset = new Date(Math.abs(minutes) * 60_000).toJSON().slice(11, 16);
  return `${day}T${time}${minutes < 0 ? "-" : "+"}${offset}`;
}

/** The days of the filter are the reader's days, as the list shows them, and not the server's. */
function conditions({ agent, source, outcome, simulation, version, tag, q, since, until }) {
  const days = { since: since && onMyClock(since, "00:00:00"), until: until && onMyClock(until, "23:59:59.999") };
  return { agent, source, outcome, simulation, version, tag, q, ...days };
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
  const [agreement, filters, pages] = [h("div"), h("div"), h("div")];
  const matching = async () => (await api.get(withQuery("/dialogs/ids", conditions(filter)))).ids;
  const picks = picking(matching, () => change({}));

  function change(values) {
    if (signal.aborted) return;
    rememberQuery(Object.assign(filter, { offset: 0 }, values));
    Promise.all([refresh(), refreshAgreement()]).catch(showFailure);
  }

  async function drawFilters() {
    const [agents, tags] = await Promise.all([agentNames(), api.get("/dialogs/tags")]);
    fill(filters, filterBar(filter, agents, tags.items, change));
  }

  async function upload() {
    if (!(await uploadLog(false))) return;
    change({});
    await drawFilters();
  }

  const list = liveList(
    "id",
    (dialog) => dialogRow(dialog, picks),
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
  const [, refresh, refreshAgreement] = await Promise.all([
    drawFilters(),
    live(
      signal,
      () => withQuery("/dialogs", { ...conditions(filter), offset: filter.offset, limit: PAGE_SIZE }),
      ({ items, total }) => {
        list.update(items);
        picks.update({ items, total });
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
    pageHeader(t("Audit"), agreement, button(t("Upload a log"), upload, { symbol: "upload" })),
    filters,
    h(".stack.tight", session.write && picks.header, list.element),
    pages,
    picks.bar,
  );
}
