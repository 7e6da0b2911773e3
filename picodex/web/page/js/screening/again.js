// Deciding one record again, or settling a conflict about it with a ruling.

import { change, current, linking } from "../address.js";
import { call } from "../api.js";
import { el, fill } from "../dom.js";
import { failure, skeleton } from "../states.js";
import { keyed } from "./choices.js";
import { everyVote, voteLine } from "./decisions.js";
import { Desk } from "./desk.js";
import { lastStep } from "./last.js";
import { cast, outbox, takeBack, unsaved } from "./outbox.js";

const BACK = { again: null, stage: null };

// By review. A ruling leads on to the next conflict or to the list, and is shown there.
const lastRulings = new WeakMap();

/** The last ruling, whether it is saved, and a button that undoes it. */
export function lastRuling(review, signal, key) {
  const ruling = lastRulings.get(review);
  if (!ruling) return [];
  const line = el("p.last", { role: "status" });
  const button = keyed("button.small", key, undo, "Undo");

  function show() {
    button.disabled = ruling.isUndone;
    fill(line, lastStep(review, ruling.vote, ruling.isUndone));
  }

  function undo() {
    ruling.isUndone = true;
    takeBack(review.name, ruling.vote);
    if (current().get("again")) change(BACK);
  }

  outbox.addEventListener("change", show, { signal });
  show();
  return [line, button];
}

export function again(review, id, stage, isRuling, signal) {
  const desk = new Desk(review, stage, signal, decide);

  function decide(fields) {
    const vote = cast(review.name, { ...fields, ruling: isRuling });
    if (isRuling) lastRulings.set(review, { vote, isUndone: false });
    const settled = unsaved(review.name).map(({ vote }) => vote.id);
    const next = isRuling && review.status.conflicts.find((conflict) => !settled.includes(conflict.id));
    change(next ? { again: next.id, stage: next.stage } : BACK);
  }

  async function votesSoFar() {
    const conflict = isRuling && review.status.conflicts.find((conflict) => conflict.id === id);
    return conflict ? conflict.votes : (await everyVote(review, signal)).filter((vote) => vote.id === id);
  }

  async function load() {
    const votes = await votesSoFar();
    const heading = el("b", isRuling ? "Your decision here is a ruling, which overrides these:" : "Decided so far:");
    desk.show(await call("record", { query: { id }, signal }), el("div.votes", heading, votes.map(voteLine)));
  }

  const start = () => load().catch((error) => desk.say(failure(error, "The record did not load", start)));
  desk.say(skeleton(2));
  const back = linking(el("a", isRuling ? "Back to the conflicts" : "Back to the decisions"), BACK);
  fill(desk.foot, back, isRuling && lastRuling(review, signal, "z"));
  start();
  return desk.element;
}
