// The navigation around every page.

import { currentAddress } from "./lib/address.js";
import { accessName, session, signerName } from "./lib/api.js";
import { iconButton } from "./lib/controls.js";
import { signOut } from "./lib/signer.js";
import { brand, h, icon, switches, t } from "./shared.js";

export function shell(page, redraw) {
  const [first] = currentAddress().parts;
  const sections = {
    agents: ["agent", t("Agents")],
    audit: ["chat", t("Audit")],
    replays: ["replay", t("Replays")],
    settings: ["settings", t("Settings")],
  };
  const current = Object.hasOwn(sections, first) ? first : "agents";
  const links = Object.entries(sections).map(([name, [symbol, label]]) =>
    h("a", { "href": `#/${name}`, "aria-current": name === current && "page" }, icon(symbol), label),
  );
  return h(
    ".shell",
    h(
      "aside.sidebar",
      h("a", { href: "#/agents" }, brand()),
      h("nav", { "aria-label": t("Sections") }, links),
      h(
        "footer",
        switches(redraw),
        h(
          ".account",
          h(
            ".grows.wide-only",
            h("b.clipped", signerName(session.name)),
            h("small.muted", accessName(session.role)),
          ),
          iconButton("exit", t("Sign out"), signOut, { reads: true }),
        ),
      ),
    ),
    h("main", { tabindex: -1 }, h(".outdated.hidden-if-empty", { role: "alert" }), page),
  );
}
