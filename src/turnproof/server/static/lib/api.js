// The pages reach the server only through its documented API.

import { preferences, t } from "../shared.js";
import { parse } from "./json.js";

/** Who is signed in, and what this server offers: the answer of GET /api/session. */
export const session = {};

/** The server itself names the token of its sign-in link; people name the others. */
export const signerName = (name) => (name === "Sign-in link" ? t("Sign-in link") : name);

export const accessName = (role) => ({ admin: t("Administrator"), author: t("Author"), reader: t("Read only") })[role];

function signedOut() {
  session.name = null;
  dispatchEvent(new Event("signedout"));
}

/** An error with the API's `code`, `message` and `errors`. */
export function refusal(code, message, errors = []) {
  return Object.assign(new Error(message), { code, errors });
}

async function exchange(method, path, body, headers = {}) {
  const isFile = body instanceof Blob;
  if (isFile && body.size > session.limits.upload_bytes) {
    throw refusal("too_large", t("The file is larger than {size} MB.", { size: session.limits.upload_bytes / 1e6 }));
  }
  let response, text;
  try {
    response = await fetch(`/api${path}`, {
      method,
      body: isFile ? body : JSON.stringify(body),
      headers: {
        "Turnproof-Language": preferences.language,
        ...(body && { "Content-Type": isFile ? "application/octet-stream" : "application/json" }),
        ...headers,
      },
    });
    text = await response.text();
  } catch {
    throw refusal("offline", t("The server cannot be reached."));
  }
  const answer = text && response.headers.get("Content-Type")?.includes("json") ? parse(text) : null;
  if (response.ok) return { answer, etag: response.headers.get("ETag") };
  if (response.status === 401 && path !== "/session") signedOut();
  throw refusal(answer?.code ?? "failed", answer?.message ?? `HTTP ${response.status}`, answer?.errors);
}

const request = async (...call) => (await exchange(...call)).answer;

export const agentNames = async () => (await api.get("/agents")).items.map(({ name }) => name);

export const api = {
  get: (path) => request("GET", path),
  tagged: (path) => exchange("GET", path),
  post: (path, body = {}, headers = {}) => request("POST", path, body, headers),
  put: (path, body, headers = {}) => request("PUT", path, body, headers),
  patch: (path, body) => request("PATCH", path, body),
  delete: (path) => request("DELETE", path),
};
