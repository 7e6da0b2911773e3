// The address holds the whole state, under the API's own parameter names.

import { afterClick } from "./dom.js";

export const SLOTS = ["population", "intervention", "comparator", "outcome"];
export const WORDINGS = ["question", ...SLOTS];
export const CORRECTIONS = ["read", "replace", "move", "drop", "add"];
export const FILTERS = [
  "only",
  "annotated",
  "design",
  "since",
  "until",
  "sex",
  "age",
  "min_sample_size",
  "max_sample_size",
];
const QUESTION = [...WORDINGS, ...CORRECTIONS, "hops", "require", "strict", "likely", ...FILTERS, "sort"];
// These go after the #, which has room for a long strategy and is not sent to the server.
const LONG = ["strategy", "seeds"];

let onMove = () => {};

export const current = () => new URLSearchParams(`${location.search.slice(1)}&${location.hash.slice(1)}`);

const only = (state, wanted) => new URLSearchParams([...state].filter(([name]) => wanted(name)));

/** The parameters that say what is searched for, with any others that a call needs. */
export function asked(others = {}) {
  return new URLSearchParams([...only(current(), (name) => QUESTION.includes(name)), ...Object.entries(others)]);
}

export const hasQuestion = () => WORDINGS.some((name) => current().get(name)?.trim());

/** This address with some parameters replaced. A list repeats its parameter, and an empty value removes it. */
export function changed(changes) {
  const state = current();
  for (const [name, values] of Object.entries(changes)) {
    state.delete(name);
    for (const value of [values].flat()) if (value) state.append(name, value);
  }
  const long = String(only(state, (name) => LONG.includes(name)));
  return `?${only(state, (name) => !LONG.includes(name))}${long && `#${long}`}`;
}

export const cleared = (names) => Object.fromEntries(names.map((name) => [name, null]));

/** The change that adds `value` to a repeated parameter, or takes it out. */
export function toggled(name, value) {
  const values = current().getAll(name);
  return { [name]: values.includes(value) ? values.filter((other) => other !== value) : [...values, value] };
}

/** What the page has noted about this step of the history. It outlasts a reload, and is not shared with a link. */
export const remembered = () => history.state ?? {};

export const remember = (notes) => history.replaceState({ ...remembered(), ...notes }, "");

/** An open record is one step of the history, however many others are opened from it. */
export function go(address) {
  const target = new URL(address, location);
  const notes = { ...remembered(), closesByBack: target.searchParams.has("record") };
  if (current().has("record")) history.replaceState(remembered(), "", address);
  else if (target.href !== location.href) history.pushState(notes, "", address);
  afterClick(onMove);
}

/** Closing takes that step back, so that Back never opens the record again. */
export const closeRecord = () => (remembered().closesByBack ? history.back() : change({ record: null }));

export const change = (changes) => go(changed(changes));

/** Calls `listener` now and at every move, whether by a link, a control or Back. */
export function follow(listener) {
  onMove = listener;
  addEventListener("popstate", listener);
  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="?"]');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(link.changes ? changed(link.changes) : link.href);
  });
  listener();
}

/** Makes `anchor` apply `changes` to the address as it is when clicked, which may be long after it was drawn. */
export const linking = (anchor, changes) => Object.assign(anchor, { changes, href: changed(changes) });
