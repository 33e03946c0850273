// Chooses the page for the address. Addresses are fragments, such as /#/agents/shop/simulations.

import { chatPage } from "./agents/chat.js";
import { editorPage, newAgentPage } from "./agents/editor.js";
import { agentsPage } from "./agents/list.js";
import { simulationsPage } from "./agents/simulations.js";
import { versionsPage } from "./agents/versions.js";
import { dialogPage } from "./audit/dialog.js";
import { auditPage } from "./audit/list.js";
import { agentPage, historyPage } from "./history/overview.js";
import { publishedPage } from "./history/report.js";
import { currentAddress } from "./lib/address.js";
import { api, session } from "./lib/api.js";
import { button } from "./lib/controls.js";
import { signedIn } from "./lib/signer.js";
import { replaysPage } from "./replays/list.js";
import { referencePage } from "./replays/reference.js";
import { replayPage } from "./replays/replay.js";
import { APP_RUSSIAN } from "./ru.js";
import { settingsPage } from "./settings/settings.js";
import { emptyState, fill, h, RUSSIAN, t } from "./shared.js";
import { shell } from "./shell.js";
import { signInByLink, signInPage } from "./signin.js";

Object.assign(RUSSIAN, APP_RUSSIAN);

/** A page gets {query, signal} and then whatever each `*` stands for. `signal` aborts when it is left. */
const PAGES = {
  "": agentsPage,
  "agents": agentsPage,
  "new-agent": newAgentPage,
  "agents/*": agentPage,
  "agents/*/simulations": simulationsPage,
  "agents/*/editor": editorPage,
  "agents/*/versions": versionsPage,
  "agents/*/versions/*": versionsPage,
  "agents/*/history": historyPage,
  "agents/*/history/*": publishedPage,
  "agents/*/chat": chatPage,
  "audit": auditPage,
  "audit/*": dialogPage,
  "replays": replaysPage,
  "replays/*": replayPage,
  "replays/references/*": referencePage,
  "settings": settingsPage,
};

const root = document.getElementById("app");
let visit = new AbortController();

function pageFor({ parts, query }, signal) {
  for (const [pattern, page] of Object.entries(PAGES)) {
    const steps = pattern.split("/").filter(Boolean);
    if (steps.length === parts.length && steps.every((step, index) => step === "*" || step === parts[index])) {
      return page({ query, signal }, ...parts.filter((_, index) => steps[index] === "*"));
    }
  }
  return failurePage({ code: "not_found" });
}

function failurePage({ code, message }) {
  return code === "not_found"
    ? emptyState("search", t("Nothing is at this address"), message, h("a.button", { href: "#/agents" }, t("Agents")))
    : emptyState("alert", t("This page could not be loaded"), message, button(t("Try again"), show, { reads: true }));
}

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  let page;
  try {
    await signInByLink();
    if (!session.name) await signedIn(await api.get("/session"));
    page = await pageFor(currentAddress(), signal);
  } catch (error) {
    if (!error.code) reportError(error);
    page = error.code === "unauthorized" ? signInPage(show) : failurePage(error);
  }
  if (signal.aborted) return;
  fill(root, session.name ? shell(page, show) : page);
  document.title = [root.querySelector("h1")?.textContent, "Turnproof"].filter(Boolean).join(" · ");
  (root.querySelector("[autofocus]") ?? root.querySelector("main"))?.focus({ preventScroll: true });
}

addEventListener("hashchange", async () => {
  for (const open of document.querySelectorAll("dialog")) open.close();
  await show();
  scrollTo(0, 0);
});
addEventListener("signedout", show);
show();
