// Retrying, dismissing and restoring one delivery.

/** @import { Bulk, BulkResults, Delivery, Retry } from "../api/types.js" */
import { ApiError, call, inWorkspace } from "../api/client.js";
import { mayOperate } from "../api/identity.js";
import { deliveryNow } from "../api/records.js";
import { h } from "../lib/dom.js";
import { refresh } from "../lib/router.js";
import { IN_PORTAL } from "../lib/site.js";
import { pause, SECOND } from "../lib/time.js";
import { REFUSALS, sentenceCase } from "../lib/words.js";
import { notify, openDialog } from "../ui/dialog.js";
import { consent, reasonField } from "../ui/fields.js";
import { button } from "../ui/parts.js";
import { possiblyDeliveredWarning } from "../ui/record.js";
import { senderActions } from "./sender.js";

const LOST_RACE = ["not_exhausted", "stale_generation"];
/** Long enough for the scheduled dispatch, should the stream miss the work row, and one send. */
const PATIENCE_MS = 90 * SECOND;

/**
 * Waits until a retried delivery's first new attempt has ended, or for as long as is reasonable.
 *
 * @param {Delivery} delivery as it was before the retry
 * @param {AbortSignal} signal
 */
async function awaitFirstAttempt(delivery, signal) {
  const deadline = performance.now() + PATIENCE_MS;
  for (let wait = SECOND / 2; performance.now() < deadline; wait *= 1.5) {
    await pause(Math.min(wait, 5 * SECOND), signal);
    const { failure, attempts } = await deliveryNow(delivery, signal);
    if (failure || attempts.some(({ generation }) => generation > delivery.generation)) return;
  }
}

/**
 * Draws the open view again once the retry's first attempt has ended, unless the operator has
 * moved on.
 *
 * @param {Delivery} delivery
 */
async function showOutcome(delivery) {
  const left = new AbortController();
  addEventListener("hashchange", () => left.abort(), { signal: left.signal });
  try {
    await awaitFirstAttempt(delivery, left.signal);
    refresh();
  } catch {
    // The page still shows the delivery as queued, which is all that is known.
  } finally {
    left.abort();
  }
}

/** @param {Delivery} delivery */
function retry(delivery) {
  const { workspace, id, generation, destination } = delivery;
  const reason = reasonField({ required: false });
  openDialog({
    title: "Retry this dead letter",
    confirm: "Retry",
    body: [
      h("p", { class: "muted" }, `It gets a fresh round of attempts to reach “${destination}”.`),
      delivery.possibly_delivered && possiblyDeliveredWarning("A retry may make it arrive twice."),
      delivery.possibly_delivered && consent("Send it again anyway"),
      reason.element,
    ],
    async submit() {
      try {
        /** @type {Retry} */
        const body = { generation, reason: reason.value() || undefined };
        await call("POST", inWorkspace(workspace, "deliveries", id, "retry"), { body });
        notify("good", "Retry queued.");
      } catch (error) {
        if (!(error instanceof ApiError && LOST_RACE.includes(error.code))) throw error;
        notify("warn", `This delivery was ${REFUSALS.not_exhausted}, so your retry sent nothing.`);
      }
      refresh();
      showOutcome(delivery);
    },
  });
}

/**
 * HQ has no route for one delivery, and sends a list of one.
 *
 * @param {"dismiss" | "restore"} action
 * @param {Delivery} delivery
 * @param {string} reason
 * @returns {Promise<string | null>} the code of the refusal, if the delivery has moved on
 */
async function requestRefiling(action, { workspace, id, generation }, reason) {
  if (!IN_PORTAL) {
    /** @type {Bulk} */
    const body = { items: [{ workspace, id, generation }], reason };
    /** @type {BulkResults} */
    const { items: [{ ok, code }] } = await call("POST", `dead-letters/${action}`, { body });
    return ok ? null : code ?? "refused";
  }
  try {
    /** @type {Retry} */
    const body = { generation, reason: reason || undefined };
    await call("POST", inWorkspace(workspace, "deliveries", id, action), { body });
    return null;
  } catch (error) {
    if (error instanceof ApiError && LOST_RACE.includes(error.code)) return error.code;
    throw error;
  }
}

/**
 * @param {"dismiss" | "restore"} action
 * @param {Delivery} delivery
 */
function refile(action, delivery) {
  const reason = reasonField({ required: !IN_PORTAL });
  const [effect, done] = action === "dismiss"
    ? ["It is not sent, and can be restored until it expires.", "Dismissed."]
    : ["It becomes an open dead letter again. Nothing is sent.", "Restored."];
  openDialog({
    title: `${sentenceCase(action)} this dead letter`,
    confirm: sentenceCase(action),
    body: [h("p", { class: "muted" }, effect), reason.element],
    async submit() {
      const code = await requestRefiling(action, delivery, reason.value());
      if (code) notify("warn", `Nothing changed: this delivery was ${REFUSALS[code] ?? code}.`);
      else notify("good", done);
      refresh();
    },
  });
}

/**
 * @param {Delivery} delivery
 * @param {boolean} isSuspended its workspace
 */
function deadLetterActions(delivery, isSuspended) {
  if (!mayOperate() || delivery.failure?.reason !== "exhausted") return [];
  if (delivery.dismissed) return [button("Restore", () => refile("restore", delivery))];
  return [
    button("Dismiss", () => refile("dismiss", delivery)),
    !isSuspended && button("Retry", () => retry(delivery), { kind: "primary" }),
  ];
}

/**
 * The buttons that this delivery's state and the caller's role or scopes allow.
 *
 * @param {Delivery} delivery
 * @param {boolean} isSuspended its workspace
 */
export function deliveryActions(delivery, isSuspended) {
  return [...senderActions(delivery, isSuspended), ...deadLetterActions(delivery, isSuspended)];
}
