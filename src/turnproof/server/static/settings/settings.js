import { go } from "../lib/address.js";
import { api, session } from "../lib/api.js";
import { connectionFields, roleName, warnOfDroppedKeys, withoutBlankModels } from "../lib/connection.js";
import { pageHeader, toast } from "../lib/controls.js";
import { fieldsOf } from "../lib/fields.js";
import { form, submitButton } from "../lib/form.js";
import { card, h, notice, t } from "../shared.js";
import { tokenSection } from "./tokens.js";

function limitFields(draft) {
  const fields = fieldsOf(draft);
  const unlimited = { min: 1, placeholder: t("No limit") };
  return h(
    ".fields",
    fields.number("concurrency", t("Conversations at once"), { min: 1, required: true }),
    fields.number("token_budget", t("Token budget per run"), unlimited),
    fields.number("rate_limit", t("Conversations a minute"), unlimited),
    fields.number("worker_concurrency", t("At once on one worker"), unlimited),
    fields.number("timeout", t("Timeout, seconds"), { min: 0, step: "any", required: true }),
    fields.number("retries", t("Retries"), { min: 0, required: true }),
  );
}

export async function settingsPage({ signal }) {
  const [settings, tokens] = await Promise.all([api.get("/settings"), session.write && tokenSection(signal)]);
  const { keys, warnings, workers, allowed, ...draft } = settings;
  async function save() {
    const saved = await api.put("/settings", withoutBlankModels(draft));
    toast(t("Settings saved."));
    warnOfDroppedKeys(saved.dropped_keys);
    go("#/settings");
  }
  const model = (role, hint) => card(roleName(role), hint, connectionFields(draft, role, keys[role]));
  return h(
    ".stack.spacious",
    pageHeader(t("Settings"), `Turnproof ${session.version} · ${t("{n} worker|{n} workers", { n: workers })}`),
    warnings.map((warning) => notice("warn", warning.message ?? warning)),
    form(
      save,
      h(
        ".columns",
        model("simulator", t("The model that plays the client and drafts simulations.")),
        model("arbiter", t("The model that judges each dialog.")),
      ),
      card(t("Limits"), t("Shared by all agents and workers."), limitFields(draft)),
      h("footer.row", submitButton(t("Save"))),
    ),
    tokens,
  );
}
