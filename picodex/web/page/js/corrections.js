// The reader's corrections to how a question was understood. Each names its term by the term's key.

import { CORRECTIONS, SLOTS, change, cleared, current } from "./address.js";

const keyOf = (name, value) => (name === "drop" ? value : value.replace(/=[^=]*$/, ""));

const words = (text) => ` ${(text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ")} `;

/** The change to the address that keeps only some corrections. */
const keeping = (isKept) =>
  Object.fromEntries(
    CORRECTIONS.map((name) => [
      name,
      current()
        .getAll(name)
        .filter((value) => isKept(keyOf(name, value), name)),
    ]),
  );

const isAbout = (term, key) => [term.key, term.text].map(words).includes(words(key));

/** A term has one meaning and one part, so a correction takes the place of those that it contradicts. */
const CONTRADICTS = { read: ["read", "replace"], replace: ["read", "replace"], move: ["move", "drop"], drop: ["drop"] };

export function correct(term, name, value) {
  const kept = keeping((key, other) => !(words(key) === words(term.key) && CONTRADICTS[name].includes(other)));
  change({ ...kept, [name]: [...kept[name], name === "drop" ? term.key : `${term.key}=${value}`] });
}

export const undo = (term, names = CORRECTIONS) =>
  change(keeping((key, name) => !(isAbout(term, key) && names.includes(name))));

/** The corrections of the terms that stand in these texts. A key may have a part before it and a concept after. */
export const correctionsWithin = (texts) =>
  keeping((key) => texts.some((text) => words(text).includes(words(key.replace(/^[a-z]+:|@\w+$/g, "")))));

export const isAdded = (term) => term.corrections.includes("add");

/** Several concepts may share one text. That text would undo a correction that was made to only one of them. */
function textOf({ text, concept }, terms) {
  const isSplit = terms.some((term) => term.key.includes(`${text}@`) && term.corrections.length && !isAdded(term));
  return (isSplit && concept?.name) || text;
}

/** The change that puts the terms in the four boxes. A chosen meaning or an added wording stays a correction. */
export function inBoxes(terms) {
  const searched = terms.filter((term) => term.use !== "none");
  const beside = ({ slot, use, group }) =>
    searched.find((term) => term.slot === slot && term.use === use && term.group === group);
  const chosen = searched.filter((term) => term.corrections.includes("read"));
  return {
    ...cleared(["question", ...CORRECTIONS]),
    ...Object.fromEntries(SLOTS.map((slot) => [slot, boxText(terms, slot)])),
    read: chosen.map((term) => `${textOf(term, terms)}=${term.concept?.id ?? ""}`),
    add: searched.filter(isAdded).map((term) => `${textOf(beside(term), terms)}=${term.text}`),
  };
}

/** A part's terms as a text that is read back as those terms. */
function boxText(terms, slot) {
  const texts = (some) => [...new Set(some.map((term) => textOf(term, terms)))];
  const used = (use) => terms.filter((term) => term.slot === slot && term.use === use && !isAdded(term));
  const groups = [...Map.groupBy(used("filter"), (term) => term.group).values()].map(texts);
  const either = (group) => (group.length > 1 && groups.length > 1 ? `(${group.join(" or ")})` : group.join(" or "));
  const listed = (use, opening) => used(use).length > 0 && opening + texts(used(use)).join(", ");
  const needsAlso = groups.length > 0 || ["population", "intervention"].includes(slot);
  return [groups.map(either).join(" plus "), listed("rank", needsAlso ? "also " : ""), listed("demote", "without ")]
    .filter(Boolean)
    .join("; ");
}
