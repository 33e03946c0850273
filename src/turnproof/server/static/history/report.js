// The report of a run that was published from elsewhere.

import { go, path } from "../lib/address.js";
import { api, signerName } from "../lib/api.js";
import { backLink, downloadLink, iconButton } from "../lib/controls.js";
import { confirmRemoval } from "../lib/form.js";
import { simulationsView } from "../report/simulations-view.js";
import { h, moment, replayView, t } from "../shared.js";
import { releaseName } from "./runs.js";

/**
 * @param {unknown} _visit
 * @param {string} name
 * @param {string} id
 */
export async function publishedPage(_visit, name, id) {
  const [history, address] = [path`#/agents/${name}/history`, path`/agents/${name}/history/${id}`];
  const [run, report] = await Promise.all([api.get(address), api.get(`${address}/report`)]);
  const remove = () =>
    confirmRemoval(t("Delete this run?"), t("Its report is deleted from the history."), t("Delete"), async () => {
      await api.delete(address);
      go(history);
    });
  const origin = [name, run.commit, signerName(run.author), moment(run.created)];
  return h(
    ".stack.spacious",
    backLink(history, t("History")),
    h(
      "header.page-header",
      h(".grows", h("h1.clipped", releaseName(run)), h("p.muted.clipped", origin.filter(Boolean).join(" · "))),
      h(
        ".row",
        downloadLink(report.simulations ? "simulations.json" : "report.json", `${address}/report`),
        iconButton("trash", t("Delete this run"), remove),
      ),
    ),
    report.simulations ? simulationsView(report) : replayView(report, undefined),
  );
}
