// The columns of a table of one workspace's destinations. It makes no request and knows no role.

/** @import { Destination } from "../api/types.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Column } from "./table.js" */
import { h } from "../lib/dom.js";
import { IN_PORTAL } from "../lib/site.js";
import { exactDuration, SECOND } from "../lib/time.js";
import { causeLabel, causeMeaning, channelLabel, number } from "../lib/words.js";
import { healthBadge, healthNotes } from "./health.js";
import { ago, destinationLink, twoLines } from "./parts.js";

/** @param {Destination} destination */
export function healthCell({ health }) {
  const { state, cause } = health;
  return h(
    "div",
    { class: "health" },
    h(
      "div",
      { class: "badges" },
      healthBadge(state),
      cause && h("span", { title: causeMeaning(cause) }, causeLabel(cause)),
    ),
    healthNotes(health),
  );
}

/** @param {Destination} destination */
function settingsCell({ max_per_minute, hold_seconds }) {
  return twoLines(
    max_per_minute ? `${number(max_per_minute)} a minute` : "No limit",
    hold_seconds ? `Holds for ${exactDuration(hold_seconds * SECOND)}` : "Default hold",
  );
}

/** @param {Destination} destination */
function nameCell({ workspace, name, channel, origin, from, event_types, headers }) {
  const title = IN_PORTAL ? destinationLink(workspace, name) : name;
  const notes = [
    origin ?? from,
    event_types.length > 0 && `Events: ${event_types.join(", ")}`,
    headers.length > 0 && `Headers: ${headers.join(", ")}`,
  ];
  return twoLines(
    [title, h("span", { class: "note" }, ` · ${channelLabel(channel)}`)],
    notes.map((note) => note && h("div", {}, note)),
  );
}

/**
 * @param {((destination: Destination) => Child) | false} controls
 * @returns {(Column<Destination> | false)[]}
 */
export function destinationColumns(controls) {
  return [
    { title: "Destination", kind: "main", cell: nameCell },
    { title: "Health", cell: healthCell },
    { title: "Since", cell: ({ health }) => health.since && ago(health.since) },
    { title: "Held", kind: "number", cell: ({ health }) => number(health.held) },
    { title: "Retrying", kind: "number", cell: ({ health }) => number(health.retrying) },
    { title: "Limit and hold", cell: settingsCell },
    controls && { title: "Actions", kind: "controls", cell: controls },
  ];
}
