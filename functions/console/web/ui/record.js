// What the pages of a delivery and of an obligation share: verdict, timeline and content.

/** @import { Acknowledgement, Attempt, Bounce, Delivery, Intervention, Obligation } from "../api/types.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Verdict } from "../lib/verdict.js" */
/** @import { Tone } from "../lib/words.js" */
import { isStaff, mayReadOperations } from "../api/identity.js";
import { bounceWords } from "../lib/bounces.js";
import { h } from "../lib/dom.js";
import { href } from "../lib/router.js";
import { IN_PORTAL } from "../lib/site.js";
import { duration, exactly } from "../lib/time.js";
import {
  actorLabel,
  ATTEMPTS_PER_ROUND,
  auditLabel,
  causeLabel,
  counted,
  failureLabel,
  sentenceCase,
  status,
} from "../lib/words.js";
import { howToGetAGrant } from "./grant.js";
import { at, callout, card, destinationLink, partOfRecovery, statusBadges } from "./parts.js";

/**
 * @typedef {object} Moment
 * @property {string} at
 * @property {Tone} tone
 * @property {string} title
 * @property {number} [generation]
 * @property {string} [note]
 * @property {string | null} [quote] what the other side said
 * @property {string | null} [reason] why a person did it
 * @property {Child} [recovery]
 */

/** @type {Record<Attempt["outcome"], [string, Tone]>} */
const OUTCOMES = {
  delivered: ["accepted", "good"],
  transient: ["failed", "bad"],
  permanent: ["refused", "bad"],
  unknown: ["may have arrived", "warn"],
};

/** @type {Record<Acknowledgement["status"], [string, Tone]>} */
const REPORTS = {
  progress: ["Application reported progress", "busy"],
  fulfilled: ["Application reported it fulfilled", "good"],
  rejected: ["Application rejected it", "bad"],
};

/** @param {unknown[]} parts */
function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/**
 * @param {Attempt} attempt
 * @returns {Moment}
 */
function attemptMoment(attempt) {
  const { at, generation, receive, outcome, cause, status, duration_ms, reply } = attempt;
  const [result, tone] = OUTCOMES[outcome] ?? [outcome, "plain"];
  const note = dotted(
    cause && causeLabel(cause),
    status && `HTTP ${status}`,
    duration_ms && duration(duration_ms),
    attempt.truncated && "Cut short",
  );
  return {
    at,
    generation,
    tone,
    title: `Attempt ${receive} of ${ATTEMPTS_PER_ROUND} ${result}`,
    note,
    quote: reply,
  };
}

/**
 * @param {Intervention} intervention
 * @returns {Moment}
 */
function actionMoment({ at, actor, action, reason, recovery_id }) {
  const deed = sentenceCase(auditLabel(action).replace(/^(Delivery|Obligation) /, ""));
  const recovery = recovery_id && partOfRecovery(recovery_id, actor);
  return { at, tone: "busy", title: `${deed} by ${actorLabel(actor)}`, reason, recovery };
}

/**
 * Which round a moment belongs to and whose it was, where there has been more than one.
 *
 * @param {Delivery | Obligation} record
 * @param {number | undefined} round
 */
function roundNote(record, round) {
  if (!round || record.generation === 1) return "";
  const formers = "former_destinations" in record ? record.former_destinations : [];
  const holder = formers.find(({ last_generation }) => round <= last_generation) ?? record;
  return dotted(`Round ${round}`, formers.length > 0 && holder.destination);
}

/**
 * @param {Acknowledgement} acknowledgement
 * @returns {Moment}
 */
function reportMoment({ at, generation, status, note, expected_by, accepted }) {
  const [title, tone] = REPORTS[status] ?? [`Application reported ${status}`, "plain"];
  return {
    at,
    generation,
    title,
    tone: accepted ? tone : "plain",
    note: dotted(
      expected_by && `Expected by ${exactly(expected_by)}`,
      !accepted && "Came too late to count; kept as a note",
    ),
    quote: note,
  };
}

/**
 * @param {Bounce} bounce
 * @returns {Moment}
 */
function bounceMoment({ at, kind, detail }) {
  const { label, tone } = bounceWords(kind);
  return { at, tone, title: label, quote: detail };
}

/**
 * @param {string} at
 * @returns {Moment}
 */
