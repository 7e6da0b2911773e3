// Decisions on their way to the server. Each stays in the browser's storage until the server has it on disk, so a
// reload or a cut connection loses none. Sending one twice is harmless, so several tabs need no lock.

import { call } from "../api.js";

const PREFIX = `picodex-unsaved ${location.pathname} `;
const MS_TO_ANSWER = 40_000;
const MS_TO_RETRY = 2_000;

let isSending = false;
let lastOrder = 0;

/** It fires "change" whenever what is unsaved changes, and "saved" when the server has taken a step. */
export const outbox = new EventTarget();

/** Why the last attempt failed, until one succeeds. */
export let trouble = "";

export const reviewPath = (name, part) => `reviews/${encodeURIComponent(name)}/${part}`;

const tell = (...types) => types.forEach((type) => outbox.dispatchEvent(new Event(type)));

const keyOf = ({ review, vote, isUndo }) => PREFIX + JSON.stringify([review, vote.number ?? vote.request, isUndo]);

/** Steps, the oldest first. Each casts a vote or undoes one, and has a `refusal` if the server would not take it. */
const steps = () =>
  Object.entries(localStorage)
    .filter(([key]) => key.startsWith(PREFIX))
    .map(([, step]) => JSON.parse(step))
    .sort((a, b) => a.order - b.order);

export const unsaved = (review) => steps().filter((step) => step.review === review);

function keep(step) {
  localStorage.setItem(keyOf(step), JSON.stringify(step));
  tell("change");
  sendAll();
}

function add(review, vote, isUndo) {
  lastOrder = Math.max(lastOrder + 1, Date.now());
  keep({ review, vote, isUndo, order: lastOrder });
}

/** Returns the vote with the key by which the server will know it again. */
export function cast(review, fields) {
  const vote = { ...fields, request: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  add(review, vote, false);
  return vote;
}

export function takeBack(review, vote) {
  const refused = unsaved(review).find((step) => step.refusal && step.vote.request === vote.request && !step.isUndo);
  if (refused) discard(refused);
  else add(review, vote, true);
}

export const sendAgain = (step) => keep({ ...step, refusal: undefined });

export function discard(step) {
  localStorage.removeItem(keyOf(step));
  tell("change");
}

async function send({ review, vote: { title, number, ...vote }, isUndo }) {
  const post = (part, body) => call(reviewPath(review, part), { body, signal: AbortSignal.timeout(MS_TO_ANSWER) });
  // The only way to learn whether a vote has arrived, and under which number, is to send it again.
  number ??= (await post("decisions", vote)).number;
  if (isUndo) await post("undo", { number });
}

async function sendAll() {
  const step = steps().find(({ refusal }) => !refusal);
  if (isSending || !step) return;
  isSending = true;
  try {
    await send(step);
    localStorage.removeItem(keyOf(step));
    trouble = "";
    tell("change", "saved");
  } catch (error) {
    const isRefused = error.status < 500;
    trouble = isRefused ? "" : error.message;
    if (isRefused) keep({ ...step, refusal: error.message });
    else {
      tell("change");
      await new Promise((resolve) => setTimeout(resolve, MS_TO_RETRY));
    }
  }
  isSending = false;
  sendAll();
}

// Another tab may send this one's decisions.
addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && tell("change", "saved"));
sendAll();
