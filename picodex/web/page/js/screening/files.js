// Taking decisions to and from other tools, and beginning an update of the review.

import { el, fill } from "../dom.js";
import { exportMenu } from "../exporting.js";
import { capital, counted } from "../wording.js";
import { reviewPath } from "./outbox.js";
import { STAGES } from "./review.js";

const IMPORTED_AS = { "": "As the file says", include: "All included", exclude: "All excluded" };

function exports(review, { screened, abstract, full_text }) {
  const row = (title, name, count, stage = "", ...results) => {
    const chosen = [["stage", stage], ["reviewer", review.reviewer], ...results.map((result) => ["only", result])];
    const request = (format) => [reviewPath(review.name, "export"), { query: [...chosen, ["format", format]] }];
    return el("li", el("div", title), count ? exportMenu(count, name, request) : el("span.hint", "None yet"));
  };
  return [
    row("Every record that has a decision", "decisions", screened),
    row(
      "Records whose full text is to be read",
      "sought",
      abstract.included + abstract.unsure,
      "abstract",
      "included",
      "unsure",
    ),
    row("Records included on their full text", "included", full_text.included, "full-text", "included"),
  ];
}

async function textOf(file) {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(
      `${file.name} is not text in UTF-8. Import it with “picodex screen import”, which reads more kinds.`,
    );
  }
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
  const chosen = el("input", { type: "file", required: true });
  const decision = el("select", options(IMPORTED_AS));
  const stage = el("select", options({ "": "As the file says", ...STAGES }));
  const outcome = el("div", { role: "status" });

  async function onsubmit(event) {
    event.preventDefault();
    const [file] = chosen.files;
    const given = { file: file.name, decision: decision.value, stage: stage.value, reviewer: review.reviewer };
    fill(outcome, "Importing…");
    try {
      fill(outcome, imported(await review.post("import", { ...given, text: await textOf(file) })));
      review.refresh();
    } catch (error) {
      fill(outcome, el("p.complaint", error.message));
    }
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

function updating(review) {
  const outcome = el("p", { role: "status" });
  async function onclick() {
    if (!confirm("Make all that has been decided so far the review’s previous version? This cannot be undone.")) return;
    try {
      await review.post("update", {});
      fill(outcome, "The update has begun.");
      review.refresh();
    } catch (error) {
      fill(outcome, el("span.complaint", error.message));
    }
  }
  return el("div.actions", el("button", { onclick }, "Begin an update"), outcome);
}

export function files(review, signal) {
  const list = el("ul.entries");
  const counts = ({ screened, abstract, full_text }) => ({ screened, abstract, full_text });
  review.watch(counts, (now) => fill(list, exports(review, now)), signal);
  return el(
    "section.part",
    el("h2", "Export"),
    el("p.hint", "Each record carries its decision, in a form that Rayyan, ASReview and picodex read back."),
    list,
    !review.isReadOnly && [
      el("h2", "Import decisions"),
      el("p.hint", "Choose an export from Rayyan, ASReview or Covidence, or a reference file of trials that you know."),
      importForm(review),
      el("h2", "Update the review"),
      el("p.hint", "Do this once the review is published. The flow diagram then shows later decisions apart."),
      updating(review),
    ],
  );
}
