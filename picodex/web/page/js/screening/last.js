// The line that says what was last decided or undone, and whether the server has it.

import { el, sign } from "../dom.js";
import { counted } from "../wording.js";
import { decisionTag } from "./decisions.js";
import { trouble, unsaved } from "./outbox.js";

function savingState(review, vote) {
  const steps = unsaved(review.name);
  const step = steps.find((step) => step.vote.request === vote.request);
  // The reasons stand at the top of the page, which may be out of sight.
  const others = steps.some(({ refusal }) => refusal) && `${counted(steps.length, "other")} not saved`;
  if (!step) return [el("span.saving.done", sign("✓"), "Saved"), others && el("b.saving.complaint", others)];
  return step.refusal || trouble ? el("b.saving.complaint", "Not saved") : el("span.saving", "Saving…");
}

export const lastStep = (review, vote, isUndone) => [
  isUndone ? el("span.tag", "Undone") : decisionTag(vote),
  el("span.title", vote.reason && !isUndone && `${vote.reason} · `, vote.title),
  savingState(review, vote),
];
