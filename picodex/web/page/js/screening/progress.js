// How far a review has come: the curve of records found, the advice on stopping, and the reviewers' agreement.

import { el, fill } from "../dom.js";
import { recordLink } from "../hit.js";
import { capital, counted, number } from "../wording.js";
import { STAGES } from "./review.js";

const RESULTS = ["included", "unsure", "excluded", "conflict", "undecided"];

function svg(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

/** It rises by one at each relevant record, and so flattens when they run out. */
function recallCurve({ curve, screened }) {
  const found = curve.length;
  const line = `M0 ${found}${curve.map((read) => `H${read}v-1`).join("")}H${screened}`;
  const summary = `${number(found)} relevant among ${number(screened)} read`;
  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${screened} ${found || 1}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    ...(found ? [svg("path", { class: "area", d: `${line}V${found}Z` }), svg("path", { class: "line", d: line })] : []),
  );
  const inVain = screened - (curve.at(-1) ?? screened);
  const since = inVain > 1 && `, and none among the last ${number(inVain)}`;
  return el(
    "figure.curve",
    el(
      "div.plot",
      { "aria-hidden": "true" },
      el("span.y", number(found)),
      drawing,
      el("span.x", `${number(screened)} read`),
    ),
    el("figcaption", summary, since, "."),
  );
}

const advice = (status) => el(`p.advice.${status.may_stop ? "may-stop" : ""}`, status.advice);

/** On an open index nearly every record is undecided, so the search's unread matches are counted instead. */
function counts(stage, unreadMatches = null) {
  const count = (result, name, value) => el(`div.${result}`, el("dt", name), el("dd", number(value)));
  const shown = (result) =>
    result === "undecided" && unreadMatches !== null
      ? count(result, "Matches left", unreadMatches)
      : count(result, capital(result), stage[result]);
  return el("dl.counts", RESULTS.filter((result) => stage[result] || result !== "conflict").map(shown));
}

function heading({ screened, records, unread_matches }) {
  if (unread_matches === null) return el("h2", `${number(screened)} of ${counted(records, "record")} screened`);
  const beyond = `picodex offers the likeliest of ${counted(records, "record")}, whether or not they match your search.`;
  return [el("h2", `${counted(screened, "record")} screened`), el("p.hint", beyond)];
}

/** The short form, which stands beside the record. */
export function glance(review, stage, signal) {
  const panel = el("section.glance", { "aria-label": "Progress" });
  const show = (status) =>
    fill(
      panel,
      stage === "abstract"
        ? [counts(status.abstract, status.unread_matches), status.screened > 0 && recallCurve(status), advice(status)]
        : counts(status.full_text),
    );
  review.watch((status) => status, show, signal);
  return panel;
}

/** Records that were kept, and have since been retracted or have left the index. */
export const flagged = ({ flags }) =>
  flags.length > 0 &&
  el(
    "ul.notice",
    flags.map(({ id, title, event }) => el("li", el("b", `${capital(event)}: `), recordLink(id, title || id))),
  );

function reviewers(status) {
  const named = (name) => name || "Unnamed";
  const worked = ([name, count]) => el("li", el("b", named(name)), ` has decided ${counted(count, "record")}.`);
  const agreed = ({ stage, reviewers: pair, records, agreed: same, kappa }) =>
    el(
      "li",
      `${pair.map(named).join(" and ")} agree on ${number(same)} of ${counted(records, STAGES[stage].toLowerCase())}`,
      kappa === null ? "." : ` (Cohen’s kappa ${kappa.toFixed(2)}).`,
    );
  return el("ul", Object.entries(status.reviewers).map(worked), status.agreement.map(agreed));
}

export function progress(review, signal) {
  const part = el("section.part.progress");
  const show = (status) =>
    fill(
      part,
      heading(status),
      status.is_own && el("p.hint", "These counts are your own. The diagram under “Report” has everyone’s."),
      advice(status),
      flagged(status),
      status.screened > 0 && [
        el("h3", "Relevant records found"),
        el("p.hint", "A record counts as relevant here unless its abstract was excluded."),
        recallCurve(status),
      ],
      el("h3", "Abstracts"),
      counts(status.abstract, status.unread_matches),
      el("h3", "Full texts"),
      counts(status.full_text),
      status.screened > 0 && [el("h3", "Reviewers"), reviewers(status)],
    );
  review.watch((status) => status, show, signal);
  return part;
}
