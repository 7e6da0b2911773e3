// Screening the undecided records of one stage, one after another.

import { linking } from "../address.js";
import { call } from "../api.js";
import { el, fill } from "../dom.js";
import { empty, failure, skeleton } from "../states.js";
import { counted } from "../wording.js";
import { keyed } from "./choices.js";
import { Desk } from "./desk.js";
import { lastStep } from "./last.js";
import { cast, outbox, takeBack, unsaved } from "./outbox.js";
import { glance } from "./progress.js";
import { Queue } from "./queue.js";

const MOST_UNDONE = 50; // Of those made before this visit. The list of decisions has the rest.

/** The reviewer's own latest votes at this stage, the oldest first, as they will be once all is saved. */
async function earlierVotes(review, stage, signal) {
  const steps = unsaved(review.name);
  const { votes } = await review.get("decisions", { limit: MOST_UNDONE }, signal);
  const isSame = (a, b) => a.request === b.request && a.id === b.id;
  const saved = votes.filter((vote) => (review.reviewer || !vote.reviewer) && !vote.imported_from).reverse();
  const waiting = steps
    .map((step) => step.vote)
    .filter((vote) => vote.reviewer === review.reviewer && !saved.some((other) => isSame(vote, other)));
  const isUndone = (vote) => steps.some((step) => step.isUndo && isSame(step.vote, vote));
  return [...saved, ...waiting].filter((vote) => vote.stage === stage && !vote.ruling && !isUndone(vote));
}

function finished(stage, { full_text: { undecided } }) {
  const link = (part, text) => el("p", linking(el("a", text), { part }));
  if (stage === "abstract")
    return empty(
      "No abstract is left to screen",
      undecided > 0
        ? link("full-text", `Go on to ${counted(undecided, "full text")}`)
        : link("report", "See the report"),
    );
  return empty(
    "No full text is waiting",
    el("p", "A record comes here when its abstract has been included, or marked as unsure."),
    link("report", "See the report"),
  );
}

export function screen(review, stage, signal) {
  const desk = new Desk(review, stage, signal, decide);
  const queue = new Queue(review, stage, signal, showNext);
  const votes = []; // Those that Undo takes back, from the end.
  const records = new WeakMap(); // By vote.
  let undone = null; // The vote that was taken back, until the next is cast.
  const last = el("p.last", { role: "status" });
  const undoButton = keyed("button.small", "z", undo, "Undo");

  function showNext() {
    if (queue.first()) desk.show(queue.first());
    else if (queue.failure) desk.say(failure(queue.failure, "The next record did not load", queue.refresh));
    else desk.say(queue.isFinished ? finished(stage, review.status) : skeleton(2));
  }

  function showLast() {
    const vote = undone ?? votes.at(-1);
    undoButton.disabled = review.isReadOnly || !votes.length;
    fill(last, vote && lastStep(review, vote, vote === undone));
  }

  function decide(fields) {
    const vote = cast(review.name, fields);
    undone = null;
    votes.push(vote);
    records.set(vote, desk.record);
    queue.remove(vote);
    showNext();
    showLast();
    if (!queue.first()) queue.refresh();
  }

  async function undo() {
    const vote = (undone = votes.pop());
    takeBack(review.name, vote);
    showLast();
    if (!records.has(vote)) desk.say(skeleton(2));
    // If its record cannot be fetched now, the queue will offer it in its turn.
    const record = records.get(vote) ?? (await call("record", { query: { id: vote.id }, signal }).catch(() => null));
    if (record) queue.putBack(record);
    showNext();
  }

  async function start() {
    // Should this fail, so will the queue, which says why.
    votes.push(...(await earlierVotes(review, stage, signal).catch(() => [])));
    showLast();
    outbox.addEventListener("saved", queue.refresh, { signal });
    queue.refresh();
  }

  desk.foot.append(last, undoButton);
  desk.side.append(glance(review, stage, signal));
  outbox.addEventListener("change", showLast, { signal });
  review.watch(
    ({ full_text }) => full_text,
    () => queue.isFinished && showNext(),
    signal,
  );
  showNext();
  showLast();
  start();
  return desk.element;
}
