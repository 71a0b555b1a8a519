// A destination's health, as a badge and the sentences that explain it.

/** @import { Health } from "../api/types.js" */
import { h } from "../lib/dom.js";
import { paceSentence, stateWords, whoPaused } from "../lib/health.js";
import { number } from "../lib/words.js";
import { at, badge, due } from "./parts.js";

/**
 * @param {string} state
 * @param {number} [count] how many destinations are in it
 */
export function healthBadge(state, count) {
  const { label, tone } = stateWords(state);
  return badge(count ? `${label} ${number(count)}` : label, tone);
}

/**
 * A probe needs something to send, so its time means little while nothing is held.
 *
 * @param {Health} health
 */
function probeNote({ state, held, next_probe_at }) {
  if (!next_probe_at) return state === "down" && "Only its retries are trying it.";
  if (held === 0 && Date.parse(next_probe_at) <= Date.now()) {
    return "The next new message is its probe.";
  }
  return [held > 0 ? "Next probe " : "Next probe, if there is new work, ", due(next_probe_at), "."];
}

/**
 * What the state means for its work, and what happens next.
 *
 * @param {Health} health
 */
export function healthNotes(health) {
  const { state, pace, pause } = health;
  const notes = [
    stateWords(state).meaning,
    probeNote(health),
    pace && paceSentence(pace),
    pause && [`Paused by ${whoPaused(pause)} until `, at(pause.until), "."],
    pause?.reason && ["Reason: ", h("bdi", {}, pause.reason)],
  ];
  return notes.filter(Boolean).map((note) => h("div", { class: "note" }, note));
}
