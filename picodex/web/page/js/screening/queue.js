// The records to screen next. They are fetched ahead, so that no decision waits for the learner.

import { unsaved } from "./outbox.js";
import { coalesced } from "./review.js";

const AHEAD = 8;

export class Queue {
  isFinished = false;
  failure = null;
  #held = []; // They have been on show, so no new order moves them.
  #ahead = [];
  #decided = new Set(); // The answer on its way may not know of these decisions.

  constructor(review, stage, signal, onChange) {
    const isOwn = ({ vote }) => vote.stage === stage && vote.reviewer === review.reviewer;
    this.refresh = coalesced(async () => {
      const waiting = unsaved(review.name).filter(isOwn);
      this.#decided = new Set(waiting.map(({ vote }) => vote.id));
      const limit = AHEAD + this.#decided.size;
      try {
        const { hits } = await review.get("next", { limit, stage }, signal);
        this.#ahead = hits.filter(({ id }) => !this.#decided.has(id));
        [this.isFinished, this.failure] = [hits.length < limit, null];
      } catch (error) {
        this.failure = error;
      }
      if (!signal.aborted) onChange();
    });
  }

  /** The record to show, if one is at hand. */
  first() {
    if (!this.#held.length) this.#held = this.#ahead.slice(0, 1);
    return this.#held[0];
  }

  remove({ id }) {
    this.#decided.add(id);
    this.#held = this.#held.filter((hit) => hit.id !== id);
    this.#ahead = this.#ahead.filter((hit) => hit.id !== id);
  }

  putBack(hit) {
    this.#held = [hit, ...this.#held.filter(({ id }) => id !== hit.id)];
  }
}
