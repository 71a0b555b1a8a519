// Why a queued record has not gone and when it will, in words. The times are estimates.

/** @import { Waiting } from "../api/types.js" */
import { exactly } from "./time.js";

/**
 * @typedef {object} WaitingWords
 * @property {string} label
 * @property {string} why
 * @property {string} event what happens at `next_attempt_at`, for a list
 * @property {string} forecast the same, to open a sentence
 */

/** @type {Record<string, WaitingWords>} */
const REASONS = {
  backoff: {
    label: "Waiting to try again",
    why:
      "It is waiting between attempts. It may go sooner if its destination recovers or is resumed.",
    event: "next attempt",
    forecast: "The next is expected on",
  },
  paced: {
    label: "Waiting its turn",
    why: "Its destination is paced, and older work goes first.",
    event: "expected",
    forecast: "Its turn is expected on",
  },
  down: {
    label: "Destination is down",
    why: "It is held, and goes when its destination answers again, unless its hold ends first.",
    event: "next probe",
    forecast: "The next probe is due on",
  },
  paused: {
    label: "Destination is paused",
    why: "Nothing is sent until the destination is resumed or the pause ends.",
    event: "pause ends",
    forecast: "The pause ends on",
  },
  suspended: {
    label: "Workspace is suspended",
    why: "It goes when the workspace is resumed, unless its hold ends first.",
    event: "expected",
    forecast: "It is expected to go on",
  },
};

/**
 * @param {Waiting} waiting
 * @returns {WaitingWords}
 */
export function waitingWords({ reason }) {
  return REASONS[reason] ?? {
    label: `Waiting: ${reason}`,
    why: "It has not gone yet.",
    event: "expected",
    forecast: "It is expected to go on",
  };
}

/** @param {Waiting} waiting */
export function waitingExplained(waiting) {
  const { why, forecast } = waitingWords(waiting);
  return waiting.next_attempt_at ? `${why} ${forecast} ${exactly(waiting.next_attempt_at)}.` : why;
}
