// The strategy editor. Running a strategy puts it in the address, and the address is what gets run.

import { asked, change, current, hasQuestion } from "./address.js";
import { call, oneAtATime } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { reviewed } from "./review.js";
import { empty, failure, skeleton, whileBusy } from "./states.js";

const EXAMPLE = `1  exp Hypertension/
2  (hypertens* or high blood pressure).ti,ab.
3  1 or 2
4  Adrenergic beta-Antagonists/
5  (beta adj2 block*).ti,ab.
6  4 or 5
7  3 and 6`;
const TEXTS = ["strategy", "seeds", "syntax"];

const form = byId("editor");
const panel = byId("history");
const running = oneAtATime();
let shown; // The state of the address that the form and the panel show.
let draftNotes;

/** Puts the caret at a place in the text. Its columns count code points. */
function goTo({ row, column }) {
  const box = form.elements.strategy;
  const rows = box.value.split("\n");
  const rowStart = rows.slice(0, row - 1).join("\n").length + (row > 1 ? 1 : 0);
  const text = rows[row - 1] ?? "";
  const start =
    rowStart +
    Array.from(text)
      .slice(0, column - 1)
      .join("").length;
  box.setSelectionRange(start, start);
  box.focus(); // Browsers scroll to a caret, and not to a selection.
  box.setSelectionRange(start, rowStart + text.length);
}

/** Back brings back a strategy that was run, but nothing brings back one that was only typed. */
function mayReplace() {
  const typed = form.elements.strategy.value;
  return (
    !typed.trim() ||
    typed === current().get("strategy") ||
    confirm("Replace the strategy that you have typed and not run?")
  );
}

function welcome() {
  const example = el(
    "button.link",
    { onclick: () => mayReplace() && change({ strategy: EXAMPLE, syntax: null }) },
    "Run an example",
  );
  const promise =
    "Each line gets its hits, with any warnings beside it. " +
    "For each seed that is missed, you see the line that lost it and a term that would find it.";
  return empty("See what each line finds", el("p", promise), example);
}

function refused(error) {
  const state = failure(error, "The strategy did not run", () => form.requestSubmit());
  if (error.place) state.append(el("button", { onclick: () => goTo(error.place) }, `Go to line ${error.place.line}`));
  fill(panel, state);
}

async function run(signal) {
  const state = current();
  const request = { text: state.get("strategy"), syntax: state.get("syntax"), predicted: state.has("predicted") };
  const seeds = (state.get("seeds") ?? "").split("\n").filter(Boolean);
  const notes = draftNotes?.text === request.text ? draftNotes.notes : [];
  if (!panel.querySelector("table")) fill(panel, skeleton(2));
  const review = await whileBusy(panel, call("strategy/check", { body: { ...request, seeds }, signal }));
  fill(panel, reviewed(review, request, notes, goTo));
  if (panel.getBoundingClientRect().top > form.getBoundingClientRect().bottom) panel.scrollIntoView();
}

function draft() {
  if (!mayReplace()) return;
  fill(panel, skeleton(2));
  const drafting = async (signal) => {
    const syntax = form.elements.syntax.value;
    draftNotes = await call("strategy/suggest", { query: asked({ syntax }), signal });
    shown = undefined;
    change({ strategy: draftNotes.text, syntax, seeds: form.elements.seeds.value });
  };
  running(drafting, (error) => fill(panel, failure(error, "No strategy was drafted", draft)));
}

export function showStrategy() {
  const state = current();
  byId("draft").hidden = !hasQuestion();
  const wanted = JSON.stringify([...TEXTS, "predicted"].map((name) => state.get(name)));
  if (wanted === shown) return;
  shown = wanted;
  for (const name of TEXTS) form.elements[name].value = state.get(name) ?? "";
  form.elements.predicted.checked = state.has("predicted");
  if (state.get("strategy")) return running(run, refused);
  running(() => fill(panel, welcome()));
}

export function setUpStrategy() {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    shown = undefined;
    const texts = TEXTS.map((name) => [name, form.elements[name].value]);
    change({ ...Object.fromEntries(texts), predicted: form.elements.predicted.checked });
  });
  form.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit(),
  );
  // The counts on show are of the text that was run.
  form.addEventListener("input", () => panel.querySelector(".outdated")?.removeAttribute("hidden"));
  byId("draft").addEventListener("click", draft);
}
