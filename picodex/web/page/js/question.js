// The four PICO boxes, the box for a whole question, and the examples.

import { SLOTS, WORDINGS, changed, current, go } from "./address.js";
import { completing } from "./completion.js";
import { correctionsWithin } from "./corrections.js";
import { byId, el, fill } from "./dom.js";
import { letter } from "./marking.js";

const EXAMPLES = [
  { population: "high blood pressure", intervention: "beta blockers", outcome: "heart rate" },
  { population: "children with asthma", intervention: "inhaled corticosteroids" },
  { population: "type 2 diabetes", intervention: "metformin", comparator: "placebo" },
];

const form = byId("question");
const inAddress = (name) => current().getAll(name).join(" or ");
let shown;

function showWholeBox(isShown) {
  byId("whole").hidden = !isShown;
  byId("ask-whole").hidden = isShown;
}

/** What is being typed stays until the address asks something else. */
export function showQuestion() {
  const texts = WORDINGS.map(inAddress);
  if (JSON.stringify(texts) === shown) return;
  shown = JSON.stringify(texts);
  WORDINGS.forEach((name, n) => (form.elements[name].value = texts[n]));
  showWholeBox(Boolean(inAddress("question")));
}

/** A correction belongs to the words that it was made for, so it goes when their box is edited. */
function typedAddress() {
  const typed = (name) => form.elements[name].value.trim();
  const edited = WORDINGS.filter((name) => typed(name) !== inAddress(name));
  if (!edited.length) return changed({});
  return changed({
    ...Object.fromEntries(edited.map((name) => [name, typed(name)])),
    ...correctionsWithin(WORDINGS.filter((name) => !edited.includes(name)).map(typed)),
    annotated: null,
    near: null,
    require: current()
      .getAll("require")
      .filter((slot) => typed("question") || typed(slot)),
  });
}

export function setUpQuestion(beforeSearch) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    beforeSearch();
    go(typedAddress());
  });
  for (const box of SLOTS.map((slot) => form.elements[slot])) completing(box, (_, text) => (box.value = text));
  byId("ask-whole").addEventListener("click", () => {
    showWholeBox(true);
    form.elements.question.focus();
  });
  const part = ([slot, text]) => el("span", letter(slot), text);
  const example = (parts) =>
    el("li", el("a", { href: `?${new URLSearchParams(parts)}` }, Object.entries(parts).map(part)));
  fill(byId("examples"), EXAMPLES.map(example));
}
