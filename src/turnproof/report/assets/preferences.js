// The reader's language and theme: the report's or the browser's, until the reader picks another.

function remembered(name) {
  try {
    return localStorage.getItem(`turnproof.${name}`);
  } catch {
    return null; // CI systems show reports in sandboxes that have no storage.
  }
}

const asksForRussian = document.documentElement.lang === "ru" || navigator.language.startsWith("ru");

export const preferences = {
  language: remembered("language") ?? (asksForRussian ? "ru" : "en"),
  theme: remembered("theme"),
};

function applyPreferences() {
  document.documentElement.lang = preferences.language;
  document.documentElement.style.colorScheme = preferences.theme ?? "";
}

export function prefer(name, value) {
  preferences[name] = value;
  applyPreferences();
  try {
    localStorage.setItem(`turnproof.${name}`, value);
  } catch {
    // The choice then lasts until the page is closed.
  }
}

applyPreferences();