function erasureMoment(at) {
  return { at, tone: "plain", title: "Erased" };
}

/**
 * Newest first.
 *
 * @param {Delivery | Obligation} record
 */
export function timeline(record) {
  const { failure, attempts_dropped: dropped } = record;
  const reports = "acknowledgements" in record ? record.acknowledgements : [];
  /** @type {Moment[]} */
  const moments = [
    ...record.actions.map(actionMoment),
    ...record.attempts.map(attemptMoment),
    ...reports.map(reportMoment),
    ...("bounce" in record && record.bounce ? [bounceMoment(record.bounce)] : []),
    ...(record.erased_at ? [erasureMoment(record.erased_at)] : []),
  ]
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const isOutcome = "type" in record && record.type?.startsWith("rhythm.");
  const origin = isOutcome ? "Raised to report an outcome" : "Accepted from the workspace";
  moments.unshift({ at: record.created_at, tone: "plain", title: origin });
  // A withdrawal is among the actions already.
  if (failure && failure.reason !== "withdrawn") {
    const later = moments.findIndex((moment) => Date.parse(moment.at) > Date.parse(failure.at));
    moments.splice(later < 0 ? moments.length : later, 0, {
      at: failure.at,
      tone: "bad",
      title: failureLabel(record),
      note: "No more attempts will be made automatically",
    });
  }

  const entries = moments.reverse().map((
    { at: time, tone, title, generation, note, quote, reason, recovery },
  ) =>
    h(
      "li",
      { class: tone },
      h("div", { class: "spread" }, h("strong", {}, title), h("span", { class: "note" }, at(time))),
      reason && h("p", {}, h("bdi", {}, reason)),
      h(
        "div",
        { class: "note" },
        dotted(roundNote(record, generation), note),
        recovery,
      ),
      quote && h("pre", {}, quote),
    )
  );
  const trail = href("audit", {
    workspace: IN_PORTAL ? undefined : record.workspace,
    target: record.id,
  });
  return card(
    "Timeline",
    h("ol", { class: "timeline" }, entries),
    !!dropped && h("p", { class: "note" }, `${counted(dropped, "older attempt")} not kept.`),
    mayReadOperations() && h("p", { class: "links" }, h("a", { href: trail }, "Its audit trail")),
  );
}

/**
 * @param {Delivery | Obligation} record
 * @param {Verdict} verdict
 * @param {Child} actions
 * @param {Child} [subject] says which record this is, where several are shown
 */
export function verdictCard(record, { headline, detail }, actions, subject) {
  const { workspace, destination, waiting } = record;
  return h(
    "section",
    { class: `card padded verdict ${status(record)[1]}` },
    h(
      "div",
      {},
      h("div", { class: "headline" }, h("h2", {}, headline), statusBadges(record)),
      h("p", {}, detail),
      waiting && mayReadOperations() &&
        h("p", {}, destinationLink(workspace, destination, `See the health of “${destination}”`)),
      subject && h("p", { class: "note" }, subject),
    ),
    h("div", { class: "actions" }, actions),
  );
}

/** @param {string} consequence */
export function possiblyDeliveredWarning(consequence) {
  return callout(
    "warn",
    "warning",
    "Possibly delivered",
    `An attempt ended without a clear answer, so the destination may have it. ${consequence}`,
  );
}

/**
 * @param {Delivery | Obligation} record
 * @param {Child} content nothing, if the API withheld it
 */
export function contentCard({ workspace, erased_at }, content) {
  if (erased_at && !content) {
    const loss = "This record no longer has its content, address, replies, notes or result.";
    return card("Content", callout("plain", "bin", `Erased on ${exactly(erased_at)}`, loss));
  }
  if (!isStaff()) return content && card("Content", content);
  if (content) {
    const notice = "Shown under an access grant. The workspace sees this read in its audit trail.";
    return card("Content", content, h("p", { class: "note" }, notice));
  }
  return card(
    "Content",
    callout(
      "plain",
      "lock",
      "Hidden without an access grant",
      `Content, addresses, replies and notes belong to ${workspace}. `,
      howToGetAGrant(),
      " You need none to act on this page.",
    ),
  );
}

/** @param {unknown} value */
export function json(value) {
  return h("pre", {}, JSON.stringify(value, null, 2));
}
