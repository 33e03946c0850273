// A compound goal's warning and its split, in the form and on a saved row.

import { button } from "../lib/controls.js";
import { h, notice, t } from "../shared.js";

/** The criteria, checks, mocks and script described the whole goal, so each part starts without them. */
export function splitInto(simulation, goals) {
  const { name, success, failure, checks, mocks, script, example, ...kept } = simulation;
  const reached = (goal) =>
    /\p{Script=Cyrillic}/u.test(goal) ? `Цель клиента достигнута: ${goal}` : `The client's goal is reached: ${goal}`;
  return goals.map((goal) => ({ ...kept, goal, success: reached(goal) }));
}

export function compoundWarning(goals, split) {
  const parts = goals.map((goal) => h("li", goal));
  const loss = t(
    "Each part gets its own name and description of success. These descriptions, checks, mocks and script are left out.",
  );
  return notice(
    "warn",
    h("b", t("This goal holds several goals. When it fails, you will not know which one broke.")),
    h("ol", parts),
    button(t("Split into {n} simulation|Split into {n} simulations", { n: goals.length }), split),
    h("p", h("small.muted", loss)),
  );
}
