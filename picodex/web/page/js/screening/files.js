// Taking decisions to and from other tools, and beginning an update of the review.

import { call, oneAtATime } from "../api.js";
import { el, fill } from "../dom.js";
import { exportMenu } from "../exporting.js";
import { failure } from "../states.js";
import { capital, counted } from "../wording.js";
import { reviewPath } from "./outbox.js";
import { STAGES } from "./review.js";

const MOST_MB = 8; // In Base64, that is within the limit on a request.
const IMPORTED_AS = { "": "As the file says", include: "All included", exclude: "All excluded" };

/** They hold everyone's decisions, or a trial that only a colleague included would be missing. */
function exports(review, { screened, abstract, full_text }) {
  const row = (title, name, count, chosen = []) => {
    const request = (format) => [reviewPath(review.name, "export"), { query: [...chosen, ["format", format]] }];
    return el("li", el("div", title), count ? exportMenu(count, name, request) : el("span.hint", "None yet"));
  };
  const only = (stage, ...results) => [["stage", stage], ...results.map((result) => ["only", result])];
  const sought = abstract.included + abstract.unsure;
  return [
    row("Every record that has a decision", "decisions", screened),
    row("Records whose full text is to be read", "sought", sought, only("abstract", "included", "unsure")),
    row("Records included on their full text", "included", full_text.included, only("full-text", "included")),
    review.status.is_own &&
      row("Your own decisions alone", "own-decisions", review.status.screened, [["reviewer", review.reviewer]]),
  ];
}

function exportList(review, signal) {
  const place = el("div");
  const loading = oneAtATime();
  const load = () =>
    loading(
      async (loadSignal) => {
        const everyones = await call(reviewPath(review.name, "status"), { signal: loadSignal });
        fill(place, el("ul.entries", exports(review, everyones)));
      },
      (error) => fill(place, failure(error, "The counts did not load", load)),
    );
  review.watch(({ abstract, full_text, reviewers }) => [abstract, full_text, reviewers], load, signal);
  return place;
}

async function inBase64(file) {
  if (file.size > MOST_MB * 1e6)
    throw new Error(`The file has more than ${MOST_MB} MB. Zip it, or import it with “picodex screen import”.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

const imported = ({ added, known, undecided, unplaced }) => [
  el(
    "p",
    el("b", `${counted(added, "decision")} added.`),
    known > 0 && ` The review already had ${counted(known, "other")}.`,
    undecided > 0 && ` ${counted(undecided, "record")} had no decision.`,
  ),
  unplaced.length > 0 &&
    el(
      "div.notice",
      `${counted(unplaced.length, "record")} could not be placed in the index, and got no decision:`,
      el(
        "ul",
        unplaced.map(({ place, reason, title }) => el("li", `${capital(place)}: ${reason}: ${title}`)),
      ),
    ),
];

function importForm(review) {
  const options = (names) => Object.entries(names).map(([value, name]) => el("option", { value }, name));
  const chosen = el("input", { type: "file", required: true, multiple: true });
  const decision = el("select", options(IMPORTED_AS));
  const stage = el("select", options({ "": "As the file says", ...STAGES }));
  const outcome = el("div", { role: "status" });

  async function importOne(file) {
    const given = { file: file.name, decision: decision.value, stage: stage.value, reviewer: review.reviewer };
    try {
      return imported(await review.post("import", { ...given, content: await inBase64(file) }));
    } catch (error) {
      return el("p.complaint", error.message);
    }
  }

  async function onsubmit(event) {
    event.preventDefault();
    const picked = [...chosen.files];
    const outcomes = [];
    fill(outcome, "Importing…");
    for (const file of picked) outcomes.push(picked.length > 1 && el("p.hint", file.name), await importOne(file));
    fill(outcome, outcomes);
    review.refresh();
  }

  return el(
    "form.stacked",
    { onsubmit },
    el("label", "File", chosen),
    el(
      "div.actions",
      el("label.inline", "Decisions", decision),
      el("label.inline", "Stage", stage),
      el("button", "Import"),
    ),
    outcome,
  );
}

function updating(review, signal) {
  const outcome = el("p", { role: "status" });
  const button = (name, part, done) => {
    async function onclick({ detail }) {
      if (detail > 1) return;
      try {
        await review.post(part, {});
        fill(outcome, done);
        review.refresh();
      } catch (error) {
        fill(outcome, el("span.complaint", error.message));
      }
    }
    return el("button", { onclick }, name);
  };
  const begin = button("Begin an update", "update", "The decisions so far are now the review’s previous version.");
  const undo = button("Take back the update", "undo-update", "The update has been taken back.");
  const offer = (isUpdate) => (undo.hidden = !isUpdate);
  review.watch(({ settings }) => settings.updated_after > 0, offer, signal);
  return el("div.actions", begin, undo, outcome);
}

export function files(review, signal) {
  return el(
    "section.part",
    el("h2", "Export"),
    el(
      "p.hint",
      "Each record carries every reviewer’s decision, in a form that Rayyan, ASReview and picodex read back.",
    ),
    exportList(review, signal),
    !review.isReadOnly && [
      el("h2", "Import decisions"),
      el("p.hint", "Choose the files from Rayyan, ASReview or Covidence, or a reference file of trials that you know."),
      importForm(review),
      el("h2", "Update the review"),
      el("p.hint", "Do this once the review is published. The flow diagram then shows later decisions apart."),
      updating(review, signal),
    ],
  );
}
