import { accessName, api, signerName } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { fieldsOf, labelled } from "../lib/fields.js";
import { ask, confirmRemoval, tell } from "../lib/form.js";
import { live, liveList } from "../lib/live.js";
import { h, moment, t } from "../shared.js";

function reveal(token) {
  const input = h("input.code", { readonly: true, value: token, onfocus: () => input.select() });
  tell(t("The token is ready"), labelled(t("Access token"), input, t("Copy it now: it is not shown again.")));
}

async function createToken() {
  const draft = { role: "author" };
  const fields = fieldsOf(draft);
  const roles = ["author", "reader", "admin"].map((role) => [role, accessName(role)]);
  const content = [
    fields.text("name", t("Name"), {
      required: true,
      hint: t("A person or a system. Versions and reviews are signed with it."),
    }),
    fields.select("role", t("Access"), roles, {
      hint: t("An author edits and runs. An administrator also sets up endpoints, settings and tokens."),
    }),
  ];
  let created;
  await ask(t("New token"), content, t("Create"), async () => (created = await api.post("/tokens", draft)));
  if (created) reveal(created.token);
}

function revoke({ id, name, current }) {
  const text = current
    ? t("You are signed in with this token and will be signed out.")
    : t("Whoever uses it loses access at once.");
  return confirmRemoval(t("Revoke “{name}”?", { name }), text, t("Revoke"), () => api.delete(`/tokens/${id}`));
}

export async function tokenSection(signal) {
  const row = (token) => [
    h(
      ".grows",
      h("b.clipped", signerName(token.name)),
      h("small.muted", token.last_used ? t("Last used {time}", { time: moment(token.last_used) }) : t("Never used")),
    ),
    token.current && h("span.tag.simulation", t("This session")),
    h("span.tag", accessName(token.role)),
    button(t("Revoke"), () => revoke(token).then(refresh), { kind: "quiet" }),
  ];
  const list = liveList("id", row, () => null);
  const refresh = await live(signal, "/tokens", ({ items }) => list.update(items));
  return [
    h(
      ".row.apart",
      h(
        ".grows",
        h("h2", t("Access tokens")),
        h(
          "small.muted",
          t("For signing in, and as bearer tokens for the API: "),
          h("a", { href: "/openapi.json" }, "openapi.json"),
        ),
      ),
      button(t("New token"), () => createToken().then(refresh), { symbol: "plus" }),
    ),
    list.element,
  ];
}
