// Deciding one record again, or settling a conflict about it with a ruling.

import { change, linking } from "../address.js";
import { call } from "../api.js";
import { el } from "../dom.js";
import { failure, skeleton } from "../states.js";
import { everyVote, voteLine } from "./decisions.js";
import { Desk } from "./desk.js";
import { cast, unsaved } from "./outbox.js";

const BACK = { again: null, stage: null };

export function again(review, id, stage, isRuling, signal) {
  const desk = new Desk(review, stage, signal, decide);

  function decide(fields) {
    cast(review.name, { ...fields, ruling: isRuling });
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
  desk.foot.append(linking(el("a", isRuling ? "Back to the conflicts" : "Back to the decisions"), BACK));
  start();
  return desk.element;
}
