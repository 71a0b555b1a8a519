// A workspace's API keys, for admins.

/** @import { Key } from "../api/types.js" */
/** @import { Column } from "../ui/table.js" */
import { call, inWorkspace } from "../api/client.js";
import { h } from "../lib/dom.js";
import { refresh } from "../lib/router.js";
import { notify, openDialog } from "../ui/dialog.js";
import { ago, button, twoLines } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { pagedTable } from "../ui/table.js";
import { issueKey } from "./key-form.js";

/**
 * @param {string} workspace
 * @param {string} id
 */
function revoke(workspace, id) {
  openDialog({
    title: "Revoke this key",
    confirm: "Revoke",
    danger: true,
    body: h("p", { class: "muted" }, "Whatever uses ", h("code", {}, id), " is refused at once."),
    async submit() {
      await call("DELETE", inWorkspace(workspace, "keys", id));
      notify("good", "Key revoked.");
      refresh();
    },
  });
}

/**
 * @param {string} workspace
 * @param {AbortSignal} signal
 */
export function keys(workspace, signal) {
  /** @type {Column<Key>[]} */
  const columns = [
    { title: "Key", kind: "main", cell: ({ id }) => h("code", {}, id) },
    { title: "Scopes", cell: (key) => twoLines(key.scopes.join(", "), key.destination) },
    { title: "Issued", cell: (key) => twoLines(ago(key.created_at), `by ${key.created_by}`) },
    {
      title: "Actions",
      kind: "controls",
      cell: ({ id }) =>
        button("Revoke", () => revoke(workspace, id), { kind: "small", name: `Revoke ${id}` }),
    },
  ];
  return [
    h(
      "div",
      { class: "spread" },
      h(
        "p",
        { class: "muted" },
        "The workspace sees every key, and who issued it. Once it has records, a new key needs its grant.",
      ),
      button("Issue key", () => issueKey(workspace), { kind: "primary" }),
    ),
    pagedTable({
      label: "Keys",
      path: inWorkspace(workspace, "keys"),
      query: () => ({}),
      signal,
      columns,
      whenEmpty: empty("lock", "No keys", "The workspace needs a key before it can send."),
    }),
  ];
}
