// The page of report.html.

import { fill, h } from "./dom.js";
import { moment, t } from "./i18n.js";
import { replayView } from "./replay-view.js";
import { simulationsView } from "./simulations-view.js";
import { brand, switches } from "./widgets.js";

const results = JSON.parse(document.getElementById("results").textContent);
const root = document.body.appendChild(h(".standalone"));

function drawReport() {
  const [kind, view] = results.simulations
    ? [t("Simulation report"), simulationsView]
    : [t("Replay report"), replayView];
  const title = h("span.muted.clipped.grows", `${kind} · ${moment(results.created)}`);
  fill(root, h("header.masthead", brand(), title, switches(drawReport)), h("main", view(results)));
}

drawReport();
