// What the erasures of an address, a reference and a workspace share: their words and their report.

/** @import { Erasure } from "../api/types.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Tone } from "../lib/words.js" */
import { get } from "../api/client.js";
import { fill, h, messageOf } from "../lib/dom.js";
import { patch } from "../lib/patch.js";
import { poll } from "../lib/poll.js";
import { SECOND } from "../lib/time.js";
import { actorLabel, counted, sentenceCase } from "../lib/words.js";
import { at, badge, callout, card, facts } from "./parts.js";

export const OUT_OF_REACH = "Backups, for up to 35 days, and whatever providers and recipients " +
  "already hold.";

/** @type {Record<string, [headline: string, tone: Tone]>} */
const STATES = {
  running: ["Erasing", "busy"],
  halted: ["Not all could be erased", "warn"],
  done: ["Erased", "good"],
};

/**
 * @param {Erasure} erasure
 * @returns {[headline: string, tone: Tone]}
 */
function standing({ kind, state, counts }) {
  const leavesSome = kind !== "workspace" && counts.open_obligations > 0;
  if (state === "done" && leavesSome) return ["Open obligations are left", "warn"];
  if (state === "done" && counts.erased === 0) return ["Nothing was found to erase", "plain"];
  return STATES[state] ?? [sentenceCase(state), "plain"];
}

/** @param {Erasure} erasure */
export function erasureBadge(erasure) {
  return badge(sentenceCase(erasure.state), standing(erasure)[1]);
}

/** @param {Erasure} erasure */
export function erasedSoFar({ kind, state, counts }) {
  const erased = counted(counts.erased, kind === "workspace" ? "stored item" : "record");
  return `${erased} erased${state === "running" ? " so far" : ""}`;
}

/**
 * A workspace's erasure takes its open obligations with it. A reference's leaves them.
 *
 * @param {string} kind
 * @param {number} count
 */
function aboutObligations(kind, count) {
  return kind === "workspace"
    ? `${counted(count, "open obligation was", "open obligations were")} abandoned. No ` +
      "application was told."
    : `${counted(count, "obligation is", "obligations are")} still open, and not erased. Erase ` +
      "this reference again once each has ended and HQ has closed any finding.";
}

/**
 * What else the counts say, a sentence or two for each that is not zero.
 *
 * @param {Erasure} erasure
 */
function remarks({ kind, counts: { withdrawn, shared, open_obligations, unreadable } }) {
  const deliveries = (/** @type {number} */ count) => counted(count, "delivery", "deliveries");
  return [
    withdrawn > 0 && `${deliveries(withdrawn)} had not been sent, and now will not be.`,
    shared > 0 &&
    `${deliveries(shared)} shared content with other recipients, who keep that content.`,
    open_obligations > 0 && aboutObligations(kind, open_obligations),
    unreadable > 0 &&
    `${counted(unreadable, "stored item")} could not be read, and may still hold what was to ` +
      "go. Erase again once HQ has repaired that.",
  ].filter((remark) => remark !== false);
}

/**
 * @param {Erasure} erasure
 * @param {Child} actions
 */
function summary(erasure, actions) {
  const [headline, tone] = standing(erasure);
  const isRunning = erasure.state === "running";
  return h(
    "section",
    { class: `card padded verdict ${tone}`, "aria-label": "Erasure" },
    h(
      "div",
      { role: "status" },
      h("div", { class: "headline" }, h("h2", {}, headline), erasureBadge(erasure)),
      h("p", {}, `${erasedSoFar(erasure)}.`),
      remarks(erasure).map((remark) => h("p", {}, remark)),
      isRunning &&
        h(
          "p",
          { class: "note" },
          erasure.kind === "workspace" && "It takes about a minute. ",
          "It goes on if you close this page.",
        ),
    ),
    h("div", { class: "actions" }, actions),
  );
}

/** @param {Erasure} erasure */
function details({ kind, reference, actor, reason, created_at, ended_at }) {
  return facts([
    ["Address", kind === "address" && "Not kept, so it cannot be shown"],
    ["Reference", reference && h("bdi", {}, reference)],
    [
      "Workspace",
      kind === "workspace" && "All of it, but for this report and staff's audit entries",
    ],
    ["Asked by", actorLabel(actor)],
    ["Reason", reason && h("bdi", {}, reason)],
    ["Started", at(created_at)],
    ["Ended", ended_at && at(ended_at)],
    ["Out of reach", OUT_OF_REACH],
  ]);
}

/**
 * An erasure's report, which keeps itself fresh until the erasure ends.
 *
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {(erasure: Erasure) => Child} actions
 */
export async function erasureReport(path, signal, actions) {
  const report = h("div", { class: "stack", tabindex: "-1" });
  const trouble = h("div", { class: "slot", role: "status" });
  const ended = new AbortController();

  async function read() {
    /** @type {Erasure} */
    const erasure = await get(path, {}, signal);
    patch(report, summary(erasure, actions(erasure)), card("Details", details(erasure)));
    if (erasure.state !== "running") ended.abort();
  }

  async function readAgain() {
    try {
      await read();
      fill(trouble);
    } catch (error) {
      fill(trouble, callout("warn", "warning", "This is the last reading", messageOf(error)));
    }
  }

  await read();
  poll(readAgain, 2 * SECOND, AbortSignal.any([signal, ended.signal]));
  return [trouble, report];
}
