import { h } from "./dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";
const ICON_PATHS = {
  agent: "M6 8h12a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2v-8a2 2 0 0 1 2-2zM12 8V4M9 13v2M15 13v2",
  alert: "M12 4 2.5 20h19zM12 10v4M12 17v.1",
  chat: "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3H8l-5 4V7a3 3 0 0 1 3-3z",
  check: "m5 12.5 4.5 4.5L19 7",
  chevron: "m9 6 6 6-6 6",
  cross: "M6 6l12 12M18 6 6 18",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  edit: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  exit: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  info: `${RING}M12 11v5M12 8v.1`,
  play: "M7 5v14l12-7z",
  plus: "M12 5v14M5 12h14",
  replay: "M4 12a8 8 0 1 0 2.6-5.9L4 8.5M4 4v4.5h4.5",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l4.5 4.5",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M15 4v6M9 14v6",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  tool: "m8 7-5 5 5 5M16 7l5 5-5 5",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  up: "m4 17 6-6 4 4 6-7M15 8h5v5",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
};

export function icon(name) {
  return h("svg.icon", { "viewBox": "0 0 24 24", "aria-hidden": "true" }, h("path", { d: ICON_PATHS[name] }));
}
