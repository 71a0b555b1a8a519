// Sign-in by the OAuth authorization code flow with PKCE. Tokens live in this tab's session
// storage, so they survive a reload and end with the tab.

/** @import { Access } from "./client.js" */
import { fetchJson, Refusal, succeeds } from "./fetch-json.js";
import { provider } from "./settings.js";

/** @typedef {{ access_token: string, refresh_token?: string, id_token?: string }} Tokens */

const TOKENS = "rhythm.tokens";
const PENDING = "rhythm.pending-sign-in";
/** Outlasts the trip to the provider's sign-out page, so that the page after it can say so. */
const UNREVOKED = "rhythm.unrevoked";
const redirectUri = new URL("index.html", location.href).href;

/** @param {string} key */
function stored(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/** @param {Uint8Array} bytes */
function base64Url(bytes) {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

function randomToken() {
  return base64Url(crypto.getRandomValues(new Uint8Array(32)));
}

/**
 * @param {string} address
 * @param {Record<string, string | null | undefined>} parameters those without a value are left out
 */
function leaveFor(address, parameters) {
  const url = new URL(address);
  for (const [name, value] of Object.entries(parameters)) {
    if (value) url.searchParams.set(name, value);
  }
  location.assign(url);
}

/**
 * @param {Record<string, string>} grant
 * @returns {Promise<Tokens>}
 */
async function redeem(grant) {
  const { client_id, token_url } = await provider();
  const body = new URLSearchParams({ client_id, ...grant });
  const tokens = await fetchJson(token_url, { method: "POST", body });
  if (!tokens.access_token) throw new Refusal("The identity provider gave no access token.");
  return tokens;
}

/**
 * @param {Tokens} tokens
 * @param {Tokens} [before] what a renewal leaves out stays as it was
 */
function keep({ access_token, refresh_token, id_token }, before) {
  refresh_token ??= before?.refresh_token;
  id_token ??= before?.id_token;
  sessionStorage.setItem(TOKENS, JSON.stringify({ access_token, refresh_token, id_token }));
}

/** @returns {string | null} */
export function accessToken() {
  return stored(TOKENS)?.access_token ?? null;
}

/** Leaves for the identity provider, to come back to the view that is open now. */
export async function beginSignIn() {
  const { client_id, scope, audience, authorize_url } = await provider();
  const pending = { verifier: randomToken(), state: randomToken(), hash: location.hash };
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(pending.verifier));
  sessionStorage.setItem(PENDING, JSON.stringify(pending));
  leaveFor(authorize_url, {
    response_type: "code",
    client_id,
    redirect_uri: redirectUri,
    scope,
    audience,
    state: pending.state,
    code_challenge: base64Url(new Uint8Array(digest)),
    code_challenge_method: "S256",
  });
}

/** Redeems the provider's answer if this page load is one, and says whether it was. */
export async function finishSignIn() {
  const answer = new URLSearchParams(location.search);
  if (!answer.has("code") && !answer.has("error")) return false;
  const pending = stored(PENDING);
  sessionStorage.removeItem(PENDING);
  history.replaceState(null, "", redirectUri + (pending?.hash ?? ""));

  if (!pending || answer.get("state") !== pending.state) {
    throw new Error("That sign-in was not started in this tab. Sign in again.");
  }
  const code = answer.get("code");
  if (!code) throw new Error(answer.get("error_description") ?? `${answer.get("error")}`);
  const grant = { code, redirect_uri: redirectUri, code_verifier: pending.verifier };
  keep(await redeem({ grant_type: "authorization_code", ...grant }));
  return true;
}

async function renew() {
  /** @type {Tokens | null} */
  const before = stored(TOKENS);
  if (!before?.refresh_token) throw new Refusal("");
  const grant = { grant_type: "refresh_token", refresh_token: before.refresh_token };
  const { scope } = await provider();
  // Entra ID needs the scopes again. A provider that granted fewer than were asked for may refuse
  // them, and then renews what it granted when none are named.
  const tokens = await redeem(scope ? { ...grant, scope } : grant).catch((error) => {
    if (error instanceof Refusal && error.code === "invalid_scope") return redeem(grant);
    throw error;
  });
  // The session may have ended meanwhile.
  if (accessToken()) keep(tokens, before);
}

/** @type {Promise<void> | null} */
let renewal = null;

/**
 * Gets a new access token, or throws a `Refusal` if the session is over. Callers share one request,
 * because a provider that rotates refresh tokens accepts each only once.
 */
function renewTokens() {
  return renewal ??= renew().finally(() => renewal = null);
}

function forgetTokens() {
  sessionStorage.removeItem(TOKENS);
}

/** @type {Access} */
export const staffAccess = {
  root: "../v1/hq/",
  token: accessToken,
  renew: renewTokens,
  end(reason) {
    forgetTokens();
    return `Your session has ended${reason ? ` (${reason})` : ""}. Sign in again.`;
  },
};

/** Whether the last sign-out left its refresh token valid. It says so only once. */
export function takeUnrevoked() {
  const isUnrevoked = stored(UNREVOKED) === true;
  sessionStorage.removeItem(UNREVOKED);
  return isUnrevoked;
}

/** Forgets the tokens whatever the provider answers, and then ends the session there. */
export async function signOut() {
  // Okta signs nobody out without an ID token, and a renewal brings one.
  const lacksIdToken = !stored(TOKENS)?.id_token;
  await (lacksIdToken ? renewTokens() : renewal)?.catch(() => {});
  /** @type {Partial<Tokens>} */
  const { refresh_token, id_token } = stored(TOKENS) ?? {};
  forgetTokens();
  if (refresh_token) sessionStorage.setItem(UNREVOKED, "true");
  const known = await provider().catch(() => null);
  if (!known) return location.assign(redirectUri);

  const { client_id, logout_url, end_session_url, revocation_url } = known;
  if (revocation_url && refresh_token) {
    const form = { client_id, token: refresh_token, token_type_hint: "refresh_token" };
    const request = { method: "POST", body: new URLSearchParams(form) };
    if (await succeeds(revocation_url, request)) sessionStorage.removeItem(UNREVOKED);
  }
  if (logout_url) return leaveFor(logout_url, { client_id, logout_uri: redirectUri });
  if (!end_session_url) return location.assign(redirectUri);
  leaveFor(end_session_url, {
    client_id,
    id_token_hint: id_token,
    post_logout_redirect_uri: redirectUri,
  });
}
