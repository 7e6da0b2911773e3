// The menu that saves a whole result as a file.

import { file } from "./api.js";
import { el, fill } from "./dom.js";
import { number } from "./wording.js";

const FORMATS = {
  ris: ["RIS", "Covidence, Rayyan, EndNote, Zotero"],
  csv: ["CSV", "Spreadsheets"],
  nbib: ["MEDLINE text", "As PubMed’s .nbib files"],
  jsonl: ["JSON Lines", "Programs"],
};
const MS_TO_SAVE = 60_000;

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), MS_TO_SAVE);
}

/** `request` gives a format's path and options. The file is saved only once all of it has arrived. */
export function exportMenu(total, name, request) {
  const status = el("p.hint", { role: "status" });
  const summary = el("summary.button", total === 1 ? "Export" : `Export all ${number(total)}`);
  const close = () => {
    if (menu.contains(document.activeElement)) summary.focus();
    menu.open = false;
  };

  async function fetchAs(format) {
    fill(status, "Preparing the file…");
    try {
      save(await file(...request(format)), `picodex-${name}.${format}`);
      fill(status);
      close();
    } catch (error) {
      fill(status, el("span.complaint", error.message));
      menu.open = true;
    }
  }

  const choice = ([format, [title, use]]) =>
    el("button", { onclick: () => fetchAs(format) }, el("b", title), " ", el("small", use));
  const onkeydown = (event) => event.key === "Escape" && close();
  const menu = el("details.menu", { onkeydown }, summary, el("div", Object.entries(FORMATS).map(choice), status));
  return menu;
}

for (const type of ["pointerdown", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    for (const menu of document.querySelectorAll("details.menu[open]")) menu.open = menu.contains(target);
  });
}
