import { go } from "../lib/address.js";
import { api, session } from "../lib/api.js";
import { connectionFields, roleName, warnOfDroppedKeys, withoutBlankModels } from "../lib/connection.js";
import { pageHeader, toast } from "../lib/controls.js";
import { fieldsOf } from "../lib/fields.js";
import { form, submitButton } from "../lib/form.js";
import { draftOf, forgetDraft } from "../lib/unsaved.js";
import { card, h, notice, t } from "../shared.js";
import { endpointSection } from "./endpoints.js";
import { editable, saveSettings } from "./saving.js";
import { tokenSection } from "./tokens.js";

const labels = () => ({
  simulator: roleName("simulator"),
  arbiter: roleName("arbiter"),
  concurrency: t("Conversations at once"),
  token_budget: t("Token budget per run"),
  rate_limit: t("Conversations a minute"),
  worker_concurrency: t("At once on one worker"),
  timeout: t("Timeout, seconds"),
  retries: t("Retries"),
});

function limitFields(draft) {
  const number = (name, options) => fieldsOf(draft).number(name, labels()[name], options);
  const unlimited = { min: 1, placeholder: t("No limit") };
  return h(
    ".fields",
    number("concurrency", { min: 1, required: true }),
    number("token_budget", unlimited),
    number("rate_limit", unlimited),
    number("worker_concurrency", unlimited),
    number("timeout", { min: 0, step: "any", required: true }),
    number("retries", { min: 0, required: true }),
  );
}

export async function settingsPage({ signal }) {
  const isAdmin = session.role === "admin";
  const [settings, endpoints, tokens] = await Promise.all([
    api.get("/settings"),
    endpointSection(signal),
    isAdmin && tokenSection(signal),
  ]);
  const { warnings, workers } = settings;
  const { base, value: draft } = draftOf("settings", editable(settings), { base: settings, tidied: withoutBlankModels });
  async function save() {
    const saved = await saveSettings(base, draft, labels());
    if (!saved) return;
    forgetDraft("settings");
    toast(t("Settings saved."));
    warnOfDroppedKeys(saved.dropped_keys);
    go("#/settings");
  }
  const model = (role, hint) => card(roleName(role), hint, connectionFields(draft, role, base.keys[role]));
  const fields = form(
    save,
    h(
      ".columns",
      model("simulator", t("The model that plays the client and drafts simulations.")),
      model("arbiter", t("The model that judges each dialog.")),
    ),
    card(t("Limits"), t("Shared by all agents and workers."), limitFields(draft)),
    isAdmin && h("footer.row", submitButton(t("Save"))),
  );
  if (!isAdmin) for (const control of fields.elements) control.disabled = true;
  return h(
    ".stack.spacious",
    pageHeader(t("Settings"), `Turnproof ${session.version} · ${t("{n} worker|{n} workers", { n: workers })}`),
    !isAdmin && h("p.muted", t("Only an administrator can change these settings.")),
    warnings.map((warning) => notice("warn", warning.message ?? warning)),
    fields,
    endpoints,
    tokens,
  );
}
