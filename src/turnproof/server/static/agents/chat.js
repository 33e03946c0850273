// Trying the agent by hand. The chat is a dialog in Audit, and the address remembers which.

import { go, path, rememberQuery } from "../lib/address.js";
import { api } from "../lib/api.js";
import { button, showFailure } from "../lib/controls.js";
import { form, submitButton } from "../lib/form.js";
import { draftOf } from "../lib/unsaved.js";
import { bubble, emptyState, fill, h, notice, t, transcript } from "../shared.js";
import { agentFrame } from "./frame.js";

/** By agent id, its open chat, as {dialog, sending, draw}. It outlives a visit to another tab, as does its answer. */
const chats = new Map();

async function openChat(agentId, id) {
  let chat = chats.get(agentId);
  if (!chat || (id && id !== String(chat.dialog?.id))) chats.set(agentId, (chat = {}));
  const wanted = id ?? chat.dialog?.id;
  if (!wanted || chat.sending) return chat;
  // It may have been deleted in Audit, and then a new one starts.
  chat.dialog = await api.get(path`/dialogs/${wanted}`).catch((error) => {
    if (error.code !== "not_found") throw error;
  });
  return chat;
}

export async function chatPage({ signal, query }, name) {
  const frame = await agentFrame(signal, name, "chat", ({ id }) => chats.get(id)?.draw?.());
  const agentId = frame.agent.id;
  const chat = await openChat(agentId, query.dialog);
  if (signal.aborted) return null; // or it would take the drawing from the page that came after it
  const typed = () => draftOf(`chat ${agentId}`, { text: "" }).value;
  const isOutdated = () => chat.dialog && chat.dialog.version < frame.agent.version;
  const [log, about, outdated] = [h(".chat-log.stack", { role: "log" }), h("span.grows.muted"), h(".hidden-if-empty")];
  const hint = frame.agent.suite.agent.endpoint?.startsWith("demo:")
    ? t("Try “Cancel order 4471” or “Where is order 5820?”.")
    : t("Write as a client would. Tools are answered by their mocks.");

  let shown;
  chat.draw = () => {
    if (signal.aborted) return;
    const { dialog, sending } = chat;
    if (input.value !== typed().text) input.value = typed().text;
    const versions = { old: String(dialog?.version), newest: String(frame.agent.version) };
    const warning = t(
      "This chat was with version {old}. Your next message starts a new one, with version {newest}.",
      versions,
    );
    fill(outdated, isOutdated() && notice("warn", warning));
    if (shown && shown.dialog === dialog && shown.sending === sending) return;
    shown = { dialog, sending };
    const messages = [...(dialog?.messages ?? []), ...(sending ? [{ role: "user", content: sending }] : [])];
    const typing = sending && bubble("agent", t("Agent"), h(".bubble", h(".spinner")));
    fill(log, messages.length ? [transcript(messages), typing] : emptyState("chat", t("Talk to the agent"), hint));
    fill(
      about,
      dialog && [
        `${t("Version {version}", { version: versions.old })} · `,
        h("a", { href: `#/audit/${dialog.id}` }, t("Open in Audit")),
      ],
    );
    rememberQuery({ dialog: dialog?.id });
    requestAnimationFrame(() => (log.scrollTop = log.scrollHeight));
  };

  async function send() {
    const message = input.value.trim();
    if (!message || chat.sending) return;
    if (isOutdated()) chat.dialog = undefined;
    chat.sending = message;
    typed().text = "";
    chat.draw();
    try {
      chat.dialog = await api.post(path`/agents/${name}/chat`, { message, dialog: chat.dialog?.id });
    } catch (error) {
      typed().text = [message, typed().text].filter(Boolean).join("\n");
      if (!signal.aborted) throw error;
      showFailure(error);
    } finally {
      chat.sending = undefined;
      chat.draw();
    }
    // A new chat may be with a version that the header has not heard of yet.
    if (!signal.aborted && chat.dialog?.version > frame.agent.version) await frame.refresh();
  }

  function startAnew() {
    chats.delete(agentId);
    go(path`#/agents/${name}/chat`);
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
    "oninput": () => (typed().text = input.value),
    onkeydown,
  });
  chat.draw();
  return frame.around(
    h(
      "section.card",
      h(".row", about, button(t("New chat"), startAnew, { symbol: "plus" })),
      log,
      outdated,
      form(send, h(".row.composer", input, submitButton(t("Send")))),
    ),
  );
}
