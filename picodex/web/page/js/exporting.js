// The menu that saves a whole result as a file.

import { file } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { number } from "./wording.js";

const FORMATS = {
  ris: ["RIS", "Covidence, Rayyan, EndNote, Zotero"],
  csv: ["CSV", "Spreadsheets"],
  nbib: ["MEDLINE text", "As PubMed’s .nbib files"],
  jsonl: ["JSON Lines", "Programs"],
};
const MS_TO_SAVE = 60_000;
const DOUBLE_CLICK_MS = 400;
const MARGIN_PX = 8;

const underWay = new Set();

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), MS_TO_SAVE);
}

/** It is shown apart from the menu, which may be gone by the time that the file arrives or fails. */
function tell(...content) {
  fill(byId("saving"), content);
}

/** The file is saved only once all of it has arrived. */
async function fetchFile(name, request) {
  const key = JSON.stringify([request[0], String(request[1].query), request[1].body]);
  if (underWay.has(key)) return;
  underWay.add(key);
  tell(`Preparing ${name}…`);
  try {
    save(await file(...request), name);
    if (!byId("saving").querySelector(".complaint")) tell(underWay.size > 1 && "Preparing a file…");
  } catch (error) {
    const dismiss = el("button.small", { onclick: () => tell() }, "Dismiss");
    tell(el("span.complaint", `${name} was not saved. ${error.message}`), dismiss);
  } finally {
    underWay.delete(key);
  }
}

export const exportLabel = (total) => (total === 1 ? "Export" : `Export all ${number(total)}`);

/** `request` gives a format's path and options. */
export function exportMenu(total, name, request) {
  const summary = el("summary.button", exportLabel(total));
  const close = () => {
    if (menu.contains(document.activeElement)) summary.focus();
    menu.open = false;
  };

  function choose(format, { detail: clicks }) {
    if (clicks > 1) return;
    // The menu outlasts a double click, whose second half would otherwise fall on what lies under it.
    setTimeout(close, DOUBLE_CLICK_MS);
    fetchFile(`picodex-${name}.${format}`, request(format));
  }

  const choice = ([format, [title, use]]) =>
    el("button", { onclick: (event) => choose(format, event) }, el("b", title), " ", el("small", use));
  const onkeydown = (event) => event.key === "Escape" && close();
  const menu = el("details.menu", { onkeydown }, summary, el("div", Object.entries(FORMATS).map(choice)));
  return menu;
}

for (const type of ["pointerdown", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    for (const menu of document.querySelectorAll("details.menu[open]")) menu.open = menu.contains(target);
  });
}

/** A menu hangs from its button's right edge, and is moved if that would put it off the screen. */
function keepOnScreen({ target }) {
  if (!target.matches("details.menu[open]")) return;
  const width = target.querySelector(":scope > div").offsetWidth;
  target.style.setProperty("--shift", `${Math.max(0, MARGIN_PX + width - target.getBoundingClientRect().right)}px`);
}

document.addEventListener("toggle", keepOnScreen, { capture: true });
