// A record's text, with its keywords marked by class and the question's terms in bold.

import { el, unseen } from "./dom.js";
import { label } from "./wording.js";

// Where classes overlap, the earlier one shows. Each family has its own colour and its own kind of line.
const FAMILIES = {
  sample_size: "design",
  study_design: "design",
  age: "people",
  sex: "people",
  race: "people",
  condition: "population",
  population: "population",
  intervention: "intervention",
  outcome: "outcome",
};
const LEGEND = {
  population: "population",
  people: "age, sex, race",
  intervention: "intervention",
  outcome: "outcome",
  design: "design, size",
};

export const letter = (slot) =>
  el(
    `span.letter.${slot}`,
    { title: label(slot) },
    el("span", { "aria-hidden": "true" }, slot[0].toUpperCase()),
    unseen(`${slot}: `),
  );

export const legend = (withTerms) =>
  el(
    "p.legend",
    unseen("Keywords are marked as: "),
    Object.entries(LEGEND).map(([family, name]) => el(`mark.${family}`, name)),
    withTerms && el("b", "your terms"),
  );

export class MarkedText {
  /** Offsets count code points, as Python does, and not JavaScript's UTF-16 units. */
  constructor(record, reasons = []) {
    this.characters = Array.from(record.text);
    this.titleEnd = Array.from(record.title).length;
    this.keywords = record.annotation.spans;
    this.terms = reasons
      .filter((reason) => !reason.demotes)
      .flatMap(({ slot, spans }) =>
        spans.map(([start, end]) => ({ start, end, label: slot.replace("comparator", "intervention") })),
      );

    // A structured abstract's labels lie between its sections.
    const offset = this.titleEnd + 2;
    this.labels = (record.sections ?? []).map((section, n, all) => ({
      name: section.label,
      start: offset + (all[n - 1]?.end ?? 0),
      end: offset + section.start,
    }));
    this.sentences = record.annotation.sentences
      .map((sentence) => ({ ...sentence, start: this.#pastLabel(Math.max(sentence.start, offset)) }))
      .filter((sentence) => sentence.start < sentence.end);
  }

  #pastLabel(start) {
    return this.labels.find((found) => found.start <= start && start < found.end)?.end ?? start;
  }

  /** A stretch of the abstract as a sentence of one class. */
  labelled({ start, end }, name) {
    return { start: this.#pastLabel(start), end, labels: [name] };
  }

  plain({ start, end }) {
    return this.characters.slice(start, end).join("");
  }

  /** In a list, a title is marked only where it has the question's terms. */
  title({ keywords = this.terms } = {}) {
    return this.titleEnd ? this.part({ start: 0, end: this.titleEnd }, keywords) : ["(no title)"];
  }

  part({ start, end }, keywords = this.keywords) {
    const runs = [];
    for (const [from, to, over] of cut(start, end, keywords)) {
      const name = Object.keys(FAMILIES).find((known) => over.some((span) => span.label === known));
      if (runs.length && FAMILIES[runs.at(-1).name] === FAMILIES[name]) runs.at(-1).to = to;
      else runs.push({ from, to, name });
    }
    return runs.flatMap(({ from, to, name }) => {
      // The spaces at its ends stay outside a mark, so that neighbours do not run together.
      let [first, last] = [from, to];
      while (first < last && this.characters[first] === " ") first++;
      while (first < last && this.characters[last - 1] === " ") last--;
      if (!name || !/[\p{L}\p{N}]/u.test(this.characters.slice(first, last).join(""))) return this.#words(from, to);
      const mark = el(`mark.${FAMILIES[name]}`, { title: label(name) }, this.#words(first, last));
      return [...this.#words(from, first), mark, ...this.#words(last, to)];
    });
  }

  #words(start, end) {
    return cut(start, end, this.terms).map(([from, to, terms]) => {
      const text = this.characters.slice(from, to).join("");
      return terms.length ? el("b", text) : text;
    });
  }
}

/** The stretches of a range in which no span starts or ends, each with the spans that cover it. */
function cut(start, end, spans) {
  const inside = spans.filter((span) => span.start < end && start < span.end);
  const edges = inside.flatMap((span) => [Math.max(span.start, start), Math.min(span.end, end)]);
  const sorted = [...new Set([start, end, ...edges])].sort((a, b) => a - b);
  return sorted
    .slice(1)
    .map((to, n) => [sorted[n], to, inside.filter((span) => span.start < to && sorted[n] < span.end)]);
}
