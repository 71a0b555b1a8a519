// The table in "Failing now": a row for each origin and cause, which opens to its destinations.
//
// It is redrawn with `patch`, so each row and button has an id, and acts on the latest reading.

/** @import { Destination } from "../api/types.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Trouble } from "../lib/trouble.js" */
/** @import { Column } from "../ui/table.js" */
import { mayOperate } from "../api/identity.js";
import { h } from "../lib/dom.js";
import { fullName } from "../lib/health.js";
import { causeLabel, causeMeaning, channelLabel, counted, number } from "../lib/words.js";
import { pauseAndResumeButtons } from "../recovery/destination.js";
import { healthBadge, healthNotes } from "../ui/health.js";
import { icon } from "../ui/icons.js";
import { ago, button, destinationLink, twoLines, workspaceLink } from "../ui/parts.js";
import { table } from "../ui/table.js";

/** @typedef {"what" | "health" | "who" | "since" | "held" | "retrying" | "controls"} CellName */
/** @typedef {Record<CellName, Child>} Cells */

const FIRST_GROUPS = 6;
const FIRST_DESTINATIONS = 10;
const MORE_AT_ONCE = 50;
const WORKSPACES_NAMED = 3;

/** @type {Map<string, number>} How many rows each open group shows. It outlives a visit. */
const opened = new Map();
let groupsShown = FIRST_GROUPS;

/** @returns {(Column<Cells> | false)[]} */
function columns() {
  return [
    { title: "Origin and cause", kind: "main", cell: (row) => row.what },
    { title: "Health", cell: (row) => row.health },
    { title: "Who is hit", cell: (row) => row.who },
    { title: "Since", cell: (row) => row.since },
    { title: "Held", kind: "number", cell: (row) => row.held },
    { title: "Retrying", kind: "number", cell: (row) => row.retrying },
    mayOperate() && { title: "Actions", kind: "controls", cell: (row) => row.controls },
  ];
}

/** @param {string[]} workspaces */
function workspaceLinks(workspaces) {
  const links = workspaces.slice(0, WORKSPACES_NAMED)
    .flatMap((workspace, index) => [index > 0 && ", ", workspaceLink(workspace)]);
  const others = workspaces.length - WORKSPACES_NAMED;
  return h("div", { class: "names" }, links, others > 0 && ` and ${number(others)} more`);
}

/** @param {Trouble} trouble */
function titleOf({ origin, cause }) {
  return cause ? `${origin}, ${causeLabel(cause)}` : origin;
}

/**
 * @param {object} source
 * @param {() => Trouble[]} source.troubles the latest
 * @param {() => void} source.redraw
 * @param {() => void} source.onChanged a destination was paused or resumed
 */
export function troubleTable({ troubles, redraw, onChanged }) {
  /**
   * @param {string} key
   * @param {string} noun
   * @param {number} shown
   * @param {number} total
   * @param {() => void} showMore
   */
  function more(key, noun, shown, total, showMore) {
    const show = () => {
      showMore();
      redraw();
    };
    return h(
      "div",
      { class: "spread muted" },
      `The worst ${number(shown)} of ${counted(total, noun)}`,
      button(`Show more ${noun}s`, show, { kind: "small", id: encodeURI(`more-${key}`) }),
    );
  }

  /** @param {Trouble} trouble */
  function disclosure(trouble) {
    const { key, origin } = trouble;
    const toggle = () => {
      if (!opened.delete(key)) opened.set(key, FIRST_DESTINATIONS);
      redraw();
    };
    const attributes = {
      type: "button",
      class: "disclosure",
      id: encodeURI(`open-${key}`),
      "aria-label": `Destinations at ${titleOf(trouble)}`,
      "aria-expanded": String(opened.has(key)),
      onclick: toggle,
    };
    return h("button", attributes, icon("chevron"), origin);
  }

  /**
   * @param {Trouble} trouble
   * @returns {Cells}
   */
  function groupCells(trouble) {
    const { key, cause, destinations, states, since } = trouble;
    const badges = states.map(([state, count]) =>
      healthBadge(state, states.length > 1 ? count : undefined)
    );
    return {
      what: twoLines(disclosure(trouble), [
        cause && h("span", { title: causeMeaning(cause) }, `${causeLabel(cause)} · `),
        counted(destinations.length, "destination"),
      ]),
      health: h("div", { class: "badges" }, badges),
      who: workspaceLinks(trouble.workspaces),
      since: since && ago(since),
      held: h("strong", {}, number(trouble.held)),
      retrying: h("strong", {}, number(trouble.retrying)),
      controls: pauseAndResumeButtons({
        subject: `group ${titleOf(trouble)}`,
        destinations: () => troubles().find((latest) => latest.key === key)?.destinations ?? [],
        onChanged,
      }),
    };
  }

  /**
   * @param {Destination} destination
   * @returns {Cells}
   */
  function destinationCells(destination) {
    const { workspace, name, channel, health } = destination;
    const subject = fullName(destination);
    const everyDestination = () => troubles().flatMap(({ destinations }) => destinations);
    return {
      what: h(
        "div",
        {},
        destinationLink(workspace, name),
        h("span", { class: "note" }, ` · ${channelLabel(channel)}`),
        healthNotes(health),
      ),
      health: healthBadge(health.state),
      who: workspaceLinks([workspace]),
      since: health.since && ago(health.since),
      held: number(health.held),
      retrying: number(health.retrying),
      controls: pauseAndResumeButtons({
        subject,
        destinations: () => everyDestination().filter((latest) => fullName(latest) === subject),
        onChanged,
      }),
    };
  }

  const rows = table("Failing now", columns());
  for (const trouble of troubles().slice(0, groupsShown)) {
    const { key, destinations } = trouble;
    rows.addRow(groupCells(trouble), { id: encodeURI(`group-${key}`), class: "group" });
    const shown = opened.get(key) ?? 0;
    for (const destination of destinations.slice(0, shown)) {
      const id = `destination-${fullName(destination)}`;
      rows.addRow(destinationCells(destination), { id, class: "member" });
    }
    if (shown > 0 && shown < destinations.length) {
      const showMore = () => opened.set(key, (opened.get(key) ?? 0) + MORE_AT_ONCE);
      const rest = more(key, "destination", shown, destinations.length, showMore);
      rows.addWideRow(rest, { id: encodeURI(`rest-${key}`), class: "member" });
    }
  }
  if (groupsShown < troubles().length) {
    const showMore = () => groupsShown += MORE_AT_ONCE;
    const rest = more("groups", "group", groupsShown, troubles().length, showMore);
    rows.addWideRow(rest, { id: "other-groups" });
  }
  return rows.element;
}
