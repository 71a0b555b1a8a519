// Labelled form controls.

/** @import { Attributes, Child } from "../lib/dom.js" */
import { h } from "../lib/dom.js";
import { IN_PORTAL } from "../lib/site.js";

/** @typedef {[value: string, label: string]} Choice */

/**
 * @param {string} label
 * @param {HTMLElement} control must have an id
 * @param {Child} [hint]
 */
export function field(label, control, hint) {
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div",
    { class: "field" },
    h("label", { for: control.id }, label),
    control,
    hint && h("p", { class: "note", id: `${control.id}-hint` }, hint),
  );
}

/**
 * @param {string} id
 * @param {Attributes} [attributes]
 */
export function textInput(id, attributes = {}) {
  return h("input", {
    id,
    type: "text",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    ...attributes,
  });
}

/**
 * @param {string} id
 * @param {Choice[]} choices
 * @param {string} [chosen]
 */
export function select(id, choices, chosen) {
  const options = choices.map(([value, label]) =>
    h("option", { value, selected: value === chosen }, label)
  );
  return h("select", { id }, options);
}

/**
 * A checkbox or radio button with its label beside it.
 *
 * @param {HTMLInputElement} input
 * @param {Child} label
 */
export function option(input, label) {
  return h("label", { class: "option" }, input, h("span", {}, label));
}

/**
 * A checkbox that starts clear, and keeps its form from being sent until it is ticked.
 *
 * @param {Child} label
 */
export function consent(label) {
  return option(h("input", { type: "checkbox", required: true }), label);
}

const AUDITED = `Goes in the audit trail, which ${IN_PORTAL ? "HQ" : "the workspace"} can read.`;

export function reasonField({ required = true, hint = AUDITED } = {}) {
  const input = textInput("reason", {
    name: "reason",
    required,
    maxlength: "500",
    pattern: ".*\\S.*",
  });
  return {
    element: field(required ? "Reason" : "Reason (optional)", input, hint),
    value: () => input.value.trim(),
  };
}
