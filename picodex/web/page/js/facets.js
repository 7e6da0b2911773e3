// The side panel: counts of the whole result, and the other ways to refine it.
// Its boxes and menus are made once, so that an answer which arrives cannot disturb one that is in use.

import { asked, change, current, toggled } from "./address.js";
import { call, oneAtATime } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { letter } from "./marking.js";
import { checkMissingAgain, missingTrial } from "./missing.js";
import { rangeBoxes } from "./range.js";
import { counted, label, number } from "./wording.js";

const CONCEPT_FACETS = ["population", "intervention", "outcome"];
const PARTICIPANTS = ["sample-size", "age", "sex"];
const HOPS = { "": "None", 1: "1 step", 2: "2 steps", 3: "3 steps", 4: "4 steps", 5: "5 steps" };
const UNKNOWN = "unknown";
const FIRST_SHOWN = 5;
const MOST_BARS = 45;

// The places that each answer fills.
const parts = Object.fromEntries(
  ["design", "bars", "year", ...CONCEPT_FACETS, "matching", ...PARTICIPANTS].map((name) => [name, el("div")]),
);
const years = rangeBoxes({ since: "From year", until: "To year" }, 4);
const sizes = rangeBoxes({ min_sample_size: "Least sample size", max_sample_size: "Greatest sample size" }, 9);
const hops = el(
  "select",
  { onchange: ({ target }) => change({ hops: target.value }) },
  Object.keys(HOPS)
    .sort()
    .map((value) => el("option", { value }, HOPS[value])),
);
const unfolded = new Set();
const countingParticipants = oneAtATime();
let hasResult = false;

const group = (title, ...content) => el("fieldset.facet", el("legend", title), content);

function tick(name, value, text, count) {
  const box = el("input", {
    type: "checkbox",
    checked: current().has(name, value),
    "data-key": `${name} ${value}`,
    onchange: () => change(toggled(name, value)),
  });
  return el("label.choice", box, el("span", text), count !== undefined && el("span.count", number(count)));
}

/** A part that the reader has opened stays open when the result changes. */
function fold(key, title, content) {
  const ontoggle = ({ target }) => (target.open ? unfolded.add(key) : unfolded.delete(key));
  return el("details.fold", { open: unfolded.has(key), ontoggle }, el("summary", { "data-key": key }, title), content);
}

function shortened(key, ticks) {
  const rest = ticks.slice(FIRST_SHOWN);
  return [ticks.slice(0, FIRST_SHOWN), rest.length > 1 ? fold(key, `${rest.length} more`, rest) : rest];
}

/** A tick selects just the records that its row counts. Unknown comes last, and is never folded away. */
function showTrait(trait, counts, nameOf = ({ name }) => name) {
  const row = (count) => tick("only", `${trait}:${count.value}`, nameOf(count), count.count);
  const rows = (isUnknown) => counts.filter(({ value }) => (value === UNKNOWN) === isUnknown).map(row);
  fill(parts[trait], shortened(trait, rows(false)), rows(true));
}

/** The bars are a shortcut for the mouse. The two boxes under them serve the keyboard. */
function bars(tally) {
  const [first, last] = [tally[0]?.value, tally.at(-1)?.value].map(Number);
  if (!(first < last)) return null;
  const width = Math.ceil((last - first + 1) / MOST_BARS);
  const bins = Array.from({ length: Math.ceil((last - first + 1) / width) }, () => 0);
  for (const { value, count } of tally) bins[Math.floor((value - first) / width)] += count;
  const selected = () => current().getAll("only");
  const isYear = (value) => value.startsWith("year:");
  const bar = (count, n) => {
    const span = [...new Set([first + n * width, first + (n + 1) * width - 1])];
    const value = `year:${span.join("-")}`;
    const choose = () => change({ only: [...selected().filter((other) => !isYear(other)), value] });
    return el(`span.${selected().some(isYear) && !selected().includes(value) ? "out" : ""}`, {
      title: `${span.join("–")}: ${counted(count, "record")}`,
      onclick: () => count && (selected().includes(value) ? change(toggled("only", value)) : choose()),
      "--share": count && 0.06 + (0.94 * count) / Math.max(...bins),
    });
  };
  return el("div.bars", { role: "img", "aria-label": `Records by year, ${first} to ${last}` }, bins.map(bar));
}

/** These counts are slower than the others, so they are asked for only while they can be seen. */
function showParticipants() {
  const show = (content) => PARTICIPANTS.forEach((trait) => fill(parts[trait], content(trait)));
  if (!hasResult || !unfolded.has("participants")) return countingParticipants(() => show(() => null));
  countingParticipants(
    async (signal) => {
      const counts = await call("counts", { query: asked(), signal });
      for (const trait of PARTICIPANTS) showTrait(trait, counts[trait]);
    },
    (error) => show(() => el("p.complaint", error.message)),
  );
}

function showMatching(terms) {
  const isAsked = (slot) => terms.some((term) => term.slot === slot && term.use !== "none");
  const optional = ["comparator", "outcome"].filter((slot) => isAsked(slot) || current().has("require", slot));
  fill(
    parts.matching,
    tick("strict", "true", "Full matches only"),
    tick("likely", "false", "Leave out likely matches"),
    optional.map((slot) => tick("require", slot, `Require the ${slot}`)),
  );
}

/** With no results, the counts go and the controls stay. */
export function showCounts(results) {
  hasResult = Boolean(results);
  const countsOf = (name) => results?.facets[name] ?? [];
  showTrait("design", countsOf("design"), ({ value }) => label(value));
  const dated = countsOf("year").filter(({ value }) => value !== UNKNOWN);
  showTrait("year", countsOf("year").slice(dated.length));
  fill(parts.bars, bars(dated));
  years.suggest(dated[0]?.value, dated.at(-1)?.value);
  for (const facet of CONCEPT_FACETS) {
    const ticks = countsOf(facet).map(({ value, name, count }) => tick("annotated", `${facet}:${value}`, name, count));
    fill(parts[facet], shortened(facet, ticks));
  }
  for (const name of ["design", ...CONCEPT_FACETS]) parts[name].parentElement.hidden = !countsOf(name).length;
  showMatching(results?.terms ?? []);
  showParticipants();
  checkMissingAgain(hasResult);
}

/** Puts what the address says into the boxes and the menu. */
export function showChoices() {
  years.show();
  sizes.show();
  hops.value = current().get("hops") ?? "";
}

export function setUpFacets() {
  const participants = fold("participants", "Participants", [
    group("Sample size", parts["sample-size"], sizes.form),
    group("Age in years", parts.age),
    group("Sex", parts.sex),
  ]);
  participants.addEventListener("toggle", showParticipants);
  fill(
    byId("facets"),
    group("Design", parts.design),
    group("Year", parts.bars, years.form, parts.year),
    CONCEPT_FACETS.map((facet) =>
      group([letter(facet), el("span", { "aria-hidden": "true" }, label(facet))], parts[facet]),
    ),
    group("Matching", parts.matching, el("label.inline", "Related concepts", hops)),
    el("div.facet", participants),
    el("div.facet", fold("missing", "Missing a trial?", missingTrial)),
  );
}
