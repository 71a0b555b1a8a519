// Erasing what the workspace holds about an address or a reference.
//
// The address goes only into the request's body: a page's address would keep it in the history.

/** @import { Erasure, NewErasure } from "../api/types.js" */
/** @import { Visit } from "../lib/router.js" */
/** @import { Column } from "../ui/table.js" */
import { call } from "../api/client.js";
import { isStaff, mayReadRecords } from "../api/identity.js";
import { h } from "../lib/dom.js";
import { href, navigate } from "../lib/router.js";
import { actorLabel, counted } from "../lib/words.js";
import { openDialog } from "../ui/dialog.js";
import { erasedSoFar, erasureBadge, erasureReport, OUT_OF_REACH } from "../ui/erasure.js";
import { consent, field, select, textInput } from "../ui/fields.js";
import { ago, button, callout, facts, page, twoLines } from "../ui/parts.js";
import { empty, region } from "../ui/states.js";
import { pagedTable } from "../ui/table.js";

const GOES = "Content, addresses, replies, notes and results. What has not been sent is withdrawn.";
const STAYS = "The fact of each delivery, with its reference, times and outcome. So do open " +
  "obligations, content that other recipients share, and a suppression, without its address.";

function erase() {
  const kind = select("erase-by", [["address", "An email address"], ["reference", "A reference"]]);
  const address = textInput("erase-address", { name: "address", inputmode: "email" });
  const reference = textInput("erase-reference", { name: "reference" });
  const addressField = field("Address", address, "Covers the email to it, but no obligation.");
  const referenceField = field(
    "Reference",
    reference,
    "Covers the deliveries and obligations with exactly this reference.",
  );
  function showChosen() {
    address.required = referenceField.hidden = kind.value === "address";
    reference.required = addressField.hidden = kind.value === "reference";
  }
  kind.addEventListener("change", showChosen);
  showChosen();
  const idempotencyKey = crypto.randomUUID();
  openDialog({
    title: "Erase for good",
    confirm: "Erase",
    danger: true,
    body: [
      field("Erase by", kind),
      addressField,
      referenceField,
      facts([["What goes", GOES], ["What stays", STAYS], ["Out of reach", OUT_OF_REACH]]),
      consent("I know that this cannot be undone"),
    ],
    async submit() {
      /** @type {NewErasure} */
      const body = kind.value === "address"
        ? { address: address.value }
        : { reference: reference.value };
      /** @type {Erasure} */
      const { id } = await call("POST", "erasures", { body, idempotencyKey });
      navigate(href(`erasures/${id}`));
    },
  });
}

/** @param {Erasure} erasure */
function subjectCell({ id, reference }) {
  const subject = reference ? ["Reference ", h("bdi", {}, reference)] : "An address";
  return twoLines(h("a", { href: href(`erasures/${id}`) }, subject), h("code", {}, id));
}

/** @param {Erasure} erasure */
function resultCell(erasure) {
  const open = erasure.counts.open_obligations;
  return twoLines(erasedSoFar(erasure), open > 0 && `${counted(open, "open obligation")} left`);
}

/** @type {Column<Erasure>[]} */
const COLUMNS = [
  { title: "Erasure", kind: "main", cell: subjectCell },
  { title: "State", cell: erasureBadge },
  { title: "Result", cell: resultCell },
  { title: "Asked by", cell: ({ actor }) => actorLabel(actor) },
  { title: "Started", cell: ({ created_at }) => ago(created_at) },
];

/** @param {Visit} visit */
export function erasures({ signal }) {
  return page(
    {
      title: "Erasure",
      lead: "Remove what this workspace holds about an email address or a reference.",
      actions: !isStaff() && button("New erasure", erase, { kind: "primary", id: "erase" }),
    },
    isStaff() && callout("plain", "lock", "You opened this as HQ", "Only the workspace can erase."),
    pagedTable({
      label: "Erasures",
      path: "erasures",
      query: () => ({}),
      signal,
      columns: COLUMNS,
      whenEmpty: empty("bin", "No erasures yet", "Each is listed here with what it erased."),
    }),
  );
}

/** @param {Erasure} erasure */
function obligationsLink({ reference, counts }) {
  if (!reference || counts.open_obligations === 0 || !mayReadRecords()) return null;
  return h("a", { class: "button", href: href("obligations", { reference }) }, "See obligations");
}

/** @param {Visit} visit */
export function erasureView({ params: { id = "" }, signal }) {
  return page(
    { title: "Erasure", lead: h("code", {}, id) },
    region(signal, () => erasureReport(`erasures/${id}`, signal, obligationsLink)),
  );
}
