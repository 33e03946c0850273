// How to reach an agent or a model, with a button that tries it.

import { duration, fill, h, notice, t } from "../shared.js";
import { api, session } from "./api.js";
import { button, showFailure, toast } from "./controls.js";
import { checkbox, fieldsOf, further } from "./fields.js";

const CONNECTION_KEYS =
  "endpoint protocol model api_key api_key_env temperature seed max_tokens stream keeps_history headers options".split(
    " ",
  );

export const roleName = (role) => ({ agent: t("Agent"), simulator: t("Simulator"), arbiter: t("Arbiter") })[role];

export function warnOfDroppedKeys(roles = []) {
  for (const role of roles) {
    toast(
      t("{role}: the stored key does not go to the new address. Enter a key for this one.", { role: roleName(role) }),
      "warn",
    );
  }
}

/** A model whose fields are all empty is no model. */
export function withoutBlankModels(owner) {
  const blank = (role) =>
    ["simulator", "arbiter"].includes(role) &&
    !Object.values(owner[role] ?? {}).some((value) => typeof value === "string" && value);
  return Object.fromEntries(Object.entries(owner).filter(([key]) => !blank(key)));
}

function tester(connection, role, agent) {
  const result = h(".grows", { role: "status" });
  async function test() {
    fill(result);
    const given = Object.fromEntries(Object.entries(connection).filter(([key]) => CONNECTION_KEYS.includes(key)));
    const failed = (error) => ({ error: error.errors?.[0]?.message ?? error.message });
    const { ok, answer, error, latency_ms } = await api
      .post("/connection-test", { connection: given, role, agent })
      .catch(failed);
    const answered = [h("b", t("Answered in {time}", { time: duration(latency_ms) })), ` ${answer?.slice(0, 300)}`];
    fill(result, ok ? notice("good", answered) : notice("bad", error));
  }
  return h(".row.tester", button(t("Test connection"), test, { symbol: "play" }), result);
}

function keyField(connection, role, stored) {
  const field = fieldsOf(connection, [role]).text("api_key", t("API key"), {
    type: "password",
    autocomplete: "new-password",
    placeholder: stored ? t("Stored. Type to replace it") : t("Optional"),
    hint: !stored && t("Stored encrypted and never shown again."),
  });
  const input = field.querySelector("input");
  input.disabled = connection.api_key === null;
  const drop = (on) => {
    Object.assign(input, { value: "", disabled: on });
    connection.api_key = on ? null : undefined;
  };
  if (stored) field.append(checkbox(t("Remove the stored key"), input.disabled, drop));
  return field;
}

/** An author is offered the endpoints that administrators have set up. */
function endpointField(fields, role) {
  const isAuthor = session.role === "author";
  const hint = isAuthor
    ? t("One that an administrator has set up, or demo:v1 to try the built-in agent.")
    : t("A URL, or demo:v1 to try the built-in agent.");
  const field = fields.text("endpoint", t("Endpoint"), {
    placeholder: "http://127.0.0.1:8000/v1",
    required: role === "agent",
    hint: role === "agent" && hint,
  });
  if (!isAuthor) return field;
  const input = field.querySelector("input");
  const list = field.appendChild(h("datalist", { id: `${input.id}-list` }));
  const usable = ({ url, protocol }) => !url.includes("***") && !["handler", "mcp"].includes(protocol);
  const option = ({ url, protocol }) => h("option", { value: url }, protocol);
  const offer = async () => fill(list, (await api.get("/endpoints")).items.filter(usable).map(option));
  input.setAttribute("list", list.id);
  input.addEventListener("focus", () => offer().catch(showFailure), { once: true });
  return field;
}

/** Edits `owner[role]`. `agent` names the agent whose stored key a test may use; without it, Settings' is used. */
export function connectionFields(owner, role, storedKey, agent) {
  const connection = (owner[role] ??= {});
  const fields = fieldsOf(connection, [role]);
  const protocols = [[undefined, t("By the endpoint")], ...session.protocols];
  return [
    endpointField(fields, role),
    JSON.stringify(connection).includes("stored_secret_") &&
      h(
        "small.muted",
        t(
          "{name} stands for a value that is stored encrypted. Leave it to keep the value, or type over it. A new address needs it typed again.",
          { name: "stored_secret_…" },
        ),
      ),
    h(".fields", fields.text("model", t("Model")), keyField(connection, role, storedKey)),
    further(
      t("Further options"),
      h(
        ".fields",
        fields.select("protocol", t("Protocol"), protocols),
        fields.number("temperature", t("Temperature"), { min: 0, step: "any" }),
        fields.number("seed", t("Seed")),
        fields.number("max_tokens", t("Most tokens in an answer"), { min: 1 }),
        fields.text("api_key_env", t("Key from a variable"), { hint: t("A name that the operator has allowed.") }),
      ),
      fields.check("stream", t("Stream the answer")),
      role === "agent" && fields.check("keeps_history", t("The agent remembers conversations itself")),
      fields.pairs("headers", t("Headers"), t("Add a header")),
      fields.json("options", t("Protocol options"), { placeholder: "{}" }),
    ),
    tester(connection, role, agent),
  ];
}
