// What the app has in common with report.html. The server maps /static/report/ to turnproof/report/assets.

export * from "./report/assessment.js";
export * from "./report/chat.js";
export * from "./report/diff.js";
export * from "./report/dom.js";
export * from "./report/i18n.js";
export * from "./report/icons.js";
export * from "./report/preferences.js";
export * from "./report/replay-turn.js";
export * from "./report/replay-view.js";
export * from "./report/ru.js";
export * from "./report/rules.js";
export * from "./report/statuses.js";
export * from "./report/widgets.js";
