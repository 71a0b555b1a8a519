// Groups the destinations that are not ok by origin and cause, so that one outage is one row.

/** @import { Destination } from "../api/types.js" */
import { fullName, originOf, stateRank } from "./health.js";
import { number } from "./words.js";

/**
 * @typedef {object} Trouble
 * @property {string} key the same from one reading to the next
 * @property {string} origin
 * @property {string | null} cause
 * @property {Destination[]} destinations worst first
 * @property {[state: string, count: number][]} states worst first
 * @property {string[]} workspaces worst hit first
 * @property {string | undefined} since the earliest
 * @property {number} held
 * @property {number} retrying
 */

/** @typedef {{ held: number, retrying: number }} Backlog */

/**
 * @param {Destination[]} destinations
 * @returns {Backlog}
 */
export function backlogOf(destinations) {
  return {
    held: destinations.reduce((sum, { health }) => sum + health.held, 0),
    retrying: destinations.reduce((sum, { health }) => sum + health.retrying, 0),
  };
}

/** @param {Backlog} backlog */
export function sizeOf({ held, retrying }) {
  return held + retrying;
}

/** @param {Backlog} backlog */
export function backlogWords({ held, retrying }) {
  return `${number(held)} held and ${number(retrying)} retrying`;
}

/**
 * @param {Destination} a
 * @param {Destination} b
 */
function worstDestinationFirst(a, b) {
  return stateRank(a.health.state) - stateRank(b.health.state) ||
    sizeOf(b.health) - sizeOf(a.health) ||
    fullName(a).localeCompare(fullName(b));
}

/**
 * @param {Trouble} a
 * @param {Trouble} b
 */
function worstTroubleFirst(a, b) {
  return stateRank(a.states[0][0]) - stateRank(b.states[0][0]) ||
    b.workspaces.length - a.workspaces.length ||
    sizeOf(b) - sizeOf(a) ||
    a.key.localeCompare(b.key);
}

/**
 * @param {string} key
 * @param {Destination[]} destinations worst first
 * @returns {Trouble}
 */
function summarize(key, destinations) {
  /** @type {Map<string, number>} */
  const states = new Map();
  for (const { health: { state } } of destinations) states.set(state, (states.get(state) ?? 0) + 1);
  const beginnings = destinations.flatMap(({ health }) => health.since ?? []);
  return {
    key,
    origin: originOf(destinations[0]),
    cause: destinations[0].health.cause ?? null,
    destinations,
    states: [...states],
    workspaces: [...new Set(destinations.map(({ workspace }) => workspace))],
    since: beginnings.sort((a, b) => Date.parse(a) - Date.parse(b)).at(0),
    ...backlogOf(destinations),
  };
}

/**
 * Worst first: by state, then by how many workspaces are hit, then by how much waits.
 *
 * @param {Destination[]} destinations
 */
export function groupTroubles(destinations) {
  /** @type {Map<string, Destination[]>} */
  const groups = new Map();
  for (const destination of destinations.toSorted(worstDestinationFirst)) {
    const key = `${originOf(destination)}|${destination.health.cause ?? ""}`;
    const members = groups.get(key) ?? [];
    members.push(destination);
    groups.set(key, members);
  }
  return [...groups].map(([key, members]) => summarize(key, members)).sort(worstTroubleFirst);
}
