// The lists of past decisions and of conflicts.

import { linking } from "../address.js";
import { oneAtATime } from "../api.js";
import { el, fill, sign } from "../dom.js";
import { empty, failure, skeleton } from "../states.js";
import { counted, number } from "../wording.js";
import { outbox, takeBack } from "./outbox.js";
import { DECISIONS, STAGES } from "./review.js";

const PAGE = 50;
const MOST_FETCHED = 1000;
const WHEN = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const decisionTag = ({ decision }) =>
  el(`span.tag.${decision}`, sign(DECISIONS[decision].sign), DECISIONS[decision].done);

export function voteLine(vote) {
  const about = [
    vote.ruling && "Ruling",
    vote.reviewer,
    STAGES[vote.stage],
    WHEN.format(new Date(vote.time)),
    vote.imported_from && `from ${vote.imported_from}`,
  ];
  return el(
    "p.facts",
    decisionTag(vote),
    vote.reason && el("span", vote.reason),
    el("span.source", about.filter(Boolean).join(" · ")),
  );
}

/** It opens the record, to be decided again. */
const againLink = ({ id, title, stage }, part) => linking(el("a", title || id), { part, again: id, stage });

/** The newest first. */
export async function everyVote(review, signal) {
  const votes = [];
  for (;;) {
    const page = await review.get("decisions", { limit: MOST_FETCHED, before: votes.at(-1)?.number ?? "" }, signal);
    votes.push(...page.votes);
    if (page.votes.length < MOST_FETCHED) return votes;
  }
}

export function decisions(review, signal) {
  const loading = oneAtATime();
  const kinds = Object.entries(DECISIONS).map(([value, { done }]) => el("option", { value }, done));
  const kind = el(
    "select",
    { "aria-label": "Kind of decision", onchange: show },
    el("option", { value: "" }, "All"),
    kinds,
  );
  const words = el("input", {
    type: "search",
    "aria-label": "Find",
    placeholder: "Title, id or reason",
    oninput: show,
  });
  const tally = el("h2", { tabindex: -1, "aria-live": "polite" }, "Decisions");
  const list = el("div", skeleton(2));
  let votes = [];
  let most = PAGE;

  function row(vote) {
    function undo({ target }) {
      takeBack(review.name, vote);
      target.replaceWith(el("span.hint", "Undoing…"));
      tally.focus({ preventScroll: true });
    }
    const isOwn = review.reviewer || !vote.reviewer;
    const label = `Undo the decision on ${vote.title || vote.id}`;
    return el(
      "li",
      el("div", againLink(vote, "decisions"), voteLine(vote)),
      isOwn && !review.isReadOnly && el("button.small", { onclick: undo, "aria-label": label }, "Undo"),
    );
  }

  function show() {
    const sought = words.value.trim().toLowerCase();
    const found = votes
      .filter(({ decision }) => ["", decision].includes(kind.value))
      .filter(({ title, id, reason }) => `${title} ${id} ${reason}`.toLowerCase().includes(sought));
    const more = () => {
      most += PAGE;
      show();
    };
    fill(tally, found.length < votes.length && `${number(found.length)} of `, counted(votes.length, "decision"));
    fill(
      list,
      found.length > 0 && el("ol.entries", found.slice(0, most).map(row)),
      found.length > most && el("div.more", el("button", { onclick: more, "data-key": "more" }, "Show more")),
      !votes.length && empty("Nothing has been decided yet"),
    );
  }

  const load = () =>
    loading(
      async (loadSignal) => {
        votes = await everyVote(review, loadSignal);
        show();
      },
      (error) => fill(list, failure(error, "The decisions did not load", load)),
    );

  outbox.addEventListener("saved", load, { signal });
  load();
  const advice = "The newest come first. Open a record to decide it again; your latest decision on it counts.";
  return el("section.part", el("div.summary", tally, el("div.actions", words, kind)), el("p.hint", advice), list);
}

export function conflicts(review, signal, lastRuling) {
  const part = el("section.part");
  const foot = lastRuling.length > 0 && el("div.foot", lastRuling);
  const row = (conflict) => el("li", el("div", againLink(conflict, "conflicts"), conflict.votes.map(voteLine)));
  const none =
    "A record is listed here when reviewers have decided it differently. Each must screen under their own name.";
  const show = (found) =>
    fill(
      part,
      el("h2", found.length ? counted(found.length, "conflict") : "No conflicts"),
      el("p.hint", found.length ? "Open a record to settle it. A ruling overrides the decisions before it." : none),
      foot,
      found.length > 0 && el("ol.entries", found.map(row)),
    );
  review.watch((status) => status.conflicts, show, signal);
  return part;
}
