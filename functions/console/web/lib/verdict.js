// A record's fate in a sentence or two: the answer to "did it arrive?", fit to paste in a ticket.

/** @import { Delivery, Obligation } from "../api/types.js" */
import { mayAdminister, mayOperate } from "../api/identity.js";
import { bounceWords } from "./bounces.js";
import { IN_PORTAL } from "./site.js";
import { exactly } from "./time.js";
import { waitingExplained, waitingWords } from "./waiting.js";
import {
  ATTEMPTS_PER_ROUND,
  causeAdvice,
  causeLabel,
  causeMeaning,
  counted,
  WHO_OPERATES,
} from "./words.js";

/** @typedef {{ headline: string, detail: string }} Verdict */

export function whoCanResume() {
  if (IN_PORTAL) return "Only HQ can resume the workspace.";
  return mayAdminister()
    ? "You can resume the workspace on its page."
    : "Only an admin can resume the workspace.";
}

/** @param {string} cause */
function described(cause) {
  return `${causeLabel(cause)}. ${causeMeaning(cause)}`.trim();
}

/**
 * A failure's cause, with only the advice that this reader can follow now.
 *
 * @param {Delivery | Obligation} record
 * @param {string} cause
 * @param {boolean} isSuspended
 */
function explained(record, cause, isSuspended) {
  const isObligation = "acknowledgements" in record;
  // A dead letter outlives its erasure only if it needs no content, and can then still be retried.
  if (record.erased_at && (isObligation || record.failure?.reason !== "exhausted")) {
    return `${described(cause)} It has since been erased.`;
  }
  if (isSuspended) {
    return `${described(cause)} Nothing can be sent while ${record.workspace} is suspended. ` +
      whoCanResume();
  }
  const isDismissed = "dismissed" in record && record.dismissed;
  if (IN_PORTAL && isObligation) return `${described(cause)} HQ can re-authorize or settle it.`;
  if ("resent_as" in record && record.resent_as) return `${described(cause)} It has been resent.`;
  if ((isObligation || record.failure?.reason === "exhausted") && !mayOperate()) {
    return `${described(cause)} ${WHO_OPERATES} decides what is next.`;
  }
  if (isDismissed) return `${described(cause)} Restore it if it should be retried.`;
  return `${causeLabel(cause)}. ${causeAdvice(cause)}`.trim();
}

/** @param {Delivery | Obligation} record */
function attemptsThisRound(record) {
  return record.attempts.filter((attempt) => attempt.generation === record.generation);
}

/**
 * Why it failed, or why its latest attempt did while it is still trying.
 *
 * @param {Delivery | Obligation} record
 */
export function presentCause(record) {
  const isTrying = record.state === "queued" || record.state === "sending";
  return isTrying ? attemptsThisRound(record).at(-1)?.cause : record.failure?.cause;
}

/**
 * @param {Delivery | Obligation} record
 * @returns {Verdict}
 */
function underway(record) {
  const last = attemptsThisRound(record).at(-1);
  const soFar = last?.cause &&
    `Attempt ${last.receive} of ${ATTEMPTS_PER_ROUND} failed. Cause: ${described(last.cause)}`;
  if (record.waiting) {
    return {
      headline: waitingWords(record.waiting).label,
      detail: `${waitingExplained(record.waiting)} ${soFar || ""}`.trim(),
    };
  }
  if (soFar) return { headline: "Still trying", detail: soFar };
  return { headline: "On its way", detail: "No attempt has ended yet." };
}

/**
 * @param {Delivery} delivery
 * @param {boolean} isSuspended its workspace
 * @returns {Verdict}
 */
export function deliveryVerdict(delivery, isSuspended) {
  const { failure, destination, bounce } = delivery;
  if (delivery.state === "sent") {
    const at = delivery.attempts.findLast((attempt) => attempt.outcome === "delivered")?.at;
    const cut = delivery.truncated
      ? " The end of its text or title was cut off, since its channel takes no more."
      : "";
    const when = at ? ` on ${exactly(at)}` : "";
    const detail = `The destination “${destination}” accepted it${when}.${cut}`;
    if (!bounce) return { headline: "Delivered", detail };
    const { label, headline, meaning } = bounceWords(bounce.kind);
    const report = `A ${label.toLowerCase()} was reported on ${exactly(bounce.at)}.`;
    const resent = delivery.resent_as && "It has been resent.";
    return { headline, detail: [detail, report, meaning, resent].filter(Boolean).join(" ") };
  }
  if (!failure) return underway(delivery);
  if (failure.reason === "withdrawn") {
    return {
      headline: delivery.possibly_delivered ? "Delivery not confirmed" : "Not delivered",
      detail: `It was withdrawn on ${exactly(failure.at)}, and will not be sent.`,
    };
  }

  const attempts = attemptsThisRound(delivery).length;
  const tried = attempts > 0 ? `after ${counted(attempts, "attempt")}` : "with no attempt made";
  /** @type {Record<string, string>} */
  const endings = {
    exhausted: `We gave up on ${exactly(failure.at)}, ${tried} to reach “${destination}”.`,
    rejected: `Sending to “${destination}” was refused for good on ${exactly(failure.at)}.`,
    expired: `It expired on ${exactly(failure.at)}.`,
  };
  const notice = delivery.cancels
    ? "This tells an application to stop fulfilling an obligation. "
    : "";
  const cause = explained(delivery, failure.cause, isSuspended);
  return {
    headline: delivery.possibly_delivered ? "Delivery not confirmed" : "Not delivered",
    detail: `${notice}${endings[failure.reason] ?? ""} Cause: ${cause}`,
  };
}

/**
 * @param {Obligation} obligation
 * @param {boolean} isSuspended its workspace
 * @returns {Verdict}
 */
export function obligationVerdict(obligation, isSuspended) {
  const { failure, destination, deadline } = obligation;
  switch (obligation.state) {
    case "fulfilled": {
      const at = obligation.acknowledgements.findLast(({ status }) => status === "fulfilled")?.at;
      return {
        headline: "Fulfilled",
        detail: at ? `“${destination}” confirmed it on ${exactly(at)}.` : "Staff settled it.",
      };
    }
    case "cancelled":
      return { headline: "Cancelled", detail: "It will not be sent again." };
    case "awaiting":
      return {
        headline: "Received, not yet fulfilled",
        detail: `“${destination}” has it${
          deadline ? `, and must report by ${exactly(deadline)}` : ""
        }.`,
      };
    default:
      if (!failure) return underway(obligation);
      return {
        headline: "Fulfilment not confirmed",
        detail: `It failed on ${exactly(failure.at)}. Cause: ` +
          explained(obligation, failure.cause, isSuspended),
      };
  }
}
