// The page of report.html.

import { candidatesView } from "./candidates-view.js";
import { fill, h } from "./dom.js";
import { moment, t } from "./i18n.js";
import { preferences } from "./preferences.js";
import { replayView } from "./replay-view.js";
import { simulationsView } from "./simulations-view.js";
import { brand, switches } from "./widgets.js";

const results = JSON.parse(document.getElementById("results").textContent);
const root = document.body.appendChild(h(".standalone"));

function drawReport() {
  for (const [path, wording] of results.wordings) {
    path.slice(0, -1).reduce((node, step) => node[step], results)[path.at(-1)] = wording[preferences.language];
  }
  const [kind, view] = results.candidates
    ? [t("Candidates"), candidatesView]
    : results.simulations
      ? [t("Simulation report"), simulationsView]
      : [t("Replay report"), replayView];
  const title = h("span.muted.clipped.grows", `${kind} · ${moment(results.created)}`);
  fill(root, h("header.masthead", brand(), title, switches(drawReport)), h("main", view(results)));
}

drawReport();
