// The controls for a destination's settings. Each is named as the API's field, and judges no value:
// what was typed goes to the server, which says what is wrong with it.

/** @import { Destination } from "../api/types.js" */
import { fill, h } from "../lib/dom.js";
import { field, textInput } from "../ui/fields.js";
import { headerEditor } from "./header-editor.js";

/**
 * @typedef {object} Setting
 * @property {string} name
 * @property {string} label
 * @property {string} hint
 * @property {"secret" | "list" | "number"} [kind] a secret is never shown again
 * @property {string[]} [channels] those that take it, if not all do
 * @property {boolean} [more] folded away until it is wanted
 */

const UNCHANGED = "Unchanged";
const TOKEN_AGAIN = "The stored token does not follow a new URL. Give it again, or clear the " +
  "channel id if the URL is an incoming webhook.";

/** @type {Setting[]} */
const SETTINGS = [
  {
    name: "url",
    label: "URL",
    hint: "It is stored encrypted, and only its origin is shown again.",
    kind: "secret",
    channels: ["webhook", "slack", "teams", "discord", "google_chat"],
  },
  {
    name: "token",
    label: "Bot token",
    hint: "To post as a bot, give this and a channel id in place of a URL.",
    kind: "secret",
    channels: ["slack"],
  },
  { name: "channel_id", label: "Channel id", hint: "Where the bot posts.", channels: ["slack"] },
  {
    name: "from",
    label: "From",
    hint:
      "An address that HQ has bound to this workspace, or shares among all. To show a display " +
      "name, put it first: Acme Shop <orders@example.com>.",
    channels: ["email"],
  },
  {
    name: "reply_to",
    label: "Reply to",
    hint: "Optional. Where replies go, with or without a display name.",
    channels: ["email"],
  },
  {
    name: "event_types",
    label: "Event types",
    hint: "Optional. The events that it gets, with commas between: order.paid, order.*, or * " +
      "for all of yours. Add rhythm.* to hear of failures, outages, fulfilments, bounces and keys " +
      "that HQ issues in an emergency, or one alone, such as rhythm.delivery.bounced or " +
      "rhythm.key.issued.",
    kind: "list",
  },
  {
    name: "event_address",
    label: "Address for events",
    hint: "Who gets the events that it subscribes to.",
    channels: ["email"],
  },
  {
    name: "secret",
    label: "Your own signing secret",
    hint: "A whsec_ secret that your endpoint checks already. A new webhook gets one otherwise.",
    kind: "secret",
    channels: ["webhook"],
    more: true,
  },
  {
    name: "max_per_minute",
    label: "Most sends a minute",
    hint: "The rest wait their turn. By default 60 for Slack, 4 for Teams, and otherwise no limit.",
    kind: "number",
    more: true,
  },
  {
    name: "hold_seconds",
    label: "Seconds to hold work while it is down",
    hint: "By default, three days, unless HQ has set another default.",
    kind: "number",
    more: true,
  },
  {
    name: "ack_timeout_seconds",
    label: "Seconds to report on an obligation",
    hint: "By default, 48 hours.",
    kind: "number",
    channels: ["webhook"],
    more: true,
  },
  {
    name: "max_open_seconds",
    label: "Most seconds that an obligation stays open",
    hint: "By default, there is no bound.",
    kind: "number",
    channels: ["webhook"],
    more: true,
  },
];

/**
 * @param {Setting["kind"]} kind
 * @param {string} text
 */
function parse(kind, text) {
  if (!text) return null;
  if (kind === "list") return text.split(",").map((type) => type.trim()).filter(Boolean);
  return kind === "number" && /^\d+$/.test(text) ? Number(text) : text;
}

/**
 * @param {Setting} setting
 * @param {Destination} [saved]
 */
function control(setting, saved) {
  const { name, label, hint, kind } = setting;
  const stored = saved && kind !== "secret" ? Reflect.get(saved, name) : null;
  const before = [stored ?? []].flat().join(", ");
  const input = textInput(`destination-${name}`, {
    name,
    value: before,
    inputmode: kind === "number" && "numeric",
    placeholder: saved && kind === "secret" && UNCHANGED,
  });
  const typed = () => input.value.trim();
  return {
    ...setting,
    input,
    element: field(label, input, hint),
    change: () => typed() === before ? undefined : parse(kind, typed()),
  };
}

/**
 * The server lets no stored header or token follow a link's new URL, where its holder could read
 * them. So the form asks for them again as soon as a URL is typed, and not after a refusal.
 *
 * @param {ReturnType<typeof control>[]} settings
 * @param {ReturnType<typeof headerEditor>} headers
 */
function askForSecretsWithNewUrl(settings, headers) {
  const [url, token, channelId] = ["url", "token", "channel_id"]
    .map((name) => settings.filter((setting) => setting.name === name)[0]);
  const wasBot = channelId.input.value !== "";
  const note = h("p", { class: "slot callout warn", role: "status" });
  token.element.append(note);

  function update() {
    const isMoving = url.input.value.trim() !== "";
    const needsToken = isMoving && wasBot && channelId.input.value.trim() !== "";
    headers.demand(isMoving);
    if (needsToken === token.input.required) return;
    token.input.required = needsToken;
    token.input.placeholder = needsToken ? "" : UNCHANGED;
    fill(note, needsToken && TOKEN_AGAIN);
  }
  url.input.addEventListener("input", update);
  channelId.input.addEventListener("input", update);
}

/** @param {Destination} [saved] the destination that is being edited */
export function destinationSettings(saved) {
  const settings = SETTINGS.map((setting) => control(setting, saved));
  const headers = headerEditor(saved?.headers ?? []);
  if (saved) askForSecretsWithNewUrl(settings, headers);
  /** @type {(Pick<Setting, "name" | "channels" | "more"> & { element: HTMLElement, change: () => unknown })[]} */
  const controls = [...settings, { name: "headers", channels: ["webhook"], ...headers }];
  const elements = (/** @type {boolean} */ folded) =>
    controls.filter(({ more = false }) => more === folded).map(({ element }) => element);
  const drawer = h("div", { class: "stack" }, elements(true));

  return {
    elements: [...elements(false), h("details", {}, h("summary", {}, "More settings"), drawer)],
    /** @param {string} channel */
    showFor(channel) {
      for (const { element, channels } of controls) {
        element.hidden = channels !== undefined && !channels.includes(channel);
      }
    },
    /**
     * Only what was changed, so that an edit undoes nobody else's. Null clears a field.
     *
     * @returns {Record<string, unknown>}
     */
    changes() {
      const shown = controls.filter(({ element }) => !element.hidden);
      return Object.fromEntries(shown.map(({ name, change }) => [name, change()]));
    },
  };
}
