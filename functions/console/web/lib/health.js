// A destination's health in words. A value that this version does not know is shown as it is.

/** @import { Destination, Health, Pace, Pause } from "../api/types.js" */
/** @import { Tone } from "./words.js" */
import { IN_PORTAL } from "./site.js";
import { actorLabel, channelLabel, number } from "./words.js";

const NAMES_SHOWN = 5;

/** @type {{ state: string, label: string, tone: Tone, meaning?: string }[]} Worst first. */
const STATES = [
  { state: "down", label: "Down", tone: "bad", meaning: "New work is held until it answers." },
  { state: "refusing", label: "Refusing", tone: "bad", meaning: "It refused its last sends." },
  { state: "failing", label: "Failing", tone: "warn", meaning: "Some or all of its sends fail." },
  { state: "paused", label: "Paused", tone: "plain" },
  { state: "paced", label: "Paced", tone: "busy" },
  {
    state: "recovering",
    label: "Recovering",
    tone: "busy",
    meaning: "It accepts work again, and what waited is going by itself.",
  },
  { state: "ok", label: "OK", tone: "good" },
];

/** @type {Record<string, string>} */
const PACE_REASONS = {
  limit: "which is its limit",
  rate_limited: "because it asked us to slow down",
  slow: "because it answers slowly",
  draining: "while it works off what was held",
};

/** @type {Record<string, string>} */
const PARTIES = { hq: "HQ", workspace: "the workspace" };

/**
 * @param {string} state
 * @returns {{ label: string, tone: Tone, meaning?: string }}
 */
export function stateWords(state) {
  return STATES.find((known) => known.state === state) ?? { label: state, tone: "warn" };
}

/**
 * Lower is worse. An unknown state comes first, so that it is not overlooked.
 *
 * @param {string} state
 */
export function stateRank(state) {
  return STATES.findIndex((known) => known.state === state);
}

/**
 * Whether only a probe goes to it until one arrives. That can be so before it is shown as down.
 *
 * @param {Health} health
 */
export function awaitsProbe({ state, next_probe_at }) {
  return state === "down" || Boolean(next_probe_at);
}

/** @param {Pace} pace */
export function paceSentence({ per_minute, reason }) {
  const pace = `Goes at ${number(per_minute)} a minute`;
  return reason in PACE_REASONS ? `${pace}, ${PACE_REASONS[reason]}.` : `${pace} (${reason}).`;
}

/** @param {Pause} pause */
export function whoPaused({ by, actor }) {
  return `${PARTIES[by] ?? by} (${actorLabel(actor)})`;
}

/**
 * Where a destination's sends go. Email has no origin, so its channel stands in.
 *
 * @param {Destination} destination
 */
export function originOf({ origin, channel }) {
  return origin ?? channelLabel(channel);
}

/**
 * Tells a destination from all others that the page may show.
 *
 * @param {{ workspace: string, name: string }} destination
 */
export function fullName({ workspace, name }) {
  return IN_PORTAL ? name : `${workspace}/${name}`;
}

/** @param {Destination[]} destinations */
export function namesOf(destinations) {
  const names = destinations.slice(0, NAMES_SHOWN).map(fullName).join(", ");
  const others = destinations.length - NAMES_SHOWN;
  return others > 0 ? `${names} and ${number(others)} more` : names;
}
