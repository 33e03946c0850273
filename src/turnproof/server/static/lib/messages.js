import { t } from "../shared.js";

/** The server speaks English. The messages that a first-time user meets are put into the reader's language. */
export function serverText(message) {
  const known = [
    [
      /^No simulator and no arbiter model/,
      t("No simulator or arbiter model is set. Choose them in Settings, then run again."),
    ],
    [/^No simulator model/, t("No simulator model is set. Choose one in Settings, then run again.")],
    [/^No arbiter model/, t("No arbiter model is set. Choose one in Settings, then run again.")],
    [/^a simulation needs `success`/, t("Describe success, or add an exact check under further options.")],
    [
      /^No tool or instruction of/,
      t("No tool or instruction mentions this goal, so it may be out of the agent's reach."),
    ],
    [/^It duplicates/, t("Another simulation has the same goal and the same setting.")],
    [/^There is nothing to draft from/, t("The agent has no instructions or tools to draft from.")],
  ];
  return known.find(([pattern]) => pattern.test(message))?.[1] ?? message;
}
