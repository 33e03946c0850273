import { currentAddress } from "./lib/address.js";
import { api } from "./lib/api.js";
import { toast } from "./lib/controls.js";
import { fieldsOf } from "./lib/fields.js";
import { form } from "./lib/form.js";
import { signedIn } from "./lib/signer.js";
import { brand, h, switches, t } from "./shared.js";

const wrongToken = () => t("This token is wrong or has been revoked.");

async function signIn(token) {
  await signedIn(await api.post("/session", { token: token.trim() }));
}

/** The link that `turnproof serve` prints. Its token leaves the address before anything else happens. */
export async function signInByLink() {
  const { parts, query } = currentAddress();
  if (parts[0] !== "signin") return;
  history.replaceState(null, "", "#/agents");
  if (!query.token) return;
  await signIn(query.token).catch((error) =>
    toast(error.code === "unauthorized" ? wrongToken() : error.message, "bad"),
  );
}

export function signInPage(redraw) {
  // One that was open when the sign-in expired would show its text to whoever comes next.
  for (const open of document.querySelectorAll("dialog")) open.close();
  const draft = {};
  async function submit() {
    await signIn(draft.token).catch((error) => {
      if (error.code === "unauthorized") error.errors = [{ path: ["token"], message: wrongToken() }];
      throw error;
    });
    await redraw();
  }
  return h(
    "main.signin",
    brand(),
    h(
      "section.card",
      h("h1", t("Sign in")),
      h("p.muted", t("Open the link that “turnproof serve” printed, or paste an access token.")),
      form(
        submit,
        fieldsOf(draft).text("token", t("Access token"), { type: "password", required: true, autofocus: true }),
        h("button.primary", t("Sign in")),
      ),
    ),
    switches(redraw),
  );
}
