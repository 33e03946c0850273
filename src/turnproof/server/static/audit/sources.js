import { h, t } from "../shared.js";

export const sourceNames = () => ({
  simulation: t("Simulation"),
  replay: t("Replay"),
  chat: t("Chat"),
  import: t("Imported"),
  api: "API",
});

export function sourceMark(source) {
  return h("span.tag", { class: source }, sourceNames()[source]);
}
