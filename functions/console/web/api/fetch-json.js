// Requests that go outside the API: for the console's settings, and to the identity provider.

import { inTurn } from "./turns.js";

const TIMEOUT_MS = 15_000;

/** An answer that asking again would not change. Any other error may pass. */
export class Refusal extends Error {
  /**
   * @param {string} detail
   * @param {string} [code] OAuth's name for it
   */
  constructor(detail, code) {
    super(detail);
    this.code = code;
  }
}

/**
 * @param {string} url
 * @param {RequestInit} [init]
 */
function exchange(url, init) {
  return inTurn(async () => {
    const response = await fetch(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) })
      .catch((cause) => {
        throw new Error(`Could not reach ${url}.`, { cause });
      });
    const body = await response.json().catch(() => null);
    return { ok: response.ok, status: response.status, body };
  });
}

/**
 * @param {string} url
 * @param {RequestInit} [init]
 */
export async function fetchJson(url, init) {
  const { ok, status, body } = await exchange(url, init);
  if (ok && body && !body.error) return body;
  const detail = body?.error_description ?? body?.error ?? `${url} gave ${status}.`;
  const mayPass = status === 429 || status >= 500 || (ok && !body);
  throw mayPass ? new Error(detail) : new Refusal(detail, body?.error);
}

/**
 * Whether a request succeeded, for one whose answer may have no body.
 *
 * @param {string} url
 * @param {RequestInit} init
 */
export function succeeds(url, init) {
  return exchange(url, init).then(({ ok, body }) => ok && !body?.error, () => false);
}

/**
 * Shares one answer among all callers, for the life of the page. A failure is not kept.
 *
 * @template T
 * @param {() => Promise<T>} load
 */
export function remembered(load) {
  /** @type {Promise<T> | null} */
  let answer = null;
  return () =>
    answer ??= load().catch((error) => {
      answer = null;
      throw error;
    });
}
