// The evidence map: the matches' interventions against their outcomes.

import { asked, current, linking } from "./address.js";
import { call, oneAtATime } from "./api.js";
import { byId, el, fill, unseen } from "./dom.js";
import { letter } from "./marking.js";
import { empty, failure, skeleton, whileBusy } from "./states.js";
import { counted, number } from "./wording.js";

const SIZES = { small: { rows: 12, columns: 10 }, large: { rows: 30, columns: 20 } };
// Placebos and Standard of Care. They are in most trials, so they would head the map and set its scale.
const CONTROLS = ["D010919", "D059039"];

const drawing = oneAtATime();
let shown;

const size = () => SIZES[current().has("large") ? "large" : "small"];

function opening(concepts, attributes, ...content) {
  const added = Object.entries(concepts).map(([facet, concept]) => `${facet}:${concept.value}`);
  return linking(el("a", attributes, content), {
    view: null,
    near: null,
    annotated: [...new Set([...current().getAll("annotated"), ...added])],
  });
}

function table({ interventions, outcomes, cells }) {
  const rows = interventions.map((intervention, n) => ({ intervention, counts: cells[n] }));
  const controls = rows.filter(({ intervention }) => CONTROLS.includes(intervention.value));
  const treatments = rows.filter((one) => !controls.includes(one));
  const most = Math.max(1, ...treatments.flatMap(({ counts }) => counts));
  const heading = (facet, scope) => (concept) =>
    el(
      "th",
      { scope },
      opening({ [facet]: concept }, {}, el("span", concept.name), " ", el("small", number(concept.count))),
    );
  const cell = (intervention, outcome, count) => {
    if (!count) return el("td.none", unseen("none found"));
    const said = `${intervention.name} and ${outcome.name}: ${counted(count, "record")}`;
    // Area grows with the count, from the least that holds a numeral.
    const attributes = { "aria-label": said, title: said, "--size": Math.sqrt(Math.min(count / most, 1)) };
    return el(
      "td",
      opening(
        { intervention, outcome },
        attributes,
        el(`span.bubble.${count > most / 2 ? "full" : ""}`, number(count)),
      ),
    );
  };
  const row = ({ intervention, counts }) =>
    el(
      "tr",
      heading("intervention", "row")(intervention),
      outcomes.map((outcome, m) => cell(intervention, outcome, counts[m])),
    );
  const corner = el(
    "td.corner",
    { "aria-hidden": "true" },
    el("span", "Outcomes", letter("outcome")),
    el("span", letter("intervention"), "Interventions"),
  );
  return el(
    "table.map",
    el("caption.unseen", "Matching records by intervention, in rows, and outcome, in columns"),
    el("thead", el("tr", corner, outcomes.map(heading("outcome", "col")))),
    el("tbody", treatments.map(row)),
    controls.length > 0 &&
      el(
        "tbody.controls",
        el("tr", el("th", { scope: "rowgroup" }, "Control arms"), el("td", { colspan: outcomes.length })),
        controls.map(row),
      ),
  );
}

function drawn(map) {
  if (!map.interventions.length || !map.outcomes.length) {
    return empty(
      "There is nothing to map",
      el("p", "No match has both an intervention and an outcome that the model could name."),
    );
  }
  const state = current();
  const hasDesign = state.has("design") || state.getAll("only").some((choice) => choice.startsWith("design:"));
  const isCut = map.interventions.length === size().rows || map.outcomes.length === size().columns;
  const everyIntervention = { intervention: null, comparator: null, require: null, annotated: null };
  return [
    el(
      "p.caveat",
      el("b", "This map is automatic. "),
      "A model read each abstract, and it misses some interventions and outcomes, so ",
      el("b", "an empty cell is no proof of a gap"),
      " in the evidence. A record may count in several cells",
      hasDesign ? ". " : ", and reviews and case reports count too unless you choose a design. ",
      "Choose a cell to read its records.",
    ),
    el("div.scroller", { tabindex: 0, role: "region", "aria-label": "Evidence map" }, table(map)),
    el(
      "div.more",
      isCut && el("span.hint", "Only the commonest interventions and outcomes are shown."),
      (isCut || state.has("large")) &&
        linking(el("a", { "data-key": "size" }, state.has("large") ? "Show fewer" : "Show more"), {
          large: !state.has("large"),
        }),
      state.has("population") &&
        state.has("intervention") &&
        linking(el("a", "Map every intervention for this population"), everyIntervention),
    ),
  ];
}

export const forgetMap = () => (shown = undefined);

/** `onMap` gets the answer, once it is drawn. */
export function showMap(onMap) {
  const [place, query] = [byId("map"), asked(size())];
  if (shown === String(query)) return;
  shown = String(query);
  if (!place.querySelector("table")) fill(place, skeleton(2));
  drawing(
    async (signal) => {
      const map = await whileBusy(place, call("map", { query, signal }));
      fill(place, drawn(map));
      onMap(map);
    },
    (error) => {
      forgetMap();
      fill(
        place,
        failure(error, "The map did not load", () => showMap(onMap)),
      );
    },
  );
}
