import { preferences } from "./preferences.js";
import { RUSSIAN } from "./ru.js";

const PLURAL_FORMS = { en: ["one", "other"], ru: ["one", "few", "many"] };

/** A phrase in the reader's language. Forms separated by "|" are chosen by the value `n`. */
export function t(english, values = {}) {
  const { language } = preferences;
  const forms = ((language === "ru" && RUSSIAN[english]) || english).split("|");
  const plural = forms.length > 1 ? new Intl.PluralRules(language).select(values.n) : "one";
  return forms
    .at(PLURAL_FORMS[language].indexOf(plural))
    .replace(/\{(\w+)\}/g, (_, name) => (Number.isFinite(values[name]) ? figure(values[name]) : values[name]));
}

export function figure(value, digits = 0) {
  if (!Number.isFinite(value)) return "–";
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return value.toLocaleString(preferences.language, options);
}

/** `share` runs from 0 to 1. */
export function percent(share) {
  if (!Number.isFinite(share)) return "–";
  // One turn in a hundred thousand must not round to none, nor the rest of them to all.
  const precision = { maximumFractionDigits: share < 0.001 || share > 0.999 ? 3 : 1 };
  return share.toLocaleString(preferences.language, { style: "percent", ...precision });
}

export function duration(milliseconds) {
  return milliseconds < 1000
    ? t("{value} ms", { value: milliseconds })
    : t("{value} s", { value: figure(milliseconds / 1000, 1) });
}

export function moment(timestamp) {
  const date = new Date(timestamp);
  if (!timestamp || Number.isNaN(date.getTime())) return timestamp ?? "";
  return date.toLocaleString(preferences.language, { dateStyle: "medium", timeStyle: "short" });
}
