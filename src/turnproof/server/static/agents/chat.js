// Trying the agent by hand. The chat is a dialog in Audit, and the address remembers which.

import { go, path, rememberQuery } from "../lib/address.js";
import { api } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { form, submitButton } from "../lib/form.js";
import { bubble, emptyState, fill, h, t, transcript } from "../shared.js";
import { agentFrame } from "./frame.js";

export async function chatPage({ signal, query }, name) {
  const frame = await agentFrame(signal, name, "chat");
  let dialog = query.dialog && (await api.get(path`/dialogs/${query.dialog}`));
  const [log, inAudit] = [h(".chat-log.stack", { role: "log" }), h("span.grows")];
  const hint = frame.agent.suite.agent.endpoint?.startsWith("demo:")
    ? t("Try “Cancel order 4471” or “Where is order 5820?”.")
    : t("Write as a client would. Tools are answered by their mocks.");

  function draw(sending) {
    const messages = [...(dialog?.messages ?? []), ...(sending ? [{ role: "user", content: sending }] : [])];
    const typing = sending && bubble("agent", t("Agent"), h(".bubble", h(".spinner")));
    fill(log, messages.length ? [transcript(messages), typing] : emptyState("chat", t("Talk to the agent"), hint));
    fill(inAudit, dialog && h("a", { href: `#/audit/${dialog.id}` }, t("Open in Audit")));
    log.scrollTop = log.scrollHeight;
  }

  async function send() {
    const message = input.value.trim();
    if (!message) return;
    input.value = "";
    draw(message);
    try {
      dialog = await api.post(path`/agents/${name}/chat`, { message, dialog: dialog?.id });
      if (!signal.aborted) rememberQuery({ dialog: dialog.id });
    } catch (error) {
      input.value = [message, input.value].filter(Boolean).join("\n");
      throw error;
    } finally {
      draw();
    }
  }

  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    input.form.requestSubmit();
  }

  const input = h("textarea.grows", {
    "rows": 1,
    "autofocus": true,
    "placeholder": t("Message"),
    "aria-label": t("Message"),
    onkeydown,
  });
  draw();
  return frame.around(
    h(
      "section.card",
      h(
        ".row",
        inAudit,
        button(t("New chat"), () => go(path`#/agents/${name}/chat`), { symbol: "plus" }),
      ),
      log,
      form(send, h(".row.composer", input, submitButton(t("Send")))),
    ),
  );
}
