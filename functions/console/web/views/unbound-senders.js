// The email destinations whose sender is neither bound to their workspace nor shared.

/** @import { Page } from "../api/client.js" */
/** @import { Destination } from "../api/types.js" */
import { pages } from "../api/client.js";
import { fill, h, messageOf } from "../lib/dom.js";
import { callout, destinationLink, workspaceLink } from "../ui/parts.js";
import { table } from "../ui/table.js";

const TITLE = "Unbound senders";
const ADVICE = "These destinations have a sender that is neither bound to their workspace nor in " +
  "the stack's SharedSenders. Those saved before that was required can still send. If the " +
  "workspace owns the address, an admin binds it with “Edit senders” on the workspace's page.";

/** @param {Destination[]} destinations */
function report(destinations) {
  /** @type {ReturnType<typeof table<Destination>>} */
  const list = table(TITLE, [
    { title: "Sender", kind: "main", cell: ({ from }) => h("bdi", {}, from) },
    { title: "Workspace", cell: ({ workspace }) => workspaceLink(workspace) },
    { title: "Destination", cell: ({ workspace, name }) => destinationLink(workspace, name) },
  ]);
  list.add(destinations);
  return [callout("warn", "warning", TITLE, ADVICE), h("div", { class: "card" }, list.element)];
}

/**
 * Shows nothing while there are none, as on most stacks.
 *
 * @param {AbortSignal} signal
 */
export function unboundSenders(signal) {
  const found = h("div", { class: "stack slot" });
  const section = h("div", { class: "stack", hidden: true }, found);

  /**
   * @param {string} title
   * @param {string} detail
   */
  function warn(title, detail) {
    section.append(callout("warn", "warning", title, detail));
    section.hidden = false;
  }

  async function load() {
    /** @type {Destination[]} */
    const destinations = [];
    /** @type {AsyncIterable<Page<Destination>>} */
    const walk = pages("unbound-senders", {}, signal);
    for await (const { items, unreadable } of walk) {
      for (const { workspace, id, detail } of unreadable ?? []) {
        warn(`${workspace}/${id} cannot be read`, detail);
      }
      if (items.length === 0) continue;
      destinations.push(...items);
      fill(found, report(destinations));
      section.hidden = false;
    }
  }

  load().catch((error) => warn("The senders could not all be checked", messageOf(error)));
  return section;
}
