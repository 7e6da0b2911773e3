// The buttons and keys that decide a record.

import { el, fill, sign } from "../dom.js";
import { capital } from "../wording.js";
import { DECISIONS } from "./review.js";
import { reasonsOf } from "./settings.js";

const NOT_RETRIEVED = "not retrieved"; // The flow diagram counts this very reason in a box of its own.
const NUMBERED = 9;

export const isTyping = () => document.activeElement.matches("textarea, select, input:not([type=checkbox])");

/** A button that its key presses too. The second click of a double click would decide a record unseen. */
export function keyed(name, key, act, ...content) {
  const onclick = (event) => event.detail < 2 && act();
  const hint = key && el("kbd", { "aria-hidden": "true" }, key.toUpperCase());
  return el(name, { "aria-keyshortcuts": key, onclick }, content, hint);
}

/** Makes single keys press the buttons in `element`, while it is on show and `areWanted` says so. */
export function listenForKeys(element, areWanted, signal) {
  function press(event) {
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
    if (!isPlain || !areWanted() || isTyping() || !element.offsetParent || document.querySelector("dialog[open]"))
      return;
    const button = element.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`);
    if (!button) return;
    event.preventDefault();
    button.click();
  }
  document.addEventListener("keydown", press, { signal });
}

/** `decide` is called with a decision and its reason. */
export function choices(review, stage, signal, decide) {
  const noteKey = `picodex-note ${JSON.stringify([review.name, review.reviewer, stage])}`;
  const note = el("input", {
    value: sessionStorage.getItem(noteKey),
    oninput: () => sessionStorage.setItem(noteKey, note.value),
    "aria-label": "Another reason, or a note",
    placeholder: "Other…",
    maxlength: 500,
    onkeydown: ({ key }) => ["Enter", "Escape"].includes(key) && note.blur(),
  });

  function choose(decision, reason) {
    const said = [reason, note.value.trim()].filter(Boolean).join(": ");
    note.value = "";
    sessionStorage.removeItem(noteKey);
    note.blur();
    decide(decision, said);
  }

  const large = ([decision, { name, sign: symbol, key }]) =>
    keyed(`button.${decision}`, key, () => choose(decision), sign(symbol), name);
  const small = (reason, key) => keyed("button.small", key, () => choose("exclude", reason), capital(reason));
  const listed = el("div.grounds", { role: "group", "aria-label": "Exclude with a reason" });
  const showReasons = (reasons) =>
    fill(
      listed,
      reasons.map((reason, n) => small(reason, n < NUMBERED && String(n + 1))),
      stage === "full-text" && small(NOT_RETRIEVED, "n"),
    );
  review.watch(({ settings }) => reasonsOf(settings), showReasons, signal);
  return el(
    "fieldset.choices",
    { "aria-label": "Your decision", disabled: true },
    el("div.verdicts", Object.entries(DECISIONS).map(large)),
    listed,
    note,
  );
}
