// Starting a review: the dialog that saves the search or the strategy under a name.

import { changed, go } from "../address.js";
import { call } from "../api.js";
import { closeButton, closeOnBack, el, fill } from "../dom.js";

const SCOPES = {
  question:
    "This search is saved, and its records are offered one at a time, the likeliest first. " +
    "As picodex learns from your decisions, it also offers records that the search missed. " +
    "It never offers one that your filters or ticks leave out.",
  strategy:
    "This strategy is saved, and the records that it finds are offered one at a time. " +
    "picodex learns from your decisions, and puts the likeliest first.",
};

export const READ_ONLY = "This server was started with --read-only, so no review can be started here.";

// If this call fails, the button stays on, and the server gives its own refusal.
const isReadOnly = call("server").then(
  (server) => server.read_only,
  () => false,
);

const dialog = el("dialog.panel", { "aria-labelledby": "starting-title" });
// They keep what was typed if the dialog is closed, to look at the search again.
const name = el("input", { required: true, maxlength: 80, autocomplete: "off", autofocus: true });
const criteria = el("textarea", { rows: 5 });

document.body.append(dialog);
closeOnBack(dialog);

/** A search's parameters as the body of a request has them. */
const asBody = (query) =>
  Object.fromEntries(
    [...query.keys()].map((name) => [name, query.getAll(name).length > 1 ? query.getAll(name) : query.get(name)]),
  );

function ask(kind, search) {
  const complaint = el("p.complaint", { role: "alert" });

  async function start(event) {
    event.preventDefault();
    try {
      const saved = await call("reviews", { body: { name: name.value.trim(), [kind]: search } });
      if (criteria.value.trim())
        await call(`reviews/${encodeURIComponent(saved.name)}/settings`, { body: { criteria: criteria.value } });
      event.target.reset();
      dialog.close();
      go(changed({ view: "reviews", review: saved.name, part: null, stage: null, again: null }));
    } catch (error) {
      fill(complaint, error.message);
    }
  }

  fill(
    dialog,
    el(
      "form.body.stacked",
      { onsubmit: start },
      el("header", el("h2", { id: "starting-title" }, "Start a review"), closeButton(dialog)),
      el("p", SCOPES[kind]),
      el("label", "Name", name),
      el("label", "Inclusion criteria ", el("span.hint", "shown beside each record; you can add them later"), criteria),
      complaint,
      el("div.actions", el("button.primary", "Start screening")),
    ),
  );
  dialog.querySelector(".close").type = "button";
  dialog.showModal();
}

function button(onclick) {
  const start = el("button", { "aria-haspopup": "dialog", "data-key": "start-review", onclick }, "Start a review");
  isReadOnly.then((disabled) => disabled && Object.assign(start, { disabled, title: READ_ONLY }));
  return start;
}

/** `query` gives the search's parameters at the time of the click. */
export const reviewOfSearch = (query) => button(() => ask("question", asBody(query())));

export const reviewOfStrategy = (strategy) => button(() => ask("strategy", strategy));
