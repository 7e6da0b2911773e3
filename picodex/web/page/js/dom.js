// Building the page. Strings only ever become text nodes, so no record or query can become markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `el("a.chip", { href, onclick }, "text")`. A false or missing attribute or child is left out. */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) element.style.setProperty(key, value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** Replaces the children. The keyboard keeps its place if the focused control has a `data-key` that comes back. */
export function fill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...present(children));
  if (key) parent.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

const LONGEST_PRESS_MS = 3000; // Dragging may keep the release to itself.
let press = null;

addEventListener(
  "mousedown",
  ({ button, target }) => {
    if (button || target.matches("select, option, html")) return; // These get no click.
    const thisPress = (press = new Promise((resolve) => {
      addEventListener("mouseup", () => setTimeout(resolve), { once: true, capture: true });
      setTimeout(resolve, LONGEST_PRESS_MS);
    }).then(() => press === thisPress && (press = null)));
  },
  { capture: true },
);
addEventListener("click", () => (press = null), { capture: true });

/** Runs `draw` now or, if a mouse button is down, after its click. A control redrawn in between would lose that. */
export const afterClick = (draw) => (press ? press.then(draw) : draw());

export const between = (items, separator) => present(items).flatMap((item, n) => (n ? [separator(), item] : [item]));

export const unseen = (text) => el("span.unseen", text);

export const sign = (text) => el("span.sign", { "aria-hidden": "true" }, text);

export const closeButton = (dialog) =>
  el("button.close", { "aria-label": "Close", "data-key": "close", onclick: () => dialog.close() }, "×");

/** For a dialog that is about the search on show, and is not itself in the address. */
export const closeOnBack = (dialog) => addEventListener("popstate", () => dialog.close());

export function closeOnBackdrop(dialog) {
  dialog.addEventListener("mousedown", (event) => event.target === dialog && dialog.close());
}
