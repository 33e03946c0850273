// The core writes its findings, notes and errors in English. Here they are put into the reader's language,
// clause by clause. A clause with no template stays as it is, and so does all that stands in quotes.
// A template's slots hold users' text, except {n}, a number, {cause}, a further message, and {term…}, one of
// RUSSIAN_TERMS. A {word} has no spaces.

import { preferences } from "./preferences.js";
import { RUSSIAN_FINDINGS, RUSSIAN_TERMS } from "./ru-findings.js";
import { RUSSIAN_MESSAGES } from "./ru-messages.js";

const SLOT = /\{(\w+)\}/g;
const CLAUSE_BREAK = String.raw`[;:] |\. (?=[A-Z])|\.?\n|\.?$`;
const CLAUSE = `(?:(?!${CLAUSE_BREAK}).)`;
const UNKNOWN_CLAUSE = new RegExp(`^${CLAUSE}*(?:${CLAUSE_BREAK})`, "s");
// A JSON string that was shortened has lost its closing quote.
const QUOTED = /“.*?”(?=$|[ .:;)])|«.*?»(?=$|[ .:;)])|"(?:[^"\\]|\\.)*?(?:"|…(?=$|[);]| became | was ))/gs;

const inGuillemets = (text) => text.replace(/^“(.*)”$/s, "«$1»");

/** A slot at either end of a template stays within its clause. */
function templatePattern(template) {
  const escaped = template.replace(/[.*+?^$()|[\]\\]/g, "\\$&");
  const body = escaped.replace(SLOT, (slot, name, at) => {
    const atEdge = at === 0 || at + slot.length === escaped.length;
    return `(?<${name}>${{ n: "[\\d,]+", word: "\\S+?" }[name] ?? (atEdge ? `${CLAUSE}+?` : ".+?")})`;
  });
  return new RegExp(`^${body}(?<end>${CLAUSE_BREAK})`, "ds");
}

function translator(templates) {
  const wording = (template) => template.replace(SLOT, "").length;
  const rules = Object.keys(templates)
    .sort((a, b) => wording(b) - wording(a))
    .map((template) => [templatePattern(template), templates[template]]);

  function slotText(name, value) {
    if (name === "n") return value.replaceAll(",", "\u00a0");
    if (name === "cause") return translate(value);
    if (name.startsWith("term")) return Object.hasOwn(RUSSIAN_TERMS, value) ? RUSSIAN_TERMS[value] : value;
    return inGuillemets(value);
  }

  /** The translation of the start of `text`, and how much of `text` it stands for. */
  function firstClause(text, masked) {
    for (const [pattern, translation] of rules) {
      const match = pattern.exec(masked);
      if (!match) continue;
      const filled = translation.replace(SLOT, (_, name) => slotText(name, text.slice(...match.indices.groups[name])));
      return [filled + match.groups.end, match[0].length];
    }
    const { length } = UNKNOWN_CLAUSE.exec(masked)[0];
    return [inGuillemets(text.slice(0, length)), length];
  }

  function translate(text) {
    const masked = text.replace(QUOTED, (quoted) => "_".repeat(quoted.length));
    let result = "";
    for (let at = 0; at < text.length;) {
      const [translation, length] = firstClause(text.slice(at), masked.slice(at));
      result += translation;
      at += length;
    }
    return result;
  }

  return (text) => (text && preferences.language === "ru" ? translate(text) : text);
}

/** A note, a warning or an error. */
export const messageText = translator(RUSSIAN_MESSAGES);

const findingWording = translator(RUSSIAN_FINDINGS);

/** A reason of a replayed turn. The judge's reasons are a model's own words. */
export const findingText = ({ kind, text }) => (kind === "judge" ? text : findingWording(text));
