// The boxes of the strategy editor. What has been typed and not run stays in them, whatever the address does, until
// it is run or discarded. It is kept in the browser's storage, so a reload does not lose it either.

import { current } from "./address.js";
import { byId } from "./dom.js";

const KEY = `picodex-typed ${location.pathname}`;
export const FIELDS = ["strategy", "seeds", "syntax", "predicted"];

export const form = byId("editor");

// Each tab has its own text. The device's copy is for a new tab, after the one with the text was closed.
const kept = sessionStorage.getItem(KEY) ?? (current().has("strategy") ? null : localStorage.getItem(KEY));
let typed = JSON.parse(kept ?? "{}"); // The boxes that were changed, with what they hold.

const property = (name) => (name === "predicted" ? "checked" : "value");

const inAddress = (name) =>
  name === "predicted" ? current().has(name) : (current().get(name) ?? "").replace(/\r\n?/g, "\n");

function keep(entries) {
  const before = JSON.stringify(typed);
  typed = Object.fromEntries(entries.filter(([name, value]) => value !== inAddress(name)));
  sessionStorage.setItem(KEY, JSON.stringify(typed));
  if (isEdited()) localStorage.setItem(KEY, JSON.stringify(typed));
  else if (localStorage.getItem(KEY) === before) localStorage.removeItem(KEY);
}

/** Whether the boxes differ from the address, which is what was run. */
export const isEdited = () => Object.keys(typed).length > 0;

export const inBoxes = () => Object.fromEntries(FIELDS.map((name) => [name, form.elements[name][property(name)]]));

export function fillBoxes() {
  keep(Object.entries(typed).filter(([name, value]) => name !== "strategy" || value.trim()));
  for (const name of FIELDS) form.elements[name][property(name)] = typed[name] ?? inAddress(name);
}

export function discardTyped() {
  if (typed.strategy?.trim() && !confirm("Discard the strategy that you have typed and not run?")) return;
  keep([]);
  fillBoxes();
}

/** Puts the caret at a place in the text. Its columns count code points. */
export function goTo({ row, column }) {
  const box = form.elements.strategy;
  const rows = box.value.split("\n");
  const rowStart = rows.slice(0, row - 1).join("\n").length + (row > 1 ? 1 : 0);
  const text = rows[row - 1] ?? "";
  const start =
    rowStart +
    Array.from(text)
      .slice(0, column - 1)
      .join("").length;
  box.setSelectionRange(start, start);
  box.focus(); // Browsers scroll to a caret, and not to a selection.
  box.setSelectionRange(start, rowStart + text.length);
}

form.addEventListener("input", () => keep(Object.entries(inBoxes())));
