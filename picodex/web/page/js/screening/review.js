// One review as one reviewer sees it, and its status, which is kept up to date.

import { call, file } from "../api.js";
import { reviewPath } from "./outbox.js";

export const STAGES = { abstract: "Abstract", "full-text": "Full text" };

export const DECISIONS = {
  include: { name: "Include", done: "Included", sign: "✓", key: "i" },
  unsure: { name: "Unsure", done: "Unsure", sign: "?", key: "u" },
  exclude: { name: "Exclude", done: "Excluded", sign: "✕", key: "e" },
};

/** Calls that come while `task` runs make it run once more. It must handle its own failures. */
export function coalesced(task) {
  let [isRunning, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await task();
    }
    isRunning = false;
  };
}

export class Review extends EventTarget {
  static async open(name, reviewer, signal) {
    const review = Object.assign(new Review(), { name, reviewer });
    [review.status, { read_only: review.isReadOnly }] = await Promise.all([
      review.get("status", {}, signal),
      call("reviews", { signal }),
    ]);
    return review;
  }

  /** It names the reviewer, which keeps them blind to the others' decisions. */
  get(part, query, signal) {
    return call(reviewPath(this.name, part), { query: { ...query, reviewer: this.reviewer }, signal });
  }

  post(part, body) {
    return call(reviewPath(this.name, part), { body });
  }

  /** What the review publishes, which is the same for every reviewer. */
  output(part, query, signal) {
    return file(reviewPath(this.name, part), { query, signal });
  }

  refresh = coalesced(async () => {
    try {
      [this.status, this.failure] = [await this.get("status"), null];
    } catch (error) {
      this.failure = error;
    }
    this.dispatchEvent(new Event("status"));
  });

  /** Calls `draw` now, and again whenever what `pick` takes from the status has changed. */
  watch(pick, draw, signal) {
    let drawn;
    const check = () => {
      const picked = pick(this.status);
      if (JSON.stringify([picked]) === drawn) return;
      drawn = JSON.stringify([picked]);
      draw(picked);
    };
    this.addEventListener("status", check, { signal });
    check();
  }
}
