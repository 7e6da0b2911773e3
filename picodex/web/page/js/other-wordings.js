// Other ways in which records say what a term says, each with what it would add to the search.
// They take longer to find than the hits, so they are looked for only while their part is open.

import { asked, change, toggled } from "./address.js";
import { call, oneAtATime } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { letter } from "./marking.js";
import { counted, number, quoted } from "./wording.js";

const fold = byId("wordings");
const place = fold.querySelector("div");
const loading = oneAtATime();

function offer({ slot, term, key, wordings }) {
  const button = ({ text, adds }) => {
    const title = `Adding it makes ${counted(adds, "more record")} a full or possible match`;
    const onclick = () => change(toggled("add", `${key}=${text}`));
    return el("button.small", { title, onclick }, text, " ", el("small", `+${number(adds)}`));
  };
  return el("div.options", letter(slot), el("span.hint", `Also accept for ${quoted(term)}:`), wordings.map(button));
}

export function offerWordings() {
  const say = (text) => fill(place, el("p.hint", text));
  say("Looking for other wordings…");
  if (!fold.open) return loading();
  loading(
    async (signal) => {
      const offers = await call("wordings", { query: asked(), signal });
      if (offers.length) fill(place, offers.map(offer));
      else say("No other wording of your terms was found in the records nearest to them.");
    },
    (error) => say(error.message),
  );
}

fold.addEventListener("toggle", offerWordings);
