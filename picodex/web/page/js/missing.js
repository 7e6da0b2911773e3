// Asking whether the search finds a known trial and, if not, what lost it.

import { asked } from "./address.js";
import { call, oneAtATime } from "./api.js";
import { el, fill } from "./dom.js";
import { reasonList, recordLink } from "./hit.js";

const checking = oneAtATime();
const box = el("input", { "aria-label": "Id or DOI of a known trial", placeholder: "PMID, id or DOI" });
const answer = el("div.verdict", { role: "status" });
let watched = ""; // It is checked again whenever the search changes, so that one sees what brings it back.

function verdict({ id, title, found, match, lost_by: lostBy, reasons }) {
  const said = found ? `It is in the result, as a ${match} match.` : "It is not in the result.";
  return [el("p", recordLink(id, title || id)), el("p", el("b", said), " ", lostBy.join(" ")), reasonList(reasons)];
}

export function checkMissingAgain(hasResult) {
  if (!watched || !hasResult) return checking(() => fill(answer));
  checking(
    async (signal) => fill(answer, verdict(await call("why-not", { query: asked({ id: watched }), signal }))),
    (error) => fill(answer, el("p.complaint", error.message)),
  );
}

function onsubmit(event) {
  event.preventDefault();
  watched = box.value.trim();
  checkMissingAgain(true);
}

export const missingTrial = [el("form.range", { onsubmit }, box, el("button", "Check")), answer];
