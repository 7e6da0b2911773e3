// The strategy tool. Running a strategy puts it in the address, and the address is what gets run.

import { asked, change, current, hasQuestion } from "./address.js";
import { call, oneAtATime } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { FIELDS, discardTyped, fillBoxes, form, goTo, inBoxes, isEdited } from "./editor.js";
import { announcement, linesOf } from "./lines.js";
import { empty, failure, skeleton, whileBusy } from "./states.js";

const EXAMPLE = `1  exp Hypertension/
2  (hypertens* or high blood pressure).ti,ab.
3  1 or 2
4  Adrenergic beta-Antagonists/
5  (beta adj2 block*).ti,ab.
6  4 or 5
7  3 and 6`;

const panel = byId("history");
const running = oneAtATime();
let shown; // The state of the address that the panel shows.
let draft;

/** While the boxes hold something else, the panel says so, and offers nothing that would pass its result for theirs. */
const showWhetherEdited = () => panel.classList.toggle("edited", isEdited());

function editedNotice() {
  const onclick = () => {
    discardTyped();
    showWhetherEdited();
  };
  return el(
    "p.notice.outdated",
    "These results are not for what is in the editor. Run it to count and export that, or ",
    el("button.link", { onclick }, "put this strategy in the editor"),
    ".",
  );
}

/** On a narrow screen the panel is under the editor, and out of sight. */
function show(...content) {
  fill(panel, content);
  if (isEdited() && document.activeElement.matches("textarea")) return; // Someone is typing.
  if (panel.getBoundingClientRect().top >= form.getBoundingClientRect().bottom) panel.scrollIntoView();
}

function run(changes) {
  shown = undefined;
  change(changes);
}

function welcome() {
  const example = el("button.link", { onclick: () => run({ strategy: EXAMPLE, syntax: null }) }, "Run an example");
  const promise =
    "Each line gets its hits, with any warnings beside it. " +
    "For each seed that is missed, you see the line that lost it and a term that would find it.";
  return empty("See what each line finds", el("p", promise), example);
}

function refused(error) {
  const state = failure(error, "The strategy did not run", () => run({}));
  if (error.place) state.append(el("button", { onclick: () => goTo(error.place) }, `Go to line ${error.place.line}`));
  show(editedNotice(), state);
}

async function check(signal) {
  const state = current();
  const request = { text: state.get("strategy"), syntax: state.get("syntax"), predicted: state.has("predicted") };
  const seeds = (state.get("seeds") ?? "").split("\n").filter(Boolean);
  if (!panel.querySelector("table")) fill(panel, skeleton(2));
  const result = await whileBusy(panel, call("strategy/check", { body: { ...request, seeds }, signal }));
  show(editedNotice(), linesOf(result, request, draft?.text === request.text ? draft.notes : []));
  fill(byId("strategy-result"), announcement(result));
}

function makeDraft() {
  const { syntax, seeds } = inBoxes();
  fill(panel, skeleton(2));
  const drafting = async (signal) => {
    draft = await call("strategy/suggest", { query: asked({ syntax, seeds }), signal });
    run({ strategy: draft.text, syntax, seeds });
  };
  running(drafting, (error) => show(failure(error, "No strategy was drafted", makeDraft)));
}

export function showStrategy() {
  const state = current();
  byId("draft").hidden = !hasQuestion();
  const wanted = JSON.stringify(FIELDS.map((name) => state.get(name)));
  if (wanted === shown) return;
  shown = wanted;
  fillBoxes();
  showWhetherEdited();
  fill(byId("strategy-result")); // So that the same result is announced again.
  if (state.get("strategy")) return running(check, refused);
  running(() => fill(panel, welcome()));
}

export function setUpStrategy() {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run(inBoxes());
  });
  form.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit(),
  );
  form.addEventListener("input", showWhetherEdited);
  byId("draft").addEventListener("click", makeDraft);
}
