// Erasing a suspended workspace, and the report that then stands in for its page.

/** @import { Erasure, NewWorkspaceErasure } from "../api/types.js" */
import { ApiError, call, inWorkspace } from "../api/client.js";
import { mayAdminister } from "../api/identity.js";
import { fill, h } from "../lib/dom.js";
import { href, refresh } from "../lib/router.js";
import { counted } from "../lib/words.js";
import { openDialog } from "../ui/dialog.js";
import { erasureReport, OUT_OF_REACH } from "../ui/erasure.js";
import { field, option, reasonField, textInput } from "../ui/fields.js";
import { button, facts } from "../ui/parts.js";

const GOES = "Its keys, at once. Then its deliveries, obligations, destinations, senders, " +
  "suppressions and its own audit entries. Nothing that is waiting or open is sent.";
const STAYS = "The report of this erasure with your name and reason, and staff's own audit " +
  "entries, without their reasons.";
const ABANDON = "abandon_obligations";

/** The question whether to abandon open obligations, asked once the server has counted them. */
function abandonQuestion() {
  const box = h("input", { type: "checkbox", name: ABANDON, required: true });
  const element = h("div", { class: "field slot" });

  /** @param {string} detail the server's refusal, whose words alone hold the count */
  function ask(detail) {
    const [, bound = "", count] = /(at least )?(\d+) open obligation/.exec(detail) ?? [];
    const open = count ? bound + counted(Number(count), "open obligation") : "its open obligations";
    const effect = "Goods may still be owed, or on their way. No application is told, and no " +
      "record of them is left. Otherwise cancel here, and settle them first.";
    const question = option(box, [h("strong", {}, `Abandon ${open}`), effect]);
    fill(element, h("div", { class: "callout warn" }, question));
  }
  return { element, box, ask };
}

/** @param {string} id */
export function eraseWorkspace(id) {
  const reason = reasonField({ hint: "Stays in HQ's audit trail." });
  const typed = textInput("typed-name", { name: "workspace", required: true });
  const abandon = abandonQuestion();
  openDialog({
    title: `Erase ${id} for good`,
    confirm: "Erase",
    danger: true,
    body: [
      facts([["What goes", GOES], ["What stays", STAYS], ["Out of reach", OUT_OF_REACH]]),
      reason.element,
      field(
        `Type “${id}” to confirm`,
        typed,
        "It takes about a minute, and cannot be stopped or undone.",
      ),
      abandon.element,
    ],
    async submit() {
      if (typed.value.trim() !== id) {
        throw new ApiError(400, "unconfirmed", `That is not “${id}”.`, "workspace");
      }
      /** @type {NewWorkspaceErasure} */
      const body = { reason: reason.value(), abandon_obligations: abandon.box.checked };
      await call("POST", inWorkspace(id, "erase"), { body }).catch((error) => {
        if (!(error instanceof ApiError && error.field === ABANDON)) throw error;
        abandon.ask(error.message);
        throw new ApiError(error.status, error.code, "Nothing has been erased yet.", ABANDON);
      });
      refresh();
    },
  });
}

/** @param {Erasure} erasure */
function actions({ workspace, state }) {
  return [
    h("a", { class: "button", href: href("audit", { workspace }) }, "Its audit trail"),
    state === "halted" && mayAdminister() &&
    button("Erase again", () => eraseWorkspace(workspace), { id: "erase-again" }),
  ];
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function workspaceErasure(id, signal) {
  return erasureReport(inWorkspace(id, "erasure"), signal, actions);
}
