// Where one record is judged: its whole text, the criteria beside it, and the choices below it.

import { between, el, fill } from "../dom.js";
import { facts, reasonList, recordLink } from "../hit.js";
import { MarkedText, legend } from "../marking.js";
import { abstract, links } from "../record.js";
import { choices, isTyping, listenForKeys } from "./choices.js";
import { criteriaPanel } from "./settings.js";

/** A tick that this browser remembers. It is on until it is turned off. */
function preference(key, name) {
  const onchange = ({ target }) => localStorage.setItem(`picodex-${key}`, target.checked);
  const checked = localStorage.getItem(`picodex-${key}`) !== "false";
  return el("label.choice", el("input", { type: "checkbox", name: key, checked, onchange }), el("span", name));
}

function paper(record) {
  const text = new MarkedText(record, record.explanation);
  return [
    el("h2", { tabindex: -1 }, text.title()),
    el(
      "p.facts",
      facts(record),
      record.match === "partial" && el("span.tag.unknown", "Beyond your search"),
      el(
        "span.links",
        between([...links(record), recordLink(record.id, "Whole record")], () => " · "),
      ),
    ),
    abstract(text),
    record.explanation?.length > 0 && el("div.why", reasonList(record.explanation)),
  ];
}

export class Desk {
  record = null;
  foot = el("div.foot"); // Under the choices.
  side = el("div.side"); // Under the criteria.
  #paper = el("article.paper");
  #hasDecided = false;
  #choices;
  #review;

  /** `decide` is called with the fields of a vote on the record on show. */
  constructor(review, stage, signal, decide) {
    const { reviewer } = (this.#review = review);
    this.#choices = choices(review, stage, signal, (decision, reason) => {
      this.#hasDecided = true;
      decide({ id: this.record.id, title: this.record.title, decision, stage, reason, reviewer });
    });
    const keys = preference("keys", "Decide with single keys");
    this.element = el(
      "div.desk",
      el("div.reading", this.#paper, el("div.tray", this.#choices, this.foot)),
      el(
        "aside",
        { "aria-label": "About the review" },
        criteriaPanel(review, signal),
        this.side,
        el("div.preferences", preference("highlights", "Mark keywords"), legend(false), keys),
      ),
    );
    listenForKeys(this.element, () => keys.control.checked, signal);
  }

  /** Shows something in place of a record. Nothing can be decided meanwhile. */
  say(...content) {
    this.record = null;
    this.#choices.disabled = true;
    fill(this.#paper, content);
  }

  show(record, ...above) {
    if (record === this.record) return;
    this.record = record;
    this.#choices.disabled = this.#review.isReadOnly;
    fill(this.#paper, above, paper(record));
    if (this.#hasDecided) this.#paper.scrollIntoView(); // The record then has the whole screen.
    // A screen reader then reads the title, and Space scrolls the text instead of pressing the last button again.
    if (!isTyping()) this.#paper.querySelector("h2").focus({ preventScroll: true });
  }
}
