// The endpoints that administrators have set up.

import { api, session } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { confirmRemoval } from "../lib/form.js";
import { live, liveList } from "../lib/live.js";
import { h, t } from "../shared.js";

/** @typedef {{id: number, url: string, protocol: string | null}} Endpoint */

/** @param {Endpoint} endpoint */
function withdraw({ id, url }) {
  const text = t("Agents and models that use {url} stop running until an administrator saves them again.", { url });
  return confirmRemoval(t("Withdraw this endpoint?"), text, t("Withdraw"), () => api.delete(`/endpoints/${id}`));
}

/** @param {AbortSignal} signal */
export async function endpointSection(signal) {
  const isAdmin = /** @type {{role?: string}} */ (session).role === "admin";
  /** @param {Endpoint} endpoint */
  const row = (endpoint) => [
    h(".grows", h("b.clipped", { title: endpoint.url }, endpoint.url)),
    endpoint.protocol && h("span.tag", endpoint.protocol === "handler" ? t("Handler") : endpoint.protocol),
    isAdmin && button(t("Withdraw"), () => withdraw(endpoint).then(refresh), { kind: "quiet" }),
  ];
  const list = liveList("id", row, () => h(".item.muted", t("None yet.")));
  /** @param {{items: Endpoint[]}} answer */
  const draw = ({ items }) => list.update(items);
  const refresh = await live(signal, "/endpoints", draw);
  const hint = t("Authors reach only these. An administrator adds one by saving it in an agent or in Settings.");
  return [h("div", h("h2", t("Endpoints")), h("small.muted", hint)), list.element];
}
