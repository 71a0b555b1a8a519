// The console's settings, and the identity provider that they name.

import { fetchJson, remembered } from "./fetch-json.js";

/**
 * @typedef {object} Provider
 * @property {string} client_id
 * @property {string} scope
 * @property {string | null} audience
 * @property {string} authorize_url
 * @property {string} token_url
 * @property {string | null} logout_url Cognito's way to sign out
 * @property {string} [end_session_url] OpenID Connect's way
 * @property {string} [revocation_url]
 */

const OFFLINE_ACCESS = "offline_access";

export const settings = remembered(() => fetchJson("config.json"));

/**
 * Most providers renew a sign-in only with `offline_access`. Keycloak, whose issuers are realms,
 * renews without it, and with it gives a token that outlives the person's session.
 *
 * @param {string} configured
 * @param {string} issuer
 * @param {string[]} supported
 */
function scopeFor(configured, issuer, supported) {
  const scopes = new Set(configured.split(" ").filter(Boolean));
  if (supported.includes(OFFLINE_ACCESS) && !issuer.includes("/realms/")) {
    scopes.add(OFFLINE_ACCESS);
  }
  return [...scopes].join(" ");
}

/**
 * OpenID Connect Discovery has the document name its issuer exactly. One that names another could
 * lead the sign-in, and its tokens, to a provider that the stack does not trust.
 *
 * @param {string} issuer
 */
async function metadataOf(issuer) {
  const metadata = await fetchJson(`${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`);
  if (metadata.issuer === issuer) return metadata;
  const named = metadata.issuer ? `the issuer “${metadata.issuer}”` : "no issuer";
  throw new Error(
    `The identity provider names ${named}, but the stack's JwtIssuer is “${issuer}”. ` +
      "Nobody can sign in until the two are the same.",
  );
}

/** @returns {Promise<Provider>} */
async function discover() {
  const config = await settings();
  if (!config.client_id) throw new Error("Sign-in needs the stack's ConsoleClientId parameter.");
  const issuer = config.issuer ?? "";
  const metadata = config.authorize_url && config.token_url ? {} : await metadataOf(issuer);
  return {
    client_id: config.client_id,
    scope: scopeFor(config.scopes ?? "", issuer, metadata.scopes_supported ?? []),
    audience: config.audience,
    authorize_url: config.authorize_url ?? metadata.authorization_endpoint,
    token_url: config.token_url ?? metadata.token_endpoint,
    logout_url: config.logout_url,
    end_session_url: metadata.end_session_endpoint,
    revocation_url: config.revocation_url ?? metadata.revocation_endpoint,
  };
}

export const provider = remembered(discover);
