// What the index covers. A search finds only what was indexed, so this is on every screen.

import { call } from "./api.js";
import { byId, closeButton, closeOnBack, closeOnBackdrop, el, fill, sign } from "./dom.js";
import { capital, counted } from "./wording.js";

const RETRY_MS = 5000;

const dialog = byId("coverage");
const listeners = [];
let known; // The last answer, as text.
let retry;

closeOnBack(dialog);
closeOnBackdrop(dialog);

const day = (time) => time.slice(0, 10);

function source({ name, records, scope, newest, read_at: readAt, synced_at: syncedAt, followed }) {
  const facts = [
    `${capital(scope)}.`,
    newest && `The newest record is dated ${newest}.`,
    readAt && `Records were last added on ${day(readAt)}.`,
    syncedAt ? `It was last synced on ${day(syncedAt)}.` : followed && "No sync has finished yet.",
  ];
  return el(
    "li",
    el("b", name),
    " ",
    el("span.hint", counted(records, "record")),
    el("p", facts.filter(Boolean).join(" ")),
  );
}

function describe({ sources, warnings, vocabulary }) {
  fill(
    dialog,
    el(
      "div.body",
      el("header", el("h2", { id: "coverage-title" }, "What this index covers"), closeButton(dialog)),
      el("p", "A search here finds only what has been indexed from these sources."),
      warnings.length > 0 &&
        el(
          "ul.notice",
          warnings.map((warning) => el("li", warning)),
        ),
      el("ul.sources", sources.map(source)),
      el("p.hint", `Vocabulary: ${vocabulary}`),
    ),
  );
}

function showHoldings({ records, warnings }) {
  const warned = warnings.length > 0 && el("span", { role: "img", "aria-label": "Warning:" }, sign("⚠"));
  const onclick = () => {
    dialog.showModal();
    checkIndex();
  };
  const attributes = { "data-key": "coverage", "aria-haspopup": "dialog", onclick };
  fill(
    byId("holdings"),
    el("button.link", attributes, warned, counted(records, "record"), el("span.wide", " in this index")),
  );
}

export const onIndexChange = (listener) => listeners.push(listener);

/** Asks what the index holds now. If that has changed, the listeners are told. */
export async function checkIndex() {
  clearTimeout(retry);
  const coverage = await call("health").catch(() => null);
  const [before, now] = [known, JSON.stringify(coverage)];
  known = now;
  if (!coverage) {
    clearTimeout(retry);
    retry = setTimeout(checkIndex, RETRY_MS);
    return fill(byId("holdings"), "The index cannot be read");
  }
  if (now === before) return;
  describe(coverage);
  showHoldings(coverage);
  if (before) for (const listener of listeners) listener();
}
