// Other ways in which records say what a term says, each with what it would add to the search.

import { asked, change, current } from "./address.js";
import { call, oneAtATime } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { letter } from "./marking.js";
import { counted, number, quoted } from "./wording.js";

const PAUSE_MS = 400; // So that a run of quick changes asks only once.

const loading = oneAtATime();

function offer({ slot, term, wordings }) {
  const button = ({ text, adds }) =>
    el(
      "button.small",
      {
        title: `Adding it makes ${counted(adds, "more record")} a full or possible match`,
        onclick: () => change({ [slot]: [...current().getAll(slot), text] }),
      },
      text,
      " ",
      el("small", `+${number(adds)}`),
    );
  return el(
    "div.options",
    letter(slot),
    el("span.hint", `Add another wording of ${quoted(term)}:`),
    wordings.map(button),
  );
}

/** They take longer to find than the hits, so they follow them. */
export function offerWordings() {
  const place = byId("wordings");
  place.inert = true; // Those on show belong to the search before.
  const show = (content) => fill(Object.assign(place, { inert: false }), content);
  loading(
    async (signal) => {
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      show((await call("wordings", { query: asked(), signal })).map(offer));
    },
    () => show(el("p.hint", "Other wordings could not be looked for.")),
  );
}
