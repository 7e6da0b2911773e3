// How the question was understood: what each term means, and whether it filters or ranks.

import { SLOTS, change, current, toggled } from "./address.js";
import { correct, inBoxes, isAdded, undo } from "./corrections.js";
import { between, byId, el, fill, sign, unseen } from "./dom.js";
import { letter } from "./marking.js";
import { chooseReading } from "./reading.js";
import { number, quoted } from "./wording.js";

const USES = { filter: "must have", rank: "ranks by", demote: "ranks down", none: "ignores" };

function meaning({ concept, text, key, synonyms, use }, reach) {
  if (use === "none") return text;
  // The reach is that of the whole text, so it says nothing of one of its several concepts.
  const below = !key.includes(`${text}@`) && (reach?.members.length || reach?.narrower);
  return [
    concept && concept.how !== "name" && [sign("≈"), unseen("nearest concept: ")],
    concept ? concept.name : [quoted(text), " ", el("small", synonyms.length ? "and synonyms" : "as words")],
    below > 0 && [
      " ",
      el("small", `+${number(below)}`, el("span.wide", reach.members.length ? " members" : " narrower")),
    ],
  ];
}

function chip(term, reach) {
  const name = term.concept?.name ?? term.text;
  const action = (text, said, onclick) =>
    el("button.remove", { "data-key": `${term.key} ×`, "aria-label": said, title: said, onclick }, text);
  if (isAdded(term)) {
    const remove = action("×", `Leave out ${name}`, () => change(toggled("add", term.key)));
    return el(`span.chip.${term.slot}`, el("span.wording", quoted(name)), remove);
  }
  const isDropped = term.corrections.includes("drop");
  return el(
    `span.chip.${term.use === "none" ? "ignored" : term.slot}`,
    el(
      "button",
      {
        "data-key": term.key,
        "aria-haspopup": "dialog",
        title: `${quoted(term.text)}: replace it or move it`,
        onclick: () => chooseReading(term, reach),
      },
      isDropped ? name : meaning(term, reach),
    ),
    isDropped && action("+", `Put back ${name}`, () => undo(term, ["drop"])),
    term.use !== "none" && action("×", `Leave out ${name}`, () => correct(term, "drop")),
  );
}

/** Filtering terms of one group are alternatives, and every group must be met. */
function clauses(terms, reaches) {
  return Object.entries(USES).flatMap(([use, wording]) => {
    const used = terms.filter((term) => term.use === use);
    return [...new Set(used.map((term) => term.group))].map((group, n) => {
      const members = used.filter((term) => term.group === group);
      const chips = members.map((term) =>
        chip(term, (use === "filter" && reaches.find((reach) => reach.term === term.text)) || undefined),
      );
      return el(
        "span.clause",
        el(`span.use.${use}`, n ? "and" : wording),
        use === "filter" ? between(chips, () => el("span.use", "or")) : chips,
      );
    });
  });
}

export function showUnderstanding(results) {
  const section = byId("understanding");
  section.hidden = !results;
  if (!results) return;
  const part = (slot) => {
    const terms = results.terms.filter((term) => term.slot === slot);
    return terms.length > 0 && el("div.meaning", letter(slot), el("div", clauses(terms, results.reach)));
  };
  const differsFromBoxes = ["question", "replace", "move", "drop"].some((name) => current().has(name));
  const boxing = el("button.link", { onclick: () => change(inBoxes(results.terms)) }, "Put this in the four boxes");
  fill(section, el("h2", "Understood as"), el("div.meanings", SLOTS.map(part), differsFromBoxes && boxing));
}
