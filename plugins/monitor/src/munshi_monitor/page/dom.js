// Building elements. Strings only ever become text nodes, so stored text cannot be markup.

import { patchChildren, setProperties } from "./patch.js";
import { watchingPointer } from "./presses.js";

export const $ = (id) => document.getElementById(id);

const nodes = (children) =>
  children
    .flat()
    .filter(Boolean)
    .map((child) => (child instanceof Node ? child : new Text(child)));

/** `h("p.soft", { title }, "text", child)`. Children that are false, null or "" are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) {
    const { style = {}, key, ...properties } = children.shift();
    for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
    if (key) element.dataset.key = key;
    setProperties(element, properties);
  }
  element.append(...nodes(children));
  return element;
}

/**
 * Make a box hold these children. The nodes that it holds already are updated in place, so the
 * focus, typed text, a selection, open details and the scroll position all survive.
 *
 * Give a `key` to each item of a list, and to each button that must never come to mean something
 * else. Since a new element may only lend its properties to an old one, attach handlers as
 * properties such as `onclick`, and reach the element through the event and not a variable.
 */
export const fill = (box, ...children) =>
  watchingPointer(() => patchChildren(box, nodes(children)));

export const dot = (colour, label) =>
  h("span.dot", { style: { "--colour": `var(--${colour})` } }, label);

export const tag = (name) => h(`span.tag.${name}`, name);

export const meta = (...parts) =>
  h(
    "span.meta",
    parts.flat().map((part) => (part && typeof part === "string" ? h("span", part) : part)),
  );

export const empty = (title, text, command) =>
  h("div.empty", h("h2", title), h("p", text), command && h("p", h("code", command)));

export const isTyping = (event) =>
  event.target.matches("textarea, select, input:not([type=range])");

export const isPlain = (event) => !(event.ctrlKey || event.metaKey || event.altKey);

/** Let the arrow keys, or j and k, move the focus among the `items` in a box. */
export function stepThrough(box, items) {
  box.addEventListener("keydown", (event) => {
    const letters = isTyping(event) ? {} : { j: 1, k: -1 };
    const step = { ArrowDown: 1, ArrowUp: -1, ...letters }[event.key];
    if (!step || !isPlain(event) || event.target.matches("select")) return;
    const all = [...box.querySelectorAll(items)];
    all[all.indexOf(event.target.closest(items)) + step]?.focus();
    event.preventDefault();
  });
}
