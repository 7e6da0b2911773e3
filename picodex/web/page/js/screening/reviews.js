// The reviews tool: the list of reviews.

import { linking } from "../address.js";
import { call, oneAtATime } from "../api.js";
import { byId, el, fill } from "../dom.js";
import { failure } from "../states.js";

const loading = oneAtATime();

export function showReviews() {
  const item = ({ name }) => el("li", linking(el("a", name), { review: name }));
  loading(
    async (signal) =>
      fill(byId("reviews"), el("h1", "Reviews"), el("ul", (await call("reviews", { signal })).reviews.map(item))),
    (error) => fill(byId("reviews"), failure(error, "The reviews did not load", showReviews)),
  );
}
