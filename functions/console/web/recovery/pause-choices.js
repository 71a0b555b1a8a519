// Which of several destinations a resume acts on. Someone meant each pause, so none is lifted
// unless the operator ticks it.

/** @import { Destination, Pause } from "../api/types.js" */
import { h } from "../lib/dom.js";
import { namesOf, whoPaused } from "../lib/health.js";
import { option } from "../ui/fields.js";

/**
 * Those that one person paused for one reason are one choice, since a row is paused that way.
 *
 * @param {Destination[]} destinations
 */
function byPause(destinations) {
  /** @type {Map<string, { pause: Pause, members: Destination[] }>} */
  const groups = new Map();
  for (const destination of destinations) {
    const { pause } = destination.health;
    if (!pause) continue;
    const key = JSON.stringify([pause.by, pause.actor, pause.reason]);
    const group = groups.get(key) ?? { pause, members: [] };
    group.members.push(destination);
    groups.set(key, group);
  }
  return [...groups.values()];
}

/** @param {Destination[]} destinations */
export function pauseChoices(destinations) {
  const choices = byPause(destinations)
    .map((group) => ({ ...group, box: h("input", { type: "checkbox" }) }));
  const options = choices.map(({ pause, members, box }) =>
    option(box, [
      h("strong", {}, `Paused by ${whoPaused(pause)}`),
      pause.reason && h("div", {}, "“", h("bdi", {}, pause.reason), "”"),
      h("div", { class: "note" }, namesOf(members)),
    ])
  );
  const legend = h("legend", {}, "These stay paused unless you tick them");
  return {
    element: choices.length > 0 && h("fieldset", { class: "pauses" }, legend, options),
    skipped: () => choices.flatMap(({ members, box }) => box.checked ? [] : members),
  };
}
