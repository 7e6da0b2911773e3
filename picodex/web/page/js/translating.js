// The menu that translates a strategy for another database, and the translation with what it changed.

import { call, oneAtATime } from "./api.js";
import { el, fill, sign } from "./dom.js";

export const PLATFORMS = {
  ovid: "Ovid MEDLINE",
  pubmed: "PubMed",
  cochrane: "Cochrane Library",
  embase: "Embase.com",
  "ovid-embase": "Ovid Embase",
  cinahl: "CINAHL",
  scopus: "Scopus",
  wos: "Web of Science",
};

const translating = oneAtATime();

function remark({ lines, message }) {
  const where = `${lines.length > 1 ? "Lines" : "Line"} ${lines.join(", ")}: `;
  return el("li.warning", sign("!"), el("span", el("b", where), message));
}

function translated({ target, text, changes, notes }) {
  const rows = Math.min(text.split("\n").length + 1, 14);
  const remarks = [...changes, ...notes];
  const advice = remarks.length
    ? "Check these points. The line numbers are those of your own strategy."
    : "No change of meaning is known. Check each line's hits on the platform all the same.";
  return [
    el("h3", `For ${PLATFORMS[target]}`),
    el("textarea", { readonly: true, rows, "aria-label": `The strategy for ${PLATFORMS[target]}` }, text),
    el("p.hint", advice),
    el("ul.remarks", remarks.map(remark)),
  ];
}

/** `strategy` has the text and its syntax. The translation is drawn in `panel`. */
export function translateMenu(strategy, panel) {
  const summary = el("summary.button", "Translate");
  const close = () => {
    summary.focus();
    menu.open = false;
  };

  function translateTo(to) {
    close();
    translating(
      async (signal) =>
        fill(panel, translated(await call("strategy/translate", { body: { ...strategy, to }, signal }))),
      (error) => fill(panel, el("p.complaint", error.message)),
    );
  }

  const choices = Object.entries(PLATFORMS)
    .filter(([to]) => to !== strategy.syntax)
    .map(([to, name]) => el("button", { onclick: () => translateTo(to) }, el("b", name)));
  const onkeydown = (event) => event.key === "Escape" && close();
  const menu = el("details.menu", { onkeydown }, summary, el("div", choices));
  return menu;
}
