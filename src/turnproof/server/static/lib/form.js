// Forms and their errors. A form is never redrawn after a failure, so what was typed stays.

import { h, notice, t } from "../shared.js";
import { session } from "./api.js";
import { button, whileBusy } from "./controls.js";

let errorCount = 0;

function clearErrors(scope) {
  for (const message of scope.querySelectorAll(".error")) message.remove();
  for (const control of scope.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

function markField(field, message, control = field.querySelector("input, textarea, select")) {
  const id = `error-${++errorCount}`;
  field.append(h("small.error", { id, role: "alert" }, message));
  control?.setAttribute("aria-invalid", "true");
  control?.setAttribute("aria-errormessage", id);
  for (let parent = field; parent; parent = parent.parentElement) if (parent.matches("details")) parent.open = true;
}

/** The field of the value at `path`, or of the nearest value that holds it. */
function fieldAt(scope, path) {
  const fields = new Map([...scope.querySelectorAll("[data-path]")].map((field) => [field.dataset.path, field]));
  return path.map((_, cut) => fields.get(path.slice(0, path.length - cut).join("/"))).find(Boolean);
}

function showErrors(scope, error) {
  if (!error.code) reportError(error);
  for (const { path, message } of error.errors?.length ? error.errors : [{ path: [], message: error.message }]) {
    const field = fieldAt(scope, path);
    const place = path.length ? `${path.join(" › ")}: ` : "";
    if (field) markField(field, message);
    else scope.prepend(h(".error", { role: "alert" }, notice("bad", place + message)));
  }
}

/** The browser's own messages are in the browser's language, whichever the page is in. */
function invalidityText({ validity, min, max, validationMessage }) {
  if (validity.valueMissing) return t("Fill this in.");
  if (validity.rangeUnderflow) return t("Enter {min} or more.", { min });
  if (validity.rangeOverflow) return t("Enter {max} or less.", { max });
  if (validity.stepMismatch) return t("Enter a whole number.");
  return validity.badInput ? t("Enter a number.") : validationMessage;
}

/** Run `action` if every field in `scope` can be read, and put each error beside its field. */
export async function checked(scope, action) {
  clearErrors(scope);
  const unreadable = scope.querySelectorAll(".field :invalid");
  for (const control of unreadable) {
    markField(control.closest(".field"), invalidityText(control), control);
  }
  try {
    if (!unreadable.length) await action();
  } catch (error) {
    showErrors(scope, error);
  }
  scope.querySelector("[aria-invalid]")?.focus({ preventScroll: true });
  scope.querySelector(".error")?.scrollIntoView({ block: "center" });
}

export function form(submit, ...content) {
  const onsubmit = (event) => {
    event.preventDefault();
    whileBusy(element, () => checked(element, submit));
  };
  const oninput = (event) => clearErrors(event.target.closest(".field") ?? event.target);
  const onkeydown = (event) => {
    if (!(event.ctrlKey || event.metaKey) || !["Enter", "KeyS"].includes(event.code)) return;
    event.preventDefault();
    element.requestSubmit();
  };
  const element = h("form.stack.spacious", { novalidate: true, onsubmit, oninput, onkeydown }, content);
  return element;
}

export function submitButton(label, kind = "primary") {
  return h("button", { class: kind, disabled: !session.write }, label);
}

/** Show `content` over the page. The element is removed once it is closed. */
export function modal(title, ...content) {
  const element = h("dialog.card", { "aria-label": title, "onclose": () => element.remove() }, h("h2", title), content);
  document.body.append(element);
  element.showModal();
  return element;
}

/** `content` stays on the screen until it has been read. */
export function tell(title, content) {
  const close = button(t("Close"), () => element.close(), { kind: "primary" });
  const element = modal(title, h(".stack.spacious", content, h("footer.row", close)));
}

export function modalFooter(...actions) {
  const cancel = button(t("Cancel"), () => cancel.closest("dialog").close(), { reads: true });
  return h("footer.row", cancel, actions);
}

/** A form over the page. Resolves to whether it was submitted without an error, once it closes. */
export function ask(title, content, label, submit = () => {}, kind = "primary") {
  const finish = async () => {
    await submit();
    element.close("done");
  };
  const element = modal(title, form(finish, content, modalFooter(submitButton(label, kind))));
  return new Promise((resolve) => element.addEventListener("close", () => resolve(element.returnValue === "done")));
}

export function confirmRemoval(title, text, label, remove) {
  return ask(title, h("p", text), label, remove, "danger");
}
