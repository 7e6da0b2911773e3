// The dialog in which a term is replaced, moved or left out.

import { SLOTS } from "./address.js";
import { call, oneAtATime } from "./api.js";
import { completing } from "./completion.js";
import { correct, undo } from "./corrections.js";
import { byId, closeButton, closeOnBack, closeOnBackdrop, el, fill } from "./dom.js";
import { failure, skeleton } from "./states.js";
import { label, number, quoted } from "./wording.js";

const MOST_SHOWN = 12;
const HOW = {
  spelling: "No name is spelt so, and this one is nearly.",
  similar: "No concept has that name, and this is the nearest in meaning.",
};

const dialog = byId("reading");
const loading = oneAtATime();
closeOnBack(dialog);
closeOnBackdrop(dialog);

function choose(term, name, value) {
  dialog.close();
  correct(term, name, value);
}

function choices(title, links, onChoice) {
  const button = (link) => el("button.small", { onclick: () => onChoice(link.id) }, link.name);
  const showRest = ({ target }) => {
    const rest = links.slice(MOST_SHOWN).map(button);
    target.replaceWith(...rest);
    rest[0].focus();
  };
  const more =
    links.length > MOST_SHOWN && el("button.link", { onclick: showRest }, `${number(links.length - MOST_SHOWN)} more`);
  return (
    links.length > 0 && el("section", el("h3", title), el("div.options", links.slice(0, MOST_SHOWN).map(button), more))
  );
}

/** Another meaning of the same words keeps the words. Any other concept takes their place. */
function surroundings(term, reach, around) {
  const own = around.find((found) => found.id === term.concept?.id);
  const synonyms = term.synonyms.length ? term.synonyms : (own?.synonyms ?? []);
  const distinct = (...lists) => [...new Map(lists.flat().map((link) => [link.id, link])).values()];
  const others = distinct(term.other_readings, around).filter((link) => link.id !== term.concept?.id);
  const replacing = (title, ...lists) => choices(title, distinct(...lists), (id) => choose(term, "replace", id));
  return [
    synonyms.length > 0 &&
      el("section", el("h3", "Also called"), el("p.synonyms", synonyms.slice(0, MOST_SHOWN).join(" · "))),
    choices("It can also mean", others, (id) => choose(term, "read", id)),
    replacing("Broader", own?.broader ?? [], own?.classes ?? [], term.broader ?? []),
    replacing("Narrower, and already found", own?.narrower ?? [], own?.members ?? []),
    replacing("Related, and taken in", reach?.neighbours ?? []),
    replacing("Given in the nearest trials", reach?.proposed ?? []),
  ];
}

function howSearched({ concept, use, synonyms }) {
  if (use === "none") return "It is not searched for.";
  if (!concept) return `It is searched as ${synonyms.length ? "its words or a synonym" : "words alone"}.`;
  return ["It is searched as its words and as ", el("b", concept.name), ` (${concept.id}). `, HOW[concept.how]];
}

/** Moving a term that only ranks to the population or the intervention makes it filter, even within its part. */
function moves(term) {
  const couldFilter = term.use !== "filter" && ["population", "intervention"].includes(term.slot);
  const slots = SLOTS.filter((slot) => slot !== term.slot || couldFilter).map((id) => ({ id, name: label(id) }));
  return choices("Search for it as the", slots, (slot) => choose(term, "move", slot));
}

export function chooseReading(term, reach) {
  const { concept } = term;
  const around = el("div.around", skeleton(1));
  const box = el("input", { id: "other-concept", autocomplete: "off", placeholder: "Type a concept’s name" });
  const undoAll = () => {
    dialog.close();
    undo(term);
  };
  fill(
    dialog,
    el(
      "div.body",
      el("header", el("h2", { id: "reading-title" }, `What ${quoted(term.text)} means`), closeButton(dialog)),
      el("p", howSearched(term)),
      moves(term),
      el("div.box", el("label", { for: box.id }, "Replace it with any concept, or with one below"), box),
      around,
      el(
        "footer",
        term.use !== "none" && el("button", { onclick: () => choose(term, "drop") }, "Leave it out"),
        concept && el("button", { onclick: () => choose(term, "read", "") }, "Search the words alone"),
        term.corrections.length > 0 && el("button", { onclick: undoAll }, "Undo my changes"),
      ),
    ),
  );
  completing(box, (picked) => choose(term, "replace", picked.id));
  dialog.showModal();
  loading(
    async (signal) =>
      fill(
        around,
        surroundings(term, reach, await call("concepts", { query: { text: concept?.id ?? term.text }, signal })),
      ),
    (error) => fill(around, failure(error, "The vocabulary did not load")),
  );
}
