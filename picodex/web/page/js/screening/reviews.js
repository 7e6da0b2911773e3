// The reviews tool: the list of reviews, and the frame around the parts of one.

import { current, linking } from "../address.js";
import { call, oneAtATime } from "../api.js";
import { byId, el, fill } from "../dom.js";
import { empty, failure, skeleton } from "../states.js";
import { PLATFORMS } from "../translating.js";
import { counted, number, quoted } from "../wording.js";
import { again, lastRuling } from "./again.js";
import { conflicts, decisions } from "./decisions.js";
import { files } from "./files.js";
import { discard, outbox, sendAgain, trouble, unsaved } from "./outbox.js";
import { progress } from "./progress.js";
import { report } from "./report.js";
import { Review } from "./review.js";
import { screen } from "./screen.js";
import { READ_ONLY } from "./starting.js";

const REVIEWER = "picodex-reviewer";
const KEPT = "This browser keeps your decisions, also after a reload, and sends them as soon as it can.";
const PLACE = ["review", "part", "again", "stage"];
// `draw` takes the review, and a signal that aborts when the part is left. `waiting` counts what needs doing there.
const PARTS = {
  "": { name: "Abstracts", draw: (review, signal) => screen(review, "abstract", signal) },
  "full-text": {
    name: "Full texts",
    draw: (review, signal) => screen(review, "full-text", signal),
    waiting: (status) => status.full_text.undecided,
  },
  decisions: { name: "Decisions", draw: decisions },
  conflicts: {
    name: "Conflicts",
    draw: (review, signal) => conflicts(review, signal, lastRuling(review, signal)),
    waiting: (status) => status.conflicts.length,
  },
  progress: { name: "Progress", draw: progress },
  report: { name: "Report", draw: report },
  files: { name: "Files", draw: files },
};

const tool = byId("reviews");
const showing = oneAtATime();
let shown; // The place and the reviewer on show.
let review;
let hasFailed = false;

const reviewer = () => localStorage.getItem(REVIEWER) ?? "";

const linkTo = (anchor, place) => linking(anchor, Object.fromEntries(PLACE.map((name) => [name, place[name]])));

function showAgain() {
  shown = undefined;
  showReviews();
}

async function showList(signal) {
  const { reviews, read_only: isReadOnly } = await call("reviews", { signal });
  const item = ({ name, kind }) =>
    el(
      "li",
      linkTo(el("a", name), { review: name }),
      el("span.hint", PLATFORMS[kind] ? `${PLATFORMS[kind]} strategy` : "Question"),
    );
  const how = isReadOnly ? READ_ONLY : "Run a search or a strategy, and choose “Start a review” above its results.";
  fill(
    tool,
    el(
      "section.part",
      el("h1", "Reviews"),
      reviews.length
        ? [el("p.hint", `Each saved search can be screened. ${how}`), el("ul.entries", reviews.map(item))]
        : empty("There is no review yet", el("p", how)),
    ),
  );
}

function reviewerBox() {
  function onchange({ target }) {
    localStorage.setItem(REVIEWER, target.value.trim());
    target.blur();
    showReviews();
  }
  const box = el("input", {
    value: reviewer(),
    placeholder: "Your name",
    maxlength: 100,
    onchange,
  });
  return el("label.inline", "Reviewer", box);
}

function tabs(part, signal) {
  const nav = el("nav.tabs", { "aria-label": "Parts of the review" });
  const tab = ([key, { name }], count) =>
    linkTo(
      el(
        "a",
        { "aria-current": key === part && "page", "data-key": name },
        name,
        count > 0 && [" ", el("span.tag", number(count))],
      ),
      { review: review.name, part: key },
    );
  const show = (counts) =>
    fill(
      nav,
      Object.entries(PARTS).map((entry, n) => tab(entry, counts[n])),
    );
  review.watch((status) => Object.values(PARTS).map(({ waiting }) => waiting?.(status)), show, signal);
  return nav;
}

function refusal(step) {
  const drop = () => {
    discard(step);
    showAgain();
  };
  return el(
    "p.notice",
    el("b", `Your ${step.isUndo ? "undo" : "decision"} on ${quoted(step.vote.title || step.vote.id)} was not saved. `),
    `${step.refusal} `,
    el("button.link", { onclick: () => sendAgain(step) }, "Try again"),
    " ",
    el("button.link", { onclick: drop }, "Discard it"),
  );
}

/** Says what has not been saved, and when the counts on show may be old. */
function troubles(signal) {
  const place = el("div", { role: "alert" });
  let said;
  function show() {
    const steps = unsaved(review.name);
    const waiting = trouble ? steps.filter((step) => !step.refusal).length : 0;
    const notices = [
      waiting > 0 && el("p.notice", el("b", `Not saved yet: ${counted(waiting, "decision")}. `), `${trouble} ${KEPT}`),
      !waiting && review.failure && el("p.notice", `The counts may be out of date. ${review.failure.message}`),
      ...steps.filter((step) => step.refusal).map(refusal),
    ].filter(Boolean);
    const text = notices.map((notice) => notice.textContent).join();
    if (text !== said) fill(place, notices); // Or a screen reader would repeat it at every attempt.
    said = text;
  }
  outbox.addEventListener("change", show, { signal });
  review.addEventListener("status", show, { signal });
  show();
  return place;
}

async function showReview(signal) {
  const [name, asked, id, stage] = PLACE.map((key) => current().get(key));
  if (review?.name === name && review.reviewer === reviewer()) review.refresh();
  else {
    fill(tool, skeleton(2));
    review = await Review.open(name, reviewer(), signal);
  }
  const part = Object.hasOwn(PARTS, asked) ? asked : "";
  const title = el("div", linkTo(el("a", "All reviews"), {}), el("h1", name));
  fill(
    tool,
    el("header", title, reviewerBox()),
    tabs(part, signal),
    review.isReadOnly && el("p.notice", "This server was started with --read-only, so nothing can be decided here."),
    troubles(signal),
    id ? again(review, id, stage ?? "abstract", part === "conflicts", signal) : PARTS[part].draw(review, signal),
  );
}

export function showReviews() {
  const isList = !current().get("review");
  const wanted = JSON.stringify([reviewer(), ...PLACE.map((name) => current().get(name))]);
  if (wanted === shown && !isList) return;
  shown = wanted;
  const back = el("p.after", linkTo(el("a", "All reviews"), {}));
  hasFailed = false;
  showing(isList ? showList : showReview, (error) => {
    hasFailed = true;
    const waiting = unsaved(current().get("review")).length;
    const notice = waiting > 0 && el("p.notice", el("b", `Not saved yet: ${counted(waiting, "decision")}. `), KEPT);
    fill(tool, notice, failure(error, `The ${isList ? "reviews" : "review"} did not load`, showAgain), !isList && back);
  });
}

outbox.addEventListener("saved", () => (hasFailed && !tool.hidden ? showAgain() : review?.refresh()));
addEventListener("focus", () => tool.hidden || review?.refresh()); // Other reviewers may have been at work.
