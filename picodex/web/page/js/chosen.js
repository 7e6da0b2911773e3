// The filters in force, each with a way to drop it.

import { FILTERS, change, cleared, current, toggled } from "./address.js";
import { call } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { letter } from "./marking.js";
import { label } from "./wording.js";

const SELECTED = {
  design: label,
  year: (years) => `Published ${years}`,
  "sample-size": (sizes) => `Sample size ${sizes}`,
  age: label,
  sex: (sex) => (sex === "both" ? "Both sexes" : `${label(sex)} only`),
};

function selected(choice) {
  const [trait, value = ""] = choice.split(":");
  if (value === "unknown") return `${label(trait)} unknown`;
  return SELECTED[trait]?.(value.replace(/(\d)-$/, "$1 or more").replace(/(\d)-(\d)/, "$1 to $2")) ?? choice;
}

// All but the first keep the records whose value is unknown.
const WORDINGS = {
  only: selected,
  design: (design) => `${label(design)} or unknown`,
  age: (age) => `${label(age)} or unknown`,
  sex: (sex) => `Includes ${sex} participants`,
  since: (year) => `From ${year}`,
  until: (year) => `To ${year}`,
  min_sample_size: (size) => `n ≥ ${size}`,
  max_sample_size: (size) => `n ≤ ${size}`,
};

/** The address has only the concept's id. Its name is among the facet counts, unless few records are left. */
function conceptName(facets, facet, id) {
  const counted = facets?.[facet]?.find((count) => count.value === id);
  const name = el("span", counted?.name ?? id);
  if (!counted) {
    const rename = (found) => (name.textContent = found.find((concept) => concept.id === id)?.name ?? id);
    call("concepts", { query: { text: id } }).then(rename, () => {});
  }
  return name;
}

export function showChosen(facets) {
  const chip = (name, value) => {
    const [, facet, id] = /^(\w+):(.+)$/.exec(value) ?? [value, "population", value];
    const content = name === "annotated" ? [letter(facet), conceptName(facets, facet, id)] : WORDINGS[name](value);
    const remove = el("span.remove", { role: "img", "aria-label": "remove" }, "×");
    return el(
      "button.filter",
      { "data-key": `${name} ${value}`, onclick: () => change(toggled(name, value)) },
      content,
      remove,
    );
  };
  const chips = FILTERS.flatMap((name) =>
    current()
      .getAll(name)
      .filter(Boolean)
      .map((value) => chip(name, value)),
  );
  fill(
    byId("chosen"),
    chips,
    chips.length > 1 && el("button.link", { onclick: () => change(cleared(FILTERS)) }, "Clear all"),
  );
}
