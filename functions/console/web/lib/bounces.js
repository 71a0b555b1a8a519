// The words for mail that came back, or that its reader complained of.

/** @import { Tone } from "./words.js" */
import { sentenceCase } from "./words.js";

/** @typedef {{ label: string, tone: Tone, headline: string, meaning: string }} BounceWords */

const SUPPRESSED = "Such an address gets no more of the workspace's mail until it lifts the " +
  "suppression.";

/** @type {Record<string, BounceWords>} */
const KINDS = {
  soft: {
    label: "Soft bounce",
    tone: "warn",
    headline: "Sent, but it did not arrive",
    meaning: "SES gave up on this mail, as when a mailbox stays full. Later mail still goes.",
  },
  hard: {
    label: "Hard bounce",
    tone: "bad",
    headline: "Sent, but it bounced",
    meaning: `The address does not take mail. ${SUPPRESSED}`,
  },
  complaint: {
    label: "Complaint",
    tone: "bad",
    headline: "Delivered, and reported as spam",
    meaning: `Its reader complained of it. ${SUPPRESSED}`,
  },
};

/**
 * @param {string} kind
 * @returns {BounceWords}
 */
export function bounceWords(kind) {
  return KINDS[kind] ??
    { label: sentenceCase(kind), tone: "warn", headline: "Sent, but it came back", meaning: "" };
}
